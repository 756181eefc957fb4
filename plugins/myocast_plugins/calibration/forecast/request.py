"""What a forecast is asked, read and checked whole before any work starts."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import Any

import pandas as pd
from attrs import frozen

from myocast import names
from myocast.errors import InputError, located, unknown
from myocast.execution import Condition, written_settings
from myocast.files import PathLike
from myocast.runs import Run
from myocast_plugins.calibration.forecast.draws import (
    finished_study,
    parameter_draws,
    uncertain_constants,
    with_borrowed,
)
from myocast_plugins.calibration.forecast.scenarios import Scenario, Scenarios, read_scenarios
from myocast_plugins.calibration.forecast.sweeps import Goal, Sweeps, swept
from myocast_plugins.calibration.groups import UNGROUPED, Group
from myocast_plugins.calibration.observables import Observable, needed_outputs, read_formula, read_observable
from myocast_plugins.calibration.observations import (
    check_mean,
    distinct_labels,
    read_observations,
    rows_of_group,
    split_replicate,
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
    goal: Goal | None  # by which a scenario is best
    chosen: list[str]  # the outputs that the user has picked, if any
    days: list[float]

    @cached_property
    def asked(self) -> list[str]:
        """The outputs that the user has named anywhere."""
        judged = self.goal.quantity.outputs if self.goal else ()
        return list(dict.fromkeys([*self.chosen, *judged, *needed_outputs([*self.compared, *self.chances])]))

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
    group: str | None = None,
    days: Iterable[float] | str = (),
    outputs: Sequence[str] | str | None = None,
    borrow: str | Iterable[str] = (),
    scenario: Scenarios = (),
    against: PathLike | pd.DataFrame | None = None,
    chance: str | Iterable[str] = (),
    seed: int | None = None,
    trust: bool = False,
    sweep: Sweeps = (),
    best: str | None = None,
) -> Request:
    """The arguments are those of `forecast`."""
    study = finished_study(source)
    subject = _chosen_group(study, group)
    bound = subject.bound
    bound.choice.require_trust(source.folder, trust)
    seed = study.seed if seed is None else seed

    draws = subject.columns(parameter_draws(source, None, list(subject.names(study.box()))))
    draws = with_borrowed(draws, bound, _listed(borrow), seed)
    uncertain = uncertain_constants(draws, bound, seed)
    draws = draws.join(uncertain)
    inputs = bound.complete(draws)

    observed, compared = _read_against(against, subject, list(inputs.columns))
    chances = []
    for text in _listed(chance):
        with located(f"chance {text[:80]!r}"):
            chances.append(read_formula(Condition, text, bound, list(inputs.columns)))
    named = [*needed_outputs([*compared, *chances]), *(wanted_outputs(bound, outputs, []) if outputs else ())]
    scenarios = read_scenarios(swept(scenario, sweep), bound, inputs)
    goal = None if best is None else Goal.read(best, bound, list(inputs.columns))
    if goal:
        if len(scenarios) == 1:
            raise InputError("`best` chooses among scenarios, and none is given")
        named += goal.quantity.outputs
    all_days = read_days([*read_days(days), *names.days_of(named)])
    request = Request(
        source=source,
        study=study,
        group=subject,
        seed=seed,
        borrowed=_listed(borrow),
        uncertain=list(uncertain.columns),
        draws=draws,
        inputs=inputs,
        scenarios=scenarios,
        observed=observed,
        compared=compared,
        chances=chances,
        goal=goal,
        chosen=wanted_outputs(bound, outputs, all_days) if outputs else [],
        days=all_days,
    )
    check_size(len(draws) * len(request.scenarios), len(request.wanted))
    return request


def _listed(texts: str | Iterable[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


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
        if "censored" in observations or any(split_replicate(text)[1] for text in observations.index):
            raise InputError(
                "a forecast is compared with one plain value of each output, not replicates or censored ones"
            )
        observables = [read_observable(text, group.bound, parameters) for text in observations.index]
        for observable, mean in zip(observables, observations["mean"], strict=True):
            check_mean(observable, mean, group.bound)
        return total_sd(observations).set_axis(distinct_labels(each.name for each in observables)), observables
