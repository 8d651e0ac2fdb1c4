import torch
from torch import nn


class Head(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(5, 3)

    def forward(self, x):
        return self.linear(x)


class TwoMistakes(nn.Module):
    def __init__(self):
        super().__init__()
        self.heads = nn.ModuleList([Head()])

    def forward(self, x):
        return self.heads[0](x), x + torch.ones(3)


def asserts(x):
    assert x.shape[1] % 8 == 0 and x.shape[0] > 1, "a multiple of 8"
    return x


def unpacks(x):
    _, _, length = x.shape
    return length


def raises(x):
    if x.shape[1] != 8:
        raise ValueError(f"{x.shape[1]} features")
    return x


def fails_on_one_way(x):
    return x.view(7) if x.sum() > 0 else x


def fails_on_both_ways(x):
    return x.view(7) if x.sum() > 0 else x.view(9)


def catches(x):
    try:
        return x.view(7)
    except RuntimeError:
        return x.view(8)


def joins(x):
    if x.sum() > 0:
        return x[:, :2]
    return x


def spins(x):
    while True:
        x = x + 1


def recurses(x):
    return recurses(x) + recurses(x)
