"""Inferring what each column of a cohort holds: numbers, grades, categories, free text or row counters."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from myocast.errors import InputError
from myocast.tables import SPACES, Column, labels, plain_numbers, texts
from myocast_plugins.cohorts.data.reading import is_id_name

ROMAN = ("I", "II", "III", "IV", "V", "VI")
MOST_LEVELS = 50
NUMBER = rf"[-+−]?(?:\d+(?:[,.{SPACES}]\d{{3}})*[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?"
#: A number, a bound such as <0.01, or a pair such as 150/80 or 50-55, and what follows it: a unit, or a label's words.
QUANTITY = re.compile(
    rf"([<>≤≥~≈]?=? ?{NUMBER}(?: ?(?:[-–/±x]|to) ?{NUMBER})?) ?((?!.*\b\d\d+$)(?:[^\W\d]|[%°*+(]).*)?"
)
FEWEST_COUNTED = 20  # rows, below which a measurement may well look like a counter


def category(cells: "pd.Series") -> Column:
    """A column of categories. Spellings that differ only in letter case are one level."""
    spellings = labels(cells).dropna().value_counts().sort_index().sort_values(ascending=False, kind="stable").index
    levels = spellings[~spellings.str.casefold().duplicated()]
    return Column("category", tuple(sorted(levels, key=str.casefold)))


def ordinal(cells: "pd.Series", levels: Sequence[str] = ()) -> Column:
    """A column of grades: numbers, Roman numerals, or the words in `levels`, from the lowest."""
    if not levels and isinstance(cells.dtype, pd.CategoricalDtype) and cells.dtype.ordered:
        levels = list(texts(cells.dtype.categories.to_series()))
    if levels or _is_numeric(cells) or 2 * labels(cells).str.fullmatch(NUMBER).sum() >= labels(cells).count():
        return Column("ordinal", tuple(levels))
    found = set(labels(cells).dropna().str.upper())
    if not found <= set(ROMAN):
        raise InputError(f'give the order of its grades, as in ordinal = {{ "{cells.name}" = ["mild", "severe"] }}')
    return Column("ordinal", ROMAN)


def inferred(cells: "pd.Series") -> Column:
    """Infer whether a column holds numbers or categories.

    A column of mostly numbers is a number, so that stray text in it is an error and not a category.
    Numbers that all have one unit are read without it. Bounds, pairs and mixed units are refused.
    """
    if _is_numeric(cells):
        return Column()
    text = labels(_thinned(cells[cells.notna() & (cells != "")])).dropna()
    counts = text[text != "-"].value_counts(sort=False)
    parts = {cell: match for cell in counts.index if (match := QUANTITY.fullmatch(cell))}
    units = {cell: match[2].casefold() for cell, match in parts.items() if match[2]}
    if 2 * len(set(units.values())) > len(units):  # as in "1st" and "2nd": labels, each with words of its own
        parts = {cell: match for cell, match in parts.items() if cell not in units or match[2] == "%"}
    two_bands = len(counts) == 2 and not counts.index.str.fullmatch(NUMBER).any()  # as in "<65" and ">=65"
    if two_bands or (2 * counts[list(parts)].sum() < counts.sum() and len(parts) < max(len(counts) / 2, 4)):
        return category(cells)
    unit = next((match[2] for match in parts.values() if match[2]), "")
    column = Column(unit=unit if parts.keys() - units.keys() <= {"0"} else "")
    try:
        column.read(cells.to_frame(str(cells.name)), str(cells.name))
    except InputError as error:
        advice = "Write plain numbers, or list the column under `categorical` or `exclude`, or the mark under `missing`"
        raise InputError(f"{error}. {advice}") from None
    return column


def of_classes(cells: "pd.Series") -> Column:
    """For a column that is known to hold classes, whose names may be numbers or look like them."""
    return Column() if _is_numeric(labels(cells)) else category(cells)


def is_identifier(name: str, cells: "pd.Series", highest_start: float = np.inf) -> bool:
    """Whether a column only names or counts its rows. In a sorted table, such a column gives the order away."""
    if is_id_name(name) or re.search(r"[ _.-](?i:id)$|[a-z]I[Dd]$", name):
        return True
    if len(cells) < FEWEST_COUNTED or (values := plain_numbers(cells)) is None:
        return False
    if (
        values.min() > highest_start
        or not np.isfinite(values).all()
        or (values % 1).any()
        or len(np.unique(values)) < len(values)
    ):
        return False
    steps = np.diff(values)
    return bool(np.ptp(values) < 2 * len(values) or max((steps > 0).mean(), (steps < 0).mean()) > 0.95)


def is_free_text(column: Column, cells: "pd.Series") -> bool:
    """Whether a column has too many levels to learn from, as names, dates and remarks do."""
    return column.kind == "category" and len(column.levels) > min(MOST_LEVELS, max(labels(cells).count() / 2, 5))


def _is_numeric(cells: "pd.Series") -> bool:
    """Whether every cell is a plain number or empty."""
    return not pd.api.types.is_bool_dtype(cells) and plain_numbers(cells) is not None


def _thinned(cells: "pd.Series") -> "pd.Series":
    """Enough cells to tell what a column holds."""
    return cells.iloc[:: 1 + len(cells) // 2000]
