"""Random calls of each shape function, valid and nearly valid, each with the same call in PyTorch.

A generator takes a Draw, and returns the shape function's arguments and a function that runs PyTorch on them.
"""

import math
import random
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import nn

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


def factors(r, count):
    sizes = []
    for _ in range(r.randint(0, 2)):
        sizes.append(r.choice([d for d in range(1, 9) if count % d == 0]))
        count //= sizes[-1]
    return r.near(r.sample([*sizes, r.choice([count, -1])], len(sizes) + 1))


def pieces(r, x):
    axis = r.axis(x)
    size = x.shape[axis] if -len(x.shape) <= axis < len(x.shape) else 1
    first = r.randint(0, size)
    return r.near([first, size - first]), axis


def unflattening(r, x):
    sizes, axis = pieces(r, x)
    return axis, factors(r, sum(sizes))


def expansion(r, x):
    return (r.near(r.sizes(0, 1) + [r.choice([-1, r.size() if size == 1 else size]) for size in x.shape]),)


def order(r, x):
    return r.sample(range(len(x.shape)), len(x.shape))


def indices(r, x):
    """Subscripts. A tuple is a slice, and a string is the ellipsis."""
    items, shared = [], r.sizes(0, 2)
    for axis in range(r.randint(0, len(x.shape) + 1)):
        integer = r.randint(-3, 3)
        cut = (r.maybe(r.randint(-7, 7)), r.maybe(r.randint(-7, 7)), r.choice([1, 1, 1, 2, 3, 1, 1, 1, 1, 0, -1]))
        mask = T("bool", tuple(r.near(x.shape[axis : axis + r.randint(1, 2)])) or (1,))
        items.append(r.choice([integer, cut, cut, None, mask, *[r.tensor(r.stretchable(shared), "int64")] * 2]))
    if r.random() < 0.3:
        items.insert(r.randint(0, len(items)), "...")
    return items


def key(items):
    return tuple(slice(*item) if isinstance(item, tuple) else ... if isinstance(item, str) else item for item in items)


def assign(x, items, value):
    x[key(items)] = 1 if value is None else value.to(x.dtype)
    return x


def smaller(r, x):
    return r.tensor([r.randint(min(1, size), size) for size in x.shape], "int64")


def scattering(r, x):
    return r.axis(x), smaller(r, x), r.maybe(r.tensor(x.shape))


on_tensor("Reshape", torch.reshape, lambda r, x: (factors(r, math.prod(x.shape)),))
on_tensor("Flatten", torch.flatten, lambda r, x: r.axes(x, 2, 2))
on_tensor("Unflatten", torch.unflatten, unflattening)
on_tensor("Squeeze", torch.squeeze, lambda r, x: (r.axes(x),))
on_tensor("SqueezeAll", torch.squeeze)
on_tensor("Unsqueeze", torch.unsqueeze, lambda r, x: (r.axis(x, 1),))
on_tensor("Permute", torch.permute, lambda r, x: (r.near(order(r, x)),))
on_tensor("SwapAxes", torch.transpose, lambda r, x: r.axes(x, 2, 2))
on_tensor("MoveAxes", torch.movedim, lambda r, x: (r.near(order(r, x)[:2]), order(r, x)[:2]))
on_tensor("Expand", torch.Tensor.expand, expansion)
on_tensor("Repeat", torch.Tensor.repeat, lambda r, x: (r.near(r.ints(len(x.shape), 0, 3)),))
on_tensor("Tile", torch.tile, lambda r, x: (r.sizes(0, 3),))
on_tensor("RepeatInterleave", torch.repeat_interleave, lambda r, x: (r.size(), r.maybe(r.axis(x))))
on_tensor("Diagonal", torch.diagonal, lambda r, x: (r.randint(-4, 4), *r.axes(x, 2, 2)))
on_tensor("Diag", torch.diag, lambda r, x: (r.randint(-4, 4),))
on_tensor("Split", torch.split, lambda r, x: (r.size(), r.axis(x)))
on_tensor("SplitSizes", torch.split_with_sizes, pieces)
on_tensor("Chunk", torch.chunk, lambda r, x: (r.size(), r.axis(x)))
on_tensor("SplitEvenly", torch.tensor_split, lambda r, x: (r.size(), r.axis(x)))
on_tensor("SplitAt", torch.tensor_split, lambda r, x: (r.ints(2, -6, 6), r.axis(x)))
on_tensor("Unbind", torch.unbind, lambda r, x: (r.axis(x),))
on_tensor("Select", torch.select, lambda r, x: (r.axis(x), r.randint(-4, 4)))
on_tensor("Narrow", torch.narrow, lambda r, x: (r.axis(x), r.randint(-3, 3), r.randint(0, 3)))
on_tensor("SlidingWindows", torch.Tensor.unfold, lambda r, x: (r.axis(x), r.size(), r.size()))
on_tensor("TopK", lambda *a: torch.topk(*a).values, lambda r, x: (r.size(), r.axis(x)))
on_tensor("AlongAxes", lambda x, axes: x.cumsum(*axes), lambda r, x: (r.axes(x, 1, 1),))
on_tensor("Softmax", torch.softmax, lambda r, x: (r.axis(x),))
on_tensor("Halve", F.glu, lambda r, x: (r.axis(x),))
on_tensor("PixelShuffle", F.pixel_shuffle, lambda r, x: (r.randint(0, 2),))
on_tensor("PixelUnshuffle", F.pixel_unshuffle, lambda r, x: (r.randint(0, 2),))
on_tensor("ChannelShuffle", F.channel_shuffle, lambda r, x: (r.randint(0, 2),))
on_tensor("Subscript", lambda x, items, _: x[key(items)], lambda r, x: (indices(r, x), False))
on_tensor("Assign", assign, lambda r, x: (indices(r, x), r.maybe(r.tensor(r.stretchable(x.shape[1:])))))
on_tensor("Gather", torch.gather, lambda r, x: (r.axis(x), smaller(r, x)))
on_tensor("Scatter", lambda x, axis, index, source: x.scatter(axis, index, 1 if source is None else source), scattering)
on_tensor("IndexSelect", torch.index_select, lambda r, x: (r.axis(x), r.tensor(r.sizes(0, 1), "int64")))
on_tensor("IndexUpdate", torch.index_add, lambda r, x: (0, r.tensor(x.shape[:1], "int64"), r.tensor(x.shape)))
on_tensor("MaskedSelect", torch.masked_select, lambda r, x: (r.tensor(r.stretchable(x.shape), "bool"),))
on_tensor(
    "MaskedFill",
    lambda x, mask, in_place: (x.masked_fill_ if in_place else x.masked_fill)(mask, 0),
    lambda r, x: (r.tensor(r.stretchable(x.shape), "bool"), r.flag()),
)
on_tensor("PRelu", F.prelu, lambda r, x: (r.tensor(r.choice([[1], x.shape[1:2]])),))
on_tensor(
    "GroupNorm", F.group_norm, lambda r, x: (r.randint(1, 2), *[r.maybe(r.tensor(x.shape[1:2])) for _ in range(2)])
)
on_tensor("LayerNorm", F.layer_norm, lambda r, x: (r.near(x.shape[1:]), r.maybe(r.tensor(x.shape[1:])), None))


def element(r, sizes):
    return r.choice([T(r.choice(DTYPES), tuple(r.near(r.stretchable(sizes))))] * 5 + [True, 2, 2.5])


@generates("Elementwise", "ElementwiseInPlace")
def elementwise(r, name):
    x = r.tensor(dtype=r.choice(DTYPES))
    methods = [method + "_" * (name != "Elementwise") for method in ("mul", "sub", "div", "eq", "bitwise_and")]
    return (r.randrange(5), [x, element(r, x.shape)]), lambda kind, both: getattr(both[0], methods[kind])(both[1])


@generates("Where")
def where(r):
    sizes = r.sizes()
    return (r.tensor(r.stretchable(sizes), "bool"), element(r, sizes), element(r, sizes)), torch.where


@generates("Concat", "Stack")
def join(r, name):
    x = r.tensor()
    others = [r.choice([r.tensor(x.shape, r.choice(DTYPES))] * 8 + [T("int64", (0,))]) for _ in range(r.randint(0, 2))]
    return (r.sample([x, *others], len(others) + 1), r.axis(x)), torch.cat if name == "Concat" else torch.stack


@generates("Reduce")
def reduce(r):
    x, kind = r.tensor(dtype=r.choice(["float32", "int32", "uint8"])), r.randrange(5)
    run = [torch.sum, torch.mean, torch.amax, lambda x, axes, keep: x.argmax(axes and axes[0], keep), torch.any][kind]
    return (kind, x, r.axes(x, 0, 1 if kind == 3 else 2), r.flag()), lambda _, x, axes, keep: run(x, axes or None, keep)


@generates("MatMul", "PairwiseDistances")
def matmul(r, name):
    batch, (m, k, n) = r.sizes(0, 2), r.sizes(3, 3)
    a = r.choice([[k], *[[*r.stretchable(batch), m, k]] * 3])
    b = r.choice([[k], *[r.stretchable(batch) + ([k, n] if name == "MatMul" else [n, k])] * 3])
    return (r.tensor(a), r.tensor(b)), torch.matmul if name == "MatMul" else torch.cdist


@generates("FixedMatMul", "AddMatMul")
def fixed_matmul(r, name):
    b, m, k, n = r.sizes(4, 4)
    first, second, result, plain, added = r.choice(
        [
            ([m, k], [k], [m], torch.mv, torch.addmv),
            ([m, k], [k, n], [m, n], torch.mm, torch.addmm),
            ([b, m, k], [b, k, n], [b, m, n], torch.bmm, torch.baddbmm),
        ]
    )
    term = [r.tensor(r.stretchable(result))] if name == "AddMatMul" else []
    arguments = (*term, r.tensor(first), r.tensor(second), len(first), len(second))
    return arguments, lambda *a: (added if term else plain)(*a[:-2])


@generates("Linear", "Bilinear")
def linear(r, name):
    batch, out, features = r.sizes(0, 2), r.size(), r.sizes(*[1 if name == "Linear" else 2] * 2)
    inputs = [r.tensor([*batch, size]) for size in features]
    return (*inputs, r.weight([out, *features]), r.maybe(r.weight([out]))), getattr(F, name.lower())


@generates("Outer")
def outer(r):
    return (r.tensor(r.sizes(1, 1)), r.tensor(r.sizes(1, 1))), torch.outer


@generates("TensorDot")
def tensordot(r):
    shared = r.sizes(1, 2)
    operands = r.tensor(r.sizes(0, 2) + shared), r.tensor(shared + r.sizes(0, 2))
    axes = list(range(-len(shared), 0)), list(range(len(shared)))
    return (*operands, *axes), lambda a, b, *axes: torch.tensordot(a, b, axes)


@generates("Einsum")
def einsum(r):
    sizes = {letter: [r.size()] for letter in "abcD"} | {"...": r.sizes(0, 2)}
    terms = [r.choices(list(sizes), k=r.randint(0, 3)) for _ in range(r.randint(1, 3))]
    operands = [r.tensor([size for letter in term for size in sizes[letter]]) for term in terms]
    result = r.choice(["", " -> " + "".join(r.sample(list(sizes), r.randint(0, 2)))])
    return (",".join(map("".join, terms)) + result, operands), torch.einsum


@generates("Convolution", "TransposedConvolution")
def convolution(r, name):
    rank, groups, inner, outer = r.ints(4, 1, 3)
    _, kernel, stride, padding, dilation, *_ = r.window(rank)
    if name == "Convolution":
        weight, extra = [outer * groups, inner], []
    else:
        weight, extra = [inner * groups, outer], r.ints(rank, 0, 1)

    def run(x, weight, bias, *_):
        options = {"stride": stride, "padding": padding, "dilation": dilation, "groups": groups}
        if extra:
            return getattr(F, f"conv_transpose{rank}d")(x, weight, bias, output_padding=extra, **options)
        return getattr(F, f"conv{rank}d")(x, weight, bias, **options)

    operands = r.image(rank, inner * groups), r.tensor(weight + kernel), r.maybe(r.tensor([outer * groups]))
    return (*operands, (rank, [], stride, padding, dilation, extra, False), groups), run


@generates("Pool")
def pool(r):
    rank, kind = r.randint(1, 3), r.randrange(2)
    _, kernel, stride, padding, dilation, _, ceil = window = r.window(rank, dilates=kind == 0, ceil=r.flag())
    run = getattr(F, f"{['max', 'avg'][kind]}_pool{rank}d")
    options = [kernel, stride, padding, *[dilation] * (kind == 0), ceil]
    return (kind, r.image(rank), window), lambda _, x, __: run(x, *options)


@generates("AdaptivePool")
def adaptive_pool(r):
    rank, kind = r.randint(1, 3), r.randrange(2)
    sizes = [r.choice([1, 1, 3, None if rank > 1 else 2]) for _ in range(rank)]
    run = getattr(F, f"adaptive_{['max', 'avg'][kind]}_pool{rank}d")
    return (kind, r.image(rank), sizes), lambda _, x, sizes: run(x, sizes)


@generates("MaxUnpool")
def unpool(r):
    x, window = r.image(2), r.window(2, dilates=False)
    arguments = x, r.tensor(x.shape, "int64"), window, r.choice([[], r.ints(2, 4, 12)])
    return arguments, lambda x, where, window, sizes: F.max_unpool2d(x, where, *window[1:4], sizes or None)


@generates("Unfold", "Fold")
def fold(r, name):
    _, kernel, stride, padding, dilation, *_ = window = r.window(2)
    if name == "Unfold":
        return (r.image(2), window), lambda x, _: F.unfold(x, kernel, dilation, padding, stride)
    sizes = r.ints(2, 3, 9)
    places = [(n + 2 * p - d * (k - 1) - 1) // s + 1 for n, k, s, p, d in zip(sizes, *window[1:5], strict=True)]
    x = r.tensor([*r.sizes(0, 1), r.size() * math.prod(kernel), abs(math.prod(places))])
    return (x, sizes, window), lambda x, *_: F.fold(x, sizes, kernel, dilation, padding, stride)


@generates("Pad")
def pad(r):
    rank, modes = r.randint(1, 3), ["constant", "reflect", "replicate", "circular"]
    mode = r.randrange(4)
    pads = r.near(r.ints(2 * rank, -2 if mode == 0 else 0, 3))
    return (r.image(rank), pads, mode), lambda x, pads, mode: F.pad(x, pads, modes[mode])


@generates("ResizeTo", "ResizeBy")
def resize(r, name):
    modes = ["nearest", "area", "linear", "bilinear", "bicubic", "trilinear"]
    mode, for_all = r.randrange(6), r.flag()
    rank = [r.randint(1, 3), r.randint(1, 3), 1, 2, 2, 3][mode]
    count = 1 if for_all else len(r.near([1] * rank))
    sizes = r.sizes(count, count) if name == "ResizeTo" else r.choices([0.5, 2.0, 1.5, 0.7, 0.25], k=count)
    options = {"size" if name == "ResizeTo" else "scale_factor": sizes[0] if for_all else sizes, "mode": modes[mode]}
    return (r.tensor(r.sizes(rank + 2, rank + 2)), sizes, for_all, mode), lambda x, *_: F.interpolate(x, **options)


@generates("GridSample", "AffineGrid")
def grid(r, name):
    rank = r.randint(2, 3)
    sizes = r.sizes(rank + 2, rank + 2)
    if name == "AffineGrid":
        return (r.tensor([sizes[0], rank, rank + 1]), r.near(sizes)), F.affine_grid
    return (r.tensor(sizes), r.tensor([sizes[0], *r.sizes(rank, rank), rank])), F.grid_sample


@generates("BatchNorm", "InstanceNorm")
def normalize(r, name):
    x = r.tensor(r.sizes(2, 4))
    operands = (r.weight(x.shape[1:2] or [1]),) * 2 + (r.maybe(r.weight(x.shape[1:2] or [1])),) * 2
    run = F.batch_norm if name == "BatchNorm" else F.instance_norm
    return (x, operands, r.flag()), lambda x, operands, training: run(x, *operands, training)


@generates("Embedding", "OneHot")
def embedding(r, name):
    x = r.tensor(dtype="int64")
    return ((x, r.tensor(r.ints(2, 1, 5))), F.embedding) if name == "Embedding" else ((x, r.size()), F.one_hot)


@generates("Recurrent")
def recurrent(r):
    features, hidden, layers, projection = r.randint(1, 4), r.randint(3, 5), r.randint(1, 2), r.choice([0, 2])
    both, batch_first, batch = r.flag(), r.flag(), r.sizes(0, 1)
    x = r.tensor([*batch, r.size(), features] if batch_first else [r.size(), *batch, features])
    states = [r.tensor([layers * (1 + both), *batch, size]) for size in (projection or hidden, hidden)]

    def run(_, x, *states):
        layer = nn.LSTM(features, hidden, layers, batch_first=batch_first, bidirectional=both, proj_size=projection)
        output, states = layer(x, None if states[0] is None else states)
        return output, *states

    return ((features, hidden, layers, projection, both, batch_first), x, *(r.maybe(states) or [None] * 2)), run


@generates("RecurrentCell")
def recurrent_cell(r):
    batch, (features, hidden) = r.sizes(0, 1), r.ints(2, 1, 4)
    operands = r.tensor([*batch, features]), r.maybe(r.tensor([*batch, hidden])), None
    return ((features, hidden, 1, 0, False, False), *operands), lambda _, x, h, __: nn.RNNCell(features, hidden)(x, h)


@generates("DotProductAttention")
def attention(r):
    batch, (target, source, width, out) = r.sizes(0, 2), r.sizes(4, 4)
    grouped = bool(batch) and r.flag()
    shared = [*batch[:-1], r.randint(1, 2)] if grouped else r.stretchable(batch)
    operands = r.tensor([*batch, target, width]), r.tensor([*shared, source, width]), r.tensor([*shared, source, out])
    mask = r.maybe(r.tensor([*r.stretchable(batch), target, source], "bool"))
    return (*operands, mask, grouped), lambda *a: F.scaled_dot_product_attention(*a[:4], enable_gqa=grouped)


@generates("MultiHeadAttention")
def multi_head(r):
    heads, target, source, keys, values = r.ints(5, 1, 4)
    width, batch, batch_first, average, zeros = 2 * heads, r.ints(r.randint(0, 1), 1, 3), r.flag(), r.flag(), r.flag()
    sizes = (target, width), (source, keys), (source, values)
    operands = [r.tensor([*batch, length, size] if batch_first else [length, *batch, size]) for length, size in sizes]
    padding = r.maybe(r.tensor([*batch, source], "bool"))
    mask = r.maybe(r.tensor([*r.choice([[], [math.prod(batch) * heads]]), target, source], "bool"))

    def run(_, *operands):
        layer = nn.MultiheadAttention(
            width, heads, add_zero_attn=zeros, kdim=keys, vdim=values, batch_first=batch_first
        )
        return layer(*operands[:4], attn_mask=operands[4], average_attn_weights=average)

    return ((width, heads, keys, values, int(zeros), batch_first, average), *operands, padding, mask), run


def reduced(loss):
    return lambda *arguments: loss(*arguments[:-1], reduction="sum" if arguments[-1] else "none")


on_tensor("PointwiseLoss", reduced(F.mse_loss), lambda r, x: (r.tensor(r.stretchable(x.shape)), r.flag()))


@generates("BinaryCrossEntropy")
def binary_loss(r):
    x, logits = r.tensor(), r.flag()
    loss = reduced(F.binary_cross_entropy_with_logits if logits else F.binary_cross_entropy)
    operands = x, r.tensor(x.shape), r.maybe(r.tensor(r.stretchable(x.shape)))
    return (*operands, logits, r.flag()), lambda *a: loss(*a[:3], a[4])


@generates("CrossEntropy", "NegativeLogLikelihood")
def class_loss(r, name):
    x = r.tensor(r.sizes(1, 4))
    classes = x.shape[1:2] or x.shape
    target = r.choice([r.tensor(x.shape), *[r.tensor(x.shape[:1] + x.shape[2:] if x.shape[1:] else [], "int64")] * 2])
    loss = reduced(F.cross_entropy if name == "CrossEntropy" else F.nll_loss)
    return (x, target, r.maybe(r.tensor(classes)), r.flag()), loss
