"""A view says how `myocast explore` presents one simulator. It holds plain data, and knows no browser."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from myocast import names
from myocast.contracts.simulator import Quantity, Simulator

MOST_DECLARED = 40  # controls, readings or charts that are made from a simulator's declarations


class Control(NamedTuple):
    """A slider, in the unit that its user thinks in.

    Attributes
    ----------
    label, group, unit : the words beside it. Labels differ within a view.
    low, high, step, start : its scale, and where it starts.
    settings : from its value and a day (None is the baseline) to settings, such as {"rate@30": 0.2}.
    hint : a few words under it, such as the usual range.
    """

    label: str
    group: str
    unit: str
    low: float
    high: float
    step: float
    start: float
    settings: Callable[[float, float | None], Mapping[str, float | str]]
    hint: str = ""


class Case(NamedTuple):
    """One click that sets the controls with these labels to these `values`, and shows `day`. The rest are reset."""

    title: str
    values: Mapping[str, float]
    day: float = 0


class Event(NamedTuple):
    """The change with this `label`, to this `value` on this `day`, in the `scenarios` with these letters."""

    label: str
    value: float
    day: float
    scenarios: str = "A"


class Reading(NamedTuple):
    """An `output` as a table shows it: times `factor`, to `decimals` places, beside its `usual` range in that unit."""

    output: str
    label: str
    group: str = "Outputs"
    unit: str = ""
    factor: float = 1
    decimals: int | None = None
    usual: tuple[float, float] = (-math.inf, math.inf)


class Line(NamedTuple):
    """A curve through the points `x`, `y`, each of shape (points,).

    Lines with one `style` look alike, and the first of them is labelled. `band` is a lower and an upper edge, and with
    `marks` the points are not joined and the band is drawn as error bars.
    """

    label: str
    x: ArrayLike
    y: ArrayLike
    style: int = 0
    band: tuple[ArrayLike, ArrayLike] | None = None
    marks: bool = False


class Chart(NamedTuple):
    """Lines on one pair of axes. The axes also reach the values in `x_reaches` and `y_reaches`, which steadies them."""

    title: str
    x_label: str
    y_label: str
    lines: Sequence[Line]
    x_reaches: Sequence[float] = ()
    y_reaches: Sequence[float] = ()


class Outline(NamedTuple):
    """A filled polygon that moves. `points` has shape (frames, corners, 2), and its label stays at `label_at`."""

    points: ArrayLike
    fill: Literal["solid", "light", "lighter"] = "solid"
    label: str = ""
    label_at: tuple[float, float] = (0, 0)


class Drawing(NamedTuple):
    """Outlines, drawn to scale in `unit`, whose frames repeat every `seconds`. It is at least `span` units wide."""

    title: str
    outlines: Sequence[Outline]
    seconds: float
    unit: str
    span: float = 0


class Field(NamedTuple):
    """A box of a form, which fills one `column` of a table.

    It takes a number from `low` to `high` in `unit`, which is divided by `factor`. If it has a `pattern`, it takes
    text that matches that regular expression instead, in upper or lower case, and `unit` says what to type.
    """

    column: str
    label: str
    unit: str = ""
    low: float = -math.inf
    high: float = math.inf
    factor: float = 1
    pattern: str | None = None


class Form(NamedTuple):
    """Measurements that a user types in, a row for each report, for a featurizer that can save its fit as a run.

    Attributes
    ----------
    featurizer : its name.
    fields : the boxes of one report.
    example : a simulated subject's table, as the text of a CSV file.
    estimates : from the last row that the featurizer returns to the table that is shown.
    options : from the typed table to the featurizer's options.
    events : from the typed table to the time line that the subject's forecast starts with.
    """

    featurizer: str
    fields: Sequence[Field]
    example: str
    estimates: Callable[["pd.Series[Any]"], pd.DataFrame]
    options: Callable[[pd.DataFrame], Mapping[str, Any]] = lambda table: {}
    events: Callable[[pd.DataFrame], Sequence[Event]] = lambda table: ()


class View:
    """How the simulator NAME is presented, if the view is named `NAME-view`. Override any of the methods.

    By default, everything is made from the simulator's declared parameters, its outputs and its traces. In each
    method, `row` is a table with one row of the parameters that are given, and may have no columns.
    """

    def titles(self) -> tuple[str, str, str]:
        """Of the three pages: one simulation, the course over time, and the form."""
        return "One run", "Over time", "One subject"

    def variants(self, over_time: bool) -> Mapping[str, Mapping[str, Any]]:
        """Sets of the simulator's options to choose from, by label. The first is the default of that page."""
        return {}

    def controls(self, simulator: Simulator, row: pd.DataFrame) -> Sequence[Control]:
        """The sliders of the first page. Only those that have been moved from their start set anything."""
        declared = simulator.parameters() or dict.fromkeys(names.bases_of(row.columns), Quantity())
        starts = {name: float(simulator.parameter_values(row, name)[0]) for name in list(declared)[:MOST_DECLARED]}
        return [_control(name, declared[name], start) for name, start in starts.items() if math.isfinite(start)]

    def cases(self, simulator: Simulator) -> Sequence[Case]:
        """Named positions of the controls."""
        return []

    def last_day(self) -> float:
        """The last day that the first page can show, with its controls set from day 0. With 0 it has no days."""
        return 0

    def readings(self, simulator: Simulator) -> Sequence[Reading]:
        """The outputs to show."""
        declared = list((simulator.outputs() or {}).items())[:MOST_DECLARED]
        return [Reading(name, name, unit=quantity.unit) for name, quantity in declared]

    def figures(self, simulator: Simulator, row: pd.DataFrame, day: float | None) -> Sequence[Chart | Drawing]:
        """The pictures of one simulation, on `day` or at baseline. It is called at every move of a slider."""
        if type(simulator).traces is Simulator.traces:
            return []
        traces = simulator.traces(row, [] if day is None else [day])
        traces = traces[traces["day"].isna() if day is None else traces["day"] == day]
        signals = traces.columns.drop(["row", "day", "time"])[:MOST_DECLARED]
        return [Chart(name, "time", name, [Line(name, traces["time"], traces[name])]) for name in signals]

    def changes(self, simulator: Simulator, row: pd.DataFrame) -> Sequence[Control]:
        """What can be placed on a time line. A change applies its settings even at its start value."""
        return self.controls(simulator, row)

    def events(self, simulator: Simulator) -> Sequence[Event]:
        """The time line that the second page starts with, unless it shows a run."""
        return []

    def followed(self, simulator: Simulator) -> Sequence[str]:
        """The outputs that are first shown over time."""
        return [reading.output for reading in self.readings(simulator)[:4]]

    def observed(self, observations: pd.DataFrame) -> pd.DataFrame:
        """The points to draw for a run's `observations`, which have `mean` and `sd` by name.

        The result also has the columns `output` and `day`, which is NaN at baseline and may be negative.
        """
        split = [names.split(name) for name in observations.index]
        return observations.assign(output=[base for base, _ in split], day=np.array([day for _, day in split], float))

    def form(self) -> Form | None:
        """The third page, or None for none."""
        return None


def _control(name: str, quantity: Quantity, start: float) -> Control:
    """From a twentieth to three times the start, within what the parameter allows."""
    ends = sorted([start / 20, 3 * start]) if start else [-1, 1]
    low, high = (float(f"{end:.2g}") for end in np.clip(ends, quantity.low, quantity.high))
    low, high = max(min(low, start), quantity.low), min(max(high, start), quantity.high)
    step = 10.0 ** math.floor(math.log10((high - low or 1) / 100))
    return Control(name, "Parameters", quantity.unit, low, high, step, start, partial(_set, name), quantity.meaning)


def _set(name: str, value: float, day: float | None) -> dict[str, float]:
    return {names.join(name, day): value}
