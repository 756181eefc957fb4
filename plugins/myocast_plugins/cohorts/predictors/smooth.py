"""`linear`, `svm` and `mlp`, on scikit-learn."""

import math
from pathlib import Path
from typing import Any, Self

import numpy as np
from attrs import frozen
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.svm import SVC, SVR

from myocast.contracts import Array, InnerFolds, Params, Shape, Space, Span, Task, Tuned
from myocast_plugins.cohorts.predictors import format_1
from myocast_plugins.cohorts.predictors.exporting import Exported, kernel_machine, network
from myocast_plugins.cohorts.predictors.portable import Portable
from myocast_plugins.cohorts.survival import hazards
from myocast_plugins.cohorts.survival.cox import CoxRegression
from myocast_plugins.cohorts.survival.hazards import SURVIVAL, ProportionalHazards, ProportionalRisks


@frozen
class Linear(Exported):
    @property
    def tasks(self) -> tuple[Task, ...]:
        return *super().tasks, SURVIVAL

    def space(self, shape: Shape) -> Space:
        if shape.task == SURVIVAL:
            return {"alpha": Span(0.1, 10.0 * max(shape.rows, shape.columns), float(shape.columns))}
        if shape.task == "regression":
            return {"alpha": Span(0.01, 100.0 * shape.rows, float(shape.columns))}
        return {"C": Span(1e-4, 30.0, 0.1)}

    def tune(self, folds: InnerFolds) -> Tuned:
        return folds.search(self, min(folds.trials, 15))  # it has one setting

    def estimator(self, task: Task, params: Params, seed: int) -> Any:
        if task == SURVIVAL:
            return ProportionalHazards(CoxRegression().set_params(**params))
        return (Ridge() if task == "regression" else LogisticRegression(max_iter=1000)).set_params(**params)

    def exported(self, fitted: Any) -> Portable:
        weights = np.atleast_2d(fitted.coef_).T
        return network(fitted, [weights], [np.broadcast_to(fitted.intercept_, weights.shape[1])])

    def save(self, estimator: Any, folder: Path) -> None:
        if isinstance(estimator, ProportionalHazards):
            estimator.model_.save(folder, self.save)
        else:
            super().save(estimator, folder)

    def load(self, folder: Path, trust: bool) -> Any:
        if (folder / hazards.FILE).exists():
            return ProportionalRisks.load(folder, lambda part: self.load(part, trust))
        return super().load(folder, trust)


@frozen
class Cox(Linear):
    @property
    def tasks(self) -> tuple[Task, ...]:
        return (SURVIVAL,)


class SupportVectors(BaseEstimator):  # type: ignore[misc]
    """Fitted by libsvm. It predicts by matrix products, which is several times faster."""

    def __init__(self, task: Task, params: Params) -> None:
        self.task = task
        self.params = params

    def fit(self, inputs: Array, labels: np.ndarray, sample_weight: Array | None = None) -> Self:
        self.n_features_in_ = inputs.shape[1]
        named = {"scale": 1 / (inputs.shape[1] * (inputs.var() or 1)), "auto": 1 / inputs.shape[1]}
        gamma = self.params.get("gamma", "scale")
        svm = SVR() if self.task == "regression" else SVC()
        svm.set_params(**self.params | {"gamma": named.get(gamma, gamma)}).fit(inputs, labels, sample_weight)
        if self.task == "regression":
            self.model_ = kernel_machine(svm, svm.gamma)
            return self
        weights = np.ones(len(labels)) if sample_weight is None else sample_weight
        scores = cross_val_predict(
            svm, inputs, labels, cv=3, method="decision_function", params={"sample_weight": weights}
        ).reshape(len(labels), -1)
        self.classes_ = svm.classes_
        positives = svm.classes_[-scores.shape[1] :]
        sigmoids = [_platt(score, labels == label, weights) for score, label in zip(scores.T, positives, strict=True)]
        self.model_ = kernel_machine(svm, svm.gamma, svm.n_support_, np.transpose(sigmoids))
        return self

    def predict(self, inputs: Array) -> np.ndarray:
        return self.model_.predict(inputs)

    def predict_proba(self, inputs: Array) -> Array:
        return self.model_.predict_proba(inputs)


def _platt(scores: Array, positive: np.ndarray, weights: Array) -> tuple[float, float]:
    """The slope and intercept of a sigmoid, fitted to labels that are shrunk from 0 and 1 (Platt 1999)."""
    hits, misses = weights[positive].sum(), weights[~positive].sum()
    share = np.where(positive, (hits + 1) / (hits + 2), 1 / (misses + 2))
    both = (
        np.tile(scores, 2)[:, None],
        np.repeat([1, 0], len(scores)),
        np.append(weights * share, weights * (1 - share)),
    )
    fitted = LogisticRegression(C=1e9, tol=1e-6).fit(*both)
    return fitted.coef_.item(), fitted.intercept_.item()


@frozen
class Svm(Exported):
    def space(self, shape: Shape) -> Space:
        width = 1 / shape.columns
        space = {"C": Span(0.1, 50.0, 1.0), "gamma": Span(0.01 * width, 3 * width, 0.4 * width)}
        return space | ({"epsilon": Span(0.03, 0.6, 0.2)} if shape.task == "regression" else {})

    def estimator(self, task: Task, params: Params, seed: int) -> Any:
        return SupportVectors(task, params)

    def exported(self, fitted: Any) -> Portable:
        return fitted.model_ if isinstance(fitted, SupportVectors) else kernel_machine(*format_1.svm_parts(fitted))


@frozen
class Mlp(Exported):
    def space(self, shape: Shape) -> Space:
        penalty = Span(0.05, 200.0, 10.0 if shape.task == "regression" else 2.0)
        return {"hidden_layer_sizes": Span(4, 48, 16), "alpha": penalty}

    def tune(self, folds: InnerFolds) -> Tuned:
        return folds.search(self, math.ceil(folds.trials / 2))

    def estimator(self, task: Task, params: Params, seed: int) -> Any:
        perceptron = MLPRegressor if task == "regression" else MLPClassifier
        return perceptron(solver="lbfgs", max_iter=100, random_state=seed).set_params(**params)

    def exported(self, fitted: Any) -> Portable:
        return network(fitted, fitted.coefs_, fitted.intercepts_, fitted.activation)
