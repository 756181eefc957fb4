"""The one writer of tables. See docs/files.md."""

import csv
import io
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from myocast.errors import InputError
from myocast.files import PathLike, replacing
from myocast.tables.reading import FORMULA_START, PARQUET, STATISTICS_FILES, WORKBOOKS


def check_table_name(path: PathLike) -> None:
    if Path(path).suffix.lower() in (*WORKBOOKS, *PARQUET, *STATISTICS_FILES):
        raise InputError(f"cannot write {path}: results are CSV files")


def write_table(path: PathLike, table: pd.DataFrame) -> None:
    """Write a table as CSV, atomically and without its index."""
    check_table_name(path)
    with replacing(path) as partial, partial.open("wb") as file:
        write_csv(file, table)


def write_csv(file: BinaryIO, table: pd.DataFrame) -> None:
    """Every digit is kept. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    columns = [cells if pd.api.types.is_numeric_dtype(cells) else _inert(cells) for _, cells in table.items()]
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(_inert(pd.Series(table.columns)))
    arrays = pa.table([pa.array(cells, from_pandas=True) for cells in columns], list(map(str, table.columns)))
    file.write(header.getvalue().encode())
    # In one chunk: after an empty first chunk, pyarrow writes uninitialised memory.
    pyarrow.csv.write_csv(arrays.combine_chunks(), file, pyarrow.csv.WriteOptions(include_header=False))


def _inert(cells: "pd.Series") -> "pd.Series[str]":
    text = cells.astype("str")
    return text.mask(text.str.contains(f"^{FORMULA_START}") & ~text.str.fullmatch(r"-[\d.]*(e[-+]?\d+)?"), "'" + text)
