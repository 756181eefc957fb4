"""The bench that a calibrator or explainer works on."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

import numpy as np
import pandas as pd
from attrs import Factory, define

from myocast import execution
from myocast.contracts import OK, Emulator
from myocast.errors import InputError
from myocast.execution import Executor, Model, seeded
from myocast_plugins.calibration.stages.store import Store

T = TypeVar("T")
R = TypeVar("R")


@define
class StageBench:
    """Implements `myocast.contracts.Bench`."""

    model: Model
    build_emulator: Callable[[], Emulator]
    executor: Executor
    store: Store
    say: Callable[[str], None]
    seed: int
    stage: str
    budget: int | None
    screened: Mapping[str, float] = Factory(dict)  # parameters that a screen has fixed
    simulations: int = 0
    given_outputs: set[str] = Factory(set)  # that some run has had

    @property
    def emulator(self) -> Emulator:
        return self.build_emulator()

    @property
    def runs_left(self) -> float:
        return math.inf if self.budget is None else self.budget - self.simulations

    def simulate(self, table: pd.DataFrame, outputs: Sequence[str]) -> pd.DataFrame:
        if len(table) > self.runs_left:
            raise InputError(f"the budget of {self.budget} simulator runs is too small: {len(table)} more are needed")
        self.simulations += len(table)
        inputs = self.model.complete(table.assign(**self.screened))
        known = self.store.take(inputs, outputs)
        new = inputs.drop(index=known.index)
        result = execution.run(
            self.model.simulator,
            new,
            outputs,
            self.executor,
            most_rows=self.budget and max(self.budget // 1000, 1),  # a budget means dear runs, so save each at once
            done=lambda rows, results: self.store.add(rows, execution.all_or_nothing(results, outputs)),
            outputs_exist=self.given_outputs.issuperset(outputs),
        )
        result = execution.all_or_nothing(result, outputs).set_axis(new.index)
        if (result["status"] == OK).any():
            self.given_outputs.update(outputs)
        return (pd.concat([known, result]).sort_index() if len(known) else result).set_axis(table.index)

    def rng(self, *keys: str | int) -> np.random.Generator:
        return seeded(self.seed, self.stage, *keys)

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        return self.executor.map_here(function, items)
