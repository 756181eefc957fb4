"""The task `regression`: a number, with a conformal prediction interval."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from attrs import evolve, frozen

from myocast.contracts import Array, Comparison, PredictionTarget, Sample, Section
from myocast.errors import InputError
from myocast.options import option
from myocast.reporting import cell_text
from myocast.tables import Column
from myocast_plugins.cohorts.data.columns import inferred
from myocast_plugins.cohorts.evaluation.roles import COHORT_MEAN
from myocast_plugins.cohorts.tasks import adjustments, figures
from myocast_plugins.cohorts.tasks.intervals import ErrorModel
from myocast_plugins.cohorts.tasks.metrics import coverage_by_quarter
from myocast_plugins.cohorts.tasks.targets import DiagnosableTarget, DiagnosableTask
from myocast_plugins.cohorts.tasks.thresholds import thresholds

LEVEL, LOWEST_LEVEL, HIGHEST_LEVEL = 0.9, 0.5, 0.999
NEGLIGIBLE = 0.25  # a change in a prediction, as a share of the usual interval's half-width
LEAST_SKEW = 0.5  # of a target for which transforms are tried
CEILING = 2  # times the largest value. A straight line on the log scale would otherwise run away.
TRANSFORMS = {"log": "logarithm", "sqrt": "square root"}
ABOUT_INTERVALS = (
    "The prediction intervals are conformal. Their width follows the prediction, and any feature that goes with the"
    " errors' size. Their coverage is an average over patients, not a promise for each."
)


@frozen
class RegressionTarget(DiagnosableTarget):
    """Its calibration has an `ErrorModel` under "intervals". That of a format 1 model has only a "half_width"."""

    level: float = LEVEL
    transform: str = "none"  # "auto" is none, with alternatives
    extremes: tuple[float, float] = (0, 0)  # the least value above 0, and the largest

    headline_metrics = ("MAE", "R2", "AUC")

    def __attrs_post_init__(self) -> None:
        if self.diagnosis is not None and self.condition()[0] == "==" and self.column.kind == "number":
            raise InputError(f"the diagnosis of {self.name} needs > or <, as a predicted number is never exactly equal")

    def _bounded(self, values: Array) -> Array:
        if self.grades:
            return np.clip(values, self.grades[0], self.grades[-1])
        return values if self.signed else np.maximum(values, 0)

    def alternatives(self, labels: Array) -> list[PredictionTarget]:
        positive, centred = labels[labels > 0], labels - labels.mean()
        is_skewed = (centred**3).mean() > LEAST_SKEW * labels.std() ** 3
        if self.transform != "auto" or self.signed or self.grades or not is_skewed:
            return []
        extremes = float(positive.min()), float(positive.max())
        return [evolve(self, transform=name, extremes=extremes) for name in TRANSFORMS]

    def encode(self, labels: Array) -> np.ndarray:
        if self.transform == "log":
            return np.log(np.maximum(labels, self.extremes[0] / 2))  # a 0 counts as half of the least value
        return np.sqrt(np.maximum(labels, 0)) if self.transform == "sqrt" else labels

    def decode(self, raw: Array, estimator: Any) -> Array:
        if self.transform not in TRANSFORMS:
            return self._bounded(raw)
        raw = np.minimum(raw, self.encode(np.array(CEILING * self.extremes[1])))
        return np.exp(raw) if self.transform == "log" else np.maximum(raw, 0) ** 2

    def losses(self, outputs: Array, labels: Array) -> Array:
        return (self.encode(outputs[:, 0]) - self.encode(labels)) ** 2

    def calibrate_with(
        self, features: pd.DataFrame, outputs: Array, labels: Array, groups: np.ndarray
    ) -> dict[str, Any]:
        errors = ErrorModel.fit(labels - outputs[:, 0], outputs[:, 0], features, groups)
        low, high = errors.bounds(self.level)
        calibration = {
            "intervals": errors.saved(),
            "half_width": (high - low) / 2,
            "percentiles": np.quantile(labels, (np.arange(100) + 0.5) / 100, method="nearest").tolist(),
        }
        if self.has_limit and np.ptp(positive := self.class_numbers(labels)):
            probability = self._probability(errors, outputs[:, 0], features)
            # Errors are not alike everywhere, least of all those of grades, so the known classes correct it.
            calibration["line"] = adjustments.logistic_lines(probability[:, None], positive[:, None])
            probability = adjustments.on_logistic_lines(probability, calibration["line"])
            calibration["threshold"] = thresholds(probability, positive)[self.threshold_rule]
            calibration["diagnosis"] = list(self.condition())
        return calibration

    def estimates_with(self, features: pd.DataFrame, outputs: Array, calibration: Mapping[str, Any]) -> pd.DataFrame:
        values = outputs[:, 0]
        estimates = self.value_estimates(values)
        if "intervals" in calibration:
            errors = ErrorModel.load(calibration["intervals"])
            below, above = np.multiply.outer(errors.bounds(self.level), errors.scale(values, features))
            if self.has_limit:
                probability = self._probability(errors, values, features)
                if self._is_calibrated(calibration):
                    probability = adjustments.on_logistic_lines(probability, calibration["line"])
                positive = 1.0 * (probability >= self._threshold(calibration))
                estimates = estimates.assign(probability_0=1 - probability, probability_1=probability)
                estimates["class"] = positive
        else:
            below, above = -calibration["half_width"], calibration["half_width"]
        return estimates.assign(lower=self._bounded(values + below), upper=self._bounded(values + above))

    def _probability(self, errors: ErrorModel, values: Array, features: pd.DataFrame) -> Array:
        """That the measured value meets the diagnosis."""
        sign, limit = self.condition()
        if self.grades:  # the value at which the nearest grade changes class
            changes = np.flatnonzero(np.diff(self.class_numbers(np.array(self.grades))))
            limit = np.mean(self.grades[changes[0] : changes[0] + 2]).item() if len(changes) else limit
        below = errors.chance_below((limit - values) / errors.scale(values, features))
        return below if sign in ("<", "<=", "≤") else 1 - below

    def _is_calibrated(self, calibration: Mapping[str, Any]) -> bool:
        """Whether the diagnosis is the study's own, and not one that `predict` was asked for."""
        return calibration.get("diagnosis") == list(self.condition())

    def _threshold(self, calibration: Mapping[str, Any]) -> float:
        """At a limit that it was not chosen for, it is the share of positives: Youden's, for true probabilities."""
        if self._is_calibrated(calibration):
            return float(calibration["threshold"])
        return float(np.clip(self.class_numbers(np.array(calibration["percentiles"])).mean(), 0.02, 0.98))

    def at_level(self, level: float, calibration: Mapping[str, Any]) -> "RegressionTarget":
        """The same target, with intervals that hold another share of the patients."""
        if "intervals" not in calibration:
            raise InputError("this model of format 1 saved only its 90% interval. Train it again for another level")
        highest = ErrorModel.load(calibration["intervals"]).highest_level
        if not LOWEST_LEVEL <= level <= highest:
            raise InputError(f"level is {level}, but this model's patients allow from {LOWEST_LEVEL} to {highest:.3f}")
        return evolve(self, level=level)

    def check(self, labels: Array, groups: np.ndarray, inner_folds: int) -> None:
        if (count := len(np.unique(groups))) < (fewest := round(self.level / (1 - self.level))):
            raise InputError(f"too few rows: {self._percent} intervals need {fewest} patients, and there are {count}")

    def adjustment(self, outputs: Array, labels: Array) -> dict[str, Any]:
        return adjustments.line(self.encode(outputs[:, 0]), self.encode(labels))

    def adjusted(self, outputs: Array, adjustment: Mapping[str, Any]) -> Array:
        return self.decode(adjustment["intercept"] + adjustment["slope"] * self.encode(outputs), None)

    def tolerance(self, calibration: Mapping[str, Any]) -> float | None:
        return NEGLIGIBLE * calibration["half_width"] or None

    def baselines(self, sample: Sample) -> dict[str, pd.DataFrame]:
        # The score is the same for all: a mean that leaves a patient out would rank the patients backwards.
        return {COHORT_MEAN: self.value_estimates(sample.training_means).assign(score=0.0)}

    def counterpart(self) -> PredictionTarget | None:
        from myocast_plugins.cohorts.tasks.classification import ClassificationTarget  # which imports this module

        return self.as_type(ClassificationTarget) if self.has_limit else None

    def _shown(self, estimates: pd.DataFrame) -> pd.DataFrame:
        shown = estimates[["predicted", "lower", "upper"]]
        if self.diagnosis:
            shown = shown.assign(diagnosis=estimates["class"] == 1)
        return shown.assign(probability=estimates["probability_1"]) if "probability_1" in estimates else shown

    def prediction_rows(self, values: Array, estimates: pd.DataFrame) -> pd.DataFrame:
        return super().prediction_rows(values, self._shown(estimates))

    def prediction_columns(self, estimates: pd.DataFrame) -> pd.DataFrame:
        shown = self._shown(estimates)
        if self.grades:
            shown.insert(3, "grade", self.column.show(pd.Series(self.graded(shown["predicted"].to_numpy()))))
        return super().prediction_columns(shown)

    @property
    def _percent(self) -> str:
        return f"{100 * self.level:.3g}%"

    def in_words(self, estimate: "pd.Series[float]") -> str:
        value, lower, upper = (cell_text(float(estimate[key])) for key in ("predicted", "lower", "upper"))
        text = f"{value} ({self._percent} interval {lower} to {upper})"
        if "probability_1" in estimate:
            text += f", and a probability of {estimate['probability_1']:.0%} for {self.event(1)}"
        return text

    def notes(self, calibration: Mapping[str, Any]) -> list[str]:
        found = []
        if self.transform in TRANSFORMS:
            found.append(
                f"{self.name} is learnt as its {TRANSFORMS[self.transform]}, so a prediction is a typical value, below"
                " the mean of similar patients."
            )
        if self.has_limit and "intervals" in calibration:
            threshold = self._threshold(calibration)
            found.append(f"The diagnosis {self.event(1)} is made from a probability of {threshold:.2f} up.")
        return found

    def remarks(self, scores: Mapping[str, float]) -> list[str]:
        quarters = [value for name, value in scores.items() if name.startswith("coverage in") and np.isfinite(value)]
        return [
            f"The {self._percent} intervals hold {scores['coverage']:.0%}, and from {min(quarters):.0%} to"
            f" {max(quarters):.0%} in each quarter of the predictions."
        ]

    def methods(self) -> list[str]:
        said = (
            [f"{self.name} was modelled as its {TRANSFORMS[self.transform]}."] if self.transform in TRANSFORMS else []
        )
        said.append(
            f"Predictions had {self._percent} conformal intervals from scaled out-of-fold errors, and were scored by"
            " the mean absolute error, R², calibration slope, limits of agreement and coverage."
        )
        if self.has_limit:
            said.append(
                f"The probability of {self.event(1)} came from the same errors, with a threshold by the rule"
                f" {self.threshold_rule}."
            )
        return said

    def sections(self, comparison: Comparison) -> list[Section]:
        agreement = figures.agreement(comparison, self.name, self.condition()[1] if self.diagnosis else None)
        quarters = coverage_by_quarter(next(iter(comparison.estimates.values())), comparison.sample)
        limits = [f"{side} limit of agreement" for side in ("lower", "upper")]
        blocks = [
            agreement,
            comparison.table(["MAE", "RMSE", "relative RMSE", "R2", "coverage"]),
            comparison.table(["bias", *limits, "calibration slope", "calibration intercept"]),
            ABOUT_INTERVALS,
            quarters,
        ]
        return [Section(self.name, blocks), *super().sections(comparison)]  # type: ignore[arg-type]


@frozen
class Regression(DiagnosableTask):
    level: float = option(
        LEVEL, help="the share of patients that a prediction interval holds", low=LOWEST_LEVEL, high=HIGHEST_LEVEL
    )
    transform: Literal["auto", "none", "log", "sqrt"] = option(
        "auto", help="the scale on which the target is learnt; auto chooses on the inner splits"
    )

    target_type = RegressionTarget

    def column(self, name: str, table: pd.DataFrame, declared: Column | None) -> Column:
        column = declared or inferred(table[name])
        if column.kind == "category":
            found = ", ".join(column.levels[:4])
            raise InputError(f'the target {name!r} holds classes ({found}). Set task = "classification", or `ordinal`')
        return column

    def targets(
        self, names: Sequence[str], table: pd.DataFrame, declared: Mapping[str, Column], evaluation: Mapping[str, Any]
    ) -> list[PredictionTarget]:
        targets: list[PredictionTarget] = []
        for target in super().targets(names, table, declared, evaluation):
            assert isinstance(target, RegressionTarget)
            target = evolve(target, level=self.level, transform=self.transform)
            if self.transform in TRANSFORMS:
                values = target.read(table)
                if target.signed or not len(positive := values[values > 0]):
                    raise InputError(
                        f"transform is {self.transform!r}, but {target.name} has values below 0, or only 0"
                    )
                target = evolve(target, extremes=(float(positive.min()), float(positive.max())))
            targets.append(target)
        return targets
