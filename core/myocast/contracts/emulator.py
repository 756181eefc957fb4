"""An emulator learns a simulator's outputs from a few runs, and says how far off it may be."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

#: Takes an output's emulated means, of shape (rows,). Gives the least variance at which each is not ruled out.
Rule = Callable[[NDArray[np.floating[Any]]], NDArray[np.floating[Any]]]


class FittedEmulator(ABC):
    """A trained emulator. Implement `predict`. The methods are called from several threads at once."""

    @abstractmethod
    def predict(self, inputs: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Predict from `inputs`, which has the columns that `fit` was given, in any order.

        Returns the means and the variances, each of shape (rows, outputs), in the outputs' units and their squares.
        """

    def mean(self, inputs: pd.DataFrame) -> pd.DataFrame:
        """The means of `predict`. Override it if they are cheaper without the variances."""
        return self.predict(inputs)[0]

    def passes(self, inputs: pd.DataFrame, rules: Mapping[str, Rule]) -> NDArray[np.bool_]:
        """Whether each row's variance is at least what the rule of each output asks for its mean; shape (rows,).

        The strictest rules come first, so an override can skip the rows that have already failed.
        """
        mean, variance = self.predict(inputs)
        passed = np.ones(len(inputs), bool)
        for output, rule in rules.items():
            passed &= variance[output].to_numpy() >= rule(mean[output].to_numpy())
        return passed


class Emulator(ABC):
    """A fast statistical stand-in for a simulator. Implement `fit`."""

    @abstractmethod
    def fit(self, inputs: pd.DataFrame, outputs: pd.DataFrame, rng: np.random.Generator) -> FittedEmulator:
        """Learn from finished runs. The caller has already held out the rows for validation.

        Parameters
        ----------
        inputs : of shape (runs, parameters). The built-in calibrators scale each parameter to the range 0 to 1.
        outputs : of shape (runs, outputs), in their own units. All values are finite.
        rng : the source of all randomness.
        """
