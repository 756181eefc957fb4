"""The probability from which a patient is called positive."""

import numpy as np

from myocast.contracts import Array


def thresholds(probabilities: Array, positive: Array) -> dict[str, float]:
    """By each rule, the probability from which a patient is called positive. It lies midway between two patients'."""
    from sklearn.metrics import roc_curve

    curve = roc_curve(positive, probabilities, drop_intermediate=False)
    false_positive_rate, sensitivity, cuts = (part[:0:-1] for part in curve)  # rising, without the cut at infinity
    specificity, positives = 1 - false_positive_rate, positive.sum()
    true_positives = np.rint(sensitivity * positives)
    false_positives = np.rint(false_positive_rate * (len(positive) - positives))
    merits = {
        "youden": sensitivity + specificity,
        "f1": 2 * true_positives / (positives + true_positives + false_positives),
        "closest01": -np.hypot(1 - sensitivity, 1 - specificity),
        "concordance": sensitivity * specificity,
    }
    between = (cuts + np.append(0, cuts[:-1])) / 2
    return {rule: float(between[np.argmax(merit)]) for rule, merit in merits.items()}
