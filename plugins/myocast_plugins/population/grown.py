"""The prior of hearts that have lived with their loads, as growing.py made it."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from myocast_plugins.population.adults import log_normal
from myocast_plugins.population.mixture import Mixture

FOLDER = Path(__file__).parent
PERSON = ("age", "male")  # the mixture's last dimensions, after the scores of the parameters


class GrownPrior(NamedTuple):
    ranges: dict[str, dict[str, Any]]  # each parameter's entry of `vary`, which turns its score into a value
    mixture: Mixture
    conditions: list[str]  # of each component


@cache
def load(name: str) -> GrownPrior:
    with np.load(FOLDER / f"{name}.npz") as file:
        ranges = {
            str(parameter): log_normal(*bounds)
            for parameter, bounds in zip(file["parameters"], file["ranges"].tolist(), strict=True)
        }
        mixture = Mixture(*(file[field].astype(float) for field in Mixture._fields))
        return GrownPrior(ranges, mixture._replace(weights=file["weights"]), file["conditions"].tolist())
