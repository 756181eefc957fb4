"""The table of patients, as journals print it."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from myocast.contracts import PredictionTarget
from myocast.reporting import cell_text
from myocast.tables import Column
from myocast_plugins.cohorts.data.examples import Examples
from myocast_plugins.cohorts.data.inputs import Inputs

#: A column with more different values is summarised as a number.
MOST_COUNTED = {"number": 4, "ordinal": 10, "category": np.inf}


def patient_table(examples: Examples, inputs: Inputs, targets: Sequence[PredictionTarget]) -> pd.DataFrame:
    """Each patient's first scored row, in all and by the first target's classes.

    A number has its median, quartiles and range, and a category or a yes-or-no column its counts.
    """
    target = targets[0]
    places = np.flatnonzero(examples.labelled(target))
    if inputs.visits:
        places = places[np.argsort(inputs.visits.of_row[places], kind="stable")]
    places = places[~pd.Series(examples.patients[places]).duplicated()]

    names = [name for name in inputs.recipe.columns if name not in inputs.recipe.unused]
    rows, columns = examples.rows.iloc[places][names].reset_index(drop=True), dict(examples.columns)
    for one in targets:
        for name, (column, values) in one.described(examples.values[one.name][places]).items():
            rows[name], columns[name] = values, column
    groups = {"all": rows}
    if (strata := target.strata(examples.values[target.name][places])) is not None:
        groups |= {str(name): part for name, part in rows.groupby(strata.to_numpy())}
    by_group = {f"{group} (n = {len(part):,})": dict(_lines(part, rows, columns)) for group, part in groups.items()}
    return pd.DataFrame(by_group).rename_axis("characteristic").reset_index()


def _lines(part: pd.DataFrame, whole: pd.DataFrame, columns: Mapping[str, Column]) -> Iterator[tuple[str, str]]:
    for name in whole.columns:
        values, column, distinct = part[name].dropna(), columns[name], np.unique(whole[name].dropna())
        if column.kind == "number" and set(distinct) <= {0, 1}:
            yield f"{name}, n (%)", _count(int(values.sum()), len(values))
        elif len(distinct) <= MOST_COUNTED[column.kind]:
            for value, level in zip(distinct, column.show(pd.Series(distinct)).fillna("(new)"), strict=True):
                yield f"{name} = {cell_text(level)}, n (%)", _count((values == value).sum(), len(values))
        else:
            least, lower, median, upper, most = map(cell_text, values.quantile([0, 0.25, 0.5, 0.75, 1]))
            title = f"{name} ({column.unit})" if column.unit else name
            yield f"{title}, median (IQR)", f"{median} ({lower} to {upper})" if len(values) else ""
            yield f"{title}, range", f"{least} to {most}" if len(values) else ""
        if whole[name].isna().any():
            yield f"{name} missing, n (%)", _count(len(part) - len(values), len(part))


def _count(count: int, total: int) -> str:
    return f"{count:,} ({100 * count / total:.1f})" if total else ""
