"""Layers that take their number of inputs from the first call.

Until then their weights are empty. They grow in place, so that an optimizer that already holds them still does.
"""

from typing import Any

from mindspore import Tensor, ops

from ..core.kinds import DeviceLike, DType, Shape
from ..core.registry import rule
from ..core.writes import new_storage, write
from .batch_norms import BatchNorm1d, BatchNorm2d, BatchNorm3d
from .convolution_layers import Conv1d, Conv2d, Conv3d
from .dense_layers import Linear
from .layer_base import Layer


def _grow(weight: Tensor | None, shape: Shape) -> None:
    if weight is not None:
        write(weight, new_storage(ops.zeros(shape, weight.dtype)))


class _Lazy(Layer):
    cls_to_become: Any

    def construct(self, input: Tensor) -> Tensor:
        if type(self).cls_to_become not in type(self).__bases__:
            raise NotImplementedError("a subclass of a lazy layer")
        self.initialize_parameters(input)
        self.reset_parameters()
        self.__class__ = self.cls_to_become
        return self.construct(input)


@rule("torch.nn.LazyLinear")
class LazyLinear(_Lazy, Linear):
    cls_to_become = Linear

    def __init__(self, out_features: int, bias: bool = True, device: DeviceLike = None, dtype: DType = None) -> None:
        super().__init__(0, out_features, bias, device, dtype)

    def initialize_parameters(self, input: Tensor) -> None:
        self.in_features = input.shape[-1]
        _grow(self.weight, (self.out_features, self.in_features))


class _LazyConv(_Lazy):
    def __init__(self, out_channels: int, *args: Any, **kwargs: Any) -> None:
        super().__init__(0, out_channels, *args, **kwargs)  # type: ignore[call-arg]

    def initialize_parameters(self, input: Tensor) -> None:
        self.in_channels = input.shape[-1 - len(self.kernel_size)]
        _grow(self.weight, (self.out_channels, self.in_channels // self.groups, *self.kernel_size))


class _LazyBatchNorm(_Lazy):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(0, *args, **kwargs)  # type: ignore[call-arg]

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
class LazyBatchNorm1d(_LazyBatchNorm, BatchNorm1d):
    cls_to_become = BatchNorm1d


@rule("torch.nn.LazyBatchNorm2d")
class LazyBatchNorm2d(_LazyBatchNorm, BatchNorm2d):
    cls_to_become = BatchNorm2d


@rule("torch.nn.LazyBatchNorm3d")
class LazyBatchNorm3d(_LazyBatchNorm, BatchNorm3d):
    cls_to_become = BatchNorm3d
