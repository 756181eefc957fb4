"""The real rows that a method learns from, and the values that each column can take."""

from collections.abc import Sequence

import numpy as np
from attrs import frozen

from myocast.contracts import Array, Column
from myocast_plugins.cohorts.data.numeric import snapped, standardised

MOST_DISCRETE = 12  # a column with no more distinct values takes no others
MOST_DECIMALS, UNROUNDED = 6, 300


@frozen
class Source:
    values: Array  # NaN where missing; a target is last
    is_category: np.ndarray
    scores: Array  # standardised, with missing values at the mean

    @classmethod
    def of(cls, values: Array, columns: Sequence[Column]) -> "Source":
        return cls(values, np.array([column.kind == "category" for column in columns]), standardised(values))

    def present(self, place: int) -> Array:
        return self.values[~np.isnan(self.values[:, place]), place]

    def decimals(self, place: int) -> int:
        """The number of decimals to which the column is rounded."""
        seen = self.present(place)
        return next((n for n in range(MOST_DECIMALS + 1) if (seen.round(n) == seen).all()), UNROUNDED)

    def rounded(self, values: Array, place: int) -> Array:
        decimals = self.decimals(place)
        return values if decimals == UNROUNDED else values.round(decimals)

    def respected(self, drawn: Array) -> Array:
        """Move drawn values, in place, into each column's bounds, and to its precision or its few values."""
        for place, column in enumerate(drawn.T):
            seen = np.unique(self.present(place))
            if not len(seen):
                column[:] = np.nan
            elif self.is_category[place] or len(seen) <= MOST_DISCRETE:
                np.copyto(column, snapped(column, seen), where=~np.isnan(column))
            else:
                column[:] = np.clip(self.rounded(column, place), seen[0], seen[-1])
        return drawn
