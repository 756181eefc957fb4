"""A study's tables as examples to learn from, checked whole before any model is fitted."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from attrs import evolve, frozen

from myocast import tables
from myocast.errors import InputError, located, unknown
from myocast.execution import Executor
from myocast.tables import Column, find_column, plain_name, table_name
from myocast_plugins.cohorts.data import reading
from myocast_plugins.cohorts.data.columns import category, inferred, is_free_text, is_identifier, of_classes, ordinal
from myocast_plugins.cohorts.data.examples import Examples
from myocast_plugins.cohorts.data.feature_lists import FEW_VALUES, feature_groups, gives_away, matching
from myocast_plugins.cohorts.data.inputs import Inputs, Recipe, read_inputs, side_tables
from myocast_plugins.cohorts.data.reading import read_rows
from myocast_plugins.cohorts.learning.missing_values import informative_gaps
from myocast_plugins.cohorts.study import LEAVE_ONE_OUT, PredictionStudy
from myocast_plugins.cohorts.tasks.targets import Target
from myocast_plugins.cohorts.visits.times import holds_dates

MOST_ROWS, MOST_FEATURES = 1_000_000, 2000
MOST_CLASSES = 20
MEASURES_THE_TARGET = 0.95  # a correlation


@frozen
class Cohort:
    examples: Examples
    targets: list[Target]
    recipe: Recipe
    inputs: Inputs
    groups: dict[str, list[str]]
    baselines: pd.DataFrame
    scores: list[str]  # the baselines that are not in the target's own terms
    sites: "pd.Series[str] | None"  # the fold column
    notes: list[str]


def read_cohort(study: PredictionStudy, executor: Executor, run_folder: Path | None) -> Cohort:
    source = study.path(study.keys.data)
    table = read_rows(source, study.keys.id, study.keys.missing)
    with located(table_name(source)):
        if table.empty:
            raise InputError("there are no rows")
        if len(table) > MOST_ROWS:
            raise InputError(f"there are {len(table):,} rows, and at most {MOST_ROWS:,} can be learnt from")
        # Results name a target as the study does, whatever its letter case in the table.
        table = table.rename(columns={find_column(table, name): name for name in study.keys.targets})
        with located("missing"):
            matching(table, study.keys.missing if isinstance(study.keys.missing, Mapping) else ())
        id_column = reading.id_column(table, study.keys.id)
        folds = study.evaluation.folds
        with located("folds"):
            site = find_column(table, folds) if isinstance(folds, str) and folds != LEAVE_ONE_OUT else None
            sites = tables.identifiers(table[site]).reset_index(drop=True) if site else None
        declared = _declared(study, table)
        targets = _targets(study, table, declared)
        values = pd.DataFrame({t.name: t.column.read(table, t.name).to_numpy() for t in targets})
        baselines, scores = _baselines(study, table, targets)
        with located("exclude"):
            excluded = list(matching(table, study.keys.exclude, study.keys.targets))
        barred = {name: what for name, what in [(id_column, "the id"), (site, "the fold column")] if name}
        barred |= dict.fromkeys(excluded, "excluded")
        barred |= {} if study.progression else dict.fromkeys(study.keys.targets, "a target")
        groups, columns, notes = _features(study, table, declared, barred, list(baselines.columns))
    if study.progression:
        columns |= {target.name: target.column for target in targets}
    if id_column and not study.keys.id:
        notes.append(f"The column {id_column!r} is taken as the patient's id.")
    if not id_column:
        notes.append("There is no `id`, so each row counts as a patient. If patients repeat, the scores are too good.")

    recipe = Recipe(id_column, columns)
    hidden = [name for name, what in barred.items() if what in ("excluded", "a target")]
    inputs = read_inputs(study, recipe, source, table, side_tables(study), executor, hidden, run_folder)
    groups = {g: [*names, *(d for n in names for d in inputs.derived.get(n, ()))] for g, names in groups.items()}
    for group, names in inputs.groups.items():
        groups[group] = [*groups.get(group, []), *names]
    groups = {group: names for group, names in groups.items() if names}
    if inputs.rows.columns.empty:
        raise InputError(f"{table_name(source)} has no features")
    if inputs.visits:
        with located(table_name(source)):
            values = inputs.visits.followed_up(values, columns)
    lists = study.keys.features or ()
    named = [name for names in (lists.values() if isinstance(lists, Mapping) else [lists]) for name in names]
    _refuse_leaks(inputs, targets, values, set(map(plain_name, named)))
    patients = np.arange(len(table)) if inputs.ids is None else pd.factorize(inputs.ids, sort=True)[0]
    examples = Examples(
        inputs.rows, _with_missing_policy(study, inputs), patients, values, anchored=bool(inputs.visits)
    )
    notes += _missing_notes(examples, targets, [name for names in inputs.derived.values() for name in names])
    return Cohort(examples, targets, recipe, inputs, groups, baselines, scores, sites, notes + inputs.notes)


def _with_missing_policy(study: PredictionStudy, inputs: Inputs) -> dict[str, Column]:
    """In a feature of events or medications, a gap is no missing measurement: it means that there have been none."""
    with located("learn_from_missing"):
        asked = list(matching(inputs.rows, study.keys.learn_from_missing))
    asked += [derived for name in asked for derived in inputs.derived.get(name, ())]
    asked += [
        name for group in (study.progression.records if study.progression else ()) for name in inputs.groups[group]
    ]
    return inputs.columns | {name: evolve(inputs.columns[name], learn_from_missing=True) for name in asked}


def _missing_notes(examples: Examples, targets: list[Target], histories: list[str]) -> list[str]:
    notes = []
    for target in targets:
        own = examples.take(examples.labelled(target))
        if names := informative_gaps(
            own.rows.drop(columns=histories), own.columns, target.as_outputs(own.labels(target))
        ):
            listed = ", ".join(names[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "")
            notes.append(
                f"Who lacks {listed} goes with {target.name}. The model is kept from learning that, unless the feature"
                " is under `learn_from_missing`."
            )
    return notes


def _declared(study: PredictionStudy, table: pd.DataFrame) -> dict[str, Column]:
    with located("categorical"):
        declared = {name: category(table[name]) for name in matching(table, study.keys.categorical)}
    graded = study.keys.ordinal
    for entry, levels in (graded if isinstance(graded, Mapping) else dict.fromkeys(graded, ())).items():
        with located(f"ordinal: {entry}"):
            declared |= {name: ordinal(table[name], levels) for name in matching(table, [entry])}
    return declared


def _targets(study: PredictionStudy, table: pd.DataFrame, declared: Mapping[str, Column]) -> list[Target]:
    keys, targets = study.keys, []
    for name in keys.diagnosis.keys() - set(keys.targets):
        raise unknown("target in diagnosis:", name, keys.targets)
    for name in keys.targets:
        diagnosis = keys.diagnosis.get(name)
        is_class = keys.task == "classification" and (not diagnosis or diagnosis.lstrip().startswith("=="))
        column = declared.get(name) or (of_classes if is_class else inferred)(table[name])
        if keys.task == "classification" and not diagnosis and column.kind != "category":
            held = column.read(table, name).dropna().drop_duplicates().sort_values()
            column = Column("category", tuple(tables.texts(column.show(held))))
        if keys.task == "regression" and column.kind == "category":
            found = ", ".join(column.levels[:4])
            raise InputError(f'the target {name!r} holds classes ({found}). Set task = "classification", or `ordinal`')
        if len(column.levels) > MOST_CLASSES:
            raise InputError(
                f"the target {name!r} has {len(column.levels)} classes, and at most {MOST_CLASSES} can be learnt."
                f' To classify a number, give a limit, as in diagnosis = {{ "{name}" = ">= 25" }}'
            )
        values = column.read(table, name)
        if values.nunique() < 2:
            found = "no values" if values.isna().all() else "a single class" if column.levels else "a single value"
            raise InputError(f"the target {name!r} has {found}, so there is nothing to learn")
        grades = tuple(sorted(values.dropna().unique())) if column.kind == "ordinal" else ()
        targets.append(Target(name, column, keys.task, diagnosis, grades, bool(values.min() < 0)))
    return targets


def _baselines(study: PredictionStudy, table: pd.DataFrame, targets: list[Target]) -> tuple[pd.DataFrame, list[str]]:
    """Outside predictions, and those of them that are scores for the positive class, such as probabilities."""
    baselines, scores = pd.DataFrame(index=range(len(table))), []
    with located("baselines"):
        for name in matching(table, study.evaluation.baselines, study.keys.targets):
            if len(targets) > 1:
                raise InputError("outside predictions are of one target, and this study has several")
            target = targets[0]
            values = target.column.read(table, name)
            if target.column.kind == "category":
                is_score = len(target.column.levels) == 2 and bool((values == tables.UNSEEN).any())
            else:
                is_share = [
                    (abs(cells.dropna() - 0.5) <= 0.5).all()
                    for cells in (values, target.column.read(table, target.name))
                ]
                is_score = bool(target.diagnosis) and is_share == [True, False]
            if values.isna().all():
                raise InputError(f"the column {name!r} has no values")
            scores += [name] * is_score
            baselines[name] = (Column().read(table, name) if is_score else values).to_numpy()
    return baselines, scores


def _features(
    study: PredictionStudy,
    table: pd.DataFrame,
    declared: Mapping[str, Column],
    barred: Mapping[str, str],
    baselines: list[str],
) -> tuple[dict[str, list[str]], dict[str, Column], list[str]]:
    given = ("*",) if study.keys.features is None else study.keys.features
    unmatched = list(baselines)
    if study.progression and holds_dates(table[find_column(table, study.progression.time)], study.progression):
        unmatched.append(find_column(table, study.progression.time))
    lists = given if isinstance(given, Mapping) else {"columns": given}
    groups = feature_groups(table, lists, barred, unmatched)
    candidates = dict.fromkeys(name for names in groups.values() for name in names)
    named = {name for names in groups.values() for name, exactly in names.items() if exactly} | set(declared)
    if study.progression:  # its time and its targets are features, however they look
        named |= {find_column(table, study.progression.time), *study.keys.targets}
    counters = [name for name in candidates if name not in named and is_identifier(name, table[name])]
    columns, skipped = {}, []
    for name in [name for name in candidates if name not in counters]:
        column = declared.get(name) or inferred(table[name])
        if name in declared or not is_free_text(column, table[name]):
            columns[name] = column
        elif any(names.get(name) for names in groups.values()):
            raise InputError(f"{name!r} has {len(column.levels)} different texts. If they are categories, say so")
        else:
            skipped.append(name)
    if len(columns) > MOST_FEATURES:
        raise InputError(f"there are {len(columns):,} features, and at most {MOST_FEATURES:,} can be used")
    notes = [f"Left out as free text: {', '.join(skipped)}."] if skipped else []
    if counters:
        notes.append(f"Left out as ids or row counters, unless named under [features]: {', '.join(counters)}.")
    return {group: [name for name in names if name in columns] for group, names in groups.items()}, columns, notes


def _refuse_leaks(inputs: Inputs, targets: list[Target], values: pd.DataFrame, named: set[str]) -> None:
    for target in targets:
        # Today's value of a target, and its history, may well rank the patients as its follow-up does.
        current = [name for own in targets for name in (own.name, *inputs.derived.get(own.name, ()))]
        for name, feature in inputs.rows.drop(columns=current, errors="ignore").items():
            if gives_away(feature, values[target.name], target.column.kind == "category", plain_name(name) in named):
                raise InputError(
                    f"the feature {name!r} orders the patients exactly as the target {target.name!r} does, so one"
                    " is derived from the other. Put it under `exclude`"
                    + ", or name it under [features] if it is not"
                    * (values[target.name].nunique() < FEW_VALUES)
                )
        for result in () if inputs.visits else inputs.joined:
            for name, measured in result.features.measured.items():
                pair = pd.concat([measured, values[target.name]], axis=1)
                if abs(pair.corr(min_periods=10).to_numpy()[0, 1]) >= MEASURES_THE_TARGET:
                    raise InputError(
                        f"a featurizer's {name} is in effect the target {target.name!r}, and features that are"
                        " derived from a target are refused"
                    )
