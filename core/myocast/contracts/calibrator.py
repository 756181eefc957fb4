"""A calibrator finds the parameters that agree with observations."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from attrs import field, frozen

from myocast.contracts.problem import Bench, Box, Limits
from myocast.contracts.section import Section
from myocast.errors import NoResult


@frozen
class Calibration:
    draws: pd.DataFrame  # equally weighted: every parameter, every observed output, and `verified`
    meaning: str = "Chances are shares of the calibrator's draws."  # how to read a chance from these draws
    plausible_fraction: float | None = None  # of the stage's box
    figures: Mapping[str, Any] = field(factory=dict)  # added to the stage's entry in summary.json
    notes: Sequence[str] = ()  # shown with the answer
    sections: Sequence[Section] = ()
    tables: Mapping[str, pd.DataFrame] = field(factory=dict)  # saved as STAGE/NAME.csv
    state: Any = None  # for the calibrator's own use in the next stage


@frozen
class Stage:
    """Everything so far: the earlier stages' parameters and observations come first."""

    name: str
    box: Box
    observations: pd.DataFrame  # `mean` and `sd`, by output; the discrepancy is in the sd
    limits: Limits
    earlier: Calibration | None = None

    @property
    def outputs(self) -> list[str]:
        return list(dict.fromkeys([*self.observations.index, *self.limits]))


class NothingFits(NoResult):
    """No draws. The sections go into the report, to show why."""

    def __init__(self, message: str, sections: Sequence[Section] = ()) -> None:
        super().__init__(message)
        self.sections = sections


class Calibrator(ABC):
    @abstractmethod
    def calibrate(self, stage: Stage, bench: Bench) -> Calibration:
        """Draws for one stage, or NothingFits. Take all randomness from `bench.rng`."""

    def check(self, box: Box, budget: int | None) -> None:  # noqa: B027
        """Raise an InputError for a stage that cannot be done, before any stage has run."""
