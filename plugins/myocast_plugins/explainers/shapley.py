"""The `shap` explainer. It sees a model only through its predictions, so one method serves every predictor."""

from collections.abc import Callable

import numba
import numpy as np
import pandas as pd
from attrs import frozen

from myocast.contracts import Explainer
from myocast.contracts.problem import Array
from myocast.options import option

# Compiling shap's few loops takes longer at every start than running them uncompiled ever does.
_was_disabled, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, True
try:
    import shap
finally:
    numba.config.DISABLE_JIT = _was_disabled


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
        outputs = predict(background).shape[1]
        if not rows.shape[1]:
            return np.zeros((len(rows), 0, outputs))
        # shap takes values within 1e-8 for equal, so it gets each value's place in a table of the distinct ones.
        values = pd.concat([background, rows]).to_numpy(float)
        distinct, places = np.unique(values, return_inverse=True)
        places = places.reshape(values.shape).astype(float)

        def of_places(chosen: Array) -> Array:
            return predict(pd.DataFrame(distinct[chosen.astype(int)], columns=rows.columns, copy=False))

        state = np.random.get_state()  # shap seeds and uses the global generator
        try:
            masker = shap.maskers.Independent(places[: len(background)], max_samples=len(background))
            explainer = shap.PermutationExplainer(of_places, masker, seed=int(rng.integers(2**31)))
            evaluations = self.permutations * (2 * rows.shape[1] + 1)
            sizes = {"max_evals": evaluations, "batch_size": evaluations}
            found = explainer(places[len(background) :], main_effects=False, silent=True, **sizes)
        finally:
            np.random.set_state(state)
        return np.reshape(found.values, (*rows.shape, outputs))
