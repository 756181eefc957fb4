"""A calibration study, read and checked whole before any work starts."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs
import pandas as pd
from attrs import Factory, frozen

from myocast import names
from myocast.components import SOURCES, Choice, choose_in_study, source_name, study_table
from myocast.contracts import Box, Calibrator, Emulator, Explainer, Range
from myocast.errors import InputError, located
from myocast.execution import Model
from myocast.files import PathLike, plain
from myocast.options import option, structure
from myocast_plugins.calibration.observations import Limits, read_observations

MOST_PARAMETERS = 100


@frozen
class StudyKeys:
    stage: list[dict[str, Any]] = option(help="one [[stage]] table or more")
    seed: int = option(0, help="the same seed gives the same draws", low=0, high=2**53)
    note: str = option("", help="shown with every result and forecast, such as that the data are simulated")
    simulator: dict[str, Any] = option(Factory(dict), help="`use`, its options, and `set` for fixed parameters")
    emulator: dict[str, Any] = option(Factory(dict), help="`use` and its options")
    calibrator: dict[str, Any] = option(Factory(dict), help="`use` and its options")
    explainer: dict[str, Any] = option(Factory(dict), help="`use` and its options, for `explain` and `screen`")


@frozen
class StageKeys:
    name: str = option(help="also the name of the stage's folder")
    observations: Any = option(help="a table's file, a list of its rows, or a DataFrame")
    vary: dict[str, Any] = option(Factory(dict), help="each parameter's range")
    limits: dict[str, tuple[float, float]] = option(Factory(dict), help="bounds on outputs")
    screen: bool | float = option(
        False, help="fix parameters that explain less than this share; true is 0.01", low=0, high=1
    )
    budget: int | None = option(None, help="the most simulator runs that the stage may use", low=1)


@frozen
class StageSpec:
    """One stage's own additions."""

    name: str
    observations: pd.DataFrame
    vary: Box
    limits: Limits
    screen: float
    budget: int | None

    def resolved(self) -> dict[str, Any]:
        return attrs.asdict(self, recurse=False) | {
            "observations": self.observations.reset_index().to_dict("records"),
            "vary": {name: attrs.asdict(span, filter=lambda _, v: v is not None) for name, span in self.vary.items()},
        }


@frozen
class Study:
    seed: int
    model: Model
    stages: list[StageSpec]
    tables: StudyKeys
    folder: Path

    # The other components are built when asked for, so that `forecast` does not import their back ends.
    def emulator(self) -> Choice[Emulator]:
        return choose_in_study(Emulator, self.tables.emulator, self.folder, "gp")

    def calibrator(self) -> Choice[Calibrator]:
        return choose_in_study(Calibrator, self.tables.calibrator, self.folder, "history-matching")

    def explainer(self) -> Choice[Explainer]:
        return choose_in_study(Explainer, self.tables.explainer, self.folder, "sobol")

    def resolved(self, **choices: Choice[Any]) -> dict[str, Any]:
        """The study with its defaults and observations written out, so that it stands without its files."""
        study = {"seed": self.seed, "note": self.tables.note, "simulator": self.model.resolved()}
        study |= {kind: choice.resolved() for kind, choice in choices.items()}
        return dict(plain(study | {"stage": [stage.resolved() for stage in self.stages]}))


def read_study(
    source: PathLike | Mapping[str, Any],
    overrides: Mapping[str, Any] | None = None,
    folder: Path = Path(),
    saved_format: int | None = None,
) -> Study:
    """`overrides` has keys such as "calibrator.draws" and "stage.growth.budget"."""
    table, folder = study_table(source, overrides, folder)
    with located(source_name(source)):
        if "targets" in table:
            raise InputError("this study has targets, so it is for `myocast train`")
        keys = structure(StudyKeys, table)
        if not keys.stage:
            raise InputError("a study needs at least one [[stage]]")
        with located("[simulator]"):
            model = Model.from_table(keys.simulator, folder, saved_format)
        stages: list[StageSpec] = []
        for number, stage in enumerate(keys.stage, 1):
            with located(f"stage {stage.get('name', number)!r}"):
                stages.append(_read_stage(structure(StageKeys, stage), model, stages, folder))
        outputs = {name for stage in stages for name in [*stage.observations.index, *stage.limits]}
        if both := outputs.intersection(name for stage in stages for name in stage.vary):
            raise InputError(f"{min(both)} is both a varied parameter and an output. Give the output another name")
    return Study(keys.seed, model, stages, keys, folder)


def _read_stage(keys: StageKeys, model: Model, earlier: list[StageSpec], folder: Path) -> StageSpec:
    if not re.fullmatch(r"\w[\w -]{0,63}", keys.name) or keys.name != keys.name.strip():
        raise InputError("a stage's name is also a folder's: use up to 64 letters, digits, spaces, - and _")
    if keys.name.lower() in [SOURCES, *[stage.name.lower() for stage in earlier]]:
        raise InputError("that name is taken")
    source = folder / keys.observations if isinstance(keys.observations, str | os.PathLike) else keys.observations
    if not isinstance(source, Path | list | dict | pd.DataFrame):
        raise InputError(f"observations is {source!r}, but must name a file")
    observations, limits = read_observations(source)
    with located(source if isinstance(source, Path) else "observations"):
        observations = _new_observations(check_observations(observations, model), earlier)
    with located("vary"):
        vary = _read_ranges(keys.vary, model, [name for stage in earlier for name in stage.vary])
    with located("limits"):
        limits = {model.output(name)[0]: bounds for name, bounds in (limits | keys.limits).items()}
        for name, (low, high) in limits.items():
            if not low < high:
                raise InputError(f"{name} has [{low:g}, {high:g}], but the lower bound must come first")
    screen = 0.01 if keys.screen is True else float(keys.screen)
    return StageSpec(keys.name, observations, vary, limits, screen, keys.budget)


def check_observations(observations: pd.DataFrame, model: Model) -> pd.DataFrame:
    """The observations under the simulator's own spelling of their names."""
    spelt = []
    for given, mean in observations["mean"].items():
        name, quantity = model.output(str(given))
        if not quantity.allows(mean):
            raise InputError(f"the mean of {name} is {mean:g}, but must be {quantity.allowed}. Is the unit right?")
        spelt.append(name)
    return observations.set_axis(pd.Index(names.distinct(spelt), name="output"))


def _new_observations(observations: pd.DataFrame, earlier: list[StageSpec]) -> pd.DataFrame:
    """Without the repeats of earlier stages' rows, which would otherwise count twice."""
    for stage in earlier:
        for name in observations.index.intersection(stage.observations.index):
            if not observations.loc[name].equals(stage.observations.loc[name]):
                raise InputError(f"{name} differs from its observation in the stage {stage.name!r}")
            observations = observations.drop(name)
    if observations.empty:
        raise InputError("every observation is already matched by an earlier stage")
    return observations


def _read_ranges(vary: Mapping[str, Any], model: Model, earlier: list[str]) -> Box:
    if not 1 <= len(vary) + len(earlier) <= MOST_PARAMETERS:
        raise InputError(f"a study must vary from 1 to {MOST_PARAMETERS} parameters")
    box = Box()
    for name, given in zip(model.free_parameters(vary), vary.values(), strict=True):
        if name in earlier:
            raise InputError(f"{name} is already varied by an earlier stage, and later stages narrow it unasked")
        with located(name):
            box[name] = Range.read(given)
        for bound in box[name].range:
            model.value(name, bound)
    return box
