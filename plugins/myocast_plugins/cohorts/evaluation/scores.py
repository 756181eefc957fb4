"""Scores of out-of-fold estimates, with intervals and paired tests from a bootstrap of the patients."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from myocast.contracts import Array, PredictionTarget, Sample
from myocast.execution import seeded

RESAMPLES, FEWEST_RESAMPLES = 1000, 100
MOST_WEIGHTS = 20_000_000  # resamples times rows, beyond which there are fewer resamples
#: Each model's or baseline's estimates, by its role and name. The study's own come first.
Estimates = Mapping[tuple[str, str], pd.DataFrame]


def bootstrap_sample(values: Array, folds: np.ndarray, patients: np.ndarray, seed: int) -> Sample:
    """The rows with their resamples, in which all rows of a patient go together."""
    rng = seeded(seed, "bootstrap")
    distinct, place = np.unique(patients, return_inverse=True)
    resamples = np.clip(MOST_WEIGHTS // len(values), FEWEST_RESAMPLES, RESAMPLES)
    weights = np.ones((1 + resamples, len(values)), np.float32)
    for resample in weights[1:]:
        resample[:] = np.bincount(rng.integers(len(distinct), size=len(distinct)), minlength=len(distinct))[place]

    table = pd.DataFrame(values)
    sums, counts = (table.groupby(folds).transform(statistic) for statistic in ("sum", "count"))
    training_means = (table.sum() - sums) / (len(table) - counts)
    return Sample(values, training_means.to_numpy().reshape(values.shape), weights)


def interval(statistic: Array) -> tuple[float, float, float]:
    """A statistic's value, and the ends of its 95% percentile interval."""
    resampled = statistic[1:][np.isfinite(statistic[1:])]
    low, high = np.quantile(resampled, [0.025, 0.975]) if len(resampled) else (np.nan, np.nan)
    return float(statistic[0]), float(low), float(high)


def score_table(target: PredictionTarget, sample: Sample, estimates: Estimates) -> pd.DataFrame:
    """A row for each model and metric. `p` tests the difference from the first model, on the rows that both have."""

    def metrics(table: pd.DataFrame, known: np.ndarray) -> dict[str, Array]:
        return target.metrics(table[known].reset_index(drop=True), sample.take(known))

    reference = next(iter(estimates.values()))
    on_all_rows = target.metrics(reference, sample)
    rows = []
    for (role, name), table in estimates.items():
        known = table.notna().any(axis=1).to_numpy()
        if not known.any():
            continue
        if table is reference:
            own, paired = on_all_rows, {}
        else:
            own, paired = metrics(table, known), on_all_rows if known.all() else metrics(reference, known)
        for metric, statistic in own.items():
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
