"""Fitting any emulator, and judging it on runs that it has not seen."""

from typing import Any

import numpy as np
import pandas as pd
from attrs import frozen

from myocast import figures
from myocast.contracts import Emulator, FittedEmulator, Picture

HELD_OUT = 0.2
FEWEST_RUNS = 8
WORST_INFLATION = 36  # of the variance


@frozen
class Validated:
    fitted: FittedEmulator
    simulated: pd.DataFrame  # the held-out runs
    mean: pd.DataFrame
    sd: pd.DataFrame

    @property
    def r2(self) -> "pd.Series[float]":
        error = ((self.simulated - self.mean) ** 2).mean()
        return (1 - error / self.simulated.var(ddof=0).clip(lower=1e-300)).where(self.simulated.nunique() > 1)

    @property
    def inflation(self) -> "pd.Series[float]":
        """The factor on each variance that gives the held-out errors a mean square of 1 at most, and none over 3 SD."""
        squares = ((self.simulated - self.mean) / self.sd.clip(lower=1e-150)) ** 2
        return pd.concat([squares.mean(), squares.max() / 9], axis=1).max(axis=1).clip(lower=1)

    @property
    def usable(self) -> list[str]:
        """The outputs whose emulator beats a constant, and is not wildly overconfident."""
        hopeless = (self.inflation > WORST_INFLATION) & ~(self.r2 > 0.9)
        return list(self.simulated.columns[~(hopeless | (self.r2 < 0)).to_numpy()])

    def picture(self, of: str) -> Picture:
        r2 = self.r2

        def draw(axes: Any, name: str) -> None:
            axes.vlines(self.simulated[name], *(self.mean[name] + k * self.sd[name] for k in (-2, 2)), linewidth=0.6)
            axes.plot(self.simulated[name], self.mean[name], ".", markersize=4)
            ends = self.simulated[name].min(), self.simulated[name].max()
            axes.plot(ends, ends, color="0.4", linewidth=0.8)
            axes.set_title(f"{name}, R² {r2[name]:.3f}", fontsize=9)

        caption = f"Emulated (up, ± 2 SD) against simulated (across), for held-out runs {of}."
        return figures.panels(draw, list(self.simulated.columns), caption, columns=5)


def fit_and_validate(
    emulator: Emulator,
    inputs: pd.DataFrame,
    outputs: pd.DataFrame,
    rng: np.random.Generator,
    held_out: np.ndarray | None = None,
) -> Validated:
    """`held_out` marks the rows to validate on; without it, or if it leaves too few on a side, a random fifth is."""
    if held_out is None or min(held_out.sum(), (~held_out).sum()) < 0.1 * len(inputs):
        held_out = rng.permutation(len(inputs)) < max(HELD_OUT * len(inputs), 2)
    inputs, outputs = inputs.reset_index(drop=True), outputs.reset_index(drop=True)
    fitted = emulator.fit(inputs[~held_out].reset_index(drop=True), outputs[~held_out].reset_index(drop=True), rng)
    simulated = outputs[held_out].reset_index(drop=True)
    mean, variance = (part[outputs.columns] for part in fitted.predict(inputs[held_out].reset_index(drop=True)))
    return Validated(fitted, simulated, mean, variance**0.5)
