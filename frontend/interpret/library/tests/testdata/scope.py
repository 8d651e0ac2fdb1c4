import abc
import bisect
import collections
import collections.abc
import contextlib
import copy
import dataclasses
import enum
import fnmatch
import functools
import importlib
import inspect
import itertools
import logging
import math
import numbers
import operator
import os
import random
import re
import string
import sys
import types
import typing
import warnings
import weakref
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from dataclasses import InitVar, dataclass, field
from functools import partial

import einops
import numpy as np
import torch
from einops.layers.torch import Rearrange, Reduce


def shown(value):
    if isinstance(value, (np.ndarray, np.generic)) and not (value.shape == () and value.dtype == bool):
        return (str(value.dtype), value.shape, value.tolist())
    if isinstance(value, np.generic):
        return bool(value)
    if type(value) in (list, tuple):
        return type(value)(shown(item) for item in value)
    return value


def outcome(compute):
    try:
        return repr(shown(compute()))
    except Exception as error:
        return type(error).__name__


def spell(text):
    return [torch.zeros(ord(character)) for character in text]


def form(array):
    return str(array.dtype), tuple(array.shape)


def after(value, *changes):
    """The value, once each function has had it."""
    for change in changes:
        change(value)
    return value


def grid(*sizes):
    return np.arange(math.prod(sizes)).reshape(sizes)


def written(array, index, value):
    array[index] = value
    return array


def doubled(array):
    array *= 2


Point = namedtuple("Point", "x y z", defaults=[7])


class Span(typing.NamedTuple):
    start: int
    stop: int = 9

    def length(self):
        return self.stop - self.start


@dataclass
class Config:
    width: int
    depth: int = 2
    stages: list = field(default_factory=list)
    scale: InitVar[int] = 1
    total: int = field(init=False)
    kind: typing.ClassVar[str] = "net"

    def __post_init__(self, scale):
        self.total = self.width * self.depth * scale


@dataclass
class Wide(Config):
    depth: int = 5
    heads: int = field(default=4, kw_only=True)


@dataclass(frozen=True)
class Pair:
    left: object
    right: object = None


class Color(enum.Enum):
    RED = 1
    GREEN = enum.auto()
    CRIMSON = RED

    def shout(self):
        return self.name + "!"


class Mode(str, enum.Enum):
    FAST = "fast"


class Level(enum.IntEnum):
    LOW = 3


class Planet(enum.Enum):
    EARTH = (5, 6)

    def __init__(self, mass, radius):
        self.mass = mass


class Shape(abc.ABC):
    @abc.abstractmethod
    def area(self): ...


class Square(Shape, typing.Generic[typing.TypeVar("T")]):
    def area(self):
        return 4

    @functools.cached_property
    def corners(self):
        return [0]

    def scaled(self, by, plus=0):
        return self.area() * by + plus

    twice = functools.partialmethod(scaled, 2)


class Table(collections.abc.Mapping):
    def __getitem__(self, key):
        return {"a": 1}[key]

    def __iter__(self):
        return iter("a")

    def __len__(self):
        return 1


class Attributes(dict):
    def __getattr__(self, name):
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


def traced(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)

    return wrapper


@traced
def build(a, b=2, *rest, c, d=4, **more):
    return a, b, rest, c, d, more


@functools.lru_cache(maxsize=None)
def registry(name):
    return []


@contextlib.contextmanager
def logged(log):
    log.append("in")
    try:
        yield "value"
    except KeyError:
        log.append("caught")
    finally:
        log.append("out")


def within(context, action):
    with context as value:
        return action(value)
