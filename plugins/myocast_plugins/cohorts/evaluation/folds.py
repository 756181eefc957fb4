"""The outer folds: by a number, a column, or a scikit-learn splitter."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from myocast.errors import InputError, blamed
from myocast.execution import seeded
from myocast_plugins.cohorts.data.cohort import Cohort
from myocast_plugins.cohorts.data.examples import NO_FOLD
from myocast_plugins.cohorts.study import LEAVE_ONE_OUT, PredictionStudy

MOST_FOLDS = 5000


def outer_folds(study: PredictionStudy, cohort: Cohort) -> tuple[list[np.ndarray], list[str] | None]:
    """For each repeat, each row's fold; and the folds' names, if they come from a column."""
    settings, examples = study.evaluation, cohort.examples
    labelled = examples.labelled()
    if study.splitter is not None:
        return _split(study.splitter, cohort), None
    if cohort.sites is not None:
        spread = cohort.sites.groupby(examples.patients).transform("nunique") > 1
        if spread.any() and cohort.inputs.ids is not None:
            patient = cohort.inputs.ids[spread].iloc[0]
            raise InputError(f"the patient {patient!r} is in several folds of the column {settings.folds!r}")
        names = sorted(cohort.sites[labelled].unique())
        if not 2 <= len(names) <= MOST_FOLDS:
            raise InputError(f"the column {settings.folds!r} makes {len(names)} folds, not from 2 to {MOST_FOLDS}")
        return [pd.Index(names).get_indexer(pd.Index(cohort.sites))], names
    patients = len(np.unique(examples.patients[labelled]))
    count = None if settings.folds == LEAVE_ONE_OUT else int(settings.folds)
    if (count or 0) > patients:
        raise InputError(f"too few rows: {count} folds need as many patients, and there are {patients}")
    if (total := (count or patients) * settings.repeats) > MOST_FOLDS:
        raise InputError(f"that makes {total:,} folds, and at most {MOST_FOLDS:,} can be run")
    streams = [seeded(study.keys.seed, "outer", *([repeat] if repeat else [])) for repeat in range(settings.repeats)]
    return [examples.folds(count, cohort.targets, settings.stratified, rng) for rng in streams], None


def _split(splitter: Any, cohort: Cohort) -> list[np.ndarray]:
    """The splitter is given the rows that have a target, the first target's labels, and the patients as groups."""
    examples, target = cohort.examples.take(cohort.examples.labelled()), cohort.targets[0]
    labels: Any = examples.labels(target)
    if labels.ndim > 1:
        labels = target.strata(examples.values[target.name])
    name = type(splitter).__name__
    with blamed(f"the splitter {name}"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The groups parameter is ignored")
        tests = [test for _, test in splitter.split(examples.rows, labels, examples.patients)]
    repeats, folds = [], np.full(len(examples.rows), NO_FOLD)
    for test in tests:
        if (folds[test] != NO_FOLD).any():
            break
        folds[test] = folds.max() + 1
        if (folds != NO_FOLD).all():
            repeats.append(folds)
            folds = np.full_like(folds, NO_FOLD)
    if not repeats or sum(folds.max() + 1 for folds in repeats) != len(tests):
        raise InputError(f"{name} must test every row once, or once in each repeat, as KFold and RepeatedKFold do")
    by_patient = pd.DataFrame(np.transpose(repeats)).groupby(examples.patients)
    if (by_patient.nunique() > 1).any(axis=None):
        raise InputError(
            f"{name} puts one patient's rows in several folds. Use a splitter of groups, such as GroupKFold"
        )
    return list(by_patient.first().reindex(cohort.examples.patients, fill_value=NO_FOLD).to_numpy().T)
