"""What was known on the day of each visit. Every sum here runs forward in time, so no later visit reaches back."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from myocast.tables import Column
from myocast_plugins.cohorts.visits import Visits

DAMPING = 0.02  # of the horizon: visits closer than this would give wild trends
USUAL_HORIZON = 10  # years, for a study of an event


def history_features(
    visits: Visits, rows: pd.DataFrame, columns: Mapping[str, Column], changing: list[str] | None
) -> tuple[pd.DataFrame, dict[str, list[str]], pd.DataFrame]:
    """The rows, carried forward and with their histories; each column's history features; and the visits' own.

    The `changing` columns get a history: by default, those that differ between some patient's visits.
    """
    measured = visits.merged(rows, columns)
    by_patient = measured.groupby(visits.patient)
    if changing is None:
        changing = [name for name, differs in (by_patient.max() > by_patient.min()).any().items() if differs]  # type: ignore[misc]
    time = pd.Series(visits.time)
    time = time - time.groupby(visits.patient).transform("first")
    parts, derived = [by_patient.ffill()], {}
    for name in changing:
        history = _history(measured[name], time, visits)
        kept = history[["age"]] if columns[name].kind == "category" else history
        parts.append(kept.add_prefix(f"{name} (").add_suffix(")"))
        derived[name] = list(parts[-1].columns)
    own = pd.DataFrame({"earlier visits": by_patient.cumcount().astype(float), "years since first visit": time})
    known, own = (part.iloc[visits.of_row].reset_index(drop=True) for part in (pd.concat(parts, axis=1), own))
    return known, derived, own


def _history(values: "pd.Series[float]", time: "pd.Series[float]", visits: Visits) -> pd.DataFrame:
    """The years since the last value, the least-squares slope so far in a year, and the mean so far."""
    when = time.where(values.notna())
    terms = pd.DataFrame({"n": values.notna(), "t": when, "tt": when**2, "x": values, "tx": when * values})
    sums = terms.astype(float).fillna(0).groupby(visits.patient).cumsum()
    count = sums["n"].replace(0, np.nan)
    spread = sums["tt"] - sums["t"] ** 2 / count + (DAMPING * max(visits.settings.horizons, default=USUAL_HORIZON)) ** 2
    trend = ((sums["tx"] - sums["t"] * sums["x"] / count) / spread).where(count > 1)
    return pd.DataFrame({"age": time - when.groupby(visits.patient).ffill(), "trend": trend, "mean": sums["x"] / count})
