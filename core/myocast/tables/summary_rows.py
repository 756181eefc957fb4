"""Rows under a table that sum it up, such as its means, and that must not be taken for data."""

import re

import numpy as np
import pandas as pd

from myocast.errors import InputError
from myocast.tables.cells import row_name

LAST_ROWS, FIRST_COLUMNS = 12, 30  # that are looked at
FEWEST_ROWS = 2  # above a summary
COMPARED_ROWS = 200
LABELS = re.compile(r"((grand |sub)?totals?|sum|mean|average|median|sd|std|min|max|n|count):?", re.IGNORECASE)
NO_NAMES = ("Mean", "Average", "Median")  # unlike a dog called Max


def refuse_summary_rows(table: pd.DataFrame) -> None:
    """A summary is written unlike the rows above it, and holds their statistics or is labelled as one."""
    table = table.iloc[:, :FIRST_COLUMNS]
    start = max(len(table) - LAST_ROWS, FEWEST_ROWS)
    first = max(start - COMPARED_ROWS, 0)
    cells = table.iloc[first:].astype("str").to_numpy(object, na_value="")
    shapes = [[re.sub(r"[\d.,+-]+", "9", re.sub(r"[^\W\d]+", "a", cell)) for cell in row] for row in cells]
    seen = [set(column) for column in zip(*shapes[: start - first], strict=True)]
    for row in range(start, len(table)):
        texts, own = cells[row - first], shapes[row - first]
        unlike = [text for text, shape, known in zip(texts, own, seen, strict=True) if shape not in known]
        label = next(filter(None, texts), "")
        is_labelled = LABELS.fullmatch(label) and (label in unlike or len(unlike) > 1 or label.title() in NO_NAMES)
        if is_labelled or (unlike and _holds_statistics(cells[row - first :], table.iloc[:row])):
            raise InputError(f"{row_name(table, row)}: {label!r} looks like a summary of the rows above. Remove it")
        for shape, known in zip(own, seen, strict=True):
            known.add(shape)


def _holds_statistics(rows: np.ndarray, above: pd.DataFrame) -> bool:
    """Whether one of the rows has one statistic of two columns or more, and of nearly all that it fills."""
    numbers = above.apply(_as_numbers).set_axis(range(above.shape[1]), axis=1)
    numbers = numbers.loc[:, numbers.nunique() >= 5]
    if numbers.shape[1] < 2:
        return False
    statistics = numbers.agg(["sum", "mean", "median", "std", "min", "max", "count"]).to_numpy()
    for number, row in enumerate(rows):
        telling = statistics[:4] if number else statistics  # a row that looks like the others may hold the extremes
        texts = pd.Series(row[numbers.columns], dtype="str")
        values, decimals = _as_numbers(texts).to_numpy(), texts.str.extract(r"[.,](\d*)")[0].str.len().fillna(0)
        rounding = np.maximum(0.51 * 10.0 ** -decimals.to_numpy(), 1e-6 * abs(values))
        if (abs(telling - values) <= rounding).sum(axis=1).max() >= max(2, 0.8 * np.isfinite(values).sum()):
            return True
    return False


def _as_numbers(cells: "pd.Series") -> "pd.Series[float]":
    return pd.to_numeric(cells.astype("str").str.replace(",", ".", regex=False), errors="coerce")
