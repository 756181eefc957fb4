"""Scores on public cohorts, whose files are not part of myocast: python benchmarks/cohorts.py FOLDER [PART]..."""

import itertools
import sys
import time
from pathlib import Path

import pandas as pd

import myocast
from timing import print_machine

AUGMENTERS = [{"use": "self-training"}, {"use": "virtual-patients"}]
FRAMINGHAM = {
    "id": "RANDID",
    "targets": ["SYSBP", "BMI", "TOTCHOL"],
    "exclude": ["DEATH", "ANGINA", "HOSPMI", "MI_FCHD", "ANYCHD", "STROKE", "CVD", "HYPERTEN", "TIME*"],
    "progression": {"time": "TIME", "unit": "days", "horizon": 10, "tolerance": 2.5},
}
VALVES = {
    "id": "num",
    "targets": ["lvmi"],
    "exclude": ["fuyrs", "status", "log.*"],
    "progression": {"time": "time", "unit": "years", "horizon": 5, "tolerance": 1},
}
CARDIOVASCULAR = {
    "id": "RANDID",
    "task": "survival",
    "targets": ["CVD"],
    "time": "TIMECVD",
    "competing": {"DEATH": "TIMEDTH"},
    "unit": "days",
    "horizons": [10],
    "exclude": ["ANGINA", "HOSPMI", "MI_FCHD", "ANYCHD", "STROKE", "HYPERTEN", "TIME*"],
}


def trained(title, study, seed=1, report=False):
    start = time.process_time()
    run = myocast.train(study, seed=seed, report=report)
    lines = [line for line in run.summary["answer"] if ", from " in line or line.startswith("Augmentation")]
    print(f"{title}, {time.process_time() - start:.0f} s of CPU:", *lines, sep="\n  ", flush=True)
    return run


def pulmonary(folder):
    study = {"data": folder / "pulmonary-shape.csv", "targets": ["mPAP"], "features": ["M*"]}
    runs = [trained(f"Pulmonary shape, seed {seed}", study, seed) for seed in (1, 2, 3)]
    print("  The mean:", pd.DataFrame([r.summary["targets"]["mPAP"]["scores"] for r in runs]).mean().round(3).to_dict())
    by_centre = trained("By centre", study | {"evaluation": {"folds": "centre"}}).table("subgroups")
    print(by_centre.pivot(index="group", columns="metric", values="value")[["MAE", "bias", "coverage"]].round(2))
    shuffled = pd.read_csv(study["data"]).assign(mPAP=lambda table: table.mPAP.sample(frac=1, random_state=0).array)
    trained("With the target shuffled", study | {"data": shuffled})


def another_centre(folder):
    centres = dict(list(pd.read_csv(folder / "pulmonary-shape.csv").groupby("centre")))
    for home, away in itertools.permutations(centres):
        model = trained(f"Trained on {home}", {"data": centres[home], "targets": ["mPAP"], "features": ["M*"]})
        found = {}
        for seed in range(20):
            some = centres[away].sample(30, random_state=seed)
            adapted = myocast.validate(model, some, recalibrate=True, report=False)
            for name, run in ("as trained", model), ("recalibrated on 30", adapted):
                rest = myocast.validate(run, centres[away].drop(some.index), report=False)
                found[name, seed] = rest.summary["targets"]["mPAP"]["scores"]
        scores = pd.DataFrame(found).T[["MAE", "bias", "coverage", "interval width"]].groupby(level=0)
        print(scores.mean().assign(least=scores.coverage.min()).round(2), flush=True)


def survival(folder):
    table = pd.read_csv(folder / "heart-failure-survival.csv")
    study = {"data": table, "task": "survival", "targets": ["died"], "time": "time_y", "horizons": [1, 5]}
    trained("Heart failure", study, report=True)
    for use in "cox", "gbdt":
        trained(f"Heart failure, {use}", study | {"predictor": {"use": use}})
    shuffled = table.assign(**table[["died", "time_y"]].sample(frac=1, random_state=0).reset_index(drop=True))
    trained("With the outcome shuffled", study | {"data": shuffled})
    first = pd.read_csv(folder / "framingham.csv").query("PERIOD == 1 and PREVCHD == 0 and PREVSTRK == 0")
    trained("Framingham's first visits", CARDIOVASCULAR | {"data": first})


def progression(folder):
    for name, study in ("framingham", FRAMINGHAM), ("heart-valve", VALVES):
        trained(name, study | {"data": folder / f"{name}.csv"})


def augmentation(folder):
    for name, study in ("heart-valve", VALVES), ("framingham", FRAMINGHAM):
        trained(f"{name} with augmenters", study | {"data": folder / f"{name}.csv", "augmenter": AUGMENTERS})


def virtual_patients(folder):
    for method in "unsupervised-trees", "supervised-trees", "bayesian-network", "rbf", "normal", "log-normal":
        start = time.process_time()
        found = myocast.generate(folder / "framingham.csv", 10_000, method=method, target="SYSBP").attrs["fidelity"]
        found["ks"] = max(found["ks"].values())
        print(
            f"{method}: {time.process_time() - start:.1f} s of CPU",
            {name: round(value, 3) for name, value in found.items()},
        )


def twins(folder):
    names = {"LVEDV": "ED[vol(LV)]", "LVESV": "ES[vol(LV)]", "RVEDV": "ED[vol(RV)]", "RVESV": "ES[vol(RV)]"}
    options = {"columns": names | {"LVM": "ED[mass(MYO)]"}, "units": dict.fromkeys(names, "mm3") | {"LVM": "mg"}}
    found = myocast.features(folder / "acdc.csv", "twin", id="Name", by="GROUP", **options)
    print(
        f"ACDC: {(found.twin_misfit <= 2).sum()} of {len(found)} fit; the worst misfit is {found.twin_misfit.max():.2f}"
    )
    print(found.groupby("GROUP").twin_sf_act.median().round(3).to_dict())
    print(found.query("twin_status != 'ok'")[["Name", "GROUP", "twin_status"]].to_string())


if __name__ == "__main__":
    print_machine()
    parts = pulmonary, another_centre, survival, progression, augmentation, virtual_patients, twins
    by_name = {part.__name__: part for part in parts}
    for name in sys.argv[2:] or by_name:
        by_name[name](Path(sys.argv[1]))
