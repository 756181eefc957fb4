"""Virtual patients from a Bayesian network over binned columns."""

import numpy as np
import pandas as pd
from scipy.special import xlogy

from myocast.contracts import Array
from myocast_plugins.cohorts.augmenters.virtual_patients.source import Source

MOST_PARENTS = 3


def bayesian_network(source: Source, count: int, rng: np.random.Generator) -> Array:
    """Each value is that of a real row whose parents are in the same bins as the new row's."""
    rows = len(source.values)
    bins = [_binned(column, exact) for column, exact in zip(source.values.T, source.is_category, strict=True)]
    donors = np.zeros((count, len(bins)), int)
    for child, parents in _structure(bins).items():
        donors[:, child] = rng.integers(rows, size=count)
        real, new = np.zeros(rows, int), np.zeros(count, int)
        for parent in parents:  # match on as many of them as some real row does
            size = bins[parent].max() + 1
            real, new = real * size + bins[parent], new * size + bins[parent][donors[:, parent]]
            order = np.argsort(real, kind="stable")
            first, end = np.searchsorted(real[order], [new, new + 1])
            donors[end > first, child] = order[rng.integers(first[end > first], end[end > first])]
    return source.values[donors, np.arange(len(bins))]


def _binned(values: Array, exact: bool) -> np.ndarray:
    """Bins of equal counts, and one for missing."""
    count = int(np.clip(round(len(values) ** (1 / 3) / 2), 3, 10))
    if not exact and len(np.unique(values)) > count + 1:
        values = np.ceil(pd.Series(values).rank(pct=True).to_numpy() * count)
    return np.unique(values, return_inverse=True)[1]


def _structure(bins: list[np.ndarray]) -> dict[int, list[int]]:
    """Each column's parents, in an order that has parents first.

    The order grows along the strongest link, and parents are added while the BIC improves.
    """
    links = np.zeros((len(bins), len(bins)))
    for child in range(len(bins)):
        alone = _score(bins[child], np.zeros_like(bins[child]))
        links[child, :child] = links[:child, child] = [_score(bins[child], other) - alone for other in bins[:child]]
    parents: dict[int, list[int]] = {int(links.sum(axis=0).argmax()): []}
    while len(parents) < len(bins):
        placed = list(parents)
        child = max((place for place in range(len(bins)) if place not in parents), key=lambda p: links[p, placed].max())
        candidates = sorted(placed, key=lambda place: -links[child, place])[:8]
        parents[child], joint = [], np.zeros_like(bins[child])
        while len(parents[child]) < MOST_PARENTS:
            joints = {p: np.unique(joint * (bins[p].max() + 1) + bins[p], return_inverse=True)[1] for p in candidates}
            scores = {parent: _score(bins[child], codes) for parent, codes in joints.items()}
            best = max(scores, key=scores.__getitem__)
            if scores[best] <= _score(bins[child], joint):
                break
            parents[child].append(best)
            joint = joints[best]
    return parents


def _score(child: np.ndarray, parents: np.ndarray) -> float:
    size = child.max() + 1
    counts = np.bincount(parents * size + child, minlength=(parents.max() + 1) * size).reshape(-1, size)
    totals = counts.sum(axis=1)
    return float(
        xlogy(counts, counts).sum() - xlogy(totals, totals).sum() - np.log(len(child)) / 2 * len(counts) * (size - 1)
    )
