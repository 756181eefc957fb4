"""Imputation, encoding and scaling, learnt from a training split's real rows."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from attrs import Factory, frozen

from myocast.contracts import Array
from myocast.tables import Column

VALUE, IS_MISSING, IS_LEVEL = range(3)


@frozen
class Encoder:
    """Each of an estimator's inputs is one term: a feature's value, whether it is missing, or whether it is a level."""

    features: list[str]
    source: np.ndarray  # of each term, as a place among the features
    kind: np.ndarray
    constant: np.ndarray  # the median that fills in, or the level
    centre: np.ndarray
    scale: np.ndarray
    commonest: dict[str, float] = Factory(dict)  # the level that fills in for a missing category

    @classmethod
    def fit(cls, rows: pd.DataFrame, columns: Mapping[str, Column]) -> "Encoder":
        names = sorted(rows.columns, key=lambda name: (name.casefold(), name))  # the table's order must not matter
        values = rows[names].to_numpy(float, copy=True)
        commonest = {}
        terms: list[tuple[int, int, float]] = []
        for place, name in enumerate(names):
            present = values[~np.isnan(values[:, place]), place]
            if columns[name].kind == "category":
                levels, counts = np.unique(present, return_counts=True)
                if len(levels) and not columns[name].learn_from_missing:
                    values[np.isnan(values[:, place]), place] = commonest[name] = float(levels[counts.argmax()])
                terms += [(place, IS_LEVEL, level) for level in levels]
            elif len(present):
                terms.append((place, VALUE, float(np.median(present))))
            if columns[name].learn_from_missing and 2 <= len(values) - len(present) < len(values):
                terms.append((place, IS_MISSING, 0))
        source, kind, constant = np.reshape(terms, (-1, 3)).T
        raw = _terms(values, source.astype(int), kind, constant)

        seen: set[bytes] = set()
        kept = []
        for place, term in enumerate(raw.T):
            if np.ptp(term) > 1e-12 * abs(term).max() and (key := term.tobytes()) not in seen:
                seen.add(key)
                kept.append(place)
        raw = raw[:, kept]
        low, high = raw.min(axis=0), raw.max(axis=0)
        two_valued = ((raw == low) | (raw == high)).all(axis=0)  # by its SD, a rare flag would dwarf all else
        scale = np.where(two_valued, (high - low) / 2, raw.std(axis=0))
        used, source = np.unique(source[kept].astype(int), return_inverse=True)
        features = [names[place] for place in used]
        return cls(features, source, kind[kept], constant[kept], raw.mean(axis=0), scale, commonest)

    def __call__(self, rows: pd.DataFrame) -> Array:
        if not self.features:
            return np.zeros((len(rows), 1))  # estimators want a column
        values = rows[self.features].to_numpy(float)
        if self.commonest:
            values = np.where(np.isnan(values), [self.commonest.get(name, np.nan) for name in self.features], values)
        raw = _terms(values, self.source, self.kind, self.constant)
        return (raw - self.centre) / self.scale


def _terms(values: Array, source: np.ndarray, kind: np.ndarray, constant: np.ndarray) -> Array:
    terms = values[:, source]
    missing = np.isnan(terms)
    np.copyto(terms, terms == constant, where=kind == IS_LEVEL)
    np.copyto(terms, constant, where=missing & (kind == VALUE))
    np.copyto(terms, missing, where=kind == IS_MISSING)
    return terms
