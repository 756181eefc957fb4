"""An explainer says what each input contributes to a model's outputs."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

import pandas as pd
from attrs import frozen

from myocast.contracts.problem import Bench, Box
from myocast.contracts.section import Section


@frozen
class Explanation:
    importance: "pd.Series[float]"  # by input: the largest share of any output that it explains, from 0 to 1
    tables: Mapping[str, pd.DataFrame]  # saved as NAME.csv
    sections: Sequence[Section] = ()
    notes: Sequence[str] = ()


class Explainer(ABC):
    @abstractmethod
    def explain(self, box: Box, outputs: Sequence[str], bench: Bench) -> Explanation:
        """What each parameter of the box contributes to each of the simulator's outputs."""
