"""Scores of predicted risks under censoring. Each is a statistic of a bootstrapped `Sample` of outcomes."""

import numpy as np
from attrs import evolve

from myocast.contracts import Array, Sample
from myocast_plugins.cohorts.survival.follow_up import COMPETING, EVENT, censoring_weights, known_status, pseudo_values
from myocast_plugins.cohorts.tasks.metrics import auc, logistic_calibration


def c_index(score: Array, sample: Sample) -> Array:
    """Harrell's: the share of pairs in which the row that has the event first has the higher score.

    A row with a competing event never has the event, so it pairs with every case (Wolbers' variant). A resample's
    value is the first-order change with its weights, as counting all pairs again would take too long.
    """
    (time, cause), weights = sample.values.T, sample.weights[0].astype(float)
    is_case = cause == EVENT
    order = 2 * np.unique(np.where(cause == COMPETING, np.inf, time), return_inverse=True)[1] + ~is_case
    rank = np.unique(score, return_inverse=True)[1]
    as_case = is_case * _earlier(-order, rank, weights)
    as_control = _earlier(order, rank.max() - rank, weights * is_case)
    pairs, concordant = as_case + as_control
    if not (total := weights @ pairs):
        return np.full(len(sample.weights), np.nan)
    value = weights @ concordant / total
    return value + 2 * sample.total(concordant - value * pairs) / total


def _earlier(order: np.ndarray, rank: np.ndarray, weights: Array) -> Array:
    """For each row, the weight of the rows of lower `order`, and of those of them with a lower `rank` (a tie is half).

    The rows before any place are a few blocks whose sizes are powers of two, so this takes n log² n steps.
    """
    by_order = np.argsort(order, kind="stable")
    before, ranks = np.searchsorted(order[by_order], order), int(rank.max()) + 1
    lower = np.zeros(len(order))
    for level in range(len(order).bit_length()):
        keys = (np.arange(len(order)) >> level) * ranks + rank[by_order]
        by_key = np.argsort(keys, kind="stable")
        summed = np.append(0, weights[by_order][by_key].cumsum())
        rows = np.flatnonzero((before >> level) & 1)
        block = (before[rows] >> level) - 1
        left, right = (np.searchsorted(keys[by_key], block * ranks + rank[rows] + tie) for tie in (0, 1))
        lower[rows] += (summed[left] + summed[right]) / 2 - summed[block << level]
    return np.array([np.append(0, weights[by_order].cumsum())[before], lower])


def horizon_metrics(risk: Array, horizon: float, sample: Sample, is_probability: bool = True) -> dict[str, Array]:
    """Discrimination and calibration at one horizon. A mere score, which is no probability, gets only its AUC."""
    outcome, weights = sample.values, sample.weights[0].astype(float)
    is_case, censoring = known_status(outcome, horizon) == 1, censoring_weights(outcome, horizon, weights)
    metrics = {"AUC": auc(risk, is_case, evolve(sample, weights=sample.weights * censoring.astype(np.float32)))}
    if is_probability:
        observed = pseudo_values(outcome, [horizon], weights)[:, 0]
        metrics |= {
            "Brier": sample.mean(censoring * (is_case - risk) ** 2),
            "predicted risk": sample.mean(risk),
            "observed risk": sample.mean(observed),
            "bias": sample.mean(risk - observed),
            **logistic_calibration(risk, observed, sample),
        }
    if not followed_to(outcome, horizon):
        return {name: np.full_like(statistic, np.nan) for name, statistic in metrics.items()}
    return metrics


def followed_to(outcome: Array, horizon: float) -> bool:
    """Whether the risk by the horizon can be estimated: some row reaches it, or the last ones all end in an event."""
    last = outcome[outcome[:, 0] == outcome[:, 0].max()]
    return not np.isnan(known_status(last, horizon)).any()
