"""Normalization that can keep running statistics: over a batch, or over each instance."""

from typing import Any

import mindspore as ms
from mindspore import Tensor, nn, ops

from ..core.facts import is_empty, is_float, rare, reads, surely
from ..core.kinds import DeviceLike, DType
from ..core.registry import native, rule
from ..core.writes import copy_of, write
from .layer_base import Layer, lists_weights, new_weight, refill, strict_bool, weight_dtype
from .layer_norms import group_norm, scale_and_shift
from .sizes import along_channels, batched_like, with_batch_axis


def _moments(input: Tensor, axes: tuple[int, ...]) -> tuple[Tensor, Tensor]:
    mean = ops.mean(input, axes, True)
    return mean, ops.mean(ops.square(input - mean), axes, True)


def track_statistic(running: Tensor | None, observed: Tensor, momentum: float) -> None:
    if running is not None:
        write(running, ops.stop_gradient(running * (1 - momentum) + observed.reshape(-1) * momentum))


def _column(values: Tensor | None, input: Tensor) -> Tensor | None:
    return None if values is None else along_channels(values, input)


@rule("torch.nn.functional.batch_norm")
def batch_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    if is_empty(input):
        return copy_of(input)
    channels = input.shape[1]
    count = input.size // channels
    if training and count == 1:
        raise ValueError(f"training needs more than one value for each channel, but the shape is {input.shape}")
    if not training and (running_mean is None or running_var is None):
        raise RuntimeError("batch_norm needs running statistics when it is not training")
    planes = input if input.ndim == 4 else input.reshape(input.shape[0], channels, -1, 1)
    if input.dtype != ms.float32 or not 0 < eps <= 1 or not 0 <= momentum <= 1:
        if training:
            mean, variance = _moments(planes, (0, 2, 3))
            track_statistic(running_mean, mean, momentum)
            track_statistic(running_var, variance * (count / (count - 1)), momentum)
        else:
            mean, variance = _column(running_mean, planes), _column(running_var, planes)
        standard = (planes - mean) / ops.sqrt(variance + eps)
        output = scale_and_shift(standard, _column(weight, planes), _column(bias, planes)).astype(input.dtype)
    else:
        output = ops.batch_norm(
            planes,
            ops.zeros(channels, ms.float32) if running_mean is None else running_mean,
            ops.ones(channels, ms.float32) if running_var is None else running_var,
            ops.ones(channels, ms.float32) if weight is None else weight,
            ops.zeros(channels, ms.float32) if bias is None else bias,
            bool(training),
            float(momentum),
            float(eps),
        )
    return output if input.ndim == 4 else output.reshape(input.shape)


@rule("torch.batch_norm")
def torch_batch_norm(
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    training: bool,
    momentum: float,
    eps: float,
    cudnn_enabled: bool,
) -> Tensor:
    return batch_norm(input, running_mean, running_var, weight, bias, training, momentum, eps)


@rule("torch.nn.functional.instance_norm")
def instance_norm(
    input: Tensor,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    use_input_stats: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    if not use_input_stats:
        return batch_norm(input, running_mean, running_var, weight, bias, False, momentum, eps)
    if running_mean is not None or running_var is not None:
        rows = input.reshape(input.shape[0], input.shape[1], -1)
        mean, variance = _moments(rows, (2,))
        track_statistic(running_mean, ops.mean(mean, 0), momentum)
        track_statistic(running_var, ops.mean(variance, 0) * (rows.shape[2] / (rows.shape[2] - 1)), momentum)
    return group_norm(input, input.shape[1], weight, bias, eps)


@rule("torch.instance_norm")
def torch_instance_norm(
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    use_input_stats: bool,
    momentum: float,
    eps: float,
    cudnn_enabled: bool,
) -> Tensor:
    return instance_norm(input, running_mean, running_var, weight, bias, use_input_stats, momentum, eps)


@rule("torch.nn._NormBase")
class NormBase(Layer):
    _input_ranks: tuple[int, ...] = ()

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        device: DeviceLike = None,
        dtype: DType = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__()
        self.num_features = num_features
        self.eps = eps
        self.momentum = momentum
        self.affine = affine
        self.track_running_stats = track_running_stats
        self.weight = new_weight("weight", (num_features,), dtype, affine)
        self.bias = new_weight("bias", (num_features,), dtype, affine and bias)
        tracks, dtype = track_running_stats, weight_dtype(dtype)
        self.register_buffer("running_mean", ops.zeros(int(num_features), dtype) if tracks else None)
        self.register_buffer("running_var", ops.ones(int(num_features), dtype) if tracks else None)
        self.register_buffer("num_batches_tracked", Tensor(0, ms.int64) if tracks else None)
        self.reset_parameters()

    def reset_running_stats(self) -> None:
        refill(self.running_mean, "zeros")
        refill(self.running_var, "ones")
        if self.num_batches_tracked is not None:
            write(self.num_batches_tracked, Tensor(0, ms.int64))

    def reset_parameters(self) -> None:
        self.reset_running_stats()
        if self.affine:
            refill(self.weight, "ones")
            refill(self.bias, "zeros")

    def _check_input_dim(self, input: Tensor) -> None:
        if not self._input_ranks:
            raise NotImplementedError(f"{type(self).__name__} must define _check_input_dim")
        if input.ndim not in self._input_ranks:
            raise ValueError(f"expected an input whose rank is in {self._input_ranks}, but got shape {input.shape}")


@rule("torch.nn._BatchNorm")
class BatchNormNd(NormBase):
    def construct(self, input: Tensor) -> Tensor:
        self._check_input_dim(input)
        momentum = 0.0 if self.momentum is None else self.momentum
        if self.training and self.track_running_stats and self.num_batches_tracked is not None:
            write(self.num_batches_tracked, self.num_batches_tracked + 1)
            if self.momentum is None:
                momentum = 1 / float(self.num_batches_tracked)
        if self.training and not self.track_running_stats:
            return batch_norm(input, None, None, self.weight, self.bias, True, momentum, self.eps)
        from_batch = self.training or self.running_mean is None
        return batch_norm(
            input, self.running_mean, self.running_var, self.weight, self.bias, from_batch, momentum, self.eps
        )


def _has_native_batch_norm(eps: float, momentum: Any, affine: bool, track_running_stats: bool) -> bool:
    # Without `affine`, MindSpore's layer still has the two weights, as constants.
    if not surely(affine) and (lists_weights() or reads("weight", "bias")):
        return False
    if not track_running_stats or rare(momentum is None or not is_float(eps)):
        return False
    return surely(0 <= momentum <= 1) or not rare(not is_float(momentum) or momentum < 0 or momentum > 1)


@rule("torch.nn.BatchNorm1d")
class BatchNorm1d(BatchNormNd):
    _input_ranks = (2, 3)

    @native(
        keeps="num_features eps", renames="weight=gamma bias=beta running_mean=moving_mean running_var=moving_variance"
    )
    def native_layer(
        num_features: int, eps: float, momentum: Any, affine: bool, track_running_stats: bool
    ) -> nn.Cell | None:
        if not _has_native_batch_norm(eps, momentum, affine, track_running_stats):
            return None
        return nn.BatchNorm1d(num_features, eps=eps, momentum=1 - momentum, affine=strict_bool(affine)).set_train()


@rule("torch.nn.BatchNorm2d")
class BatchNorm2d(BatchNormNd):
    _input_ranks = (4,)

    @native(
        keeps="num_features eps", renames="weight=gamma bias=beta running_mean=moving_mean running_var=moving_variance"
    )
    def native_layer(
        num_features: int, eps: float, momentum: Any, affine: bool, track_running_stats: bool
    ) -> nn.Cell | None:
        if not _has_native_batch_norm(eps, momentum, affine, track_running_stats):
            return None
        return nn.BatchNorm2d(num_features, eps=eps, momentum=1 - momentum, affine=strict_bool(affine)).set_train()


@rule("torch.nn.BatchNorm3d")
class BatchNorm3d(BatchNormNd):
    _input_ranks = (5,)

    # MindSpore's layer keeps everything in a BatchNorm2d of its own.
    @native(has_cells=True)
    def native_layer(
        num_features: int, eps: float, momentum: Any, affine: bool, track_running_stats: bool
    ) -> nn.Cell | None:
        if not _has_native_batch_norm(eps, momentum, affine, track_running_stats):
            return None
        return nn.BatchNorm3d(num_features, eps=eps, momentum=1 - momentum, affine=strict_bool(affine)).set_train()


@rule("torch.nn.SyncBatchNorm")
class SyncBatchNorm(BatchNormNd):
    """In one process there is nothing to synchronize. It refuses to train in a larger group."""

    _input_ranks = (2, 3, 4, 5, 6, 7)

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        process_group: Any = None,
        device: DeviceLike = None,
        dtype: DType = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__(num_features, eps, momentum, affine, track_running_stats, device, dtype, bias=bias)
        self.process_group = process_group

    def construct(self, input: Tensor) -> Tensor:
        if self.training:
            _require_one_process()
        return super(SyncBatchNorm, self).construct(input)  # noqa: UP008 (a graph would loop in a subclass)

    @classmethod
    def convert_sync_batchnorm(cls, module: nn.Cell, process_group: Any = None) -> nn.Cell:
        _require_one_process()
        return module


def _require_one_process() -> None:
    from ..training.process_group import require_one_process  # that package imports this file

    require_one_process("SyncBatchNorm")


@rule("torch.nn._InstanceNorm")
class InstanceNormNd(NormBase):
    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = False,
        track_running_stats: bool = False,
        device: DeviceLike = None,
        dtype: DType = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__(num_features, eps, momentum, affine, track_running_stats, device, dtype, bias=bias)

    def _get_no_batch_dim(self) -> int:
        return self._input_ranks[0]

    def construct(self, input: Tensor) -> Tensor:
        self._check_input_dim(input)
        batch = with_batch_axis(input, self._get_no_batch_dim() - 1)
        from_input = self.training or not self.track_running_stats
        momentum = 0.0 if self.momentum is None else self.momentum
        output = instance_norm(
            batch, self.running_mean, self.running_var, self.weight, self.bias, from_input, momentum, self.eps
        )
        return batched_like(output, input)


@rule("torch.nn.InstanceNorm1d")
class InstanceNorm1d(InstanceNormNd):
    _input_ranks = (2, 3)


@rule("torch.nn.InstanceNorm2d")
class InstanceNorm2d(InstanceNormNd):
    _input_ranks = (3, 4)


@rule("torch.nn.InstanceNorm3d")
class InstanceNorm3d(InstanceNormNd):
    _input_ranks = (4, 5)
