"""Random hearts far around each preset: how many fail, and how well the rest agree with a far finer step."""

import numpy as np
import pandas as pd

import myocast
from hearts import in_tolerances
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
    heart = TriSeg(preset=preset)._heart
    schedule, _, starts, _ = heart.rows(pd.DataFrame(index=[0]), [])
    values = dict(zip(schedule.slots, starts[0, 0].tolist(), strict=True))
    patches = heart.anatomy.patches("lfw")
    values |= {name: values[f"{name}_{patches[0]}"] for name in ("sf_act", "c3", "tad")}
    values |= {f"{name}_lfw": sum(values[f"{name}_{patch}"] for patch in patches) for name in ("am_ref", "vw")}
    hearts = {name: values[name] * factor ** rng.uniform(-1, 1, HEARTS) for name, factor in FACTORS.items()}
    leak = values["ras"] * 0.05 * 40 ** rng.random(HEARTS)
    return pd.DataFrame(hearts).assign(rmvb=np.where(rng.random(HEARTS) < 0.5, np.inf, leak))


if __name__ == "__main__":
    print_machine()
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
