"""Visit records: putting them in order, and pairing each visit with its follow-up."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from attrs import frozen

from myocast.contracts import Array
from myocast.errors import InputError
from myocast.tables import Column, cell_error, find_column
from myocast_plugins.cohorts.visits.settings import Progression
from myocast_plugins.cohorts.visits.times import years

SLACK = 1e-9  # years, so that rounding does not decide a follow-up that is just on the limit
LONGEST_RECORD = 125  # years
SURVIVORS = "A forecast holds for patients who survive and return for a follow-up."


@frozen
class Visits:
    """In order of patient and time. Rows of one patient and one time are one visit."""

    settings: Progression
    ids: "pd.Index[str]"  # by the patient's number
    patient: np.ndarray
    time: Array  # in years
    of_row: np.ndarray  # each row's visit

    @classmethod
    def read(
        cls,
        table: pd.DataFrame,
        ids: "pd.Series[str] | None",
        settings: Progression,
        measured: pd.DataFrame | None = None,
    ) -> "Visits":
        """Find the visits in a table.

        An undated row counts as known at its patient's first visit, unless it fills one of the `measured` columns that
        dated rows fill too. It is then a visit that lacks its time, which is an error.
        """
        if ids is None:
            raise InputError("[progression] needs an `id`, to tell whose visits these are")
        name = find_column(table, settings.time)
        time = years(table, name, settings)
        patient, distinct = pd.factorize(ids, sort=True)
        if (undated := np.isnan(time)).any():
            filled = np.ones((len(table), 1), bool) if measured is None else measured.notna().to_numpy()
            is_visit = undated & (filled[:, filled[~undated].any(axis=0)].any(axis=1) | undated.all())
            if is_visit.any():
                raise cell_error(table[name], int(np.argmax(is_visit)), "is missing, and a visit needs its time")
            first = pd.Series(time).groupby(patient).transform("min").fillna(np.nanmin(time))
            time = np.where(undated, first, time)
        if (span := _longest_span(time, patient)) > LONGEST_RECORD:
            raise InputError(f"a patient's visits span {span:,.0f} years. Check the column {name!r} and its unit")
        grouped = pd.DataFrame({"patient": patient, "time": time}).groupby(["patient", "time"], as_index=False)
        visits, of_row = grouped.size(), grouped.ngroup().to_numpy()
        return cls(settings, pd.Index(distinct), visits["patient"].to_numpy(), visits["time"].to_numpy(), of_row)

    def merged(self, rows: pd.DataFrame, columns: Mapping[str, Column]) -> pd.DataFrame:
        """A row for each visit: the mean of its numbers, and the highest of its grades or categories."""
        grouped = rows.groupby(self.of_row)
        numbers = [name for name in rows.columns if columns[name].kind == "number"]
        return grouped.max().assign(**grouped[numbers].mean())

    def latest(self, dated: pd.DataFrame, after: float = 0, **options: object) -> pd.DataFrame:
        """For each visit, the row of `dated` (with `patient` and `time`) that is its patient's last up to that day."""
        wanted = pd.DataFrame({"patient": self.patient, "time": self.time + after}).sort_values("time", kind="stable")
        dated = dated.sort_values("time", kind="stable")
        found = pd.merge_asof(wanted, dated, on="time", by="patient", **options)  # type: ignore[arg-type]
        return found.set_axis(wanted.index).sort_index()

    def at_horizon(self, values: Array, column: Column, horizon: float) -> Array:
        """For each row, the value at the measured visit nearest to the horizon, or NaN."""
        measured = self.merged(pd.DataFrame({"value": values}), {"value": column})
        dated = measured.assign(patient=self.patient, time=self.time).dropna()
        later = self.latest(dated, horizon, direction="nearest", tolerance=self.settings.window(horizon) + SLACK)
        return self.once(later["value"].to_numpy()[self.of_row])

    def once(self, values: Array) -> Array:
        """The rows' values, with NaN in all but the first row of each visit."""
        values = values.astype(float)
        values[pd.Series(self.of_row).duplicated()] = np.nan
        return values

    def refuse_constant(self, name: str, values: Array, column: Column) -> None:
        by_patient = self.merged(pd.DataFrame({name: values}), {name: column})[name].groupby(self.patient)
        if not (by_patient.max() > by_patient.min()).any() and by_patient.count().max() > 1:
            raise InputError(
                f"the target {name!r} never changes within a patient, so each visit already holds the answer."
                ' Predict it without [progression] or, if it is an event, with task = "survival"'
            )

    def no_follow_up(self, name: str, horizon: float) -> InputError:
        return InputError(
            f"no visit has a follow-up of {name} {horizon:g} ± {self.settings.window(horizon):g} years later. The"
            f" longest record spans {_longest_span(self.time, self.patient):.3g} years. Check the horizon, the"
            " tolerance and the unit"
        )


def _longest_span(time: Array, patient: np.ndarray) -> float:
    by_patient = pd.Series(time).groupby(patient)
    return float((by_patient.max() - by_patient.min()).max())
