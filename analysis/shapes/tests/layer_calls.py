"""Generators for convolutions, pools, resizing, norms, sequences and losses."""

import math

import torch.nn.functional as F
from random_calls import generates, on_tensor
from torch import nn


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
