"""Trials of a saved run's simulator before a forecast relies on it."""

import numpy as np

from myocast.errors import InputError, located
from myocast.execution import Executor, refuse_unread_days, still_gives
from myocast_plugins.calibration.forecast.request import Request
from myocast_plugins.calibration.observables import simulate_observables

RECHECKED_DRAWS = 3
#: An output may move by the larger of these shares of its value and of its observation's SD, as between solvers.
OF_VALUE, OF_SD = 0.01, 0.25


def check_simulator(request: Request, executor: Executor) -> None:
    """Refuse a simulator that has changed since the calibration, and a scenario that it would not read."""
    _refuse_if_changed(request, executor)
    if request.group.bound.simulator.parameters() is not None:  # otherwise the answer notes a scenario without effect
        for name, scenario in request.scenarios.items():
            with located(f"scenario {name!r}"):
                dated = list(scenario.settings)
                refuse_unread_days(scenario.simulator, scenario.inputs, dated, request.wanted, executor)


def _refuse_if_changed(request: Request, executor: Executor) -> None:
    """A run holds no copy of an installed package or program, and its draws fit only the version they came from."""
    study, group, draws = request.study, request.group, request.source.draws()
    observations = study.observations()
    observables = study.observables(group, observations.index)
    labels, draws = list(observables), draws[draws["verified"].astype(bool)].head(RECHECKED_DRAWS)
    stored = draws[labels].to_numpy(float)
    tolerance = np.maximum(OF_VALUE * abs(stored), OF_SD * observations["sd"][labels].to_numpy())
    inputs = group.inputs(draws[list(study.box())])

    def simulate() -> np.ndarray:
        return simulate_observables(observables, group.simulator, inputs, executor)[labels].to_numpy(float)

    if stored.size and not still_gives(simulate, stored, tolerance):
        raise InputError(
            f"the simulator no longer gives the outputs of the draws in {request.source.folder}. Its code or data have"
            " changed: restore them, or calibrate again"
        )
