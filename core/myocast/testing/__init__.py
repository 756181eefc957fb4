"""For plugin authors: a conformance suite for each kind of component, and a pytest fixture. See docs/plugins.md."""

import pickle
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import attrs
import pytest

from myocast import contracts, options
from myocast.components import registry
from myocast.hookspec import Command
from myocast.testing import commands, learners, likelihoods, report_sections, simulators, tasks, views
from myocast.testing.registering import isolated

__all__ = ["Check", "checks", "isolated_registry"]

SUITES: dict[type, Callable[..., list[Callable[[], None]]]] = {
    contracts.Simulator: simulators.simulator,
    contracts.Emulator: simulators.emulator,
    contracts.Calibrator: simulators.calibrator,
    contracts.Likelihood: likelihoods.likelihood,
    contracts.Explainer: simulators.explainer,
    contracts.PredictionTask: tasks.task,
    contracts.Predictor: learners.predictor,
    contracts.Augmenter: learners.augmenter,
    contracts.Featurizer: learners.featurizer,
    contracts.Selector: learners.selector,
    contracts.ReportSection: report_sections.report_section,
    contracts.View: views.view,
    Command: commands.command,
}


@attrs.frozen
class Check:
    """Call it. It raises an AssertionError if the component does not have the property that it is named after."""

    name: str
    run: Callable[[], None]

    def __call__(self) -> None:
        self.run()

    def __str__(self) -> str:
        return self.name


def checks(component: Any, **inputs: Any) -> list[Check]:
    """The conformance suite for an instance of a component, or for a `myocast.Command`.

    Parameters
    ----------
    inputs : what its kind needs.
        A simulator: `ranges`, the lowest and highest value of some parameters, and optionally `outputs`.
        A featurizer: a `table` with several ids, and optionally the name of its `id` column.
        An augmenter or a task: optionally a `table` and its `target`.
        A report section: a finished `run` that it has something to say about.
        A view: its `simulator`, and optionally the `given` values of parameters that have no default.
        A command: optionally `arguments` and `bad_arguments`, each a list of the words after its name.
    """
    suite = next((suite for contract, suite in SUITES.items() if isinstance(component, contract)), None)
    if suite is None:
        raise TypeError(f"{component!r} must be an instance of one of {', '.join(kind.__name__ for kind in SUITES)}")
    name = component.name if isinstance(component, Command) else type(component).__name__
    shared = [Check(f"{name}-{run.__name__}", partial(run, component)) for run in (options_have_help, can_be_pickled)]
    return shared + [Check(f"{name}-{run.__name__}", run) for run in suite(component, **inputs)]


def options_have_help(component: Any) -> None:
    for name, field in options.fields(type(component)).items():
        assert field.metadata.get("help"), f"declare {name} with myocast.options.option"


def can_be_pickled(component: Any) -> None:
    """A cluster's workers get a component by pickling."""
    assert type(pickle.loads(pickle.dumps(component))) is type(component)


@pytest.fixture
def isolated_registry() -> Iterator[registry.Registry]:
    """The installed components. Whatever a test registers or adds is gone after it."""
    with isolated() as own:
        yield own
