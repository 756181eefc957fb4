"""Scores of predicted values and of predicted classes. Each is a statistic of a bootstrapped `Sample`."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from myocast.contracts import Array, Sample


def error_metrics(estimates: pd.DataFrame, sample: Sample) -> dict[str, Array]:
    """The errors of `predicted` and, if there is an interval, the share of the values that it holds."""
    values = sample.values
    error, centred = estimates["predicted"].to_numpy() - values, values - values.mean()
    squared = sample.mean(error**2)
    with np.errstate(invalid="ignore", divide="ignore"):
        metrics = {
            "MAE": sample.mean(abs(error)),
            "RMSE": np.sqrt(squared),
            "relative RMSE": np.sqrt(squared / sample.mean((sample.training_means - values) ** 2)),
            "R2": 1 - squared / (sample.mean(centred**2) - sample.mean(centred) ** 2),
            "bias": sample.mean(error),
        }
    if "lower" in estimates:
        metrics["coverage"] = sample.mean((estimates["lower"] <= values) & (values <= estimates["upper"]))
    return metrics


def class_metrics(estimates: pd.DataFrame, sample: Sample, observed: Array, classes: int) -> dict[str, Array]:
    """The scores that the estimates' columns allow. `observed` has each row's class, as a number below `classes`."""
    metrics: dict[str, Array] = {}
    if classes == 2 and "score" in estimates:
        metrics["AUC"] = auc(estimates["score"].to_numpy(), observed == 1, sample)
    if (stated := probabilities(estimates)).size:
        if classes > 2:  # each class against the rest
            metrics["AUC"] = np.mean([auc(stated[:, k], observed == k, sample) for k in range(classes)], axis=0)
        metrics["Brier"] = sample.mean(((stated - np.eye(classes)[observed.astype(int)]) ** 2).sum(axis=1) / 2)
    if "class" in estimates:
        right = estimates["class"].to_numpy() == observed
        if classes == 2:
            metrics["sensitivity"] = sample.mean(right, observed == 1)
            metrics["specificity"] = sample.mean(right, observed == 0)
        metrics["accuracy"] = sample.mean(right)
    return metrics


def probabilities(estimates: pd.DataFrame) -> Array:
    """Shape (rows, classes), or no columns if the estimates are not a classifier's."""
    return estimates.filter(like="probability_").to_numpy()


def roc_curves(score: Array, positive: np.ndarray, sample: Sample) -> Iterator[tuple[Array, Array]]:
    """The false and the true positive rates from (0, 0), for the sample and then for each resample.

    The scores are ranked once for all resamples. scikit-learn's `roc_curve` would check and sort them for each.
    """
    rank = np.unique(-score, return_inverse=True)[1] + 1
    for weights in sample.weights:
        false, true = (np.bincount(rank, weights * side).cumsum() for side in (~positive, positive))
        with np.errstate(invalid="ignore"):
            rates = false / false[-1], true / true[-1]
        yield rates


def auc(score: Array, positive: np.ndarray, sample: Sample) -> Array:
    return np.array([np.trapezoid(true, false) for false, true in roc_curves(score, positive, sample)])


def confusion_table(observed: Array, predicted: "pd.Series[float]", names: Sequence[str]) -> pd.DataFrame:
    from sklearn.metrics import confusion_matrix

    counts = confusion_matrix(observed, predicted, labels=range(len(names)))
    table = pd.DataFrame(counts, columns=[f"predicted {name}" for name in names])
    table.insert(0, "measured", list(names))
    return table
