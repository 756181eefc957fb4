"""Simulator runs at points of a stage's unit cube."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from myocast.contracts import OK, Array, Bench, NothingFits, Stage
from myocast.errors import InputError
from myocast.execution import failure_counts
from myocast.tables import frame

SMALLEST_BUDGET = 30
WORST_MISFIT = 3.5  # SDs, beyond which the answer names an observation
MOST_NAMED = 8


class Runs:
    def __init__(self, stage: Stage, bench: Bench) -> None:
        self.stage, self.bench = stage, bench
        self.count = 0
        self.failures: list[pd.Series[str]] = []

    def __call__(self, points: Array) -> Array:
        """The stage's outputs, which are NaN for a failed run."""
        result = self.bench.simulate(self.stage.box.table(points), self.stage.outputs)
        self.count += len(points)
        self.failures.append(result["status"][result["status"] != OK])
        if self.failed == self.count and all(part.str.startswith("error").all() for part in self.failures):
            raise InputError(f"every run of the simulator failed: {self.reasons}")
        return result[self.stage.outputs].to_numpy(float)

    @property
    def failed(self) -> int:
        return sum(map(len, self.failures))

    @property
    def reasons(self) -> str:
        return failure_counts(pd.concat(self.failures))

    def account(self) -> list[str]:
        return [f"{self.failed:,} of {self.count:,} runs failed: {self.reasons}."] if self.failed else []

    def too_many_failed(self) -> NothingFits:
        return NothingFits(f"Too few runs succeed. {self.account()[0]} Check the ranges and the fixed parameters.")

    def draws(self, points: Array, values: Array) -> pd.DataFrame:
        """The table of draws. Those without values are the unverified ones."""
        outputs = pd.DataFrame(values, columns=self.stage.outputs)
        return self.stage.box.table(points).join(outputs).assign(verified=~np.isnan(values[:, 0]))


def unit_table(points: Array, parameters: Sequence[str]) -> pd.DataFrame:
    """An emulator's inputs. A later stage's parameters come after those of an earlier stage's emulator."""
    return frame(points[:, : len(parameters)], parameters)


def worst_misfits(misfits: "pd.Series[float]") -> str:
    """The observations that are missed by far, in words; empty if there are none. `misfits` are in SDs."""
    missed = misfits.abs()[misfits.abs() > WORST_MISFIT].sort_values(ascending=False)
    listed = ", ".join(f"{name} by {size:.1f} SD" for name, size in missed.head(MOST_NAMED).items())
    return f"{listed} and {len(missed) - MOST_NAMED} more" if len(missed) > MOST_NAMED else listed


def check_budget(budget: int | None) -> None:
    if budget is not None and budget < SMALLEST_BUDGET:
        raise InputError(f"budget is {budget}, but an emulator needs at least {SMALLEST_BUDGET} runs")
