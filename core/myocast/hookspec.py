"""The whole extension surface. A pack is a module, named in the entry-point group `myocast`, that implements these.

Hooks only name components. Nothing is imported until one is used, so keep the pack's own module light.
"""

from collections.abc import Iterable
from typing import NamedTuple

import pluggy

__all__ = ["CONTRACT", "Command", "Component", "ReportComponent", "hookimpl"]

#: A pack says which it is written for with `MYOCAST_CONTRACT = 1`. It changes only when old packs would break.
CONTRACT = 1

hookspec = pluggy.HookspecMarker("myocast")
#: Marks a function of a pack as the implementation of the hook of its name.
hookimpl = pluggy.HookimplMarker("myocast")


class Component(NamedTuple):
    """A component's `name`, as `use = ...` says it, its class as "module:Class", and one line about it.

    The class is a frozen attrs class whose fields are the component's options.
    """

    name: str
    target: str
    summary: str = ""


class Command(NamedTuple):
    """A command: `myocast.NAME` in Python, and `myocast NAME` in a terminal.

    `function` and `cli` are "module:function". `cli` is a Typer function, whose annotated parameters are the command's
    arguments; with None, the command exists in Python only. A hyphen in `name` is an underscore in Python.
    """

    name: str
    function: str
    cli: str | None = None
    summary: str = ""


class ReportComponent(NamedTuple):
    """A `ReportSection` class, as "module:Class", and the kinds of run (`summary["kind"]`) that it is for.

    It is imported only for those kinds. With none, it is for every run.
    """

    name: str
    target: str
    summary: str = ""
    run_kinds: tuple[str, ...] = ()


@hookspec
def myocast_commands() -> Iterable[Command]:
    """Commands, each with its Python function and its command line."""
    return ()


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
def myocast_report_sections() -> Iterable[ReportComponent]:
    """Subclasses of `myocast.contracts.ReportSection`."""
    return ()


@hookspec
def myocast_views() -> Iterable[Component]:
    """Subclasses of `myocast.contracts.View`. That of the simulator NAME is named `NAME-view`."""
    return ()


@hookspec
def myocast_examples() -> Iterable[Component]:
    """Bundled studies. The target is "package:folder"."""
    return ()
