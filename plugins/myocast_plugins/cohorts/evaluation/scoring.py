"""From the folds' outputs to one target's model comparison, and to its rows of predictions.csv."""

from collections import defaultdict

import numpy as np
import pandas as pd

from myocast.contracts import Array, PredictionTarget
from myocast_plugins.cohorts.data.cohort import Cohort
from myocast_plugins.cohorts.evaluation.comparison import ModelComparison
from myocast_plugins.cohorts.evaluation.cross_validation import Design, Outcome
from myocast_plugins.cohorts.evaluation.roles import BASELINE, NO_CHANGE, OTHER_TASK, STUDY, UNAUGMENTED
from myocast_plugins.cohorts.evaluation.scores import Estimates, bootstrap_sample, score_table


def compare(
    cohort: Cohort, design: Design, outcomes: list[Outcome], target: PredictionTarget, seed: int
) -> ModelComparison:
    """Score the study's model beside its rivals and the baselines, on the rows that have this target."""
    examples = cohort.examples
    labelled = examples.labelled(target)
    folds, patients = design.folds[labelled], examples.patients[labelled]
    sample = bootstrap_sample(examples.values[target.name][labelled], folds, patients, seed)
    rows = examples.rows[labelled]
    own = [outcome for outcome in outcomes if outcome.target.name == target.name]

    baselines = {}
    if own[0].variant.procedure.augmenters:  # without the interval, which was calibrated for the augmented model
        plain = _estimates(own[0], own[0].unaugmented, folds, rows)
        baselines[UNAUGMENTED] = plain.drop(columns=["lower", "upper"], errors="ignore")
    built_in = target.baselines(sample)
    if target.follows:
        built_in = {NO_CHANGE: target.value_estimates(examples.rows[target.follows].to_numpy()[labelled])} | built_in
    for name, outside in cohort.baselines.items():
        is_taken = name in baselines or name in built_in
        baselines[f"{name} (column)" if is_taken else name] = outside[labelled].reset_index(drop=True)

    estimates = {(one.variant.role, one.variant.name): _estimates(one, one.outputs, folds, rows) for one in own}
    estimates |= {(BASELINE, name): table for name, table in (baselines | built_in).items()}
    for outcome in own:
        if outcome.variant.role in (STUDY, OTHER_TASK):
            estimates |= _other_estimates(outcome, folds)
    return ModelComparison(target, sample, folds, patients, estimates, score_table(target, sample, estimates))


def _estimates(outcome: Outcome, outputs: Array, folds: np.ndarray, rows: pd.DataFrame) -> pd.DataFrame:
    """Each fold's, by that fold's own calibration."""
    parts = [
        outcome.target.estimates_with(rows[folds == fold], outputs[folds == fold], outcome.plans[fold].calibration)
        for fold in np.unique(folds)
    ]
    return _in_row_order(parts, folds)


def _other_estimates(outcome: Outcome, folds: np.ndarray) -> Estimates:
    parts = defaultdict(list)
    for fold in np.unique(folds):
        others = outcome.target.other_estimates(outcome.outputs[folds == fold], outcome.plans[fold].calibration)
        for key, table in others.items():
            parts[key].append(table)
    return {key: _in_row_order(by_fold, folds) for key, by_fold in parts.items()}


def _in_row_order(by_fold: list[pd.DataFrame], folds: np.ndarray) -> pd.DataFrame:
    return pd.concat(by_fold).set_axis(np.argsort(folds, kind="stable")).sort_index()


def prediction_table(cohort: Cohort, design: Design, comparison: ModelComparison) -> pd.DataFrame:
    """The study's out-of-fold predictions of one target."""
    target, ids = comparison.target, cohort.inputs.ids
    rows = np.flatnonzero(cohort.examples.labelled(target))
    keys = {"row": rows, "id": rows if ids is None else ids.to_numpy()[rows], "target": target.name}
    keys["fold"] = np.asarray(design.fold_names)[comparison.folds]
    if target.follows != target.name and target.horizon:
        keys["horizon"] = target.horizon
    own = next(iter(comparison.estimates.values()))
    return pd.DataFrame(keys).join(target.prediction_rows(comparison.sample.values, own), how="inner")
