"""An emulator learns a simulator's outputs from a few runs, and says how far off it may be."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

#: From an output's emulated means to the least variance at which each still passes. At or below 0, it always does.
Rule = Callable[[NDArray[np.floating[Any]]], NDArray[np.floating[Any]]]


class FittedEmulator(ABC):
    """Its methods are called from several threads at once."""

    @abstractmethod
    def predict(self, inputs: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The mean and the variance of each output, with a row for each input row."""

    def mean(self, inputs: pd.DataFrame) -> pd.DataFrame:
        """For callers that need no variance, which is often the dearer part."""
        return self.predict(inputs)[0]

    def passes(self, inputs: pd.DataFrame, rules: Mapping[str, Rule]) -> NDArray[np.bool_]:
        """Which rows pass the rule of every output. The strictest rules come first, so an override can stop early."""
        mean, variance = self.predict(inputs)
        passed = np.ones(len(inputs), bool)
        for output, rule in rules.items():
            passed &= variance[output].to_numpy() >= rule(mean[output].to_numpy())
        return passed


class Emulator(ABC):
    @abstractmethod
    def fit(self, inputs: pd.DataFrame, outputs: pd.DataFrame, rng: np.random.Generator) -> FittedEmulator:
        """Learn from finite values. The caller holds out the rows for validation."""
