"""A forecast's findings: as one table, and as lines for the terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from myocast.reporting import cell_text
from myocast_plugins.calibration.forecast.scenarios import UNCHANGED
from myocast_plugins.calibration.forecast.sweeps import Goal

Tables = Mapping[str, pd.DataFrame]
Row = Mapping[Any, Any]
MOST_SENTENCES = 12  # more are printed as the table


def _rows(tables: Tables, name: str, outputs: Sequence[str] | None = None) -> list[dict[Any, Any]]:
    records = tables[name].to_dict("records") if name in tables else []
    return [row for row in records if outputs is None or (row["output"] in outputs and pd.notna(row["median"]))]


def _spread(row: Row, band: str = "") -> str:
    if pd.isna(row["median"]):
        return "no result"
    return f"{cell_text(row['median'])} ({band}{cell_text(row['lower'])} to {cell_text(row['upper'])})"


def _share(share: float) -> str:
    return "unknown" if pd.isna(share) else f"{share:.0%}"


def overview(tables: Tables, headline: Sequence[str], goal: Goal | None) -> pd.DataFrame:
    """A row for each scenario, with its chances and its outcomes as the median and the 90% band."""
    cells: dict[str, dict[str, str]] = {}

    def add(row: Row, column: str, text: str) -> None:
        cells.setdefault(row["scenario"], {})[column] = text

    for row in _rows(tables, "best"):
        assert goal
        add(row, "chance of being best", _share(row["chance_best"]))
        add(row, goal.quantity.name, _spread(row))
    for row in _rows(tables, "chances"):
        both_ways = f" ({row['lower']:.0%} to {row['upper']:.0%} with failed draws)" if row["failed"] else ""
        add(row, f"chance that {row['chance']}", _share(row["probability"]) + both_ways)
    for row in _rows(tables, "outcomes", headline):
        add(row, row["output"], _spread(row))
    return pd.DataFrame.from_dict(cells, orient="index").fillna("no result").rename_axis("scenario").reset_index()


def verdicts(tables: Tables, goal: Goal | None) -> list[str]:
    """The best scenario, if one is asked for."""
    if goal is None or tables["best"]["chance_best"].isna().all():
        return []
    best = max(_rows(tables, "best"), key=lambda row: row["chance_best"])
    return [
        f"The scenario most likely to give the {goal} is {best['scenario']}, in {best['chance_best']:.0%} of draws."
    ]


def printed(tables: Tables, headline: Sequence[str], goal: Goal | None, several: bool) -> list[str]:
    """A sentence for each finding or, if those are many, the overview."""

    def under(row: Row) -> str:
        return f" [{row['scenario']}]" if several else ""

    def spread(row: Row) -> str:
        return _spread(row, "90% of draws: ")

    chances, against = [], []
    for row in _rows(tables, "chances"):
        both_ways = f"; {row['lower']:.0%} to {row['upper']:.0%} with the failed draws counted both ways"
        counted = f"({row['true']} of {row['draws'] - row['failed']} draws){both_ways if row['failed'] else ''}"
        chances.append(f"Chance that {row['chance']}{under(row)}: {_share(row['probability'])} {counted}.")
    for row in _rows(tables, "against"):
        observed = f"observed {cell_text(row['observed'])} ± {cell_text(row['sd'])}"
        against.append(
            f"{row['output']}{under(row)}: {spread(row)}; {observed}: {row['verdict']} ({row['z']:+.1f} SD)."
        )
    outcomes = [f"{row['output']}{under(row)}: {spread(row)}." for row in _rows(tables, "outcomes", headline)]
    changes = [
        f"{row['scenario']} changes {row['output']} by {spread(row)}; lower than {UNCHANGED} in"
        f" {row['share_lower']:.0%} of {row['pairs']} draws."
        for row in _rows(tables, "differences", headline)
    ]
    if goal or len(chances) + len(outcomes) + len(changes) > MOST_SENTENCES:
        return [*overview(tables, headline, goal).to_string(index=False).splitlines(), *against]
    return [*chances, *(against or outcomes), *changes]
