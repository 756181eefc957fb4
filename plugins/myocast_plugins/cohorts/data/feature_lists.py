"""Which columns are features, and the refusal of one that gives a target away."""

import re
from collections.abc import Collection, Iterable, Mapping

import numpy as np
import pandas as pd

from myocast.errors import InputError, located
from myocast.tables import find_column, has_column, plain_name

FEW_VALUES = 10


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
    """`barred` columns, with what each is, are refused by name. Those and the `unmatched` fit no pattern."""
    groups = {}
    for group, entries in lists.items():
        with located(f"[features]: {group}"):
            groups[group] = matching(table, entries, {*barred, *unmatched})
            for name in barred.keys() & groups[group].keys():
                raise InputError(f"{name!r} is {barred[name]}, so it cannot be a feature")
    return groups


def gives_away(feature: "pd.Series[float]", target: "pd.Series[float]", is_class: bool, named: bool) -> bool:
    """Whether it orders the patients exactly as the target does: a copy, a logarithm, or a cut."""
    both = (feature.notna() & target.notna()).to_numpy()
    x, y = feature.to_numpy()[both], target.to_numpy()[both]
    counts = [np.unique(values, return_counts=True)[1] for values in (x, y)]
    if len(x) < 20 or len(x) - max(counts[0].max(), counts[1].max()) < 6:  # by chance, then
        return False
    pairs = len(np.unique(x + 1j * y))
    if pairs > max(len(counts[0]), len(counts[1])):
        return False  # neither is a function of the other, as when only the sick are treated but not all of them
    if len(counts[0]) == len(counts[1]) and (is_class or len(counts[1]) < FEW_VALUES):
        return True  # the same classes by other names
    if (is_class or len(counts[1]) < FEW_VALUES) and (named or len(x) < 50):
        return False  # a good feature may well separate a few classes
    return any((np.diff(signed[np.lexsort((signed, y))]) >= 0).all() for signed in (x, -x))
