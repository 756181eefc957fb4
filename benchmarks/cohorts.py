"""Scores on public cohorts, whose files are not part of myocast: python benchmarks/cohorts.py FOLDER"""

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


def trained(title, study, seed=1):
    start = time.perf_counter()
    run = myocast.train(study, seed=seed)
    lines = [line for line in run.summary["answer"] if ", from " in line or line.startswith("Augmentation")]
    print(f"{title}, {time.perf_counter() - start:.0f} s:", *lines, sep="\n  ", flush=True)
    return run


def pulmonary(folder):
    study = {"data": folder / "pulmonary-shape.csv", "targets": ["mPAP"], "features": ["M*"]}
    runs = [trained(f"Pulmonary shape, seed {seed}", study, seed) for seed in (1, 2, 3)]
    print("  The mean:", pd.DataFrame([r.summary["targets"]["mPAP"]["scores"] for r in runs]).mean().round(3).to_dict())
    rows = trained("By centre", study | {"evaluation": {"folds": "centre"}}).table("predictions")
    rows = rows.assign(MAE=(rows.predicted - rows.observed).abs(), held=rows.observed.between(rows.lower, rows.upper))
    print(rows.groupby("fold").agg(rows=("MAE", "size"), MAE=("MAE", "mean"), held=("held", "mean")).round(2))
    shuffled = pd.read_csv(study["data"]).assign(mPAP=lambda table: table.mPAP.sample(frac=1, random_state=0).array)
    trained("With the target shuffled", study | {"data": shuffled})


def progression(folder):
    for name, study in ("framingham", FRAMINGHAM), ("heart-valve", VALVES):
        study = study | {"data": folder / f"{name}.csv"}
        trained(name, study)
        trained(f"{name} with augmenters", study | {"augmenter": AUGMENTERS})
    for method in "unsupervised-trees", "supervised-trees", "bayesian-network", "rbf", "normal", "log-normal":
        start = time.perf_counter()
        found = myocast.generate(folder / "framingham.csv", 10_000, method=method, target="SYSBP").attrs["fidelity"]
        found["ks"] = max(found["ks"].values())
        print(
            f"{method}: {time.perf_counter() - start:.1f} s", {name: round(value, 3) for name, value in found.items()}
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
    for part in pulmonary, progression, twins:
        part(Path(sys.argv[1]))
