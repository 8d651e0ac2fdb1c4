"""Creation, dtypes, devices, random numbers, elementwise maths, operators and indexing."""

from .promotion import *
