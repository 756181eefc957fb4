"""Virtual patients from the leaves of trees."""

import numpy as np
from scipy.sparse import csc_array

from myocast.contracts import Array
from myocast_plugins.cohorts.augmenters.virtual_patients.source import Source

TREES = (5, 20)  # a large table needs fewer
CANDIDATES = 3  # columns tried at each split of an unsupervised tree
ROWS_PER_LEAF = 16  # or more. Fewer would copy patients, and more would lose correlations


def from_leaves(source: Source, count: int, rng: np.random.Generator, supervised: bool) -> Array:
    """Each row takes a tree, a leaf by its weight, and each value from a row of that leaf."""
    rows, columns = source.values.shape
    least = int(np.clip(rows // 12, 4, ROWS_PER_LEAF))
    parts = []
    trees = int(np.clip(100_000 // rows, *TREES))
    for size in rng.multinomial(count, np.full(trees, 1 / trees)):
        sample = rng.choice(np.arange(rows), (rows,))
        leaf = _target_leaves(source, sample, least, rng) if supervised else _median_leaves(source, sample, least, rng)
        order = np.argsort(leaf, kind="stable")
        sample, leaf = sample[order], leaf[order]
        chosen = leaf[rng.integers(rows, size=size)]
        first, end = (np.searchsorted(leaf, chosen, side)[:, None] for side in ("left", "right"))
        parts.append(source.values[sample[rng.integers(first, end, (size, columns))], np.arange(columns)])
    return rng.permutation(np.vstack(parts))


def _median_leaves(source: Source, sample: np.ndarray, least: int, rng: np.random.Generator) -> np.ndarray:
    """Halve every node at the median of a random column: of a few, the one that parts the rows' means most."""
    scores = source.scores[sample].astype(np.float32)
    rows, columns = scores.shape
    node = np.zeros(rows, int)
    for _ in range(2 * int(np.log2(rows))):
        sizes = np.bincount(node)
        if sizes.max() < 2 * least:
            break
        starts = sizes.cumsum() - sizes
        best, upper = np.zeros(len(sizes)), np.zeros(rows, bool)
        for _ in range(CANDIDATES):
            values = scores[np.arange(rows), rng.integers(columns, size=len(sizes))[node]]
            order = np.argsort(node + (values - values.min()) / (np.ptp(values) * 1.01 + 1e-9).astype(float))
            median = values[order[starts + sizes // 2]][node]
            above, reaching = np.bincount(node, values > median), np.bincount(node, values >= median)
            side = np.where(
                (abs(above - sizes / 2) < abs(reaching - sizes / 2))[node], values > median, values >= median
            )
            high = np.bincount(node, side)
            contrast = (side - (high / sizes)[node]).astype(np.float32)
            gap = csc_array((contrast, node, np.arange(rows + 1))) @ scores
            gain = (gap**2).sum(axis=1) / np.maximum(high * (sizes - high), 1)
            gain *= np.minimum(high, sizes - high) >= least
            upper = np.where((gain > best)[node], side, upper)
            best = np.maximum(best, gain)
        node = np.unique(2 * node + upper, return_inverse=True)[1]
    return node


def _target_leaves(source: Source, sample: np.ndarray, least: int, rng: np.random.Generator) -> np.ndarray:
    from sklearn.tree import DecisionTreeRegressor

    inputs, target = source.scores[sample, : max(source.scores.shape[1] - 1, 1)], source.scores[sample, -1:]
    target = (target == np.unique(target)).astype(float) if source.is_category[-1] else target
    tree = DecisionTreeRegressor(min_samples_leaf=least, max_features="sqrt", random_state=int(rng.integers(2**31)))
    return tree.fit(inputs, target).apply(inputs)
