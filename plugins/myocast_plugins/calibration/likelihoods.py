"""The built-in likelihoods, and the error model through which `smc` and the twins use any of them."""

import math
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from attrs import frozen
from scipy.special import log_ndtr, stdtr

from myocast.components import Choice, choose
from myocast.contracts import Array, Likelihood
from myocast.errors import InputError, blamed, located
from myocast.options import option

#: A likelihood's name, or a table of `use` and its options.
LikelihoodOption = str | dict[str, Any]
LIKELIHOOD_HELP = 'the distribution of measurement errors: a name, or as in { use = "student-t", df = 3 }'


@frozen
class Normal(Likelihood):
    def log_density(self, observed: Array, simulated: Array, sd: Array) -> Array:
        return -0.5 * ((observed - simulated) / sd) ** 2 - np.log(sd * math.sqrt(2 * math.pi))

    def log_tail(self, limit: Array, simulated: Array, sd: Array, side: Array) -> Array:
        return np.asarray(log_ndtr(side * (simulated - limit) / sd))

    def upper_bound(self, observed: Array, sd: Array) -> Array:
        return self.log_density(observed, observed, sd)


@frozen
class StudentT(Likelihood):
    """An observation's `sd` is the scale of its t distribution, so a small error counts much as under `normal`."""

    df: float = option(4, help="degrees of freedom; the fewer, the less an outlier counts", low=1, high=1e6)

    def log_density(self, observed: Array, simulated: Array, sd: Array) -> Array:
        power = (self.df + 1) / 2
        constant = math.lgamma(power) - math.lgamma(self.df / 2) - 0.5 * math.log(self.df * math.pi)
        return constant - np.log(sd) - power * np.log1p(((observed - simulated) / sd) ** 2 / self.df)

    @np.errstate(divide="ignore")
    def log_tail(self, limit: Array, simulated: Array, sd: Array, side: Array) -> Array:
        return np.asarray(np.log(stdtr(self.df, side * (simulated - limit) / sd)))

    def upper_bound(self, observed: Array, sd: Array) -> Array:
        return self.log_density(observed, observed, sd)


def choose_likelihood(given: LikelihoodOption) -> Choice[Likelihood]:
    with located("likelihood"):
        return choose(Likelihood, given if isinstance(given, Mapping) else {"use": given}, Path())


def names_code(given: LikelihoodOption) -> bool:
    """Whether the likelihood's own options run the user's code, so that a saved run needs trust."""
    return bool(choose_likelihood(given).runs_code)


@frozen(eq=False)
class ErrorModel:
    """Independent errors of some observations. The arrays have the shape (observations,).

    An observation that `is_typical` is a typical value and not a measurement. It is part of the prior, so its error is
    normal under any `likelihood`. Where `censored` is -1 or 1, a value is only known to be below or above `observed`.
    """

    likelihood: Likelihood
    observed: Array
    sd: Array
    is_typical: np.ndarray
    censored: Array | None = None

    @cached_property
    def _parts(self) -> list[tuple[Callable[[Array, Array, Array], Array], np.ndarray, Array | None]]:
        """Each log-likelihood function, with its observations and its upper bound for them."""
        sides = np.zeros(len(self.observed)) if self.censored is None else self.censored
        parts: list[tuple[Callable[[Array, Array, Array], Array], np.ndarray, Array | None]] = []
        for each, kind in (self.likelihood, ~self.is_typical), (Normal(), self.is_typical):
            if (own := kind & (sides == 0)).any():
                parts.append((each.log_density, own, each.upper_bound(self.observed[own], self.sd[own])))
            if (own := kind & (sides != 0)).any():
                parts.append((partial(each.log_tail, side=sides[own]), own, np.zeros(own.sum())))
        return parts

    @cached_property
    def bounds(self) -> Array:
        """What `log_likelihoods` takes off each observation's log density."""
        bounds = np.zeros(len(self.observed))
        for _, own, bound in self._parts:
            if bound is not None:
                bounds[own] = bound
        return bounds

    @property
    def is_bounded(self) -> bool:
        """Whether no log-likelihood is above 0."""
        return all(bound is not None for _, _, bound in self._parts)

    def log_likelihoods(self, simulated: Array, added_variance: Array | None = None) -> Array:
        """The log density of each observation in each row, less its upper bound if it has one.

        All arrays have the shape (rows, observations). `added_variance` is an emulator's. A row with a NaN is a failed
        run, and gets -inf.
        """
        ran = np.flatnonzero(~np.isnan(simulated).any(axis=1))
        terms = np.full(simulated.shape, -np.inf)
        for log_likelihood, own, _ in self._parts if len(ran) else ():
            cells = np.ix_(ran, own)
            sd = self.sd[own] if added_variance is None else np.sqrt(self.sd[own] ** 2 + added_variance[cells])
            with blamed(f"the likelihood {type(self.likelihood).__name__}"):
                terms[cells] = log_likelihood(self.observed[own], simulated[cells], sd)
        terms -= self.bounds
        if not (terms < np.inf).all():
            raise InputError(f"the likelihood {type(self.likelihood).__name__} gives NaN or +inf as a log density")
        return terms
