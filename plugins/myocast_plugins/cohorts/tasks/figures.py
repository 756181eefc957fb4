"""The figures of a training report."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from myocast.contracts import Picture
from myocast.reporting import panels
from myocast_plugins.cohorts.evaluation.comparison import BASELINE, THRESHOLD_RULE, Contest
from myocast_plugins.cohorts.evaluation.cross_validation import ABLATION, STUDY
from myocast_plugins.cohorts.evaluation.scores import Entry, Truth, interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_POINTS = 5000
GUIDE = {"color": "0.45", "linewidth": 1}


def agreement(contest: Contest) -> Picture:
    draw = {"Measured against predicted": _scatter, "Bland-Altman": _bland_altman}
    caption = "Out-of-fold predictions. The limits of agreement and the bias have 95% intervals in grey."
    quadrants = " The dashed lines are the diagnosis's limit." * bool(contest.truth.target.diagnosis)
    return _row(
        {title: partial(panel, contest.truth, contest.entries[0]) for title, panel in draw.items()}, caption + quadrants
    )


def diagnosis(contest: Contest) -> Picture:
    draw: dict[str, Callable[[Axes], None]] = {"ROC": partial(_roc, contest)}
    caption = "Bands and whiskers are 95% intervals."
    for entry in [e for e in contest.entries if e.probabilities is not None and np.ptp(e.probabilities[:, 1])][:1]:
        draw["Calibration"] = partial(_calibration, contest.truth, entry)
        draw["Decision curve"] = partial(_decision_curve, contest.truth, entry)
        caption += f" The probabilities are those of {entry.name}."
    return _row(draw, caption)


def ranking(scores: pd.DataFrame, caption: str) -> Picture:
    """Of one metric's rows of a score table."""

    def draw(axes: "Axes", metric: str) -> None:
        places = np.arange(len(scores))
        colours = ["C1" if role == STUDY else "0.5" if role == BASELINE else "C0" for role in scores["role"]]
        axes.hlines(places, scores["lower"], scores["upper"], colors=colours)
        axes.scatter(scores["value"], places, c=colours)
        axes.set_yticks(places, scores["model"])
        axes.set(xlabel=f"{metric}, with its 95% interval", ylim=(len(scores) - 0.5, -0.5))

    picture = panels(draw, [scores["metric"].iloc[0]], caption)
    return Picture(picture.draw, caption, (7.5, 0.8 + 0.28 * len(scores)))


def _row(draw: dict[str, Callable[["Axes"], None]], caption: str) -> Picture:
    def titled(axes: "Axes", title: str) -> None:
        draw[title](axes)
        axes.set_title(title)

    return panels(titled, list(draw), caption, columns=max(len(draw), 2))


def _dots(axes: "Axes", x: np.ndarray, y: np.ndarray) -> None:
    step = 1 + len(x) // MOST_POINTS
    axes.scatter(x[::step], y[::step], s=14 if len(x) < 500 else 5, alpha=0.55 if len(x) < 500 else 0.3, linewidths=0)


def _scatter(truth: Truth, entry: Entry, axes: "Axes") -> None:
    assert entry.value is not None
    _dots(axes, truth.values, entry.value)
    ends = [min(truth.values.min(), entry.value.min()), max(truth.values.max(), entry.value.max())]
    axes.plot(ends, ends, **GUIDE)  # type: ignore[arg-type]
    if truth.target.diagnosis:
        for line in axes.axhline, axes.axvline:
            line(truth.target.condition()[1], color="C1", linestyle="--", linewidth=1)
    axes.set(xlabel=f"measured {truth.target.name}", ylabel=f"predicted {truth.target.name}")


def _bland_altman(truth: Truth, entry: Entry, axes: "Axes") -> None:
    assert entry.value is not None
    error = entry.value - truth.values
    _dots(axes, (entry.value + truth.values) / 2, error)
    bias = truth.mean(error, entry.known)
    spread = np.sqrt(np.maximum(truth.mean(error**2, entry.known) - bias**2, 0))
    for sds in (-1.96, 0, 1.96):
        value, low, high = interval(bias + sds * spread)
        axes.axhspan(low, high, color="0.5", alpha=0.18, linewidth=0)
        axes.axhline(value, color="0.3", linewidth=1, linestyle="--" if sds else "-")
    axes.set(xlabel="mean of the two", ylabel="predicted − measured")


def _roc(contest: Contest, axes: "Axes") -> None:
    truth, grid = contest.truth, np.linspace(0, 1, 101)
    shown = [e for e in contest.entries if e.role not in (ABLATION, THRESHOLD_RULE) and e.known.any()]
    for entry in [e for e in shown if e.suspicion is not None and np.ptp(e.suspicion[e.known])][:7]:
        curves = truth.roc(entry.suspicion, truth.classes == 1, entry.known)  # type: ignore[arg-type]
        axes.plot(*next(curves), label=entry.name, linewidth=1.3)
        if entry is contest.entries[0]:
            band = np.nanquantile([np.interp(grid, *curve) for curve in curves], [0.025, 0.975], axis=0)
            axes.fill_between(grid, *band, alpha=0.15, linewidth=0)
    axes.plot([0, 1], [0, 1], **GUIDE)  # type: ignore[arg-type]
    axes.set(xlabel="1 − specificity", ylabel="sensitivity")


def _calibration(truth: Truth, entry: Entry, axes: "Axes") -> None:
    assert entry.suspicion is not None and truth.classes is not None
    count = int(np.clip(len(entry.suspicion) // 30, 3, 10))
    bins = np.searchsorted(np.quantile(entry.suspicion, np.arange(1, count) / count), entry.suspicion)
    stated = [entry.suspicion[bins == place].mean() for place in np.unique(bins)]
    seen, low, high = np.transpose([interval(truth.mean(truth.classes, bins == place)) for place in np.unique(bins)])
    axes.plot([0, 1], [0, 1], **GUIDE)  # type: ignore[arg-type]
    axes.vlines(stated, low, high, color="0.15", linewidth=1)
    axes.plot(stated, seen, "o-", color="0.15", markersize=4)
    axes.set(xlabel="predicted probability", ylabel="share positive")


def _decision_curve(truth: Truth, entry: Entry, axes: "Axes") -> None:
    assert entry.suspicion is not None and truth.classes is not None
    limits = np.linspace(0.02, 0.95, 32)
    gains = [np.where(truth.classes == 1, 1, -limit / (1 - limit)) for limit in limits]
    benefit = [
        truth.mean(gain * (entry.suspicion >= limit), entry.known) for gain, limit in zip(gains, limits, strict=True)
    ]
    value, low, high = np.transpose(list(map(interval, benefit)))
    axes.fill_between(limits, low, high, color="0.15", alpha=0.15, linewidth=0)
    axes.plot(limits, value, color="0.15", label="by the model")
    axes.plot(limits, np.mean(gains, axis=1), linestyle="--", label="treat all", **GUIDE)  # type: ignore[arg-type]
    axes.axhline(0, linestyle=":", label="treat none", **GUIDE)  # type: ignore[arg-type]
    axes.set(xlabel="threshold probability", ylabel="net benefit", ylim=(-0.05, truth.classes.mean() + 0.05))
    axes.legend(fontsize=8)
