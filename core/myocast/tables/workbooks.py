"""Excel and OpenDocument workbooks."""

import re
import zipfile
from pathlib import Path
from typing import Any

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from myocast.errors import InputError, unknown
from myocast.tables.sheet import HEADER_WITHIN, Sheet, check_row_count, find_header


def read_workbook(path: Path, sheet_name: str | None) -> Sheet:
    try:
        book = CalamineWorkbook.from_path(path)
        if sheet_name is not None and sheet_name not in book.sheet_names:
            raise unknown("sheet", sheet_name, book.sheet_names)
        names = _visible_sheets(book) if sheet_name is None else [sheet_name]
        sheet = _data_sheet([book.get_sheet_by_name(name, load_merged_cells=False) for name in names], path)
    except CalamineError as error:
        raise InputError(f"it does not open as a workbook: {error}") from None
    check_row_count(sheet.height - HEADER_WITHIN)
    values = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    _refuse_uncomputed_formulas(path, sheet.name, values)
    cells = pd.DataFrame([list(map(_text, row)) for row in values], dtype="str")
    header, top = find_header(cells.head(HEADER_WITHIN).to_numpy().tolist())
    return Sheet(header, top + 1, cells[top + 1 :])


def _text(cell: Any) -> str:
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    return "" if cell is None else str(cell)


def _visible_sheets(book: CalamineWorkbook) -> list[str]:
    shown = (SheetVisibleEnum.Visible, SheetTypeEnum.WorkSheet)
    return [sheet.name for sheet in book.sheets_metadata if (sheet.visible, sheet.typ) == shown]


def _data_sheet(sheets: list[CalamineSheet], path: Path) -> CalamineSheet:
    """The one sheet that is not about another, as a read-me or a codebook is."""
    filled = [sheet for sheet in sheets if sheet.height]
    if not filled:
        raise InputError("it is empty")
    tables = [sheet for sheet in filled if not any(_describes(sheet, other) for other in filled if other is not sheet)]
    if len(tables) != 1:
        names = [sheet.name for sheet in tables or filled]
        raise InputError(f"it has several sheets ({', '.join(names)}). Name one, as in {path.name}:{names[0]}")
    return tables[0]


def _describes(sheet: CalamineSheet, other: CalamineSheet) -> bool:
    rows, other_rows = sheet.to_python(nrows=1000), other.to_python(nrows=1000)
    if sheet.width == 1 < other.width or (_has_numbers(other_rows) and not _has_numbers(rows)):
        return True
    names = {name for name in find_header([list(map(_text, row)) for row in other_rows[:HEADER_WITHIN]])[0] if name}
    listed = max(len(names.intersection(column)) for column in zip(*rows, strict=True))
    return listed > max(len(names) / 2, 1)


def _has_numbers(rows: list[list[Any]]) -> bool:
    return any(re.fullmatch(r"[-+\d.,: ]*\d", _text(cell)) for row in rows for cell in row)


def _refuse_uncomputed_formulas(path: Path, sheet_name: str, values: list[list[Any]]) -> None:
    """A program other than a spreadsheet saves a formula without its value, which would read as an empty cell."""
    if path.suffix.lower() not in (".xlsx", ".xlsm"):
        return
    with zipfile.ZipFile(path) as archive:  # openpyxl is slow, so it only locates what this search has found
        sheets = [name for name in archive.namelist() if name.startswith("xl/worksheets/")]
        if not any(re.search(rb"f>\s*(<v ?/>|<v></v>)?\s*</c>", archive.read(name)) for name in sheets):
            return
    import openpyxl

    with path.open("rb") as file:
        for row in openpyxl.load_workbook(file, read_only=True)[sheet_name].iter_rows():
            for cell in row:
                if cell.data_type == "f" and not _is_stored(values, cell.row - 1, cell.column - 1):
                    raise InputError(
                        f"the formula in cell {cell.coordinate} has no stored value. Open the file in a spreadsheet"
                        " program and save it"
                    )


def _is_stored(values: list[list[Any]], row: int, column: int) -> bool:
    return row < len(values) and column < len(values[row]) and values[row][column] is not None
