"""Models in which a careless cache would give a wrong answer."""

import torch
from torch import nn

WIDTH = [1]


class Block(nn.Module):
    def __init__(self, width=4):
        super().__init__()
        self.first = nn.Linear(4, width)
        self.norm = nn.BatchNorm1d(width)
        self.second = nn.Linear(width, 4)

    def forward(self, x):
        return x + self.second(self.norm(self.first(x)).relu())


def stack(count):
    return nn.Sequential(*[Block() for _ in range(count)])


class Twice(nn.Module):
    """Calls a layer before and after a change."""

    def __init__(self, layer, change=lambda layer: None):
        super().__init__()
        self.layer, self.change = layer, change

    def forward(self, x):
        before = self.layer(x)
        self.change(self.layer)
        return before, self.layer(x)


class Repeat(nn.Module):
    factor = 1

    def __init__(self, count):
        super().__init__()
        self.count = count
        self.options = {"extra": 0}

    def forward(self, x):
        return x.repeat(1, self.count() * self.factor + self.options["extra"])


class Growing(nn.Module):
    def __init__(self):
        super().__init__()
        self.calls = 0

    def forward(self, x):
        self.calls += 1
        return x.repeat(1, self.calls)


class Listing(nn.Module):
    def forward(self, x):
        return [x.sum(0)]


class ChangesResult(nn.Module):
    def __init__(self):
        super().__init__()
        self.listing = Listing()

    def forward(self, x):
        self.listing(x).append(x)
        self.listing(x)[0].unsqueeze_(0)
        return self.listing(x)


class Compares(nn.Module):
    def forward(self, a, b):
        return a if a is b else torch.cat([a, b])


class Aliases(nn.Module):
    def __init__(self):
        super().__init__()
        self.compares = Compares()

    def forward(self, x):
        return self.compares(x, x), self.compares(x, x + 1)


class Sizes(nn.Module):
    def forward(self, x):
        return torch.tensor([1, 2]), x[:1]


class WritesToViews(nn.Module):
    def __init__(self):
        super().__init__()
        self.sizes = Sizes()

    def forward(self, x):
        first, second = torch.tensor([3, 4]), torch.tensor([3, 4])
        made, _ = self.sizes(first)
        made_again, view = self.sizes(second)
        made.add_(1)
        view.add_(1)
        return [torch.ones(sizes.tolist()) for sizes in (made_again, first, second)]


def own_state():
    return Twice(Growing())


def changed_attribute():
    return Twice(Repeat(lambda: 1), lambda layer: layer.options.update(extra=1))


def changed_global():
    return Twice(Repeat(lambda: WIDTH[0]), lambda layer: WIDTH.insert(0, 2))


def changed_class():
    return Twice(Repeat(lambda: 1), lambda layer: setattr(Repeat, "factor", 2))


def changed_closure():
    count = 1

    def change(layer):
        nonlocal count
        count = 2

    return Twice(Repeat(lambda: count), change)
