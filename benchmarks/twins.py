"""Twins: their time, and how right they are about simulated and real patients.

python twins.py [speed] [visits] [real FOLDER], where FOLDER holds ct-catheter.csv, mri-subjects.csv and acdc.csv.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import myocast
from myocast_plugins.heart.patient import Patient
from myocast_plugins.population import Population, adults, growing, people
from timing import command, print_machine

MEASURED = ["LVEDV", "LVESV", "RVEDV", "RVESV", "LVM", "SBP", "DBP"]
ECHOED = [*MEASURED, "ava", "eroa_mv", "eroa_av", "TRVmax"]
FOLLOWED, APART, AHEAD = 100, 548, 730  # patients; days between their visits; days from the second to the truth


def holds(twins, name, truth):
    return truth.between(twins[f"twin_{name}_lower"], twins[f"twin_{name}_upper"])[truth.notna()].mean()


def speed():
    """1,000 simulated patients from the twins' own prior, with one visit each."""
    population, rng = Population(), np.random.default_rng(7)
    true = population.draw(1000, [*MEASURED, *adults.HIDDEN], rng)
    table = population.measured(true[MEASURED], rng).assign(hr=true["hr"])
    with tempfile.TemporaryDirectory() as folder:
        given, out = Path(folder, "cohort.csv"), Path(folder, "twins.csv")
        for count in 1, 1000:
            table[:count].to_csv(given, index=False)
            seconds, gigabytes = command("features", given, "--use", "twin", "--out", out)
            print(f"{count:,} patients: {seconds:.1f} s, {gigabytes:.2f} GB")
        twins = pd.read_csv(out)
    held = pd.Series({name: holds(twins, name, true[name]) for name in true.columns.drop([*MEASURED, "hr"])})
    for part in held.drop(adults.MODEL_ERRORS, errors="ignore"), held.filter(adults.MODEL_ERRORS):
        print(f"The 90% intervals hold {part.mean():.1%}, from {part.min():.1%} to {part.max():.1%}:", list(part.index))
    print(f"{(twins['twin_misfit'] <= 2).mean():.1%} have a misfit of at most 2.")


def visits():
    """Simulated patients with two noisy visits, whose LVEDV two years on is known."""
    rng, shares = np.random.default_rng(11), np.array([each.share for each in people.CONDITIONS.values()])
    counts = rng.multinomial(2 * FOLLOWED, shares / shares.sum())
    drawn = [people.draw_people(name, count, rng) for name, count in zip(people.CONDITIONS, counts, strict=True)]
    drawn = pd.concat(drawn).sample(frac=1, random_state=rng, ignore_index=True)
    then = {ago: {f"{name}_ago{ago}": name for name in ECHOED} for ago in (APART, 0)}
    later = f"LVEDV@{AHEAD}"
    true = Patient().simulate(drawn, [*then[APART], *then[0], *growing.ALIVE, later])
    alive = np.all([true[name].between(*limits) for name, limits in growing.ALIVE.items()], axis=0)
    true = true[alive & (true["status"] == "ok")].head(FOLLOWED)
    seen = [
        Population().measured(true[list(own)].rename(columns=own), rng).assign(day=-ago) for ago, own in then.items()
    ]
    rows = []
    for number, truth in true[later].items():
        table = pd.concat([visit.loc[[number]] for visit in seen]).join(drawn[["age", "male", "hr", "bsa"]])
        study = myocast.patient_study(table.reset_index(drop=True), "twin", columns={"bsa": "bsa"})
        run = myocast.calibrate(study, options={"calibrator.draws": 100}, report=False, jobs=1)
        draws = myocast.forecast(run, outputs=[later], report=False, jobs=1).table("forecast")[later]
        first, second = table["LVEDV"]
        guesses = draws.median(), second, second + (second - first) * AHEAD / APART
        held = draws.quantile(0.05) <= truth <= draws.quantile(0.95)
        rows.append([held, draws.isna().mean(), *(abs(guess - truth) for guess in guesses)])
        print(len(rows), np.mean(rows, axis=0).round(3), file=sys.stderr)
    titles = ["the 90% band holds", "failed draws", "MAE of the median", "of no change", "of a straight line"]
    print(f"{len(rows)} patients:", pd.DataFrame(rows, columns=titles).mean().round(3).to_dict())


def real(folder):
    table = pd.read_csv(folder / "ct-catheter.csv")
    columns = {"hr": "hr_bpm", "RVEDV": "RVEDV_mL", "RVESV": "RVESV_mL"}
    more = columns | {"age": "age_y", "bsa": "bsa_m2"}
    for title, given, options in [
        ("heart rate and RV volumes", table[list(columns.values())], {"columns": columns}),
        ("with age, sex, size and grades", table.filter(regex="^(?!cath_)"), {"columns": more, "modality": "ct"}),
    ]:
        twins = myocast.features(given, "twin", **options)
        print(f"{title}: {(twins['twin_status'] == 'ok').sum()} of {len(twins)} fit")
        for name, column in {"mPAP": "mPAP", "PCWP": "wedge", "LAP": "wedge", "RAP": "RAP"}.items():
            truth, found = table[f"cath_{column}_mmHg"], twins[f"twin_{name}"]
            print(
                f"  {name}: MAE {(found - truth).abs().mean():.1f}, the cohort's mean's"
                f" {(truth - truth.mean()).abs().mean():.1f}, bias {(found - truth).mean():+.1f},"
                f" r {found.corr(truth):.2f}, held {holds(twins, name, truth):.0%},"
                f" width {(twins[f'twin_{name}_upper'] - twins[f'twin_{name}_lower']).median():.0f}"
            )

    pressures = ["twin_mPAP", "twin_PCWP", "twin_RAP"]
    columns = {"hr": "hr_bpm", "LAMaxV": "LAVmax_mL"}
    columns |= {name: f"{name}_mmHg" for name in ("SBP", "DBP")} | {name: f"{name}_mL" for name in ("LVEDV", "LVESV")}
    twins = myocast.features(folder / "mri-subjects.csv", "twin", columns=columns)
    print(
        f"MRI subjects: {(twins['twin_status'] == 'ok').sum()} fit, and {(twins['twin_mPAP'] > 20).sum()} are over 20"
    )
    print(twins[pressures].quantile([0, 0.5, 1]).round(1))
    volumes = {f"{side}{phase}V": f"{phase}[vol({side})]" for side in ("LV", "RV") for phase in ("ED", "ES")}
    options = {"columns": volumes | {"LVM": "ED[mass(MYO)]"}, "units": dict.fromkeys(volumes, "mm3") | {"LVM": "mg"}}
    twins = myocast.features(folder / "acdc.csv", "twin", id="Name", by="GROUP", **options)
    print(f"ACDC: {(twins['twin_status'] == 'ok').sum()} fit, and the worst misfit is {twins['twin_misfit'].max():.2f}")
    print(twins.groupby("GROUP")[[*pressures, "twin_sf_act"]].agg(["min", "median", "max"]).round(3).to_string())


if __name__ == "__main__":
    print_machine()
    asked = sys.argv[1:] or ["speed", "visits"]
    if "speed" in asked:
        speed()
    if "visits" in asked:
        visits()
    if "real" in asked:
        real(Path(asked[asked.index("real") + 1]))
