"""Scenarios: named settings that take effect from a day on."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from attrs import frozen
from numpy.typing import NDArray

from myocast import names
from myocast.contracts import Quantity, Simulator
from myocast.errors import InputError, located
from myocast.execution import BoundSimulator, Expression, Settings, evaluated_settings

UNCHANGED = "unchanged"
DRAWS_FOR_CAVEATS = 256
Scenarios = Iterable[str] | Mapping[str, Mapping[str, float | str]]
NamedSettings = tuple[str, Mapping[str, float | str]]


@frozen
class Scenario:
    settings: Settings
    values: Mapping[str, Any]  # of the settings: a number, or an array with one for each draw
    simulator: Simulator  # which, with these inputs, gives the scenario's outputs
    inputs: pd.DataFrame

    def parameter_values(self, name: str) -> Any:
        """A parameter's value under the scenario: a number, or an array with one for each draw."""
        return self.values[name] if name in self.values else self.simulator.parameter_values(self.inputs, name)


def named_settings(given: Scenarios) -> Iterable[NamedSettings]:
    """From a mapping, or from texts like "repair:rmvb@30=inf"."""
    listed = [given] if isinstance(given, str) else given
    return listed.items() if isinstance(listed, Mapping) else map(_parse, listed)


def read_scenarios(given: Iterable[NamedSettings], bound: BoundSimulator, inputs: pd.DataFrame) -> dict[str, Scenario]:
    """The scenarios for these inputs, after `unchanged`."""
    scenarios = {UNCHANGED: _scenario({}, bound, inputs)}
    for name, settings in given:
        with located(f"scenario {name!r}"):
            if name in scenarios:
                raise InputError("that name is taken")
            if not re.fullmatch(r"\w.{0,63}", name) or not settings:
                raise InputError("it needs settings, and a name of up to 64 characters that starts with a letter")
            scenarios[name] = _scenario(_dated(bound.read_settings(settings), bound.simulator), bound, inputs)
    return scenarios


def _scenario(settings: Settings, bound: BoundSimulator, inputs: pd.DataFrame) -> Scenario:
    values = _values(settings, bound.simulator, inputs)
    relative = [name for name, setting in settings.items() if isinstance(setting, Expression)]
    for name in relative:
        quantity = bound.parameter(name)[1]
        if (wrong := ~quantity.allows(values[name])).any():
            raise InputError(
                f"{name} would be {values[name][np.argmax(wrong)]:g} in a draw, but must be {quantity.allowed}"
            )
    simulator, changed = bound.simulator.intervene(inputs, values)
    if relative and simulator is not bound.simulator:
        return Scenario(settings, values, _BatchByBatch(bound.simulator, settings, simulator), inputs)
    return Scenario(settings, values, simulator, changed)


def _values(settings: Settings, simulator: Simulator, inputs: pd.DataFrame) -> dict[str, Any]:
    def value_of(name: str, so_far: Mapping[str, Any]) -> Any:
        return Scenario(settings, so_far, *simulator.intervene(inputs, dict(so_far))).parameter_values(name)

    return evaluated_settings(settings, len(inputs), value_of)


@frozen
class _BatchByBatch(Simulator):
    """A relative scenario for a simulator that keeps a scenario in itself, and not in the table.

    Its values belong to particular rows, so the scenario is applied anew to each batch.
    """

    original: Simulator
    settings: Settings
    changed: Simulator  # for all rows; it answers whatever does not depend on them

    def _applied(self, table: pd.DataFrame) -> tuple[Simulator, pd.DataFrame]:
        return self.original.intervene(table, _values(self.settings, self.original, table))

    def simulate(self, table: pd.DataFrame, outputs: Sequence[str]) -> pd.DataFrame:
        simulator, table = self._applied(table)
        return simulator.simulate(table, outputs)

    def parameter_values(self, table: pd.DataFrame, name: str) -> NDArray[np.float64]:
        simulator, table = self._applied(table)
        return simulator.parameter_values(table, name)

    def caveats(self, table: pd.DataFrame, days: Sequence[float], calibrated: Collection[str]) -> list[str]:
        simulator, table = self._applied(table.head(DRAWS_FOR_CAVEATS))
        return simulator.caveats(table, days, calibrated)

    def parameters(self) -> Mapping[str, Quantity] | None:
        return self.changed.parameters()

    def outputs(self) -> Mapping[str, Quantity] | None:
        return self.changed.outputs()

    @property
    def threadsafe(self) -> bool:
        return self.changed.threadsafe

    def stop(self) -> None:
        self.original.stop()

    def batch_rows(self, parameters: Sequence[str], outputs: Sequence[str]) -> int:
        return self.changed.batch_rows(parameters, outputs)

    def takes_days(self, parameter: str) -> bool:
        return self.changed.takes_days(parameter)

    def curve_days(self, parameters: Sequence[str], last_day: float) -> Sequence[float]:
        return self.changed.curve_days(parameters, last_day)


def _parse(text: str) -> tuple[str, dict[str, str]]:
    name, _, rest = text.rpartition(":")
    pairs = [setting.split("=") for setting in rest.split(",")]
    if not name or any(len(pair) != 2 for pair in pairs):
        raise InputError(f"the scenario {text!r} must look like 'repair:rmvb@30=inf,ras@30=2'")
    keys = [key.strip() for key, _ in pairs]  # a day may still be a sweep's placeholder
    if repeated := [key for key in keys if keys.count(key) > 1]:
        raise InputError(f"{repeated[0]!r} is given twice")
    return name.strip(), {key: value for key, (_, value) in zip(keys, pairs, strict=True)}


def _dated(settings: Settings, simulator: Simulator) -> Settings:
    """An undated setting starts on the scenario's first day, so that it cannot change the baseline."""
    first = min(names.days_of(settings), default=0)
    dated = [names.join(name, first) if "@" not in name and simulator.takes_days(name) else name for name in settings]
    if names.days_of(settings) and (undated := [name for name in dated if "@" not in name]):
        raise InputError(f"{undated[0]} has no day, so it would change the days before {first:g} too. Give it one")
    return dict(zip(names.distinct(dated), settings.values(), strict=True))


def first_day(settings: Settings) -> float | None:
    """The day before which the scenario is `unchanged`; None if it has an undated setting, or none at all."""
    return min(names.days_of(settings)) if settings and all("@" in name for name in settings) else None
