"""Tables of observations, in the long layout or the wide one."""

import math
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from myocast import names
from myocast.errors import InputError, located, unknown
from myocast.execution import BoundSimulator
from myocast.tables import Source, numbers, read_table, row_name, table_name
from myocast_plugins.calibration.groups import UNGROUPED
from myocast_plugins.calibration.observables import Observable, is_expression

COLUMNS = ("output", "day", "mean", "sd", "discrepancy", "group", "replicate", "censored")
NUMBERS = ("day", "mean", "sd", "discrepancy")
NOTES = ("unit", "units", "note", "notes", "comment", "comments", "remarks", "source")  # for the reader's eyes only
SIDES = {"below": -1, "above": 1}  # on which a censored value lies of its limit
REPLICATE = re.compile(r"(.*?)( \(replicate [^()]+\))?", re.DOTALL)
Limits = dict[str, tuple[float, float]]


def read_observations(source: Source) -> tuple[pd.DataFrame, Limits]:
    """A table's observations, and any limits that it holds.

    The observations have `mean`, `sd`, `discrepancy` and, if the table has them, `group` and `censored`. Their index
    is the output's name with its day, or the text of an expression, and then any replicate.
    """
    table = read_table(source)
    table = table.rename(columns=lambda name: str(name).strip().lower())
    with located(table_name(source, "observations")):
        if table.columns.has_duplicates:
            raise InputError(f"the column {table.columns[table.columns.duplicated()][0]!r} appears twice")
        if any(column.startswith("mu_") for column in table.columns):
            return _checked(_from_wide(table)), _limits(table)
        return _checked(table), {}


def total_sd(observations: pd.DataFrame) -> pd.DataFrame:
    """`mean` and `sd`, with the discrepancy added in quadrature, and `censored` as -1, 0 or 1 if any value is."""
    total = observations[["mean"]].assign(sd=np.hypot(observations["sd"], observations["discrepancy"]))
    if "censored" in observations and observations["censored"].notna().any():
        total["censored"] = observations["censored"].map(SIDES).fillna(0).astype(int)
    return total


def split_replicate(label: str) -> tuple[str, str]:
    """What is measured, and the rest of the label, which is empty unless it is one of repeated measurements."""
    parts = REPLICATE.fullmatch(label)
    assert parts
    return parts[1], parts[2] or ""


def rows_of_group(observations: pd.DataFrame, group: str) -> pd.DataFrame:
    """The rows that name this group or none, without the column `group`."""
    if "group" not in observations:
        return observations
    named = observations["group"]
    if group == UNGROUPED and (named != "").any():
        raise InputError(f"the column `group` names {named.max()!r}, but the study has no [[group]]")
    own = observations[named.isin([group, ""]).to_numpy()].drop(columns="group")
    if own.empty:
        raise InputError(f"no row is of the group {group!r}. The groups are {', '.join(named.unique())}")
    return own


def check_mean(observable: Observable, mean: float, bound: BoundSimulator) -> None:
    """Refuse a mean that its output can never have."""
    if observable.expression is None and not (quantity := bound.output(observable.name)[1]).allows(mean):
        raise InputError(
            f"the mean of {observable.name} is {mean:g}, but must be {quantity.allowed}. Is the unit right?"
        )


def distinct_labels(labels: Iterable[str]) -> "pd.Index[str]":
    """The index of a table of observations, in which none may be given twice."""
    index = pd.Index(list(labels), name="output", dtype="str")
    if index.has_duplicates:
        raise InputError(f"{index[index.duplicated()][0]!r} is given twice. Number repeats in a column `replicate`")
    return index


def _checked(table: pd.DataFrame) -> pd.DataFrame:
    for column in table.columns:
        if column not in COLUMNS + NOTES:
            raise unknown("column", column, COLUMNS)
    for column in ("output", "mean", "sd"):
        if column not in table:
            raise InputError(f"the column {column!r} is missing. The columns are {', '.join(COLUMNS)}")
    if table.empty:
        raise InputError("there are no observations")
    has_groups = "group" in table
    table = table.reindex(columns=COLUMNS)
    table["day"] = table["day"].mask(table["day"].astype("str").str.lower() == "baseline")
    values = pd.DataFrame({column: numbers(table, column) for column in NUMBERS}).fillna({"discrepancy": 0})
    replicates, sides = table["replicate"].map(_cell_name).tolist(), table["censored"].map(_cell_name).str.lower()
    labels = []
    for position, (output, (day, mean, sd, discrepancy)) in enumerate(zip(table["output"], values.values, strict=True)):
        with located(row_name(table, position)):
            if not isinstance(output, str) or not output:
                raise InputError("the output's name is missing")
            measured, replicate = split_replicate(output)
            if replicates[position]:
                replicate = f" (replicate {replicates[position]})"
            labels.append(_with_day(measured, day) + replicate)
            if (side := sides.iloc[position]) and side not in SIDES:
                raise InputError(f"censored is {side!r}, but must be {' or '.join(SIDES)}, or empty")
            if not math.isfinite(mean):
                raise InputError(f"the mean of {labels[-1]} is {mean}, but must be a number")
            if not 0 < sd < math.inf:
                raise InputError(f"the sd of {labels[-1]} is {sd:g}, but must be a positive number")
            if not 0 <= discrepancy < math.inf:
                raise InputError(f"the discrepancy of {labels[-1]} is {discrepancy:g}, but must be 0 or more")
    if has_groups:
        values["group"] = table["group"].map(_cell_name)
    if (sides != "").any():
        values["censored"] = sides.where(sides != "")
    return values.drop(columns="day").set_axis(pd.Index(labels, name="output"))


def _with_day(output: str, day: float) -> str:
    if not is_expression(output):
        return names.canonical(output if math.isnan(day) else names.join(output, names.parse_day(day)))
    if not math.isnan(day):
        raise InputError(f"{output!r} is an expression, so its day must be empty. Give its names days, as in y@30 / y")
    return output


def _cell_name(cell: object) -> str:
    """A spreadsheet holds a subject's number as a float."""
    if isinstance(cell, float):
        return "" if math.isnan(cell) else f"{cell:.15g}"
    return "" if cell is None else str(cell).strip()


def _from_wide(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each output, with `mu_WHEN` and `sigma_WHEN` for `baseline`, `acute` or a day such as `d30`."""
    parts = []
    for column in table.columns[1:]:
        match = re.fullmatch(r"(mu|sigma)_(baseline|acute|d-?[\d.]+)", column)
        if not match and column not in ("min", "max", *NOTES):
            raise unknown("column", column, ["mu_baseline", "sigma_baseline", "mu_acute", "mu_d30", "min", "max"])
        if match:
            when = match[2]
            if not {f"mu_{when}", f"sigma_{when}"} <= set(table.columns):
                raise InputError(f"mu_{when} and sigma_{when} must both be there, but only {column} is")
            if match[1] == "mu":
                day = 0 if when == "acute" else math.nan if when[:2] in ("ba", "d-") else names.parse_day(when[1:])
                part = {"mean": numbers(table, column), "sd": numbers(table, f"sigma_{when}")}
                parts.append(pd.DataFrame({"output": table.iloc[:, 0], "day": day, **part}).dropna(subset="mean"))
    return pd.concat(parts)


def _limits(table: pd.DataFrame) -> Limits:
    bounds = table.reindex(columns=["min", "max"])
    lows, highs = numbers(bounds, "min").fillna(-math.inf), numbers(bounds, "max").fillna(math.inf)
    limits = zip(table.iloc[:, 0], lows, highs, strict=True)
    return {name: (low, high) for name, low, high in limits if (low, high) != (-math.inf, math.inf)}
