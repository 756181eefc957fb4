"""For one target: the study's model beside its rivals and baselines, scored on the same rows."""

import typing

import numpy as np
import pandas as pd
from attrs import evolve, frozen

from myocast.contracts import Array
from myocast.execution import seeded
from myocast_plugins.cohorts.data.cohort import Cohort
from myocast_plugins.cohorts.evaluation.cross_validation import Design, Outcome
from myocast_plugins.cohorts.evaluation.scores import Entry, Truth, score_table
from myocast_plugins.cohorts.study import Rule
from myocast_plugins.cohorts.tasks.decisions import decided
from myocast_plugins.cohorts.tasks.targets import Target

BASELINE, THRESHOLD_RULE = "baseline", "threshold rule"
UNAUGMENTED, NO_CHANGE, COHORT_MEAN = "no augmentation", "no change", "cohort mean"


@frozen
class Contest:
    truth: Truth
    entries: list[Entry]  # the study's first
    scores: pd.DataFrame
    outcome: Outcome  # the study's
    predictions: pd.DataFrame
    patients: int

    def score(self, metric: str, model: str | None = None) -> "pd.Series | None":
        scores = self.scores
        found = scores[(scores["metric"] == metric) & (scores["model"] == (model or self.entries[0].name))]
        return found.iloc[0] if len(found) else None


def contest(cohort: Cohort, design: Design, outcomes: list[Outcome], target: Target, rule: str, seed: int) -> Contest:
    examples = cohort.examples
    labelled = examples.labelled(target)
    values, folds = examples.values[target.name].to_numpy()[labelled], design.folds[labelled]
    own = [outcome for outcome in outcomes if outcome.target.name == target.name]
    entries = [_entry(outcome, outcome.outputs, folds, rule) for outcome in own]
    if own[0].variant.procedure.augmenters:
        entries.append(
            evolve(_entry(own[0], own[0].unaugmented, folds, rule), role=BASELINE, name=UNAUGMENTED, reach=None)
        )
    for name, outside in cohort.baselines[labelled].items():
        entries.append(_outside(str(name), outside.to_numpy(), target, cohort.scores))
    if examples.anchored:
        entries.append(_of_values(BASELINE, NO_CHANGE, examples.rows[target.name].to_numpy()[labelled], target))

    trivial = None
    if target.column.kind != "category":
        sums, counts = np.bincount(folds, values), np.bincount(folds)
        trivial = ((sums.sum() - sums) / (counts.sum() - counts))[folds]
    truth = Truth.of(target, values, trivial, examples.patients[labelled], seeded(seed, "bootstrap"))
    entries.append(_trivial(truth))
    for outcome in [outcome for outcome in own if len(outcome.target.classes) == 2][:1]:
        for name in typing.get_args(Rule):
            entries.append(Entry(THRESHOLD_RULE, name, decision=_entry(outcome, outcome.outputs, folds, name).decision))

    ids = cohort.inputs.ids
    rows = np.flatnonzero(labelled)
    keys = {"row": rows, "id": rows if ids is None else ids.to_numpy()[rows], "target": target.name}
    keys["fold"] = np.asarray(design.fold_names)[folds]
    predictions = pd.DataFrame(keys | _prediction_columns(target, values, entries[0]))
    patients = len(np.unique(examples.patients[labelled]))
    return Contest(truth, entries, score_table(truth, entries), own[0], predictions, patients)


def _entry(outcome: Outcome, outputs: Array, folds: np.ndarray, rule: str) -> Entry:
    role, name, target, plans = outcome.variant.role, outcome.variant.name, outcome.target, outcome.plans
    if not target.classes:
        reach = np.array([plan.reach for plan in plans.values()])[folds]
        return evolve(_of_values(role, name, outputs[:, 0], target), reach=reach)
    binary = len(target.classes) == 2
    threshold = np.array([plan.thresholds[rule] for plan in plans.values()])[folds] if binary else None
    decision = decided(outputs, threshold).astype(float)
    return Entry(role, name, probabilities=outputs, suspicion=outputs[:, -1], decision=decision)


def _of_values(role: str, name: str, values: Array, target: Target) -> Entry:
    value = None if target.column.kind == "category" else values
    if target.diagnosis:
        return Entry(role, name, value, suspicion=target.suspicion(values), decision=target.positive(values))
    if target.classes:
        return Entry(role, name, suspicion=values, decision=target.labels(values))
    return Entry(role, name, value)


def _outside(name: str, values: Array, target: Target, scores: list[str]) -> Entry:
    if name not in scores:
        return _of_values(BASELINE, name, values, target)
    is_share = np.nanmin(values, initial=0) >= 0 and np.nanmax(values, initial=0) <= 1
    decision = np.where(np.isnan(values), np.nan, values >= 0.5) if is_share else None
    return Entry(BASELINE, name, suspicion=values, decision=decision)


def _trivial(truth: Truth) -> Entry:
    # The same for every fold where it ranks patients: a mean that leaves a patient out would rank them backwards.
    flat = np.zeros(len(truth.values))
    if not truth.target.classes:
        assert truth.trivial is not None
        return evolve(_of_values(BASELINE, COHORT_MEAN, truth.trivial, truth.target), suspicion=flat)
    shares = truth.target.as_outputs(truth.target.labels(truth.values)).mean(axis=0) + flat[:, None]
    return Entry(BASELINE, "commonest class", probabilities=shares, suspicion=flat, decision=flat + shares[0].argmax())


def _prediction_columns(target: Target, values: Array, entry: Entry) -> dict[str, object]:
    if entry.value is not None and entry.reach is not None:
        lower, upper = target.interval(entry.value, entry.reach)
        return {"observed": values, "predicted": entry.value, "lower": lower, "upper": upper}
    assert entry.probabilities is not None and entry.decision is not None
    return {
        "observed": target.class_names(target.labels(values)),
        "predicted": target.class_names(entry.decision),
        **target.probability_columns(entry.probabilities),
    }
