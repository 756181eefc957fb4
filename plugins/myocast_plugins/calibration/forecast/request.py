"""What a forecast is asked, read and checked whole before any work starts."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import Any

import pandas as pd
from attrs import frozen

from myocast import names, runs
from myocast.errors import InputError, located, unknown
from myocast.execution import Condition, written_settings
from myocast.files import PathLike
from myocast.runs import Run
from myocast_plugins.calibration.forecast.draws import (
    parameter_draws,
    saved_study,
    uncertain_constants,
    with_borrowed,
)
from myocast_plugins.calibration.forecast.scenarios import Scenario, Scenarios, read_scenarios
from myocast_plugins.calibration.groups import UNGROUPED, Group
from myocast_plugins.calibration.observables import Observable, needed_outputs, read_formula, read_observable
from myocast_plugins.calibration.observations import (
    check_mean,
    distinct_labels,
    read_observations,
    rows_of_group,
    total_sd,
)
from myocast_plugins.calibration.simulation import check_size, read_days, wanted_outputs
from myocast_plugins.calibration.study import Study


@frozen
class Request:
    source: Run
    study: Study
    group: Group
    seed: int
    borrowed: list[str]  # each "RUN:STAGE"
    uncertain: list[str]  # the constants that come from the simulator's own draws
    draws: pd.DataFrame  # the varied, borrowed and uncertain parameters
    inputs: pd.DataFrame  # and those that the study sets
    scenarios: dict[str, Scenario]
    observed: pd.DataFrame  # `mean` and `sd`, by the names in `compared`
    compared: list[Observable]
    chances: list[Observable]
    chosen: list[str]  # the outputs that the user has picked, if any
    days: list[float]

    @cached_property
    def asked(self) -> list[str]:
        """The outputs that the user has named anywhere."""
        return list(dict.fromkeys([*self.chosen, *needed_outputs([*self.compared, *self.chances])]))

    @cached_property
    def wanted(self) -> list[str]:
        """The outputs to simulate."""
        usual = [] if self.chosen else self.group.bound.simulator.default_outputs(self.days)
        return list(dict.fromkeys([*usual, *self.asked]))

    def settings(self) -> dict[str, Any]:
        scenarios = {name: written_settings(scenario.settings) for name, scenario in self.scenarios.items()}
        settings = {"run": str(self.source.folder), "days": self.days, "borrow": self.borrowed, "scenarios": scenarios}
        return settings if self.group.name == UNGROUPED else settings | {"group": self.group.name}


def read_request(
    source: Run,
    group_name: str | None,
    days: Iterable[float] | str,
    outputs: Sequence[str] | str | None,
    borrow: str | Iterable[str],
    scenario: Scenarios,
    against: PathLike | pd.DataFrame | None,
    chance: str | Iterable[str],
    seed: int | None,
    trust: bool,
) -> Request:
    """The arguments are those of `forecast`."""
    study = _finished_study(source)
    group = _chosen_group(study, group_name)
    bound = group.bound
    bound.choice.require_trust(source.folder, trust)
    seed = study.seed if seed is None else seed

    draws = group.columns(parameter_draws(source, None, list(group.names(study.box()))))
    draws = with_borrowed(draws, bound, _listed(borrow), seed)
    uncertain = uncertain_constants(draws, bound, seed)
    draws = draws.join(uncertain)
    inputs = bound.complete(draws)

    observed, compared = _read_against(against, group, list(inputs.columns))
    chances = []
    for text in _listed(chance):
        with located(f"chance {text[:80]!r}"):
            chances.append(read_formula(Condition, text, bound, list(inputs.columns)))
    named = [*needed_outputs([*compared, *chances]), *(wanted_outputs(bound, outputs, []) if outputs else ())]
    all_days = read_days([*read_days(days), *names.days_of(named)])
    request = Request(
        source=source,
        study=study,
        group=group,
        seed=seed,
        borrowed=_listed(borrow),
        uncertain=list(uncertain.columns),
        draws=draws,
        inputs=inputs,
        scenarios=read_scenarios(scenario, bound, inputs),
        observed=observed,
        compared=compared,
        chances=chances,
        chosen=wanted_outputs(bound, outputs, all_days) if outputs else [],
        days=all_days,
    )
    check_size(len(draws) * len(request.scenarios), len(request.wanted))
    return request


def _listed(texts: str | Iterable[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def _finished_study(source: Run) -> Study:
    study = saved_study(source)
    if source.summary["status"] != runs.DONE:
        why = source.summary.get("reason", "Run `myocast calibrate` again to resume it.")
        raise InputError(f"{source.folder} is not a finished calibration. {why}")
    return study


def _chosen_group(study: Study, name: str | None) -> Group:
    if name is None:
        if len(study.groups) > 1:
            raise InputError(f"the run has several groups. Choose one with --group: {', '.join(study.groups)}")
        return next(iter(study.groups.values()))
    if UNGROUPED in study.groups:
        raise InputError(f"the group {name!r} is asked for, but the run's study has no [[group]]")
    if name not in study.groups:
        raise unknown("group", name, study.groups)
    return study.groups[name]


def _read_against(
    against: PathLike | pd.DataFrame | None, group: Group, parameters: Collection[str]
) -> tuple[pd.DataFrame, list[Observable]]:
    if against is None:
        return pd.DataFrame(columns=["mean", "sd"], dtype=float), []
    observations = read_observations(against)[0]
    with located("against" if isinstance(against, pd.DataFrame) else against):
        observations = rows_of_group(observations, group.name)
        observables = [read_observable(text, group.bound, parameters) for text in observations.index]
        for observable, mean in zip(observables, observations["mean"], strict=True):
            check_mean(observable, mean, group.bound)
        return total_sd(observations).set_axis(distinct_labels(each.name for each in observables)), observables
