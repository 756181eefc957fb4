"""One patient's posterior, by adaptive importance sampling on the simulator.

Parameters are standard normal scores of their priors, and outputs are on a log-like scale. There the simulator is
nearly linear, so a regression on the last round's runs gives a good Gaussian to draw the next round from. The
weights use the exact likelihood, and correct for whatever the regression got wrong.
"""

from typing import NamedTuple

import numpy as np
from attrs import Factory, define
from scipy.special import logsumexp

from myocast.contracts import Array
from myocast_plugins.calibration.calibrators.mcmc import effective_size

NEAREST = 400  # of the bank's hearts, for the first regression
WIDENING = 1.1  # of a proposal's SDs: one that is too narrow is far worse than one that is too wide


class Bank(NamedTuple):
    """Simulated once from the parameters' priors, and shared by all patients."""

    scores: Array
    outputs: Array
    scale: Array  # of each output, above which `warped` is its logarithm

    def warped(self, outputs: Array, places: np.ndarray) -> Array:
        return np.arcsinh(outputs / self.scale[places])


class Gaussian(NamedTuple):
    mean: Array
    root: Array  # the precision is root @ root.T

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        half = rng.standard_normal((count // 2, len(self.mean))) @ np.linalg.inv(self.root)
        return self.mean + np.vstack([half, -half])

    def log_density(self, points: Array) -> Array:
        return np.log(np.diag(self.root)).sum() - 0.5 * (((points - self.mean) @ self.root) ** 2).sum(axis=1)


@define
class ImportanceSampler:
    bank: Bank
    places: np.ndarray  # of the outputs that have a term in the likelihood; one may have two
    means: Array
    sds: Array
    known: Array  # each parameter's score, or NaN where it is to be fitted
    rng: np.random.Generator
    proposals: list[tuple[Gaussian, int]] = Factory(list)
    points: list[Array] = Factory(list)
    outputs: list[Array] = Factory(list)

    @property
    def free(self) -> np.ndarray:
        return np.isnan(self.known)

    def propose(self, count: int) -> Array:
        """Scores to simulate. Append their outputs to `outputs` before asking again."""
        proposal = self._from_runs() if self.points else self._from_bank()
        self.proposals.append((proposal, count))
        self.points.append(proposal.sample(count, self.rng))
        return self.scores(self.points[-1])

    def scores(self, points: Array) -> Array:
        scores = np.tile(self.known, (len(points), 1))
        scores[:, self.free] = points
        return scores

    def log_weights(self) -> Array:
        """Of every run so far, as a draw from the mixture of all the proposals."""
        points = np.vstack(self.points)
        mixture = logsumexp([np.log(count) + one.log_density(points) for one, count in self.proposals], axis=0)
        errors = (np.vstack(self.outputs)[:, self.places] - self.means) / self.sds
        return np.nan_to_num(
            -0.5 * ((errors**2).sum(axis=1) + (points**2).sum(axis=1)) - mixture, nan=-np.inf, neginf=-np.inf
        )

    def _target(self) -> tuple[Array, Array]:
        return self.bank.warped(self.means, self.places), self.sds / np.hypot(self.means, self.bank.scale[self.places])

    def _from_bank(self) -> Gaussian:
        outputs, target = self.bank.warped(self.bank.outputs[:, self.places], self.places), self._target()[0]
        distances = (((outputs - target) / (outputs.std(axis=0) + 1e-12)) ** 2).sum(axis=1)
        distances += ((self.bank.scores - self.known)[:, ~self.free] ** 2).sum(axis=1)
        nearest = np.argpartition(distances, min(NEAREST, len(distances)) - 1)[:NEAREST]
        offsets = self.bank.scores[nearest] - np.nan_to_num(self.known)
        level, slopes, residual = _regression(offsets, outputs[nearest], np.full(len(nearest), 1 / len(nearest)))
        return self._linear_posterior(level, slopes[self.free], residual)

    def _from_runs(self) -> Gaussian:
        log_weights = self.log_weights()
        ran = np.isfinite(log_weights)
        fewest = 3 * self.free.sum() + 10
        if ran.sum() < fewest:
            return self.proposals[0][0]
        weights = tempered(log_weights[ran], min(max(fewest, ran.sum() / 5), ran.sum()))
        outputs = self.bank.warped(np.vstack(self.outputs)[ran][:, self.places], self.places)
        return self._linear_posterior(*_regression(np.vstack(self.points)[ran], outputs, weights))

    def _linear_posterior(self, level: Array, slopes: Array, residual: Array) -> Gaussian:
        target, sds = self._target()
        gain = np.linalg.solve(np.diag(sds**2) + residual, slopes.T).T
        precision = np.eye(len(slopes)) + gain @ slopes.T
        mean = np.linalg.solve(precision, gain @ (target - level))
        return Gaussian(np.clip(mean, -4, 4), np.linalg.cholesky(precision) / WIDENING)


def _regression(points: Array, outputs: Array, weights: Array) -> tuple[Array, Array, Array]:
    """The outputs at the origin, their slopes, and the covariance that is left."""
    centre, level = weights @ points, weights @ outputs
    weighted = (points - centre).T * weights
    slopes = np.linalg.solve(weighted @ (points - centre) + 1e-9 * np.eye(len(centre)), weighted @ (outputs - level))
    left = outputs - level - (points - centre) @ slopes
    return level - centre @ slopes, slopes, (left.T * weights) @ left


def tempered(log_weights: Array, size: float) -> Array:
    """Normalised weights, flattened until their effective size is about this large."""
    powers = np.append(0.7 ** np.arange(40), 0)
    for power in powers:
        weights = np.exp(power * (log_weights - log_weights.max()))
        if effective_size(weights) >= size * 0.999:
            break
    return weights / weights.sum()
