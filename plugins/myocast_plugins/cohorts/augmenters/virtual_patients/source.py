"""The real rows that a method learns from, and the values that each column can take."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from attrs import frozen

from myocast.contracts import Array, Column

MOST_DISCRETE = 12  # a column with no more distinct values takes no others
MOST_DECIMALS, UNROUNDED = 6, 300


@frozen
class Source:
    values: Array  # NaN where missing; a target is last
    is_category: np.ndarray
    scores: Array  # standardised, with missing values at the mean

    @classmethod
    def of(cls, values: Array, columns: Sequence[Column]) -> "Source":
        table = pd.DataFrame(values)
        scores = ((table - table.mean()) / table.std(ddof=0).replace(0, 1)).fillna(0).to_numpy()
        return cls(values, np.array([column.kind == "category" for column in columns]), scores)

    def present(self, place: int) -> Array:
        return self.values[~np.isnan(self.values[:, place]), place]

    def decimals(self, place: int) -> int:
        """To which the column is rounded."""
        seen = self.present(place)
        return next((n for n in range(MOST_DECIMALS + 1) if (seen.round(n) == seen).all()), UNROUNDED)

    def rounded(self, values: Array, place: int) -> Array:
        decimals = self.decimals(place)
        return values if decimals == UNROUNDED else values.round(decimals)

    def respected(self, drawn: Array) -> Array:
        """Within each column's bounds, and at its own precision or among its few values."""
        for place, column in enumerate(drawn.T):
            seen = np.unique(self.present(place))
            if not len(seen):
                column[:] = np.nan
            elif self.is_category[place] or len(seen) <= MOST_DISCRETE:
                nearest = seen[np.searchsorted((seen[1:] + seen[:-1]) / 2, column)]
                np.copyto(column, nearest, where=~np.isnan(column))
            else:
                column[:] = np.clip(self.rounded(column, place), seen[0], seen[-1])
        return drawn
