"""A simulator with its fixed parameters: checks what goes in, runs it in batches, and checks what comes out."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from attrs import frozen

from myocast import names
from myocast.components import Choice, choose
from myocast.contracts import OK, Quantity, Simulator
from myocast.contracts.simulator import look_up
from myocast.errors import InputError, located, unknown
from myocast.execution import Executor
from myocast.frames import frame

RESERVED = ("status", "verified", "draw", "scenario")


@frozen
class Model:
    choice: Choice[Simulator]
    fixed: Mapping[str, float]

    @classmethod
    def from_table(cls, table: Mapping[str, Any], folder: Path) -> "Model":
        """From a study's [simulator] table, whose `set` is the core's."""
        given = dict(table)
        fixed = given.pop("set", None) or {}
        model = cls(choose(Simulator, given, folder, default="triseg"), {})
        with located("set"):
            return cls(model.choice, model.settings(fixed))

    @property
    def simulator(self) -> Simulator:
        return self.choice.component

    def resolved(self) -> dict[str, Any]:
        return self.choice.resolved() | {"set": dict(self.fixed)}

    def parameter(self, name: str) -> tuple[str, Quantity]:
        if name in RESERVED:
            raise InputError(f"a parameter cannot be called {name!r}, which is a column of the results")
        return look_up("parameter", name, self.simulator.parameters())

    def output(self, name: str) -> tuple[str, Quantity]:
        return look_up("output", name, self.simulator.outputs())

    def free_parameters(self, given: Iterable[str]) -> list[str]:
        """The canonical names of parameters that differ from row to row."""
        free = names.distinct(self.parameter(str(name))[0] for name in given)
        for name in free:
            if name in self.fixed:
                raise InputError(f"{name} is also fixed with `set`. Give it in one place")
        return free

    def settings(self, given: Mapping[str, Any]) -> dict[str, float]:
        """Checked values by canonical name."""
        if not isinstance(given, Mapping):
            raise InputError(f"expected a table of names and numbers, but found {given!r}")
        values = [self.value(str(name), value) for name, value in given.items()]
        return dict(zip(names.distinct(self.parameter(str(name))[0] for name in given), values, strict=True))

    def value(self, name: str, given: Any) -> float:
        quantity = self.parameter(name)[1]
        try:
            value = float(given)
        except (TypeError, ValueError):
            raise InputError(f"{name} is {given!r}, but must be a number") from None
        if not quantity.allows(value):
            raise InputError(f"{name} is {value:g}, but must be {quantity.allowed}")
        return value

    def complete(self, table: pd.DataFrame, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """The table with the fixed parameters added. `columns` renames its own."""
        values = np.empty((len(table), table.shape[1] + len(self.fixed)), order="F")
        values[:, : table.shape[1]] = table.to_numpy(float)
        values[:, table.shape[1] :] = list(self.fixed.values())
        return frame(values, [*(table.columns.tolist() if columns is None else columns), *self.fixed])


def run(
    simulator: Simulator,
    table: pd.DataFrame,
    outputs: Sequence[str],
    executor: Executor,
    *,
    most_rows: int | None = None,
    done: Callable[[pd.DataFrame, pd.DataFrame], None] | None = None,
) -> pd.DataFrame:
    """A row of outputs and `status` for each row. `done` gets each batch and its results as soon as they exist."""
    size = min(simulator.batch_rows(table.columns.tolist(), outputs), most_rows or len(table))
    workers = executor.workers
    count = min(workers * math.ceil(len(table) / max(size, 1) / workers), len(table))  # the same number for each
    batches = [table[len(table) * k // count : len(table) * (k + 1) // count] for k in range(count)]
    results = {}
    for position, result in executor.each(partial(_run_batch, simulator, outputs), batches, simulator.threadsafe):
        results[position] = result
        if done:
            done(batches[position], result)
    if len(batches) == 1:
        return results[0]
    joined = pd.concat(
        [results.pop(position) for position in range(count)] or [_failed([], outputs)], ignore_index=True
    )
    return joined[[*joined.columns.drop("status"), "status"]]


def run_here(simulator: Simulator, table: pd.DataFrame, outputs: Sequence[str]) -> pd.DataFrame:
    """As `run`, on the calling thread: for a component that shares out its own work."""
    return run(simulator, table, outputs, Executor(1))


def _run_batch(simulator: Simulator, outputs: Sequence[str], batch: pd.DataFrame) -> pd.DataFrame:
    refusals = _refusals(simulator, batch)
    if not refusals:
        return _simulate(simulator, batch, outputs)
    valid = np.setdiff1d(np.arange(len(batch)), list(refusals))
    parts = [_failed(list(refusals.values()), outputs).set_axis(list(refusals))]
    if len(valid):
        parts.insert(0, _simulate(simulator, batch.iloc[valid], outputs).set_axis(valid))
    return pd.concat(parts).sort_index().reset_index(drop=True)


def _refusals(simulator: Simulator, batch: pd.DataFrame) -> dict[int, str]:
    known = simulator.parameters()
    quantities = [look_up("parameter", name, known)[1] for name in batch.columns.tolist()]
    values = batch.to_numpy(float)
    allowed = (values >= [q.low for q in quantities]) & (values <= [q.high for q in quantities])
    refusals = {}
    for row in np.flatnonzero(~allowed.all(axis=1)):
        column = int(np.argmin(allowed[row]))
        name, value = batch.columns[column], values[row, column]
        complaint = "missing" if math.isnan(value) else f"{value:g}, but must be {quantities[column].allowed}"
        refusals[int(row)] = f"invalid input: {name} is {complaint}"
    return refusals


def _simulate(simulator: Simulator, batch: pd.DataFrame, outputs: Sequence[str]) -> pd.DataFrame:
    try:
        result = simulator.simulate(batch.reset_index(drop=True), outputs)
    except (InputError, MemoryError):
        raise
    except Exception as error:
        if len(batch) == 1:
            return _failed([f"error: {type(error).__name__}: {error}"], outputs)
        halves = batch.iloc[: len(batch) // 2], batch.iloc[len(batch) // 2 :]  # find the rows to blame
        return pd.concat([_simulate(simulator, half, outputs) for half in halves], ignore_index=True)
    return _checked(result, len(batch), outputs)


def _checked(result: pd.DataFrame, rows: int, outputs: Sequence[str]) -> pd.DataFrame:
    if not isinstance(result, pd.DataFrame) or len(result) != rows:
        found = f"{len(result)} rows" if isinstance(result, pd.DataFrame) else type(result).__name__
        raise InputError(f"the simulator must return a DataFrame of {rows} rows, one for each input, not {found}")
    given = names.distinct(result.columns.tolist())
    status = np.full(rows, OK, object)
    if "status" in given:
        place = given.index("status")
        status = result.iloc[:, place].to_numpy(object, copy=True)
        result = result.iloc[:, :-1] if place == len(given) - 1 else result.drop(columns=result.columns[place])
        del given[place]
    for output in set(outputs).difference(given):
        if (status == OK).any():
            raise unknown("output", output, given)
        return _failed(list(status), outputs)
    try:
        values = result.to_numpy(float, copy=True)
    except (TypeError, ValueError) as error:
        raise InputError(f"the simulator's outputs must be numbers: {error}") from None

    wanted = set(outputs or given)
    missing = ~np.isfinite(values) & np.array([name in wanted for name in given], bool)
    failed = status != OK
    for row in np.flatnonzero(missing.any(axis=1) & ~failed):
        status[row], failed[row] = f"missing output: {given[int(np.argmax(missing[row]))]}", True
    values[failed] = np.nan
    return frame(values, given, status)


def _failed(statuses: list[str], outputs: Sequence[str]) -> pd.DataFrame:
    return frame(np.full((len(statuses), len(outputs)), np.nan), outputs, statuses)


def failure_counts(status: "pd.Series[str]") -> str:
    """The reasons for failed rows, most frequent first, each with one example's detail."""
    failed = status[status != OK]
    reasons = failed.groupby(failed.str.split(":").str[0].to_numpy()).agg(["size", "first"])
    reasons = reasons.sort_values("size", ascending=False, kind="stable").head(5)
    return "; ".join(f"{count} like {example!r}" for count, example in reasons.itertuples(index=False))
