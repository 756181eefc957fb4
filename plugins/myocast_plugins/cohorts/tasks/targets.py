"""What the two built-in tasks share: a target that may imply a diagnosis, its scores and its report sections."""

import operator
import re
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from attrs import Factory, fields, frozen

from myocast.contracts import Array, Comparison, PredictionTarget, PredictionTask, Sample, Section
from myocast.errors import InputError, unknown
from myocast.options import option
from myocast.tables import UNSEEN, Column
from myocast_plugins.cohorts.data.numeric import snapped
from myocast_plugins.cohorts.evaluation.roles import THRESHOLD_RULE
from myocast_plugins.cohorts.tasks import figures
from myocast_plugins.cohorts.tasks.metrics import class_metrics, confusion_table, error_metrics

SIGNS = {">=": operator.ge, "≥": operator.ge, "<=": operator.le, "≤": operator.le, "==": operator.eq}
SIGNS |= {">": operator.gt, "<": operator.lt}
CONDITION = re.compile(rf"(.*?)\s*({'|'.join(SIGNS)})\s*([^<>=]+?)\s*")
MOST_LEVELS = 20  # classes or grades


@frozen
class DiagnosableTarget(PredictionTarget):
    """A column of numbers or classes, on which a study may define a diagnosis.

    Its estimates have some of these columns, and are scored on those that they have: `predicted` (a value) with `lower`
    and `upper`; `score` (higher where the positive class is likelier); `class` (its number); `probability_0` and so on.
    """

    diagnosis: str | None = None  # as in ">= 25"
    grades: tuple[float, ...] = ()  # of an ordinal, in order
    signed: bool = True  # whether it is ever negative
    threshold_rule: str = "youden"

    def __attrs_post_init__(self) -> None:
        if self.diagnosis is not None:
            self.condition()

    @property
    def classes(self) -> tuple[str, ...]:
        """The classes that are scored, if any. Of two, the second is the positive one."""
        return ("negative", "positive") if self.diagnosis else ()

    def class_numbers(self, values: Array) -> Array:
        """Each value's position in `classes`, or NaN where it is missing."""
        if not self.diagnosis:
            return values
        sign, limit = self.condition()
        return np.where(np.isnan(values), np.nan, SIGNS[sign](self.graded(values), limit))

    def condition(self) -> tuple[str, float]:
        """The diagnosis's comparison sign and limit."""
        match = CONDITION.fullmatch(self.diagnosis or "")
        try:
            limit = self.column.read(pd.DataFrame({"limit": [match[3]]}), "limit")[0] if match else np.nan
        except InputError:
            limit = np.nan
        is_category = self.column.kind == "category"
        if not match or match[1] or np.isnan(limit) or (is_category and (limit < 0 or match[2] != "==")):
            example = f"{'==' if is_category else '>='} {self.column.levels[-1] if self.column.levels else 25}"
            raise InputError(f"the diagnosis of {self.name} is {self.diagnosis!r}, but must look like {example!r}")
        return match[2], float(limit)

    @property
    def has_limit(self) -> bool:
        """Whether the diagnosis cuts a number in two, so that both a regression and a classifier can learn it."""
        return bool(self.diagnosis) and self.condition()[0] != "=="

    def as_type(self, other: "type[DiagnosableTarget]") -> "DiagnosableTarget":
        """The same column and diagnosis, as the other task's target."""
        return other(**{field.name: getattr(self, field.name) for field in fields(DiagnosableTarget)})

    def graded(self, values: Array) -> Array:
        """An ordinal's nearest grades. Other values stay as they are."""
        return snapped(values, np.array(self.grades), ties="up") if self.grades else values

    def event(self, place: int) -> str:
        """A class in words, as in "mPAP >= 25"."""
        return f"{self.name} {self.diagnosis or f'= {self.classes[place]}'}"

    def value_estimates(self, values: Array) -> pd.DataFrame:
        columns = {} if self.column.kind == "category" else {"predicted": values}
        if self.classes:
            columns |= {"score": self._score(values), "class": self.class_numbers(values)}
        return pd.DataFrame(columns)

    def _score(self, values: Array) -> Array:
        if not self.diagnosis:
            return values
        sign, limit = self.condition()
        if sign == "==":
            return -abs(values - limit)
        return -values if sign in ("<", "<=", "≤") else values

    def outside_estimates(self, table: pd.DataFrame, column: str) -> pd.DataFrame:
        """The column holds values of the target or else a score for the positive class, such as a probability."""
        values = self.column.read(table, column).to_numpy()
        if self.column.kind == "category":
            is_score = len(self.column.levels) == 2 and bool((values == UNSEEN).any())
        else:
            is_score = bool(self.diagnosis) and _are_shares(values) and not _are_shares(self.read(table))
        if not is_score:
            return self.value_estimates(values)
        score = Column().read(table, column).to_numpy()
        estimates = pd.DataFrame({"score": score})
        if _are_shares(score):
            estimates["class"] = np.where(np.isnan(score), np.nan, score >= 0.5)
        return estimates

    def metrics(self, estimates: pd.DataFrame, sample: Sample) -> dict[str, Array]:
        metrics = error_metrics(estimates, sample) if "predicted" in estimates else {}
        if self.classes:
            metrics |= class_metrics(estimates, sample, self.class_numbers(sample.values), len(self.classes))
        return metrics

    def strata(self, values: Array) -> "pd.Series | None":
        if not self.diagnosis:
            return None
        return pd.Series(self.class_numbers(values)).map({1: self.event(1), 0: "others"})

    def sections(self, comparison: Comparison) -> list[Section]:
        if not self.classes:
            return []
        observed = self.class_numbers(comparison.sample.values)
        is_binary = len(self.classes) == 2
        blocks: list[Any] = figures.discrimination(comparison, observed) if is_binary else []
        blocks.append(comparison.table(["AUC", "Brier", "accuracy", "commonest class's accuracy"]))
        if is_binary:
            blocks.append(comparison.table(["sensitivity", "specificity", "PPV", "NPV"]))
        blocks.append(confusion_table(observed, next(iter(comparison.estimates.values()))["class"], self.classes))
        if any(role == THRESHOLD_RULE for role, _ in comparison.estimates):
            rules = comparison.table(["sensitivity", "specificity", "accuracy"], THRESHOLD_RULE)
            intro = (
                f"The classifier's threshold is chosen on the inner splits, above by the rule {self.threshold_rule}."
            )
            blocks += [intro, rules.drop(columns="p (sensitivity)", errors="ignore")]
        return [Section(self.event(1) if is_binary else self.name, blocks)]


def _are_shares(values: Array) -> bool:
    return not ((values < 0) | (values > 1)).any()


@frozen
class DiagnosableTask(PredictionTask):
    diagnosis: dict[str, str] = option(Factory(dict), help='the positive class of a target, as in ">= 25" or "== DCM"')

    @abstractmethod
    def column(self, name: str, table: pd.DataFrame, declared: Column | None) -> Column:
        """What the target's column holds."""

    def targets(
        self, names: Sequence[str], table: pd.DataFrame, declared: Mapping[str, Column], evaluation: Mapping[str, Any]
    ) -> list[PredictionTarget]:
        if strays := self.diagnosis.keys() - set(names):
            raise unknown("target in diagnosis:", min(strays), names)
        assert issubclass(self.target_type, DiagnosableTarget)
        targets: list[PredictionTarget] = []
        for name in names:
            column = self.column(name, table, declared.get(name))
            if len(column.levels) > MOST_LEVELS:
                raise InputError(
                    f"the target {name!r} has {len(column.levels)} classes, and at most {MOST_LEVELS} can be learnt."
                    f' To classify a number, give a limit, as in diagnosis = {{ "{name}" = ">= 25" }}'
                )
            values = column.read(table, name)
            grades = tuple(sorted(values.dropna().unique())) if column.kind == "ordinal" else ()
            signed = bool(values.min() < 0)
            targets.append(
                self.target_type(name, column, self.diagnosis.get(name), grades, signed, evaluation["threshold"])
            )
        return targets
