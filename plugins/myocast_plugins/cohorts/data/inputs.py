"""From a table to rows of features, in the same way for training and for new patients."""

from collections.abc import Collection, Mapping
from pathlib import Path

import pandas as pd
from attrs import Factory, evolve, frozen

from myocast.errors import InputError, located
from myocast.execution import Executor
from myocast.tables import Column, Source, find_column, identifiers, table_name
from myocast_plugins.cohorts.data.joined_features import Joined, Request, joined
from myocast_plugins.cohorts.data.reading import read_rows
from myocast_plugins.cohorts.study import PredictionStudy
from myocast_plugins.cohorts.visits import Visits
from myocast_plugins.cohorts.visits.history import history_features
from myocast_plugins.cohorts.visits.records import record_features


@frozen
class Recipe:
    """How the training table became features. A model saves it, so that a new table is read in the same way."""

    id: str | None
    columns: dict[str, Column]
    changing: list[str] | None = None  # the columns that get a history
    kinds: dict[str, list[str]] = Factory(dict)  # of events, and of medications
    sources: dict[str, list[str]] = Factory(dict)  # of each featurizer
    unused: list[str] = Factory(list)  # the columns that a selector has made needless


@frozen
class Inputs:
    recipe: Recipe  # with what was left open in the given one
    rows: pd.DataFrame  # numbers, by position in the table
    columns: dict[str, Column]
    ids: "pd.Series[str] | None"
    visits: Visits | None
    derived: dict[str, list[str]]  # each column's history features
    groups: dict[str, list[str]]  # those that other tables and featurizers add
    joined: list[Joined]
    notes: list[str]


def side_tables(study: PredictionStudy) -> dict[str, Source]:
    """The study's other tables, by the name of their feature group."""
    records = study.progression.records if study.progression else {}
    given = records | {source.group: source.data for source in study.featurizers if source.data is not None}
    return {name: study.path(source) for name, source in given.items()}


def _side_table(study: PredictionStudy, source: Source, recipe: Recipe) -> pd.DataFrame:
    return read_rows(source, recipe.id, study.keys.missing)


def read_inputs(
    study: PredictionStudy,
    recipe: Recipe,
    source: Source,
    table: pd.DataFrame,
    others: Mapping[str, Source],
    executor: Executor,
    hidden: Collection[str] = (),
    run_folder: Path | None = None,
) -> Inputs:
    """Make the features of `table`, which was read from `source`.

    In training, the `recipe` has only the id and the columns, and the rest is decided here. `others` has the study's
    further tables, by group. No featurizer sees the `hidden` columns, and `run_folder` may hold their cached features.
    """
    with located(table_name(source)):
        ids = identifiers(table[find_column(table, recipe.id)]).reset_index(drop=True) if recipe.id else None
        needed = {name: column for name, column in recipe.columns.items() if name not in recipe.unused}
        read = {name: column.read(table, find_column(table, name)).to_numpy() for name, column in needed.items()}
        rows = pd.DataFrame(read, index=range(len(table))).reindex(columns=list(recipe.columns))
        numbers = [name for name, column in needed.items() if column.kind == "number" or name in study.keys.targets]
        visits = Visits.read(table, ids, study.progression, rows[numbers]) if study.progression else None
    derived: dict[str, list[str]] = {}
    added: dict[str, pd.DataFrame] = {}
    notes: list[str] = []
    kinds, sources = dict(recipe.kinds), dict(recipe.sources)
    if visits:
        rows, derived, added["visits"] = history_features(visits, rows, recipe.columns, recipe.changing)
        for name in visits.settings.records:
            with located(table_name(others[name], name)):
                records = _side_table(study, others[name], recipe)
                added[name], kinds[name], more = record_features(
                    visits, name, records, recipe.id or "id", kinds.get(name)
                )
                notes += more

    results = []
    for featurizer in study.featurizers:
        own = None if featurizer.data is None else others[featurizer.group]
        with located(f"{featurizer.choice.use} on {table_name(source if own is None else own)}"):
            if featurizer.group in added:
                raise InputError(f"the group {featurizer.group!r} is taken")
            given = table if own is None else _side_table(study, own, recipe)
            request = Request.of(
                featurizer, given, recipe.id, ids, study.keys.seed, sources.get(featurizer.group), hidden
            )
            results.append(joined(request, executor, run_folder))
        sources.setdefault(featurizer.group, results[-1].features.sources)
        added[featurizer.group] = results[-1].features.rows
        notes += results[-1].features.notes

    groups = {}
    for group, part in added.items():
        part = part.rename(columns={name: f"{name} ({group})" for name in part.columns.intersection(rows.columns)})
        rows, groups[group] = pd.concat([rows, part], axis=1), list(part.columns)
    if rows.columns.has_duplicates:
        name = rows.columns[rows.columns.duplicated()][0]
        raise InputError(f"{name!r} is both a column and a computed feature. Rename the column, or exclude it")
    columns = {name: recipe.columns.get(name, Column()) for name in rows.columns}
    completed = evolve(recipe, changing=list(derived) if visits else None, kinds=kinds, sources=sources)
    return Inputs(completed, rows, columns, ids, visits, derived, groups, results, notes)
