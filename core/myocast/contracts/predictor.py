"""A predictor is a scikit-learn estimator, its search space, and how to save and load it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, Protocol

from attrs import Factory, frozen

from myocast.contracts.problem import Array
from myocast.estimator_files import load_estimator, save_estimator
from myocast.options import option

Task = Literal["regression", "classification"]
Params = dict[str, Any]  # as JSON can hold them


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
