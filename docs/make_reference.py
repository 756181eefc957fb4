"""Writes reference.md from the code: python docs/make_reference.py"""

import re
from pathlib import Path

from myocast.contracts import Range
from myocast.study import StageKeys, StudyKeys
from myocast.workflows import catalogue

STUDY_TABLES = {"A calibration study": StudyKeys, "`[[stage]]`": StageKeys, "An entry of `vary`": Range}
#: Of the names that repeat for each wall and patch, those of the left free wall stand for all.
REPEATED = re.compile(r".* \((rfw|sw|la|ra|p\d+)\)")


def table(rows):
    rows = [row for row in rows if not REPEATED.fullmatch(row["meaning"])]
    lines = [list(rows[0]), ["---"] * len(rows[0]), *([f"`{row['name']}`", *list(row.values())[1:]] for row in rows)]
    return "\n".join(f"| {' | '.join(cell.replace('|', '&#124;') for cell in line)} |" for line in lines)


def reference():
    parts = ["# Reference", "Written by `docs/make_reference.py`. `myocast plugins NAME` shows the same.", "## Studies"]
    for title, keys in STUDY_TABLES.items():
        parts += [f"### {title}", table(catalogue.option_rows(keys))]
    parts.append("## Components")
    for component in catalogue.components():
        if component["package"] == "myocast":
            parts += [f"### {component['name']}", f"{component['kind'].capitalize()}. {component['summary']}."]
            for kind, rows in catalogue.describe(component["name"]).items():
                if rows and kind != "option":
                    parts.append(
                        f"{kind.capitalize()}s. A name that ends in `_lfw` exists for other walls and patches too."
                    )
                parts += [table(rows)] if rows else []
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(reference(), encoding="utf-8")
