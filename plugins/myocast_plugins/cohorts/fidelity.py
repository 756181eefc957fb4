"""How like the real rows some generated ones are. Both tables hold numbers: see `Column`."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from myocast.tables import Column

SAMPLE = 1000  # rows whose nearest neighbours are sought
MOST_NEIGHBOURS = 20_000


def ks_distances(real: pd.DataFrame, generated: pd.DataFrame) -> "pd.Series[float]":
    """Each column's Kolmogorov-Smirnov statistic, among the values that are there."""

    def distance(name: str) -> float:
        one, other = (np.sort(table[name].dropna()) for table in (real, generated))
        if not (len(one) and len(other)):
            return float(len(one) != len(other))
        at = np.concatenate([one, other])
        return abs(one.searchsorted(at, "right") / len(one) - other.searchsorted(at, "right") / len(other)).max()

    return pd.Series({name: distance(name) for name in real.columns})


def correlation_error(real: pd.DataFrame, generated: pd.DataFrame) -> float:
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
    points, probes = (standardised(table, real, columns) for table in (chosen, generated.head(SAMPLE)))

    def nearest(queries: np.ndarray, own: bool) -> np.ndarray:
        squares = (points**2).sum(axis=1) - 2 * queries @ points.T
        if own:
            np.fill_diagonal(squares, np.inf)
        return np.sqrt(np.maximum(squares.min(axis=1) + (queries**2).sum(axis=1), 0) / real.shape[1])

    return nearest(probes, own=False), nearest(points[:SAMPLE], own=True)


def standardised(table: pd.DataFrame, like: pd.DataFrame, columns: Mapping[str, Column]) -> np.ndarray:
    """Points for distances: numbers in SDs of `like`, missing ones at its mean, and an axis for each category."""
    parts = []
    for name in like.columns:
        values = table[name].to_numpy(float)[:, None]
        if columns[name].kind == "category":
            parts.append(values == like[name].dropna().unique())
        else:
            parts.append(np.nan_to_num((values - like[name].mean()) / (like[name].std(ddof=0) or 1)))
    return np.hstack(parts, dtype=float)
