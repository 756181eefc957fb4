"""Tables that describe a cohort's columns, with a univariate test for each. Rows hold numbers: see `Column`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from myocast.reporting import cell_text
from myocast.tables import Column


def compare_groups(rows: pd.DataFrame, columns: Mapping[str, Column], groups: "pd.Series") -> pd.DataFrame:
    """By Kruskal-Wallis for numbers, and by chi-squared for categories."""
    sizes = groups.value_counts()
    described = []
    for name in rows.columns:
        values, column = rows[name], columns[name]
        cells = {f"{g} (n = {sizes[g]:,})": _summary(part, values, column) for g, part in values.groupby(groups)}
        p = _association(groups, values) if column.kind == "category" else _difference(values, groups)
        described.append({"feature": _title(name, values, column), "missing": values.isna().sum(), **cells, "p": p})
    return pd.DataFrame(described)


def correlate(rows: pd.DataFrame, columns: Mapping[str, Column], target: "pd.Series[float]") -> pd.DataFrame:
    """By Spearman's correlation for numbers, and by Kruskal-Wallis for categories."""
    from scipy.stats import spearmanr

    described = []
    for name in rows.columns:
        values, column = rows[name], columns[name]
        both = values.notna() & target.notna()
        test: Any = np.nan, np.nan
        if column.kind == "category":
            test = np.nan, _difference(target, values)
        elif both.sum() > 2 and min(values[both].nunique(), target[both].nunique()) > 1:
            test = spearmanr(values[both], target[both])
        row = [_title(name, values, column), values.isna().sum(), _summary(values, values, column), *map(float, test)]
        described.append(row)
    return pd.DataFrame(described, columns=["feature", "missing", "all", f"Spearman with {target.name}", "p"])


def _title(name: str, values: "pd.Series[float]", column: Column) -> str:
    if column.kind == "category" and values.count():
        return f"{name}: {column.show(values.mode()).iloc[0]}"
    return f"{name}: mean (SD)"


def _summary(part: "pd.Series[float]", whole: "pd.Series[float]", column: Column) -> str:
    if not part.count():
        return ""
    if column.kind == "category":
        return f"{(part.dropna() == whole.mode().iloc[0]).mean():.0%}"
    return f"{cell_text(float(part.mean()))} ({cell_text(float(part.std()))})"


def _difference(values: "pd.Series[float]", groups: "pd.Series") -> float:
    from scipy.stats import kruskal

    parts = [part.to_numpy() for _, part in values.dropna().groupby(groups)]
    return float(kruskal(*parts).pvalue) if len(parts) > 1 and np.ptp(np.concatenate(parts)) else np.nan


def _association(one: "pd.Series", other: "pd.Series") -> float:
    from scipy.stats import chi2_contingency

    counts = pd.crosstab(one, other)
    return float(chi2_contingency(counts).pvalue) if min(counts.shape) > 1 else np.nan
