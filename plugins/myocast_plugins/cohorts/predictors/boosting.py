"""`gbdt`, `dart` and `goss`, on LightGBM."""

import math
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self

import lightgbm
import numpy as np
import pandas as pd
from attrs import frozen
from sklearn.base import BaseEstimator

from myocast import InputError
from myocast.contracts import Array, Params, Predictor, Shape, Space, Span, Task, estimator_outputs, walk
from myocast.errors import unknown
from myocast.options import option
from myocast_plugins.cohorts.predictors.lightgbm_names import SPELLINGS, default_settings, main_name
from myocast_plugins.cohorts.survival import hazards
from myocast_plugins.cohorts.survival.cox import RiskSets
from myocast_plugins.cohorts.survival.hazards import SURVIVAL, ProportionalHazards, ProportionalRisks

QUIET = {"verbosity": -1, "num_threads": 1, "deterministic": True, "force_col_wise": True}
#: A quick first model ranks the columns. The share `screen` of them is kept: on few rows, idle ones cost accuracy.
SCREENING: Params = {
    "learning_rate": 0.15,
    "num_leaves": 5,
    "min_child_samples": 5,
    "colsample_bytree": 0.5,
    "max_bin": 31,
}
SCREENING |= {"boosting": "gbdt", "extra_trees": False, "linear_tree": False, "reg_lambda": 3}
SCREENING_ROUNDS = 50
FEWEST_SCREENED = 16  # columns
DEFAULTS = {"max_bin": 63, "min_data_in_bin": 1, "linear_lambda": 10}
#: By default, LightGBM makes no split on a category of over four levels without 100 rows on each side.
FOR_CATEGORIES = {"min_data_per_group": 5}
NO_VALIDATION = ("early_stopping_round", "early_stopping_min_delta")
OF_DART, OF_GOSS = (
    ("drop_rate", "max_drop", "skip_drop", "uniform_drop", "xgboost_dart_mode"),
    ("top_rate", "other_rate"),
)
#: Objectives that refit each leaf's value, which LightGBM cannot do for linear leaves.
MEDIAN_LIKE = (
    "l1",
    "regression_l1",
    "mae",
    "mean_absolute_error",
    "quantile",
    "mape",
    "mean_absolute_percentage_error",
)
#: Only the events carry information, so the first guess takes shorter steps.
FOR_SURVIVAL: Space = {
    "linear_tree": [False],
    "learning_rate": Span(0.015, 0.15, 0.04),
    "reg_lambda": Span(1, 100.0, 10.0),
}
FILE = "lightgbm.txt"


class Trees(BaseEstimator):  # type: ignore[misc]
    """On small tables, LightGBM's own wrapper spends longer on its checks and callbacks than on the trees."""

    def __init__(self, task: Task = "regression", params: Params | None = None) -> None:
        self.task = task
        self.params = params

    def fit(self, inputs: Array | pd.DataFrame, labels: np.ndarray, sample_weight: Array | None = None) -> Self:
        inputs, categories = _coded(inputs)
        params = (FOR_CATEGORIES if categories else {}) | (self.params or {})
        rounds = int(params.pop("n_estimators", 100))
        if self.task == "classification":
            if "objective" in params:
                raise InputError("params: a classifier's objective follows from its classes, and cannot be set")
            count = int(labels.max()) + 1
            params |= {"objective": "multiclass", "num_class": count} if count > 2 else {"objective": "binary"}
        gradients = None
        if self.task == SURVIVAL:  # the labels are times and event indicators, and the output is a log hazard ratio
            if "objective" in params:
                raise InputError("params: for survival the objective is Cox's partial likelihood, and cannot be set")
            if np.ptp(inputs, axis=0).any():  # or else LightGBM fails with an objective of ours
                params |= {"objective": "none", "feature_pre_filter": False}
                gradients = RiskSets.of(labels, sample_weight).gradients
            labels = np.zeros(len(labels))

        def grown(values: Array, count: int, **changes: Any) -> Any:
            data = lightgbm.Dataset(
                values, labels, weight=sample_weight, categorical_feature=categories or "auto", params=params | changes
            )
            booster = lightgbm.Booster(params | changes, data)
            for _ in range(count):
                booster.update(fobj=gradients)
            return booster

        if (kept := math.ceil(params.pop("screen", 1) * inputs.shape[1])) < inputs.shape[1]:
            gains = grown(inputs, SCREENING_ROUNDS, **SCREENING).feature_importance("gain")
            inputs = inputs * (np.argsort(np.argsort(-gains, kind="stable")) < kept)  # a constant column is never used
        booster = grown(inputs, rounds)
        # Through text, so that the model is the one that is saved, and holds no training data.
        return self.read(booster.model_to_string())

    def read(self, text: str) -> Self:
        self.booster_ = lightgbm.Booster(model_str=text)
        self.classes_ = np.arange(max(self.booster_.num_model_per_iteration(), 2))
        return self

    def predict(self, inputs: Array) -> Any:
        return self.predict_proba(inputs).argmax(axis=1) if self.task == "classification" else self._outputs(inputs)

    def predict_proba(self, inputs: Array) -> Array:
        outputs = self._outputs(inputs)
        return np.column_stack([1 - outputs, outputs]) if outputs.ndim == 1 else outputs

    def walk(self, starts: Array, end: Array, order: np.ndarray, stops: np.ndarray) -> Array:
        """Only a column that some tree splits on can change the outputs."""
        changes = np.append(0, (self.booster_.feature_importance()[order] > 0).cumsum())[stops]
        _, first, same_as = np.unique(changes, return_index=True, return_inverse=True)
        return walk(partial(estimator_outputs, self, task=self.task), starts, end, order, stops[first])[same_as]

    def _outputs(self, inputs: Array) -> Any:
        return self.booster_.predict(_coded(inputs)[0], num_threads=1)


def _coded(inputs: Array | pd.DataFrame) -> tuple[Array, list[int]]:
    """An array, and the positions of its categories. LightGBM would refuse a column's name such as "EF [%]"."""
    if not isinstance(inputs, pd.DataFrame):
        return inputs, []
    codes = {name: cells.cat.codes for name, cells in inputs.select_dtypes("category").items()}
    columns = [codes.get(name, cells) for name, cells in inputs.items()]
    return np.column_stack(columns).astype(float), [place for place, name in enumerate(inputs) if name in codes]


@frozen
class Gbdt(Predictor):
    named_columns: bool = option(False, help="split on categories themselves, in place of a column for each level")
    fixed: ClassVar[Params] = {"subsample_freq": 1}  # without it, subsample does nothing
    #: Settings that LightGBM would take and not use.
    idle: ClassVar[tuple[str, ...]] = (*NO_VALIDATION, *OF_DART, *OF_GOSS)

    def __attrs_post_init__(self) -> None:
        ours = [*self.space(Shape("regression", 100, 100)), *self.fixed, *DEFAULTS, "seed", "objective"]
        for name, value in self.params.items():
            if name in ours:
                continue
            # LightGBM would ignore a misspelt name, and choose between two for one thing.
            meaning = main_name(name, value)
            if meaning is None:
                raise unknown("LightGBM parameter", name, [*ours, *default_settings()])
            if meaning in self.idle and self.params.keys().isdisjoint(["boosting", "data_sample_strategy"]):
                raise InputError(f"params: {name} has no effect on {type(self).__name__.lower()}")
            if (spelling := SPELLINGS.get(meaning, meaning)) in ours:
                raise InputError(f"params: write {spelling} for {name}")

    @property
    def tasks(self) -> tuple[Task, ...]:
        return *super().tasks, SURVIVAL

    def space(self, shape: Shape) -> Space:
        screen = {"screen": Span(0.15, 1.0, 0.4)} if shape.columns >= FEWEST_SCREENED else {}
        space: Space = {  # in the order in which they are worth trying
            "n_estimators": Span(60, 500, 150),
            "extra_trees": [True, False],
            "linear_tree": [False] if self.params.get("objective") in MEDIAN_LIKE else [False, True],
            **screen,
            "num_leaves": Span(3, int(np.clip(shape.rows // 35, 6, 63)), 5),
            "colsample_bytree": Span(0.3, 1.0, 0.6, log=False),
            "min_child_samples": Span(2, max(shape.rows // 12, 3), int(np.clip(shape.rows // 40, 2, 40))),
            "learning_rate": Span(0.025, 0.15, 0.06),
            "reg_lambda": Span(0.3, 30.0, 3.0),
            "subsample": Span(0.5, 1.0, 0.8, log=False),
        }
        return {**space, **FOR_SURVIVAL} if shape.task == SURVIVAL else space

    def estimator(self, task: Task, params: Params, seed: int) -> Any:
        trees = Trees(task, QUIET | DEFAULTS | {"seed": seed} | self.fixed | params)
        return ProportionalHazards(trees) if task == SURVIVAL else trees

    def save(self, estimator: Any, folder: Path) -> None:
        if isinstance(estimator, ProportionalHazards):
            estimator.model_.save(folder, self.save)
        else:
            (folder / FILE).write_text(estimator.booster_.model_to_string(), encoding="utf-8")

    def load(self, folder: Path, trust: bool) -> Any:
        if (folder / hazards.FILE).exists():
            return ProportionalRisks.load(folder, lambda part: self.load(part, trust))
        text = (folder / FILE).read_text(encoding="utf-8")
        if "end of parameters" not in text:  # LightGBM aborts the process on a file that is cut short
            raise ValueError(f"{FILE} is incomplete")
        classifies = "\nobjective=binary" in text or "\nobjective=multiclass" in text
        return Trees("classification" if classifies else "regression").read(text)


@frozen
class Dart(Gbdt):
    fixed: ClassVar[Params] = Gbdt.fixed | {"boosting": "dart"}
    idle: ClassVar[tuple[str, ...]] = (*NO_VALIDATION, *OF_GOSS)

    def space(self, shape: Shape) -> Space:
        # Dropping trees shrinks them, so it needs longer steps, and its cost grows with the square of their number.
        own = {"n_estimators": Span(30, 200, 100), "learning_rate": Span(0.05, 0.6, 0.2)}
        shared = {name: span for name, span in super().space(shape).items() if name != "linear_tree"}
        return shared | own | {"drop_rate": Span(0.01, 0.3, 0.05)}


@frozen
class Goss(Gbdt):
    fixed: ClassVar[Params] = {"data_sample_strategy": "goss"}
    idle: ClassVar[tuple[str, ...]] = (*NO_VALIDATION, *OF_DART, "bagging_fraction", "bagging_freq")

    def space(self, shape: Shape) -> Space:
        # One-side sampling takes the place of bagging.
        shared = {name: span for name, span in super().space(shape).items() if name != "subsample"}
        room = 1 - sum(self.params.get(name, 0) for name in OF_GOSS)  # the two rates add up to 1 at most
        high = min(0.5, 0.999 * room)
        return shared | dict.fromkeys(OF_GOSS, Span(high / 5, high, 0.6 * high, log=False))
