from collections.abc import Sequence

import numpy as np
import pandas as pd
from attrs import frozen

from myocast import names
from myocast.contracts import Quantity, Simulator
from myocast.options import option

DEFAULTS = {"resistance": 1.0, "compliance": 1.5, "stiffening": 0.0}


@frozen
class Artery(Simulator):
    stroke_volume: float = option(70, help="mL, ejected at once, once a second", low=1)

    def parameters(self) -> dict[str, Quantity]:
        return {
            "resistance": Quantity("mmHg s/mL", "of the small vessels", low=0.01),
            "compliance": Quantity("mL/mmHg", "of the large ones, at baseline", low=0.01),
            "stiffening": Quantity("1/year", "the rate at which compliance falls", low=0),
        }

    def outputs(self) -> dict[str, Quantity]:
        return {"systolic": Quantity("mmHg", low=0), "diastolic": Quantity("mmHg", low=0)}

    def simulate(self, table: pd.DataFrame, outputs: Sequence[str]) -> pd.DataFrame:
        table = table.assign(**{name: value for name, value in DEFAULTS.items() if name not in table})
        result = {}
        for output in outputs:
            name, day = names.split(output)
            compliance = table["compliance"] * np.exp(-table["stiffening"] * (day or 0) / 365.25)
            pulse = self.stroke_volume / compliance
            systolic = pulse / -np.expm1(-1 / (table["resistance"] * compliance))
            result[output] = systolic if name == "systolic" else systolic - pulse
        return pd.DataFrame(result).assign(status="ok")
