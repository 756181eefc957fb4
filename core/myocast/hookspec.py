"""The whole extension surface. A pack is a module, named in the entry-point group `myocast`, that implements these.

Hooks only name components. Nothing is imported until one is used, so keep the pack's own module light.
"""

from collections.abc import Iterable
from typing import NamedTuple

import pluggy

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
def myocast_explainers() -> Iterable[Component]:
    """Subclasses of `myocast.contracts.Explainer`."""
    return ()


@hookspec
def myocast_examples() -> Iterable[Component]:
    """Bundled studies. The target is "package:folder"."""
    return ()
