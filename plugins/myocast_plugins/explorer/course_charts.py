"""The charts and the table of a course."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from myocast import names
from myocast.contracts import Chart, Line, Reading
from myocast_plugins.calibration.forecast.scenarios import UNCHANGED
from myocast_plugins.explorer.markup import number

STYLES = {"A": 0, "B": 1, "C": 3, UNCHANGED: 2}
YEAR = 365


def time_axis(last_day: float) -> tuple[str, float]:
    """Its label, and the days in its unit."""
    return ("Years", YEAR) if last_day >= 2 * YEAR else ("Days", 1)


def band_chart(reading: Reading, outcomes: pd.DataFrame, observed: pd.DataFrame, last_day: float) -> Chart:
    """An output's median and band under each scenario. The baseline is drawn just before day 0."""
    label, unit = time_axis(last_day)

    def times(days: "pd.Series[float]") -> "pd.Series[float]":
        return days.fillna(-0.03 * last_day) / unit

    lines = []
    split = pd.DataFrame(map(names.split, outcomes["output"]), columns=["base", "day"]).astype({"day": float})
    for scenario, rows in outcomes.join(split)[split["base"] == reading.output].groupby("scenario"):
        median, lower, upper = (reading.factor * rows[["median", "lower", "upper"]].to_numpy()).T
        lines.append(Line(str(scenario), times(rows["day"]), median, STYLES[str(scenario)], (lower, upper)))
    if len(seen := observed[observed["output"] == reading.output]):
        mean, sd = (reading.factor * seen[["mean", "sd"]].to_numpy(float)).T
        lines.append(Line("seen ± SD", times(seen["day"]), mean, band=(mean - sd, mean + sd), marks=True))
    return Chart(reading.label, label, reading.unit, lines)


def chance_chart(chances: pd.DataFrame, condition: str, last_day: float) -> Chart:
    label, unit = time_axis(last_day)
    lines = [
        Line(str(scenario), rows["day"] / unit, 100 * rows["probability"], STYLES[str(scenario)])
        for scenario, rows in chances.groupby("scenario")
    ]
    return Chart(f"Chance of {condition}", label, "%", lines, [-0.03 * last_day / unit], [0, 100])


def final_table(
    readings: Sequence[Reading],
    outcomes: pd.DataFrame,
    chances: pd.DataFrame,
    condition: str,
    titles: Mapping[str, str],
) -> pd.DataFrame:
    """A row for each scenario, on the last day."""
    last_day = chances["day"].max()
    spreads, final = outcomes.set_index(["output", "scenario"]), chances[chances["day"] == last_day]
    rows = []
    for scenario, chance in final.set_index("scenario")["probability"].sort_index().items():
        row = {f"On day {last_day:g}": titles.get(str(scenario), scenario)}
        row[f"Chance of {condition}"] = "–" if np.isnan(chance) else f"{chance:.0%}"
        for reading in readings:
            spread = spreads.loc[(names.join(reading.output, last_day), scenario), ["median", "lower", "upper"]]
            median, lower, upper = (number(reading, value) for value in np.array(spread))
            row[f"{reading.label} ({reading.unit})".removesuffix(" ()")] = f"{median} ({lower}–{upper})"
        rows.append(row)
    return pd.DataFrame(rows)
