"""What each feature contributes to a model's predictions, as a table and as figures."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from attrs import frozen

from myocast.contracts import Array, Picture, Section
from myocast.errors import InputError
from myocast.execution import progress, seeded
from myocast.reporting import cell_text
from myocast_plugins.cohorts.model.saved import Trained

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BASE = "(base)"
MOST_SHOWN = 12
ROWS_AT_ONCE = 20


@frozen
class Reasons:
    """For one output: a target's value, or the probability of one class."""

    name: str
    unit: str
    base: float
    contributions: pd.DataFrame  # by row and feature
    values: pd.DataFrame  # of the features, as numbers
    shown: pd.DataFrame  # and as the user wrote them


def explained(trained: Trained, rows: pd.DataFrame) -> list[Reasons]:
    explainer, found = trained.study.explainer().component, []
    known = trained.description.recipe.columns
    worded = [name for name, column in known.items() if column.levels or column.unit]
    with progress("Explaining", len(rows) * len(trained.models)) as update:
        for model in trained.models:
            target, features = model.coding.target, model.coding.features
            values, background = rows[features], trained.background[features]
            parts = []
            for start in range(0, len(rows), ROWS_AT_ONCE):
                some, rng = values[start : start + ROWS_AT_ONCE], seeded(trained.study.keys.seed, "explain")
                parts.append(explainer.contributions(model, some, background, rng))
                update(advance=len(some))
            contributions, bases = np.concatenate(parts), model(background).mean(axis=0)
            if contributions.shape != (*values.shape, len(bases)):
                raise InputError(f"the explainer must give [row, feature, output], not the shape {contributions.shape}")
            shown = values.assign(**{name: known[name].show(values[name]) for name in worded if name in values})
            several = len(target.classes) > 2
            for place in range(len(bases)) if several else [-1]:
                name = f"{target.name} = {target.classes[place]}" if several else target.name
                unit = f"probability of {target.event(place)}" if target.classes else target.name
                table = pd.DataFrame(contributions[:, :, place], rows.index, features)
                found.append(Reasons(name, unit, float(bases[place]), table, values, shown))
    return found


def contribution_table(reasons: Sequence[Reasons]) -> pd.DataFrame:
    parts = []
    for one in reasons:
        features = one.contributions.rename(columns={BASE: f"{BASE} column"})
        wide = pd.concat([pd.Series(one.base, features.index, name=BASE), features], axis=1)
        long = wide.rename_axis(index="row", columns="feature").stack().rename("contribution").reset_index()  # type: ignore[call-overload]
        parts.append(long.assign(target=one.name)[["row", "target", "feature", "contribution"]])
    return pd.concat(parts, ignore_index=True)


def cohort_sections(reasons: Sequence[Reasons]) -> list[Section]:
    caption = "A dot for each row, from a low value of the feature (blue) to a high one (red). Grey is missing."
    return [
        Section(
            f"What drives {one.name}",
            [Picture(partial(_swarm, one), caption, (8, 1.1 + 0.33 * min(one.values.shape[1], MOST_SHOWN)))],
        )
        for one in reasons
    ]


def _swarm(reasons: Reasons, figure: "Figure") -> None:
    sizes = reasons.contributions.abs().mean().nlargest(MOST_SHOWN)
    bars, dots = figure.subplots(1, 2, sharey=True, width_ratios=[1, 3])
    bars.barh(range(len(sizes)), sizes, color="0.6")
    bars.set_yticks(range(len(sizes)), sizes.index)
    bars.set(xlabel="mean size", ylim=(len(sizes) - 0.4, -0.6))
    jitter = np.random.default_rng(0).uniform(-0.3, 0.3, len(reasons.values))
    dots.axvline(0, color="0.5", linewidth=1)
    for place, name in enumerate(sizes.index):
        shares = reasons.values[name].rank(pct=True)
        colours = np.outer(1 - shares, [0, 0.45, 0.75]) + np.outer(shares, [0.85, 0.15, 0.1])
        dots.scatter(reasons.contributions[name], place + jitter, c=np.nan_to_num(colours, nan=0.7), s=9, linewidths=0)
    dots.set_xlabel(f"contribution to {reasons.unit}")


def waterfall(reasons: Reasons, row: int, today: tuple[float, float] | None) -> Picture:
    """From the base to the prediction. With the target's value `today` and its base, from that to the forecast."""
    steps: pd.Series[float] = reasons.contributions.loc[row].copy()  # type: ignore[assignment]
    start, first = reasons.base, {}
    if today:
        start, first = today[0], {"the cohort's usual change": reasons.base - today[1]}
        steps[reasons.name] -= today[0] - today[1]  # its effect on the change, not on the value
    top = steps.abs().nlargest(MOST_SHOWN - 2).index
    values = reasons.shown.loc[row]
    named = first | {f"{name} = {cell_text(values[name]) or 'missing'}": steps[name] for name in top}
    if len(steps) > len(top):
        named[f"{len(steps) - len(top)} other features"] = steps.drop(top).sum()
    sizes: Array = np.array(list(named.values()))
    ends = start + sizes.cumsum()

    def draw(figure: "Figure") -> None:
        axes = figure.add_subplot()
        bars = axes.barh(range(len(sizes)), sizes, left=ends - sizes, color=np.where(sizes > 0, "C1", "C0"))
        axes.bar_label(
            bars, [f"{size:+.2g}" if abs(size) < 10 else f"{size:+.0f}" for size in sizes], padding=3, fontsize=8
        )
        for value, label, style in (start, "today" if today else "base", ":"), (ends[-1], "prediction", "--"):
            axes.axvline(value, color="0.3", linewidth=1, linestyle=style, label=f"{label}: {cell_text(float(value))}")
        axes.set_yticks(range(len(sizes)), list(named))
        axes.use_sticky_edges = False
        axes.margins(x=0.15)
        axes.set(xlabel=reasons.unit, ylim=(len(sizes) - 0.4, -0.6))
        figure.legend(loc="outside upper right", ncols=2)

    what = "change in" if today else "predicted"
    caption = f"The reasons for the {what} {reasons.unit}. They are associations, not causes."
    return Picture(draw, caption, (8, 1.3 + 0.3 * len(sizes)))
