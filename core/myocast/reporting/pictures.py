"""Figures that workflows and plugins share. Each draws on an empty matplotlib figure."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from myocast import names
from myocast.contracts import Picture

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_PANELS = 16


def panels(
    draw: Callable[["Axes", str], object], titles: Sequence[str], caption: str, columns: int = 3, aspect: float = 0.9
) -> Picture:
    """A grid with one panel for each title, and the first panel's legend above it."""
    titles = titles[:MOST_PANELS]
    across = min(columns, len(titles))
    down = math.ceil(len(titles) / across)

    def draw_all(figure: "Figure") -> None:
        for place, title in enumerate(titles, 1):
            axes = figure.add_subplot(down, across, place)
            axes.locator_params(nbins=4)
            draw(axes, title)
        handles, labels = figure.axes[0].get_legend_handles_labels()
        if handles:
            figure.legend(handles, labels, loc="outside upper center", ncols=min(len(handles), 4))

    width = 9.6 / columns
    return Picture(draw_all, caption, (max(width * across, 4.5), width * aspect * down + 0.3))


def fans(
    groups: Mapping[str, pd.DataFrame], observations: pd.DataFrame, labels: Mapping[str, str], caption: str
) -> Picture:
    """For each output in `labels`, each group's median and 90% band over the days, and the observations' whiskers."""
    return panels(partial(_fan, groups, observations, labels), list(labels), caption)


def _fan(
    groups: Mapping[str, pd.DataFrame], observations: pd.DataFrame, labels: Mapping[str, str], axes: "Axes", base: str
) -> None:
    every_name = [*(name for table in groups.values() for name in table.columns), *observations.index]
    last = max(names.days_of(name for name in every_name if names.split(name)[0] == base), default=0)
    baseline = -0.08 * (last or 1)  # drawn just before day 0

    def timeline(given: "pd.Index[str]") -> "pd.Series[float]":
        days = {name: day for name, (of, day) in zip(given, map(names.split, given), strict=True) if of == base}
        return pd.Series(days, dtype=float).fillna(baseline).sort_values()

    for number, (group, table) in enumerate(groups.items()):
        days = timeline(table.columns)
        low, median, high = table[days.index].quantile([0.05, 0.5, 0.95]).to_numpy()
        axes.fill_between(days, low, high, color=f"C{number}", alpha=0.22, linewidth=0)
        axes.plot(days, median, color=f"C{number}", label=group, marker="." if len(days) < 5 else "")
    days = timeline(observations.index)
    if len(days):
        seen = observations.loc[days.index]
        style = {"fmt": "o", "color": "black", "markersize": 4, "linewidth": 1, "capsize": 3}
        axes.errorbar(days, seen["mean"], 2 * seen["sd"], label="observed ± 2 SD", **style)  # type: ignore[arg-type]
    axes.locator_params(axis="x", nbins=5, steps=[1, 2, 3, 5, 10])
    ticks = [tick for tick in axes.get_xticks() if 0 <= tick <= last]
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.set(xlabel="day", ylabel=labels[base])


def against_observations(draws: pd.DataFrame, observations: pd.DataFrame) -> Picture:
    """Each output's distribution, in SDs from its observation."""
    shown = observations.head(60)
    errors = (draws[shown.index] - shown["mean"]) / shown["sd"]
    quantiles = errors.quantile([0, 0.05, 0.25, 0.5, 0.75, 0.95, 1]).to_numpy()

    def draw(figure: "Figure") -> None:
        axes = figure.add_subplot()
        rows = np.arange(len(shown))
        axes.axvspan(-2, 2, color="0.93")
        axes.axvline(0, color="0.4", linewidth=1)
        for depth, width in enumerate((0.8, 3, 8)):
            axes.hlines(rows, quantiles[depth], quantiles[-1 - depth], color="C0", linewidth=width)
        axes.plot(quantiles[3], rows, "|", color="white", markersize=8, markeredgewidth=2)
        axes.set_yticks(rows, shown.index)
        axes.set(xlabel="simulated − observed, in SDs", ylim=(len(rows) - 0.4, -0.6))

    caption = "Outputs against observations: the median, the middle 50% and 90%, and the range. Grey is ± 2 SD."
    return Picture(draw, caption, (7.5, 0.9 + 0.24 * len(shown)))
