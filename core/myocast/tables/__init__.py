"""Reading and writing users' tables."""

from myocast.tables.cells import cell_error, find_column, has_column, numbers, plain_name, row_name
from myocast.tables.columns import (
    MOST_LEVELS,
    NUMBER,
    UNSEEN,
    Column,
    Marks,
    category,
    id_column,
    identifiers,
    inferred,
    is_free_text,
    is_identifier,
    labels,
    of_classes,
    ordinal,
    read_rows,
    texts,
)
from myocast.tables.frames import frame
from myocast.tables.reading import Source, read_table, split_sheet, table_name
from myocast.tables.writing import write_table

__all__ = [
    "MOST_LEVELS",
    "NUMBER",
    "UNSEEN",
    "Column",
    "Marks",
    "Source",
    "category",
    "cell_error",
    "find_column",
    "frame",
    "has_column",
    "id_column",
    "identifiers",
    "inferred",
    "is_free_text",
    "is_identifier",
    "labels",
    "numbers",
    "of_classes",
    "ordinal",
    "plain_name",
    "read_rows",
    "read_table",
    "row_name",
    "split_sheet",
    "table_name",
    "texts",
    "write_table",
]
