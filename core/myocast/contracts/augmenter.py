"""An augmenter adds rows to a training set."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd
from attrs import frozen

from myocast.contracts.problem import Array
from myocast.tables.columns import Column

REAL = "real"  # the origin of a row that no augmenter has added


@frozen
class Lesson:
    """A training split, with the rows that earlier augmenters have added. Its tables hold numbers: see `Column`.

    Attributes
    ----------
    rows : the features of the labelled rows, with NaN for a missing value.
    columns : what each feature holds.
    origin : shape (rows,). `REAL`, or the name of the augmenter that added the row.
    unlabelled : the features of the rows without a target.
    labels : shape (rows,), named after the target. None in `generate` without a target.
    label_column : what the labels are, such as classes.
    teach : gives pseudo-labels. It fits the study's predictor to `rows`, and predicts the labels of the rows that it
        is called with. None in `generate`.
    as_labels : turns values of the target into labels. They differ where a limit makes two classes of a number.
    count : the number of rows that `generate` asks for. None in a study.
    """

    rows: pd.DataFrame
    columns: Mapping[str, Column]
    origin: np.ndarray
    unlabelled: pd.DataFrame
    labels: "pd.Series[float] | None" = None
    label_column: Column = Column()  # noqa: RUF009 - frozen
    teach: Callable[[pd.DataFrame], Array] | None = None
    as_labels: Callable[[Array], Array] = np.asarray
    count: int | None = None


@frozen
class Additions:
    """The rows that an augmenter adds.

    Attributes
    ----------
    rows : in the columns of the training split's `rows`.
    labels : shape (rows,). Needed if the training split has labels.
    weight : the most that the rows may weigh together, as a multiple of the real ones. No row weighs more than 1.
    notes : what `generate` tells the user.
    """

    rows: pd.DataFrame
    labels: Array | None = None
    weight: float = 1
    notes: Sequence[str] = ()


class Augmenter(ABC):
    """Makes further training rows. It is run anew in every training split."""

    @abstractmethod
    def augment(self, lesson: Lesson, rng: np.random.Generator) -> Additions:
        """Return only the new rows, drawn with `rng`. The caller marks their origin, and keeps them if they help."""
