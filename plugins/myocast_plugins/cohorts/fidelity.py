"""How like the real rows some generated ones are. Both tables hold numbers: see `Column`."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.stats import ks_2samp
from sklearn.metrics import pairwise_distances_argmin_min

from myocast.tables import Column
from myocast_plugins.cohorts.data.numeric import nearest_others, standardised

SAMPLE = 1000  # rows whose nearest neighbours are sought
MOST_NEIGHBOURS = 20_000


def ks_distances(real: pd.DataFrame, generated: pd.DataFrame) -> "pd.Series[float]":
    """Each column's Kolmogorov-Smirnov statistic, among the values that are there."""

    def distance(name: str) -> float:
        one, other = (table[name].dropna() for table in (real, generated))
        if not (len(one) and len(other)):
            return float(len(one) != len(other))
        with np.errstate(divide="ignore"):  # in the p-value of a single row
            return float(ks_2samp(one, other, method="asymp").statistic)

    return pd.Series({name: distance(name) for name in real.columns})


def correlation_error(real: pd.DataFrame, generated: pd.DataFrame) -> float:
    """The mean absolute difference between the two tables' correlations."""
    errors = (real.corr() - generated.corr()).abs().to_numpy()[np.triu_indices(real.shape[1], 1)]
    return float(np.nanmean(errors)) if np.isfinite(errors).any() else 0.0


def copies(real: pd.DataFrame, generated: pd.DataFrame) -> float:
    """The share of generated rows that equal a real one."""
    hashes = [pd.util.hash_pandas_object(table, index=False) for table in (real, generated)]
    return float(hashes[1].isin(hashes[0]).mean())


def nearest_distances(
    real: pd.DataFrame, generated: pd.DataFrame, columns: Mapping[str, Column]
) -> tuple[np.ndarray, np.ndarray]:
    """To the nearest real row: from generated rows, and from other real rows. As the root mean square, in SDs."""
    chosen = real.sample(min(len(real), MOST_NEIGHBOURS), random_state=0)
    points, probes = (_points(table, real, columns) for table in (chosen, generated.head(SAMPLE)))
    to_real, among_real = pairwise_distances_argmin_min(probes, points)[1], nearest_others(points, SAMPLE, 1)[0][:, 0]
    return to_real / np.sqrt(real.shape[1]), among_real / np.sqrt(real.shape[1])


def _points(table: pd.DataFrame, real: pd.DataFrame, columns: Mapping[str, Column]) -> np.ndarray:
    """Numbers as z-scores among the `real` rows, and an axis for each of their categories."""
    categories = [name for name in real.columns if columns[name].kind == "category"]
    numbers = real.columns.drop(categories)
    flags = [table[[name]].to_numpy(float) == real[name].dropna().unique() for name in categories]
    return np.hstack([standardised(table[numbers], like=real[numbers]), *flags], dtype=float)
