"""The task `regression`: a number, with a conformal prediction interval."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np
import pandas as pd
from attrs import frozen

from myocast.contracts import Array, Comparison, PredictionTarget, Sample, Section
from myocast.errors import InputError
from myocast.reporting import cell_text
from myocast.tables import Column
from myocast_plugins.cohorts.data.columns import inferred
from myocast_plugins.cohorts.evaluation.roles import COHORT_MEAN
from myocast_plugins.cohorts.tasks import figures
from myocast_plugins.cohorts.tasks.targets import DiagnosableTarget, DiagnosableTask

COVERAGE = 0.9
NEGLIGIBLE = 0.25  # a change in a prediction, as a share of its interval's half-width
ABOUT_INTERVALS = (
    f"The {COVERAGE:.0%} prediction intervals are conformal: their coverage is an average over patients, not a promise"
    " for each."
)


def conformal_half_width(errors: Array, patients: np.ndarray) -> float:
    """The absolute error that 90% of new patients stay within. Each patient counts once, however many their rows."""
    distinct, place, rows = np.unique(patients, return_inverse=True, return_counts=True)
    level = min(COVERAGE * (1 + 1 / len(distinct)), 1)
    return float(np.quantile(abs(errors), level, weights=1 / rows[place], method="inverted_cdf"))


@frozen
class RegressionTarget(DiagnosableTarget):
    headline_metrics = ("MAE", "R2", "AUC")

    def __attrs_post_init__(self) -> None:
        if self.diagnosis is not None and self.condition()[0] == "==" and self.column.kind == "number":
            raise InputError(f"the diagnosis of {self.name} needs > or <, as a predicted number is never exactly equal")

    def _bounded(self, values: Array) -> Array:
        if self.grades:
            return np.clip(values, self.grades[0], self.grades[-1])
        return values if self.signed else np.maximum(values, 0)

    def decode(self, raw: Array, estimator: Any) -> Array:
        return self._bounded(raw)

    def calibrate(self, outputs: Array, labels: Array, groups: np.ndarray) -> dict[str, Any]:
        return {"half_width": conformal_half_width(outputs[:, 0] - labels, groups)}

    def estimates(self, outputs: Array, calibration: Mapping[str, Any]) -> pd.DataFrame:
        values, half_width = outputs[:, 0], calibration["half_width"]
        lower, upper = self._bounded(values - half_width), self._bounded(values + half_width)
        return self.value_estimates(values).assign(lower=lower, upper=upper)

    def tolerance(self, calibration: Mapping[str, Any]) -> float | None:
        return NEGLIGIBLE * calibration["half_width"] or None

    def baselines(self, sample: Sample) -> dict[str, pd.DataFrame]:
        # The score is the same for all: a mean that leaves a patient out would rank the patients backwards.
        return {COHORT_MEAN: self.value_estimates(sample.training_means).assign(score=0.0)}

    def counterpart(self) -> PredictionTarget | None:
        from myocast_plugins.cohorts.tasks.classification import ClassificationTarget  # which imports this module

        return ClassificationTarget(**attrs.asdict(self, recurse=False)) if self.has_limit else None

    def prediction_rows(self, values: Array, estimates: pd.DataFrame) -> pd.DataFrame:
        return super().prediction_rows(values, estimates[["predicted", "lower", "upper"]])

    def prediction_columns(self, estimates: pd.DataFrame) -> pd.DataFrame:
        shown = estimates[["predicted", "lower", "upper"]]
        if self.grades:
            shown = shown.assign(grade=self.column.show(pd.Series(self.graded(shown["predicted"].to_numpy()))))
        if self.diagnosis:
            shown = shown.assign(diagnosis=estimates["class"] == 1)
        return super().prediction_columns(shown)

    def in_words(self, estimate: "pd.Series[float]") -> str:
        value, lower, upper = (cell_text(float(estimate[key])) for key in ("predicted", "lower", "upper"))
        return f"{value} ({COVERAGE:.0%} interval {lower} to {upper})"

    def remarks(self, scores: Mapping[str, float]) -> list[str]:
        return [f"The {COVERAGE:.0%} intervals hold {scores['coverage']:.0%}."]

    def sections(self, comparison: Comparison) -> list[Section]:
        agreement = figures.agreement(comparison, self.name, self.condition()[1] if self.diagnosis else None)
        table = comparison.table(["MAE", "RMSE", "relative RMSE", "R2", "coverage"])
        return [Section(self.name, [agreement, table, ABOUT_INTERVALS]), *super().sections(comparison)]


@frozen
class Regression(DiagnosableTask):
    target_type = RegressionTarget

    def column(self, name: str, table: pd.DataFrame, declared: Column | None) -> Column:
        column = declared or inferred(table[name])
        if column.kind == "category":
            found = ", ".join(column.levels[:4])
            raise InputError(f'the target {name!r} holds classes ({found}). Set task = "classification", or `ordinal`')
        return column
