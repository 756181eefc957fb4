"""`random-forest` and `adaboost`, on scikit-learn."""

from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from attrs import frozen
from sklearn import ensemble, tree

from myocast.contracts import Predictor, Shape, Span
from myocast.contracts.predictor import Params, Space, Task

LEAF = -1


@frozen
class _OfTrees(Predictor):
    trusted_types: ClassVar[tuple[str, ...]] = ("sklearn.tree._tree.Tree",)

    def load(self, folder: Path, trust: bool) -> Any:
        """scikit-learn follows a tree's indices unchecked, which is why skops does not trust it. So check them."""
        estimator = super().load(folder, trust)
        if type(estimator) not in [type(self.estimator(task, {}, 0)) for task in self.tasks]:
            raise ValueError("it holds another kind of model")
        for member in estimator.estimators_:
            nodes = member.tree_
            inner = np.flatnonzero(nodes.children_left != LEAF)
            children = np.array([nodes.children_left[inner], nodes.children_right[inner]])
            forward = (
                (children > inner) & (children < nodes.node_count)
            ).all() and 0 < nodes.node_count <= nodes.capacity
            if not (forward and np.isin(nodes.feature[inner], range(estimator.n_features_in_)).all()):
                raise ValueError("a tree's indices are out of range")
        return estimator


@frozen
class RandomForest(_OfTrees):
    def space(self, shape: Shape) -> Space:
        leaf = Span(1, max(shape.rows // 15, 3), int(np.clip(shape.rows // 100, 2, 30)))
        return {"max_features": Span(0.08, 1.0, 0.33), "min_samples_leaf": leaf}

    def tune(self, folds: Any) -> Any:
        return folds.search(self, -(-folds.trials // 3))  # two mild settings need few trials

    def estimator(self, task: Task, params: Params, seed: int) -> Any:
        forest = ensemble.RandomForestRegressor if task == "regression" else ensemble.RandomForestClassifier
        return forest(random_state=seed).set_params(**params)


@frozen
class AdaBoost(_OfTrees):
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
