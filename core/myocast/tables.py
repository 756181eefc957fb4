"""Tables as people save them, and as myocast writes them."""

import csv
import io
import itertools
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from myocast.errors import InputError
from myocast.files import PathLike, read_text, replacing

MISSING = ("", "na", "n/a", "nan", "null", "#n/a", "-")
HEADER_WITHIN = 50  # lines


def read_table(source: PathLike | pd.DataFrame) -> pd.DataFrame:
    """A delimited file as trimmed text cells, indexed by line. `numbers` converts a column. A DataFrame passes."""
    if isinstance(source, pd.DataFrame):
        return source
    data = read_text(source).encode()
    head = [line.decode() for line in itertools.islice(io.BytesIO(data), HEADER_WITHIN)]
    delimiter = max(",;\t", key=lambda mark: sum(mark in line for line in head) - 0.5 * (mark == ","))
    rows = [[cell.strip() for cell in next(csv.reader([line], delimiter=delimiter), [])] for line in head]
    filled = [sum(map(bool, row)) for row in rows]
    if not any(filled):
        raise InputError(f"{source} is empty")
    # A title has one cell, where a header has several.
    top = next(line for line, count in enumerate(filled) if count >= min(2, max(filled)))
    header = rows[top]
    repeated = [name for name, count in Counter(header).items() if name and count > 1]
    if repeated:
        raise InputError(f"{source}: the column {repeated[0]!r} appears twice")

    places = [str(place) for place in range(len(header))]
    body = data[len("".join(head[: top + 1]).encode()) :]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body or b"\n"),
            pyarrow.csv.ReadOptions(column_names=places, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(places, pa.string())),
        ).to_pandas()
    except pa.ArrowInvalid as error:
        raise InputError(f"{source}: counting rows from the one below the header, line {top + 1}: {error}") from None
    del data, body
    table = pd.DataFrame({place: table.pop(place).str.strip() for place in places}).set_axis(header, axis=1)
    table.index = pd.RangeIndex(top + 2, top + 2 + len(table), name="line")
    has_text = table != ""
    return table.loc[has_text.any(axis=1), has_text.any(axis=0) | (table.columns != "")]


def numbers(table: pd.DataFrame, column: str) -> "pd.Series[float]":
    """A column as floats, with NaN for the usual marks of a missing value."""
    cells = table[column]
    if pd.api.types.is_numeric_dtype(cells):
        return cells.astype(float)
    text = cells.astype("str").str.strip()
    text = text.mask(text.str.lower().isin(MISSING))
    with_comma = text[text.str.contains(",", regex=False)]
    if len(with_comma):
        could_be_thousands = with_comma.str.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
        if could_be_thousands.all() or text.str.contains(".", regex=False).any():
            raise _cell_error(with_comma, 0, "might have a decimal comma or a thousands mark. Write plain numbers")
        text = text.str.replace(",", ".", regex=False)
    try:
        values = pa.array(text).cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        wrong = pd.to_numeric(text, errors="coerce").isna() & text.notna()
        raise _cell_error(cells, int(np.argmax(wrong)), "is not a number") from None
    return pd.Series(values, index=table.index, name=column)


def _cell_error(cells: "pd.Series[str]", position: int, complaint: str) -> InputError:
    return InputError(f"{row_name(cells, position)}, column {cells.name!r}: {cells.iloc[position]!r} {complaint}")


def row_name(table: "pd.DataFrame | pd.Series[str]", position: int) -> str:
    return f"{table.index.name or 'row'} {table.index[position]}"


def respell(name: str, known: Iterable[str]) -> str:
    """The known name that differs from this one only in letter case, if there is just one."""
    alike = [other for other in known if other.lower() == name.lower()]
    return alike[0] if len(alike) == 1 else name


def write_table(path: PathLike, table: pd.DataFrame) -> None:
    """CSV with every digit. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    columns = {}
    for name, cells in table.items():
        if not pd.api.types.is_numeric_dtype(cells):
            cells = cells.astype("str").str.replace(r"^([=+@\t\r]|-[^\d.]|-[\d.]+[^\d.])", r"'\1", regex=True)
        columns[str(name)] = pa.array(cells, from_pandas=True)
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(columns)
    with replacing(path) as partial, partial.open("wb") as file:
        file.write(header.getvalue().encode())
        pyarrow.csv.write_csv(pa.table(columns), file, pyarrow.csv.WriteOptions(include_header=False))
