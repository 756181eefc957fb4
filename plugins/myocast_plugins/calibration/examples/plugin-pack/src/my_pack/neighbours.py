from typing import Any

from attrs import frozen
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from myocast.contracts import Predictor, Shape, Span


@frozen
class Neighbours(Predictor):
    def space(self, shape: Shape) -> dict[str, Span]:
        return {"n_neighbors": Span(1, max(shape.rows // 3, 4), first=3)}

    def estimator(self, task: str, params: dict[str, Any], seed: int) -> Any:
        model = KNeighborsRegressor if task == "regression" else KNeighborsClassifier
        return model(algorithm="brute", **params)  # a search tree would need --trust to load
