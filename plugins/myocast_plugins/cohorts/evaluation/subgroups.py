"""Scores by subgroup, such as by sex, age band or centre."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from myocast.errors import InputError, located
from myocast.tables import find_column, has_column, labels
from myocast_plugins.cohorts.data.columns import inferred

MOST_VALUES = 10  # a column of numbers with more is cut into bands
MOST_GROUPS = 50
MISSING = "(missing)"


def read_subgroups(table: pd.DataFrame, asked: Sequence[str], ids: "pd.Series[str] | None") -> pd.DataFrame:
    """Each row's group, in a categorical column for each entry: a column's name, or "age:50,65" to give band limits."""
    groups = {}
    for entry in _entries(asked):
        name, limits = (entry, "") if has_column(table, entry) or ":" not in entry else entry.rsplit(":", 1)
        with located(f"by {entry}"):
            cells = table[find_column(table, name)].reset_index(drop=True)
            if ids is not None:  # a fixed value may be written in only one of a patient's rows
                cells = cells.mask(labels(cells).isna()).groupby(ids).ffill()
            groups[name] = _groups(cells, limits)
    return pd.DataFrame(groups, index=range(len(table)))


def _entries(asked: Sequence[str]) -> list[str]:
    """A list that was given as one text has been split at its commas, those between limits too."""
    entries: list[str] = []
    for part in asked:
        if entries and ":" in entries[-1] and re.fullmatch(r"-?[\d.]+", part):
            entries[-1] += f",{part}"
        else:
            entries.append(part)
    return entries


def _groups(cells: "pd.Series", limits: str) -> "pd.Categorical[str]":
    column = inferred(cells)
    values = column.read(cells.to_frame(), str(cells.name))
    if column.kind == "category" and limits:
        raise InputError("limits are for a column of numbers")
    if limits or (column.kind != "category" and values.nunique() > MOST_VALUES):
        cuts = (
            _limits(limits) if limits else np.unique([float(f"{cut:.3g}") for cut in values.quantile([1 / 3, 2 / 3])])
        )
        ends = [f"{cut:g}" for cut in cuts]
        between = [f"{low} to under {high}" for low, high in pairwise(ends)]
        names = [f"under {ends[0]}", *between, f"{ends[-1]} or more"]
        codes = np.where(values.isna(), -1, np.searchsorted(cuts, values, "right"))
    else:
        codes, distinct = pd.factorize(values, sort=True)
        names = [column.levels[int(value)] if column.levels else f"{value:.12g}" for value in distinct]
    if len(names) > MOST_GROUPS:
        raise InputError(f"it makes {len(names):,} groups, and at most {MOST_GROUPS} can be scored")
    return pd.Categorical.from_codes(np.where(codes < 0, len(names), codes), pd.Index([*names, MISSING]))


def _limits(text: str) -> np.ndarray:
    limits = pd.to_numeric(pd.Series(text.split(",")), errors="coerce")
    if not np.isfinite(limits).all():
        raise InputError('the limits must be numbers, as in "age:50,65"')
    return np.unique(limits)
