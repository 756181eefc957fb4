"""Random hearts far around each preset: how many fail, and how well the rest agree with a far finer step."""

import numpy as np
import pandas as pd

import myocast
from hearts import in_tolerances, random_patients
from myocast_plugins.heart.triseg import TriSeg
from myocast_plugins.heart.triseg.preset import BUILT_IN
from timing import print_machine

HEARTS, SAMPLE = 10_000, 300
#: Each parameter is log-uniform from the preset's value over this factor to it times this factor.
FACTORS = {"hr": 1.8, "sbv": 2, "ras": 3, "rap": 4, "cas": 2, "cap": 2, "rcs": 3, "rmv": 3, "sf_act": 2, "c3": 8}
FACTORS |= {"tad": 1.3, "am_ref_lfw": 1.5, "vw_lfw": 1.5}
OUTPUTS = ["LVEDV", "LVESV", "RVEDV", "RVESV", "LVEF", "LVRF", "LVEDP", "LVMaxP", "MAP", "mPAP", "LAP", "CO"]
NUMERICAL = ["solver failure", "no steady state"]


def around(preset, rng):
    simulator = TriSeg(preset=preset)
    values = {name: simulator.parameter_values(pd.DataFrame(index=[0]), name)[0] for name in FACTORS}
    hearts = {name: values[name] * factor ** rng.uniform(-1, 1, HEARTS) for name, factor in FACTORS.items()}
    leak = values["ras"] * 0.05 * 40 ** rng.random(HEARTS)
    return pd.DataFrame(hearts).assign(rmvb=np.where(rng.random(HEARTS) < 0.5, np.inf, leak))


def steady_states():
    rows = {}
    for preset in BUILT_IN:
        hearts = around(preset, np.random.default_rng(0))
        result = myocast.simulate(hearts, preset=preset, outputs=OUTPUTS)
        fine = myocast.simulate(hearts[result.status == "ok"].head(SAMPLE), preset=preset, outputs=OUTPUTS, refine=8)
        # As if of a dog's size, since the tolerance of 0.2 mL would pass any mouse.
        size = pd.Series({name: 75 / fine.LVEDV.median() if name.endswith("V") else 1 for name in OUTPUTS})
        errors = in_tolerances(size * result.loc[fine.index, OUTPUTS], size * fine[OUTPUTS])
        rows[preset] = {
            "ok %": 100 * (result.status == "ok").mean(),
            "solver failure or no steady state %": 100 * result.status.isin(NUMERICAL).mean(),
            "within tolerance of refine=8 %": 100 * (errors <= 1).all(axis=1).mean(),
            "worst, in tolerances": errors[[name for name in OUTPUTS if "ED" not in name]].max().max(),
        }
    print(pd.DataFrame(rows).T.round(2).to_string())


def five_years():
    patients = random_patients(HEARTS, seed=0)
    outputs = [f"{name}@1825" for name in (*OUTPUTS, "LVM", "RVM")]
    result = myocast.simulate(patients, preset="human", outputs=outputs)
    print("Human hearts with random lesions, after five years:")
    print(result.status.str.partition(":")[0].value_counts().to_string())
    fine = myocast.simulate(patients[result.status == "ok"].head(SAMPLE), preset="human", outputs=outputs, refine=6)
    errors = in_tolerances(result.loc[fine.index, outputs], fine[outputs])
    print(f"Within tolerance of refine=6: {(errors <= 1).all(axis=1).mean():.1%}. The worst, in tolerances:")
    print(errors.max().round(1).to_string())


if __name__ == "__main__":
    print_machine()
    steady_states()
    five_years()
