"""Random calls of each shape function, valid and nearly valid, each with the same call in PyTorch.

A generator takes a Draw, and returns the shape function's arguments and a function that runs PyTorch on them.
"""

import random
from dataclasses import dataclass

import torch

GENERATORS = {}
DTYPES = ["bool", "uint8", "int8", "int32", "int64", "float16", "bfloat16", "float32", "float64", "complex64"]


@dataclass(frozen=True)
class T:
    """A tensor of zeros, or a mask that selects everything."""

    dtype: str
    shape: tuple

    def make(self):
        return torch.full(self.shape, self.dtype == "bool", dtype=getattr(torch, self.dtype))


class Draw(random.Random):
    def size(self):
        return 0 if self.random() < 0.02 else self.choice([1, 1, 2, 2, 3, 4, 4, 5, 6, 8])

    def sizes(self, least=0, most=4):
        return [self.size() for _ in range(self.randint(least, most))]

    def ints(self, count, least, most):
        return [self.randint(least, most) for _ in range(count)]

    def flag(self):
        return self.random() < 0.5

    def maybe(self, value):
        return value if self.flag() else None

    def near(self, sizes):
        """Mostly the same sizes, and sometimes with one changed, added or dropped."""
        sizes = list(sizes)
        place = self.randint(0, len(sizes))
        if self.random() < 0.12:
            sizes[place : place + self.choice([0, 1, 1, 1])] = self.choice([[], [1], [self.size()], [self.size()]])
        return sizes

    def tensor(self, sizes=None, dtype="float32"):
        if self.random() < 0.02:
            dtype = self.choice(["float64", "int64"])
        return T(dtype, tuple(self.sizes() if sizes is None else self.near(sizes)))

    def weight(self, sizes):
        """Always of the right rank. Some of PyTorch's kernels take other ranks by accident."""
        return T("float32", tuple(self.size() if self.random() < 0.05 else size for size in sizes))

    def stretchable(self, sizes):
        return [1 if self.random() < 0.3 else size for size in sizes[self.randint(0, len(sizes)) // 2 :]]

    def axis(self, tensor, added=0):
        count = len(tensor.shape) + added
        return self.randint(-count - 1, count) if count == 0 or self.random() < 0.1 else self.randrange(-count, count)

    def axes(self, tensor, least=0, most=2):
        return [self.axis(tensor) for _ in range(self.randint(least, most))]

    def image(self, rank, channels=None):
        return self.tensor([*self.sizes(0, 1), channels or self.size(), *self.ints(rank, 1, 11)])

    def window(self, rank, dilates=True, ceil=False):
        kernel = self.ints(rank, 1, 4)
        padding = [self.randint(0, 2 if self.random() < 0.1 else size // 2) for size in kernel]
        return (rank, kernel, self.ints(rank, 1, 3), padding, self.ints(rank, 1, 1 + dilates), [], ceil)


def generates(*names):
    def register(function):
        for name in names:
            GENERATORS[name] = (lambda r, name=name: function(r, name)) if len(names) > 1 else function
        return function

    return register


def on_tensor(name, run, arguments=lambda r, x: ()):
    """For an operation on any tensor, whose other arguments are those of PyTorch's."""

    @generates(name)
    def generate(r):
        x = r.tensor()
        return (x, *arguments(r, x)), run
