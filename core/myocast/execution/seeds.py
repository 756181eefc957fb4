"""Random generators that depend on a seed and on names, never on the order of the work."""

import zlib

import numpy as np


def seeded(seed: int, *keys: str | int) -> np.random.Generator:
    """A random generator that is the same whenever the seed and the keys are, and otherwise independent."""
    return np.random.default_rng([seed, *(zlib.crc32(str(key).encode()) for key in keys)])
