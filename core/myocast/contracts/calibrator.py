"""A calibrator finds the parameters that agree with observations."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import pandas as pd
from attrs import field, frozen

from myocast.contracts.problem import Bench, Box, Limits
from myocast.contracts.section import Section
from myocast.errors import NoResult


@frozen
class Calibration:
    """A calibrator's result for one stage.

    Attributes
    ----------
    draws : equally weighted, one to a row. The columns are every parameter of the stage's box, the simulated value of
        every observation, and `verified`, which is false for a draw that was not run on the simulator.
    meaning : a sentence on how to read a chance that comes from these draws.
    plausible_fraction : the share of the box that agrees with the observations, if the method defines one.
    figures : numbers to add to the stage's entry in summary.json. `compare` reads `log_evidence` and its Monte Carlo SD
        `log_evidence_error`, which are of all observations so far.
    notes : warnings, which are shown with the answer.
    sections : the method's own part of the report.
    tables : further results, each saved as STAGE/NAME.csv.
    state : anything that the calibrator needs in the next stage.
    """

    draws: pd.DataFrame
    meaning: str = "Chances are shares of the calibrator's draws."
    plausible_fraction: float | None = None
    figures: Mapping[str, Any] = field(factory=dict)
    notes: Sequence[str] = ()
    sections: Sequence[Section] = ()
    tables: Mapping[str, pd.DataFrame] = field(factory=dict)
    state: Any = None


@frozen
class Stage:
    """The problem of one stage. It includes the earlier stages' parameters and observations, which come first.

    Treat every name as a label: it may hold a group or an expression, which the bench resolves.

    Attributes
    ----------
    name : the stage's.
    box : the range and prior of each parameter.
    observations : the columns `mean` and `sd`, by output and in its unit. The `sd` includes the discrepancy. If any
        value is only known to lie below or above its `mean`, a column `censored` has -1 or 1 there, and 0 elsewhere.
    limits : the lowest and highest allowed value of some outputs.
    earlier : the result of the stage before, if there is one.
    """

    name: str
    box: Box
    observations: pd.DataFrame
    limits: Limits
    earlier: Calibration | None = None

    @property
    def outputs(self) -> list[str]:
        """What to ask of the bench: the observed outputs, then those that only have limits."""
        return list(dict.fromkeys([*self.observations.index, *self.limits]))


class NothingFits(NoResult):
    """Raised by a calibrator that finds no draws. Its `sections` go into the report, to show why."""

    def __init__(self, message: str, sections: Sequence[Section] = ()) -> None:
        super().__init__(message)
        self.sections = sections


class Calibrator(ABC):
    """Finds the parameters with which a simulator agrees with observations. Implement `calibrate`."""

    #: Whether it reads the observations' column `censored`. If not, a study with such values is refused.
    takes_censored: ClassVar[bool] = False

    @abstractmethod
    def calibrate(self, stage: Stage, bench: Bench) -> Calibration:
        """Return the draws for one stage, or raise NothingFits.

        Run the simulator with `bench.simulate`, and take all randomness from `bench.rng`, so that a run can resume.
        """

    def check(self, box: Box, budget: int | None) -> None:  # noqa: B027
        """Raise an InputError for a stage that this method cannot do. It is called before any stage has run.

        `box` has the ranges that the stage adds, and `budget` is its most simulator runs, or None.
        """
