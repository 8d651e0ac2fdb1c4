"""Random numbers that are the same in both frameworks.

A draw depends on its kind, its size, and how many such draws came before it. So the frameworks may order different
draws differently, and a draw that only one of them makes shows as a difference.
"""

import collections
import math
import zlib
from collections.abc import Sequence

import numpy as np

_counts: collections.Counter[str] = collections.Counter()


def _source(*key: object) -> np.random.Generator:
    name = repr(key)
    _counts[name] += 1
    return np.random.default_rng([zlib.crc32(name.encode()), _counts[name]])


def normal(shape: Sequence[int]) -> np.ndarray:
    return _source("normal", *shape).standard_normal(tuple(shape), np.float32)


def uniform(shape: Sequence[int]) -> np.ndarray:
    return _source("uniform", *shape).random(tuple(shape), np.float32)


def integers(low: int, high: int, shape: Sequence[int]) -> np.ndarray:
    return _source("integers", low, high, *shape).integers(low, high, tuple(shape))


def permutation(size: int) -> np.ndarray:
    return _source("permutation", size).permutation(size)


def kept(shape: Sequence[int], probability: float) -> np.ndarray:
    """Dropout's mask. Only its size counts, since attention may or may not merge its first axes."""
    return _source("kept", math.prod(shape)).random(tuple(shape)) < probability
