"""A patient's rows as visits, in days before the latest."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from myocast import InputError
from myocast.tables import cell_error, find_column, has_column, identifiers, texts
from myocast_plugins.cohorts.visits.settings import Progression
from myocast_plugins.cohorts.visits.times import COMPACT_DATE, PER_YEAR, years
from myocast_plugins.heart.patient import TODAY
from myocast_plugins.heart.twin.measurements import Measurements

TIME_COLUMNS = ("time", "date", "day", "days", "month", "months", "year", "years")
SHORTEST_SPAN = 14  # days. Numbers without a unit that span less are more likely years or months.


class Visits(NamedTuple):
    """One patient's, from the earliest."""

    rows: np.ndarray  # positions in the table
    days_ago: np.ndarray

    @classmethod
    def of(cls, row: int) -> "Visits":
        return cls(np.array([row]), np.zeros(1, int))

    def merged(self, table: Measurements) -> Measurements:
        """One row, with the latest value of each measurement."""
        own = table.rows(self.rows)
        parts = own.means, own.sds.where(own.means.notna()), own.known, own.person
        means, sds, known, person = (part.ffill().tail(1) for part in parts)
        counted = own.counted.astype(float).where(own.means.notna()).ffill().tail(1) == 1
        return Measurements(means, sds, counted, known, person, table.mapping, table.sources)


def time_column(table: pd.DataFrame) -> str | None:
    return next((find_column(table, name) for name in TIME_COLUMNS if has_column(table, name)), None)


def read_visits(
    table: pd.DataFrame, id_column: str | None, time: str, unit: str | None, date_format: str | None
) -> list[Visits]:
    """For each patient, in the table's order. Without ids, all rows are one patient's."""
    cells = texts(table[time]).dropna()
    are_numbers = pd.to_numeric(cells, errors="coerce").notna().all() and not cells.str.fullmatch(COMPACT_DATE).all()
    are_numbers = are_numbers and not date_format
    stated: Any = unit or next((each for each in PER_YEAR if each[:-1] in time.lower()), None)
    settings = Progression(time, horizon=1, unit=(stated or "days") if are_numbers else None, date_format=date_format)
    days = years(table, time, settings) * PER_YEAR["days"]
    if np.isnan(days).any():
        raise cell_error(table[time], int(np.argmax(np.isnan(days))), "is empty, and each visit needs a time")
    ids = identifiers(table[id_column]).to_numpy() if id_column else np.zeros(len(table))
    found = []
    for _, own in pd.Series(days).groupby(ids, sort=False):
        rows = own.sort_values().index.to_numpy()
        days_ago = np.round(days[rows[-1]] - days[rows]).astype(int)
        if are_numbers and not stated and len(rows) > 1 and days_ago[0] < SHORTEST_SPAN:
            raise InputError(f"in {time!r}, a patient's visits span {days_ago[0]} days. Give their unit as `time_unit`")
        if (same := np.diff(days_ago) == 0).any():
            raise cell_error(table[time], int(rows[np.argmax(same) + 1]), "is the day of another visit. Join the rows")
        if days_ago[0] > TODAY:
            raise cell_error(table[time], int(rows[0]), f"is over {int(TODAY):,} days before the latest visit")
        found.append(Visits(rows, days_ago))
    return found
