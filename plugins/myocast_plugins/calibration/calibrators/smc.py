"""The `smc` calibrator: the Bayesian posterior, by sequential Monte Carlo with adaptive tempering."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from attrs import frozen
from scipy.optimize import brentq
from scipy.spatial import KDTree

from myocast.contracts import Array, Bench, Box, Calibration, Calibrator, Section, Stage
from myocast.errors import NoResult
from myocast.options import option
from myocast_plugins.calibration.calibrators.mcmc import Particles, effective_size, mcmc_moves, resampled
from myocast_plugins.calibration.calibrators.runs import Runs, check_budget, unit_table
from myocast_plugins.calibration.designs import sobol_points, spread_out
from myocast_plugins.calibration.emulators.validation import FEWEST_RUNS, Validated, fit_and_validate

MEANING = "Chances are posterior probabilities, given the priors, the model and independent normal errors."
MOST_TEMPERATURES = 200
ROUNDS = 4  # of emulation
#: From points to each output's mean and then each output's added variance, side by side. NaN is a failed run.
Predictor = Callable[[Array], Array]


class Tempered(NamedTuple):
    particles: Particles
    steps: pd.DataFrame


@frozen
class SequentialMonteCarlo(Calibrator):
    draws: int = option(256, help="how many to return", low=1, high=100_000)
    particles: int = option(1024, help="the particles; at least twice the draws are used", low=64, high=1_000_000)
    emulate: bool = option(False, help="sample on an emulator, as always under a budget")
    runs: int = option(160, help="simulations in each of the four rounds of emulation", low=20, high=1250)

    def check(self, box: Box, budget: int | None) -> None:
        check_budget(budget)

    def calibrate(self, stage: Stage, bench: Bench) -> Calibration:
        run = Runs(stage, bench)
        size = max(self.particles, 2 * self.draws)
        old = stage.earlier.state if stage.earlier else (np.empty((size, 0)), 0)
        start = np.hstack([old[0], _prior_points(stage.box, old[0].shape[1], size, bench.rng("prior"))])
        emulated = self.emulate or bool(np.isfinite(bench.runs_left))
        pictures = []
        if emulated:
            tempered, validated = self._on_emulator(run, start, old[1])
            pictures.append(validated.picture("of the last round"))
        else:
            tempered = _temper(
                run, lambda points: np.pad(run(points), [(0, 0), (0, len(stage.outputs))]), start, old[1], ""
            )

        distinct = tempered.particles.distinct(bench.rng("distinct"))
        chosen = tempered.particles.take(bench.rng("draws").permutation(size)[: self.draws])
        points, values = chosen.points, chosen.values[:, : len(stage.outputs)]
        notes = _misfit_notes(stage, pd.DataFrame(values, columns=stage.outputs))
        if emulated:
            points, values = _simulate_draws(run, points)
            notes.append("The posterior is the emulator's, with its uncertainty added to the observations'.")
        ess = min(float(tempered.steps["effective sample size"].iloc[-1]), len(distinct.points))
        account = f"The effective sample size is {ess:.0f} of {size} particles, of which {len(distinct.points)} differ."
        return Calibration(
            run.draws(points, values),
            MEANING,
            figures={
                "effective_sample_size": ess,
                "temperatures": len(tempered.steps),
                "failed_simulations": run.failed,
            },
            notes=notes + [f"Few particles count, so the draws are rough. {account}"] * (ess < 0.2 * size),
            sections=[Section("Tempering", [account, *run.account(), tempered.steps, *pictures])],
            state=(tempered.particles.points, len(stage.observations)),
        )

    def _on_emulator(self, run: Runs, start: Array, matched: int) -> tuple[Tempered, Validated]:
        """Each round simulates where the last round's posterior is, and samples anew."""
        stage, bench = run.stage, run.bench
        for_rounds = bench.runs_left - min(bench.runs_left / 3, self.draws)
        rounds = int(np.clip(for_rounds / 20, 1, ROUNDS))
        size = int(min(self.runs, for_rounds / rounds))
        points, values, focus = start[:0], np.empty((0, len(stage.outputs))), start
        for number in range(rounds):
            rng = bench.rng("round", number)
            design = spread_out(focus, size, rng)
            points, values = np.vstack([points, design]), np.vstack([values, run(design)])
            ran = ~np.isnan(values[:, 0])
            if ran.sum() < FEWEST_RUNS:
                raise run.too_many_failed()
            outputs = pd.DataFrame(values[ran], columns=stage.outputs)
            validated = fit_and_validate(bench.emulator, unit_table(points[ran], list(stage.box)), outputs, rng)
            tempered = _temper(run, _emulation(stage, validated, points, ran), start, matched, f"round {number + 1}, ")
            focus = tempered.particles.points
        return tempered, validated


def _emulation(stage: Stage, validated: Validated, run_points: Array, ran: np.ndarray) -> Predictor:
    """A point whose nearest run failed counts as failed."""
    nearest, inflation = KDTree(run_points), validated.inflation

    def predict(points: Array) -> Array:
        mean, variance = validated.fitted.predict(unit_table(points, list(stage.box)))
        both = np.hstack([mean[stage.outputs], (variance * inflation)[stage.outputs]])
        return np.where(ran[nearest.query(points)[1], None], both, np.nan)

    return predict


def _prior_points(box: Box, first: int, count: int, rng: np.random.Generator) -> Array:
    """For the box's parameters from `first` on."""
    points = sobol_points(count, len(box) - first, rng)
    for axis, span in enumerate(list(box.values())[first:]):
        points[:, axis] = span.quantile(points[:, axis])
    return rng.permutation(points)


def _log_likelihoods(stage: Stage, predicted: Array) -> Array:
    """[point, observation], at most 0. A failed run or a broken limit gives -inf."""
    mean, variance = np.hsplit(predicted, 2)
    observed, sd = stage.observations[["mean", "sd"]].to_numpy().T
    widening = 1 + variance[:, : len(sd)] / sd**2
    terms = -0.5 * (((mean[:, : len(sd)] - observed) / sd) ** 2 / widening + np.log(widening))
    possible = ~np.isnan(mean[:, 0])
    for name, (low, high) in stage.limits.items():
        column = mean[:, stage.outputs.index(name)]
        possible &= (column >= low) & (column <= high)
    return np.where(possible[:, None], terms, -np.inf)


def _temper(run: Runs, predict: Predictor, start: Array, matched: int, label: str) -> Tempered:
    """From points that follow the first `matched` observations' posterior, to that of all."""
    stage, bench = run.stage, run.bench
    heat = 0.0

    def weighed(points: Array, predicted: Array) -> Particles:
        terms = _log_likelihoods(stage, predicted)
        prior = sum(span.log_prior(points[:, axis]) for axis, span in enumerate(stage.box.values()))
        return Particles(
            points, prior + terms[:, :matched].sum(axis=1) + heat * terms[:, matched:].sum(axis=1), predicted
        )

    points, predicted = start, predict(start)
    steps: list[dict[str, float]] = []
    while heat < 1:
        gain = _log_likelihoods(stage, predicted)[:, matched:].sum(axis=1)
        if np.isfinite(gain).sum() < FEWEST_RUNS:
            raise run.too_many_failed() if run.failed > run.count / 2 else NoResult("Too few runs meet the limits.")
        if len(steps) == MOST_TEMPERATURES:
            raise NoResult(f"The tempering did not end in {MOST_TEMPERATURES} steps. Are the SDs in the right units?")
        gain -= gain.max()
        rise = _next_rise(gain, 1 - heat)
        heat = 1.0 if rise == 1 - heat else heat + rise
        bench.say(f"{label}temperature {heat:.2g}")
        rng = bench.rng("temperature", label, len(steps))
        rows = resampled(np.exp(rise * gain), len(points), rng)
        particles = weighed(points[rows], predicted[rows])
        particles = mcmc_moves(
            particles, lambda new: weighed(new, predict(new)), rng, decorrelation=0.9 if heat == 1 else 0.7
        )
        points, predicted = particles.points, particles.values
        steps.append({"temperature": heat, "effective sample size": effective_size(np.exp(rise * gain))})
    return Tempered(particles, pd.DataFrame(steps))


def _next_rise(gain: Array, most: float) -> float:
    """The rise in temperature that halves the effective sample size."""
    gain = gain[np.isfinite(gain)]
    if effective_size(np.exp(most * gain)) >= len(gain) / 2:
        return most
    log_rise = brentq(lambda log: effective_size(np.exp(np.exp(log) * gain)) - len(gain) / 2, -700, np.log(most))
    return float(np.exp(log_rise))


def _simulate_draws(run: Runs, points: Array) -> tuple[Array, Array]:
    """As many as the budget allows. One that fails or breaks a limit has no likelihood, so is no draw."""
    count = int(min(len(points), run.bench.runs_left))
    values = np.full((len(points), len(run.stage.outputs)), np.nan)
    values[:count] = run(points[:count])
    possible = np.isfinite(_log_likelihoods(run.stage, np.hstack([values, 0 * values]))[:, 0])
    kept = possible | (np.arange(len(points)) >= count)
    return points[kept], values[kept]


def _misfit_notes(stage: Stage, outputs: pd.DataFrame) -> list[str]:
    """A posterior always exists, even where the model cannot match the data."""
    misfit = ((outputs.median() - stage.observations["mean"]) / stage.observations["sd"]).abs().dropna()
    missed = ", ".join(f"{name} by {size:.1f} SD" for name, size in misfit[misfit > 3.5].items())
    return [f"The posterior misses {missed}. The model or the ranges cannot explain the data."] * bool(missed)
