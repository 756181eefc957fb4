"""The whole extension surface. A pack is a module, named in the entry-point group `myocast`, that implements these.

Hooks only name components. Nothing is imported until one is used, so keep the pack's own module light.
"""

from collections.abc import Iterable
from typing import NamedTuple

import pluggy

#: A pack says which it is written for with `MYOCAST_CONTRACT = 1`. It changes only when old packs would break.
CONTRACT = 1

hookspec = pluggy.HookspecMarker("myocast")
hookimpl = pluggy.HookimplMarker("myocast")


class Component(NamedTuple):
    name: str  # what `use = ...` says
    target: str  # "module:Class", a frozen attrs class whose fields are the options
    summary: str = ""


@hookspec
def myocast_simulators() -> Iterable[Component]:
    """Subclasses of `myocast.contracts.Simulator`."""
    return ()


@hookspec
def myocast_emulators() -> Iterable[Component]:
    """Subclasses of `myocast.contracts.Emulator`."""
    return ()


@hookspec
def myocast_calibrators() -> Iterable[Component]:
    """Subclasses of `myocast.contracts.Calibrator`."""
    return ()


@hookspec
def myocast_likelihoods() -> Iterable[Component]:
    """Subclasses of `myocast.contracts.Likelihood`."""
    return ()


@hookspec
def myocast_tasks() -> Iterable[Component]:
    """Subclasses of `myocast.contracts.PredictionTask`."""
    return ()


@hookspec
def myocast_explainers() -> Iterable[Component]:
    """Subclasses of `myocast.contracts.Explainer`."""
    return ()


@hookspec
def myocast_predictors() -> Iterable[Component]:
    """Subclasses of `myocast.contracts.Predictor`."""
    return ()


@hookspec
def myocast_augmenters() -> Iterable[Component]:
    """Subclasses of `myocast.contracts.Augmenter`."""
    return ()


@hookspec
def myocast_featurizers() -> Iterable[Component]:
    """Subclasses of `myocast.contracts.Featurizer`."""
    return ()


@hookspec
def myocast_selectors() -> Iterable[Component]:
    """Subclasses of `myocast.contracts.Selector`."""
    return ()


@hookspec
def myocast_examples() -> Iterable[Component]:
    """Bundled studies. The target is "package:folder"."""
    return ()
