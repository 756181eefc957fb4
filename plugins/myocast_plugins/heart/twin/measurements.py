"""A cohort's table as each patient's measurements, in the simulator's names and units."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from myocast import InputError
from myocast.tables import Column, cell_error, find_column, has_column
from myocast_plugins.population import Population, adults, grown


class Measurements(NamedTuple):
    """Each has a row for each patient, with NaN for what a patient lacks."""

    means: pd.DataFrame
    sds: pd.DataFrame
    counted: pd.DataFrame  # whether a measurement enters the likelihood
    known: pd.DataFrame  # parameters
    person: pd.DataFrame  # `age` and `male`
    mapping: dict[str, str]
    sources: list[str]

    def rows(self, positions: slice | np.ndarray) -> "Measurements":
        means, sds, counted, known, person = (table.iloc[positions] for table in self[:5])
        return Measurements(means, sds, counted, known, person, self.mapping, self.sources)


def read_measurements(population: Population, table: pd.DataFrame) -> Measurements:
    mapping = population.mapping(table)
    values = pd.DataFrame({name: _read(population, table, name, column) for name, column in mapping.items()})
    known = [name for name in mapping if population.is_exact(name)]
    population.model.free_parameters(known)
    means, sds, sources = values.drop(columns=known), {}, list(mapping.values())
    if means.columns.empty:
        raise InputError(
            "no column is a measurement. Name them as the simulator's outputs, such as LVEDV, or map them, as in"
            f' columns.LVEDV="EDV". The columns are {", ".join(table.columns[:30])}'
        )
    for name in means.columns:
        sds[name] = population.error(name, means[name].to_numpy())
        if sd_columns := [each for each in (f"{mapping[name]}_sd", f"{name}_sd") if has_column(table, each)]:
            column = find_column(table, sd_columns[0])
            own = Column().read(table, column).to_numpy() * population.factor(name)
            if (own <= 0).any():
                raise cell_error(table[column], int(np.argmax(own <= 0)), "must be positive")
            sds[name] = np.where(np.isnan(own), sds[name], own)
            sources.append(column)
    counted = means.notna()
    for name, parts in adults.REDUNDANT.items():
        if population.is_heart and {name, *parts} <= set(means.columns):
            counted[name] &= means[list(parts)].isna().any(axis=1)
    person = pd.DataFrame(np.nan, means.index, list(grown.PERSON))
    return Measurements(means, pd.DataFrame(sds), counted, values[known], person, mapping, sources)


def _read(population: Population, table: pd.DataFrame, name: str, column: str) -> np.ndarray:
    values, quantity = Column().read(table, column).to_numpy() * population.factor(name), population.quantity(name)
    wrong = ~np.isnan(values) & ~quantity.allows(values)
    if wrong.any():
        advice = f'. If it is a percentage, declare units.{name}="%"' if quantity.unit == "fraction" else ""
        raise cell_error(table[column], int(np.argmax(wrong)), f"must be {quantity.allowed}{advice}")
    is_size = quantity.unit.startswith(("mL", "g")) and name not in adults.MAY_BE_ZERO
    never_zero = population.is_heart and (name in adults.NEVER_ZERO or is_size)
    if never_zero and (values <= 0).any():
        raise cell_error(
            table[column], int(np.argmax(values <= 0)), "must be positive. Leave it empty if it is missing"
        )
    return values


def check_units(population: Population, measurements: Measurements, prior: pd.DataFrame) -> None:
    """A whole column far from every simulated patient is in another unit."""
    for name, values in measurements.means.items():
        low, high, middle = prior[name].min(), prior[name].max(), values.median()
        unit = population.quantity(str(name)).unit
        is_far = middle > 2 * high or (middle < low / 2 and name not in adults.MAY_BE_ZERO)
        if unit and unit != "fraction" and low > 0 and name in measurements.mapping and is_far:
            raise InputError(
                f"the column {measurements.mapping[str(name)]!r} is around {middle:.4g} {unit}, and simulated patients"
                f" have {name} from {low:.3g} to {high:.3g}. If it is in another unit, declare it, as in"
                f' units.{name}="..."'
            )
