"""The whole way from training rows to models. It is given no test patient, so it cannot learn from one."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from attrs import Factory, evolve, frozen

from myocast.contracts import REAL, Additions, Array, Augmenter, Lesson, Params, Predictor, Selector, Shape
from myocast.errors import InputError, located, unknown
from myocast.execution import seeded
from myocast_plugins.cohorts.data.examples import Examples
from myocast_plugins.cohorts.learning.learner import Model, Training
from myocast_plugins.cohorts.learning.tuning import Search, Split, exceeds, losses
from myocast_plugins.cohorts.tasks.decisions import conformal_reach, thresholds
from myocast_plugins.cohorts.tasks.targets import Target


@frozen
class Plan:
    """All that the inner splits decided for one target."""

    params: Params
    augmenters: list[int] = Factory(list)  # the places of those that helped
    reach: float | None = None  # of the conformal interval
    thresholds: dict[str, float] = Factory(dict)


@frozen
class Procedure:
    predictor: Predictor
    targets: list[Target]
    features: list[str]
    selector: Selector | None
    augmenters: list[tuple[str, Augmenter]]
    inner_folds: int
    trials: int
    seed: int

    def decide(self, examples: Examples, key: int) -> list[Plan]:
        """`key` tells this training fold's random numbers from the others'."""
        stratified = any(target.classes for target in self.targets)
        folds = examples.folds(self.inner_folds, self.targets, stratified, seeded(self.seed, "inner", key))
        parts = [examples.take(folds != fold) for fold in range(self.inner_folds)]
        chosen = [self.select(part, key, fold) for fold, part in enumerate(parts)]
        return [self._plan(examples, target, folds, parts, chosen, key) for target in self.targets]

    def fit(self, examples: Examples, plans: Sequence[Plan], key: int) -> list[tuple[Model, Model]]:
        """Each target's model, and the same without augmentation."""
        features, seed, models = self.select(examples, key, -1), self._seed(key), []
        for target, plan in zip(self.targets, plans, strict=True):
            growing = self._start(examples, target, features)
            model = plain = growing.training.fit(self.predictor, plan.params, seed)
            for place in plan.augmenters:
                growing = self._augmented(growing, place, plan.params, key, -1)
            if plan.augmenters:
                model = growing.training.fit(self.predictor, plan.params, seed)
            models.append((model, plain))
        return models

    def select(self, examples: Examples, key: int, fold: int) -> list[str]:
        required = [target.name for target in self.targets] if examples.anchored else []
        features = sorted({*required, *self.features})
        if not self.selector:
            return features
        labels = pd.DataFrame({f"{t.name} (label)": examples.labels(t) for t in self.targets}, examples.rows.index)
        columns = examples.columns | {f"{t.name} (label)": t.label_column for t in self.targets}
        rng = seeded(self.seed, "select", key, fold)
        chosen = {*required, *self.selector.select(examples.rows[features], labels, columns, required, rng)}
        for name in chosen.difference(features):
            raise unknown("feature from the selector:", str(name), features)
        return sorted(chosen)

    def _plan(
        self,
        examples: Examples,
        target: Target,
        folds: np.ndarray,
        parts: list[Examples],
        chosen: list[list[str]],
        key: int,
    ) -> Plan:
        labelled = examples.labelled(target)
        rows, folds, labels = examples.rows[labelled], folds[labelled], examples.labels(target)[labelled]
        tested = np.unique(folds).tolist()
        growing = [self._start(parts[fold], target, chosen[fold]) for fold in tested]
        splits = [
            Split.of(part.training, np.flatnonzero(folds == fold), rows[folds == fold])
            for fold, part in zip(tested, growing, strict=True)
        ]
        shape = Shape(target.task, len(rows), max(split.inputs.shape[1] for split in splits))
        search = Search(splits, target.as_outputs(labels), shape, self.trials, self._seed(key))
        params, held_out = self.predictor.tune(search)

        kept = []
        if self.augmenters:  # by the same road as its rivals, so that only the added rows differ
            held_out = search.held_out(self.predictor, params)
        for place in range(len(self.augmenters)):
            grown = [self._augmented(g, place, params, key, fold) for fold, g in zip(tested, growing, strict=True)]
            if all(after is before for after, before in zip(grown, growing, strict=True)):
                continue
            splits = [evolve(split, training=part.training) for split, part in zip(splits, grown, strict=True)]
            outputs = evolve(search, splits=splits).held_out(self.predictor, params)
            if exceeds(losses(held_out, search.observed) - losses(outputs, search.observed), 1):
                kept.append(place)
                growing, held_out = grown, outputs
        if not np.isfinite(held_out).all():
            raise InputError(f"the predictor gives no finite values for {target.name}")
        if not target.classes:
            return Plan(params, kept, reach=conformal_reach(held_out[:, 0] - labels, examples.patients[labelled]))
        return Plan(params, kept, thresholds=thresholds(held_out[:, 1], labels) if len(target.classes) == 2 else {})

    def _seed(self, key: int) -> int:
        return int(seeded(self.seed, "fit", key).integers(2**31 - 1))

    def _start(self, examples: Examples, target: Target, features: list[str]) -> "Growing":
        labelled, rows = examples.labelled(target), examples.rows[features]
        lesson = Lesson(
            rows[labelled].reset_index(drop=True),
            examples.columns,
            np.full(labelled.sum(), REAL, object),
            rows[~labelled].reset_index(drop=True),
            pd.Series(examples.labels(target)[labelled], name=target.name),
            target.label_column,
            as_labels=target.labels,
        )
        return Growing(lesson, Training.of(examples, target, features))

    def _augmented(self, before: "Growing", place: int, params: Params, key: int, fold: int) -> "Growing":
        def teach(rows: pd.DataFrame) -> Array:
            outputs = before.training.fit(self.predictor, params, self._seed(key))(rows)
            return outputs[:, 0] if outputs.shape[1] == 1 else outputs.argmax(axis=1).astype(float)

        name, augmenter = self.augmenters[place]
        with located(f"the augmenter {name}"):
            added = augmenter.augment(evolve(before.lesson, teach=teach), seeded(self.seed, name, place, key, fold))
            return before.with_added(added, name) if len(added.rows) else before


@frozen
class Growing:
    """A training split as augmenters and as estimators see it."""

    lesson: Lesson
    training: Training

    def with_added(self, added: Additions, origin: str) -> "Growing":
        lesson = self.lesson
        if added.labels is None or lesson.labels is None or not np.isfinite(added.labels).all():
            raise InputError("each added row needs a label")
        for name in lesson.rows.columns.difference(added.rows.columns):
            raise InputError(f"its rows lack the column {name!r}")
        grown = evolve(
            lesson,
            rows=pd.concat([lesson.rows, added.rows[lesson.rows.columns]], ignore_index=True),
            origin=np.append(lesson.origin, [origin] * len(added.rows)),
            labels=pd.Series(np.append(lesson.labels, added.labels), name=lesson.labels.name),
        )
        return Growing(grown, self.training.with_added(added, int((lesson.origin == REAL).sum())))
