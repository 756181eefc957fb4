"""What follow-up shows without a model: the Aalen-Johansen estimate, its pseudo-values, and censoring weights.

An *outcome* has the shape (rows, 2): each row's time, and its cause, which is `CENSORED`, `EVENT` or `COMPETING`.
"""

from collections.abc import Sequence

import numpy as np
from attrs import frozen

from myocast.contracts import Array

CENSORED, EVENT, COMPETING = 0, 1, 2


def step_values(times: Array, values: Array, at: Array, start: float = 0, just_before: bool = False) -> Array:
    """A step function that is `start` at first, and takes each of the `values` from its time on."""
    return np.append(start, values)[np.searchsorted(times, at, "left" if just_before else "right")]


@frozen
class LifeTable:
    """The summed weights of the rows at risk at each distinct time, and of those that end then."""

    times: Array
    at_risk: Array
    ended: Array  # shape (3, times), by cause

    @classmethod
    def of(cls, outcome: Array, weights: Array | None = None) -> "LifeTable":
        times, place = np.unique(outcome[:, 0], return_inverse=True)
        weights = np.ones(len(outcome)) if weights is None else weights
        ended = np.array([np.bincount(place, weights * (outcome[:, 1] == cause)) for cause in range(3)], float)
        return cls(times, ended.sum(axis=0)[::-1].cumsum()[::-1], ended)

    @property
    def hazard(self) -> Array:
        """Of any cause, at each time."""
        return (self.ended[EVENT] + self.ended[COMPETING]) / self.at_risk

    @property
    def event_free(self) -> Array:
        """The Kaplan-Meier estimate, just before each time."""
        return np.append(1, np.cumprod(1 - self.hazard)[:-1])

    def risk(self, at: Array) -> Array:
        """The event's cumulative incidence, by Aalen-Johansen. Without competing events it is 1 − Kaplan-Meier."""
        return step_values(self.times, np.cumsum(self.event_free * self.ended[EVENT] / self.at_risk), at)


def pseudo_values(outcome: Array, horizons: Sequence[float], weights: Array | None = None) -> Array:
    """Each row's stand-in for "had the event by the horizon", of shape (rows, horizons).

    They are the Aalen-Johansen estimate plus each row's influence on it (the infinitesimal jackknife). So their mean
    is that estimate, and without censoring they are 0 or 1.
    """
    table, cause = LifeTable.of(outcome, weights), outcome[:, 1]
    place, hazard = np.searchsorted(table.times, outcome[:, 0]), table.hazard
    so_far, columns = table.risk(table.times), []
    for horizon, risk in zip(horizons, table.risk(np.array(horizons)), strict=True):
        # How the estimate changes with the event's hazard at each time, and with the hazard of any cause.
        scale = (table.times <= horizon) * table.at_risk[0] / table.at_risk
        gain = scale * table.event_free
        loss = scale * (risk - so_far) / np.where(hazard < 1, 1 - hazard, 1)
        expected = np.cumsum(gain * table.ended[EVENT] / table.at_risk - loss * hazard)
        columns.append(risk + (cause == EVENT) * gain[place] - (cause != CENSORED) * loss[place] - expected[place])
    return np.column_stack(columns)


def known_status(outcome: Array, horizon: float) -> Array:
    """1 for the event by the horizon, 0 for none, and NaN for a row that was censored before it."""
    time, cause = outcome.T
    return np.where((cause == CENSORED) & (time < horizon), np.nan, (cause == EVENT) & (time <= horizon))


def censoring_weights(outcome: Array, horizon: float, weights: Array | None = None) -> Array:
    """The inverse of each row's chance that its status at the horizon is known, or 0 where it is not."""
    table = LifeTable.of(outcome, weights)
    censored = table.ended[CENSORED]
    exposed = np.append(table.at_risk[1:], 0) + censored  # at one time, events come before censoring
    uncensored = np.cumprod(1 - censored / np.where(exposed > 0, exposed, 1))
    chance = step_values(table.times, uncensored, np.minimum(outcome[:, 0], horizon), 1, just_before=True)
    return ~np.isnan(known_status(outcome, horizon)) / chance
