"""Do smc's 90% intervals for LVEDV on day 90 hold the truth 90% of the time?

Simulated hearts are drawn from the prior, observed with noise up to day 30, calibrated, and forecast to day 90.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import myocast

BASELINE = {"sf_act": [0.1, 0.2], "am_ref_lfw": [5000, 7000], "vw_lfw": [40000, 60000], "sbv": [700, 1300]}
BASELINE |= {"ras": [1, 2.5], "rmvb@0": [0.2, 1]}
GROWTH = {"tau_f_plus": [0.5, 20], "tau_r_minus": [0.5, 20]}
BASELINE_SD = {"LVEDV": 5, "LVEF": 0.04, "EDWthLfw": 0.4, "LVEDP": 2, "MAP": 6, "LVEDV@0": 6, "LVRF@0": 0.06}
GROWTH_SD = {"LVEDV@30": 8, "EDWthLfw@30": 0.4}
DOG = {"preset": "jones-2024"}  # whose growth constants the ranges are of
TARGET = "LVEDV@90"


def ranks_of_truth(hearts: int, particles: int, seed: int) -> np.ndarray:
    """For each heart, the share of forecast draws below the truth. These are uniform if the posterior is right."""
    rng = np.random.default_rng(seed)
    ranges = BASELINE | GROWTH
    prior = pd.DataFrame({name: rng.uniform(*bounds, 3 * hearts) for name, bounds in ranges.items()})
    truths = (
        myocast.simulate(prior, outputs=[*BASELINE_SD, *GROWTH_SD, TARGET], **DOG).query("status == 'ok'").head(hearts)
    )
    ranks = []
    for number, truth in truths.iterrows():
        stages = [
            {
                "name": name,
                "vary": vary,
                "observations": [
                    {"output": key, "mean": rng.normal(truth[key], sd), "sd": sd} for key, sd in sds.items()
                ],
            }
            for name, vary, sds in (("baseline", BASELINE, BASELINE_SD), ("growth", GROWTH, GROWTH_SD))
        ]
        calibrator = {"use": "smc", "particles": particles, "draws": particles // 2}
        with tempfile.TemporaryDirectory() as folder:
            run = myocast.calibrate(
                {"seed": number, "simulator": DOG, "calibrator": calibrator, "stage": stages},
                Path(folder, "run"),
                report=False,
            )
            forecast = myocast.simulate(run.draws()[list(ranges)], outputs=[TARGET], **DOG)[TARGET].dropna()
        ranks.append((forecast < truth[TARGET]).mean())
    return np.array(ranks)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hearts", type=int, default=200)
    parser.add_argument("--particles", type=int, default=256)
    parser.add_argument("--seed", type=int, default=0)
    found = ranks_of_truth(**vars(parser.parse_args()))
    for level in 0.5, 0.9:
        held = np.mean(abs(found - 0.5) <= level / 2)
        print(f"The {level:.0%} intervals hold {held:.1%} of {len(found)} simulated hearts.")
