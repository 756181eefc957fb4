"""Fit recorded loops of three mice and of patients' right ventricles, and print the residuals.

The folder holds ct-catheter.csv and curves/, from Colebank et al. 2023 and github.com/ucsd-fcrl/rv-rmwct-study.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import myocast

LEAK_AREA = 0.4  # cm² for each grade of regurgitation, at most
TIMING = ("tad", "tr", "td", "v_max")


def around(preset, wide, narrow):
    """Log-normal priors about the preset's values, with SDs of 0.7 and 0.35."""
    table = myocast.simulate(preset=preset, set={name: f"1 * {name}" for name in [*wide, *narrow]}, outputs=["CO"])
    return {
        name: {"range": [value / 25**sd, value * 25**sd], "prior": "log-normal", "mean": value, "sd": sd}
        for names, sd in ((wide, 0.7), (narrow, 0.35))
        for name, value in table[list(names)].iloc[0].items()
    }


def calibrated(preset, hr, vary, curves, out):
    study = {"simulator": {"preset": preset, "set": {"hr": hr}}, "calibrator": {"use": "least-squares", "draws": 64}}
    stage = {"name": "fit", "vary": vary, "curves": curves}
    return myocast.calibrate(study | {"stage": [stage]}, out, report=False, overwrite=True, jobs=1)


def residuals(run):
    """`share` is of the signal's range."""
    spans = run.table("fitted-curves").groupby("signal")["observed"].agg(np.ptp)
    table = run.table("residuals").set_index("signal")
    return table.assign(share=table["rms"] / spans)[["rms", "share"]]


def mice(folder, out):
    """The two ventricles' recordings each get a start of their own."""
    wide = [
        "sbv",
        "ras",
        "rap",
        "cas",
        "cap",
        "rcs",
        "rcp",
        "rmv",
        "rtv",
        "c3_lfw",
        "c3_rfw",
        "sf_act_lfw",
        "sf_act_rfw",
    ]
    vary = around("mouse", [*wide, "sf_act_sw", "sf_act_la", "sf_act_ra"], ["am_ref_lfw", "am_ref_rfw", *TIMING])
    found = {}
    for mouse, rows in pd.read_csv(folder / "curves/mouse-loops.csv").groupby("id"):
        data = rows.rename(columns={"LVP_mmHg": "p_lv", "RVP_mmHg": "p_rv", "AoP_mmHg": "p_as"})
        data = data.assign(V_lv=rows["LVV_uL"] / 1000, V_rv=rows["RVV_uL"] / 1000)
        curves = [
            {"name": "left", "data": data, "sd": {"p_lv": 3, "V_lv": 0.002, "p_as": 3}},
            {"name": "right", "data": data, "sd": {"p_rv": 1.5, "V_rv": 0.002}},
        ]
        run = calibrated("mouse", 60 / rows["period_s"].iloc[0], vary, curves, out and out / f"mouse-{mouse}")
        found[mouse] = residuals(run)
    print(pd.concat(found, names=["mouse"]).round(4).to_string(), flush=True)


def patients(folder, out):
    """Pressure and volume were not recorded together. The strain is not fitted, and is a check."""
    pressures, volumes, strains = (pd.read_csv(folder / f"curves/rv-{n}.csv") for n in ("pressure", "volume", "strain"))
    facts = pd.read_csv(folder / "ct-catheter.csv", index_col="id")
    wide = ["sbv", "rap", "cap", "rcp", "c3_rfw", "sf_act_rfw", "sf_act_ra"]
    shared = around("human", wide, ["am_ref_rfw", "am_ref_lfw", "sf_act_lfw", "ras", *TIMING])
    shared["rap"] = {"range": [0.01, 2], "scale": "log"}
    found, checks = {}, {}
    for name in facts.index.intersection(pressures["id"].unique()):
        own, vary = facts.loc[name], dict(shared)
        for valve, grade in ("tv", own["TR_grade"]), ("pv", own["PR_grade"]):
            if grade >= 1:
                vary[f"eroa_{valve}"] = [0, LEAK_AREA * grade]
        if own["PS_grade"] >= 1:
            vary["pva"] = [0.4, 3.8]
        pressure, volume = pressures[pressures["id"] == name], volumes[volumes["id"] == name]
        curves = [
            {
                "name": "catheter",
                "data": {"phase": pressure["pct_RR"] / 100, "p_rv": pressure["RVP_mmHg"]},
                "sd": {"p_rv": 3},
            },
            {"name": "ct", "data": {"phase": volume["pct_RR"] / 100, "V_rv": volume["RVV_mL"]}, "sd": {"V_rv": 8}},
        ]
        run = calibrated("human", own["hr_bpm"], vary, curves, out and out / name)
        found[name] = residuals(run)
        if len(strain := strains[strains["id"] == name]):
            best = run.table("fit/best")[list(vary)]
            simulated = myocast.traces(best, preset="human", set={"hr": own["hr_bpm"]})["strain_rfw"].min()
            checks[name] = {"recorded": strain.filter(like="_strain").mean(axis=1).min(), "simulated": simulated}
    table = pd.concat(found, names=["patient"]).unstack()
    print(
        table.round(3).to_string(), f"\n{len(table)} patients", table.quantile([0.25, 0.5, 0.75, 1]).round(3), sep="\n"
    )
    peaks = pd.DataFrame(checks).T
    medians, correlation = peaks.median().round(3).to_dict(), peaks.corr().iloc[0, 1]
    print(f"Peak strain of {len(peaks)}, not fitted: medians {medians}, r {correlation:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, help="keep each run there")
    arguments = parser.parse_args()
    mice(arguments.data, arguments.out)
    patients(arguments.data, arguments.out)
