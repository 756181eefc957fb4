"""The report section `timeline`: one patient's history and forecast over time."""

from typing import TYPE_CHECKING

import pandas as pd
from attrs import frozen

from myocast.contracts import ReportSection, Section
from myocast.reporting import panels
from myocast.runs import Run
from myocast_plugins.cohorts.report.attributions import PATIENT

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TIMELINE = "figures/timeline"  # `title`, `quantity`, `series`, `time` on the `axis`, `value`, `lower` and `upper`
MEASURED, FORECAST, EARLIER = "measured", "forecast", "predicted at each visit"


@frozen
class Timeline(ReportSection):
    def sections(self, run: Run, trust: bool) -> list[Section]:
        if f"{TIMELINE}.csv" not in run.summary["holds"]:
            return []
        table = run.table(TIMELINE).astype({"quantity": "str"})
        caption = "Blue is the past: measurements, or what the model predicts at each visit. Orange is the forecast."
        if table["lower"].notna().any():
            caption += " Whiskers are prediction intervals, each for its own horizon."
        quantities = list(table["quantity"].unique())
        picture = panels(
            lambda axes, name: _draw(axes, name, table[table["quantity"] == name]),
            quantities,
            caption,
            columns=2 if len(quantities) in (1, 2, 4) else 3,
            aspect=0.75,
        )
        return [Section(f"{table['title'].iloc[0]} over time", [picture], PATIENT - 1)]


def _draw(axes: "Axes", quantity: str, table: pd.DataFrame) -> None:
    table = table.sort_values("time", kind="stable")
    past, future = table[table["series"] != FORECAST], table[table["series"] == FORECAST]
    if len(past):
        axes.plot(past["time"], past["value"], "o-", color="C0", markersize=4)
    if len(future):
        joined = pd.concat([past[-1:], future])
        axes.plot(joined["time"], joined["value"], "--", color="C1", linewidth=1)
        axes.plot(future["time"], future["value"], "o", color="C1", markersize=4)
        axes.vlines(future["time"], future["lower"], future["upper"], color="C1", alpha=0.5, linewidth=3)
    if not (table["series"] == MEASURED).any():  # a risk or a probability
        axes.update_datalim([(0, 0)])
        axes.autoscale_view()
    axes.axvline(0, color="0.7", linewidth=1, zorder=0)
    axes.set(xlabel=table["axis"].iloc[0], title=quantity)
