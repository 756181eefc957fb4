"""Features from tables of dated events and medications."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from myocast.errors import InputError
from myocast.tables import cell_error, find_column, has_column, identifiers
from myocast_plugins.cohorts.data.columns import MOST_LEVELS, category
from myocast_plugins.cohorts.visits import Visits
from myocast_plugins.cohorts.visits.times import years

KIND_COLUMNS = ("event", "medication", "drug", "name", "type")
STOP_COLUMNS = ("stop", "end", "stop_date", "end_date")


def record_features(
    visits: Visits, what: str, table: pd.DataFrame, id_column: str, kinds: list[str] | None
) -> tuple[pd.DataFrame, list[str], list[str]]:
    """For each of the `kinds` (by default the commonest), its count and the years since, and a medication's use.

    Returns a row for each row of the visits' table, the kinds, and notes.
    """
    records = _read(visits, what, table, id_column)
    notes = []
    if strangers := int((records["patient"] < 0).sum()):
        if kinds is None and strangers == len(records):
            raise InputError(f"none of its ids is in the visits, whose ids are like {visits.ids[0]!r}")
        notes.append(f"{strangers:,} {what} are of patients without a visit.")
    records = records[records["patient"] >= 0]
    if kinds is None:
        commonest = records["kind"].value_counts().sort_index().nlargest(MOST_LEVELS).index
        kinds = sorted(commonest, key=str.casefold)
    folded = records["kind"].str.casefold()
    if len(others := records["kind"][~folded.isin([kind.casefold() for kind in kinds])].unique()):
        notes.append(f"The model does not use the {what} {', '.join(sorted(others)[:20])}.")

    features = {}
    for kind in kinds:
        own = records[folded == kind.casefold()].drop_duplicates().sort_values("time", kind="stable")
        by_patient = own.groupby("patient")
        own = own.assign(count=by_patient.cumcount() + 1.0, began=own["time"], until=by_patient["stop"].cummax())
        last = visits.latest(own)
        features[f"{kind} (count)"] = last["count"].fillna(0)
        features[f"{kind} (years since)"] = visits.time - last["began"]
        if what == "medications":
            features[f"{kind} (in use)"] = (last["until"] > visits.time).astype(float)
    by_visit = pd.DataFrame(features, index=range(len(visits.time)))
    return by_visit.iloc[visits.of_row].reset_index(drop=True), kinds, notes


def _read(visits: Visits, what: str, table: pd.DataFrame, id_column: str) -> pd.DataFrame:
    patient = _first_of(table, (id_column, "id"))
    start = _first_of(table, ("start", "start_date", "date", visits.settings.time, "time"))
    stops = [_first_of(table, STOP_COLUMNS)] if any(has_column(table, name) for name in STOP_COLUMNS) else []
    rest = table.columns.drop([patient, start, *stops])
    kind = rest[0] if len(rest) == 1 else _first_of(table, KIND_COLUMNS)
    if what == "medications" and not stops and len(rest) > 1:
        raise InputError("the column 'stop' is missing. Leave it empty where a medication is still in use")
    # Both columns at once, as either may show whether the day or the month is first.
    both = pd.concat([table[name].astype("str") for name in (start, *stops)]).to_frame(" or ".join([start, *stops]))
    began, *ended = years(both, both.columns[0], visits.settings).reshape(1 + len(stops), len(table))
    stop = np.nan_to_num(ended[0], nan=np.inf) if ended else np.full(len(table), np.inf)
    for wrong, complaint in (np.isnan(began), "is missing"), (stop < began, "is after the stop"):
        if wrong.any():
            raise cell_error(table[start], int(np.argmax(wrong)), complaint)
    spelling = {level.casefold(): level for level in category(table[kind]).levels}
    kinds = identifiers(table[kind]).str.casefold()
    return pd.DataFrame(
        {
            "patient": visits.ids.get_indexer(pd.Index(identifiers(table[patient]))),
            "time": began,
            "stop": stop,
            "kind": pd.array(kinds.map(spelling).fillna(kinds).to_numpy(), dtype="str"),
        }
    )


def _first_of(table: pd.DataFrame, names: Sequence[str]) -> str:
    for name in names:
        if has_column(table, name):
            return find_column(table, name)
    raise InputError(f"it needs a column named {' or '.join(map(repr, dict.fromkeys(names)))}")
