"""Scores of out-of-fold estimates, with intervals and paired tests from a bootstrap of the patients."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from attrs import evolve

from myocast.contracts import Array, PredictionTarget, Sample
from myocast.execution import seeded

RESAMPLES, FEWEST_RESAMPLES = 1000, 100
MOST_WEIGHTS = 20_000_000  # resamples times rows, beyond which there are fewer resamples
#: Each model's or baseline's estimates, by its role and name. The study's own come first.
Estimates = Mapping[tuple[str, str], pd.DataFrame]


def bootstrap_sample(
    values: Array, folds: np.ndarray, patients: np.ndarray, seed: int, row_weights: Array | None = None
) -> Sample:
    """The rows with their resamples, in which all rows of a patient go together."""
    rng = seeded(seed, "bootstrap")
    distinct, place = np.unique(patients, return_inverse=True)
    resamples = np.clip(MOST_WEIGHTS // len(values), FEWEST_RESAMPLES, RESAMPLES)
    weights = np.ones((1 + resamples, len(values)), np.float32)
    for resample in weights[1:]:
        resample[:] = np.bincount(rng.integers(len(distinct), size=len(distinct)), minlength=len(distinct))[place]
    if row_weights is not None:
        weights *= row_weights
    return refolded(Sample(values, values, weights), folds)


def refolded(sample: Sample, folds: np.ndarray) -> Sample:
    """The sample, with the training means of these folds."""
    weights = sample.weights[0].astype(float)
    table = pd.DataFrame(np.column_stack([weights, sample.values.reshape(len(folds), -1) * weights[:, None]]))
    outside = (table.sum() - table.groupby(folds).transform("sum") * (np.ptp(folds) > 0)).to_numpy()
    return evolve(sample, training_means=(outside[:, 1:] / outside[:, :1]).reshape(sample.values.shape))


def interval(statistic: Array) -> tuple[float, float, float]:
    """A statistic's value, and the ends of its 95% percentile interval."""
    resampled = statistic[1:][np.isfinite(statistic[1:])]
    low, high = np.quantile(resampled, [0.025, 0.975]) if len(resampled) else (np.nan, np.nan)
    return float(statistic[0]) if np.isfinite(statistic[0]) else np.nan, float(low), float(high)


def score_table(target: PredictionTarget, repeats: Sequence[tuple[Sample, Estimates]]) -> pd.DataFrame:
    """A row for each model and metric, as the mean over the repeats, which share their resamples.

    `p` tests the difference from the first model, on the rows that both have.
    """

    def metrics(key: tuple[str, str], known: np.ndarray) -> dict[str, Array]:
        each = [target.metrics(own[key][known].reset_index(drop=True), sample.take(known)) for sample, own in repeats]
        return {
            name: np.mean([own.get(name, np.nan * first) for own in each], axis=0) for name, first in each[0].items()
        }

    sample, estimates = repeats[0]
    reference = next(iter(estimates))
    on_all_rows = metrics(reference, np.ones(len(sample.values), bool))
    rows = []
    for (role, name), table in estimates.items():
        known = table.notna().any(axis=1).to_numpy()
        if not known.any():
            continue
        if (role, name) == reference:
            own, paired = on_all_rows, {}
        else:
            own, paired = metrics((role, name), known), on_all_rows if known.all() else metrics(reference, known)
        for metric, statistic in own.items():
            with np.errstate(invalid="ignore"):
                difference = statistic - paired.get(metric, np.nan)
            test = difference[0], _p_value(difference)
            rows.append((target.name, role, name, metric, *interval(statistic), int(known.sum()), *test))
    columns = ["target", "role", "model", "metric", "value", "lower", "upper", "rows", "difference", "p"]
    return pd.DataFrame(rows, columns=columns)


def _p_value(difference: Array) -> float:
    resampled = difference[1:][np.isfinite(difference[1:])]
    if not len(resampled):
        return np.nan
    return min(2 * (1 + min((resampled <= 0).sum(), (resampled >= 0).sum())) / (1 + len(resampled)), 1)
