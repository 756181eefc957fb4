"""Scores of out-of-fold predictions, with intervals and paired tests from resampling patients."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from attrs import frozen

from myocast.contracts import Array
from myocast_plugins.cohorts.tasks.targets import Target

RESAMPLES = 1000
MOST_WEIGHTS = 20_000_000  # beyond which there are fewer resamples, but at least 100


@frozen
class Entry:
    """One model's or baseline's predictions for the labelled rows. NaN is a row that it has none for."""

    role: str
    name: str
    value: Array | None = None
    reach: Array | None = None
    probabilities: Array | None = None  # [row, class]
    suspicion: Array | None = None  # higher is more likely positive
    decision: Array | None = None  # the class

    @property
    def known(self) -> np.ndarray:
        first = next(part for part in (self.value, self.decision, self.suspicion) if part is not None)
        return ~np.isnan(first)


@frozen
class Truth:
    """What was observed, and the resamples. Each statistic is an array: first as observed, then for each resample."""

    target: Target
    values: Array
    classes: Array | None  # each row's, if there are any
    trivial: Array | None  # the training fold's mean
    weights: np.ndarray  # [1 + resample, row]

    @classmethod
    def of(
        cls, target: Target, values: Array, trivial: Array | None, patients: np.ndarray, rng: np.random.Generator
    ) -> "Truth":
        distinct, place = np.unique(patients, return_inverse=True)
        weights = np.ones((1 + np.clip(MOST_WEIGHTS // len(values), 100, RESAMPLES), len(values)), np.float32)
        for resample in weights[1:]:
            resample[:] = np.bincount(rng.integers(len(distinct), size=len(distinct)), minlength=len(distinct))[place]
        classes = target.positive(values) if target.diagnosis else target.labels(values) if target.classes else None
        return cls(target, values, classes, trivial, weights)

    @property
    def binary(self) -> bool:
        return bool(self.target.diagnosis) or len(self.target.classes) == 2

    def mean(self, values: np.ndarray, among: np.ndarray) -> Array:
        sums = np.einsum("br,rk->bk", self.weights, np.column_stack([np.where(among, values, 0.0), among]))
        with np.errstate(invalid="ignore"):
            return sums[:, 0] / sums[:, 1]

    def roc(self, suspicion: Array, positive: np.ndarray, among: np.ndarray) -> Iterator[tuple[Array, Array]]:
        """The false and the true positive rates, from (0, 0)."""
        place = np.unique(-suspicion[among], return_inverse=True)[1] + 1
        for weights in self.weights[:, among]:
            counts = [np.bincount(place, weights * side).cumsum() for side in (~positive[among], positive[among])]
            with np.errstate(invalid="ignore"):
                yield counts[0] / counts[0][-1], counts[1] / counts[1][-1]

    def auc(self, suspicion: Array, positive: np.ndarray, among: np.ndarray) -> Array:
        return np.array([np.trapezoid(hits, alarms) for alarms, hits in self.roc(suspicion, positive, among)])

    def metrics(self, entry: Entry, among: np.ndarray) -> dict[str, Array]:
        return self._of_values(entry, among) | self._of_classes(entry, among)

    def _of_values(self, entry: Entry, among: np.ndarray) -> dict[str, Array]:
        if entry.value is None or self.trivial is None:
            return {}
        error, centred = entry.value - self.values, self.values - self.values.mean()
        squared = self.mean(error**2, among)
        with np.errstate(invalid="ignore", divide="ignore"):
            metrics = {
                "MAE": self.mean(abs(error), among),
                "RMSE": np.sqrt(squared),
                "relative RMSE": np.sqrt(squared / self.mean((self.trivial - self.values) ** 2, among)),
                "R2": 1 - squared / (self.mean(centred**2, among) - self.mean(centred, among) ** 2),
                "bias": self.mean(error, among),
            }
        return metrics | ({} if entry.reach is None else {"coverage": self.mean(abs(error) <= entry.reach, among)})

    def _of_classes(self, entry: Entry, among: np.ndarray) -> dict[str, Array]:
        metrics: dict[str, Array] = {}
        if self.classes is None:
            return metrics
        if self.binary and entry.suspicion is not None:
            metrics["AUC"] = self.auc(entry.suspicion, self.classes == 1, among)
        if entry.probabilities is not None:
            actual = np.eye(entry.probabilities.shape[1])[self.classes.astype(int)]
            if not self.binary:
                each = [self.auc(p, a == 1, among) for p, a in zip(entry.probabilities.T, actual.T, strict=True)]
                metrics["AUC"] = np.mean(each, axis=0)
            metrics["Brier"] = self.mean(((entry.probabilities - actual) ** 2).sum(axis=1) / 2, among)
        if entry.decision is not None:
            right = entry.decision == self.classes
            if self.binary:
                metrics["sensitivity"] = self.mean(right, among & (self.classes == 1))
                metrics["specificity"] = self.mean(right, among & (self.classes == 0))
            metrics["accuracy"] = self.mean(right, among)
        return metrics


def interval(statistic: Array) -> tuple[float, float, float]:
    """As observed, and its 95% interval."""
    resampled = statistic[1:][np.isfinite(statistic[1:])]
    low, high = np.quantile(resampled, [0.025, 0.975]) if len(resampled) else (np.nan, np.nan)
    return float(statistic[0]), float(low), float(high)


def score_table(truth: Truth, entries: Sequence[Entry]) -> pd.DataFrame:
    """A row for each entry and metric. `p` tests the difference from the first entry, on the rows that both have."""
    rows: list[dict[str, Any]] = []
    whole = truth.metrics(entries[0], entries[0].known)
    for entry in entries:
        if not entry.known.any():
            continue
        first: Mapping[str, Array] = whole if entry.known.all() else truth.metrics(entries[0], entry.known)
        for metric, statistic in (whole if entry is entries[0] else truth.metrics(entry, entry.known)).items():
            row = {"target": truth.target.name, "role": entry.role, "model": entry.name, "metric": metric}
            paired = entry is not entries[0] and metric in first
            difference = statistic - first[metric] if paired else np.full(2, np.nan)
            rows.append(
                row
                | dict(zip(("value", "lower", "upper"), interval(statistic), strict=True))
                | {"rows": int(entry.known.sum()), "difference": difference[0], "p": _p_value(difference)}
            )
    return pd.DataFrame(rows)


def _p_value(difference: Array) -> float:
    resampled = difference[1:][np.isfinite(difference[1:])]
    if not len(resampled):
        return np.nan
    return min(2 * (1 + min((resampled <= 0).sum(), (resampled >= 0).sum())) / (1 + len(resampled)), 1)
