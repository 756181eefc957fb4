"""Make this example's simulated patient: left bundle branch block, and an old infarct in two inferior segments."""

from pathlib import Path

import numpy as np
import pandas as pd

import myocast

TRUTH = {"lbbb": 95, "sf_act": 0.055, "sbv": 1250, "ras": 1.1, "sf_act_p4": 0.011, "sf_act_p10": 0.016}
SDS = {"LVEDV": 8, "LVESV": 6, "MAP": 5}
FRAMES, STRAIN_SD, START = 44, 0.01, 120  # the recording starts 120 ms into the model's beat

folder, rng = Path(__file__).parent, np.random.default_rng(1)
heart = myocast.simulate(preset="human-16", set=TRUTH, outputs=list(SDS)).iloc[0]
rows = [{"output": name, "mean": round(rng.normal(heart[name], sd)), "sd": sd} for name, sd in SDS.items()]
pd.DataFrame(rows).assign(note="simulated").to_csv(folder / "echo.csv", index=False)

beat = myocast.traces(preset="human-16", set=TRUTH)
period, time = beat["time"].iloc[-1], 20 * np.arange(FRAMES)
noise = STRAIN_SD * np.linalg.cholesky(np.exp(-abs(time[:, None] - time) / (period / 10)))
strains = {
    name: np.interp(time + START, beat["time"], beat[name], period=period) + noise @ rng.standard_normal(FRAMES)
    for name in (f"strain_p{number}" for number in range(1, 17))
}
pd.DataFrame({"time": time, **strains}).round(4).to_csv(folder / "strain.csv", index=False)
