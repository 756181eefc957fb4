"""A simulator with a prior over patients, and how a table's columns measure them.

`twin` fits it to each patient, and `simulated-patients` draws from it.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from attrs import Factory, frozen
from scipy.special import ndtr

from myocast import InputError, units
from myocast.contracts import OK, Box, Quantity, Range
from myocast.contracts.problem import Array
from myocast.errors import NoResult, located
from myocast.model import Model, failure_counts, run_here
from myocast.options import option
from myocast.tables import find_column, has_column
from myocast_plugins.population import adults

ERROR = re.compile(r"(?:([\d.]+) *%)? *\+? *([\d.]+(?:e-?\d+)?)?")
OTHER_ERROR = "10%"
HUMAN_PRESETS = ("human", "human-16")


@frozen
class Population:
    preset: str = option("human", help="of triseg; the default priors are for adults", file=True)
    set: dict[str, float] = option(Factory(dict), help="parameters to fix, such as the growth law's")
    vary: dict[str, Any] = option(Factory(dict), help="priors as in a stage, added to the defaults or in their place")
    typical: dict[str, tuple[float, float]] | None = option(
        None, help="a mean and SD for outputs, as part of the prior"
    )
    columns: dict[str, str] = option(Factory(dict), help='for an output or a parameter, its column; "" is none')
    units: dict[str, str | float] = option(Factory(dict), help='for an output or a parameter, as in { LVEDV = "mm3" }')
    errors: dict[str, float | str] = option(Factory(dict), help='for an output, its SD, as in 5, "8%" or "8% + 3"')
    simulator: dict[str, Any] = option(
        Factory(dict), help="another simulator's `use` and options", file=True, code=True
    )

    @cached_property
    def is_heart(self) -> bool:
        return self.simulator.get("use", "triseg") == "triseg"

    @cached_property
    def is_adult(self) -> bool:
        preset = self.simulator_table.get("preset", "")
        return self.is_heart and (preset in HUMAN_PRESETS or bool(Path(preset).suffix))

    @cached_property
    def simulator_table(self) -> dict[str, Any]:
        table: dict[str, Any] = ({"preset": self.preset} if self.is_heart else {}) | self.simulator
        return table | {"set": {**table.get("set", {}), **self.set}}

    @cached_property
    def model(self) -> Model:
        return Model.from_table(self.simulator_table, Path())

    @cached_property
    def box(self) -> Box:
        defaults = {
            name: span for name, span in adults.PRIORS.items() if self.is_adult and name not in self.model.fixed
        }
        with located("vary"):
            own = dict(zip(self.model.free_parameters(self.vary), self.vary.values(), strict=True))
            if not defaults | own:
                raise InputError("the default priors are for human hearts. Give each parameter's range")
            box = Box()
            for name, given in (defaults | own).items():
                with located(name):
                    box[name] = Range.read(given)
        return box

    @cached_property
    def soft_limits(self) -> dict[str, tuple[float, float]]:
        given = (adults.TYPICAL if self.is_adult else {}) if self.typical is None else self.typical
        if not all(sd > 0 for _, sd in given.values()):
            raise InputError("typical: each SD must be positive")
        return {self.model.output(name)[0]: pair for name, pair in given.items()}

    def parameters(self, scores: Array) -> pd.DataFrame:
        """From points that are standard normal under the parameters' priors."""
        shares = ndtr(scores).T
        return pd.DataFrame(
            {name: span.from_unit(span.quantile(p)) for (name, span), p in zip(self.box.items(), shares, strict=True)}
        )

    def simulate(self, parameters: pd.DataFrame, outputs: Sequence[str]) -> pd.DataFrame:
        return run_here(self.model.simulator, self.model.complete(parameters), outputs)[[*outputs, "status"]]

    def draw(self, count: int, outputs: Sequence[str], rng: np.random.Generator) -> pd.DataFrame:
        """The parameters and true outputs of simulated patients from the prior."""
        wanted = list(dict.fromkeys([*outputs, *self.soft_limits]))
        parts: list[pd.DataFrame] = []
        for _ in range(200):
            parameters = self.parameters(rng.standard_normal((max(2 * count, 1000), len(self.box))))
            result = self.simulate(parameters, wanted)
            kept = np.log(rng.random(len(result))) < self.log_typical(result)
            parts.append(pd.concat([parameters, result[list(outputs)]], axis=1)[kept])
            if sum(map(len, parts)) >= count:
                return pd.concat(parts, ignore_index=True).head(count)
        raise NoResult(
            f"The prior gives too few typical patients. Failed runs: {failure_counts(result['status']) or 'none'}"
        )

    def log_typical(self, result: pd.DataFrame) -> Array:
        """At most 0, and -inf for a failed run."""
        terms = sum(((result[name].to_numpy() - mean) / sd) ** 2 for name, (mean, sd) in self.soft_limits.items())
        return np.where(result["status"] == OK, -0.5 * terms, -np.inf)

    def measured(self, true: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
        """Outputs with measurement noise."""
        noisy = {}
        for name in true.columns:
            values, quantity = true[name].to_numpy(), self.model.output(name)[1]
            noisy[name] = np.clip(rng.normal(values, self.error(name, values)), quantity.low, quantity.high)
        return pd.DataFrame(noisy, true.index)

    def error(self, output: str, values: Array) -> Array:
        given = self._by_name(self.errors).get(
            output, adults.ERRORS.get(output, OTHER_ERROR) if self.is_heart else OTHER_ERROR
        )
        match = ERROR.fullmatch(str(given).strip())
        percent, absolute = (pd.to_numeric(part or 0, errors="coerce") for part in match.groups()) if match else (0, 0)
        if not percent + absolute > 0:
            raise InputError(f'errors: {output} is {given!r}, but must be positive and like 5, "8%" or "8% + 3"')
        return np.maximum(np.hypot(values * percent / 100, absolute), 1e-12)

    def factor(self, name: str) -> float:
        """From its column's unit to the simulator's."""
        with located(f"units: {name}"):
            return units.factor(self._by_name(self.units).get(name, 1), self.quantity(name).unit)

    def is_parameter(self, name: str) -> bool:
        parameters, outputs = self.model.simulator.parameters(), self.model.simulator.outputs()
        return name in self.box or (name in (parameters or ()) and name not in (outputs or ()))

    def quantity(self, name: str) -> Quantity:
        return (self.model.parameter if self.is_parameter(name) else self.model.output)(name)[1]

    def mapping(self, table: pd.DataFrame) -> dict[str, str]:
        """The column of each output that is measured and each parameter that is known."""
        outputs = self.model.simulator.outputs()
        if self.is_heart and outputs:
            sure = [name for name in outputs if has_column(table, f"{name}_sd") and not self.is_invasive(name)]
            named = [*adults.ERRORS, *sure, *(name for name in adults.KNOWN if name not in self.model.fixed)]
        else:
            named = list(outputs or ()) or [name[:-3] for name in table.columns if name.endswith("_sd")]
        named += [name for name in self._by_name(self.errors) if not self.is_invasive(name)]
        with located("columns"):
            given = {
                name: column and find_column(table, column) for name, column in self._by_name(self.columns).items()
            }
        found = {name: find_column(table, name) for name in named if has_column(table, name)}
        found = {name: column for name, column in found.items() if column not in given.values()} | given
        return {name: column for name, column in found.items() if column}

    def is_invasive(self, name: str) -> bool:
        return self.is_heart and "mmHg" in self.quantity(name).unit and name not in adults.NONINVASIVE_PRESSURES

    def _by_name(self, given: Mapping[str, Any]) -> dict[str, Any]:
        return {name if self.is_parameter(name) else self.model.output(name)[0]: value for name, value in given.items()}
