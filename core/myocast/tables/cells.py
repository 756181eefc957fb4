"""A table's cells and columns, by name. `reading` and `writing` handle whole tables."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from myocast.errors import InputError, MissingColumn, unknown

SPACES = " \xa0\u202f'’"  # noqa: RUF001 - and the Swiss apostrophe
MISSING = (
    "", "na", "n/a", "n.a.", "nan", "null", "#null!", "#n/a", "<na>", "nat", "missing", "?", ".", "-", "--", "–", "—",
)  # fmt: skip


def numbers(table: pd.DataFrame, column: str) -> "pd.Series[float]":
    """A column as floats, with NaN for the usual marks of a missing value."""
    cells = table[column]
    if (values := plain_numbers(cells)) is not None:
        return pd.Series(values, cells.index, name=column)
    text = cells.astype("str").str.strip()
    text = _ungrouped(text.mask(text.str.lower().isin(MISSING)).str.replace("−", "-", regex=False))
    with_comma = text[text.str.contains(",", regex=False)]
    if len(with_comma):
        if with_comma.str.fullmatch(grouped(",")).all() or text.str.contains(".", regex=False).any():
            raise cell_error(with_comma, 0, "might have a decimal comma or a thousands mark. Write plain numbers")
        text = text.str.replace(",", ".", regex=False)
    if (values := plain_numbers(text)) is None:
        wrong = pd.to_numeric(text, errors="coerce").isna() & text.notna()
        raise cell_error(cells, int(np.argmax(wrong)), "is not a number")
    return pd.Series(values, cells.index, name=column)


def plain_numbers(cells: "pd.Series") -> np.ndarray | None:
    """Floats if every cell is a plain number or empty, and otherwise None."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells.to_numpy(float, na_value=np.nan)
    text = pa.array((cells if cells.dtype == "str" else cells.astype("str")).array)
    try:
        return np.array(pc.if_else(pc.equal(text, ""), None, text).cast(pa.float64()))
    except pa.ArrowInvalid:
        return None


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


def cell_error(cells: "pd.Series[str]", position: int, complaint: str) -> InputError:
    """An error that names the cell at `position` and quotes it, followed by the `complaint`."""
    return InputError(f"{row_name(cells, position)}, column {cells.name!r}: {str(cells.iloc[position])!r} {complaint}")


def row_name(table: "pd.DataFrame | pd.Series[str]", position: int) -> str:
    """The row at `position` as a message names it: by its line in a file, or else by its index."""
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
        raise MissingColumn(
            str(unknown("column", name, map(str, table.columns))).replace("unknown", "missing", 1), name
        )
    return alike[0]


def has_column(table: pd.DataFrame, name: str) -> bool:
    """Whether the table has this column, whatever its letter case and spaces."""
    return plain_name(name) in map(plain_name, table.columns)


def plain_name(name: object) -> str:
    """A name without the letter case and extra spaces that do not tell columns apart."""
    return " ".join(str(name).split()).casefold()
