"""One target's training split as an estimator sees it, and the model that comes of it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from attrs import evolve, frozen

from myocast.contracts import Additions, Predictor
from myocast.contracts.predictor import Params
from myocast.contracts.problem import Array
from myocast.errors import blamed
from myocast.workflows.prediction.encoder import Encoder
from myocast.workflows.prediction.examples import Examples
from myocast.workflows.prediction.targets import Target


@frozen
class Scaling:
    """An estimator learns what is left after a line through the current value, if any, in units of its SD."""

    intercept: float = 0
    spread: float = 1
    anchor: str | None = None
    slope: float = 0
    fill: float = 0

    @classmethod
    def fit(cls, rows: pd.DataFrame, labels: Array, anchor: str | None) -> "Scaling":
        line = cls(float(labels.mean()))
        if anchor and rows[anchor].nunique() > 1:
            fill = float(rows[anchor].mean())
            slope, intercept = np.polyfit(rows[anchor].fillna(fill), labels, 1)
            line = cls(float(intercept), 1, anchor, float(slope), fill)
        return evolve(line, spread=float((labels - line.offset(rows)).std()) or 1)

    def offset(self, rows: pd.DataFrame) -> Array:
        current = rows[self.anchor].fillna(self.fill).to_numpy() if self.anchor else np.zeros(len(rows))
        return self.intercept + self.slope * current


@frozen
class Coding:
    target: Target
    encoder: Encoder
    scaling: Scaling

    @property
    def features(self) -> list[str]:
        anchor = self.scaling.anchor
        return list(dict.fromkeys([*self.encoder.features, *([anchor] if anchor else [])]))

    def outputs(self, estimator: Any, inputs: Array, offset: Array) -> Array:
        """[row, 1] values in the target's unit, or [row, class] probabilities."""
        with blamed(f"the estimator {type(estimator).__name__} cannot predict"):
            if self.target.classes:
                probabilities = np.zeros((len(inputs), len(self.target.classes)))
                probabilities[:, np.asarray(estimator.classes_, int)] = estimator.predict_proba(inputs)
                return probabilities
            values = offset + self.scaling.spread * np.ravel(estimator.predict(inputs))
        return np.clip(values, *self.target.bounds)[:, None]


@frozen
class Model:
    coding: Coding
    estimator: Any

    def __call__(self, rows: pd.DataFrame) -> Array:
        return self.coding.outputs(self.estimator, self.coding.encoder(rows), self.coding.scaling.offset(rows))


@frozen
class Training:
    coding: Coding
    inputs: Array
    labels: np.ndarray
    weights: Array

    @classmethod
    def of(cls, examples: Examples, target: Target, features: Sequence[str]) -> "Training":
        labelled = examples.labelled(target)
        rows, labels = examples.rows.loc[labelled, list(features)], examples.labels(target)[labelled]
        anchor = target.name if examples.anchored else None
        scaling = Scaling() if target.classes else Scaling.fit(rows, labels, anchor)
        coding = Coding(target, Encoder.fit(rows, examples.columns), scaling)
        return cls(coding, coding.encoder(rows), _scaled(coding, rows, labels), np.ones(len(rows)))

    def with_added(self, added: Additions, real_rows: int) -> "Training":
        assert added.labels is not None
        weight = min(added.weight * real_rows / len(added.rows), 1)
        return Training(
            self.coding,
            np.vstack([self.inputs, self.coding.encoder(added.rows)]),
            np.concatenate([self.labels, _scaled(self.coding, added.rows, added.labels)]),
            np.concatenate([self.weights, np.full(len(added.rows), weight)]),
        )

    def fit(self, predictor: Predictor, params: Params, seed: int) -> Model:
        with blamed(f"the predictor {type(predictor).__name__} fails with {params}"):
            return Model(self.coding, self._fitted(predictor.estimator(self.coding.target.task, params, seed), seed))

    def _fitted(self, estimator: Any, seed: int) -> Any:
        from sklearn.utils.validation import has_fit_parameter

        if (self.weights == 1).all():
            estimator.fit(self.inputs, self.labels)
        elif has_fit_parameter(estimator, "sample_weight"):
            estimator.fit(self.inputs, self.labels, sample_weight=self.weights)
        else:
            chosen = np.random.default_rng(seed).random(len(self.weights)) < self.weights
            estimator.fit(self.inputs[chosen], self.labels[chosen])
        return estimator


def _scaled(coding: Coding, rows: pd.DataFrame, labels: Array) -> np.ndarray:
    return (
        labels.astype(int) if coding.target.classes else (labels - coding.scaling.offset(rows)) / coding.scaling.spread
    )
