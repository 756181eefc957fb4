"""Writes this example's tables. Every patient is simulated: python simulate_cohort.py"""

from pathlib import Path

import numpy as np
import pandas as pd

import myocast
from myocast_plugins.population import Population
from myocast_plugins.population.growing import grow

FOLDER = Path(__file__).parent
PATIENTS, NEW, FRAMES = 240, 5, 20
MRI = ["LVEDV", "LVESV", "LVM", "RVEDV", "RVESV", "RVM"]
rng = np.random.default_rng(2022)

# A referral centre's patients: most have pulmonary vascular disease, and a right ventricle that has adapted to it.
REFERRED = {"pulmonary vascular disease": 170, "a stiff left ventricle": 30, "no heart disease": 70}
population = Population()
hearts = pd.concat([grow(condition, count, rng) for condition, count in REFERRED.items()])
hearts = hearts.sample(PATIENTS + NEW, random_state=rng, ignore_index=True)
true = hearts[list(population.box)].join(population.simulate(hearts[list(population.box)], [*MRI, "mPAP"]))
count = len(true)
ids = np.array([f"SIM{number:03}" for number in range(count)])
cohort = pd.DataFrame({"patient": ids, "centre": rng.choice(["north", "south"], count), "age": hearts["age"].round()})
cohort["sex"] = np.where(hearts["male"], "male", "female")
cohort = cohort.join(population.measured(true[MRI], rng).round(1).rename(columns=str.lower))
cohort["rvm"] = cohort["rvm"].mask(rng.random(count) < 0.08)
cohort["echo_estimate"] = np.maximum(true["mPAP"] * rng.lognormal(0, 0.25, count) + rng.normal(0, 4, count), 5).round()
cohort["mPAP"] = (true["mPAP"] + rng.normal(0, 1.5, count)).round()

# Each artery has a size and a stiffness of its own, which the featurizer does not know.
traces = myocast.traces(true[list(population.box)], preset="human")
area, stiffness = rng.lognormal(np.log(5), 0.15, count), rng.lognormal(np.log(170), 0.35, count)
beats = []
for row, (_, beat) in enumerate(traces.groupby("row")):
    time = np.arange(FRAMES) / FRAMES * 60 / true["hr"][row]
    flow, pressure = (np.interp(1000 * time, beat["time"], beat[name]) for name in ("q_pv", "p_ap"))
    pressure += 0.012 * flow  # the trunk is upstream of the model's compliance, by part of its resistance
    frames = {
        "time": time.round(4),
        "flow": (flow + rng.normal(0, 6, FRAMES)).round(1),
        "area": (area[row] * (1 + pressure / stiffness[row]) ** 2 * rng.normal(1, 0.005, FRAMES)).round(3),
    }
    beats.append(pd.DataFrame({"patient": ids[row], **frames}))

cohort[:PATIENTS].to_csv(FOLDER / "cohort.csv", index=False)
cohort[PATIENTS:].drop(columns="mPAP").to_csv(FOLDER / "new-patients.csv", index=False)
pd.concat(beats[:PATIENTS]).to_csv(FOLDER / "waveforms.csv", index=False)
pd.concat(beats[PATIENTS:]).to_csv(FOLDER / "new-waveforms.csv", index=False)
