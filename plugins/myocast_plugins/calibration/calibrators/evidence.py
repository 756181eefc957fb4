"""The evidence, by bridge sampling (Meng and Wong 1996) between the posterior and a mixture that is fitted to it.

The product of the tempering steps' mean weights would cost nothing, but it is biased wherever the moves mix slowly.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from myocast.contracts import Array
from myocast_plugins.calibration.calibrators.mcmc import Mixture, Particles

MARGIN = 50  # around the log ratios, within which the root lies


def log_integral(
    particles: Particles, log_density: Callable[[Array], Array], rng: np.random.Generator
) -> tuple[float, float]:
    """The log of a density's integral over the unit cube, and its Monte Carlo SD. The `particles` follow the density.

    Both are NaN if the particles are too few, or the mixture never hits the density.
    """
    count, width = particles.points.shape
    distinct, ancestor = np.unique(particles.points, axis=0, return_inverse=True)
    if len(distinct) < 4:
        return np.nan, np.nan
    for_fitting = rng.permutation(len(distinct)) % 2 == 0  # the others are then independent of the mixture
    mixture, own = Mixture(distinct[for_fitting], rng), particles.take(~for_fitting[ancestor])

    def log_ratios(points: Array, log_densities: Array) -> Array:
        return np.asarray(log_densities - mixture.gaussians.log_density(points) + width / 2 * np.log(2 * np.pi))

    proposals = mixture.propose(particles.points, np.ones(count, bool), np.ones(count), rng)[0]
    inside = ((proposals > 0) & (proposals < 1)).all(axis=1)
    of_proposals, of_particles = np.full(count, -np.inf), log_ratios(own.points, own.log_density)
    if inside.any():
        of_proposals[inside] = log_ratios(proposals[inside], log_density(proposals[inside]))
    if np.isinf(of_proposals).all():
        return np.nan, np.nan

    def bridges(log_total: float) -> tuple[Array, Array]:
        """Their means are equal at the true integral."""
        return expit(of_proposals - log_total), expit(log_total - of_particles)

    def imbalance(log_total: float) -> float:
        first, second = bridges(log_total)
        return float(first.mean() - second.mean())

    ends = of_particles.min(), of_particles.max(), of_proposals.max()
    log_total = brentq(imbalance, min(ends) - MARGIN, max(ends) + MARGIN)
    sizes = count, int((~for_fitting).sum())
    variance = sum(each.var() / each.mean() ** 2 / size for each, size in zip(bridges(log_total), sizes, strict=True))
    return float(log_total), float(np.sqrt(variance))
