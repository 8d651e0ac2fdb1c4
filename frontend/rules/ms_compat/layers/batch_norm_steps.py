"""The steps of a batch norm, from which projects build one that spans several processes."""

from mindspore import Tensor, ops

from ..core.registry import rule
from .batch_norms import track_statistic
from .layer_norms import scale_and_shift
from .sizes import along_channels


def _channel_sums(input: Tensor) -> Tensor:
    return ops.sum(input, (0,) + tuple(range(2, input.ndim)))


@rule("torch.batch_norm_stats")
def batch_norm_stats(input: Tensor, eps: float) -> tuple[Tensor, Tensor]:
    """Each channel's mean, and the inverse of its standard deviation."""
    count = input.size // input.shape[1]
    mean = _channel_sums(input) / count
    return mean, 1 / ops.sqrt(_channel_sums(ops.square(input - along_channels(mean, input))) / count + eps)


@rule("torch.batch_norm_gather_stats_with_counts")
def batch_norm_gather_stats_with_counts(
    input: Tensor,
    mean: Tensor,
    invstd: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    momentum: float,
    eps: float,
    counts: Tensor,
) -> tuple[Tensor, Tensor]:
    """Merges the results of `batch_norm_stats`, given as one row for each part of the batch."""
    sizes = counts.astype(mean.dtype).reshape(-1, 1)
    total = ops.sum(sizes)
    common = ops.sum(mean * sizes, 0) / total
    squares = ops.sum((1 / ops.square(invstd) - eps + ops.square(mean - common)) * sizes, 0)
    track_statistic(running_mean, common, momentum)
    track_statistic(running_var, squares / (total - 1), momentum)
    return common, 1 / ops.sqrt(squares / total + eps)


@rule("torch.batch_norm_elemt")
def batch_norm_elemt(
    input: Tensor, weight: Tensor | None, bias: Tensor | None, mean: Tensor, invstd: Tensor, eps: float
) -> Tensor:
    scale = along_channels(scale_and_shift(invstd, weight, None), input)
    shift = None if bias is None else along_channels(bias, input)
    return scale_and_shift(input - along_channels(mean, input), scale, shift).astype(input.dtype)


@rule("torch.batch_norm_backward_reduce")
def batch_norm_backward_reduce(
    grad_out: Tensor,
    input: Tensor,
    mean: Tensor,
    invstd: Tensor,
    weight: Tensor | None,
    input_g: bool,
    weight_g: bool,
    bias_g: bool,
) -> tuple[Tensor | None, Tensor | None, Tensor | None, Tensor | None]:
    """The two sums that `batch_norm_backward_elemt` takes, then the gradients of the weight and of the bias."""
    plain = _channel_sums(grad_out)
    centred = _channel_sums(grad_out * (input - along_channels(mean, input)))
    return (
        plain if input_g else None,
        centred if input_g else None,
        centred * invstd if weight_g else None,
        _channel_sums(grad_out) if bias_g else None,
    )


@rule("torch.batch_norm_backward_elemt")
def batch_norm_backward_elemt(
    grad_out: Tensor,
    input: Tensor,
    mean: Tensor,
    invstd: Tensor,
    weight: Tensor | None,
    sum_dy: Tensor,
    sum_dy_xmu: Tensor,
    count: Tensor,
) -> Tensor:
    total = ops.sum(count.astype(mean.dtype))
    slope = along_channels(ops.square(invstd) * sum_dy_xmu / total, input)
    residual = grad_out - along_channels(sum_dy / total, input) - (input - along_channels(mean, input)) * slope
    return (residual * along_channels(scale_and_shift(invstd, weight, None), input)).astype(input.dtype)
