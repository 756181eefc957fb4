"""The figures of the built-in tasks."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from myocast.contracts import Array, Comparison, Picture, Sample
from myocast.reporting import panels
from myocast_plugins.cohorts.evaluation.roles import MAIN_ROLES, STUDY
from myocast_plugins.cohorts.evaluation.scores import interval
from myocast_plugins.cohorts.tasks.metrics import probabilities, roc_curves

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_POINTS = 5000
MOST_CURVES = 7  # as many as there are colours
GUIDE: dict[str, Any] = {"color": "0.45", "linewidth": 1}


def agreement(comparison: Comparison, name: str, limit: float | None) -> Picture:
    """The study's predictions against the measurements. `limit` is that of the diagnosis, if there is one."""
    sample, predicted = comparison.sample, next(iter(comparison.estimates.values()))["predicted"].to_numpy()
    draw: dict[str, Callable[[Axes], None]] = {
        "Measured against predicted": partial(_scatter, sample.values, predicted, name, limit),
        "Bland-Altman": partial(_bland_altman, sample, predicted),
    }
    caption = "Out-of-fold predictions. The limits of agreement and the bias have 95% intervals in grey."
    if limit is not None:
        caption += " The dashed lines are the diagnosis's limit."
    return _row(draw, caption)


def discrimination(comparison: Comparison, observed: Array) -> Picture:
    """ROC curves and, for the first classifier, calibration and net benefit. `observed` is 1 for a positive row."""
    draw: dict[str, Callable[[Axes], None]] = {"ROC": partial(_roc, comparison, observed == 1)}
    caption = "Bands and whiskers are 95% intervals."
    for (_, name), estimates in comparison.estimates.items():
        stated = probabilities(estimates)
        if stated.size and np.ptp(stated[:, 1]):
            draw["Calibration"] = partial(_calibration, comparison.sample, observed, stated[:, 1])
            draw["Decision curve"] = partial(_decision_curve, comparison.sample, observed, stated[:, 1])
            caption += f" The probabilities are those of {name}."
            break
    return _row(draw, caption)


def _row(draw: dict[str, Callable[["Axes"], None]], caption: str) -> Picture:
    def titled(axes: "Axes", title: str) -> None:
        draw[title](axes)
        axes.set_title(title)

    return panels(titled, list(draw), caption, columns=max(len(draw), 2))


def _dots(axes: "Axes", x: np.ndarray, y: np.ndarray) -> None:
    step = 1 + len(x) // MOST_POINTS
    axes.scatter(x[::step], y[::step], s=14 if len(x) < 500 else 5, alpha=0.55 if len(x) < 500 else 0.3, linewidths=0)


def _scatter(measured: Array, predicted: Array, name: str, limit: float | None, axes: "Axes") -> None:
    _dots(axes, measured, predicted)
    ends = [min(measured.min(), predicted.min()), max(measured.max(), predicted.max())]
    axes.plot(ends, ends, **GUIDE)
    if limit is not None:
        for line in axes.axhline, axes.axvline:
            line(limit, color="C1", linestyle="--", linewidth=1)
    axes.set(xlabel=f"measured {name}", ylabel=f"predicted {name}")


def _bland_altman(sample: Sample, predicted: Array, axes: "Axes") -> None:
    error = predicted - sample.values
    _dots(axes, (predicted + sample.values) / 2, error)
    bias = sample.mean(error)
    spread = np.sqrt(np.maximum(sample.mean(error**2) - bias**2, 0))
    for sds in (-1.96, 0, 1.96):
        value, low, high = interval(bias + sds * spread)
        axes.axhspan(low, high, color="0.5", alpha=0.18, linewidth=0)
        axes.axhline(value, color="0.3", linewidth=1, linestyle="--" if sds else "-")
    axes.set(xlabel="mean of the two", ylabel="predicted − measured")


def _roc(comparison: Comparison, positive: np.ndarray, axes: "Axes") -> None:
    grid = np.linspace(0, 1, 101)
    shown = [
        (role, name, estimates["score"].to_numpy())
        for (role, name), estimates in comparison.estimates.items()
        if role in MAIN_ROLES and "score" in estimates and estimates["score"].nunique() > 1
    ]
    for role, name, score in shown[:MOST_CURVES]:
        known = ~np.isnan(score)
        curves = roc_curves(score[known], positive[known], comparison.sample.take(known))
        axes.plot(*next(curves), label=name, linewidth=1.3)
        if role == STUDY:
            band = np.nanquantile([np.interp(grid, *curve) for curve in curves], [0.025, 0.975], axis=0)
            axes.fill_between(grid, *band, alpha=0.15, linewidth=0)
    axes.plot([0, 1], [0, 1], **GUIDE)
    axes.set(xlabel="1 − specificity", ylabel="sensitivity")


def _calibration(sample: Sample, observed: Array, probability: Array, axes: "Axes") -> None:
    count = int(np.clip(len(probability) // 30, 3, 10))
    bins = np.searchsorted(np.quantile(probability, np.arange(1, count) / count), probability)
    stated = [probability[bins == place].mean() for place in np.unique(bins)]
    seen, low, high = np.transpose([interval(sample.mean(observed, bins == place)) for place in np.unique(bins)])
    axes.plot([0, 1], [0, 1], **GUIDE)
    axes.vlines(stated, low, high, color="0.15", linewidth=1)
    axes.plot(stated, seen, "o-", color="0.15", markersize=4)
    axes.set(xlabel="predicted probability", ylabel="share positive")


def _decision_curve(sample: Sample, observed: Array, probability: Array, axes: "Axes") -> None:
    limits = np.linspace(0.02, 0.95, 32)
    if_treated = [np.where(observed == 1, 1, -limit / (1 - limit)) for limit in limits]
    net_benefit = [sample.mean(each * (probability >= limit)) for each, limit in zip(if_treated, limits, strict=True)]
    value, low, high = np.transpose(list(map(interval, net_benefit)))
    axes.fill_between(limits, low, high, color="0.15", alpha=0.15, linewidth=0)
    axes.plot(limits, value, color="0.15", label="by the model")
    axes.plot(limits, np.mean(if_treated, axis=1), linestyle="--", label="treat all", **GUIDE)
    axes.axhline(0, linestyle=":", label="treat none", **GUIDE)
    axes.set(xlabel="threshold probability", ylabel="net benefit", ylim=(-0.05, observed.mean() + 0.05))
    axes.legend(fontsize=8)
