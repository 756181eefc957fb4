"""Trials of a saved run's simulator before a forecast relies on it."""

import numpy as np
import pandas as pd

from myocast.errors import InputError, located
from myocast.execution import Executor, refuse_unread_days, still_gives
from myocast_plugins.calibration.forecast.draws import varied
from myocast_plugins.calibration.forecast.request import Request
from myocast_plugins.calibration.observations import total_sd

RECHECKED_DRAWS = 3
#: An output may move by the larger of these shares of its value and of its observation's SD, as between solvers.
OF_VALUE, OF_SD = 0.01, 0.25


def check_simulator(request: Request, executor: Executor) -> None:
    _refuse_if_changed(request, executor)
    if request.study.model.simulator.parameters() is not None:  # or else the answer notes a scenario without effect
        for name, settings in request.scenarios.items():
            with located(f"scenario {name!r}"):
                refuse_unread_days(*request.setup(name), list(settings), request.wanted, executor)


def _refuse_if_changed(request: Request, executor: Executor) -> None:
    """A run holds no copy of an installed package or program, and its draws fit only the version they came from."""
    study, draws = request.study, request.source.draws()
    observations = total_sd(pd.concat([stage.observations for stage in study.stages]))
    draws = draws[draws["verified"].astype(bool)].head(RECHECKED_DRAWS)
    stored = draws[observations.index]
    tolerance = np.maximum(OF_VALUE * abs(stored.to_numpy(float)), OF_SD * observations["sd"].to_numpy())
    inputs = study.model.complete(draws[varied(study)])
    if len(draws) and not still_gives(study.model.simulator, inputs, stored, tolerance, executor):
        raise InputError(
            f"the simulator no longer gives the outputs of the draws in {request.source.folder}. Its code or data have"
            " changed: restore them, or calibrate again"
        )
