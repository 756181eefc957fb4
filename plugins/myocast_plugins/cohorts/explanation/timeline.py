"""One patient's history and forecast, as the table that their page draws."""

import numpy as np
import pandas as pd

from myocast_plugins.cohorts.data.outcomes import measured, read_values
from myocast_plugins.cohorts.new_patients import Patients
from myocast_plugins.cohorts.report.timeline import EARLIER, FORECAST, MEASURED
from myocast_plugins.cohorts.survival.task import SurvivalTarget

COLUMNS = ["quantity", "series", "time", "value", "lower", "upper"]


def timeline_table(patients: Patients, own: np.ndarray, row: int) -> pd.DataFrame:
    """`own` has the patient's rows, and `row` is their latest. Times are counted from it."""
    trained, inputs, parts = patients.trained, patients.inputs, []
    times = np.zeros(len(own))
    if visits := inputs.visits:
        times = visits.time[visits.of_row[own]] - visits.time[visits.of_row[row]]
    for model, plan in zip(trained.models, trained.description.plans, strict=True):
        target, latest = model.coding.target, inputs.rows.loc[[row]]
        estimate = target.estimates_with(latest, model(latest), plan.calibration).iloc[0]
        if isinstance(target, SurvivalTarget):
            risks = {"time": [0, *target.horizons], "value": [0, *estimate]}
            parts.append(pd.DataFrame({"quantity": f"risk of {target.name}", "series": FORECAST, **risks}))
        if target.follows and "predicted" in estimate:
            history = {"time": times, "value": read_values(measured(target), patients.table, None)[own]}
            forecast = estimate.rename({"predicted": "value"}).to_frame().T.assign(time=target.horizon)
            parts.append(pd.DataFrame({"quantity": target.follows, "series": MEASURED, **history}))
            parts.append(forecast.assign(quantity=target.follows, series=FORECAST))
        elif np.ptp(times):
            outputs = model(inputs.rows.loc[own])
            for place, (_, quantity) in target.explained_outputs().items():
                quantity += f" in {target.horizon:g} years" if target.horizon else ""
                parts.append(
                    pd.DataFrame({"quantity": quantity, "series": EARLIER, "time": times, "value": outputs[:, place]})
                )
    table = pd.concat(parts or [pd.DataFrame()]).reindex(columns=COLUMNS).dropna(subset="value").drop_duplicates()
    first = trained.description.codings[0].target
    in_years = visits or not isinstance(first, SurvivalTarget) or first.unit
    return table.assign(axis=f"{'years' if in_years else first.time} from {'the latest visit' if visits else 'now'}")  # type: ignore[attr-defined]
