"""The tables of docs/remodelling-validation.md: each study, forecast by constants that were fitted without it."""

import re
import sys
import tempfile
import tomllib
from pathlib import Path

import pandas as pd

import myocast
from myocast_plugins.heart.triseg.parameters import GROWTH, REMODELLING

#: The groups of one lesion are left out together, so that its treatment does not give it away.
LESIONS = {
    "Hypertension": ["raised pressure", "treated hypertension"],
    "Aortic stenosis": ["aortic stenosis"],
    "Mitral regurgitation": ["mitral regurgitation"],
    "Pulmonary hypertension": ["arterial pulmonary hypertension", "thromboembolic pulmonary hypertension"],
    "Bundle branch block": ["bundle branch block", "resynchronisation"],
    "Infarct": ["infarct"],
    "A slower pulse": ["slow pulse"],
}
DOG_STUDIES = {name.title(): [name] for name in ("kleaveland", "nakano", "vernooy", "sasayama", "matsuno")}
OUTPUT = re.compile(r"[A-Za-z]\w*(?:@\d+)?")
DRAWS = 64
FORECASTS = ["left out", "jones-2024", "no change", "fitted"]


def read_example(name):
    """The study without its groups' own files, and all its observations with their roles."""
    with tempfile.TemporaryDirectory() as parent:
        folder = myocast.example(name, Path(parent, name))
        study = tomllib.loads((folder / "study.toml").read_text(encoding="utf-8"))
        observations = pd.concat(map(pd.read_csv, sorted(folder.glob("*.csv"))), ignore_index=True)
    study["group"] = [{key: group[key] for key in group if key != "observations"} for group in study["group"]]
    return study, observations.assign(role=observations.note.str.partition(":")[0])


def fit(study, observations):
    """The draws, and the best fit."""
    stage = study["stage"][0] | {"observations": observations.drop(columns="role")}
    run = myocast.calibrate(study | {"stage": [stage]}, options={"calibrator.draws": DRAWS}, report=False)
    return run.draws(), run.table("growth/best")


def simulated(study, group, draws, expressions, dated=True, **changes):
    """The median of each expression over the draws. Unless `dated`, every output keeps its baseline value."""
    own = {f"{group['name']}:{name}": name for name in group.get("vary", {})}
    shared = [name for name in study["stage"][0]["vary"] if name not in changes.get("set", {})]
    request = study["simulator"] | {key: group[key] for key in group if key not in ("name", "vary")}
    request |= changes | {"set": request.get("set", {}) | changes.get("set", {})}
    texts = [text if dated else re.sub(r"@\d+", "", text) for text in expressions]
    outputs = sorted({name for text in texts for name in OUTPUT.findall(text)})
    result = myocast.simulate(draws[[*shared, *own]].rename(columns=own), outputs=outputs, days=[], **request)
    return [result.eval(OUTPUT.sub(r"`\g<0>`", text)).median() for text in texts]


def papers_law():
    """Its constants and growing walls, with the later mechanisms of remodelling off."""
    values = tomllib.loads(myocast.preset("jones-2024"))["set"]
    used = [name for name in (*GROWTH, *REMODELLING) if not name.startswith(("fgmax", "n_", "s50", "fr_"))]
    return {"growing": ["lfw", "sw"], "set": {name: values[name] for name in used}}


def validate(example, parts):
    study, observations = read_example(example)
    groups = {group["name"]: group for group in study["group"]}
    _, best_of_all = fit(study, observations)
    tables = []
    for title, names in parts.items():
        draws, best = fit(study, observations[~observations.group.isin(names) | (observations.role == "load")])
        for name in names:
            outcomes = observations[(observations.group == name) & (observations.role == "outcome")]
            forecasts = [
                simulated(study, groups[name], draws, outcomes.output),
                simulated(study, groups[name], best, outcomes.output, **papers_law()),
                simulated(study, groups[name], best, outcomes.output, dated=False),
                simulated(study, groups[name], best_of_all, outcomes.output),
            ]
            tables.append(outcomes.assign(title=title, **dict(zip(FORECASTS, forecasts, strict=True))))
    return pd.concat(tables)


def print_markdown(header, rows):
    for row in [header, ["---"] * len(header), *rows]:
        print(f"| {' | '.join(row)} |")
    print()


def print_tables(results):
    within = results[FORECASTS].sub(results["mean"], axis=0).abs().le(2 * results.sd, axis=0)
    counts = within.assign(observations=1).groupby(results.title, sort=False).sum()[["observations", *FORECASTS]]
    counts.loc["All"] = counts.sum()
    print_markdown(["Within 2 SD", *counts], [[title, *map(str, row)] for title, row in counts.iterrows()])

    def cell(row, forecast):
        value = "fails" if pd.isna(results.loc[row, forecast]) else f"{float(f'{results.loc[row, forecast]:.3g}'):g}"
        return value if within.loc[row, forecast] else f"**{value}**"

    print_markdown(
        ["Group", "Observation", "Mean ± SD", *FORECASTS],
        [
            [row.group, f"`{row.output}`", f"{row.mean:g} ± {row.sd:g}", *(cell(row.Index, name) for name in FORECASTS)]
            for row in results.itertuples()
        ],
    )


if __name__ == "__main__":
    for species, parts in {"canine": DOG_STUDIES, "human": LESIONS}.items():
        if species in (sys.argv[1:] or [species]):
            print_tables(validate(f"{species}-growth", parts))
