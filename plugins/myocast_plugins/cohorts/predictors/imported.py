"""`estimator`: any scikit-learn estimator, by its import path or, from Python, as an object."""

import pkgutil
from collections.abc import Mapping
from typing import Any

from attrs import Factory, frozen
from sklearn.base import BaseEstimator, clone, is_classifier

from myocast import InputError
from myocast.contracts import Params, Predictor, Shape, Space, Span, Task
from myocast.errors import blamed
from myocast.options import Saved, option


@frozen
class Imported(Predictor, Saved):
    # Not `code`: predicting never imports it. The saved estimator's types decide whether trust is needed.
    path: str = option("", help='as in "sklearn.linear_model.HuberRegressor", which `use` may also say')
    object: Any = option(None, help="from Python, an estimator or a pipeline in place of the path")
    named_columns: bool = option(False, help="give it a DataFrame of the features in their own units")
    search: dict[str, list[Any]] = option(Factory(dict), help="for a hyperparameter, two bounds, or other choices")

    def __attrs_post_init__(self) -> None:
        if both := self.params.keys() & self.search.keys():
            raise InputError(f"{min(both)} is under both params and search. Give it in one place")

    def saved_options(self) -> Mapping[str, Any]:
        return {} if self.object is None else {"object": " ".join(str(self.object).split())}

    @property
    def tasks(self) -> tuple[Task, ...]:
        return ("classification",) if is_classifier(self.estimator("regression", self.params, 0)) else ("regression",)

    def space(self, shape: Shape) -> Space:
        return {name: _span(name, values) for name, values in self.search.items()}

    def estimator(self, task: Task, params: Params, seed: int) -> Any:
        estimator, name = self._unfitted(params), self.path or type(self.object).__name__
        settings, defaults = estimator.get_params(), {"random_state": seed, "n_jobs": 1}
        for key in settings.keys() - params.keys():  # a pipeline's are named as in "step__n_jobs"
            if (last := key.rpartition("__")[2]) in defaults and (settings[key] is None or self.object is None):
                estimator.set_params(**{key: defaults[last]})
        if task == "classification" and not hasattr(estimator, "predict_proba"):
            raise InputError(f"{name} gives no probabilities, so it cannot classify")
        return estimator

    def _unfitted(self, params: Params) -> Any:
        if isinstance(self.object, str):
            raise InputError("a study saves only the description of an estimator object. Give the object again")
        if self.object is not None:
            if not hasattr(self.object, "predict"):
                raise InputError(f"{type(self.object).__name__} is not a scikit-learn estimator that predicts")
            with blamed(f"{type(self.object).__name__} refuses its params"):
                return clone(self.object).set_params(**params)
        with blamed(f"the estimator {self.path!r} does not load"):
            cls = pkgutil.resolve_name(self.path)
        if not (isinstance(cls, type) and issubclass(cls, BaseEstimator) and hasattr(cls, "predict")):
            raise InputError(f"{self.path} is not a scikit-learn estimator that predicts")
        with blamed(f"{self.path} refuses its params"):
            return cls(**params)


def _span(name: str, values: list[Any]) -> Span | list[Any]:
    if not values:
        raise InputError(f"search: {name} has no values")
    if len(values) != 2 or any(type(value) not in (int, float) for value in values):
        return values
    low, high = sorted(values)
    middle = (low * high) ** 0.5 if low > 0 else (low + high) / 2
    return Span(low, high, round(middle) if type(low) is type(high) is int else middle, log=low > 0)
