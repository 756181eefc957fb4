"""Results on the terminal."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import myocast

if TYPE_CHECKING:
    import pandas as pd


def print_rows(rows: list[dict[str, str]]) -> None:
    lines = [list(rows[0]), *(list(row.values()) for row in rows)] if rows else []
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())


def print_one(row: dict[Any, Any]) -> None:
    """Print one row of results, with a line for each name and a column for each day."""
    from myocast import names

    days = {"baseline": None} | {f"day {day:g}": day for day in names.days_of(row)}
    cells = {name: value if isinstance(value, str) else f"{value:.5g}" for name, value in row.items()}
    print_rows(
        [
            {"": base, **{title: cells.get(names.join(base, day), "") for title, day in days.items()}}
            for base in names.bases_of(row)
        ]
    )


def print_answer(run: "myocast.Run") -> None:
    """Print a run's answer, and where its report is or, without one, its results."""
    place = f"Report: {run.report}" if run.report.exists() else f"Results: {run.folder}"
    print(*run.summary["answer"], place, sep="\n")


def deliver(table: "pd.DataFrame", out: Path | None) -> None:
    """Write a table to `out` or, without it, to standard output. Its `attrs["notes"]` go to the stream that is free."""
    from myocast.tables.writing import write_csv, write_table

    if out:
        write_table(out, table)
    else:
        write_csv(sys.stdout.buffer, table)
    for note in table.attrs.get("notes", ()):
        print(note, file=sys.stdout if out else sys.stderr)
