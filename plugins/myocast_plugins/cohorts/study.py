"""A prediction study's keys, and the components that they choose. Its tables are read in `data.cohort`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import attrs
from attrs import Factory, frozen

from myocast.components import (
    Choice,
    StudySource,
    choose,
    choose_in_study,
    component_class,
    is_installed,
    source_name,
    study_table,
)
from myocast.contracts import Augmenter, Explainer, Featurizer, PredictionTask, Predictor, Selector
from myocast.errors import InputError, located, unknown
from myocast.files import plain
from myocast.options import fields, option, structure
from myocast.tables import Source
from myocast_plugins.cohorts.data.reading import Marks
from myocast_plugins.cohorts.visits.settings import Progression

LEAVE_ONE_OUT = "leave-one-out"
ThresholdRule = Literal["youden", "f1", "closest01", "concordance"]
Names = tuple[str, ...]


@frozen
class PredictionKeys:
    data: Any = option(help="the table's file, or a DataFrame")
    targets: Names = option(help="the columns to predict")
    seed: int = option(0, help="the same seed gives the same folds and models", low=0, high=2**53)
    id: str | None = option(None, help="the patient's column; by default one named id, patient or subject")
    task: str = option("regression", help="the kind of prediction; its options, such as `diagnosis`, are keys here too")
    categorical: Names = option((), help="columns of categories that are coded as numbers")
    ordinal: dict[str, Names] | Names = option((), help="columns of grades, or each one's grades in order")
    exclude: Names = option((), help="columns that are never features")
    missing: dict[str, Marks] | Marks = option((), help="further marks for a missing value, or each column's own")
    learn_from_missing: Names = option((), help="features whose being missing a model may learn from")
    features: dict[str, Names] | Names | None = option(None, help="named groups of columns; by default all columns")
    weights: str | None = option(None, help="a column of positive numbers: how much each row counts")
    note: str = option("", help="shown with every result, such as that the data are simulated")
    predictor: dict[str, Any] = option(Factory(dict), help="`use` and its options")
    evaluation: dict[str, Any] = option(Factory(dict), help="see below")
    featurizer: list[dict[str, Any]] = option(Factory(list), help="`use`, its options, `group`, and its own `data`")
    selector: dict[str, Any] | None = option(None, help="`use` and its options")
    explainer: dict[str, Any] | None = option(None, help="`use` and its options; with it, `train` explains too")
    progression: dict[str, Any] | None = option(None, help="see below")
    augmenter: list[dict[str, Any]] = option(Factory(list), help="`use` and its options; they are tried in order")


@frozen
class Evaluation:
    folds: int | str = option(8, help=f'a number, "{LEAVE_ONE_OUT}", or a column such as the centre', low=2)
    repeats: int = option(1, help="how often the patients are divided into folds; scores are the mean", low=1, high=100)
    stratified: bool | None = option(None, help="balance the target over the folds; by default for classes and events")
    inner_folds: int = option(4, help="of each training fold, for every choice", low=2, high=50)
    nested: bool = option(True, help="false makes the choices once, on all rows, which is optimistic")
    trials: int = option(30, help="of Bayesian optimisation", low=1, high=10_000)
    threshold: ThresholdRule = option("youden", help="how a classifier's threshold is chosen")
    compare: Names = option((), help="other predictors to score on the same folds")
    baselines: Names = option((), help="columns of outside predictions")
    by: Names = option((), help='columns by whose groups every score is given too, as in "sex" or "age:50,65"')
    ablation: bool = option(False, help="score every combination of feature groups")

    def __attrs_post_init__(self) -> None:
        if self.stratified and isinstance(self.folds, str):
            raise InputError(f"stratified needs a number of folds, and folds is {self.folds!r}")
        if self.repeats > 1 and isinstance(self.folds, str):
            raise InputError(f"repeats needs a number of folds, and folds is {self.folds!r}")


@frozen
class FeatureSource:
    choice: Choice[Featurizer]
    group: str
    data: Any  # None for the study's own table

    @property
    def names(self) -> set[str]:
        """What `--with` may call its table."""
        return {self.group, self.choice.use, *([Path(self.data).stem] if isinstance(self.data, str) else [])}


@frozen
class PredictionStudy:
    keys: PredictionKeys
    task: Choice[PredictionTask]
    evaluation: Evaluation
    progression: Progression | None
    featurizers: list[FeatureSource]
    folder: Path
    splitter: Any = None  # scikit-learn's, given as `folds`

    @property
    def fold_column(self) -> str | None:
        folds = self.evaluation.folds
        return folds if isinstance(folds, str) and folds != LEAVE_ONE_OUT and self.splitter is None else None

    # These are built when asked for, so that `predict` imports only what it needs.
    def predictor(self) -> Choice[Predictor]:
        return choose_in_study(Predictor, _predictor_table(self.keys.predictor), self.folder, "auto")

    def rivals(self) -> list[Choice[Predictor]]:
        with located("[evaluation]: compare"):
            names = dict.fromkeys(self.evaluation.compare)
            return [choose(Predictor, _predictor_table({"use": use}), self.folder) for use in names]

    def selector(self) -> Choice[Selector] | None:
        table = self.keys.selector
        return None if table is None else choose_in_study(Selector, table, self.folder, "rrelieff")

    def explainer(self) -> Choice[Explainer]:
        return choose_in_study(Explainer, self.keys.explainer or {}, self.folder, "shap")

    def augmenters(self) -> list[Choice[Augmenter]]:
        return [choose_in_study(Augmenter, table, self.folder) for table in self.keys.augmenter]

    def saved_choices(self) -> list[Choice[Any]]:
        """Those that `predict` needs."""
        return [self.task, self.predictor(), *(source.choice for source in self.featurizers)]

    def choices(self) -> list[Choice[Any]]:
        optional = [self.selector(), None if self.keys.explainer is None else self.explainer()]
        return [*self.saved_choices(), *self.augmenters(), *filter(None, optional)]

    def path(self, source: Any) -> Source:
        return self.folder / source if isinstance(source, str | os.PathLike) else source

    def resolved(self) -> dict[str, Any]:
        selector = self.selector()
        progression = self.progression and attrs.asdict(self.progression, recurse=False) | {
            name: _named(table) for name, table in self.progression.records.items()
        }
        task_options = {key: value for key, value in self.task.resolved().items() if key != "use"}
        study = attrs.asdict(self.keys, recurse=False) | {
            **task_options,
            "predictor": self.predictor().resolved(),
            "evaluation": attrs.asdict(self.evaluation),
            "featurizer": [s.choice.resolved() | {"group": s.group, "data": _named(s.data)} for s in self.featurizers],
            "selector": selector and selector.resolved(),
            "explainer": None if self.keys.explainer is None else self.explainer().resolved(),
            "progression": progression,
            "augmenter": [choice.resolved() for choice in self.augmenters()],
        }
        return dict(plain(study | {"data": _named(self.keys.data)}))


def _predictor_table(table: Mapping[str, Any]) -> Mapping[str, Any]:
    """An import path, as in use = "sklearn.linear_model.Lasso", or an object is short for `estimator`."""
    use = table.get("use")
    if hasattr(use, "get_params"):
        return {**table, "use": "estimator", "object": use}
    if isinstance(use, str) and "." in use and not is_installed(use, "predictor"):
        return {"path": use, **table, "use": "estimator"}
    return table


def _named(table: Any) -> Any:
    """A table in memory is not saved."""
    return table if table is None or isinstance(table, str | os.PathLike) else "(a DataFrame)"


def read_prediction_study(
    source: StudySource,
    overrides: Mapping[str, Any] | None = None,
    folder: Path = Path(),
    saved_format: int | None = None,
) -> PredictionStudy:
    table, folder = study_table(source, overrides, folder)
    with located(source_name(source)):
        if "stage" in table:
            raise InputError("this study has stages, so it is for `myocast calibrate`")
        if hasattr(table.get("predictor"), "get_params"):
            table["predictor"] = {"use": table["predictor"]}
        task = choose_task(table, folder, saved_format)
        keys = structure(PredictionKeys, {key: value for key, value in table.items() if key not in task.given})
        if not keys.targets or len(set(keys.targets)) < len(keys.targets):
            raise InputError("targets must name one column or more, each once")
        with located("[evaluation]"):
            splitter = keys.evaluation["folds"] if hasattr(keys.evaluation.get("folds"), "get_n_splits") else None
            named = {} if splitter is None else {"folds": " ".join(repr(splitter).split())}
            evaluation = structure(Evaluation, keys.evaluation | named)
        with located("[progression]"):
            progression = None if keys.progression is None else structure(Progression, keys.progression)
        with located("[[featurizer]]"):
            featurizers = [
                _read_featurizer(dict(given), folder, progression, saved_format) for given in keys.featurizer
            ]
    return PredictionStudy(keys, task, evaluation, progression, featurizers, folder, splitter)


def choose_task(study: Mapping[str, Any], folder: Path, saved_format: int | None = None) -> Choice[PredictionTask]:
    """The study's task, built from those of its top-level keys that are the task's options."""
    own = fields(PredictionKeys)
    use = study.get("task", own["task"].default)
    if not isinstance(use, str):
        raise InputError(f"task is {use!r}, but must be a task's name. `myocast plugins` lists them")
    options = fields(component_class(PredictionTask, use))
    if clashes := options.keys() & own.keys():
        raise InputError(f"the task {use} has an option {min(clashes)!r}, which is already a key of every study")
    for key in study:
        if key not in own and key not in options:
            raise unknown("key", str(key), [*own, *options])
    given = {key: value for key, value in study.items() if key in options}
    return choose(PredictionTask, {"use": use, **given}, folder, saved_format=saved_format)


def _read_featurizer(
    given: dict[str, Any], folder: Path, progression: Progression | None, saved_format: int | None
) -> FeatureSource:
    data, group = given.pop("data", None), given.pop("group", None)
    if progression and data is not None:
        raise InputError("with [progression] it cannot have its own data, which might be from after a visit")
    choice = choose(Featurizer, given, folder, saved_format=saved_format)
    return FeatureSource(choice, str(group or choice.use), data)
