"""A featurizer's columns beside a cohort's rows. They are computed once, and kept in the run folder."""

import hashlib
import json
from collections.abc import Collection, Sequence
from importlib.metadata import version
from pathlib import Path

import pandas as pd
from attrs import frozen

from myocast.contracts import OK
from myocast.errors import InputError
from myocast.execution import Executor
from myocast.files import plain, replacing
from myocast.model import failure_counts
from myocast.tables import find_column, has_column, plain_name
from myocast.tables.columns import texts
from myocast.workflows.features import computed
from myocast.workflows.prediction.study import FeatureSource

CACHE = "features"


@frozen
class Joined:
    """`table` has a row for each of the cohort's, and its `attrs` say what is in it."""

    key: str
    table: pd.DataFrame

    @property
    def rows(self) -> pd.DataFrame:
        return self.table[self.table.attrs["learnable"]].copy()

    @property
    def measured(self) -> pd.DataFrame:
        return self.table[self.table.attrs["measured"]]

    @property
    def sources(self) -> list[str]:
        return list(self.table.attrs["sources"])

    @property
    def notes(self) -> list[str]:
        return list(self.table.attrs["notes"])

    def save(self, folder: Path) -> None:
        with replacing(folder / f"{self.key}.parquet") as partial:
            self.table.to_parquet(partial)


@frozen
class Request:
    source: FeatureSource
    table: pd.DataFrame  # the featurizer's own, or the cohort
    id_column: str | None
    ids: "pd.Series[str] | None"  # the cohort's
    seed: int


def joined(
    request: Request, sources: list[str] | None, hidden: Collection[str], executor: Executor, run_folder: Path | None
) -> Joined:
    """The featurizer sees none of the `hidden` columns and, for new patients, only the `sources` that it had."""
    table, own_id = request.table, None
    if request.source.data is not None:
        if not request.id_column:
            raise InputError("the study needs an `id` to join its features by")
        own_id = find_column(table, request.id_column if has_column(table, request.id_column) else "id")
    if sources is not None:
        table = table[list(dict.fromkeys(find_column(table, name) for name in [*filter(None, [own_id]), *sources]))]
    withheld = [name for name in table.columns if plain_name(name) in map(plain_name, hidden)]
    table, ids = table.drop(columns=withheld), request.ids if own_id else None
    key = _key(request.source, table, ids, request.seed)
    if run_folder and (cached := run_folder / CACHE / f"{key}.parquet").is_file():
        return Joined(key, pd.read_parquet(cached))
    try:
        return Joined(key, _computed(request.source, table, own_id, ids, request.seed, executor))
    except InputError as error:
        why = [
            f"A featurizer never sees {name!r}, a target or excluded" for name in withheld if repr(name) in str(error)
        ]
        raise InputError(". ".join([str(error), *why])) from None


def _computed(
    source: FeatureSource,
    table: pd.DataFrame,
    own_id: str | None,
    ids: "pd.Series[str] | None",
    seed: int,
    executor: Executor,
) -> pd.DataFrame:
    features = computed(source.choice.component, table, own_id, seed, executor)
    measured = pd.DataFrame() if features.measured is None else features.measured.add_prefix("measured ")
    result = features.table[[*features.learnable, features.status]].reset_index(drop=True)
    result[list(measured.columns)] = measured.to_numpy()
    if ids is not None:
        result = _by_id(result.set_axis(texts(features.table[own_id])), ids)
    elif len(result) != len(table):
        raise InputError("it gives no row for each row of the cohort. Give it its own `data`")

    status = result.pop(features.status).fillna("no data")
    notes = list(features.notes)
    if failed := int((status != OK).sum()):
        notes.append(f"{source.group}: {failed:,} of {len(status):,} rows are not ok: {failure_counts(status)}.")
    result = result.astype(float)
    result.attrs = {
        "learnable": list(features.learnable),
        "measured": list(measured.columns),
        "sources": list(features.sources),
        "notes": notes,
    }
    return result


def _by_id(result: pd.DataFrame, ids: "pd.Series[str]") -> pd.DataFrame:
    if result.index.has_duplicates:
        raise InputError(f"the id {result.index[result.index.duplicated()][0]!r} has several rows of features")
    if not ids.isin(result.index).any():
        raise InputError(f"none of its ids, such as {result.index[0]!r}, is the cohort's, such as {ids.iloc[0]!r}")
    return result.reindex(ids).reset_index(drop=True)


def _key(source: FeatureSource, table: pd.DataFrame, ids: "pd.Series[str] | None", seed: int) -> str:
    settings: Sequence[object] = [source.choice.resolved(), source.group, seed, list(table.columns), version("myocast")]
    digest = hashlib.sha256(json.dumps(plain(settings)).encode())
    for part in (table, ids):
        if part is not None:
            digest.update(pd.util.hash_pandas_object(part, index=False).to_numpy().tobytes())
    return digest.hexdigest()[:16]
