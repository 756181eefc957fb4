"""`linear`, `svm` and `mlp`, on scikit-learn."""

import warnings
from typing import Any, ClassVar

import numpy as np
from attrs import frozen
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.svm import SVC, SVR

from myocast.contracts import InnerFolds, Predictor, Shape, Span, Tuned
from myocast.contracts.predictor import Params, Space, Task
from myocast.contracts.problem import Array

KERNEL_CELLS = 500_000  # at once

# A network's iterations are capped on purpose, and what that costs shows in its held-out score.
warnings.filterwarnings("ignore", category=ConvergenceWarning, module="sklearn.neural_network")


@frozen
class Linear(Predictor):
    def space(self, shape: Shape) -> Space:
        if shape.task == "regression":
            return {"alpha": Span(0.01, 100.0 * shape.rows, float(shape.columns))}
        return {"C": Span(1e-4, 30.0, 0.1)}

    def tune(self, folds: InnerFolds) -> Tuned:
        return folds.search(self, min(folds.trials, 15))  # it has one setting

    def estimator(self, task: Task, params: Params, seed: int) -> Any:
        return (Ridge() if task == "regression" else LogisticRegression(max_iter=1000)).set_params(**params)


class Svr(SVR):  # type: ignore[misc]
    """Predicts by matrix products, several times faster than libsvm. Saved models name this class."""

    def predict(self, inputs: Array) -> Array:
        if self.kernel != "rbf" or not len(self.support_vectors_):
            return super().predict(inputs)
        vectors, gamma = self.support_vectors_, self._gamma
        parts = []
        for rows in np.array_split(inputs, 1 + len(inputs) * len(vectors) // KERNEL_CELLS):
            exponent = rows @ (2 * gamma * vectors.T)
            exponent -= gamma * (vectors**2).sum(axis=1)
            exponent -= gamma * (rows**2).sum(axis=1, keepdims=True)
            parts.append(np.exp(exponent, out=exponent) @ self.dual_coef_[0])
        return np.concatenate(parts) + self.intercept_[0]


@frozen
class Svm(Predictor):
    trusted_types: ClassVar[tuple[str, ...]] = (
        f"{__name__}.Svr",
        "sklearn.calibration._CalibratedClassifier",
        "sklearn.calibration._SigmoidCalibration",
    )

    def space(self, shape: Shape) -> Space:
        width = 1 / shape.columns
        space = {"C": Span(0.1, 50.0, 1.0), "gamma": Span(0.01 * width, 3 * width, 0.4 * width)}
        return space | ({"epsilon": Span(0.03, 0.6, 0.2)} if shape.task == "regression" else {})

    def estimator(self, task: Task, params: Params, seed: int) -> Any:
        if task == "regression":
            return Svr().set_params(**params)
        return CalibratedClassifierCV(SVC().set_params(**params), cv=3, ensemble=False)


@frozen
class Mlp(Predictor):
    def space(self, shape: Shape) -> Space:
        penalty = Span(0.05, 200.0, 10.0 if shape.task == "regression" else 2.0)
        return {"hidden_layer_sizes": Span(4, 48, 16), "alpha": penalty}

    def tune(self, folds: InnerFolds) -> Tuned:
        return folds.search(self, -(-folds.trials // 2))

    def estimator(self, task: Task, params: Params, seed: int) -> Any:
        network = MLPRegressor if task == "regression" else MLPClassifier
        return network(solver="lbfgs", max_iter=100, random_state=seed).set_params(**params)
