"""myocast forecasts how a heart will change, and says how sure it is."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from myocast.errors import InputError, NoResult
from myocast.hookspec import Component, hookimpl

if TYPE_CHECKING:
    from myocast.workflows.calibration import calibrate
    from myocast.workflows.catalogue import example, plugins, register
    from myocast.workflows.explanation import explain
    from myocast.workflows.features import features, patient_study
    from myocast.workflows.forecast import forecast
    from myocast.workflows.generation import generate
    from myocast.workflows.prediction.new_patients import predict
    from myocast.workflows.prediction.training import train
    from myocast.workflows.results import Run, load
    from myocast.workflows.simulation import plot, simulate, traces

__all__ = [
    "Component", "InputError", "NoResult", "Run", "calibrate", "example", "explain", "features", "forecast", "generate",
    "hookimpl", "load", "patient_study", "plot", "plugins", "predict", "register", "simulate", "traces", "train",
]  # fmt: skip

# Imported on first use, so that a plugin pack or `myocast --help` does not wait for pandas.
_WORKFLOWS = {
    "calibrate": "calibration",
    "example": "catalogue",
    "plugins": "catalogue",
    "register": "catalogue",
    "explain": "explanation",
    "features": "features",
    "patient_study": "features",
    "forecast": "forecast",
    "generate": "generation",
    "predict": "prediction.new_patients",
    "train": "prediction.training",
    "Run": "results",
    "load": "results",
    "plot": "simulation",
    "simulate": "simulation",
    "traces": "simulation",
}


def __getattr__(name: str) -> Any:
    if name not in _WORKFLOWS:
        raise AttributeError(f"module 'myocast' has no attribute {name!r}")
    return getattr(import_module(f"myocast.workflows.{_WORKFLOWS[name]}"), name)


def __dir__() -> list[str]:
    return __all__
