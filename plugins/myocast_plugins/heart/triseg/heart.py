"""A heart model ready to run: a preset with the study's choices, between tables and the kernel."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from attrs import frozen

import myocast_kernels as kernel
from myocast import names
from myocast.components import UserFunction
from myocast.tables import frame
from myocast_plugins.heart.triseg import activation
from myocast_plugins.heart.triseg.anatomy import Anatomy
from myocast_plugins.heart.triseg.beat import PERCENTS, Beat, Periods
from myocast_plugins.heart.triseg.laws import LAWS, python_law
from myocast_plugins.heart.triseg.outputs import outputs_of
from myocast_plugins.heart.triseg.parameters import GROWTH
from myocast_plugins.heart.triseg.preset import Preset
from myocast_plugins.heart.triseg.schedule import Layer, Rows, Schedule

FITTED_LAW = "transverse"
CHAMBERS = ("left atrium", "left ventricle", "right atrium", "right ventricle")


@frozen(eq=False)
class Heart:
    preset: Preset
    anatomy: Anatomy
    law: str
    custom_law: UserFunction | None
    law_parameters: Mapping[str, float]
    growing_walls: tuple[str, ...]
    ramp: tuple[str, ...]
    refine: float
    scenario: Mapping[str, float]

    @cached_property
    def growing(self) -> list[str]:
        return list(self.anatomy.places(self.growing_walls))

    @cached_property
    def fitted_constants(self) -> Mapping[str, Sequence[float]]:
        """The preset's draws. They were fitted with one law, and say nothing of another."""
        return self.preset.draws if self.law == FITTED_LAW and not self.custom_law else {}

    def schedule(self, with_days: bool) -> Schedule:
        extras = {**activation.defaults(self.anatomy), **self.law_parameters}
        return self.preset.schedule(self.anatomy, tuple(extras.items()), with_days)

    def layers(self, table: pd.DataFrame) -> list[Layer]:
        columns = dict(zip(table.columns.tolist(), table.to_numpy(float).T, strict=True))
        return [Layer(columns, self.ramp), Layer(self.scenario, self.ramp)]

    def simulated_days(self, days: Sequence[float]) -> Sequence[float]:
        """The days to `run`, so that its last moments are the baseline and these `days`."""
        return days

    def rows(self, table: pd.DataFrame, days: Sequence[float]) -> tuple[Schedule, list[float], Rows, Rows]:
        schedule, layers = self.schedule(bool(days)), self.layers(table)
        knots = schedule.knots(layers, max(days, default=None))
        return schedule, knots, *schedule.rows(layers, len(table), knots)

    def run(self, table: pd.DataFrame, days: Sequence[float], beat: Beat, samples: int) -> kernel.Result:
        """Take the readings that `beat` has been asked for, and give it the result."""
        schedule, knots, starts, ends = self.rows(table, days)
        starts, ends = (activation.activated(self.anatomy, schedule.slots, rows) for rows in (starts, ends))
        beat.periods = Periods(schedule.slots, knots, days, starts, ends)
        numbers = {patch: number for number, patch in enumerate(self.anatomy.places())}

        def numbered(signal: str) -> str:
            quantity, _, patch = signal.partition("_")
            return f"{quantity}_{numbers[patch]}" if quantity in ("stretch", "stress") else signal

        law: kernel.Law | kernel.PythonLaw = LAWS[self.law]
        if self.custom_law:
            slots = {name: schedule.slots[name] for name in (*GROWTH, *self.law_parameters)}
            law = python_law(self.custom_law.load(), slots)
        beat.bsa = starts[:, :1, schedule.slots["bsa"]]
        beat.long_axis_share = starts[:, :1, schedule.slots["long_axis_share"]]
        beat.result = kernel.simulate(
            starts,
            ends,
            knots,
            days,
            patch_counts=[len(self.anatomy.patches(wall)) for wall in kernel.WALLS],
            growing=[numbers[patch] for patch in self.growing],
            law=law,
            probes=[(numbered(signal), reduction) for signal, reduction in beat.probes],
            traced=[numbered(signal) for signal in beat.traced],
            samples=samples,
            refine=self.refine,
        )
        return beat.result

    def simulate(self, table: pd.DataFrame, outputs: Sequence[str]) -> pd.DataFrame:
        known = outputs_of(self.anatomy)
        formulas = {base: output.formula for base in names.bases_of(outputs) if (output := known.find(base))}
        days = names.days_of(outputs)
        beat = Beat(self.growing)
        for formula in formulas.values():
            formula(beat)
        result = self.run(table, days, beat, PERCENTS)

        with np.errstate(all="ignore"):
            courses = {base: formula(beat) for base, formula in formulas.items()}
        moments = {day: moment for moment, day in enumerate([None, *days])}
        values = np.empty((len(table), len(outputs)), order="F")
        for column, (base, day) in enumerate(map(names.split, outputs)):
            values[:, column] = courses[base][:, moments[day]]
        values[np.isnan(result.heart[:, [moments[names.split(name)[1]] for name in outputs], 0])] = np.nan
        return frame(values, outputs, _statuses(result))


def _statuses(result: kernel.Result) -> np.ndarray:
    statuses = np.array(kernel.STATUSES, object)[result.status]
    for row in np.flatnonzero(~np.isnan(result.failed_day)):
        chamber = f"{CHAMBERS[result.failed_chamber[row]]}, " if result.failed_chamber[row] >= 0 else ""
        statuses[row] += f": {chamber}on day {result.failed_day[row]:.4g}"
    return statuses
