"""A mixture of Gaussians as a prior: each component is one kind of patient."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from myocast.contracts import Array


class Mixture(NamedTuple):
    weights: Array  # (components,)
    means: Array  # (components, dimensions)
    covariances: Array  # (components, dimensions, dimensions)

    def sample(self, components: np.ndarray, rng: np.random.Generator) -> Array:
        """A point from each of these components, of shape (points, dimensions)."""
        points = rng.standard_normal((len(components), self.means.shape[1]))
        for component, root in enumerate(np.linalg.cholesky(self.covariances)):
            own = components == component
            points[own] = self.means[component] + points[own] @ root.T
        return points

    def taken(self, places: Sequence[int | None]) -> "Mixture":
        """The marginal of these dimensions. Each None is a new one, which is independent and standard normal."""
        new, old = np.array([(new, old) for new, old in enumerate(places) if old is not None]).T
        means = np.zeros((len(self.weights), len(places)))
        covariances = np.tile(np.eye(len(places)), (len(self.weights), 1, 1))
        means[:, new] = self.means[:, old]
        covariances[:, new[:, None], new] = self.covariances[:, old[:, None], old]
        return Mixture(self.weights, means, covariances)

    def given(self, known: Array, wanted: np.ndarray) -> "Mixture":
        """The `wanted` dimensions, conditional on the values in `known` that are not NaN."""
        seen = np.flatnonzero(~np.isnan(known))
        among, across = self.covariances[:, seen[:, None], seen], self.covariances[:, seen[:, None], wanted]
        offsets, gain = known[seen] - self.means[:, seen], np.linalg.solve(among, across)
        return Mixture(
            softmax(np.log(self.weights) + log_normal_density(offsets, among)),
            self.means[:, wanted] + np.einsum("ki,kij->kj", offsets, gain),
            self.covariances[:, wanted[:, None], wanted] - across.mT @ gain,
        )


def log_normal_density(offsets: Array, covariances: Array) -> Array:
    """Up to a constant, for each component's offset from its mean."""
    distances = np.vecdot(offsets, np.linalg.solve(covariances, offsets[..., None])[..., 0])
    return np.asarray(-0.5 * (distances + np.linalg.slogdet(covariances)[1]))
