"""Writes reference.md from the code: python docs/make_reference.py"""

import re
from pathlib import Path

from myocast.components import catalogue, registry
from myocast.contracts import Range
from myocast_plugins.calibration.study import GroupKeys, StageKeys, StudyKeys
from myocast_plugins.cohorts.study import Evaluation, PredictionKeys
from myocast_plugins.cohorts.visits.settings import Progression
from myocast_plugins.population import OTHER_ERROR, Population, adults

STUDY_TABLES = {
    "A calibration study": StudyKeys,
    "`[[stage]]`": StageKeys,
    "`[[group]]`": GroupKeys,
    "An entry of `vary`": Range,
    "A prediction study": PredictionKeys,
    "`[evaluation]`": Evaluation,
    "`[progression]`": Progression,
}
#: Of the names that repeat for each wall and patch, those of the left free wall stand for all.
REPEATED = re.compile(r".* \((rfw|sw|la|ra|p\d+)\)")


def table(rows):
    rows = [row for row in rows if not REPEATED.fullmatch(row["meaning"])]
    lines = [list(rows[0]), ["---"] * len(rows[0]), *([f"`{row['name']}`", *list(row.values())[1:]] for row in rows)]
    return "\n".join(f"| {' | '.join(cell.replace('|', '&#124;') for cell in line)} |" for line in lines)


def component(entry):
    parts = [f"### {entry.name}", f"{entry.kind.capitalize()}. {entry.summary}."]
    for heading, rows in catalogue.details(entry).items():
        if rows and heading != "option":
            parts.append(f"{heading.capitalize()}s. A name that ends in `_lfw` exists for other walls and patches too.")
        if rows:
            parts.append(table(rows))
    return parts


def reference():
    parts = ["# Reference", "Written by `docs/make_reference.py`. `myocast plugins NAME` shows the same.", "## Studies"]
    for title, keys in STUDY_TABLES.items():
        parts += [f"### {title}", table(catalogue.option_rows(keys))]
    parts.append("## Components")
    entries = [entry for entry in registry.installed().entries if entry.package == "myocast"]
    for kind in registry.CONTRACTS:
        if kind != "report_section":  # which have no options
            for entry in sorted((entry for entry in entries if entry.kind == kind), key=lambda entry: entry.name):
                parts += component(entry)
    return "\n\n".join([*parts, *adult_defaults()]) + "\n"


def adult_defaults():
    def described(name, **cells):
        quantity = Population().quantity(name)
        return {"name": name, **cells, "unit": quantity.unit, "meaning": f"{quantity.meaning}."}

    ranges = Population().box
    priors = [described(name, range="{:.3g} to {:.3g}".format(*span.range)) for name, span in ranges.items()]
    return [
        "## Defaults for twins",
        "### Priors",
        "Within these ranges, the parameters have [one joint prior](twins.md#the-prior).",
        table(priors),
        "A heart's weight is then multiplied by a Gaussian in each of these `typical` outputs.",
        table([described(name, mean=f"{mean:g}", SD=f"{sd:g}") for name, (mean, sd) in adults.TYPICAL.items()]),
        "### Measurement errors",
        f"A percentage of the value and an absolute SD add in quadrature. Any other mapped output gets {OTHER_ERROR}.",
        table([described(name, SD=error) for name, error in adults.ERRORS.items()]),
        "### The model's errors",
        "These assumed SDs widen the interval of an estimate that was not measured.",
        table([described(name, SD=error) for name, error in adults.MODEL_ERRORS.items()]),
    ]


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(reference(), encoding="utf-8")
