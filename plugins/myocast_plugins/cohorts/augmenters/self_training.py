"""The `self-training` augmenter."""

import numpy as np
from attrs import frozen

from myocast import InputError
from myocast.contracts import Additions, Augmenter, Lesson
from myocast.options import option


@frozen
class SelfTraining(Augmenter):
    weight: float = option(
        1, help="the most that the pool may weigh, as a multiple of the real rows", low=0.01, high=100
    )
    rows: int = option(20_000, help="the most unlabelled rows to use", low=1)

    def augment(self, lesson: Lesson, rng: np.random.Generator) -> Additions:
        if lesson.teach is None:
            raise InputError("self-training needs a predictor as its teacher, so use it in a study")
        pool = lesson.unlabelled.sample(min(self.rows, len(lesson.unlabelled)), random_state=rng)
        return Additions(pool, lesson.teach(pool) if len(pool) else np.empty(0), self.weight)
