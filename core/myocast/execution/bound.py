"""A simulator with its fixed parameters: checks the names and values that go in."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from attrs import frozen

from myocast import names
from myocast.components.choosing import Choice, choose
from myocast.contracts import Quantity, Simulator
from myocast.contracts.simulator import look_up
from myocast.errors import InputError, located
from myocast.tables.frames import frame

RESERVED = ("status", "verified", "draw", "scenario")


@frozen
class Model:
    choice: Choice[Simulator]
    fixed: Mapping[str, float]

    @classmethod
    def from_table(cls, table: Mapping[str, Any], folder: Path, saved_format: int | None = None) -> "Model":
        """From a study's [simulator] table, whose `set` is the core's."""
        given = dict(table)
        fixed = given.pop("set", None) or {}
        model = cls(choose(Simulator, given, folder, "triseg", saved_format), {})
        with located("set"):
            return cls(model.choice, model.settings(fixed))

    @property
    def simulator(self) -> Simulator:
        return self.choice.component

    def resolved(self) -> dict[str, Any]:
        return self.choice.resolved() | {"set": dict(self.fixed)}

    def parameter(self, name: str) -> tuple[str, Quantity]:
        if name in RESERVED:
            raise InputError(f"a parameter cannot be called {name!r}, which is a column of the results")
        return look_up("parameter", name, self.simulator.parameters())

    def output(self, name: str) -> tuple[str, Quantity]:
        return look_up("output", name, self.simulator.outputs())

    def free_parameters(self, given: Iterable[str]) -> list[str]:
        """The canonical names of parameters that differ from row to row."""
        free = names.distinct(self.parameter(str(name))[0] for name in given)
        for name in free:
            if name in self.fixed:
                raise InputError(f"{name} is also fixed with `set`. Give it in one place")
        return free

    def settings(self, given: Mapping[str, Any]) -> dict[str, float]:
        """Checked values by canonical name."""
        if not isinstance(given, Mapping):
            raise InputError(f"expected a table of names and numbers, but found {given!r}")
        values = [self.value(str(name), value) for name, value in given.items()]
        return dict(zip(names.distinct(self.parameter(str(name))[0] for name in given), values, strict=True))

    def value(self, name: str, given: Any) -> float:
        quantity = self.parameter(name)[1]
        try:
            value = float(given)
        except (TypeError, ValueError):
            raise InputError(f"{name} is {given!r}, but must be a number") from None
        if not quantity.allows(value):
            raise InputError(f"{name} is {value:g}, but must be {quantity.allowed}")
        is_whole = re.fullmatch(r"[-+]?\d{1,15}", str(given).strip())
        return int(value) if is_whole and self.simulator.keeps_whole_numbers else value

    def complete(self, table: pd.DataFrame, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """The table with the fixed parameters added. `columns` renames its own."""
        values = np.empty((len(table), table.shape[1] + len(self.fixed)), order="F")
        values[:, : table.shape[1]] = table.to_numpy(float)
        values[:, table.shape[1] :] = list(self.fixed.values())
        completed = frame(values, [*(table.columns.tolist() if columns is None else columns), *self.fixed])
        whole = {name: int for name, value in self.fixed.items() if isinstance(value, int)}
        return completed.astype(whole) if whole else completed
