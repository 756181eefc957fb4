"""`generate`: virtual patients, and how like the real ones they are."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from myocast.components import choose
from myocast.contracts import REAL, Augmenter, Column, Lesson
from myocast.errors import InputError, NoResult, located
from myocast.execution import seeded
from myocast.tables import Source, find_column, table_name
from myocast_plugins.cohorts import fidelity
from myocast_plugins.cohorts.data import reading
from myocast_plugins.cohorts.data.columns import category, inferred, is_free_text, is_identifier
from myocast_plugins.cohorts.data.reading import Marks, read_rows

MOST_CELLS = 10**8
FEWEST_ROWS = 10
NOT_ANONYMOUS = "Virtual patients are made from the real ones' values, and need the same protection."


def generate(
    table: Source,
    rows: int,
    *,
    use: str = "virtual-patients",
    id: str | None = None,
    target: str | None = None,
    categorical: Sequence[str] = (),
    exclude: Sequence[str] = (),
    missing: Mapping[str, Marks] | Marks = (),
    seed: int = 0,
    **options: Any,
) -> pd.DataFrame:
    """Make virtual patients that resemble those of a table.

    Parameters
    ----------
    table : the real patients, as a file or a DataFrame.
    rows : how many to make.
    use, options : the augmenter and its options, such as method="normal".
    id : the id column, which is left out; by default one with a name such as id, patient or subject.
    target : the column that a supervised method splits on.
    categorical, exclude, missing : as the keys of a prediction study.
    seed : the same seed gives the same patients.

    Returns
    -------
    The patients, in the table's columns and `origin`. `attrs["fidelity"]` has measures of how like the real ones they
    are, and `attrs["notes"]` has the same in words.
    """
    augmenter = choose(Augmenter, {"use": use, **options}, Path()).component
    given = read_rows(table, id, missing)
    with located(table_name(table)):
        columns, left_out = _columns(given, id, categorical, exclude)
        if len(given) < FEWEST_ROWS or not columns:
            raise InputError(f"too few rows or columns: at least {FEWEST_ROWS} rows of one column are needed")
        if not 1 <= rows <= MOST_CELLS // len(columns):
            raise InputError(f"rows is {rows:,}, but must be from 1 to {MOST_CELLS // len(columns):,} for this table")
        real = pd.DataFrame({name: column.read(given, name).to_numpy() for name, column in columns.items()})
        label = target and find_column(real, target)
        lesson = Lesson(
            real.drop(columns=label or []),
            columns,
            np.full(len(real), REAL),
            real.drop(columns=label or [])[:0],
            real[label] if label else None,
            columns[label] if label else Column(),
            count=rows,
        )
        added = augmenter.augment(lesson, seeded(seed, "generate"))
    if added.rows.empty:
        raise NoResult(f"The augmenter {use} makes no rows from this table.")
    made = (added.rows.assign(**{label: added.labels}) if label else added.rows)[real.columns].reset_index(drop=True)
    figures = _fidelity(real, made, columns)
    result = pd.DataFrame({name: column.show(made[name]) for name, column in columns.items()})
    result["origin" if "origin" not in result else "row_origin"] = use
    notes = list(added.notes)
    if left_out:
        notes.append(f"Left out: {', '.join(left_out)}.")
    result.attrs = {"fidelity": figures, "notes": [*notes, *_in_words(figures), NOT_ANONYMOUS]}
    return result


def _columns(
    table: pd.DataFrame, id: str | None, categorical: Sequence[str], exclude: Sequence[str]
) -> tuple[dict[str, Column], list[str]]:
    declared = {find_column(table, name) for name in categorical}
    left_out = {reading.id_column(table, id), "", *(find_column(table, name) for name in exclude)}
    left_out |= {
        name for name in table.columns if name not in declared and is_identifier(name, table[name], highest_start=1)
    }
    columns = {}
    for name in (name for name in table.columns if name not in left_out):
        column = category(table[name]) if name in declared else inferred(table[name])
        if name in declared or not is_free_text(column, table[name]):
            columns[name] = column
    return columns, [name for name in table.columns if name and name not in columns]


def _fidelity(real: pd.DataFrame, made: pd.DataFrame, columns: dict[str, Column]) -> dict[str, Any]:
    to_real, among_real = fidelity.nearest_distances(real, made, columns)
    return {
        "ks": fidelity.ks_distances(real, made).to_dict(),
        "correlation_error": fidelity.correlation_error(real, made),
        "copies": fidelity.copies(real, made),
        "nearest_real": float(np.median(to_real)),
        "nearest_among_real": float(np.median(among_real)),
    }


def _in_words(figures: dict[str, Any]) -> list[str]:
    return [
        "KS distance: " + ", ".join(f"{name} {distance:.3f}" for name, distance in figures["ks"].items()) + ".",
        f"The largest KS is {max(figures['ks'].values()):.3f}, and the mean error in correlations is"
        f" {figures['correlation_error']:.3f}. Exact copies of a real patient: {figures['copies']:.2%}.",
        f"The median distance to the nearest real patient is {figures['nearest_real']:.2f} SD. Among the real ones it"
        f" is {figures['nearest_among_real']:.2f}.",
    ]
