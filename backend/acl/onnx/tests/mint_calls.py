"""Calls that export as mint's operators, most of which have no CPU kernel. Each `_meant` has the same results."""

import mindspore as ms
from families import BIAS, SCALE, SHIFT, WEIGHT
from mindspore import mint, ops

f = mint.nn.functional
LINE_WEIGHT = WEIGHT[..., 0].copy()
VOLUME_WEIGHT = WEIGHT[..., None].copy()


def elementwise(x, y, whole):
    u = x / 5
    return (
        (mint.asin(u), mint.acos(u), mint.atan(x), mint.asinh(x), mint.acosh(u + 2), mint.atanh(u), mint.atan2(x, y)),
        (mint.pow(x, 2), mint.pow(2, x), mint.fmod(x, y), mint.fmod(whole, 4), mint.frac(x), mint.log10(u + 2)),
        (mint.remainder(x, y), mint.remainder(whole, 4), mint.remainder(3, y), mint.div(x, 0.3, rounding_mode="floor")),
        (mint.lerp(x, u, 0.3), mint.clamp(x, y, y + 1), mint.xlogy(x, 2), mint.xlogy(2, u + 2), mint.cosh(x)),
        (mint.add(x, 2, alpha=3), mint.sub(x, 2, alpha=3), mint.eq(whole, 2), mint.greater_equal(whole, 2)),
        (f.selu(x), f.mish(x), f.threshold(x, 0.2, 4), f.hardtanh(x, -0.3, 0.4), x.masked_fill(y > 0, 2.0)),
        (mint.round(x, decimals=2), mint.round(x * 100, decimals=-1)),
    )


def elementwise_meant(x, y, whole):
    u = x / 5
    return (
        (ops.asin(u), ops.acos(u), ops.atan(x), ops.asinh(x), ops.acosh(u + 2), ops.atanh(u), ops.atan2(x, y)),
        (x * x, 2**x, ops.fmod(x, y), ops.abs(whole) % 4 * ops.sign(whole), x - ops.trunc(x), ops.log10(u + 2)),
        (x % y, whole % 4, 3 % y, x // 0.3),
        (x + (u - x) * 0.3, ops.minimum(ops.maximum(x, y), y + 1), x * 0.69314718, ops.log(u + 2) * 2, ops.cosh(x)),
        (x + 6, x - 6, whole == 2, whole >= 2),
        (ops.selu(x), ops.mish(x), ops.where(x > 0.2, x, 4.0), ops.clamp(x, -0.3, 0.4), ops.where(y > 0, 2.0, x)),
        (ops.round(x * 100) / 100, ops.round(x * 10) * 10),
    )


def arrays(x, y, index):
    return (
        (mint.zeros_like(x), mint.ones_like(x), mint.full_like(x, 3), x.new_zeros((2, 5)), x.new_full((2,), 3)),
        (mint.arange(1, 9, 2) + y, mint.linspace(0, 3, 4) + y, mint.t(y), x.repeat(2, 1, 1), mint.tril(y, 1)),
        (mint.chunk(x, 2, 2), mint.split(x, [1, 3], 2), mint.unbind(x, 1), mint.select(x, 1, 2)),
        (mint.index_select(x, 1, index[0]), mint.scatter(y, 1, index, y), mint.scatter(y, 1, index, 2.0)),
        (f.embedding(index, y), f.one_hot(index, 4), mint.scatter_add(y, 1, index, y)),
    )


def arrays_meant(x, y, index):
    def scatter(source, reduction="none"):
        return ops.tensor_scatter_elements(y, index, source, 1, reduction)

    return (
        (x * 0, x * 0 + 1, x * 0 + 3, ops.zeros((2, 5)), ops.ones(2) * 3),
        (ops.arange(1, 9, 2) + y, ops.arange(4) + y, y.T, ops.cat([x, x]), ops.tril(y, 1)),
        (ops.chunk(x, 2, 2), ops.split(x, [1, 3], 2), ops.unstack(x, 1), x[:, 2]),
        (x[:, index[0]], scatter(y[:2, :2]), scatter(ops.ones((2, 2)) * 2)),
        (y[index], ops.one_hot(index, 4), scatter(y[:2, :2], "add")),
    )


def reductions(x, y):
    return (
        (mint.prod(x, 1), mint.min(x), mint.min(x, 1), mint.argmin(x, 2, True), mint.logsumexp(x, 1)),
        (mint.std(x, 1), mint.var_mean(x, 2), mint.std_mean(x, 2, correction=0), mint.sort(x, dim=1)),
        (mint.norm(x, 1, 2), mint.linalg.vector_norm(x, 3, 1), mint.any(x > 0, 1), mint.cummin(x, 1)),
        (mint.bmm(x, x.swapaxes(1, 2)), mint.mm(y, y.T), mint.mv(y, y[0]), mint.dot(y[0], y[1])),
        (mint.addmm(y[0], y.T, y, beta=2, alpha=3), mint.addmv(y[:, 0], y, y[1]), mint.inverse(y[:, :3])),
        mint.baddbmm(y[:, :3], x, x.swapaxes(1, 2), beta=0.5),
    )


def reductions_meant(x, y):
    products = ops.bmm(x, x.swapaxes(1, 2))
    (ordered, order), (least, places) = ops.sort(x, 1), ops.cummin(x, 1)
    return (
        (ops.prod(x, 1), x.min(), ops.min(x, 1), ops.min(x, 2, True)[1], ops.logsumexp(x, 1)),
        (ops.std(x, 1, 1), ops.var(x, 2, 1), x.mean(2), ops.std(x, 2), x.mean(2), ordered, order.astype(ms.int64)),
        (x.abs().sum(2), (x.abs() ** 3).sum(1) ** (1 / 3), (x > 0).any(1), least, places.astype(ms.int64)),
        (products, y @ y.T, (y * y[0]).sum(1), (y[0] * y[1]).sum()),
        (y[0] * 2 + y.T @ y * 3, y[:, 0] + (y * y[1]).sum(1), ops.inverse(y[:, :3])),
        y[:, :3] * 0.5 + products,
    )


def windows(line, image, volume):
    return (
        (f.conv1d(line, LINE_WEIGHT, BIAS, 2, 1), f.conv3d(volume, VOLUME_WEIGHT, None, 2)),
        (f.avg_pool1d(line, 3, 2, 1), f.avg_pool3d(volume, 2), f.group_norm(image, 2, SCALE, SHIFT)),
        (f.adaptive_avg_pool1d(line, 4), f.adaptive_avg_pool3d(volume, (2, 3, 4)), f.adaptive_max_pool1d(line, 4)),
        (f.interpolate(line, 5), f.interpolate(line, 14, mode="linear"), f.pixel_shuffle(image, 2)),
        f.interpolate(image, (13, 37), mode="bicubic", align_corners=True),
        (f.pad(line, (1, 2), "reflect"), f.pad(line, (1, 2), "replicate"), f.pad(image, (1, 2, 3, 0), "replicate")),
        (f.pad(volume, (0, 0, 0, 0, 1, 0), "reflect"), f.pad(volume, (1, 2, 0, 1, 2, 0), "replicate")),
    )


def windows_meant(line, image, volume):
    rows = line[:, :, None]
    return (
        (ops.conv1d(line, LINE_WEIGHT, BIAS, 2, "pad", 1), ops.conv3d(volume, VOLUME_WEIGHT, None, 2)),
        (ops.avg_pool1d(line, 3, 2, 1), ops.avg_pool3d(volume, 2, 2), ops.group_norm(image, 2, SCALE, SHIFT)),
        (ops.adaptive_avg_pool2d(rows, (1, 4))[:, :, 0], ops.adaptive_avg_pool3d(volume, (2, 3, 4))),
        ops.adaptive_max_pool2d(rows, (1, 4))[:, :, 0],
        (ops.interpolate(line, 5), ops.interpolate(line, 14, mode="linear"), ops.pixel_shuffle(image, 2)),
        ops.interpolate(image, (13, 37), mode="bicubic", align_corners=True),
        (
            ops.pad(line, (1, 2), "reflect"),
            ops.pad(line, (1, 2), "replicate"),
            ops.pad(image, (1, 2, 3, 0), "replicate"),
        ),
        (ops.cat([volume[:, :, 1:2], volume], 2), ops.pad(volume, (1, 2, 0, 1, 2, 0), "replicate")),
    )
