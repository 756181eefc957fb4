"""The `shap` explainer: permutation Shapley values, which serve every predictor alike.

The shap package gives the same values, and the tests compare them. It has to predict a whole row for each changed
feature, so its cost grows with the square of the features.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from attrs import frozen

from myocast.contracts import Array, Explainer, Walk, walk
from myocast.options import option


@frozen
class Shap(Explainer):
    permutations: int = option(
        2, help="each is run forward and back; one is exact for pairs of features", low=1, high=1000
    )

    def contributions(
        self,
        predict: Callable[[pd.DataFrame], Array],
        rows: pd.DataFrame,
        background: pd.DataFrame,
        rng: np.random.Generator,
    ) -> Array:
        totals = np.zeros((*rows.shape, predict(background[:1]).shape[1]))
        if not rows.shape[1]:
            return totals
        walk_to = predict.walker(rows, background) if hasattr(predict, "walker") else _walker(predict, rows, background)
        # The same orders for every row, and whatever the order of the table's columns.
        by_name = np.argsort(rows.columns.astype(str))
        orders = [by_name[rng.permutation(len(by_name))] for _ in range(self.permutations)]
        for row in range(len(rows)):
            for order in [*orders, *(order[::-1] for order in orders)]:
                totals[row, order] += np.diff(walk_to(row, order).mean(axis=1), axis=0)
        return totals / (2 * self.permutations)


def _walker(predict: Callable[[pd.DataFrame], Array], rows: pd.DataFrame, background: pd.DataFrame) -> Walk:
    starts, ends, stops = background[rows.columns].to_numpy(float), rows.to_numpy(float), np.arange(rows.shape[1] + 1)

    def predict_array(values: Array) -> Array:
        return predict(pd.DataFrame(values, columns=rows.columns, copy=False))

    return lambda row, order: walk(predict_array, starts, ends[row], order, stops)
