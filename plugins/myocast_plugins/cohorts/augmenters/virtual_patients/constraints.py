"""Orders and formulas between columns that hold in every real row, such as ESV ≤ EDV and BMI = weight / height²."""

import itertools
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from attrs import frozen

from myocast.contracts import Array
from myocast_plugins.cohorts.augmenters.virtual_patients.source import Source
from myocast_plugins.cohorts.data.numeric import standardised

MOST_INPUTS = 5  # of a formula
FIRST_GUESSES = 6  # for a formula's first input
SEARCH_ROWS = 2000
TRADES = 20  # partners that a row tries
LEAST_TOLERANCE = 1e-4  # in SDs, for values that were computed from rounded ones
LOOSEST = 0.2  # in SDs: a formula that rounding blurs by more than this could hold by chance


class Term(NamedTuple):
    """A column on a scale on which formulas are linear. An ejection fraction needs the logarithm of its complement."""

    place: int
    scale: Literal["linear", "log", "complement"]
    whole: float = 0  # 1 or 100, for a complement

    def of(self, values: Array) -> Array:
        column = values[:, self.place]
        with np.errstate(invalid="ignore", divide="ignore"):
            return column if self.scale == "linear" else np.log(column if self.scale == "log" else self.whole - column)

    def inverse(self, scaled: Array) -> Array:
        return (
            scaled if self.scale == "linear" else np.exp(scaled) if self.scale == "log" else self.whole - np.exp(scaled)
        )

    def rounding(self, source: Source) -> Array:
        """The most that rounding has moved each real value, on this scale."""
        half = 0.5 * 10.0 ** -source.decimals(self.place)
        return np.full(len(source.values), half) if self.scale == "linear" else half / np.exp(self.of(source.values))


class Formula(NamedTuple):
    result: Term
    inputs: list[Term]
    coefficients: Array  # the intercept first

    def apply(self, values: Array) -> None:
        """Compute the result in place, in the rows that have it and all its inputs."""
        scaled = (
            self.coefficients[0] + np.column_stack([term.of(values) for term in self.inputs]) @ self.coefficients[1:]
        )
        column = values[:, self.result.place]
        np.copyto(column, self.result.inverse(scaled), where=np.isfinite(scaled) & ~np.isnan(column))


@frozen
class Constraints:
    source: Source
    formulas: list[Formula]  # each after those that give its inputs
    orders: np.ndarray  # [order, (lower column, higher column)]

    @classmethod
    def of(cls, source: Source) -> "Constraints":
        return cls(source, _formulas(source), _orders(source))

    def imposed(self, drawn: Array, rng: np.random.Generator) -> tuple[Array, np.ndarray]:
        """The rows, mended as far as can be, and which of them still break a constraint."""
        self._mend_orders(drawn, rng)
        broken = np.zeros(len(drawn), bool)
        for formula in self.formulas:
            formula.apply(drawn)
            place = formula.result.place
            column, seen = drawn[:, place], self.source.present(place)
            column[:] = self.source.rounded(column, place)
            broken |= (column < seen.min()) | (column > seen.max())
        for lower, higher in self.orders:
            broken |= drawn[:, lower] > drawn[:, higher]
        return drawn, broken

    def _mend_orders(self, drawn: Array, rng: np.random.Generator) -> None:
        """Put the drawn values in order, in place.

        Where two columns often tie, as a flag and one that it implies do, one takes the other's value.
        Dropping all such rows would leave too few of the patients who have many such values.
        """
        real = self.source.values
        ties = [(lower, higher) for lower, higher in self.orders if (real[:, lower] == real[:, higher]).mean() > 0.05]
        lowers = rng.random(len(drawn)) < 0.5  # one way for each row, so that the passes cannot undo each other
        for _ in range(len(ties)):
            changed = False
            for lower, higher in ties:
                if (wrong := drawn[:, lower] > drawn[:, higher]).any():
                    drawn[wrong & lowers, lower] = drawn[wrong & lowers, higher]
                    drawn[wrong & ~lowers, higher] = drawn[wrong & ~lowers, lower]
                    changed = True
            if not changed:
                break
        for lower, higher in self.orders:
            _trade(drawn[:, lower], drawn[:, higher], rng)
        self.source.respected(drawn)


def _trade(lower: Array, higher: Array, rng: np.random.Generator) -> None:
    """Rows out of order swap their lower value with rows that have room for it, so its distribution is kept."""
    for _ in range(TRADES):
        wrong = np.flatnonzero(lower > higher)
        if not len(wrong):
            return
        partners = rng.permutation(np.flatnonzero(lower <= higher))[: len(wrong)]
        wrong = wrong[: len(partners)]
        fits = (lower[partners] <= higher[wrong]) & (lower[wrong] <= higher[partners])
        wrong, partners = wrong[fits], partners[fits]
        lower[wrong], lower[partners] = lower[partners], lower[wrong]


def _orders(source: Source) -> np.ndarray:
    """The pairs of columns that are in order in every real row, although their ranges overlap."""
    places = np.flatnonzero(~source.is_category & ~np.isnan(source.values).all(axis=0))
    values = source.values[:, places]
    possible = np.nanmax(values, axis=0, initial=-np.inf)[:, None] > np.nanmin(values, axis=0, initial=np.inf)
    np.fill_diagonal(possible, False)
    lower, higher = np.nonzero(possible)
    shared = np.zeros(len(lower), int)
    start = 0
    while start < len(values) and len(lower):  # most pairs fall in the first few rows
        block = values[start : start + max(2**21 // len(lower), 1)]
        holds = ~(block[:, lower] > block[:, higher]).any(axis=0)
        shared += (block[:, lower] <= block[:, higher]).sum(axis=0)
        lower, higher, shared, start = lower[holds], higher[holds], shared[holds], start + len(block)
    return places[np.column_stack([lower, higher])[shared >= 10]]


def _formulas(source: Source) -> list[Formula]:
    """The formulas that every real row keeps. A later column is taken for the result of earlier ones."""
    places = [
        place for place in np.flatnonzero(~source.is_category).tolist() if len(np.unique(source.present(place))) > 5
    ]
    linear = [Term(place, "linear") for place in places]
    logs = [Term(place, "log") for place in places if source.present(place).min() > 0]
    for term, whole in itertools.product(list(logs), (1, 100)):
        if whole / 10 < source.present(term.place).max() < whole:
            logs.append(Term(term.place, "complement", whole))
    found: dict[int, Formula] = {}
    for terms in linear, sorted(logs):
        scaled = pd.DataFrame({number: term.of(source.values[:SEARCH_ROWS]) for number, term in enumerate(terms)})
        scores = standardised(scaled)
        gram = scores.T @ scores
        owners = np.array([term.place for term in terms])
        for number, term in enumerate(terms):
            earlier = int(np.searchsorted(owners, term.place))
            if term.place in found:
                continue
            for inputs in _likely_inputs(gram, number, earlier):
                if formula := _verified(source, term, [terms[other] for other in inputs]):
                    found[term.place] = formula
                    break
    return [found[place] for place in sorted(found)]


def _likely_inputs(gram: Array, result: int, candidates: int) -> list[tuple[int, ...]]:
    """Sets of the first terms that explain much of the result, smallest first, by forward selection."""
    sets: dict[tuple[int, ...], float] = {}
    own, total = np.diag(gram)[:candidates], gram[result, result]
    for first in np.argsort(-(gram[result, :candidates] ** 2) / (own + 1e-12))[:FIRST_GUESSES]:
        chosen, left, variances, covariances = [int(first)], total, own.copy(), gram[result, :candidates].copy()
        basis = np.empty((0, candidates))
        while len(chosen) <= MOST_INPUTS and variances[chosen[-1]] > 1e-9 * total:
            last = chosen[-1]
            direction = (gram[last, :candidates] - basis[:, last] @ basis) / np.sqrt(variances[last])
            along = covariances[last] / np.sqrt(variances[last])
            left, covariances, variances = left - along**2, covariances - along * direction, variances - direction**2
            basis = np.vstack([basis, direction])
            if left < 0.5 * total:  # no stricter, as missing values blur these sums
                sets[tuple(sorted(chosen))] = left
            chosen.append(
                int(np.argmax(np.where(variances > 1e-9 * total, covariances**2 / abs(variances + 1e-300), 0)))
            )
    by_size = itertools.groupby(sorted(sets, key=lambda inputs: (len(inputs), sets[inputs])), key=len)
    return [inputs for _, alike in by_size for inputs in itertools.islice(alike, 2)]


def _verified(source: Source, result: Term, inputs: list[Term]) -> Formula | None:
    """The least-squares formula, if every real row keeps it to within rounding."""
    scaled = np.column_stack([term.of(source.values) for term in (result, *inputs)])
    whole = np.isfinite(scaled).all(axis=1)
    if whole.sum() < 8 + 2 * len(inputs):
        return None
    wanted, design = scaled[whole, 0], np.column_stack([np.ones(whole.sum()), scaled[whole, 1:]])
    coefficients = np.linalg.lstsq(design, wanted)[0]
    errors = abs(design @ coefficients - wanted)
    if errors.mean() > LOOSEST * wanted.std():
        return None
    rounding = np.column_stack([term.rounding(source) for term in (result, *inputs)])[whole] @ np.append(
        1, abs(coefficients[1:])
    )
    return (
        Formula(result, inputs, coefficients)
        if (errors <= 1.5 * rounding + LEAST_TOLERANCE * wanted.std()).all()
        else None
    )
