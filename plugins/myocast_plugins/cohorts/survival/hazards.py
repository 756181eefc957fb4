"""Estimators of the risk by each horizon. All model each cause's hazard, and add those up to a cumulative incidence.

`fit` takes an outcome of shape (rows, 2), as in `follow_up`, and the `horizons`. `predict` gives (rows, horizons).
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from attrs import frozen
from scipy import sparse
from sklearn.base import BaseEstimator, clone

from myocast.contracts import Array, estimator_outputs, walk_estimator
from myocast_plugins.cohorts.predictors.exporting import tree_ensemble
from myocast_plugins.cohorts.survival.cox import RiskSets
from myocast_plugins.cohorts.survival.follow_up import COMPETING, EVENT, LifeTable, step_values

SURVIVAL = "survival"  # the estimators' task
FILE = "hazards.npz"
LARGEST_SCORE = 30  # a log hazard ratio, so that an outlier cannot overflow
#: Intervals of time in which the causes' hazards keep one ratio. A forest's leaves can fill only a few.
FINE, COARSE = 16, 5
MOST_TREE_ROWS = 5000  # that one tree is grown on. All rows fill its leaves.


@frozen
class Risks(ABC):
    """A fitted model. Its `parts` are ordinary estimators, whose outputs give the hazards in each interval of time."""

    parts: list[Any]
    baseline: Array  # shape (causes, intervals): cumulative hazards over each interval
    times: Array  # at which the intervals end
    ends: np.ndarray  # for each horizon, the interval that ends at it

    @abstractmethod
    def hazards(self, outputs: list[Array]) -> Array:
        """Shape (..., causes, intervals), from each part's outputs."""

    def predict(self, inputs: Array) -> Array:
        return self._risks([estimator_outputs(part, inputs, "regression") for part in self.parts])

    def walk(self, starts: Array, end: Array, order: np.ndarray, stops: np.ndarray) -> Array:
        return self._risks([walk_estimator(part, "regression", starts, end, order, stops) for part in self.parts])

    def _risks(self, outputs: list[Array]) -> Array:
        hazards = self.hazards(outputs)
        total = hazards.sum(axis=-2)
        ending = np.exp(total - total.cumsum(axis=-1)) * -np.expm1(-total)
        risks = (ending * hazards[..., 0, :] / np.where(total > 0, total, 1)).cumsum(axis=-1)
        return np.minimum(risks[..., self.ends], 1)

    def save(self, folder: Path, save_part: Callable[[Any, Path], None]) -> None:
        np.savez(folder / FILE, baseline=self.baseline, times=self.times, ends=self.ends, parts=len(self.parts))
        for place, part in enumerate(self.parts):
            (folder / str(place)).mkdir()
            save_part(part, folder / str(place))

    @classmethod
    def load(cls, folder: Path, load_part: Callable[[Path], Any]) -> Self:
        with np.load(folder / FILE, allow_pickle=False) as file:
            parts = [load_part(folder / str(place)) for place in range(file["parts"])]
            return cls(parts, file["baseline"], file["times"], file["ends"])


@frozen
class ProportionalRisks(Risks):
    """A part for each cause gives its log hazard ratio."""

    def hazards(self, outputs: list[Array]) -> Array:
        return _ratios(np.stack(outputs, axis=-2)) * self.baseline

    intercept_ = 0.0

    @property
    def coef_(self) -> Array:
        """Shape (causes, columns). Only linear parts have them."""
        return np.vstack([part.coef_ for part in self.parts])


@frozen
class ForestRisks(Risks):
    """The one part gives, for each interval, similar rows' expected events and then their events of each cause."""

    def hazards(self, outputs: list[Array]) -> Array:
        counts = outputs[0].reshape(*outputs[0].shape[:-1], -1, self.baseline.shape[1])
        expected, events = counts[..., :1, :], counts[..., 1:, :]
        pooled = np.broadcast_to(self.baseline, events.shape).copy()  # where no similar row is still followed
        return np.divide(events * self.baseline.sum(axis=0), expected, out=pooled, where=expected > 0)


class RiskEstimator(BaseEstimator):  # type: ignore[misc]
    model_: Risks

    def predict(self, inputs: Array) -> Array:
        return self.model_.predict(inputs)


class ProportionalHazards(RiskEstimator):
    """Cause-specific proportional hazards. `scorer` learns a log hazard ratio from times and event indicators."""

    def __init__(self, scorer: Any) -> None:
        self.scorer = scorer

    def fit(self, inputs: Array, outcome: Array, horizons: Sequence[float], sample_weight: Array | None = None) -> Self:
        edges, parts, baseline = _edges(outcome, horizons, FINE), [], []
        for cause in _causes(outcome):
            own = np.column_stack([outcome[:, 0], outcome[:, 1] == cause])
            parts.append(clone(self.scorer).fit(inputs, own, sample_weight=sample_weight))
            ratios = _ratios(parts[-1].predict(inputs))
            baseline.append(np.diff(RiskSets.of(own, sample_weight).baseline(ratios, edges), prepend=0))
        self.model_ = ProportionalRisks(parts, np.array(baseline), edges, np.searchsorted(edges, horizons))
        return self


class SurvivalForest(RiskEstimator):
    """Trees split on log-rank scores, and a patient's hazards are those of the rows that share their leaves."""

    def __init__(self, forest: Any) -> None:
        self.forest = forest

    def fit(self, inputs: Array, outcome: Array, horizons: Sequence[float], sample_weight: Array | None = None) -> Self:
        weights = np.ones(len(inputs)) if sample_weight is None else sample_weight
        table, edges, causes = LifeTable.of(outcome, weights), _edges(outcome, horizons, COARSE), _causes(outcome)

        def observed_and_expected(cause: int, until: Array) -> Array:
            cumulative = np.cumsum(table.ended[cause] / table.at_risk)
            observed = (outcome[:, 1:] == cause) & (outcome[:, :1] <= until)
            return np.array([observed, step_values(table.times, cumulative, np.minimum(outcome[:, :1], until))])

        # The event's scores up to each horizon let the trees find effects that change with time.
        spans = {EVENT: np.append(horizons, np.inf), COMPETING: np.array(horizons[-1:])}
        scores = np.hstack([np.subtract(*observed_and_expected(cause, spans[cause])) for cause in causes])
        forest = clone(self.forest)
        if forest.bootstrap and forest.max_samples is None:
            forest.set_params(max_samples=min(len(inputs), MOST_TREE_ROWS))
        forest.fit(inputs, scores, sample_weight=sample_weight)

        counts = np.diff([observed_and_expected(cause, edges) for cause in causes], prepend=0)
        by_row = weights[:, None] * np.hstack([np.ones((len(inputs), 1)), counts[:, 1].sum(axis=0), *counts[:, 0]])
        sums = np.vstack([_leaf_sums(member.tree_, inputs, by_row) for member in forest.estimators_])
        means = sums[:, 1:] / np.where(sums[:, :1] > 0, sums[:, :1], 1)
        trees = tree_ensemble(forest, np.ones(len(forest.estimators_)), "mean", means)

        # On this scale, a forest without splits gives the Kaplan-Meier estimate.
        log_scale = -np.log(np.maximum(1 - table.hazard, 1e-9)) / np.where(table.hazard > 0, table.hazard, 1)
        pooled = [np.cumsum(log_scale * table.ended[cause] / table.at_risk) for cause in causes]
        baseline = np.diff([step_values(table.times, cumulative, edges) for cumulative in pooled], prepend=0)
        self.model_ = ForestRisks([trees], baseline, edges, np.searchsorted(edges, horizons))
        return self


def _leaf_sums(tree: Any, inputs: Array, by_row: Array) -> Array:
    leaves, rows = tree.apply(np.asarray(inputs, np.float32)), len(by_row)
    return sparse.csc_array((np.ones(rows), leaves, np.arange(rows + 1)), (tree.node_count, rows)) @ by_row


def _ratios(scores: Array) -> Array:
    return np.exp(np.clip(scores, -LARGEST_SCORE, LARGEST_SCORE))


def _causes(outcome: Array) -> list[int]:
    return [EVENT, COMPETING] if (outcome[:, 1] == COMPETING).any() else [EVENT]


def _edges(outcome: Array, horizons: Sequence[float], count: int) -> Array:
    """The ends of intervals with about equal numbers of events. Every horizon is one of them."""
    times = outcome[(outcome[:, 1] > 0) & (outcome[:, 0] <= max(horizons)), 0]
    inner = np.quantile(times, np.arange(1, count) / count, method="lower") if len(times) else times
    return np.unique(np.append(inner, horizons))
