"""A selector chooses among features."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from myocast.tables.columns import Column


class Selector(ABC):
    @abstractmethod
    def select(
        self,
        rows: pd.DataFrame,
        labels: pd.DataFrame,
        columns: Mapping[str, Column],
        required: Collection[str],
        rng: np.random.Generator,
    ) -> list[str]:
        """The features to keep, best first, with all that are `required`.

        `labels` has a column for each target, with NaN where a row has none. `columns` describes both tables.
        """
