"""Whether a patient is like those that a model learnt from."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from attrs import evolve, frozen

from myocast.contracts import Array
from myocast.tables import Column
from myocast_plugins.cohorts.learning.encoder import Encoder

MARGIN = 0.25  # of a feature's range
SHRINKAGE = 0.1  # of the covariance, towards the identity
RARE = 0.99  # the share of training patients who are nearer than the limit
MOST_DIRECTIONS = 50


@frozen
class Familiarity:
    encoder: Encoder
    ranges: dict[str, tuple[float, float]]
    levels: dict[str, list[float]]
    most_missing: int
    directions: np.ndarray  # [term, direction]: the main axes, each scaled by what whitening takes off it
    limit: float

    @classmethod
    def fit(cls, rows: pd.DataFrame, columns: Mapping[str, Column]) -> "Familiarity":
        rows = rows.dropna(axis=1, how="all")
        encoder = Encoder.fit(rows, {name: evolve(column, learn_from_missing=True) for name, column in columns.items()})
        points = encoder(rows)
        folds = np.arange(len(points)) % 5  # held out, as a new patient is
        distances = np.concatenate([_distance(points[folds == k], _directions(points[folds != k])) for k in range(5)])
        is_category = {name: columns[name].kind == "category" for name in rows.columns}
        # Even where that is common, a prediction from under half of the features is mostly the cohort's mean.
        expected_gaps = sum(columns[name].learn_from_missing for name in rows.columns)
        return cls(
            encoder,
            {name: (rows[name].min(), rows[name].max()) for name, yes in is_category.items() if not yes},
            {name: sorted(rows[name].dropna().unique()) for name, yes in is_category.items() if yes},
            min(int(rows.isna().sum(axis=1).max()), (rows.shape[1] + expected_gaps) // 2),
            _directions(points),
            float(np.quantile(distances, RARE, method="higher")),
        )

    def reasons(self, rows: pd.DataFrame) -> np.ndarray:
        """For each row, why it is unfamiliar, or empty text."""
        reasons = np.full(len(rows), "", object)
        reasons[_distance(self.encoder(rows), self.directions) > self.limit] = "an unusual combination of values"
        missing = rows[[*self.ranges, *self.levels]].isna().sum(axis=1)
        reasons[missing > max(self.most_missing, (len(self.ranges) + len(self.levels)) // 4)] = "many missing values"
        for name, (low, high) in self.ranges.items():
            margin = MARGIN * (high - low)
            reasons[(rows[name] < low - margin) | (rows[name] > high + margin)] = (
                f"{name} is far outside {low:.4g} to {high:.4g}"
            )
        for name, levels in self.levels.items():
            reasons[rows[name].notna() & ~rows[name].isin(levels)] = f"{name} has a new category"
        return reasons


def _directions(points: Array) -> Array:
    if len(points) < points.shape[1]:
        _, lengths, axes = np.linalg.svd(points, full_matrices=False)
        variances, axes = lengths[::-1] ** 2 / len(points), axes[::-1].T
    else:
        variances, axes = np.linalg.eigh(points.T @ points / len(points))
    variances = np.maximum(variances[-MOST_DIRECTIONS:], 0)
    return axes[:, -MOST_DIRECTIONS:] * np.sqrt(variances / (variances + SHRINKAGE))


def _distance(points: Array, directions: Array) -> Array:
    """The squared Mahalanobis distance, up to a factor."""
    return (points**2).sum(axis=1) - ((points @ directions) ** 2).sum(axis=1)
