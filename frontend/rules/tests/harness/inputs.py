"""The seeded inputs that a case can name. Both frameworks get the same arrays."""

import zlib

import numpy as np


def _generator(*key: object) -> np.random.RandomState:
    return np.random.RandomState(zlib.crc32(repr(key).encode()))


def normal(key: object, *shape: int) -> np.ndarray:
    return np.array(_generator(key, shape).standard_normal(shape), np.float32)


def uniform(key: object, *shape: int) -> np.ndarray:
    return np.array(_generator(key, shape).uniform(0.05, 0.95, shape), np.float32)


def integers(key: object, high: int, *shape: int) -> np.ndarray:
    return np.array(_generator(key, shape).randint(0, high, shape), np.int64)


def signed(key: object, *shape: int) -> np.ndarray:
    return np.array(integers(key, 11, *shape) - 5)


def tied(key: object, *shape: int) -> np.ndarray:
    return np.array(_generator(key, shape).choice([-3, -1, -0.5, 0, 0, 0.5, 1, 1, 2.5, 3, 6], shape), np.float32)


def wide(key: object, *shape: int) -> np.ndarray:
    return np.array(normal(key, *shape) * 10.0 ** (integers(key, 6, *shape) - 3), np.float32)


def nans(key: object, *shape: int) -> np.ndarray:
    return np.where(uniform((key, "where"), *shape) < 0.25, np.float32("nan"), normal(key, *shape))


def infs(key: object, *shape: int) -> np.ndarray:
    values = normal(key, *shape)
    return np.where(uniform((key, "where"), *shape) < 0.3, values * np.float32("inf"), values)


def rising(key: object, *shape: int) -> np.ndarray:
    return np.sort(normal(key, *shape) * 2)


def definite(key: object, *shape: int) -> np.ndarray:
    root = normal(key, *shape)
    return root @ root.swapaxes(-1, -2) + np.eye(shape[-2], dtype=np.float32)


_NORMAL = {
    "x": (3, 4),
    "y": (3, 4),
    "v": (4,),
    "c": (3, 1),
    "w": (4, 5),
    "a": (2, 3, 4),
    "b": (2, 4, 5),
    "o": (3, 1, 4, 1),
    "s": (2, 4, 9),
    "seq": (5, 2, 4),
    "im": (2, 4, 7, 9),
    "vol": (2, 4, 5, 6, 7),
    "sq": (4, 4),
    "z": (),
    "E": (0, 4),
    "big": (100, 200),
}
ARRAYS = {name: normal(name, *shape) for name, shape in _NORMAL.items()} | {
    "p": uniform("p", 3, 4) * 3 + np.float32(0.2),
    "u": uniform("u", 3, 4),
    "d": normal("d", 3, 4).astype(np.float64),
    "hh": np.array([-2.5, -1.5, -1, -0.5, 0, 0.5, 1, 1.5, 2.5], np.float32),
    "i": np.array([[3, -7, 0, 5], [-2, 9, 4, -1], [6, 1, -8, 2]], np.int64),
    "j": np.array([[2, 3, 1, 4], [5, 2, 4, 3], [1, 6, 3, 2]], np.int64),
    "k": np.array([[1, 0, 0, 1], [0, 1, 1, 1], [1, 0, 1, 0]], bool),
    "k2": np.array([[1, 1, 0, 0], [0, 1, 0, 1], [0, 0, 1, 1]], bool),
    "t": np.array([2, 0, 3], np.int64),
    "idx": np.array([2, 0, 1, 2, 0], np.int64),
    "gi": np.array([[0, 2], [3, 1], [2, 2]], np.int64),
    "n": np.array(2, np.int64),
}
MAKERS = {"rand": normal, "unit": uniform, "ints": integers} | {
    maker.__name__: maker for maker in (signed, tied, wide, nans, infs, rising, definite)
}
