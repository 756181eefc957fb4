"""What a cohort's column holds, and its values as numbers: a category or a grade is its place among the levels."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd
from attrs import frozen

from myocast.errors import InputError
from myocast.tables import MISSING, SPACES, cell_error, find_column, numbers

UNSEEN = -1  # a category that is not among the levels
ROMAN = ("I", "II", "III", "IV", "V", "VI")
SAME = {"false": "0", "true": "1", "0": "false", "1": "true"}
MOST_LEVELS = 50
LIKE_A_NUMBER = rf"[-+−]?(\d+([,.{SPACES}]\d{{3}})*[.,]?\d*|[.,]\d+)([eE][-+]?\d+)? ?%?"
ID_NAME = re.compile(
    r"(p|rand|record[ _-]?)?id|mrn|(patient|subject|participant)([ _-]?(id|no|number))?", re.IGNORECASE
)


@frozen
class Column:
    kind: Literal["number", "ordinal", "category"] = "number"
    levels: tuple[str, ...] = ()  # of a category, or of grades that are words

    def read(self, table: pd.DataFrame, name: str) -> "pd.Series[float]":
        """NaN where a value is missing."""
        if not self.levels:
            values = numbers(table, name)
            if np.isinf(values).any():
                raise cell_error(table[name], int(np.argmax(np.isinf(values))), "is not a finite number")
            return values
        cells = labels(table[name])
        first = 1 if self.kind == "ordinal" else 0  # so that grade II is 2
        known = {level.casefold(): code for code, level in enumerate(self.levels, first)}
        codes = cells.str.casefold().map({twin: known[level] for level, twin in SAME.items() if level in known} | known)
        unseen = codes.isna() & cells.notna()
        if self.kind == "ordinal" and unseen.any():
            raise cell_error(table[name], int(np.argmax(unseen)), f"is not one of {', '.join(self.levels)}")
        return codes.astype(float).mask(unseen, UNSEEN)

    def show(self, values: "pd.Series[float]") -> "pd.Series":
        """Back from numbers."""
        if not self.levels:
            return values
        return values.map(dict(enumerate(self.levels, 1 if self.kind == "ordinal" else 0)))


def texts(cells: "pd.Series") -> "pd.Series[str]":
    """Trimmed text, in which 7.0 is 7 but 007 stays, and NaN for an empty cell."""
    text = cells.astype("str").str.strip().str.normalize("NFC").str.replace(r"^(-?\d+)[.,]0+$", r"\1", regex=True)
    return text.mask(text == "")


def id_column(table: pd.DataFrame, name: str | None) -> str | None:
    """The one named or, failing that, one whose name says that it tells patients apart."""
    if name:
        return find_column(table, name)
    named = [str(column) for column in table.columns if ID_NAME.fullmatch(str(column))]
    return max(named, key=lambda column: column.lower() != "id", default=None)  # a bare id may be the visit's


def with_id(table: pd.DataFrame, name: str | None) -> pd.DataFrame:
    """With text for column names, and with a DataFrame's index as a column if it is the id."""
    ids = [level for level in table.index.names if level and (level == name or ID_NAME.fullmatch(str(level)))]
    return table.reset_index([level for level in ids if level not in table.columns] or []).rename(columns=str)


def identifiers(cells: "pd.Series") -> "pd.Series[str]":
    """As `texts`, for a column that must have no gaps."""
    text = texts(cells)
    if text.isna().any():
        raise cell_error(cells, int(np.argmax(text.isna())), "is empty, and this column needs a value in every row")
    return text


def labels(cells: "pd.Series") -> "pd.Series[str]":
    """As `texts`, with NaN for the marks of a missing value. A dash is a level, as in +/-."""
    text = texts(cells)
    return text.mask(text.str.lower().isin([mark for mark in MISSING if mark not in ("-", "--")]))


def category(cells: "pd.Series") -> Column:
    """Letter case does not make a level of its own."""
    spellings = labels(cells).dropna().value_counts().sort_index().sort_values(ascending=False, kind="stable").index
    levels = spellings[~spellings.str.casefold().duplicated()]
    return Column("category", tuple(sorted(levels, key=str.casefold)))


def ordinal(cells: "pd.Series", levels: Sequence[str] = ()) -> Column:
    if not levels and isinstance(cells.dtype, pd.CategoricalDtype) and cells.dtype.ordered:
        levels = list(texts(cells.dtype.categories.to_series()))
    if levels or _mostly_numbers(cells):
        return Column("ordinal", tuple(levels))
    found = set(labels(cells).dropna().str.upper())
    if not found <= set(ROMAN):
        raise InputError(f'give the order of its grades, as in ordinal = {{ "{cells.name}" = ["mild", "severe"] }}')
    return Column("ordinal", ROMAN)


def inferred(cells: "pd.Series") -> Column:
    """A column of mostly numbers is a number, so that stray text in it is an error and not a category."""
    return Column() if _mostly_numbers(cells) else category(cells)


def is_free_text(column: Column, cells: "pd.Series") -> bool:
    """Such as names, dates or remarks: too many levels to learn from."""
    return column.kind == "category" and len(column.levels) > min(MOST_LEVELS, max(labels(cells).count() / 2, 5))


def _mostly_numbers(cells: "pd.Series") -> bool:
    if pd.api.types.is_numeric_dtype(cells):
        return not pd.api.types.is_bool_dtype(cells)
    text = labels(_spread(cells[cells.notna() & (cells != "")])).dropna()
    text = text[text != "-"]
    return bool(2 * text.str.fullmatch(LIKE_A_NUMBER).sum() >= len(text))


def _spread(cells: "pd.Series") -> "pd.Series":
    """Enough cells to tell what a column holds."""
    return cells.iloc[:: 1 + len(cells) // 2000]
