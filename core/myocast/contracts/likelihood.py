"""A likelihood is the model of measurement error: how probable an observed value is, given a simulated one."""

from abc import ABC, abstractmethod

from myocast.contracts.problem import Array
from myocast.errors import InputError


class Likelihood(ABC):
    """Implement `log_density`. The methods are called from several threads at once."""

    @abstractmethod
    def log_density(self, observed: Array, simulated: Array, sd: Array) -> Array:
        """The log density of each observed value, normalised so that it integrates to 1 over `observed`.

        Parameters
        ----------
        observed : array of shape (observations,)
            The measured values, each in its output's unit.
        simulated : array of shape (rows, observations)
            The outputs of each simulation, in the same units. All are finite.
        sd : array of shape (observations,) or (rows, observations)
            The size of each error, positive and in the same units. It differs between rows where an emulator's
            uncertainty has been added.

        Returns
        -------
        array of shape (rows, observations)
            -inf where an observed value is impossible. Errors are independent, so a row's sum is its log-likelihood.
        """

    def log_tail(self, limit: Array, simulated: Array, sd: Array, side: Array) -> Array:
        """The log probability that a measurement lies beyond a detection limit, of shape (rows, observations).

        `limit` is in place of `observed`, and `side`, of the same shape, is -1 for below and 1 for above. The other
        arguments are as for `log_density`. Without this method, a study with censored values is refused.
        """
        raise InputError(f"the likelihood {type(self).__name__} has no `log_tail`, so it takes no censored values")

    def upper_bound(self, observed: Array, sd: Array) -> Array | None:
        """A value that `log_density` never exceeds, for any simulated value and any SD of at least `sd`.

        The arguments and the result have the shape (observations,). With a bound, MCMC rejects some proposals without
        simulating them. None, the default, says that no bound is known.
        """
        return None
