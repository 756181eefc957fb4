"""Reading a table of patients: finding its id, and applying the study's marks for a missing value."""

import re
from collections.abc import Mapping

import pandas as pd

from myocast.errors import located
from myocast.tables import (
    Source,
    find_column,
    has_column,
    plain_name,
    read_table,
    refuse_summary_rows,
    table_name,
    texts,
)

ID_NAME = re.compile(
    r"(p|rand|record[ _-]?)?id|mrn|(patient|subject|participant)([ _-]?(id|no|number))?", re.IGNORECASE
)
Marks = tuple[str | float, ...]


def is_id_name(name: str) -> bool:
    """Whether a column of this name tells patients apart."""
    return bool(ID_NAME.fullmatch(name))


def id_column(table: pd.DataFrame, name: str | None) -> str | None:
    """The table's spelling of the id column `name`. Without a name, a column that is named like an id, if any."""
    if name:
        return find_column(table, name)
    named = [str(column) for column in table.columns if is_id_name(str(column))]
    return max(named, key=lambda column: column.lower() != "id", default=None)  # a bare id may be the visit's


def read_rows(source: Source, id: str | None, missing: Mapping[str, Marks] | Marks = ()) -> pd.DataFrame:
    """Read a table of patients. Its column names become text, and an index that holds the id becomes a column.

    Parameters
    ----------
    source : a file or a table in memory.
    id : the id column, if the user has named it. Ids stay as typed.
    missing : further marks for a missing value, for all columns but the id, or for each column by name.
    """

    def is_id(name: str) -> bool:
        return is_id_name(name) or (bool(id) and plain_name(name) == plain_name(id))

    table = read_table(source, keep_as_typed=is_id)
    ids = [level for level in table.index.names if level and (level == id or is_id_name(str(level)))]
    table = table.reset_index([level for level in ids if level not in table.columns]).rename(columns=str)
    with located(table_name(source)):
        if isinstance(source, pd.DataFrame):
            refuse_summary_rows(table)
        if not isinstance(missing, Mapping):
            missing = {name: missing for name in table.columns if missing and not is_id(name)}
        for name in missing:
            if has_column(table, name):
                column, marks = find_column(table, name), texts(pd.Series(missing[name], dtype=object)).str.casefold()
                table[column] = table[column].mask(texts(table[column]).str.casefold().isin(marks))
    return table
