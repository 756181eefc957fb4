"""The fitted curves over the recorded ones."""

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from myocast.contracts import Picture, Section
from myocast.reporting import panel_pages
from myocast.runs import Run
from myocast_plugins.calibration.curves.residuals import FITTED, RESIDUALS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LOOP = "one against the other"  # the panel of a recording that has two signals


def recording_sections(run: Run) -> list[Section]:
    if f"{FITTED}.csv" not in run.summary["holds"]:
        return []
    blocks: list[Picture | pd.DataFrame] = []
    for name, rows in run.table(FITTED).groupby("recording", sort=False):
        curves = {str(signal): own for signal, own in rows.groupby("signal", sort=False)}
        is_loop = len(curves) == 2 and rows["time"].value_counts().eq(2).all()
        caption = f"{name}: the recording, and the draws' median and 90% band."
        titles = [*curves, LOOP] if is_loop else list(curves)
        blocks += panel_pages(partial(_draw, curves), titles, caption, 4 if len(titles) > 6 else 3, 0.8)
    return [Section("Fit to the curves", [*blocks, run.table(RESIDUALS)], Section.RESULTS - 1)]


def _draw(curves: dict[str, pd.DataFrame], axes: "Axes", title: str) -> None:
    if title == LOOP:
        (up, first), (across, second) = curves.items()
        axes.plot(second["observed"], first["observed"], ".", color="0.2", markersize=3)
        axes.plot(second["median"], first["median"], color="C1")
        axes.set(xlabel=across, ylabel=up)
        return
    own = curves[title]
    axes.plot(own["time"], own["observed"], ".", color="0.2", markersize=3, label="recorded")
    axes.fill_between(own["time"], own["lower"], own["upper"], color="C1", alpha=0.3, linewidth=0)
    axes.plot(own["time"], own["median"], color="C1", label="fitted")
    axes.set(title=title, xlabel=own["clock"].iloc[0])
