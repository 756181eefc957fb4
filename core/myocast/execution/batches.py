"""Running a simulator in batches, so that a bad row fails alone and no output is taken unchecked."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from myocast import names
from myocast.contracts import OK, Simulator
from myocast.contracts.simulator import look_up
from myocast.errors import InputError, unknown
from myocast.execution.executors import Executor
from myocast.tables.frames import frame

PATIENCE = 4  # batches that may all lack an output before its name is taken for a mistake
PIECES = 8  # into which a batch that kills its worker is cut


def run(
    simulator: Simulator,
    table: pd.DataFrame,
    outputs: Sequence[str],
    executor: Executor,
    *,
    most_rows: int | None = None,
    done: Callable[[pd.DataFrame, pd.DataFrame], None] | None = None,
    outputs_exist: bool = False,
) -> pd.DataFrame:
    """Run a simulator on a table, in batches. A row that is invalid or raises an error fails alone.

    Parameters
    ----------
    simulator, executor : what to run, and where.
    table : of shape (rows, parameters).
    outputs : the names that are wanted; if empty, whatever the simulator gives.
    most_rows : in a batch, if that is to be fewer than the simulator allows.
    done : is called with each batch and its results as soon as they exist.
    outputs_exist : whether the names are known to be right. If not, an output that no batch has is an InputError.

    Returns
    -------
    The outputs and `status` of each row, in order. A failed row keeps the outputs of the days before it failed.
    """
    size = min(simulator.batch_rows(table.columns.tolist(), outputs), most_rows or len(table))
    workers = executor.workers
    count = min(workers * math.ceil(len(table) / max(size, 1) / workers), len(table))  # the same number for each
    batches = [table[len(table) * k // count : len(table) * (k + 1) // count] for k in range(count)]

    def crashed(batch: pd.DataFrame) -> tuple[pd.DataFrame, list[str] | None]:
        if len(batch) == 1:
            return _failed(["error: it killed the worker's process"], outputs), None
        return run(simulator, batch, outputs, executor, most_rows=math.ceil(len(batch) / PIECES)), None

    results: dict[int, pd.DataFrame] = {}
    answered, seen = 0, dict.fromkeys(outputs if outputs_exist else ())
    try:
        task = partial(_run_batch, simulator, outputs)
        for position, (result, given) in executor.each(task, batches, simulator.threadsafe, crashed):
            results[position] = result
            answered, seen = answered + (given is not None), seen | dict.fromkeys(given or ())
            if answered >= PATIENCE or (answered and len(results) == count):
                _check_names(outputs, seen)
            if done:
                done(batches[position], result)
    except BaseException:
        simulator.stop()
        raise
    if count == 1:
        return results[0]
    parts = [results.pop(position) for position in range(count)] or [_failed([], outputs)]
    joined = pd.concat(parts, ignore_index=True)
    if not outputs and len({tuple(part.columns) for part in parts}) > 1:
        return _checked(joined, len(joined), outputs)[0]  # a row may lack what the others give
    return joined[[*joined.columns.drop("status"), "status"]]


def run_here(simulator: Simulator, table: pd.DataFrame, outputs: Sequence[str]) -> pd.DataFrame:
    """As `run`, on the calling thread: for a component that shares out its own work."""
    return run(simulator, table, outputs, Executor(1))


def all_or_nothing(result: pd.DataFrame, outputs: Sequence[str]) -> pd.DataFrame:
    """Just the `outputs` and `status`, with no outputs at all in a failed row."""
    status = result["status"].to_numpy(object)
    values = result[list(outputs)].to_numpy(float, copy=True)
    values[status != OK] = np.nan
    return frame(values, outputs, status).set_axis(result.index)


def _check_names(outputs: Sequence[str], given: dict[str, None]) -> None:
    for output in outputs:
        if output not in given:
            raise unknown("output", output, given)


def _run_batch(
    simulator: Simulator, outputs: Sequence[str], batch: pd.DataFrame
) -> tuple[pd.DataFrame, list[str] | None]:
    """The checked results and, if the simulator says that any row ran, the names of the outputs that it gave."""
    refusals = invalid_rows(simulator, batch)
    if not refusals:
        return _simulate(simulator, batch, outputs)
    valid = np.setdiff1d(np.arange(len(batch)), list(refusals))
    refused = _failed(list(refusals.values()), outputs).set_axis(list(refusals))
    if not len(valid):
        return refused.reset_index(drop=True), None
    result, given = _simulate(simulator, batch.iloc[valid], outputs)
    return pd.concat([result.set_axis(valid), refused]).sort_index().reset_index(drop=True), given


def invalid_rows(simulator: Simulator, table: pd.DataFrame) -> dict[int, str]:
    """The status of each row, by position, that has a value missing or outside its declared range."""
    known = simulator.parameters()
    quantities = [look_up("parameter", name, known)[1] for name in table.columns.tolist()]
    values = table.to_numpy(float)
    allowed = (values >= [q.low for q in quantities]) & (values <= [q.high for q in quantities])
    refusals = {}
    for row in np.flatnonzero(~allowed.all(axis=1)):
        column = int(np.argmin(allowed[row]))
        name, value = table.columns[column], values[row, column]
        complaint = "missing" if math.isnan(value) else f"{value:g}, but must be {quantities[column].allowed}"
        refusals[int(row)] = f"invalid input: {name} is {complaint}"
    return refusals


def _simulate(
    simulator: Simulator, batch: pd.DataFrame, outputs: Sequence[str]
) -> tuple[pd.DataFrame, list[str] | None]:
    try:
        result = simulator.simulate(batch.reset_index(drop=True), outputs)
    except (InputError, MemoryError):
        raise
    except Exception as error:
        if len(batch) == 1:
            return _failed([f"error: {type(error).__name__}: {error}"], outputs), None
        halves = batch.iloc[: len(batch) // 2], batch.iloc[len(batch) // 2 :]  # to find the rows that raise
        (first, given), (second, also_given) = (_simulate(simulator, half, outputs) for half in halves)
        return pd.concat([first, second], ignore_index=True), given or also_given
    return _checked(result, len(batch), outputs)


def _checked(result: pd.DataFrame, rows: int, outputs: Sequence[str]) -> tuple[pd.DataFrame, list[str] | None]:
    if not isinstance(result, pd.DataFrame) or len(result) != rows:
        found = f"{len(result)} rows" if isinstance(result, pd.DataFrame) else type(result).__name__
        raise InputError(f"the simulator must return a DataFrame of {rows} rows, one for each input, not {found}")
    given = names.distinct(result.columns.tolist())
    status = np.full(rows, OK, object)
    if "status" in given:
        place = given.index("status")
        status = result.iloc[:, place].astype("str").to_numpy(object, copy=True, na_value="no status")
        result = result.iloc[:, :-1] if place == len(given) - 1 else result.drop(columns=result.columns[place])
        del given[place]
    any_ran = bool((status == OK).any())
    wanted, present = set(outputs or given), set(given)
    absent = [output for output in outputs if output not in present]
    columns = [*given, *absent]
    values = _as_numbers(result)
    if absent:
        values = np.pad(values, [(0, 0), (0, len(absent))], constant_values=np.nan)

    missing = ~np.isfinite(values) & np.array([name in wanted for name in columns], bool)
    for row in np.flatnonzero(missing.any(axis=1) & (status == OK)):
        column = int(np.argmax(missing[row]))
        cell = result.iat[int(row), column] if column < len(given) else None
        text = f" is {cell!r:.100}, which is not a number" if isinstance(cell, str | list | dict) else ""
        status[row] = f"missing output: {columns[column]}{text}"
    if (failed := status != OK).any():
        values[failed] = _before_failure(values[failed], missing[failed], columns)
    return frame(values, columns, status), given if any_ran else None


def _as_numbers(result: pd.DataFrame) -> np.ndarray:
    """NaN for a cell that is no number."""
    try:
        return result.to_numpy(float, copy=True)
    except (TypeError, ValueError):
        return result.astype("str").apply(pd.to_numeric, errors="coerce").to_numpy(float, copy=True)


def _before_failure(values: np.ndarray, missing: np.ndarray, outputs: Sequence[str]) -> np.ndarray:
    """Keep only the days before the first that lacks an output. A failed row that lacks none keeps nothing."""
    days = np.array([-1 if day is None else day for _, day in map(names.split, outputs)])
    first_lacking = np.where(missing, days, np.inf).min(axis=1, initial=np.inf, keepdims=True)
    return np.where((days < first_lacking) & np.isfinite(first_lacking), values, np.nan)


def _failed(statuses: list[str], outputs: Sequence[str]) -> pd.DataFrame:
    return frame(np.full((len(statuses), len(outputs)), np.nan), outputs, statuses)


def failure_counts(status: "pd.Series[str]") -> str:
    """The reasons for failed rows, most frequent first, each with one example's detail."""
    failed = status[status != OK]
    reasons = failed.groupby(failed.str.split(":").str[0].to_numpy()).agg(["size", "first"])
    reasons = reasons.sort_values("size", ascending=False, kind="stable").head(5)
    return "; ".join(f"{count} like {example!r}" for count, example in reasons.itertuples(index=False))
