"""History matching's own tables and figures."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from myocast.contracts import Array, Picture
from myocast_plugins.calibration.calibrators.history_matching.waves import Wave

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def wave_table(waves: Sequence[Wave]) -> pd.DataFrame:
    rows = []
    for number, wave in enumerate(waves, 1):
        checked = wave.validated
        usable = checked.usable if checked else []
        rows.append(
            {
                "wave": number,
                "threshold": wave.threshold,
                "runs": wave.runs,
                "failed": wave.failed,
                "filtered": wave.filtered,
                "emulated": len(usable),
                "lowest_r2": checked.r2[usable].min() if checked else np.nan,
                "highest_inflation": checked.inflation[usable].max() if checked else np.nan,
                "sat_out": ", ".join(checked.simulated.columns.drop(usable)) if checked else "",
                "volume": wave.volume,
            }
        )
    return pd.DataFrame(rows)


def shrinking(
    parameters: Sequence[str], start: tuple[float, Array], waves: Sequence[Wave], end: tuple[float, Array]
) -> Picture:
    volumes, samples = zip(start, *((wave.volume, wave.sample) for wave in waves), end, strict=True)
    steps = ["start", *map(str, range(1, len(waves) + 1)), "verified"]

    def draw(figure: "Figure") -> None:
        left, right = figure.subplots(1, 2, width_ratios=[1, 1.5])
        left.plot(steps, np.log10(volumes), "o-")
        left.set(xlabel="wave", ylabel="share of the ranges (log₁₀)")
        shades = np.linspace(0.92, 0.45, len(steps) - 1)
        rows = np.arange(len(parameters))
        for place, (sample, colour) in enumerate(zip(samples, [*map(str, shades), "C0"], strict=True)):
            low, high = np.quantile(sample, [0.025, 0.975], axis=0)
            right.hlines(
                rows + 0.75 * (place / (len(steps) - 1) - 0.5), low, high, color=colour, linewidth=14 / len(steps)
            )
        right.set_yticks(rows, parameters)
        right.set_xticks([0, 1], ["lower bound", "upper bound"])
        right.set(xlim=(0, 1), ylim=(len(rows) - 0.4, -0.6))

    caption = "What is left after each wave: its volume, and each parameter's middle 95%. Blue is the verified draws."
    return Picture(draw, caption, (9, max(2.8, 0.7 + 0.33 * len(parameters))))
