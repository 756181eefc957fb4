"""What a cohort's column holds, and its values as numbers: a category or a grade is its place among the levels."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
import pandas as pd
from attrs import frozen

from myocast.errors import InputError, located
from myocast.tables.cells import (
    ID_NAME,
    MISSING,
    SPACES,
    cell_error,
    find_column,
    has_column,
    numbers,
    plain_name,
    plain_numbers,
)
from myocast.tables.reading import Source, read_table, table_name
from myocast.tables.summary_rows import refuse_summary_rows

UNSEEN = -1  # a category that is not among the levels
ROMAN = ("I", "II", "III", "IV", "V", "VI")
SAME = {"false": "0", "true": "1", "0": "false", "1": "true"}
MOST_LEVELS = 50
NUMBER = rf"[-+−]?(?:\d+(?:[,.{SPACES}]\d{{3}})*[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?"
#: A number, a bound such as <0.01, or a pair such as 150/80 or 50-55, and what follows it: a unit, or a label's words.
QUANTITY = re.compile(
    rf"([<>≤≥~≈]?=? ?{NUMBER}(?: ?(?:[-–/±x]|to) ?{NUMBER})?) ?((?!.*\b\d\d+$)(?:[^\W\d]|[%°*+(]).*)?"
)
SPREADSHEET_ERROR = r"#(REF!|DIV/0!|VALUE!|NAME\?|NUM!|SPILL!|CALC!|#+)|Err:5\d\d"
FEWEST_COUNTED = 20  # rows, below which a measurement may well look like a counter
Marks = tuple[str | float, ...]


@frozen
class Column:
    kind: Literal["number", "ordinal", "category"] = "number"
    levels: tuple[str, ...] = ()  # of a category, or of grades that are words
    unit: str = ""  # that follows the number in each cell
    learn_from_missing: bool = False  # whether a model may be told that a value is missing

    def read(self, table: pd.DataFrame, name: str) -> "pd.Series[float]":
        """NaN where a value is missing."""
        if not self.levels:
            if self.unit:
                table = table[[name]].astype("str").replace(rf"(?i)\s*{re.escape(self.unit)}$", "", regex=True)
            values = numbers(table, name)
            if np.isinf(values).any():
                raise cell_error(table[name], int(np.argmax(np.isinf(values))), "is not a finite number")
            return values
        cells = labels(table[name])
        if (faulty := cells.str.fullmatch(SPREADSHEET_ERROR)).any():
            raise cell_error(table[name], int(np.argmax(faulty)), "is a spreadsheet's error")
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
            return values.map(lambda value: f"{value:.12g} {self.unit}", na_action="ignore") if self.unit else values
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


def read_rows(source: Source, id: str | None, missing: Mapping[str, Marks] | Marks = ()) -> pd.DataFrame:
    """A table with text for column names, and with a DataFrame's index as a column if it is the id.

    `missing` has further marks for a missing value, for all columns but the id or for each column by name.
    """
    table = read_table(source, id)
    ids = [level for level in table.index.names if level and (level == id or ID_NAME.fullmatch(str(level)))]
    table = table.reset_index([level for level in ids if level not in table.columns] or []).rename(columns=str)
    with located(table_name(source)):
        if isinstance(source, pd.DataFrame):
            refuse_summary_rows(table)
        if not isinstance(missing, Mapping):
            is_id = (id and plain_name(id), *map(plain_name, filter(ID_NAME.fullmatch, table.columns)))
            missing = {name: missing for name in table.columns if missing and plain_name(name) not in is_id}
        for name in [name for name in missing if has_column(table, name)]:
            column, marks = find_column(table, name), texts(pd.Series(missing[name], dtype=object)).str.casefold()
            table[column] = table[column].mask(texts(table[column]).str.casefold().isin(marks))
    return table


def identifiers(cells: "pd.Series") -> "pd.Series[str]":
    """Trimmed text, as typed, of a column that must have no gaps. Whole numbers that were saved as 7.0 are 7."""
    text = cells.astype("str").str.strip().str.normalize("NFC")
    if (empty := text.fillna("") == "").any():
        raise cell_error(cells, int(np.argmax(empty)), "is empty, and this column needs a value in every row")
    return texts(text) if text.str.fullmatch(r"-?\d+([.,]00?)?|.*[^\d.,].*").all() else text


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
    if levels or _is_numeric(cells) or 2 * labels(cells).str.fullmatch(NUMBER).sum() >= labels(cells).count():
        return Column("ordinal", tuple(levels))
    found = set(labels(cells).dropna().str.upper())
    if not found <= set(ROMAN):
        raise InputError(f'give the order of its grades, as in ordinal = {{ "{cells.name}" = ["mild", "severe"] }}')
    return Column("ordinal", ROMAN)


def inferred(cells: "pd.Series") -> Column:
    """A column of mostly numbers is a number, so that stray text in it is an error and not a category.

    Numbers that all have one unit are read without it. Bounds, pairs and mixed units are refused.
    """
    if _is_numeric(cells):
        return Column()
    text = labels(_spread(cells[cells.notna() & (cells != "")])).dropna()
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
    if ID_NAME.fullmatch(name) or re.search(r"[ _.-](?i:id)$|[a-z]I[Dd]$", name):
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
    """Such as names, dates or remarks: too many levels to learn from."""
    return column.kind == "category" and len(column.levels) > min(MOST_LEVELS, max(labels(cells).count() / 2, 5))


def _is_numeric(cells: "pd.Series") -> bool:
    """Whether every cell is a plain number or empty."""
    return not pd.api.types.is_bool_dtype(cells) and plain_numbers(cells) is not None


def _spread(cells: "pd.Series") -> "pd.Series":
    """Enough cells to tell what a column holds."""
    return cells.iloc[:: 1 + len(cells) // 2000]
