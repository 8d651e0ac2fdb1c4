"""Generators for layout, indexing, elementwise operators, reductions and products."""

import math

import torch
import torch.nn.functional as F
from random_calls import DTYPES, T, generates, on_tensor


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
