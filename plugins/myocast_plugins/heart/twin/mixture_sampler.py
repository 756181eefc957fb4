"""One patient's posterior under a prior that is a mixture of Gaussians, by adaptive importance sampling.

Within one component the simulator is nearly linear, so each has a regression of its own, and from it a Gaussian
proposal and a chance of being the patient's. The patient's runs then correct both. The weights are exact.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from myocast.contracts import Array
from myocast_plugins.calibration.likelihoods import ErrorModel
from myocast_plugins.calibration.sampling import resampled
from myocast_plugins.heart.twin.sampler import Bank, equivalent_sds, flattened, regression
from myocast_plugins.population.mixture import Mixture, log_normal_density

WIDENING = 1.4  # of the variances that a proposal allows for
CAUTION = 0.8  # the power of the components' estimated chances
NEGLIGIBLE = 1e-4  # a component with less chance than this is left out
FEWEST_RUNS = 24  # of a component, to correct its regression
TRUST = 20  # the bank's regression counts as this many of the patient's runs


class Regressions(NamedTuple):
    """Of each component: its warped outputs are near `levels + points @ slopes`."""

    levels: Array  # (components, outputs)
    slopes: Array  # (components, dimensions, outputs)
    residuals: Array  # (components, outputs, outputs): the covariance that is left

    @classmethod
    def of(cls, bank: Bank, components: np.ndarray, count: int) -> "Regressions":
        """On the scores of the bank, whose hearts are from these components. One without enough borrows all."""
        warped = bank.warped(bank.outputs, np.arange(len(bank.scale)))
        members = [components == component for component in range(count)]
        members = [own if own.sum() > 2 * bank.scores.shape[1] else components >= 0 for own in members]
        fits = [regression(bank.scores[own], warped[own], np.full(own.sum(), 1 / own.sum())) for own in members]
        return cls(*map(np.array, zip(*fits, strict=True)))


class Proposal(NamedTuple):
    counts: Array  # (components,): the expected number of draws
    means: Array  # (components, dimensions)
    roots: Array  # (components, dimensions, dimensions): the precision is root @ root.T

    def log_density(self, components: np.ndarray, points: Array) -> Array:
        constants = np.log(self.counts) + np.log(np.diagonal(self.roots, axis1=1, axis2=2)).sum(axis=1)
        whitened = points - self.means[components]
        for component in np.unique(components):
            whitened[components == component] @= self.roots[component]
        return np.asarray(constants[components] - 0.5 * (whitened**2).sum(axis=1))


class MixtureSampler:
    """It is used as an `ImportanceSampler` is. A point is standard normal under the prior of its own component."""

    def __init__(
        self,
        bank: Bank,
        regressions: Regressions,
        prior: Mixture,
        places: np.ndarray,
        errors: ErrorModel,
        known: Array,
        rng: np.random.Generator,
    ) -> None:
        """`known` has each of the prior's dimensions, or NaN. The parameters' scores come first."""
        self.bank, self.places, self.errors, self.rng = bank, places, errors, rng
        self.known = known[: bank.scores.shape[1]]
        self.free = np.flatnonzero(np.isnan(self.known))
        prior = prior.given(known, self.free)
        roots = np.linalg.cholesky(prior.covariances)
        centres = np.tile(self.known, (len(roots), 1))
        centres[:, self.free] = prior.means
        slopes = regressions.slopes[:, :, places]
        self.fits = Regressions(
            regressions.levels[:, places] + np.einsum("kd,kdo->ko", centres, slopes),
            roots.mT @ slopes[:, self.free],
            regressions.residuals[:, places[:, None], places],
        )
        self.log_priors = np.log(prior.weights + 1e-300)
        self.active = np.flatnonzero(self._chances(self.fits, errors.sd) > NEGLIGIBLE)
        self.fits = Regressions(*(part[self.active] for part in self.fits))
        self.log_priors, self.centres, self.roots = (part[self.active] for part in (self.log_priors, centres, roots))

        self.proposals: list[Proposal] = []
        self.components, self.points = np.empty(0, int), np.empty((0, len(self.free)))
        self.log_proposed = np.empty(0)  # the density of all the proposals together at each point
        self.outputs: list[Array] = []

    def propose(self, count: int) -> Array:
        """Scores to simulate. Append their outputs to `outputs` before asking again."""
        proposal = self._proposal(count)
        components = np.sort(resampled(proposal.counts, count, self.rng))
        points = self.rng.standard_normal((count, len(self.free)))
        for component in np.unique(components):
            own = components == component
            points[own] = proposal.means[component] + np.linalg.solve(proposal.roots[component].T, points[own].T).T
        self.proposals.append(proposal)
        earlier = np.logaddexp(self.log_proposed, proposal.log_density(self.components, self.points))
        new = logsumexp([each.log_density(components, points) for each in self.proposals], axis=0)
        self.log_proposed = np.append(earlier, new)
        self.components, self.points = np.append(self.components, components), np.vstack([self.points, points])
        return self._scores(components, points)

    def all_scores(self) -> Array:
        return self._scores(self.components, self.points)

    def log_weights(self) -> Array:
        log_likelihood = self.errors.log_likelihoods(np.vstack(self.outputs)[:, self.places]).sum(axis=1)
        log_prior = self.log_priors[self.components] - 0.5 * (self.points**2).sum(axis=1)
        return np.asarray(log_likelihood + log_prior - self.log_proposed)

    def _scores(self, components: np.ndarray, points: Array) -> Array:
        scores = self.centres[components]
        for component in np.unique(components):
            own = np.flatnonzero(components == component)
            scores[own[:, None], self.free] += points[own] @ self.roots[component].T
        return np.asarray(scores)

    def _proposal(self, count: int) -> Proposal:
        fits, sds, found = self.fits, self.errors.sd, None
        if self.outputs and (ran := np.isfinite(log_weights := self.log_weights())).sum() > FEWEST_RUNS:
            outputs = np.vstack(self.outputs)[ran][:, self.places]
            weights = flattened(log_weights[ran], ran.sum() / 5)
            fits, sds = self._corrected(ran, outputs, log_weights[ran]), equivalent_sds(self.errors, outputs, weights)
            found = np.bincount(self.components[ran], weights, len(self.active))
        offsets, noise = self._misfits(fits, sds)
        weighted_slopes = np.linalg.solve(noise, fits.slopes.mT).mT
        precisions = np.eye(len(self.free)) + weighted_slopes @ fits.slopes.mT
        means = np.linalg.solve(precisions, weighted_slopes @ offsets[..., None])[..., 0]
        chances = self._chances(fits, sds) + NEGLIGIBLE
        chances = chances if found is None else chances + found
        return Proposal(count * chances / chances.sum(), np.clip(means, -5, 5), np.linalg.cholesky(precisions))

    def _misfits(self, fits: Regressions, sds: Array) -> tuple[Array, Array]:
        """The warped observations less each component's level, and the covariance of their errors."""
        observed = self.errors.observed
        variances = np.diag((sds / np.hypot(observed, self.bank.scale[self.places])) ** 2)
        return self.bank.warped(observed, self.places) - fits.levels, WIDENING * (variances + fits.residuals)

    def _chances(self, fits: Regressions, sds: Array) -> Array:
        offsets, noise = self._misfits(fits, sds)
        evidence = log_normal_density(offsets, noise + fits.slopes.mT @ fits.slopes)
        return np.asarray(softmax(CAUTION * (self.log_priors + evidence)))

    def _corrected(self, ran: np.ndarray, outputs: Array, log_weights: Array) -> Regressions:
        """Each regression, moved by a ridge regression of what it leaves of the patient's better runs."""
        levels, slopes, residuals = (part.copy() for part in self.fits)
        components, warped = self.components[ran], self.bank.warped(outputs, self.places)
        for component in np.flatnonzero(np.bincount(components) >= FEWEST_RUNS):
            own = np.flatnonzero(components == component)
            own = own[np.argsort(-log_weights[own])[: max(len(own) // 2, FEWEST_RUNS)]]
            points = self.points[ran][own]
            left = warped[own] - levels[component] - points @ slopes[component]
            centre, shift = points.mean(axis=0), left.mean(axis=0)
            points, left = points - centre, left - shift
            change = np.linalg.solve(points.T @ points + TRUST * np.eye(len(centre)) / 4, points.T @ left)
            left -= points @ change
            levels[component] += shift - centre @ change
            slopes[component] += change
            residuals[component] = (left.T @ left + TRUST * residuals[component]) / (len(own) + TRUST)
        return Regressions(levels, slopes, residuals)
