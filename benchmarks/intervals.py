"""Coverage in each quarter of the predictions, on skewed targets: python benchmarks/intervals.py [FOLDER]"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import myocast
from timing import print_machine


def simulated(rows):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(rows, 6))).add_prefix("x")
    signal = 0.9 * table.x0 + 0.4 * table.x1
    yield "log-normal", table.assign(y=np.exp(5 + signal + rng.normal(0, 0.6, rows))), {}
    yield "gamma", table.assign(y=rng.gamma(2, np.exp(0.6 * signal))), {}
    yield "skewed noise", table.assign(y=signal + (1 + (signal > 0.5)) * rng.exponential(size=rows) - 3), {}


def real(folder):
    heart = pd.read_csv(folder / "heart-failure-survival.csv").drop(columns=["died", "time_y"])
    for name in "bun", "glucose":
        yield f"heart failure, {name}", heart.rename(columns={name: "y"}), {}
    first = pd.read_csv(folder / "framingham.csv").query("PERIOD == 1")
    yield "Framingham, glucose", first.loc[:, "SEX":"PREVHYP"].rename(columns={"GLUCOSE": "y"}), {}
    valves = pd.read_csv(folder / "heart-valve.csv").drop(columns=["log.grad", "log.lvmi", "fuyrs", "status"])
    for name in "grad", "lvmi":
        yield f"valves, {name}", valves.rename(columns={name: "y"}), {"id": "num"}


if __name__ == "__main__":
    print_machine()
    for title, data, keys in [*simulated(600), *(real(Path(sys.argv[1])) if sys.argv[1:] else ())]:
        study = {"data": data, "targets": ["y"], "predictor": {"use": "linear"}, "seed": 1} | keys
        chosen, plain = (myocast.train(study | more, report=False) for more in ({}, {"transform": "none"}))
        scores, untransformed = (run.summary["targets"]["y"]["scores"] for run in (chosen, plain))
        held = [f"{value:.0%}" for name, value in scores.items() if name.startswith("coverage")]
        errors = f"MAE {scores['MAE']:.4g}, and {untransformed['MAE']:.4g} without a transform"
        print(f"{title}: holds {held[0]}, by quarter {', '.join(held[1:])}. {errors}", flush=True)
