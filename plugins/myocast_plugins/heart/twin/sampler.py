"""One patient's posterior, by adaptive importance sampling on the simulator.

Parameters are standard normal scores of their priors, and outputs are on a log-like scale. There the simulator is
nearly linear, so a regression on the last round's runs gives a good Gaussian to draw the next round from. The
weights use the exact likelihood, and correct for whatever the regression got wrong.
"""

from typing import NamedTuple

import numpy as np
from attrs import Factory, define
from scipy.special import softmax

from myocast.contracts import Array
from myocast_plugins.calibration.likelihoods import ErrorModel, Normal
from myocast_plugins.calibration.sampling import Gaussians, tempering_power

NEAREST = 400  # of the bank's hearts, for the first regression
FLATTENING = 0.7  # the factor on the weights' power
WIDENING = 1.1  # of a proposal's SDs: one that is too narrow is far worse than one that is too wide


class Bank(NamedTuple):
    """Simulated once from the parameters' priors, and shared by all patients."""

    scores: Array  # (hearts, parameters)
    outputs: Array  # (hearts, outputs)
    scale: Array  # of each output, above which `warped` is its logarithm
    spread: Array  # the SD of each warped output

    @classmethod
    def of(cls, scores: Array, outputs: Array, least_scale: Array | float = 0) -> "Bank":
        # An output that may be near 0 or change sign gets a wide linear part.
        middle, least = np.median(abs(outputs), axis=0), np.quantile(outputs, 0.01, axis=0)
        scale = np.where(least > 0, 0.2 * middle, middle + outputs.std(axis=0)) + 1e-12
        scale = np.maximum(scale, least_scale)
        spread = np.arcsinh(outputs / scale).std(axis=0) + 1e-12  # importing scikit-learn for this would add 0.3 s
        return cls(scores, outputs, scale, spread)

    def warped(self, outputs: Array, places: np.ndarray) -> Array:
        return np.arcsinh(outputs / self.scale[places])


class Gaussian(NamedTuple):
    mean: Array
    root: Array  # the precision is root @ root.T

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """Antithetic pairs of points."""
        half = rng.standard_normal((count // 2, len(self.mean))) @ np.linalg.inv(self.root)
        return self.mean + np.vstack([half, -half])


@define
class ImportanceSampler:
    bank: Bank
    places: np.ndarray  # of the outputs that have a term in the likelihood; one may have two
    errors: ErrorModel  # of those terms
    known: Array  # each parameter's score, or NaN where it is to be fitted
    rng: np.random.Generator
    proposals: list[Gaussian] = Factory(list)
    points: list[Array] = Factory(list)
    outputs: list[Array] = Factory(list)

    @property
    def free(self) -> np.ndarray:
        return np.isnan(self.known)

    def propose(self, count: int) -> Array:
        """Scores to simulate. Append their outputs to `outputs` before asking again."""
        proposal = self._from_runs() if self.points else self._from_bank()
        self.proposals.append(proposal)
        self.points.append(proposal.sample(count, self.rng))
        return self.scores(self.points[-1])

    def scores(self, points: Array) -> Array:
        scores = np.tile(self.known, (len(points), 1))
        scores[:, self.free] = points
        return scores

    def all_scores(self) -> Array:
        """Of every run so far."""
        return self.scores(np.vstack(self.points))

    def log_weights(self) -> Array:
        """The importance weight of every run so far, as a draw from the mixture of all the proposals."""
        points = np.vstack(self.points)
        mixture = Gaussians(
            np.array([len(drawn) for drawn in self.points]),
            np.array([proposal.mean for proposal in self.proposals]),
            np.array([proposal.root.T for proposal in self.proposals]),
        )
        log_likelihood = self.errors.log_likelihoods(np.vstack(self.outputs)[:, self.places]).sum(axis=1)
        return log_likelihood - 0.5 * (points**2).sum(axis=1) - mixture.log_density(points)

    def _from_bank(self) -> Gaussian:
        """The first proposal, from the bank's hearts that are nearest to the patient."""
        outputs = self.bank.warped(self.bank.outputs[:, self.places], self.places)
        target = self.bank.warped(self.errors.observed, self.places)
        distances = (((outputs - target) / self.bank.spread[self.places]) ** 2).sum(axis=1)
        distances += ((self.bank.scores - self.known)[:, ~self.free] ** 2).sum(axis=1)
        nearest = np.argpartition(distances, min(NEAREST, len(distances)) - 1)[:NEAREST]
        offsets = self.bank.scores[nearest] - np.nan_to_num(self.known)
        level, slopes, residual = regression(offsets, outputs[nearest], np.full(len(nearest), 1 / len(nearest)))
        return self._linear_posterior(level, slopes[self.free], residual, self.errors.sd)

    def _from_runs(self) -> Gaussian:
        """A later proposal, from the patient's own weighted runs."""
        log_weights = self.log_weights()
        ran = np.isfinite(log_weights)
        fewest = 3 * self.free.sum() + 10
        if ran.sum() < fewest:
            return self.proposals[0]
        weights = flattened(log_weights[ran], min(max(fewest, ran.sum() / 5), ran.sum()))
        outputs = np.vstack(self.outputs)[ran][:, self.places]
        fit = regression(np.vstack(self.points)[ran], self.bank.warped(outputs, self.places), weights)
        return self._linear_posterior(*fit, equivalent_sds(self.errors, outputs, weights))

    def _linear_posterior(self, level: Array, slopes: Array, residual: Array, sds: Array) -> Gaussian:
        """The posterior of the scores if the warped outputs were linear in them, with normal errors of these SDs."""
        observed = self.errors.observed
        target, warped_sds = (
            self.bank.warped(observed, self.places),
            sds / np.hypot(observed, self.bank.scale[self.places]),
        )
        weighted_slopes = np.linalg.solve(np.diag(warped_sds**2) + residual, slopes.T).T
        precision = np.eye(len(slopes)) + weighted_slopes @ slopes.T
        mean = np.linalg.solve(precision, weighted_slopes @ (target - level))
        return Gaussian(np.clip(mean, -4, 4), np.linalg.cholesky(precision) / WIDENING)


def equivalent_sds(errors: ErrorModel, outputs: Array, weights: Array) -> Array:
    """The SDs of the normal errors that are most like the likelihood near these runs.

    They come from the slope of the log-likelihood on the squared error, and are wider for a heavy tail's outlier.
    """
    if isinstance(errors.likelihood, Normal):
        return errors.sd
    squares = ((outputs - errors.observed) / errors.sd) ** 2
    squares -= weights @ squares
    slopes = weights @ (squares * errors.log_likelihoods(outputs)) / (weights @ squares**2 + 1e-300)
    return errors.sd / np.sqrt(np.clip(-2 * slopes, 1e-4, 100))


def regression(points: Array, outputs: Array, weights: Array) -> tuple[Array, Array, Array]:
    """The outputs at the origin, their slopes, and the covariance that is left."""
    centre, level = weights @ points, weights @ outputs
    weighted = (points - centre).T * weights
    slopes = np.linalg.solve(weighted @ (points - centre) + 1e-9 * np.eye(len(centre)), weighted @ (outputs - level))
    left = outputs - level - (points - centre) @ slopes
    return level - centre @ slopes, slopes, (left.T * weights) @ left


def flattened(log_weights: Array, size: float) -> Array:
    """Normalised weights, tempered in steps of FLATTENING until their effective size is about this large."""
    steps = np.ceil(np.log(tempering_power(log_weights, 0.999 * size)) / np.log(FLATTENING))
    return np.asarray(softmax(FLATTENING**steps * log_weights))
