"""An explainer says what each input contributes to a model's outputs."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd
from attrs import frozen

from myocast.contracts.problem import Array, Bench, Box
from myocast.contracts.section import Section
from myocast.errors import InputError


@frozen
class Explanation:
    importance: "pd.Series[float]"  # by input: the largest share of any output that it explains, from 0 to 1
    tables: Mapping[str, pd.DataFrame]  # saved as NAME.csv
    sections: Sequence[Section] = ()
    notes: Sequence[str] = ()


class Explainer:
    """Implement either method, or both."""

    def explain(self, box: Box, outputs: Sequence[str], bench: Bench) -> Explanation:
        """What each parameter of the box contributes to each of the simulator's outputs."""
        raise InputError("this explainer is for a trained model, not for a simulator")

    def contributions(
        self,
        predict: Callable[[pd.DataFrame], Array],
        rows: pd.DataFrame,
        background: pd.DataFrame,
        rng: np.random.Generator,
    ) -> Array:
        """[row, feature, output], which add up to each row's `predict` less its mean over the background."""
        raise InputError("this explainer is for a simulator, not for a trained model")
