"""Random generators that depend on a seed and on names, never on the order of the work."""

import zlib

import numpy as np


def seeded(seed: int, *keys: str | int) -> np.random.Generator:
    return np.random.default_rng([seed, *(zlib.crc32(str(key).encode()) for key in keys)])
