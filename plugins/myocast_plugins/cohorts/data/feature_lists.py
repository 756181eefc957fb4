"""Which columns a study's lists of names and patterns mean."""

import re
from collections.abc import Collection, Iterable, Mapping

import pandas as pd

from myocast.errors import InputError, located
from myocast.tables import find_column, has_column, plain_name


def matching(table: pd.DataFrame, entries: Iterable[str], never: Collection[str] = ()) -> dict[str, bool]:
    """The columns that a list names, and whether each is named exactly. No pattern matches those in `never`."""
    found: dict[str, bool] = {}
    for entry in entries:
        if "*" not in entry or has_column(table, entry):
            found[find_column(table, entry)] = True
            continue
        pattern = re.compile(".*".join(map(re.escape, re.split(r"\*+", plain_name(entry)))))
        matches = [name for name in table.columns if name and pattern.fullmatch(plain_name(name))]
        if not matches:
            raise InputError(f"the pattern {entry!r} matches no column")
        found |= {name: found.get(name, False) for name in matches if name not in never}
    return found


def feature_groups(
    table: pd.DataFrame, lists: Mapping[str, Iterable[str]], barred: Mapping[str, str], unmatched: Collection[str]
) -> dict[str, dict[str, bool]]:
    """Each group's columns, as `matching` gives them.

    `barred` says why a column cannot be a feature, and naming one is an error. No pattern matches those columns or the
    `unmatched` ones.
    """
    groups = {}
    for group, entries in lists.items():
        with located(f"[features]: {group}"):
            groups[group] = matching(table, entries, {*barred, *unmatched})
            if refused := barred.keys() & groups[group].keys():
                name = min(refused)
                raise InputError(f"{name!r} is {barred[name]}, so it cannot be a feature")
    return groups
