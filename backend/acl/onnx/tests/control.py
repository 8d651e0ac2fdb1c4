"""Small networks with branches, loops and dynamic shapes."""

import mindspore as ms
from mindspore import Tensor, nn, ops


class Branches(nn.Cell):
    def __init__(self):
        super().__init__()
        self.a, self.b = nn.Dense(4, 4), nn.Dense(4, 4)

    def construct(self, x, n):
        if n > 1:
            y, z = self.a(x), x
        elif n > 0:
            y, z = self.b(x) * 2, x[:1]
        else:
            y, z = x, ops.tanh(x)
        return y + x, z


class Loops(nn.Cell):
    def __init__(self):
        super().__init__()
        self.a = nn.Dense(4, 4)

    def construct(self, x, n):
        i, total = Tensor(0, ms.int32), ops.zeros_like(x)
        while i < n:
            x = ops.tanh(self.a(x))
            total = total + x if i == 1 else total - x
            i = i + 1
        return x, total, i


class Case(nn.Cell):
    def __init__(self):
        super().__init__()
        self.layers = nn.CellList([nn.Dense(4, 4), nn.ReLU(), nn.Tanh()])

    def construct(self, x, n):
        return self.layers[n](x)


class Dynamic(nn.Cell):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(3, 8, 3, 2, "same", has_bias=True)
        self.up = nn.Conv2dTranspose(8, 2, 3, 2, "pad", 1)
        self.norm = nn.GroupNorm(2, 8)
        self.head = nn.Dense(8, 5)

    def construct(self, x):
        y = self.norm(self.conv(x))
        n, c, h, w = y.shape
        tokens = y.reshape(n, c, h * w).swapaxes(1, 2)
        mixed = ops.matmul(ops.softmax(ops.matmul(tokens, tokens.swapaxes(1, 2))), tokens)
        return (
            (self.head(mixed.mean(1)), self.up(y), y[:, :, 1 : h - 1, ::2], ops.zeros((n, w // 2)) + 1),
            (ops.MaxPool(3, 2, "same")(y), ops.AvgPool(3, 2, "same")(y), ops.adaptive_avg_pool2d(y, 3)),
            (ops.ResizeNearestNeighborV2()(y, (h * 2, w + 1)), ops.ResizeBilinearV2()(y, (h * 2, w + 1))),
        )


def over_rows(x):
    total = x[0]
    for i in range(x.shape[0]):
        total = total * 0.5 + x[i]
    return total
