"""The one reader of tables as people save them, and the one writer. See docs/files.md."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from myocast.errors import InputError
from myocast.files import PathLike, read_text
from myocast.tables import grouped

Source = PathLike | pd.DataFrame
WORKBOOKS, PARQUET = (".xlsx", ".xlsm", ".xls", ".ods"), (".parquet", ".pq")
HEADER_WITHIN = 50  # lines
MOST_BYTES, MOST_ROWS, MOST_COLUMNS = 2 * 10**9, 20_000_000, 5000
TOTALS = re.compile(r"((grand |sub)?totals?|sum|mean|average|median|sd):?", re.IGNORECASE)
DECIMAL_COMMA = r"[-+]?\d*,\d+([eE][-+]?\d+)?"


def read_table(source: Source) -> pd.DataFrame:
    """A file's cells as trimmed text, indexed by line. `numbers` converts a column. A DataFrame passes."""
    if isinstance(source, pd.DataFrame):
        _check_header(source.columns.tolist(), "the table")
        return source
    path = Path(source)
    if path.is_file() and path.stat().st_size > MOST_BYTES:
        raise InputError(f"{source} is larger than {MOST_BYTES // 10**9} GB, which is the most that can be read")
    if path.suffix.lower() in PARQUET:
        return _read_parquet(path)
    header, top, table = _read_workbook(path) if path.suffix.lower() in WORKBOOKS else _read_delimited(path)
    table = pd.DataFrame({place: table.pop(place).str.strip() for place in list(table.columns)}).set_axis(
        header, axis=1
    )
    table.index = pd.RangeIndex(top + 2, top + 2 + len(table), name="line")
    has_text = table != ""
    table = table.loc[has_text.any(axis=1), has_text.any(axis=0) | (table.columns != "")]
    _check_header(table.columns.tolist(), source, nameless=True)
    _refuse_totals(table, path)
    return table


def table_name(source: object, otherwise: str = "the table") -> str:
    return str(source) if isinstance(source, str | Path) else otherwise


def _read_delimited(path: Path) -> tuple[list[str], int, pd.DataFrame]:
    data = read_text(path).encode()
    _check_rows(data.count(b"\n") - HEADER_WITHIN, path)
    data = re.sub(rb"\n[ \t]+(?=\n|\Z)", b"\n", data)
    head = [line.decode() for line in itertools.islice(io.BytesIO(data), HEADER_WITHIN)]
    delimiter = max(",;\t", key=lambda mark: sum(mark in line for line in head) - 0.5 * (mark == ","))
    reader = csv.reader(head, delimiter=delimiter)
    try:
        rows = [(row, reader.line_num) for row in reader]
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from None
    header, top = _header([row for row, _ in rows], path)
    lines = rows[top][1]  # a header's cell may hold a line break
    places = [str(place) for place in range(len(header))]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data[len("".join(head[:lines]).encode()) :] or b"\n"),
            pyarrow.csv.ReadOptions(column_names=places, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(places, pa.string())),
        ).to_pandas()
    except pa.ArrowInvalid as error:
        raise InputError(f"{path}: counting rows from the one below the header, line {lines}: {error}") from None
    return header, lines - 1, _with_decimal_points(table) if delimiter != "," else table


def _with_decimal_points(table: pd.DataFrame) -> pd.DataFrame:
    """Where a file clearly has decimal commas, 1,250 is a fraction too, and 1.250 is over a thousand."""
    texts = [cells[cells.str.contains(",", regex=False)] for _, cells in table.items()]
    if not any((cells.str.fullmatch(DECIMAL_COMMA) & ~cells.str.fullmatch(grouped(","))).any() for cells in texts):
        return table
    for place, cells in table.items():
        thousands = cells.str.fullmatch(grouped(".") + r"(,\d+)?")
        if thousands.equals(cells.str.contains(".", regex=False)):
            cells = cells.str.replace(".", "", regex=False)
        table[place] = cells.mask(cells.str.fullmatch(DECIMAL_COMMA), cells.str.replace(",", ".", regex=False))
    return table


def _read_workbook(path: Path) -> tuple[list[str], int, pd.DataFrame]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_path(path)
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names]
    except (CalamineError, OSError) as error:
        raise InputError(f"cannot read {path}: {error}") from None
    filled = [sheet for sheet in sheets if sheet.height]
    sheets = [sheet for sheet in filled if sheet.width > 1] or filled  # beside a table, one column is a read-me
    if len(sheets) > 1:
        raise InputError(f"{path} has several sheets ({', '.join(sheet.name for sheet in sheets)}). Save one by itself")
    cells = pd.DataFrame(sheets[0].to_python(skip_empty_area=False) if sheets else [], dtype=object)
    cells = cells.map(lambda cell: str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)).astype("str")
    header, top = _header(cells.head(HEADER_WITHIN).to_numpy().tolist(), path)
    return header, top, cells[top + 1 :]


def _read_parquet(path: Path) -> pd.DataFrame:
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(path) as file:
            _check_rows(file.metadata.num_rows, path)
            _check_header(file.schema_arrow.names, path)
            table = file.read().to_pandas()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"cannot read {path}: {error}") from None
    return table.reset_index(drop=not any(table.index.names)).rename(columns=lambda name: str(name).strip())


def _header(rows: Sequence[Sequence[str]], path: Path) -> tuple[list[str], int]:
    """Its names and its place. Titles above it have one cell, or far fewer than the rows below."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(filled):
        raise InputError(f"{path} is empty")
    least = max(min(2, max(filled)), max(filled) // 2 + 1)
    top = next(line for line, count in enumerate(filled) if count >= least)
    header = [" ".join(cell.split()) for cell in rows[top]]
    _check_header(header, path)
    return header, top


def _check_header(names: Sequence[str], source: object, nameless: bool = False) -> None:
    if len(names) > MOST_COLUMNS:
        raise InputError(f"{source} has {len(names):,} columns, and at most {MOST_COLUMNS:,} can be read")
    for name, count in Counter(names).items():
        if count > 1 and (name or nameless):
            raise InputError(
                f"{source}: " + (f"the column {name!r} appears twice" if name else "some columns have no name")
            )


def _refuse_totals(table: pd.DataFrame, path: Path) -> None:
    for line, cells in table.tail(3).iterrows():
        name, first = next((name, cell) for name, cell in cells.items() if cell)
        if len(table) > 2 and TOTALS.fullmatch(first) and (table[name] == first).sum() == 1:
            raise InputError(f"{path}, line {line}: {first!r} looks like a summary of the rows above. Remove it")


def _check_rows(count: int, path: Path) -> None:
    if count > MOST_ROWS:
        raise InputError(f"{path} has over {MOST_ROWS:,} rows, which is the most that can be read")
