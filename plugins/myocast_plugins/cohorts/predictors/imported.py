"""`estimator`: any scikit-learn estimator, by its import path."""

import pkgutil
from typing import Any

from attrs import Factory, frozen
from sklearn.base import BaseEstimator, is_classifier

from myocast import InputError
from myocast.contracts import Params, Predictor, Shape, Space, Span, Task
from myocast.errors import blamed
from myocast.options import option


@frozen
class Imported(Predictor):
    # Not `code`: predicting never imports it. The saved estimator's types decide whether trust is needed.
    path: str = option("", help='as in "sklearn.linear_model.HuberRegressor", which `use` may also say')
    search: dict[str, list[Any]] = option(Factory(dict), help="for a hyperparameter, two bounds, or other choices")

    def __attrs_post_init__(self) -> None:
        if both := self.params.keys() & self.search.keys():
            raise InputError(f"{min(both)} is under both params and search. Give it in one place")

    @property
    def tasks(self) -> tuple[Task, ...]:
        return ("classification",) if is_classifier(self.estimator("regression", self.params, 0)) else ("regression",)

    def space(self, shape: Shape) -> Space:
        return {name: _span(name, values) for name, values in self.search.items()}

    def estimator(self, task: Task, params: Params, seed: int) -> Any:
        with blamed(f"the estimator {self.path!r} does not load"):
            cls = pkgutil.resolve_name(self.path)
        if not (isinstance(cls, type) and issubclass(cls, BaseEstimator) and hasattr(cls, "predict")):
            raise InputError(f"{self.path} is not a scikit-learn estimator that predicts")
        with blamed(f"{self.path} refuses its params"):
            estimator: Any = cls(**params)
        defaults = {"random_state": seed, "n_jobs": 1}
        estimator.set_params(**{k: v for k, v in defaults.items() if k in estimator.get_params() and k not in params})
        if task == "classification" and not hasattr(estimator, "predict_proba"):
            raise InputError(f"{self.path} gives no probabilities, so it cannot classify")
        return estimator


def _span(name: str, values: list[Any]) -> Span | list[Any]:
    if not values:
        raise InputError(f"search: {name} has no values")
    if len(values) != 2 or any(type(value) not in (int, float) for value in values):
        return values
    low, high = sorted(values)
    middle = (low * high) ** 0.5 if low > 0 else (low + high) / 2
    return Span(low, high, round(middle) if type(low) is type(high) is int else middle, log=low > 0)
