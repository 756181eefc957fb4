"""Figures of draws beside observations. Each draws on an empty matplotlib figure."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from myocast import names
from myocast.contracts import Picture
from myocast.reporting import panels

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_ROWS = 60  # of one figure


def bands(draws: pd.DataFrame) -> pd.DataFrame:
    """A row for each numeric column of `draws`, with its `median`, and its 90% band from `lower` to `upper`."""
    return draws.quantile([0.05, 0.5, 0.95], numeric_only=True).T.set_axis(["lower", "median", "upper"], axis=1)


def fans(
    curves: Mapping[str, pd.DataFrame], observations: pd.DataFrame, labels: Mapping[str, str], caption: str
) -> Picture:
    """A panel for each output in `labels`, with the days across.

    `curves` has a table of `bands` for each entry of the legend, and `observations` has `mean` and `sd`. The index of
    both is the output's name with its day.
    """
    return panels(partial(fan, curves, observations, labels), list(labels), caption)


def fan(
    curves: Mapping[str, pd.DataFrame], observations: pd.DataFrame, labels: Mapping[str, str], axes: "Axes", base: str
) -> None:
    every_name = [*(name for table in curves.values() for name in table.index), *observations.index]
    last = max(names.days_of(name for name in every_name if names.split(name)[0] == base), default=0)
    baseline = -0.08 * (last or 1)  # drawn just before day 0

    def timeline(given: "pd.Index[str]") -> "pd.Series[float]":
        days = {name: day for name, (of, day) in zip(given, map(names.split, given), strict=True) if of == base}
        return pd.Series(days, dtype=float).fillna(baseline).sort_values()

    for number, (legend, table) in enumerate(curves.items()):
        days = timeline(table.index)
        low, median, high = table.loc[days.index, ["lower", "median", "upper"]].to_numpy(float).T
        axes.fill_between(days, low, high, color=f"C{number}", alpha=0.22, linewidth=0)
        axes.plot(days, median, color=f"C{number}", label=legend, marker="." if len(days) < 5 else "")
    days = timeline(observations.index)
    if len(days):
        seen = observations.loc[days.index]  # with every replicate
        style = {"fmt": "o", "color": "black", "markersize": 4, "linewidth": 1, "capsize": 3}
        axes.errorbar(days[seen.index], seen["mean"], 2 * seen["sd"], label="observed ± 2 SD", **style)  # type: ignore[arg-type]
    axes.locator_params(axis="x", nbins=5, steps=[1, 2, 3, 5, 10])
    ticks = [tick for tick in axes.get_xticks() if 0 <= tick <= last]
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.set(xlabel="day", ylabel=labels[base])


def against_observations(draws: pd.DataFrame, observations: pd.DataFrame) -> list[Picture]:
    """Each output's distribution, in SDs from its observation."""
    starts = range(0, len(observations), MOST_ROWS)
    return [_misfits(draws, observations.iloc[start : start + MOST_ROWS]) for start in starts]


def _misfits(draws: pd.DataFrame, shown: pd.DataFrame) -> Picture:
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
