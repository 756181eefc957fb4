"""A selector chooses among features."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from myocast.tables.columns import Column


class Selector(ABC):
    """Chooses the features to learn from. It is run anew in every training split."""

    @abstractmethod
    def select(
        self,
        rows: pd.DataFrame,
        labels: pd.DataFrame,
        columns: Mapping[str, Column],
        required: Collection[str],
        rng: np.random.Generator,
    ) -> list[str]:
        """Return the names of the features to keep, best first.

        Parameters
        ----------
        rows : the features as numbers, with NaN for a missing value.
        labels : a column for each target, with NaN where a row has none.
        columns : what each column of both tables holds.
        required : the features that must be among those returned.
        rng : the source of all randomness.
        """
