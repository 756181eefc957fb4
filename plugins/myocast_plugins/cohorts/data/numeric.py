"""Two operations on columns of numbers that several methods need."""

from typing import Any

import numpy as np

from myocast.contracts import Array


def standardised(values: Any, like: Any = None) -> Array:
    """Z-scores of a table of shape (rows, columns), by the means and SDs of `like` or else its own.

    A missing value is put at the mean, and a constant column is only centred.
    """
    from sklearn.preprocessing import StandardScaler

    values = np.asarray(values, float)
    if not values.size:
        return values
    with np.errstate(invalid="ignore"):  # a column may have no values
        scaler = StandardScaler().fit(values if like is None else np.asarray(like, float))
    return np.nan_to_num(scaler.transform(values))


def nearest(allowed: Array, values: Array) -> Array:
    """For each value, the nearest of the sorted `allowed` ones. A tie goes to the higher."""
    return allowed[np.searchsorted((allowed[1:] + allowed[:-1]) / 2, values, "right")]
