"""`random-forest` and `adaboost`, on scikit-learn."""

import math
from typing import Any

import numpy as np
from attrs import frozen
from sklearn import ensemble, tree

from myocast.contracts import InnerFolds, Params, Shape, Space, Span, Task, Tuned
from myocast_plugins.cohorts.predictors.exporting import Exported, tree_ensemble
from myocast_plugins.cohorts.predictors.portable import Portable


@frozen
class RandomForest(Exported):
    def space(self, shape: Shape) -> Space:
        leaf = Span(1, max(shape.rows // 15, 3), int(np.clip(shape.rows // 100, 2, 30)))
        return {"max_features": Span(0.08, 1.0, 0.33), "min_samples_leaf": leaf}

    def tune(self, folds: InnerFolds) -> Tuned:
        return folds.search(self, math.ceil(folds.trials / 3))  # two mild settings need few trials

    def estimator(self, task: Task, params: Params, seed: int) -> Any:
        forest = ensemble.RandomForestRegressor if task == "regression" else ensemble.RandomForestClassifier
        return forest(random_state=seed).set_params(**params)

    def exported(self, fitted: Any) -> Portable:
        return tree_ensemble(fitted, np.ones(len(fitted.estimators_)), "mean")


@frozen
class AdaBoost(Exported):
    def space(self, shape: Shape) -> Space:
        return {
            "n_estimators": Span(20, 100, 50),
            "learning_rate": Span(0.03, 1.5, 0.3),
            "estimator__max_depth": Span(1, 5, 3 if shape.task == "regression" else 2),
            "estimator__max_features": Span(0.15, 1.0, 0.5),
        }

    def estimator(self, task: Task, params: Params, seed: int) -> Any:
        if task == "regression":
            return ensemble.AdaBoostRegressor(tree.DecisionTreeRegressor(), random_state=seed).set_params(**params)
        return ensemble.AdaBoostClassifier(tree.DecisionTreeClassifier(), random_state=seed).set_params(**params)

    def exported(self, fitted: Any) -> Portable:
        return tree_ensemble(fitted, fitted.estimator_weights_, "vote" if hasattr(fitted, "classes_") else "median")
