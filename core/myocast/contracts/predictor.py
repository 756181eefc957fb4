"""A predictor is a scikit-learn estimator, its search space, and how to save and load it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
from attrs import Factory, frozen

from myocast.contracts.estimator_files import load_estimator, save_estimator
from myocast.contracts.problem import Array
from myocast.options import option

#: What an estimator is asked to do: "regression", "classification", or another task's `estimator_task`.
Task = str
Params = dict[str, Any]  # as JSON can hold them
#: From a row's number and an order of the features to [features changed so far, background row, output].
Walk = Callable[[int, np.ndarray], Array]
CELLS_AT_ONCE = 2**21


class Shape(NamedTuple):
    """Of the real rows that a predictor is tuned on."""

    task: Task
    rows: int
    columns: int


class Span(NamedTuple):
    """A range to search, and the value to try first. Whole bounds give whole values."""

    low: float
    high: float
    first: float
    log: bool = True


#: For each hyperparameter a span, or choices of which the first is tried first.
Space = Mapping[str, Span | Sequence[Any]]


class Tuned(NamedTuple):
    params: Params
    held_out: Array  # [row, 1] values or [row, class] probabilities, each from a model that did not see its patient


class InnerFolds(Protocol):
    """The training rows, split again by patient. Nothing here has seen a test patient."""

    @property
    def shape(self) -> Shape: ...

    @property
    def trials(self) -> int: ...

    @property
    def observed(self) -> Array:
        """What `held_out` would be for a perfect model."""

    def search(self, predictor: "Predictor", trials: int, margin: float = 0) -> Tuned:
        """Bayesian optimisation. The first guess stands unless the best trial beats it by `margin` standard errors."""


@frozen
class Predictor(ABC):
    params: Params = option(Factory(dict), help="hyperparameters to fix, which are then not searched")
    #: The types in its saved estimators that skops does not trust by itself.
    trusted_types: ClassVar[tuple[str, ...]] = ()

    @property
    def tasks(self) -> tuple[Task, ...]:
        return "regression", "classification"

    @abstractmethod
    def estimator(self, task: Task, params: Params, seed: int) -> Any:
        """An unfitted estimator that uses one thread, with `predict_proba` if it classifies.

        It gets an array of finite, standardised numbers, and standardised targets or classes numbered from 0.
        """

    def space(self, shape: Shape) -> Space:
        return {}

    def tune(self, folds: InnerFolds) -> Tuned:
        return folds.search(self, folds.trials)

    def save(self, estimator: Any, folder: Path) -> None:
        """Write into an empty folder, in a format that runs no code when it is loaded."""
        save_estimator(estimator, folder / "estimator.skops")

    def load(self, folder: Path, trust: bool) -> Any:
        """`trust` is whether the user lets the folder's own code run."""
        return load_estimator(folder / "estimator.skops", self.trusted_types, trust)


def estimator_outputs(estimator: Any, inputs: Array, task: Task) -> Array:
    """[row, 1] values or [row, class] probabilities."""
    if task == "classification":
        return estimator.predict_proba(inputs)
    return np.reshape(estimator.predict(inputs), (len(inputs), -1))


def walk(predict: Callable[[Array], Array], starts: Array, end: Array, order: np.ndarray, stops: np.ndarray) -> Array:
    """[stop, start, output]: the outputs as each [start, column] row takes the values of `end`, a column at a time.

    At stop s, the first s columns of `order` have been changed.
    """
    turn, parts = np.argsort(order), []
    for some in np.array_split(stops, min(1 + len(stops) * starts.size // CELLS_AT_ONCE, len(stops))):
        mixed = np.where(turn < some[:, None, None], end, starts)
        parts.append(predict(mixed.reshape(-1, len(end))).reshape(len(some), len(starts), -1))
    return np.concatenate(parts)


def walk_estimator(
    estimator: Any, task: Task, starts: Array, end: Array, order: np.ndarray, stops: np.ndarray
) -> Array:
    """`walk` costs the square of the columns. An estimator that can do better has a method `walk` without `predict`."""
    if hasattr(estimator, "walk"):
        return estimator.walk(starts, end, order, stops)
    return walk(lambda inputs: estimator_outputs(estimator, inputs, task), starts, end, order, stops)
