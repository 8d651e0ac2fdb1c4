"""Layers that take their number of inputs from the first call.

Until then their weights are empty. They grow in place, so that an optimizer that already holds them still does.
"""

from typing import Any

from mindspore import Parameter, Tensor, ops

from ..core.kinds import DeviceLike, DType, Shape
from ..core.registry import constant, rule
from ..core.writes import new_storage, write
from .batch_norms import BatchNorm1d, BatchNorm2d, BatchNorm3d, InstanceNorm1d, InstanceNorm2d, InstanceNorm3d
from .convolution_layers import Conv1d, Conv2d, Conv3d, ConvTranspose1d, ConvTranspose2d, ConvTranspose3d
from .dense_layers import Linear
from .layer_base import Layer, new_weight


def _grow(weight: Tensor | None, shape: Shape) -> None:
    if weight is not None:
        write(weight, new_storage(ops.zeros(shape, weight.dtype)))
        weight._compat_lazy = False


@rule("torch.nn.parameter.is_lazy")
def is_lazy(param: Any) -> bool:
    return getattr(param, "_compat_lazy", False)


@rule("torch.nn.UninitializedParameter")
def uninitialized_parameter(requires_grad: bool = True, device: DeviceLike = None, dtype: DType = None) -> Parameter:
    weight = new_weight("Parameter", (0,), dtype)
    weight.requires_grad = requires_grad
    weight._compat_lazy = True
    return weight


class _IsUninitialized(type):
    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, Parameter) and is_lazy(value)


class UninitializedParameter(metaclass=_IsUninitialized):
    """For `isinstance`."""


@constant("torch.nn.UninitializedParameter")
def uninitialized_parameter_class() -> type:
    return UninitializedParameter


@rule("Tensor.materialize")
def materialize(weight: Tensor, shape: Any, device: DeviceLike = None, dtype: DType = None) -> None:
    if dtype is not None and dtype != weight.dtype:
        raise NotImplementedError("materialize cannot change a parameter's dtype: give it to UninitializedParameter")
    _grow(weight, tuple(shape))


class _Lazy(Layer):
    cls_to_become: Any

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(0, *args, **kwargs)  # type: ignore[call-arg]
        for weight in self.get_parameters():
            weight._compat_lazy = True

    def construct(self, input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        if type(self).cls_to_become not in type(self).__bases__:
            raise NotImplementedError("a subclass of a lazy layer")
        self.initialize_parameters(input)
        self.reset_parameters()
        self.__class__ = self.cls_to_become
        return self.construct(input, *args, **kwargs)


@rule("torch.nn.LazyLinear")
class LazyLinear(_Lazy, Linear):
    cls_to_become = Linear

    def __init__(self, out_features: int, bias: bool = True, device: DeviceLike = None, dtype: DType = None) -> None:
        super().__init__(out_features, bias, device, dtype)

    def initialize_parameters(self, input: Tensor) -> None:
        self.in_features = input.shape[-1]
        _grow(self.weight, (self.out_features, self.in_features))
        _grow(self.bias, (self.out_features,))


class _LazyConv(_Lazy):
    def initialize_parameters(self, input: Tensor) -> None:
        self.in_channels = input.shape[-1 - len(self.kernel_size)]
        whole, grouped = (self.in_channels, self.out_channels)[:: 1 if self.transposed else -1]
        _grow(self.weight, (whole, grouped // self.groups, *self.kernel_size))
        _grow(self.bias, (self.out_channels,))


class _LazyNorm(_Lazy):
    def __init__(
        self,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        device: DeviceLike = None,
        dtype: DType = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__(eps, momentum, affine, track_running_stats, device, dtype, bias=bias)

    def initialize_parameters(self, input: Tensor) -> None:
        self.num_features = input.shape[1]
        for weight in (self.weight, self.bias, self.running_mean, self.running_var):
            _grow(weight, (self.num_features,))


@rule("torch.nn.LazyConv1d")
class LazyConv1d(_LazyConv, Conv1d):
    cls_to_become = Conv1d


@rule("torch.nn.LazyConv2d")
class LazyConv2d(_LazyConv, Conv2d):
    cls_to_become = Conv2d


@rule("torch.nn.LazyConv3d")
class LazyConv3d(_LazyConv, Conv3d):
    cls_to_become = Conv3d


@rule("torch.nn.LazyBatchNorm1d")
class LazyBatchNorm1d(_LazyNorm, BatchNorm1d):
    cls_to_become = BatchNorm1d


@rule("torch.nn.LazyBatchNorm2d")
class LazyBatchNorm2d(_LazyNorm, BatchNorm2d):
    cls_to_become = BatchNorm2d


@rule("torch.nn.LazyBatchNorm3d")
class LazyBatchNorm3d(_LazyNorm, BatchNorm3d):
    cls_to_become = BatchNorm3d


@rule("torch.nn.LazyConvTranspose1d")
class LazyConvTranspose1d(_LazyConv, ConvTranspose1d):
    cls_to_become = ConvTranspose1d


@rule("torch.nn.LazyConvTranspose2d")
class LazyConvTranspose2d(_LazyConv, ConvTranspose2d):
    cls_to_become = ConvTranspose2d


@rule("torch.nn.LazyConvTranspose3d")
class LazyConvTranspose3d(_LazyConv, ConvTranspose3d):
    cls_to_become = ConvTranspose3d


@rule("torch.nn.LazyInstanceNorm1d")
class LazyInstanceNorm1d(_LazyNorm, InstanceNorm1d):
    cls_to_become = InstanceNorm1d


@rule("torch.nn.LazyInstanceNorm2d")
class LazyInstanceNorm2d(_LazyNorm, InstanceNorm2d):
    cls_to_become = InstanceNorm2d


@rule("torch.nn.LazyInstanceNorm3d")
class LazyInstanceNorm3d(_LazyNorm, InstanceNorm3d):
    cls_to_become = InstanceNorm3d
