"""What a column holds, and its cells as numbers."""

import re
from typing import Literal

import numpy as np
import pandas as pd
from attrs import frozen

from myocast.tables.cells import MISSING, cell_error, numbers

UNSEEN = -1  # a category that is not among the levels
SAME = {"false": "0", "true": "1", "0": "false", "1": "true"}
SPREADSHEET_ERROR = r"#(REF!|DIV/0!|VALUE!|NAME\?|NUM!|SPILL!|CALC!|#+)|Err:5\d\d"


@frozen
class Column:
    """How a column's cells become numbers.

    A category is its position among the levels, from 0, or `UNSEEN`. A grade that is a word is its position, from 1.

    Attributes
    ----------
    kind : what the column holds.
    levels : the categories, or the grades in order if they are words.
    unit : the unit that follows the number in each cell, if any.
    learn_from_missing : whether a model may be told that a value is missing.
    """

    kind: Literal["number", "ordinal", "category"] = "number"
    levels: tuple[str, ...] = ()
    unit: str = ""
    learn_from_missing: bool = False

    def read(self, table: pd.DataFrame, name: str) -> "pd.Series[float]":
        """The table's column `name` as numbers, with NaN where a value is missing."""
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
        codes = cells.str.casefold().map(
            {other: known[level] for level, other in SAME.items() if level in known} | known
        )
        unseen = codes.isna() & cells.notna()
        if self.kind == "ordinal" and unseen.any():
            raise cell_error(table[name], int(np.argmax(unseen)), f"is not one of {', '.join(self.levels)}")
        return codes.astype(float).mask(unseen, UNSEEN)

    def show(self, values: "pd.Series[float]") -> "pd.Series":
        """The numbers as the table wrote them: the inverse of `read`."""
        if not self.levels:
            return values.map(lambda value: f"{value:.12g} {self.unit}", na_action="ignore") if self.unit else values
        return values.map(dict(enumerate(self.levels, 1 if self.kind == "ordinal" else 0)))


def texts(cells: "pd.Series") -> "pd.Series[str]":
    """Trimmed text, in which 7.0 is 7 but 007 stays, and NaN for an empty cell."""
    text = cells.astype("str").str.strip().str.normalize("NFC").str.replace(r"^(-?\d+)[.,]0+$", r"\1", regex=True)
    return text.mask(text == "")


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
