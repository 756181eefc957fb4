"""What a page simulates: a simulator with its options and its view, or a run's draws."""

import json
import shlex
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from attrs import frozen

from myocast import names
from myocast.components import choose, is_installed
from myocast.contracts import Reading, Simulator, View
from myocast.errors import InputError
from myocast.execution import BoundSimulator, written_settings
from myocast.files import PathLike
from myocast.runs import Run, load
from myocast_plugins.calibration.forecast.request import Request, read_request
from myocast_plugins.calibration.groups import bind_simulator

Settings = Mapping[str, float | str]


@frozen(slots=False)
class Model:
    """The simulator of a [simulator] `table`."""

    table: Mapping[str, Any]

    @cached_property
    def bound(self) -> BoundSimulator:
        return bind_simulator(self.table, Path())

    @property
    def simulator(self) -> Simulator:
        return self.bound.simulator

    @cached_property
    def given(self) -> Settings:
        """The table's settings, and a first value for each declared parameter that has no default."""
        given = written_settings(self.bound.settings)
        row = pd.DataFrame(self.bound.fixed, index=[0])
        for name, quantity in (self.simulator.parameters() or {}).items():
            if name not in given and not _has_value(self.simulator, row, name):
                middle = (quantity.low + quantity.high) / 2
                given[name] = middle if np.isfinite(middle) else float(np.clip(1, quantity.low, quantity.high))
        return given

    @cached_property
    def row(self) -> pd.DataFrame:
        return self.inputs({})

    def inputs(self, settings: Settings) -> pd.DataFrame:
        bound = BoundSimulator(self.bound.choice, self.bound.read_settings({**self.given, **settings}))
        return bound.complete(pd.DataFrame(index=[0]))

    def arguments(self, settings: Settings) -> dict[str, Any]:
        """The keywords of `myocast.simulate`."""
        return {**self.table, "set": {**self.given, **settings}}

    def command(self, settings: Settings, *more: str) -> str:
        """The `myocast simulate` that does the same."""
        words = ["myocast", "simulate"]
        for key in "use", "preset":
            if key in self.table:
                words += [f"--{key}", str(self.table[key])]
        words += option_words({key: value for key, value in self.table.items() if key not in ("use", "preset", "set")})
        for name, value in {**self.given, **settings}.items():
            words += ["--set", f"{name}={value}"]
        return shlex.join([*words, *more])


def _has_value(simulator: Simulator, row: pd.DataFrame, name: str) -> bool:
    if type(simulator).parameter_values is not Simulator.parameter_values:
        return True  # it has its own defaults
    return name in row.columns


def option_words(options: Mapping[str, Any]) -> list[str]:
    """A component's options, as arguments of a command."""
    texts = [f"{key}={value if isinstance(value, str) else _toml(value)}" for key, value in options.items()]
    return [word for text in texts for word in ("--option", text)]


def _toml(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{json.dumps(key)} = {_toml(item)}" for key, item in value.items()) + "}"
    return json.dumps(value, default=str)


@frozen
class Draws:
    """A calibration to forecast from. `shown_as` is its folder in the commands that the page prints."""

    request: Request
    group: str | None
    trust: bool
    shown_as: str

    @classmethod
    def of(cls, run: PathLike | Run, group: str | None, trust: bool, shown_as: str | None = None) -> "Draws":
        source = load(run)
        request = read_request(source, group, trust=trust)
        return cls(request, group, trust, shown_as or str(source.folder))

    @property
    def bound(self) -> BoundSimulator:
        return self.request.group.bound

    @property
    def simulator(self) -> Simulator:
        return self.bound.simulator

    @property
    def row(self) -> pd.DataFrame:
        return self.request.inputs.head(1)

    def observations(self) -> pd.DataFrame:
        """`mean` and `sd` of the observed outputs, by name."""
        study = self.request.study
        return self.request.group.rows(study.observations().drop(list(study.expressions), errors="ignore"))

    def first_draw(self) -> Model:
        choice = self.bound.choice

        def placed(value: Any) -> Any:
            """Files are named from within the run's folder."""
            if isinstance(value, list | tuple):
                return [placed(item) for item in value]
            if not isinstance(value, str):
                return value
            text = value.rpartition(":")[0] or value
            return value.replace(text, str(choice.files[text]), 1) if text in choice.files else value

        options = {key: placed(value) for key, value in choice.given.items() if value is not None}
        return Model({"use": choice.use, **options, "set": self.row.iloc[0].to_dict()})


@frozen
class Start:
    """What `explore` was asked for."""

    view: View
    model: Model
    own_options: bool  # whether the user has chosen the simulator's options, in place of the view's variants
    draws: Draws | None

    def models(self, over_time: bool) -> dict[str, Model]:
        """The models that a page offers, by label."""
        use = {key: value for key, value in self.model.table.items() if key == "use"}
        variants = {label: Model({**use, **options}) for label, options in self.view.variants(over_time).items()}
        if self.draws:
            return variants or {"The run's first draw": self.model}
        return {"As given": self.model} | variants if self.own_options or not variants else variants


def read_start(run: PathLike | Run | None, group: str | None, trust: bool, simulator: Mapping[str, Any]) -> Start:
    """Check the arguments of `explore`, so that a mistake is told in the terminal."""
    if run is not None and simulator:
        raise InputError(f"a run has its own simulator, so leave out {', '.join(simulator)}")
    if run is None and group:
        raise InputError("a group is part of a run. Give the run too")
    draws = None if run is None else Draws.of(run, group, trust)
    use = (draws or Model(simulator)).bound.choice.use
    view = View()
    if is_installed(f"{use}-view", "view"):
        view = choose(View, {"use": f"{use}-view"}, Path()).component
    model = draws.first_draw() if draws and not view.variants(False) else Model({**simulator, "use": use})
    return Start(view, model, bool(simulator.keys() - {"use"}), draws)


def readings_of(view: View, simulator: Simulator, known: Sequence[str]) -> dict[str, Reading]:
    """The view's readings by output, and a plain one for each further output that is `known` to exist."""
    readings = {reading.output: reading for reading in view.readings(simulator)}
    declared = simulator.outputs() or {}
    further = [base for base in names.bases_of(known) if base not in readings]
    return readings | {
        base: Reading(base, base, unit=declared[base].unit if base in declared else "") for base in further
    }
