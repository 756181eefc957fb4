"""From the emulators' region to draws that the simulator itself has passed."""

import numpy as np
from attrs import define

from myocast.contracts import Array, Bench
from myocast_plugins.calibration.calibrators.history_matching.region import Region, spared
from myocast_plugins.calibration.calibrators.history_matching.targets import Targets
from myocast_plugins.calibration.calibrators.mixing import Population, mixed, resampled, uniform
from myocast_plugins.calibration.calibrators.runs import Runs

FEWEST_FOR_VOLUME = 512  # plausible runs: a standard error of 4.4% at worst
RUNG = 1 / 6  # the share of points that each step down the ladder keeps
MOST_RUNGS = 40
MOST_ENLARGEMENT = 8
RUNS_PER_POINT = 40  # that moving a population can cost


@define
class Verification:
    targets: Targets
    run: Runs
    bench: Bench
    region: Region
    population: Population  # uniform over the points whose misfit is at most `level`
    level: float = np.inf
    volume: float = 0.0
    untried: Array = np.empty((0, 0))  # noqa: RUF009 - only ever replaced
    ladder: tuple[float, ...] = ()
    variance: float = 0.0  # relative, of the volume, from counting the simulated points
    recovered: float = 0.0  # the share of the plausible set that the emulators had ruled out

    @classmethod
    def of(cls, targets: Targets, run: Runs, bench: Bench, region: Region, draws: int, error: float) -> "Verification":
        """`error` is the relative standard error to aim at for the volume."""
        self = cls(targets, run, bench, region, uniform(region.cloud[:0], values=np.empty((0, len(targets.names)))))
        wanted = max(draws, FEWEST_FOR_VOLUME) if self._affords(8 * FEWEST_FOR_VOLUME) else draws
        self._sample(wanted)
        self._descend(wanted)
        # A long ladder is noisy. It is only worth a larger population once it is known to lead somewhere.
        more = int(wanted * min(self.variance / error**2, MOST_ENLARGEMENT))
        if self.found and self.ladder and more > 1.5 * wanted and self._affords(len(self.ladder) * 3 * more):
            self._sample(more)
            self._descend(more)
            self.population = self.population.distinct(bench.rng("thin")).take(slice(2 * wanted))
        if self.found and self._affords(len(self.population.points)) and len(self.population.points) >= wanted:
            self._release()
        return self

    @property
    def found(self) -> bool:
        return self.level <= self.targets.threshold

    def _affords(self, points: int) -> bool:
        return self.bench.runs_left >= RUNS_PER_POINT * points

    def _sample(self, wanted: int) -> None:
        """Simulate points of the cloud until enough are plausible, or too few are for that to end well."""
        self.bench.say("verifying draws")
        cloud = uniform(self.region.cloud).distinct(self.bench.rng("verify")).points
        values = self.population.values[:0]
        while (plausible := int(np.sum(self.targets.worst(values) <= self.targets.threshold))) < wanted:
            expected = (wanted - plausible) * (len(values) + 1) / (plausible + 1)
            if len(values) >= 4 * wanted and len(values) + expected > len(cloud) and self._affords(4 * wanted):
                break
            count = int(
                min(np.ceil(expected), max(len(values), wanted), len(cloud) - len(values), self.bench.runs_left)
            )
            if count == 0:
                break
            values = np.vstack([values, self.run(cloud[len(values) : len(values) + count])])
        self.population, self.untried = uniform(cloud[: len(values)], values=values), cloud[len(values) :]
        self.volume, self.level, self.ladder, self.variance = self.region.volume, np.inf, (), 0.0

    def _descend(self, wanted: int) -> None:
        """Subset simulation: lower the threshold by rungs, refilling at each, until enough meet the final one."""
        final = self.targets.threshold
        size = 3 * wanted
        for rung in range(MOST_RUNGS):
            misfit = self.targets.worst(self.population.values)
            can_go_on = self._affords(size) and np.isfinite(misfit).any()
            level = final
            if can_go_on and np.sum(misfit <= final) < wanted // 2:
                finite = np.sort(misfit[np.isfinite(misfit)])
                level = max(final, finite[min(int(RUNG * size), len(finite)) - 1])
            stalled = self.level - level < 0.03 * (level - final) or rung == MOST_RUNGS - 1
            if stalled or not np.any(misfit <= level):
                if not np.any(misfit <= final):
                    return
                level = final
            inside = misfit <= level
            self.population, self.volume, self.level = self.population.take(inside), self.volume * inside.mean(), level
            self.variance += (1 - inside.mean()) / len(np.unique(self.population.points, axis=0))
            if not can_go_on or (self.found and inside.sum() >= wanted):
                return
            self.bench.say(f"closing in, at {level:.3g} SD")
            self.ladder += (float(level),)
            rng = self.bench.rng("rung", rung)
            copies = self.population.take(resampled(np.ones(inside.sum()), size, rng))
            self.population = mixed(copies, self._within_region, rng)
            if self.found:
                return

    def _within_region(self, points: Array) -> Population:
        values = np.full((len(points), len(self.targets.names)), np.nan)
        if (inside := spared(self.region.cuts, points, self.bench)).any():
            values[inside] = self.run(points[inside])
        return uniform(points, self.targets.worst(values) <= self.level, values)

    def _release(self) -> None:
        """Let the draws wander on the simulator alone, into any part of the set that was wrongly ruled out."""
        self.bench.say("checking the emulators' cuts")

        def plausible(points: Array) -> Population:
            values = self.run(points)
            return uniform(points, self.targets.worst(values) <= self.level, values)

        for attempt in range(4):
            if not self._affords(len(self.population.points)):
                break
            rng = self.bench.rng("release", attempt)
            self.population = mixed(self.population, plausible, rng, travel=0.8 if attempt else 0.5, sweeps=8)
            before, self.recovered = (
                self.recovered,
                1 - spared(self.region.cuts, self.population.points, self.bench).mean(),
            )
            if self.recovered < before + 0.02:
                break
        self.volume /= max(1 - self.recovered, 1 / len(self.population.points))
