"""What calibrators and explainers work with: a box of parameter ranges, and a bench to simulate on."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Literal, Protocol, TypeVar

import numpy as np
import pandas as pd
from attrs import frozen
from numpy.typing import NDArray

from myocast.contracts.emulator import Emulator
from myocast.errors import InputError
from myocast.options import option

T = TypeVar("T")
R = TypeVar("R")
Array = NDArray[np.float64]


@frozen
class Range:
    range: tuple[float, float] = option(help="the lowest and the highest value")
    scale: Literal["linear", "log"] = option("linear", help="the scale on which draws and volumes are uniform")
    prior: Literal["uniform", "log-uniform", "normal"] | None = option(None, help="uniform on the scale unless given")
    mean: float | None = option(None, help="of a normal prior, which the range cuts off")
    sd: float | None = option(None, help="of a normal prior")

    def __attrs_post_init__(self) -> None:
        low, high = self.range
        if low == high:
            raise InputError(f"the range [{low:g}, {high:g}] has no width. Fix the parameter with `set` instead")
        if not low < high:
            raise InputError(f"the range [{low:g}, {high:g}] is reversed: the lower bound must come first")
        if math.isinf(high - low):
            raise InputError(f"the range [{low:g}, {high:g}] must be finite")
        if self.scale == "log" and self.prior not in (None, "log-uniform"):
            raise InputError(f"a log scale means a log-uniform prior, not a {self.prior} one")
        if self.is_log and low <= 0:
            raise InputError(f"the range [{low:g}, {high:g}] must be positive on a log scale")
        if self.prior != "normal" and (self.mean, self.sd) != (None, None):
            raise InputError('mean and sd need prior = "normal"')
        if self.prior == "normal" and (self.mean is None or self.sd is None or not 0 < self.sd < math.inf):
            raise InputError("a normal prior needs a mean and a positive sd")

    @property
    def is_log(self) -> bool:
        return self.scale == "log" or self.prior == "log-uniform"

    def from_unit(self, shares: Array) -> Array:
        """Values from their shares of the way along the range, on its scale."""
        low, high = self.range
        return np.clip(low * (high / low) ** shares if self.is_log else low + (high - low) * shares, low, high)

    def to_unit(self, values: Array) -> Array:
        low, high = self.range
        return np.log(values / low) / math.log(high / low) if self.is_log else (values - low) / (high - low)

    def log_prior(self, shares: Array) -> Array:
        """The prior's log density over the shares, up to a constant."""
        if self.mean is None or self.sd is None:
            return np.zeros_like(shares)
        return -0.5 * ((self.from_unit(shares) - self.mean) / self.sd) ** 2


class Box(dict[str, Range]):
    """Ranges by parameter. A point is a row of shares in the unit cube, with its columns in this order."""

    def table(self, points: Array) -> pd.DataFrame:
        return pd.DataFrame({name: self[name].from_unit(points[:, axis]) for axis, name in enumerate(self)})

    def points(self, table: pd.DataFrame) -> Array:
        return np.column_stack([self[name].to_unit(table[name].to_numpy(float)) for name in self])


class Bench(Protocol):
    """The study's simulator, emulator, seed and cores."""

    @property
    def emulator(self) -> Emulator: ...

    @property
    def runs_left(self) -> float:
        """Of the stage's budget of simulator runs; inf without one."""

    def simulate(self, table: pd.DataFrame, outputs: Sequence[str]) -> pd.DataFrame:
        """The outputs and `status` of each row, with the study's fixed parameters added. Runs are stored."""

    def rng(self, *keys: str | int) -> np.random.Generator:
        """A generator that depends only on the seed, the stage and the keys. Resuming relies on that."""

    def map(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Like the built-in, on this machine's threads."""

    def say(self, doing: str) -> None:
        """Show what is going on, if there is a terminal."""


Limits = Mapping[str, tuple[float, float]]
