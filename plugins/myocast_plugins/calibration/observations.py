"""Tables of observations, in the long layout or the wide one."""

import math
import re

import numpy as np
import pandas as pd

from myocast import names
from myocast.errors import InputError, located, unknown
from myocast.tables import Source, numbers, read_table, row_name, table_name

COLUMNS = ("output", "day", "mean", "sd", "discrepancy")
NOTES = ("unit", "units", "note", "notes", "comment", "comments", "remarks", "source")  # for the reader's eyes only
Limits = dict[str, tuple[float, float]]


def read_observations(source: Source) -> tuple[pd.DataFrame, Limits]:
    """`mean`, `sd` and `discrepancy` by the output's name with its day, and any limits that the table holds."""
    table = read_table(source)
    table = table.rename(columns=lambda name: str(name).strip().lower())
    with located(table_name(source, "observations")):
        if table.columns.has_duplicates:
            raise InputError(f"the column {table.columns[table.columns.duplicated()][0]!r} appears twice")
        if any(column.startswith("mu_") for column in table.columns):
            return _checked(_from_wide(table)), _limits(table)
        return _checked(table), {}


def total_sd(observations: pd.DataFrame) -> pd.DataFrame:
    """`mean` and `sd`, with the discrepancy added in quadrature."""
    return observations[["mean"]].assign(sd=np.hypot(observations["sd"], observations["discrepancy"]))


def _checked(table: pd.DataFrame) -> pd.DataFrame:
    for column in table.columns:
        if column not in COLUMNS + NOTES:
            raise unknown("column", column, COLUMNS)
    for column in ("output", "mean", "sd"):
        if column not in table:
            raise InputError(f"the column {column!r} is missing. The columns are {', '.join(COLUMNS)}")
    if table.empty:
        raise InputError("there are no observations")
    table = table.reindex(columns=COLUMNS)
    table["day"] = table["day"].mask(table["day"].astype("str").str.lower() == "baseline")
    values = pd.DataFrame({column: numbers(table, column) for column in COLUMNS[1:]}).fillna({"discrepancy": 0})
    labels = []
    for position, (output, (day, mean, sd, discrepancy)) in enumerate(zip(table["output"], values.values, strict=True)):
        with located(row_name(table, position)):
            if not isinstance(output, str) or not output:
                raise InputError("the output's name is missing")
            labels.append(names.canonical(output if math.isnan(day) else names.join(output, names.parse_day(day))))
            if not math.isfinite(mean):
                raise InputError(f"the mean of {labels[-1]} is {mean}, but must be a number")
            if not 0 < sd < math.inf:
                raise InputError(f"the sd of {labels[-1]} is {sd:g}, but must be a positive number")
            if not 0 <= discrepancy < math.inf:
                raise InputError(f"the discrepancy of {labels[-1]} is {discrepancy:g}, but must be 0 or more")
    return values.drop(columns="day").set_axis(pd.Index(names.distinct(labels), name="output"))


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
