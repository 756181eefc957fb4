"""What is predicted: a number or a class, and the diagnosis that it implies."""

import operator
import re

import numpy as np
import pandas as pd
from attrs import evolve, frozen

from myocast.contracts import Array, Task
from myocast.errors import InputError
from myocast.tables import Column

SIGNS = {">=": operator.ge, "≥": operator.ge, "<=": operator.le, "≤": operator.le, "==": operator.eq}
SIGNS |= {">": operator.gt, "<": operator.lt}
CONDITION = re.compile(rf"(.*?)\s*({'|'.join(SIGNS)})\s*([^<>=]+?)\s*")


@frozen
class Target:
    name: str
    column: Column
    task: Task
    diagnosis: str | None = None
    grades: tuple[float, ...] = ()  # of an ordinal, in order
    signed: bool = True  # whether it is ever negative

    def __attrs_post_init__(self) -> None:
        if self.diagnosis is not None:
            self.condition()

    def condition(self) -> tuple[str, float]:
        match = CONDITION.fullmatch(self.diagnosis or "")
        try:
            limit = self.column.read(pd.DataFrame({"limit": [match[3]]}), "limit")[0] if match else np.nan
        except InputError:
            limit = np.nan
        is_category = self.column.kind == "category"
        if not match or match[1] or np.isnan(limit) or (is_category and (limit < 0 or match[2] != "==")):
            example = f"{'==' if is_category else '>='} {self.column.levels[-1] if self.column.levels else 25}"
            raise InputError(f"the diagnosis of {self.name} is {self.diagnosis!r}, but must look like {example!r}")
        if match[2] == "==" and self.column.kind == "number" and self.task == "regression":
            raise InputError(f"the diagnosis of {self.name} needs > or <, as a predicted number is never exactly equal")
        return match[2], float(limit)

    @property
    def classes(self) -> tuple[str, ...]:
        """None for a regression. Of two, the second is the positive one."""
        if self.task == "regression":
            return ()
        return ("0", "1") if self.diagnosis else self.column.levels

    def positive(self, values: Array) -> Array:
        """1 where the diagnosis holds, 0 where it does not, and NaN where the value is missing."""
        sign, limit = self.condition()
        return np.where(np.isnan(values), np.nan, SIGNS[sign](self.graded(values), limit))

    def graded(self, values: Array) -> Array:
        """An ordinal's nearest grades."""
        grades = np.array(self.grades)
        return grades[np.searchsorted((grades[1:] + grades[:-1]) / 2, values, "right")] if self.grades else values

    @property
    def bounds(self) -> tuple[float, float]:
        return (self.grades[0], self.grades[-1]) if self.grades else (-np.inf if self.signed else 0, np.inf)

    def suspicion(self, values: Array) -> Array:
        """Orders values towards the diagnosis."""
        sign, limit = self.condition()
        return -abs(values - limit) if sign == "==" else -values if sign in ("<", "<=", "≤") else values

    def labels(self, values: Array) -> Array:
        """What a predictor learns: the values, or the classes' numbers."""
        return self.positive(values) if self.classes and self.diagnosis else values

    @property
    def label_column(self) -> Column:
        return Column("category", self.classes) if self.classes else Column(self.column.kind)

    def as_outputs(self, labels: Array) -> Array:
        """What a perfect model would give."""
        return np.eye(len(self.classes))[labels.astype(int)] if self.classes else labels[:, None]

    def interval(self, values: Array, reach: float | Array) -> Array:
        return np.clip([values - reach, values + reach], *self.bounds)

    def class_names(self, labels: np.ndarray) -> np.ndarray:
        return labels.astype(int) if self.diagnosis else np.array(self.classes)[labels.astype(int)]

    def event(self, place: int) -> str:
        """A class in words."""
        return f"{self.name} {self.diagnosis or f'= {self.classes[place]}'}"

    def probability_columns(self, outputs: Array) -> dict[str, Array]:
        """Of the positive class or, among more than two, of the likeliest and then of each."""
        if len(self.classes) == 2:
            return {"probability": outputs[:, 1]}
        each = {f"probability_{name}": column for name, column in zip(self.classes, outputs.T, strict=True)}
        return {"probability": outputs.max(axis=1), **each}

    def other_task(self) -> "Target | None":
        """The classifier to set beside a thresholded regression, or the reverse."""
        if not self.diagnosis or self.column.kind == "category" or self.condition()[0] == "==":
            return None
        return evolve(self, task="regression" if self.classes else "classification")
