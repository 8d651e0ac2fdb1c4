"""Small networks that between them call each family of operators. An argument's name chooses its input."""

import mindspore as ms
import numpy as np
from mindspore import Tensor, mint, nn, ops

RANDOM = np.random.default_rng(0)


def normal(*shape):
    return Tensor(RANDOM.standard_normal(shape, np.float32))


INPUTS = {
    "x": normal(2, 3, 4),
    "y": normal(3, 4),
    "line": normal(2, 4, 9),
    "image": normal(2, 4, 7, 10),
    "volume": normal(1, 4, 5, 6, 7),
    "grid": normal(2, 3, 5, 2),
    "whole": Tensor(np.array([[-7, 5, 0, 9], [8, -3, 2, -6], [1, 4, -5, 3]], np.int32)),
    "index": Tensor(np.array([[2, 0], [1, 2]], np.int64)),
}
WEIGHT, BIAS = normal(6, 4, 3, 2), normal(6)
SCALE, SHIFT = normal(4), normal(4)


def arithmetic(x, y, whole):
    p = ops.abs(x) + 0.5
    return (
        (x + y, x - y, x * y, x / y, -x, 2 - x, x * 3, x / 3, 3 / p, p**y, p**2, 2**x, x // 0.3, x % 0.7),
        (whole // 4, whole % 4, whole % -4, whole / 4, whole * 0.5, whole + y, ops.abs(whole)),
        (mint.add(x, y, alpha=2), mint.sub(x, y, alpha=3), ops.div(x, y, rounding_mode="trunc")),
        (ops.maximum(x, y), ops.minimum(whole, 1), ops.clamp(x, -0.5, 0.3), mint.clamp(whole, min=0)),
        (ops.exp(x), ops.log(p), ops.log1p(p), ops.expm1(x), ops.sqrt(p), ops.rsqrt(p), ops.square(x), ops.log2(p)),
        (ops.sin(x), ops.cos(x), ops.atan(x), ops.sinh(x), ops.erf(x), ops.erfc(x), ops.atan2(x, y)),
        (ops.hypot(x, y), ops.sinc(x), ops.isclose(x, y, 0.5, 0.2), ops.tan(x), ops.asinh(x), ops.exp2(x)),
        (ops.floor(x), ops.ceil(x), ops.round(x), ops.trunc(x), ops.sign(x), ops.reciprocal(p), ops.addn([x, p, x])),
        ops.SquaredDifference()(x, y),
        (ops.lerp(x, p, 0.3), ops.xlogy(x, p), ops.stop_gradient(x), (x * 3).astype(ms.int32)),
    )


def logic(x, y, whole):
    a, b, odd = x > 0, y <= 0.2, ops.relu(x) / ops.relu(y) * ops.sign(x - 0.5)
    return (
        (a, b, x < y, x >= y, whole == 2, whole != 2, odd >= 0, odd <= 0, ops.isnan(odd), ops.isinf(odd)),
        (ops.logical_and(a, b), ops.logical_or(a, b), ops.logical_xor(a, b), ops.logical_not(a), a.astype(ms.float32)),
        (ops.where(a, x, y), ops.where(a, a, b), ops.masked_fill(x, b, 2.0), ops.isfinite(odd), ops.nan_to_num(odd)),
    )


def activations(x):
    z, p = x * 4, ops.sigmoid(x)
    return (
        (ops.relu(z), ops.relu6(z), ops.sigmoid(z), ops.tanh(z), ops.silu(z), ops.hardswish(z), ops.hardsigmoid(z)),
        (ops.gelu(z), ops.gelu(z, approximate="tanh"), ops.elu(z), ops.selu(z), ops.celu(z, 2.0), ops.mish(z)),
        (ops.leaky_relu(z, 0.1), ops.prelu(z, SCALE[:3]), ops.softplus(z), ops.softsign(z), ops.logsigmoid(z)),
        (ops.softmax(z, 1), ops.softmax(z), ops.log_softmax(z, 0), ops.glu(z), ops.hardtanh(z), ops.fast_gelu(z)),
        (ops.hardshrink(z, 1.0), ops.softshrink(z, 1.0), ops.smooth_l1_loss(z, x, 2.0, "sum")),
        (ops.binary_cross_entropy(p, p * p), ops.binary_cross_entropy_with_logits(z, p, p, p + 1, "none")),
    )


def layout(x, y, image):
    return (
        (x.reshape(4, -1), x.view(-1), x.transpose(2, 0, 1), x.swapaxes(0, -1), y.T, ops.flatten(image)),
        (x.unsqueeze(-1), x[:1].squeeze(), x[:1].squeeze(0), ops.tile(y, (2, 1, 3)), y.broadcast_to((2, -1, 4))),
        (mint.flatten(image, 1, 2), mint.permute(x, (1, 2, 0)), mint.transpose(x, 0, 2), mint.unsqueeze(x, 1)),
        (ops.cat([x, x * 2], -1), ops.stack([y, y + 1], 1), ops.unstack(x, 1), ops.split(x, 2, 2), ops.chunk(x, 2, 1)),
        (ops.split(x, [1, 3], -1), mint.split(x, 3, 2), ops.flip(x, (0, 2)), ops.tril(x)),
        (ops.triu(y, 1), ops.pixel_shuffle(image, 2), ops.repeat_interleave(x, 2, 1), x.expand_as(x)),
        (ops.pad(image, (1, 2, 0, 3)), ops.pad(image, (1, -2), value=1.5), ops.pad(image, (1, 2, 3, 0), "reflect")),
        (ops.pad(image, (1, 2, 3, 0), "replicate"), ops.Pad(((0, 1), (2, 0)))(y), nn.ReflectionPad2d(2)(image)),
        (ops.zeros_like(x), ops.ones_like(x), ops.full_like(x, 3), ops.arange(4) + y, ops.eye(3, 4) * y),
    )


def indexing(x, y, index):
    z = x * 1
    z[:, 1] = 5
    z[0, :, 1:3] = y[:, :2]
    return (
        (x[1], x[:, -1], x[..., 1:], x[:, None, ::2], x[::-1], x[..., 3:0:-2], x[-1, ..., None], x[:, 1:100], z),
        (x[:, index], y[index[0], index[1]], ops.gather(x, index, 2), ops.gather_elements(y, 1, index)),
        (ops.gather_nd(y, index), ops.slice(x, (0, 1, 1), (-1, 2, 2)), ops.narrow(x, 2, 1, 2)),
        (ops.tensor_scatter_update(y, index, y[0, :2]), ops.tensor_scatter_elements(y, index, y[:2, :2], 1)),
        (ops.one_hot(index, 4), ops.index_select(x, 1, index[0]), ops.masked_select(y, y > 0), ops.nonzero(y > 0)),
        (ops.diagonal(x, 1, 1, 2), ops.diagonal(x, -1, 2, 0), mint.meshgrid(y[0], y[:, 0], indexing="xy")),
    )


def reductions(x, whole):
    return (
        (x.sum(), x.sum(1), x.mean((0, 2), True), ops.mean(x), ops.amax(x, 1), ops.amin(x, (0, -1)), ops.prod(x, 2)),
        (whole.sum(0), (x > 0).sum(1), (x > 0).any(1), (x > -1).all(2), mint.mean(x, -1, True), mint.sum(x, (0, 1))),
        (ops.max(x, 1), ops.min(x, -1, True), mint.max(x, 2), x.max(), ops.argmax(x, 1), ops.argmin(x, -1)),
        (ops.var(x, 1), ops.std(x, 2, 1), ops.logsumexp(x, 1), ops.norm(x, dim=1), ops.norm(x, 1, 2)),
        (ops.cumsum(x, 1), ops.CumSum(True, True)(x, 2), ops.topk(x, 2), ops.sort(x, 1, True), ops.argsort(x)),
    )


def products(x, y):
    return (
        (ops.matmul(x, y.T), mint.matmul(x, y[0]), ops.bmm(x, x.swapaxes(1, 2)), ops.MatMul(True, False)(y, y)),
        (ops.BatchMatMul(False, True)(x, x), ops.dense(x, y, y[:, 0]), ops.dense(y, y), ops.outer(y[0], y[1])),
        ops.cdist(y, y[:2] + 1),
    )


def normalization(x, image):
    return (
        (ops.batch_norm(image, SHIFT, SCALE * SCALE, SCALE, SHIFT), ops.group_norm(image, 2, SCALE, SHIFT)),
        (ops.LayerNorm(-1, -1, 1e-3)(x, SCALE, SHIFT)[0], ops.LayerNorm(1, 1)(x, x[0], x[1])[0]),
        (ops.L2Normalize(1)(x), ops.L2Normalize(-1, 0.5)(x * 0.3), ops.bias_add(image, SCALE)),
        ops.batch_norm(image, ops.zeros(4), ops.ones(4), SCALE, SHIFT, True),
    )


def pooling(line, image, volume):
    return (
        (ops.MaxPool(3, 2, "same")(image), ops.MaxPool((2, 3), 2)(image), ops.AvgPool(3, 2, "same")(image)),
        (ops.max_pool2d(image, 3, 2, 1), ops.max_pool2d(image, 2, 2, 1, ceil_mode=True), ops.max_pool3d(volume, 2)),
        (ops.max_pool2d(image, 2, 1, 0, 2), ops.avg_pool2d(image, 3, 2, 1), ops.avg_pool2d(image, 3, 2, 1, True)),
        (ops.avg_pool2d(image, 3, 2, 1, True, False), ops.avg_pool1d(line, 2, 2), ops.avg_pool3d(volume, 2, 2)),
        (ops.adaptive_avg_pool2d(image, 1), ops.adaptive_avg_pool2d(image, (3, 5)), ops.MaxPool3D(2, 2)(volume)),
        (ops.adaptive_max_pool2d(image, (1, 5)), ops.adaptive_max_pool2d(image, 3)),
        (ops.adaptive_avg_pool3d(volume, (2, 3, 1)), ops.adaptive_max_pool3d(volume, (2, 3, 4))),
    )


def window_edges(image, volume):
    return (
        (ops.AvgPool3D(3, 2, "same")(volume), ops.AvgPool3D(3, 2, "same", count_include_pad=False)(volume)),
        (ops.avg_pool2d(image, 2, 3, 1, True), ops.avg_pool2d(image, 3, 2, 1, True, divisor_override=5)),
        (ops.MaxPool3D(3, 2, "same")(volume), ops.MaxPool3D(2, 3, "pad", 1, ceil_mode=True)(volume)),
        (ops.max_pool2d(image, 2, 3, 1, ceil_mode=True), ops.max_pool3d(volume, 2, 3, 1, ceil_mode=True)),
        (ops.max_pool2d(image, 3, 2, 1, 1, True, True), ops.max_pool3d(volume, 2, return_indices=True)),
        (ops.pad(image, (1, 2, 3, 0), "circular"), ops.ResizeNearestNeighbor((9, 4), True)(image)),
        ops.pad(image, (-1, 2, 3, -2), "circular"),
        ops.Conv2DTranspose(4, (3, 2), "pad", 1, stride=2, dilation=2)(image, WEIGHT.swapaxes(0, 1), (2, 6, 16, 20)),
        ops.Conv2DTranspose(4, (3, 2), "same", stride=3)(image, WEIGHT.swapaxes(0, 1), (2, 6, 20, 30)),
    )


def resizing(line, image, volume):
    return (
        (ops.interpolate(image, (14, 20)), ops.interpolate(image, (5, 13)), ops.interpolate(line, 4)),
        (ops.interpolate(image, (9, 4), mode="bilinear"), ops.interpolate(line, 20, mode="linear")),
        ops.interpolate(image, (9, 15), mode="bilinear", align_corners=True),
        ops.interpolate(image, (9, 15), mode="bicubic"),
        ops.interpolate(image, (9, 15), mode="bicubic", align_corners=True),
        (ops.interpolate(volume, scale_factor=2.0), ops.interpolate(volume, (3, 8, 9), mode="trilinear")),
        (ops.ResizeNearestNeighbor((9, 4))(image), ops.ResizeBilinearV2()(image, (9, 15))),
        ops.unfold(image, (2, 3), padding=1, stride=2),
        (ops.affine_grid(line[:, :2, :3], (2, 1, 4, 5)), ops.affine_grid(line[:, :2, :3], (2, 1, 4, 5), True)),
    )


def late(y, image, grid, whole, index):
    """Opset 11 has no form for these."""
    return (
        (ops.grid_sample(image, grid), ops.grid_sample(image, grid, "nearest", "border", True)),
        (whole**2, whole & 6, ops.tensor_scatter_add(y, index, y[0, :2]), ops.tensor_scatter_max(y, index, y[0, :2])),
        ops.unsorted_segment_sum(y[:2], index[0], 3),
    )


class Layers(nn.Cell):
    def __init__(self):
        super().__init__()
        self.on_line = nn.CellList(
            [
                nn.Conv1d(4, 6, 3, 2, "pad", 1, has_bias=True),
                nn.Conv1dTranspose(4, 3, 3, 2, "pad", 1),
                nn.BatchNorm1d(4),
                nn.MaxPool1d(2, 2),
                nn.Dense(9, 5),
            ]
        )
        self.on_image = nn.CellList(
            [
                nn.Conv2d(4, 6, (3, 2), 2, "same", has_bias=True),
                nn.Conv2d(4, 6, 2, 1, "same", dilation=3),
                nn.Conv2d(4, 6, 3, (1, 2), "pad", (0, 1, 2, 3), group=2),
                nn.Conv2dTranspose(4, 6, 3, 2, "same"),
                nn.Conv2dTranspose(4, 6, 3, 2, "pad", 1, output_padding=1),
                nn.Conv2dTranspose(4, 6, (2, 4), 3, "valid"),
                nn.Conv2dTranspose(4, 6, 3, 2, group=2),
                nn.BatchNorm2d(4),
                nn.Dropout(p=0.5),
            ]
        )
        self.on_volume = nn.CellList(
            [
                nn.Conv3d(4, 3, 2, 2, "pad", 1),
                nn.Conv3d(4, 3, 3, 2, has_bias=True),
                nn.Conv3dTranspose(4, 3, 3, 2, "pad", 1, output_padding=1),
                nn.Conv3dTranspose(4, 3, 3, 2),
            ]
        )
        self.table = nn.Embedding(5, 3)
        self.lstm = nn.LSTM(4, 5, batch_first=True, bidirectional=True)

    def construct(self, x, line, image, volume, index):
        return (
            [layer(line) for layer in self.on_line],
            [layer(image) for layer in self.on_image],
            [layer(volume) for layer in self.on_volume],
            self.table(index),
            self.lstm(x),
        )


def without_cpu_kernels(x, image):
    """MindSpore exports these, and cannot run them on a CPU."""
    f = mint.nn.functional
    return (
        (f.conv2d(image, WEIGHT, BIAS, 2, (1, 0)), f.batch_norm(image, SHIFT, SCALE * SCALE, SCALE, SHIFT)),
        (f.layer_norm(x, (4,), SCALE, SHIFT), f.max_pool2d(image, 3, 2, 1), f.avg_pool2d(image, 3, 2, 1)),
        (f.adaptive_avg_pool2d(image, (3, 5)), mint.stack([x, x * 2], 1), f.gelu(x), f.leaky_relu(x, 0.1)),
        (ops.roll(x, 1, 2), mint.argmax(x), mint.cumsum(x, 1), mint.topk(x, 2, 1, False)[0], mint.var(x, 1)),
        (f.conv_transpose2d(image, WEIGHT.swapaxes(0, 1), BIAS, 2, 1), f.softplus(x), f.elu(x), f.log_softmax(x, 1)),
        (f.interpolate(image, (14, 5)), f.interpolate(image, (9, 4), mode="bilinear"), mint.narrow(x, 2, 1, 2)),
        (f.pad(image, (1, 2), value=3), f.pad(image, (1, 2, 3, 0), "reflect"), mint.repeat_interleave(x, 2, 1)),
        (f.unfold(image, 2, 2, 1, 3), ops.rms_norm(x, SCALE)[0], mint.argsort(x, 1), x.new_ones((2, 5))),
    )


def with_cpu_kernels(x, image):
    """What `without_cpu_kernels` means."""
    transposed = ops.Conv2DTranspose(4, (3, 2), "pad", 1, stride=2)(image, WEIGHT.swapaxes(0, 1), (2, 6, 13, 18))
    return (
        (ops.conv2d(image, WEIGHT, BIAS, 2, "pad", (1, 0)), ops.batch_norm(image, SHIFT, SCALE * SCALE, SCALE, SHIFT)),
        (
            ops.LayerNorm(-1, -1, 1e-5)(x, SCALE, SHIFT)[0],
            ops.max_pool2d(image, 3, 2, 1),
            ops.avg_pool2d(image, 3, 2, 1),
        ),
        (ops.adaptive_avg_pool2d(image, (3, 5)), ops.stack([x, x * 2], 1), ops.gelu(x), ops.leaky_relu(x, 0.1)),
        (ops.cat([x[..., 3:], x[..., :3]], 2), ops.argmax(x), ops.cumsum(x, 1), ops.sort(x, 1)[0][:, :2]),
        (ops.var(x, 1, 1), transposed + BIAS.view(6, 1, 1), ops.softplus(x), ops.elu(x), ops.log_softmax(x, 1)),
        (ops.interpolate(image, (14, 5)), ops.interpolate(image, (9, 4), mode="bilinear"), x[..., 1:3]),
        (ops.pad(image, (1, 2), value=3), ops.pad(image, (1, 2, 3, 0), "reflect"), ops.repeat_interleave(x, 2, 1)),
        (ops.unfold(image, 2, 2, 1, 3), x * ops.rsqrt((x * x).mean(-1, True) + 1e-6) * SCALE),
        (ops.argsort(x, 1).astype(ms.int64), ops.ones((2, 5))),
    )
