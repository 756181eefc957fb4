"""The bench that a calibrator or explainer works on, and the store that lets a killed run resume."""

import math
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
from attrs import Factory, define

from myocast import model
from myocast.contracts import Emulator
from myocast.errors import InputError
from myocast.execution import Executor
from myocast.files import replacing
from myocast.frames import frame
from myocast.model import Model
from myocast.seeds import seeded

T = TypeVar("T")
R = TypeVar("R")
Layout = tuple[tuple[str, ...], tuple[str, ...]]  # parameters and outputs


class Store:
    """Finished simulations, a .npz file for each batch. A resumed run replays its steps and finds them here."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.known: dict[Layout, dict[bytes, tuple[np.ndarray, str]]] = {}
        for path in folder.glob("[!.]*.npz"):
            with np.load(path, allow_pickle=False) as batch:
                rows = self.known.setdefault((tuple(batch["parameters"]), tuple(batch["outputs"])), {})
                results = zip(batch["results"], batch["status"].tolist(), strict=True)
                rows.update(zip(map(np.ndarray.tobytes, batch["inputs"]), results, strict=True))

    def find(self, table: pd.DataFrame, outputs: Sequence[str]) -> pd.DataFrame:
        """The results that are known, indexed by their positions in the table."""
        rows = self.known.get((tuple(table.columns), tuple(outputs)))
        keys = map(np.ndarray.tobytes, table.to_numpy(float)) if rows else ()
        found = {position: rows[key] for position, key in enumerate(keys) if rows and key in rows}
        values = np.reshape([values for values, _ in found.values()], (len(found), len(outputs)))
        return frame(values, outputs, [status for _, status in found.values()]).set_axis(list(found))

    def add(self, table: pd.DataFrame, result: pd.DataFrame, outputs: Sequence[str]) -> None:
        finished = ~result["status"].str.startswith("error").to_numpy()  # the machine may be to blame, so try again
        if finished.any():
            with replacing(self.folder / f"{uuid.uuid4().hex}.npz") as partial:
                np.savez(
                    partial,
                    parameters=np.array(table.columns, str),
                    outputs=np.array(outputs, str),
                    inputs=table.to_numpy(float)[finished],
                    results=result[list(outputs)].to_numpy(float)[finished],
                    status=np.array(result["status"][finished].tolist(), str),
                )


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
        known = self.store.find(inputs, outputs)
        new = inputs.drop(index=known.index)
        result = model.run(
            self.model.simulator,
            new,
            outputs,
            self.executor,
            most_rows=self.budget and max(self.budget // 1000, 1),  # a budget means dear runs, so save each at once
            done=lambda rows, results: self.store.add(rows, results, outputs),
        )[[*outputs, "status"]].set_axis(new.index)
        return (pd.concat([known, result]).sort_index() if len(known) else result).set_axis(table.index)

    def rng(self, *keys: str | int) -> np.random.Generator:
        return seeded(self.seed, self.stage, *keys)

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        return self.executor.map_here(function, items)
