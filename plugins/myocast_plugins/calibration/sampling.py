"""What the samplers share: weights, tempering, and the density of a mixture of Gaussian proposals."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import logsumexp

from myocast.contracts import Array

LOG_SMALLEST_POWER = -700  # about the smallest that a float can hold


def effective_size(weights: Array) -> float:
    """The number of equally weighted draws that these weights are worth."""
    return float(weights.sum() ** 2 / (weights**2).sum())


def resampled(weights: Array, count: int, rng: np.random.Generator) -> np.ndarray:
    """Systematic resampling: `count` row numbers, each as nearly in proportion to its weight as can be."""
    edges = np.cumsum(weights)
    return rng.permutation(np.searchsorted(edges, (np.arange(count) + rng.random()) / count * edges[-1], side="right"))


def tempering_power(log_weights: Array, size: float, most: float = 1) -> float:
    """The highest power of the weights, up to `most`, at which their effective size is at least `size`.

    `log_weights` must be finite, and more than `size` in number.
    """
    log_weights = log_weights - log_weights.max()
    if effective_size(np.exp(most * log_weights)) >= size:
        return most

    def excess(log_power: float) -> float:
        return effective_size(np.exp(np.exp(log_power) * log_weights)) - size

    return float(np.exp(brentq(excess, LOG_SMALLEST_POWER, np.log(most))))


class Gaussians(NamedTuple):
    """A mixture of Gaussians. Its log densities are given up to a constant."""

    weights: Array  # (components,)
    centres: Array  # (components, dimensions)
    whiteners: Array  # (components, dimensions, dimensions): triangular, and the precision is W.T @ W

    def log_components(self, points: Array) -> Array:
        """Each component's weighted log density at each point, of shape (points, components)."""
        whitened = (points - self.centres[:, None]) @ self.whiteners.mT
        log_determinants = np.log(abs(np.diagonal(self.whiteners, axis1=1, axis2=2))).sum(axis=1)
        return np.log(self.weights) + log_determinants - 0.5 * np.einsum("kij,kij->ik", whitened, whitened)

    def log_density(self, points: Array) -> Array:
        return np.asarray(logsumexp(self.log_components(points), axis=1))
