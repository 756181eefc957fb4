"""An error that is itself estimated: one unknown factor on the SDs of all measurements, for any likelihood.

The factor is summed out on a grid, so the sampler has no further parameter.
"""

import numpy as np
from attrs import evolve, frozen
from scipy.special import logsumexp

from myocast.contracts import Array
from myocast_plugins.calibration.likelihoods import ErrorModel

FEWEST_SCALES = 16


@frozen(eq=False)
class ScaledErrors:
    scales: Array  # rising, and equally likely
    models: list[ErrorModel]  # one for each

    @classmethod
    def within(cls, given: ErrorModel, limits: tuple[float, float] | None) -> "ScaledErrors":
        """The factor is log-uniform within `limits`, or 1 without them."""
        if limits is None:
            return cls(np.ones(1), [given])
        # With n observations, the logarithm of the factor is known to 1 / sqrt(2 n) at best. That is the grid's step.
        count = max(int(np.log(limits[1] / limits[0]) * np.sqrt(2 * len(given.sd))), FEWEST_SCALES)
        scales = np.geomspace(*limits, 2 * count + 1)[1::2]
        return cls(scales, [evolve(given, sd=given.sd * np.where(given.is_typical, 1, scale)) for scale in scales])

    @property
    def is_bounded(self) -> bool:
        return self.models[0].is_bounded

    @property
    def bounds(self) -> Array:
        """What is taken off each observation's log density. The bound of the smallest SDs holds for all."""
        return self.models[0].bounds

    def _by_scale(self, simulated: Array, added_variance: Array | None, first: int) -> Array:
        """The log-likelihood of the `first` observations and of all, of shape (scales, 2, rows)."""
        sums = []
        for model in self.models:
            terms = model.log_likelihoods(simulated, added_variance) + (model.bounds - self.bounds)
            sums.append([terms[:, :first].sum(axis=1), terms.sum(axis=1)])
        return np.array(sums)

    def log_likelihoods(self, simulated: Array, added_variance: Array | None, first: int) -> Array:
        """Of the `first` observations, and of the others given those, of shape (2, rows). See `ErrorModel`."""
        sums = self._by_scale(simulated, added_variance, first)
        earlier, joint = sums[0] if len(sums) == 1 else logsumexp(sums, axis=0) - np.log(len(sums))
        return np.array([earlier, np.subtract(joint, earlier, out=joint.copy(), where=np.isfinite(joint))])

    def draw_scales(self, simulated: Array, added_variance: Array | None, rng: np.random.Generator) -> Array:
        """A draw of the factor for each row, from its posterior given that row."""
        log_weights = self._by_scale(simulated, added_variance, 0)[:, 1]
        return self.scales[np.argmax(log_weights + rng.gumbel(size=log_weights.shape), axis=0)]
