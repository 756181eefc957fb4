"""Draws' outputs over time, for the fans in reports."""

from collections.abc import Sequence

import pandas as pd

from myocast import execution, names
from myocast.contracts import Simulator, look_up
from myocast.execution import Executor

MOST_CURVES = 512


def curves(
    simulator: Simulator, inputs: pd.DataFrame, known: pd.DataFrame, bases: Sequence[str], executor: Executor
) -> pd.DataFrame:
    """The outputs named by `bases`: as far as known, or on more days where the simulator finds that cheap."""
    columns = [name for name in known.columns if names.split(name)[0] in bases]
    days = names.days_of(columns)
    more_days = simulator.curve_days(list(inputs.columns), days[-1]) if days else ()
    if not more_days or len(days) > 4 * len(more_days):
        return known[columns]
    outputs = names.on_days(bases, sorted({*days, *more_days}))
    return execution.run(simulator, inputs.head(MOST_CURVES), outputs, executor)[outputs]


def output_labels(simulator: Simulator, bases: Sequence[str]) -> dict[str, str]:
    units = {base: look_up("output", base, simulator.outputs())[1].unit for base in bases}
    return {base: f"{base} ({unit})" if unit else base for base, unit in units.items()}
