"""myocast forecasts how a heart will change, and says how sure it is."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from myocast.errors import InputError, NoResult
from myocast.hookspec import Component, hookimpl

if TYPE_CHECKING:
    from myocast.components.catalogue import example, plugins, register
    from myocast.runs.results import Run, load
    from myocast_plugins.calibration.forecast import forecast
    from myocast_plugins.calibration.simulation import plot, simulate, traces
    from myocast_plugins.calibration.stages.calibrating import calibrate
    from myocast_plugins.cohorts.explanation.explaining import explain
    from myocast_plugins.cohorts.features import features, patient_study
    from myocast_plugins.cohorts.generation import generate
    from myocast_plugins.cohorts.new_patients import predict
    from myocast_plugins.cohorts.training import train

__all__ = [
    "Component", "InputError", "NoResult", "Run", "calibrate", "example", "explain", "features", "forecast", "generate",
    "hookimpl", "load", "patient_study", "plot", "plugins", "predict", "register", "simulate", "traces", "train",
]  # fmt: skip

# Imported on first use, so that a plugin pack or `myocast --help` does not wait for pandas.
_WORKFLOWS = {
    "calibrate": "myocast_plugins.calibration.stages.calibrating",
    "example": "myocast.components.catalogue",
    "plugins": "myocast.components.catalogue",
    "register": "myocast.components.catalogue",
    "explain": "myocast_plugins.cohorts.explanation.explaining",
    "features": "myocast_plugins.cohorts.features",
    "patient_study": "myocast_plugins.cohorts.features",
    "forecast": "myocast_plugins.calibration.forecast",
    "generate": "myocast_plugins.cohorts.generation",
    "predict": "myocast_plugins.cohorts.new_patients",
    "train": "myocast_plugins.cohorts.training",
    "Run": "myocast.runs.results",
    "load": "myocast.runs.results",
    "plot": "myocast_plugins.calibration.simulation",
    "simulate": "myocast_plugins.calibration.simulation",
    "traces": "myocast_plugins.calibration.simulation",
}


def __getattr__(name: str) -> Any:
    if name not in _WORKFLOWS:
        raise AttributeError(f"module 'myocast' has no attribute {name!r}")
    return getattr(import_module(_WORKFLOWS[name]), name)


def __dir__() -> list[str]:
    return __all__
