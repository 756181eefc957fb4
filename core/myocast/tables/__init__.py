"""A table's cells and columns, by name. `table_files` reads and writes whole tables."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa

from myocast.errors import InputError, unknown

SPACES = " \xa0\u202f'’"  # noqa: RUF001 - and the Swiss apostrophe
MISSING = ("", "na", "n/a", "n.a.", "nan", "null", "#n/a", "<na>", "nat", "missing", "?", ".", "-", "--", "–", "—")


def numbers(table: pd.DataFrame, column: str) -> "pd.Series[float]":
    """A column as floats, with NaN for the usual marks of a missing value."""
    cells = table[column]
    if pd.api.types.is_numeric_dtype(cells):
        return cells.astype(float)
    text = cells.astype("str").str.strip()
    try:
        return _floats(text.mask(text == ""), column)
    except pa.ArrowInvalid:
        text = text.mask(text.str.lower().isin(MISSING)).str.replace("−", "-", regex=False)
    text = _ungrouped(text)
    with_comma = text[text.str.contains(",", regex=False)]
    if len(with_comma):
        if with_comma.str.fullmatch(grouped(",")).all() or text.str.contains(".", regex=False).any():
            raise cell_error(with_comma, 0, "might have a decimal comma or a thousands mark. Write plain numbers")
        text = text.str.replace(",", ".", regex=False)
    try:
        return _floats(text, column)
    except pa.ArrowInvalid:
        wrong = pd.to_numeric(text, errors="coerce").isna() & text.notna()
        raise cell_error(cells, int(np.argmax(wrong)), "is not a number") from None


def grouped(marks: str) -> str:
    """The pattern of a whole number with one of these marks between its thousands."""
    return rf"[-+]?[1-9]\d{{0,2}}([{marks}]\d{{3}})+"


def _ungrouped(text: "pd.Series[str]") -> "pd.Series[str]":
    """Without the thousands marks that cannot be decimal ones: spaces, and either mark where a cell has both."""
    for marks, decimal, sure in (SPACES, "[.,]", True), (",", r"\.", False), (".", ",", False):
        if sure or text.str.fullmatch(rf"{grouped(marks)}{decimal}\d+").any():
            has_marks = text.str.fullmatch(rf"{grouped(marks)}({decimal}\d+)?")
            text = text.mask(has_marks, text.str.replace(f"[{marks}]", "", regex=True))
    return text


def _floats(text: "pd.Series[str]", name: str) -> "pd.Series[float]":
    return pd.Series(pa.array(text).cast(pa.float64()).to_numpy(zero_copy_only=False), index=text.index, name=name)


def cell_error(cells: "pd.Series[str]", position: int, complaint: str) -> InputError:
    return InputError(f"{row_name(cells, position)}, column {cells.name!r}: {str(cells.iloc[position])!r} {complaint}")


def row_name(table: "pd.DataFrame | pd.Series[str]", position: int) -> str:
    return f"{table.index.name or 'row'} {table.index[position]}"


def respell(name: str, known: Iterable[str]) -> str:
    """The known name that differs from this one only in letter case, if there is just one."""
    alike = [other for other in known if other.lower() == name.lower()]
    return alike[0] if len(alike) == 1 else name


def find_column(table: pd.DataFrame, name: str) -> str:
    """The table's own spelling of a column's name, whatever its letter case and spaces."""
    if name in table.columns:
        return name
    alike = [other for other in table.columns if plain_name(other) == plain_name(name)]
    if len(alike) > 1:
        raise InputError(f"the columns {' and '.join(map(repr, alike))} could each be {name!r}")
    if not alike:
        raise InputError(str(unknown("column", name, map(str, table.columns))).replace("unknown", "missing", 1))
    return alike[0]


def has_column(table: pd.DataFrame, name: str) -> bool:
    return plain_name(name) in map(plain_name, table.columns)


def plain_name(name: object) -> str:
    return " ".join(str(name).split()).casefold()
