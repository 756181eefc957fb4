"""The task `classification`: a column's classes or a diagnosis, with probabilities and a decision threshold."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from attrs import frozen

from myocast.contracts import Array, PredictionTarget, Sample
from myocast.errors import InputError
from myocast.tables import Column, texts
from myocast_plugins.cohorts.data.columns import inferred, of_classes
from myocast_plugins.cohorts.evaluation.roles import THRESHOLD_RULE
from myocast_plugins.cohorts.tasks import adjustments
from myocast_plugins.cohorts.tasks.metrics import LEAST_PROBABILITY, probabilities
from myocast_plugins.cohorts.tasks.regression import RegressionTarget
from myocast_plugins.cohorts.tasks.targets import DiagnosableTarget, DiagnosableTask
from myocast_plugins.cohorts.tasks.thresholds import thresholds

FEWEST_OF_A_CLASS = 3  # patients in an inner training split
NEGLIGIBLE = 0.1  # a change in a probability


@frozen
class ClassificationTarget(DiagnosableTarget):
    estimator_task = "classification"
    higher_is_better = True
    headline_metrics = ("AUC", "accuracy", "commonest class's accuracy")

    @property
    def classes(self) -> tuple[str, ...]:
        return super().classes or self.column.levels

    def labels(self, values: Array) -> Array:
        return self.class_numbers(values)

    @property
    def label_column(self) -> Column:
        return Column("category", ("0", "1") if self.diagnosis else self.classes)

    def check(self, labels: Array, groups: np.ndarray, inner_folds: int) -> None:
        fewest = math.ceil(FEWEST_OF_A_CLASS * inner_folds / (inner_folds - 1))
        for number in range(len(self.classes)):
            if (count := len(np.unique(groups[labels == number]))) < fewest:
                cause = "a single class" if len(np.unique(labels)) == 1 else "too few rows of a class"
                verb = "do not have" if self.diagnosis and number == 0 else "have"
                raise InputError(f"{cause}: {count} patients {verb} {self.event(number)}, and {fewest} are needed")

    def encode(self, labels: Array) -> np.ndarray:
        return labels.astype(int)

    def decode(self, raw: Array, estimator: Any) -> Array:
        outputs = np.zeros((*raw.shape[:-1], len(self.classes)))
        outputs[..., np.asarray(estimator.classes_, int)] = raw  # it may not have met every class
        return outputs

    def ideal_outputs(self, labels: Array) -> Array:
        return np.eye(len(self.classes))[labels.astype(int)]

    def losses(self, outputs: Array, labels: Array) -> Array:
        return -np.log(np.maximum(outputs[np.arange(len(labels)), labels.astype(int)], LEAST_PROBABILITY))

    def pseudo_labels(self, outputs: Array) -> Array:
        return outputs.argmax(axis=1).astype(float)

    def calibrate(self, outputs: Array, labels: Array, groups: np.ndarray) -> dict[str, Any]:
        if len(self.classes) > 2:
            return {}
        by_rule = thresholds(outputs[:, 1], labels)
        return {"threshold": by_rule[self.threshold_rule], "thresholds": by_rule}

    def estimates(self, outputs: Array, calibration: Mapping[str, Any]) -> pd.DataFrame:
        threshold = calibration.get("threshold")
        chosen = outputs.argmax(axis=1) if threshold is None else outputs[:, 1] >= threshold
        estimates = pd.DataFrame({"score": outputs[:, -1], "class": chosen.astype(float)})
        return estimates.join(pd.DataFrame(outputs).add_prefix("probability_"))

    def adjustment(self, outputs: Array, labels: Array) -> dict[str, Any]:
        return adjustments.logistic_lines(outputs, self.ideal_outputs(labels))

    def adjusted(self, outputs: Array, adjustment: Mapping[str, Any]) -> Array:
        each = adjustments.on_logistic_lines(outputs, adjustment)
        return each / each.sum(axis=-1, keepdims=True)

    def tolerance(self, calibration: Mapping[str, Any]) -> float | None:
        return NEGLIGIBLE

    def baselines(self, sample: Sample) -> dict[str, pd.DataFrame]:
        shares = self.ideal_outputs(self.labels(sample.values)).mean(axis=0)
        return {"commonest class": self.estimates(np.tile(shares, (len(sample.values), 1)), {})}

    def counterpart(self) -> PredictionTarget | None:
        return self.as_type(RegressionTarget) if self.has_limit else None

    def other_estimates(self, outputs: Array, calibration: Mapping[str, Any]) -> dict[tuple[str, str], pd.DataFrame]:
        return {
            (THRESHOLD_RULE, rule): self.estimates(outputs, {"threshold": threshold})[["class"]]
            for rule, threshold in calibration.get("thresholds", {}).items()
        }

    def prediction_rows(self, values: Array, estimates: pd.DataFrame) -> pd.DataFrame:
        return super().prediction_rows(self._class_names(self.labels(values)), self._shown(estimates))

    def prediction_columns(self, estimates: pd.DataFrame) -> pd.DataFrame:
        shown = self._shown(estimates)
        return super().prediction_columns(shown.assign(diagnosis=estimates["class"] == 1) if self.diagnosis else shown)

    def _class_names(self, numbers: Array) -> np.ndarray:
        return numbers.astype(int) if self.diagnosis else np.array(self.classes)[numbers.astype(int)]

    def _shown(self, estimates: pd.DataFrame) -> pd.DataFrame:
        """The class, and the probability of the positive one or, among more than two, of the likeliest and of each."""
        predicted, each = self._class_names(estimates["class"].to_numpy()), probabilities(estimates)
        if len(self.classes) == 2:
            return pd.DataFrame({"predicted": predicted, "probability": each[:, 1]})
        shown = pd.DataFrame({"predicted": predicted, "probability": each.max(axis=1)})
        return shown.join(pd.DataFrame(each, columns=list(self.classes)).add_prefix("probability_"))

    def in_words(self, estimate: "pd.Series[float]") -> str:
        place = 1 if len(self.classes) == 2 else int(estimate["class"])
        return f"a probability of {estimate[f'probability_{place}']:.0%} for {self.event(place)}"

    def notes(self, calibration: Mapping[str, Any]) -> list[str]:
        if "threshold" not in calibration:
            return []
        return [
            f"The probability is that of {self.event(1)}, which is predicted from {calibration['threshold']:.2f} up,"
            f" by the rule {self.threshold_rule}."
        ]

    def methods(self) -> list[str]:
        if len(self.classes) > 2:
            return ["Each class's probability was predicted, and scored by the mean AUC, Brier score and accuracy."]
        return [
            f"The probability of {self.event(1)} was predicted, with a threshold by the rule {self.threshold_rule}. It"
            " was scored by the AUC, Brier score, calibration slope and intercept, predictive values and net benefit."
        ]

    def explained_outputs(self) -> dict[int, tuple[str, str]]:
        if len(self.classes) == 2:
            return {1: (self.name, f"probability of {self.event(1)}")}
        return {place: (self.event(place), f"probability of {self.event(place)}") for place in range(len(self.classes))}

    def strata(self, values: Array) -> "pd.Series | None":
        return super().strata(values) if self.diagnosis else self.column.show(pd.Series(values))


@frozen
class Classification(DiagnosableTask):
    target_type = ClassificationTarget

    def column(self, name: str, table: pd.DataFrame, declared: Column | None) -> Column:
        if diagnosis := self.diagnosis.get(name):
            return declared or (of_classes if diagnosis.lstrip().startswith("==") else inferred)(table[name])
        column = declared or of_classes(table[name])
        if column.kind == "category":
            return column
        distinct = column.read(table, name).dropna().drop_duplicates().sort_values()
        return Column("category", tuple(texts(column.show(distinct))))
