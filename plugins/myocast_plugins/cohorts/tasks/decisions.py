"""From held-out predictions to an interval's reach and a classifier's thresholds."""

import numpy as np

from myocast.contracts import Array

COVERAGE = 0.9


def conformal_reach(errors: Array, patients: np.ndarray) -> float:
    """The absolute error that 90% of new patients stay within. Each patient counts once, however many their rows."""
    distinct, place, rows = np.unique(patients, return_inverse=True, return_counts=True)
    level = min(COVERAGE * (1 + 1 / len(distinct)), 1)
    return float(np.quantile(abs(errors), level, weights=1 / rows[place], method="inverted_cdf"))


def thresholds(probabilities: Array, positive: Array) -> dict[str, float]:
    """By each rule, the probability from which a patient is called positive."""
    cuts, place = np.unique(probabilities, return_inverse=True)
    hits, alarms = (np.bincount(place, weights)[::-1].cumsum()[::-1] for weights in (positive, 1 - positive))
    sensitivity, specificity = hits / hits[0], 1 - alarms / alarms[0]
    merits = {
        "youden": sensitivity + specificity,
        "f1": hits / (hits[0] + hits + alarms),
        "closest01": -np.hypot(1 - sensitivity, 1 - specificity),
        "concordance": sensitivity * specificity,
    }
    between = (cuts + np.append(0, cuts[:-1])) / 2
    return {rule: float(between[np.argmax(merit)]) for rule, merit in merits.items()}


def decided(outputs: Array, threshold: float | Array | None) -> np.ndarray:
    """Each row's class: by the threshold of two, and the likeliest of more."""
    return outputs.argmax(axis=1) if threshold is None else (outputs[:, 1] >= threshold).astype(int)
