"""An augmenter adds rows to a training set."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd
from attrs import frozen

from myocast.contracts.problem import Array
from myocast.tables.columns import Column

REAL = "real"


@frozen
class Lesson:
    """One training split, with what earlier augmenters have added. Tables hold numbers: see `Column`."""

    rows: pd.DataFrame  # the features
    columns: Mapping[str, Column]
    origin: np.ndarray  # of each row: REAL, or an augmenter's name
    unlabelled: pd.DataFrame
    labels: "pd.Series[float] | None" = None  # named after the target; None in `generate`
    label_column: Column = Column()  # noqa: RUF009 - frozen
    #: Fits the study's predictor on `rows`, and labels the rows given.
    teach: Callable[[pd.DataFrame], Array] | None = None
    #: From values of the target to labels, which differ where a diagnosis makes classes of a number.
    as_labels: Callable[[Array], Array] = np.asarray
    count: int | None = None  # the rows that `generate` asks for


@frozen
class Additions:
    rows: pd.DataFrame  # in the lesson's columns
    labels: Array | None = None
    weight: float = 1  # the most that they may weigh together, as a multiple of the real rows
    notes: Sequence[str] = ()


class Augmenter(ABC):
    @abstractmethod
    def augment(self, lesson: Lesson, rng: np.random.Generator) -> Additions:
        """The new rows only. The caller marks their origin, and keeps them only if they help."""
