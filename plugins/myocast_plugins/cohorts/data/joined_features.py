"""A featurizer's columns beside a cohort's rows. They are computed once for all folds, and cached if that is slow."""

import hashlib
import json
import time
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from attrs import evolve, frozen

from myocast import runs
from myocast.contracts import OK
from myocast.errors import InputError, MissingColumn
from myocast.execution import Executor, failure_counts
from myocast.files import plain, replacing
from myocast.tables import find_column, has_column, identifiers, plain_name
from myocast_plugins.cohorts.features import computed
from myocast_plugins.cohorts.study import FeatureSource

SECONDS_WORTH_CACHING = 5
MOST_RECHECKED = 24  # rows of a cache


@frozen
class Request:
    source: FeatureSource
    table: pd.DataFrame  # the featurizer's own, or the cohort
    own_id: str | None  # in a table of its own
    ids: "pd.Series[str] | None"  # the cohort's, to join a table of its own by
    seed: int
    withheld: Collection[str] = ()

    @classmethod
    def of(
        cls,
        source: FeatureSource,
        table: pd.DataFrame,
        id_column: str | None,
        ids: "pd.Series[str] | None",
        seed: int,
        sources: list[str] | None,
        hidden: Collection[str],
    ) -> "Request":
        """The featurizer sees none of the `hidden` columns and, for new patients, only the `sources` that it had."""
        own_id = None
        if source.data is not None:
            if not id_column:
                raise InputError("the study needs an `id` to join its features by")
            own_id = find_column(table, id_column if has_column(table, id_column) else "id")
        withheld = [name for name in table.columns if plain_name(name) in map(plain_name, hidden)]
        request = cls(source, table.drop(columns=withheld), own_id, ids if own_id else None, seed, withheld)
        return request if sources is None else request.with_columns(sources)

    def with_columns(self, sources: Sequence[str]) -> "Request":
        names = [find_column(self.table, name) for name in [*filter(None, [self.own_id]), *sources]]
        return evolve(self, table=self.table[list(dict.fromkeys(names))])

    def with_rows(self, positions: np.ndarray) -> "Request":
        """For just these rows of the cohort."""
        if self.ids is None:
            return evolve(self, table=self.table.iloc[positions])
        ids = self.ids.iloc[positions]
        return evolve(self, table=self.table[identifiers(self.table[self.own_id]).isin(ids)], ids=ids)


@frozen
class CohortFeatures:
    """Tables have a row for each of the cohort's."""

    rows: pd.DataFrame  # what a model may learn from
    measured: pd.DataFrame  # summaries of the sources
    sources: list[str]
    notes: list[str]


@frozen
class Joined:
    request: Request
    features: CohortFeatures
    is_slow: bool

    def cache(self, writer: runs.RunWriter) -> None:
        if self.is_slow:
            found, key = self.features, _key(self.request)
            with replacing(writer.path(runs.CACHE) / f"{key}.npz") as partial:
                about = [list(found.rows.columns), list(found.measured.columns), found.sources, found.notes]
                np.savez(partial, rows=found.rows, measured=found.measured.to_numpy(float), about=json.dumps(about))


def joined(request: Request, executor: Executor, run_folder: Path | None) -> Joined:
    if run_folder and (cached := _from_cache(run_folder / runs.CACHE / f"{_key(request)}.npz", request, executor)):
        return Joined(request, cached, is_slow=True)
    start = time.monotonic()
    try:
        features = cohort_features(request, executor)
    except MissingColumn as error:
        if plain_name(error.name) in map(plain_name, request.withheld):
            raise InputError(f"{error}. A featurizer never sees {error.name!r}, a target or excluded") from None
        raise
    return Joined(request, features, time.monotonic() - start > SECONDS_WORTH_CACHING)


def _from_cache(path: Path, request: Request, executor: Executor) -> CohortFeatures | None:
    """Only if the featurizer gives the same again for a failed row, and for those with each feature's extremes."""
    if not path.is_file():
        return None
    with np.load(path, allow_pickle=False) as file:
        names, measures, sources, notes = json.loads(file["about"].item())
        rows, measured = pd.DataFrame(file["rows"], columns=names), pd.DataFrame(file["measured"], columns=measures)
    filled = rows.fillna(rows.median()).fillna(0)
    extremes = np.column_stack([filled.idxmin(), filled.idxmax()]).ravel()
    chosen = pd.unique(np.append(rows.isna().sum(axis=1).argmax(), extremes))[:MOST_RECHECKED]
    try:
        again = cohort_features(request.with_rows(chosen), executor)
    except InputError:  # these rows may not do by themselves
        return None
    same = list(again.rows.columns) == names and np.allclose(again.rows, rows.iloc[chosen], 1e-9, 0, equal_nan=True)
    return CohortFeatures(rows, measured, sources, notes) if same and again.sources == sources else None


def cohort_features(request: Request, executor: Executor) -> CohortFeatures:
    source = request.source
    features = computed(source.choice.component, request.table, request.own_id, request.seed, executor)
    measured = pd.DataFrame() if features.measured is None else features.measured.add_prefix("measured ")
    result = features.table[[*features.learnable, features.status]].reset_index(drop=True)
    result[list(measured.columns)] = measured.to_numpy()
    if request.ids is not None:
        result = _by_id(result.set_axis(identifiers(features.table[request.own_id])), request.ids)
    elif len(result) != len(request.table):
        raise InputError("it gives no row for each row of the cohort. Give it its own `data`")

    status = result.pop(features.status).fillna("no data")
    notes = list(features.notes)
    if failed := int((status != OK).sum()):
        notes.append(f"{source.group}: {failed:,} of {len(status):,} rows are not ok: {failure_counts(status)}.")
    result = result.astype(float)
    return CohortFeatures(result[list(features.learnable)], result[measured.columns], list(features.sources), notes)


def _by_id(result: pd.DataFrame, ids: "pd.Series[str]") -> pd.DataFrame:
    if result.index.has_duplicates:
        raise InputError(f"the id {result.index[result.index.duplicated()][0]!r} has several rows of features")
    if not ids.isin(result.index).any():
        raise InputError(f"none of its ids, such as {result.index[0]!r}, is the cohort's, such as {ids.iloc[0]!r}")
    return result.reindex(ids).reset_index(drop=True)


def _key(request: Request) -> str:
    settings = [request.source.choice.resolved(), request.source.group, request.seed, list(request.table.columns)]
    digest = hashlib.sha256(json.dumps(plain(settings)).encode())
    for part in (request.table, request.ids):
        if part is not None:
            digest.update(pd.util.hash_pandas_object(part, index=False).to_numpy().tobytes())
    return digest.hexdigest()[:16]
