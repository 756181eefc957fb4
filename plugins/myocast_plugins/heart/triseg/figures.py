"""Loops, the Wiggers diagram, growth curves and the bull's-eye."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from myocast import names, reporting
from myocast.contracts import OK, Picture
from myocast.errors import NoResult
from myocast_plugins.calibration.report.pictures import bands, fans
from myocast_plugins.heart.triseg.anatomy import Anatomy
from myocast_plugins.heart.triseg.heart import Heart
from myocast_plugins.heart.triseg.tracing import TRACE_SAMPLES, cycles, traces

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_LOOPS = 60
MOST_DAYS = 5
AHA_RINGS = {16: (6, 6, 4), 17: (6, 6, 4, 1)}  # from the base to the apex
AHA_SEPTUM = ["p2", "p3", "p8", "p9", "p14"]


def _title(day: float | None) -> str:
    return "baseline" if day is None else f"day {day:g}"


def _few(days: Sequence[float], most: int) -> list[float]:
    return [days[place] for place in sorted(set(np.linspace(len(days) - 1, 0, most, dtype=int)))] if days else []


def _loops(heart: Heart, table: pd.DataFrame, days: Sequence[float], side: str) -> np.ndarray:
    """[volume or pressure, moment, sample, heart] of the hearts that ran, each loop closed."""
    beats = traces(heart, table.head(MOST_LOOPS), days, [f"V_{side}", f"p_{side}"])
    loops = beats.iloc[:, -2:].to_numpy().reshape(-1, len(days) + 1, TRACE_SAMPLES, 2)
    loops = loops[~np.isnan(loops[:, -1, 0, 0])]
    return np.concatenate([loops[:, :, -1:], loops], axis=2).transpose(3, 1, 2, 0)


def draws_loops(heart: Heart, table: pd.DataFrame, days: Sequence[float]) -> list[Picture]:
    shown = _few(days, 3)
    volume, pressure = _loops(heart, table, shown, "lv")
    titles = [_title(day) for day in (None, *shown)]

    def draw(axes: "Axes", title: str) -> None:
        v, p = volume[titles.index(title)], pressure[titles.index(title)]
        gaps = np.full((1, v.shape[1]), np.nan)  # all loops as one line, which draws faster
        axes.plot(np.vstack([v, gaps]).T.ravel(), np.vstack([p, gaps]).T.ravel(), color="C0", linewidth=0.5, alpha=0.45)
        corners = np.array([v.max(axis=0), v.min(axis=0), p.max(axis=0)])
        typical = np.argmin(
            (np.abs(corners - np.median(corners, axis=1)[:, None]).T / corners.mean(axis=1)).sum(axis=1)
        )
        axes.plot(v[:, typical], p[:, typical], color="black", linewidth=1.8)
        axes.set(title=title, xlabel="LV volume (mL)", xlim=(0, 1.05 * volume.max()), ylim=(0, 1.05 * pressure.max()))
        axes.set_ylabel("LV pressure (mmHg)" if title == titles[0] else "")

    caption = f"Pressure-volume loops of {volume.shape[-1]} draws. The black one is the most typical of that day."
    return [reporting.panels(draw, titles, caption, columns=max(len(titles), 3), aspect=1.1)] if volume.size else []


def segment_strains(heart: Heart, table: pd.DataFrame, days: Sequence[float]) -> list[Picture]:
    """The strain of each LV segment on the last day, for a heart in the AHA segments."""
    patches = sorted([*heart.anatomy.patches("lfw"), *heart.anatomy.patches("sw")], key=lambda patch: int(patch[1:]))
    if not _are_aha_segments(heart.anatomy, patches):
        return []
    periods, strains = cycles(heart, table.head(MOST_LOOPS), [f"strain_{p}" for p in patches], max(days, default=None))
    if not (ran := np.isfinite(strains).all(axis=(1, 2))).any():
        return []
    time = np.linspace(0, np.median(periods[ran]), TRACE_SAMPLES + 1)
    low, median, high = 100 * np.quantile(strains[ran], [0.05, 0.5, 0.95], axis=0)

    def draw(axes: "Axes", patch: str) -> None:
        place, wall = patches.index(patch), "septum" if patch in AHA_SEPTUM else "free wall"
        axes.axhline(0, color="0.8", linewidth=0.8)
        axes.fill_between(time, low[place], high[place], alpha=0.3, linewidth=0)
        axes.plot(time, median[place])
        axes.set(title=f"{patch}, {wall}", ylim=(low.min() - 1, high.max() + 1))

    caption = f"Strain from end diastole (%) over time (ms), {_title(max(days, default=None))}: median and 90% band."
    return reporting.panel_pages(draw, patches, caption, columns=4, aspect=0.7)


def overview(heart: Heart, table: pd.DataFrame, days: Sequence[float], curve_days: Sequence[float]) -> Picture:
    """Loops and growth curves of the first rows, and the first heart's last beat in detail."""
    table = table.head(MOST_LOOPS)
    shown = _few(days, MOST_DAYS)
    growth = {"LVEDV": "LVEDV (mL)", "LVM": "LV mass (g)", "LVEF": "LVEF"} if curve_days else {}
    courses = heart.simulate(table, names.on_days(growth or ["LVEDV"], sorted({*curve_days, *days})))
    ran = (courses["status"] == OK).to_numpy()
    if not ran.any():
        raise NoResult("There is nothing to plot, as no heart ran.")
    first = table[ran].head(1)
    patches = [patch for patch, wall in heart.anatomy.places().items() if wall in ("lfw", "sw")]
    eyes = {"strain": "strain", "work": "work (kPa)"} | ({"theta_f": "growth in area"} if growth else {})
    eyes = eyes if len(patches) > 2 else {}
    rows = 2 + bool(growth) + bool(eyes)

    def draw(figure: "Figure") -> None:
        parts: Any = iter(figure.subfigures(rows))  # type: ignore[arg-type]
        for axes, side in zip(next(parts).subplots(1, 3), ("lv", "rv", "la"), strict=True):
            volume, pressure = _loops(heart, table, shown, side)
            for moment, day in enumerate([None, *shown]):
                axes.plot(
                    volume[moment], pressure[moment], color=f"C{moment}", linewidth=1.5 if len(table) == 1 else 0.5
                )
                axes.plot([], color=f"C{moment}", label=_title(day))
            axes.set(xlabel=f"{side.upper()} volume (mL)", ylabel="pressure (mmHg)")
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
        _wiggers(next(parts), traces(heart, first, shown[-1:]).tail(TRACE_SAMPLES), _title(max(days, default=None)))
        if growth:
            fans({"median": bands(courses[ran])}, pd.DataFrame(), growth, "").draw(growth_part := next(parts))
            growth_part.legends.clear()
        if eyes:
            part = next(parts)
            patches.sort(key=lambda patch: int(patch[1:]))
            for place, (name, label) in enumerate(eyes.items(), 1):
                outputs = [names.join(f"{name}_{patch}", max(days, default=None)) for patch in patches]
                values = heart.simulate(first, outputs)[outputs].to_numpy()[0]
                if _are_aha_segments(heart.anatomy, patches):
                    _bulls_eye(part.add_subplot(1, len(eyes), place, projection="polar"), patches, values, label)
                else:
                    _patch_bars(part.add_subplot(1, len(eyes), place), heart.anatomy, patches, values, label)

    return Picture(draw, "", (11, 3.1 * rows))


def _wiggers(part: Any, beat: pd.DataFrame, title: str) -> None:
    rows = {
        "pressure (mmHg)": {"p_lv": "LV", "p_as": "artery", "p_la": "LA"},
        "volume (mL)": {"V_lv": "LV", "V_la": "LA"},
        "flow (mL/s)": {"q_av": "aortic", "q_mv": "mitral"},
    }
    stack = part.subplots(3, sharex=True, height_ratios=[2, 1, 1])
    for axes, (label, lines) in zip(stack, rows.items(), strict=True):
        for signal, name in lines.items():
            axes.plot(beat["time"], beat[signal], label=name)
        axes.set_ylabel(label.replace(" ", "\n"))
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1.15), labelspacing=0.2)
    stack[0].set_title(f"One beat, {title}")
    stack[-1].set_xlabel("time (ms)")


def _are_aha_segments(anatomy: Anatomy, patches: Sequence[str]) -> bool:
    numbered_first = list(patches) == [f"p{number + 1}" for number in range(len(patches))]
    return len(patches) in AHA_RINGS and numbered_first and anatomy.patches("sw") == AHA_SEPTUM


def _patch_bars(axes: "Axes", anatomy: Anatomy, patches: Sequence[str], values: np.ndarray, label: str) -> None:
    """For patches that have no known place in their wall."""
    for wall, name in ("lfw", "free wall"), ("sw", "septum"):
        own = np.isin(patches, anatomy.patches(wall))
        axes.bar([int(patch[1:]) for patch in np.array(patches)[own]], values[own], label=name)
    axes.locator_params(axis="x", integer=True)
    axes.set(title=label, xlabel="patch")
    axes.legend()


def _bulls_eye(axes: Any, patches: Sequence[str], values: np.ndarray, label: str) -> None:
    """The AHA layout, with the anterior wall on top and the septum on the left."""
    rings = AHA_RINGS[len(patches)]
    cells = [(ring, 2 * np.pi / count, place) for ring, count in enumerate(rings) for place in range(count)]
    ring, width, place = np.array(cells).T
    angle, inner = np.pi / 2 + width * place, len(rings) - 1 - ring
    spread = max(np.ptp(values), 0.02 * np.abs(values).max(), 1e-9)  # equal patches must not show their rounding
    scale = axes.scatter([], [], c=[], cmap="viridis", vmin=values.min(), vmax=values.min() + spread)
    axes.bar(angle, 1, width, inner, color=scale.to_rgba(values), edgecolor="white")
    text = partial(axes.text, ha="center", va="center", fontsize=8)
    for patch, value, at, radius in zip(patches, values, angle, inner + 0.6, strict=True):
        text(at, radius, patch[1:], color="black" if value - values.min() > 0.6 * spread else "white")
    axes.set_axis_off()
    axes.set_title(label)
    axes.figure.colorbar(scale, ax=axes, shrink=0.7)
