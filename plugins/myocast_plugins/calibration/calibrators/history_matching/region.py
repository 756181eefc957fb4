"""The region that no wave has ruled out, held as a uniform cloud of points with its volume."""

from collections.abc import Mapping, Sequence

import numpy as np
from attrs import evolve, frozen

from myocast.contracts import Array, Bench, FittedEmulator, Rule
from myocast_plugins.calibration.calibrators.mixing import mixed, resampled, uniform
from myocast_plugins.calibration.calibrators.runs import unit_table

CHUNKS = 2048, 32768  # rows for one thread at a time


@frozen
class Cut:
    """One emulator's verdict. A point may fail `forgiven` of the rules."""

    emulator: FittedEmulator
    parameters: Sequence[str]
    rules: Mapping[str, Rule]
    forgiven: int = 0

    def spares(self, points: Array) -> np.ndarray:
        inputs = unit_table(points, self.parameters)
        if not self.forgiven:
            return self.emulator.passes(inputs, self.rules)
        failed = sum(
            (~self.emulator.passes(inputs, {name: rule}) for name, rule in self.rules.items()), np.zeros(len(points))
        )
        return failed <= self.forgiven


def spared(cuts: Sequence[Cut], points: Array, bench: Bench) -> np.ndarray:
    """Which points every cut spares. The latest is tried first, as it is the strictest."""

    def test(chunk: Array) -> np.ndarray:
        inside = np.ones(len(chunk), bool)
        for cut in reversed(cuts):
            if inside.any():
                inside[inside] = cut.spares(chunk[inside])
        return inside

    pieces = max(2 if len(points) > CHUNKS[0] else 1, 2 * (len(points) // CHUNKS[1] // 2))
    return np.concatenate(list(bench.map(test, np.array_split(points, pieces))))


@frozen
class Region:
    cloud: Array
    volume: float  # as a share of the box
    cuts: tuple[Cut, ...] = ()

    def narrowed(self, cuts: Sequence[Cut], enough: int, bench: Bench) -> "Region":
        """Any first part of a cloud is uniform too, so the cuts judge no more of it than leaves `enough` points."""
        inside = spared(cuts, self.cloud[:enough], bench)
        while inside.sum() < enough and len(inside) < len(self.cloud):
            more = max(int(len(inside) * (enough / max(inside.sum(), 1) - 1)), enough // 4)
            inside = np.concatenate([inside, spared(cuts, self.cloud[len(inside) : len(inside) + more], bench)])
        return Region(self.cloud[np.flatnonzero(inside)], self.volume * inside.mean(), (*self.cuts, *cuts))

    def with_size(self, size: int, bench: Bench, rng: np.random.Generator) -> "Region":
        """Refill a cloud of under half the size, keeping it uniform. Thin one that no cut has."""
        if len(self.cloud) >= size / 2:
            return evolve(self, cloud=self.cloud[: 4 * size].copy())
        copies = uniform(self.cloud[resampled(np.ones(len(self.cloud)), size, rng)])
        refilled = mixed(copies, lambda points: uniform(points, spared(self.cuts, points, bench)), rng, travel=0.7)
        return evolve(self, cloud=refilled.points)
