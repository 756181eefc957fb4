"""What a forecast is asked, read and checked whole before any work starts."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import pandas as pd
from attrs import frozen

from myocast import names, runs
from myocast.contracts import Simulator
from myocast.errors import InputError, located
from myocast.files import PathLike
from myocast.runs import Run
from myocast_plugins.calibration.forecast.chances import Chance
from myocast_plugins.calibration.forecast.draws import parameter_draws, saved_study, varied, with_borrowed
from myocast_plugins.calibration.forecast.scenarios import Scenarios, read_scenarios
from myocast_plugins.calibration.observations import read_observations, total_sd
from myocast_plugins.calibration.simulation import check_size, read_days
from myocast_plugins.calibration.study import Study, check_observations


@frozen
class Request:
    source: Run
    study: Study
    seed: int
    loans: list[str]
    draws: pd.DataFrame  # the varied and borrowed parameters
    inputs: pd.DataFrame  # and the fixed ones
    scenarios: dict[str, dict[str, float]]
    observed: pd.DataFrame
    chances: list[Chance]
    asked: list[str]  # the outputs that the observations and chances name
    days: list[float]

    @cached_property
    def wanted(self) -> list[str]:
        """The outputs to simulate."""
        return list(dict.fromkeys([*self.study.model.simulator.default_outputs(self.days), *self.asked]))

    def setup(self, scenario: str) -> tuple[Simulator, pd.DataFrame]:
        return self.study.model.simulator.intervene(self.inputs, self.scenarios[scenario])

    def settings(self) -> dict[str, Any]:
        return {"run": str(self.source.folder), "days": self.days, "borrow": self.loans, "scenarios": self.scenarios}


def read_request(
    source: Run,
    days: Iterable[float] | str,
    borrow: str | Iterable[str],
    scenario: Scenarios,
    against: PathLike | pd.DataFrame | None,
    chance: str | Iterable[str],
    seed: int | None,
    trust: bool,
) -> Request:
    study = _runnable_study(source, trust)
    seed = study.seed if seed is None else seed
    loans = _listed(borrow)
    draws = with_borrowed(parameter_draws(source, None, varied(study)), study, loans, seed)
    inputs = study.model.complete(draws)
    observed = _read_against(against, study)
    chances = [_read_chance(text, study, list(inputs.columns)) for text in _listed(chance)]
    asked = [*observed.index, *(name for chance in chances for name in chance.names if name not in inputs.columns)]
    all_days = read_days([*read_days(days), *names.days_of(asked)])
    scenarios = read_scenarios(scenario, study.model)
    request = Request(source, study, seed, loans, draws, inputs, scenarios, observed, chances, asked, all_days)
    check_size(len(draws) * len(scenarios), len(request.wanted))
    return request


def _listed(texts: str | Iterable[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def _runnable_study(source: Run, trust: bool) -> Study:
    study = saved_study(source)
    if source.summary["status"] != runs.DONE:
        why = source.summary.get("reason", "Run `myocast calibrate` again to resume it.")
        raise InputError(f"{source.folder} is not a finished calibration. {why}")
    study.model.choice.require_trust(source.folder, trust)
    return study


def _read_against(against: PathLike | pd.DataFrame | None, study: Study) -> pd.DataFrame:
    if against is None:
        return pd.DataFrame(columns=["mean", "sd"], dtype=float)
    observations = read_observations(against)[0]
    with located("against" if isinstance(against, pd.DataFrame) else against):
        return total_sd(check_observations(observations, study.model))


def _read_chance(text: str, study: Study, parameters: list[str]) -> Chance:
    def spell(name: str) -> str:
        return names.canonical(name) if names.canonical(name) in parameters else study.model.output(name)[0]

    with located(f"chance {text[:80]!r}"):
        return Chance(text, spell)
