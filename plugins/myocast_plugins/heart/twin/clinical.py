"""What a clinical report says besides the simulator's outputs: the person, the valves' grades, and the modality."""

import numpy as np
import pandas as pd

from myocast.tables import cell_error, find_column, has_column, texts
from myocast_plugins.heart.twin.measurements import Measurements
from myocast_plugins.population import Population, adults

SEXES = {**dict.fromkeys(["m", "male", "man"], 1.0), **dict.fromkeys(["f", "female", "woman", "w"], 0.0)}
TRUTH = {**dict.fromkeys(["1", "true", "yes"], 1.0), **dict.fromkeys(["0", "false", "no"], 0.0)}
GRADE_WORDS = {"none": 0, "trace": 0, "trivial": 0, "mild": 1, "moderate": 2, "severe": 3}
ADULT = {"age": (15, 110), "height": (120, 230), "weight": (30, 250)}  # years, cm and kg
TALLEST_IN_METRES = 3


def with_report(
    population: Population, table: pd.DataFrame, patients: Measurements, modality: str
) -> tuple[Measurements, list[str]]:
    """The measurements with all that the report adds, and notes on what could not be used."""
    columns = {name: population.columns.get(name, name if has_column(table, name) else "") for name in adults.REPORT}
    cells = {name: table[find_column(table, column)] for name, column in columns.items() if column}
    means, sds, counted, known = (part.copy() for part in patients[:4])

    methods = _modalities(cells.get("modality"), modality, len(table))
    for method, offsets in adults.MODALITIES.items():
        for name in means.columns.intersection(list(offsets)):
            factor, spread = offsets[name]
            own = methods == method
            sds.loc[own, name] = np.hypot(sds[name], spread * means[name])[own] / factor
            means.loc[own, name] /= factor

    for column, (name, *scale) in adults.GRADES.items():
        if column in cells:
            grades = _grades(cells[column])
            if name not in means:
                means[name] = sds[name] = np.nan
            lacking = means[name].isna().to_numpy()
            for part, values in zip((means, sds), scale, strict=True):
                part.loc[lacking, name] = np.interp(grades, range(len(values)), values)[lacking]
            counted[name] = means[name].notna()

    person = {name: _person(name, cells[name]) for name in ("sex", "male", *ADULT) if name in cells}
    notes = [
        f"{count:,} values of {cells[name].name} are not used, as they are not {_expected(name)}."
        for name, values in person.items()
        if (count := int((np.isnan(values) & cells[name].notna().to_numpy()).sum()))
    ]
    body = pd.DataFrame(person, means.index).reindex(columns=["sex", "male", *ADULT])
    unused = [name for name, values in person.items() if np.isnan(values).all()]
    if "bsa" in population.box and {"height", "weight"} <= set(person):
        mosteller = np.sqrt(body["height"] * body["weight"] / 3600)
        known["bsa"] = known["bsa"].fillna(mosteller) if "bsa" in known else mosteller
    else:
        unused += ["height", "weight"]
    sources = [*patients.sources, *(str(column.name) for name, column in cells.items() if name not in unused)]
    who = body.assign(male=body["male"].fillna(body["sex"]))[patients.person.columns]
    return Measurements(means, sds, counted, known, who, patients.mapping, sources), notes


def _words(cells: "pd.Series") -> "pd.Series[str]":
    return texts(cells).str.casefold()


def _person(name: str, cells: "pd.Series") -> np.ndarray:
    """These columns are in many tables for other purposes, so what cannot be read is missing, and not an error."""
    if name not in ADULT:
        return _words(cells).map(SEXES if name == "sex" else SEXES | TRUTH).to_numpy(float)
    values = pd.to_numeric(texts(cells), errors="coerce").astype(float)
    if name == "height":
        values = values.mask(values < TALLEST_IN_METRES, 100 * values)
    return values.where(values.between(*ADULT[name])).to_numpy()


def _expected(name: str) -> str:
    if name in ADULT:
        return "numbers from {} to {}".format(*ADULT[name])
    return "male or female. If 1 is male and 0 female, map it with columns.male" if name == "sex" else "1 or 0"


def _grades(cells: "pd.Series") -> np.ndarray:
    words = _words(cells)
    grades = pd.to_numeric(words, errors="coerce").astype(float).fillna(words.map(GRADE_WORDS).astype(float))
    if (wrong := (words.notna() & ~grades.between(0, 3)).to_numpy()).any():
        raise cell_error(cells, int(np.argmax(wrong)), f"must be from 0 to 3, or one of {', '.join(GRADE_WORDS)}")
    return grades.to_numpy()


def _modalities(cells: "pd.Series | None", default: str, count: int) -> np.ndarray:
    if cells is None:
        return np.full(count, default)
    methods = _words(cells).replace({"cmr": "mri", "mr": "mri", "tte": "echo"}).fillna(default)
    if (wrong := ~methods.isin(list(adults.MODALITIES)).to_numpy()).any():
        raise cell_error(cells, int(np.argmax(wrong)), f"must be one of {', '.join(adults.MODALITIES)}")
    return methods.to_numpy(str)
