"""Fitting a few patients side by side, so that each round is one batch for the simulator."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from attrs import frozen
from scipy.special import ndtri

from myocast.contracts import OK, Array, Likelihood
from myocast.execution import seeded
from myocast_plugins.calibration.likelihoods import ErrorModel
from myocast_plugins.calibration.sampling import effective_size, resampled
from myocast_plugins.heart.twin.measurements import Measurements
from myocast_plugins.heart.twin.mixture_sampler import MixtureSampler, Regressions
from myocast_plugins.heart.twin.sampler import Bank, ImportanceSampler
from myocast_plugins.population import Population, grown

ROUNDS = (96, 128, 192, 256)  # simulations that every patient gets
FURTHER = 192  # in each round after those
MOST_ROUNDS = 20
MOST_MISFIT = 2
FEWEST_EFFECTIVE = 15
QUANTILES = {"": 0.5, "_lower": 0.05, "_upper": 0.95}
POSTERIOR_DRAWS = 256
Sampler = ImportanceSampler | MixtureSampler


class Posterior(NamedTuple):
    """Of one patient."""

    draws: pd.DataFrame  # equally weighted: the parameters of today's heart, and its outputs
    conditions: dict[str, float]  # the chance of each of the prior's, if it has any


@frozen
class Fitter:
    population: Population
    likelihood: Likelihood
    bank: Bank
    regressions: Regressions | None  # of the components, if the prior is a mixture
    outputs: list[str]  # the bank's
    hidden: list[str]
    effective: int
    seed: int

    def __call__(self, patients: Measurements) -> list[dict[str, Any]]:
        """Each patient's quantiles, `misfit` and `status`."""
        samplers = self._sampled(patients)
        return [
            self._summary(samplers[row], patients, row) if row in samplers else {"status": "no measurements"}
            for row in range(len(patients.means))
        ]

    def posterior(self, patient: Measurements) -> Posterior:
        """Of one row, which has measurements."""
        sampler = self._sampled(patient)[0]
        weights = _weights(sampler)
        chosen = resampled(weights, POSTERIOR_DRAWS, sampler.rng)
        outputs = dict(zip(self.outputs, np.vstack(sampler.outputs)[chosen].T, strict=True))
        draws = self.population.parameters(sampler.all_scores()[chosen]).assign(**outputs | _known(patient, 0))
        if not isinstance(sampler, MixtureSampler):
            return Posterior(draws, {})
        conditions = np.array(grown.load(self.population.prior).conditions)[sampler.active][sampler.components]
        chances = pd.Series(weights / weights.sum()).groupby(conditions).sum().sort_values(ascending=False)
        return Posterior(draws, {str(name): chance for name, chance in chances.items()})

    def _sampled(self, patients: Measurements) -> dict[int, Sampler]:
        rows = [row for row, measured in enumerate(patients.means.notna().any(axis=1)) if measured]
        samplers = {row: self._sampler(patients, row) for row in rows}
        known = {row: _known(patients, row) for row in rows}
        for number in range(MOST_ROUNDS):
            if number >= len(ROUNDS):
                rows = [row for row in rows if effective_size(_weights(samplers[row])) < self.effective]
            count = ROUNDS[number] if number < len(ROUNDS) else FURTHER
            for names in dict.fromkeys(tuple(known[row]) for row in rows):
                alike = [row for row in rows if tuple(known[row]) == names]
                self._advance([samplers[row] for row in alike], [known[row] for row in alike], count)
        return samplers

    def _sampler(self, patients: Measurements, row: int) -> Sampler:
        terms = likelihood_terms(self.population, patients, row)
        known = patients.known.iloc[row]
        scores = [
            ndtri(span.probability(span.to_unit(np.clip(known[name], *span.range)))) if name in known else np.nan
            for name, span in self.population.box.items()
        ]
        means, sds = terms["mean"].to_numpy(float), terms["sd"].to_numpy(float)
        errors = ErrorModel(self.likelihood, means, sds, terms["is_typical"].to_numpy(bool))
        places = np.array(list(map(self.outputs.index, terms["output"])))
        rng = seeded(self.seed, *(f"{mean:.5g}" for mean in sorted(means)))  # not by the patient's place in the table
        if self.regressions is None or (prior := self.population.mixture) is None:
            return ImportanceSampler(self.bank, places, errors, np.clip(scores, -4, 4), rng)
        given = np.append(np.clip(scores, -3, 3), patients.person.iloc[row])
        return MixtureSampler(self.bank, self.regressions, prior, places, errors, given, rng)

    def _advance(self, samplers: Sequence[Sampler], known: Sequence[dict[str, float]], count: int) -> None:
        table = self.population.parameters(np.vstack([sampler.propose(count) for sampler in samplers]))
        for name in known[0]:
            table[name] = np.repeat([values[name] for values in known], count)
        outputs = self.population.simulate(table, self.outputs)[self.outputs].to_numpy()
        for sampler, own in zip(samplers, np.split(outputs, len(samplers)), strict=True):
            sampler.outputs.append(own)

    def _summary(self, sampler: Sampler, patients: Measurements, row: int) -> dict[str, Any]:
        outputs, weights = np.vstack(sampler.outputs), _weights(sampler)
        ran = ~np.isnan(outputs[:, 0])
        if not ran.any():
            return {"status": "no fit: every simulation failed"}
        means, sds = patients.means.iloc[row].dropna(), patients.sds.iloc[row]
        errors = (outputs[ran][:, list(map(self.outputs.index, means.index))] - means.to_numpy()) / sds[
            means.index
        ].to_numpy()
        known = _known(patients, row)
        hidden = outputs[:, list(map(self.outputs.index, self.hidden))]
        values = np.hstack([sampler.all_scores(), hidden])[ran]
        quantiles = _quantiles(values, weights[ran])
        count = len(self.population.box)
        table = self.population.parameters(quantiles[:, :count]).to_numpy(copy=True)
        for place, name in enumerate(self.population.box):
            table[:, place] = known.get(name, table[:, place])
        columns = zip([*self.population.box, *self.hidden], np.hstack([table, quantiles[:, count:]]).T, strict=True)
        summary = {name + end: value for name, column in columns for end, value in zip(QUANTILES, column, strict=True)}
        return summary | verdict(errors, list(means.index), effective_size(weights))


def verdict(errors: Array, measured: Sequence[str], size: float) -> dict[str, Any]:
    """`misfit` and `status`, from the hearts' errors in SDs, of shape (hearts, measured), and how many count."""
    best = errors[abs(errors).max(axis=1).argmin()]
    worst = int(abs(best).argmax())
    status = OK if size >= FEWEST_EFFECTIVE else f"rough: its intervals rest on {size:.0f} effective draws"
    if abs(best[worst]) > MOST_MISFIT:
        side = "higher" if best[worst] < 0 else "lower"
        status = f"no fit: {measured[worst]} is {abs(best[worst]):.1f} SD {side} than the best heart's"
    return {"misfit": abs(best[worst]), "status": status}


def _known(patients: Measurements, row: int) -> dict[str, float]:
    return {str(name): value for name, value in patients.known.iloc[row].dropna().items()}


def likelihood_terms(population: Population, patients: Measurements, row: int) -> pd.DataFrame:
    """`output`, `mean`, `sd` and `is_typical`, for each measurement that counts and each typical value."""
    means, sds, counted = (table.iloc[row] for table in (patients.means, patients.sds, patients.counted))
    measured = [(str(name), means[name], sds[name], False) for name in means.index[counted]]
    typical = [(name, mean, sd, True) for name, (mean, sd) in population.soft_limits.items()]
    return pd.DataFrame(measured + typical, columns=["output", "mean", "sd", "is_typical"])


def _weights(sampler: Sampler) -> Array:
    log_weights = sampler.log_weights()
    return np.exp(log_weights - log_weights.max()) if np.isfinite(log_weights).any() else np.ones(len(log_weights))


def _quantiles(values: Array, weights: Array) -> Array:
    """Between two of n draws lies less than their share, by n / (n + 1) on average, so the levels allow for that."""
    levels = 0.5 + (np.array(list(QUANTILES.values())) - 0.5) * (1 + 1 / effective_size(weights))
    return np.quantile(values, np.clip(levels, 0, 1), axis=0, weights=weights, method="inverted_cdf")
