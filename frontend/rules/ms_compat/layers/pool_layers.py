"""Pooling over windows of a fixed size, as layers."""

from typing import Any

from mindspore import Tensor, nn

from ..core.facts import is_bool, is_int, rare
from ..core.kinds import Indices
from ..core.registry import native, rule
from .layer_base import Layer
from .pools import avg_pool, lp_pool, max_pool, max_unpool
from .sizes import PerAxis, is_plain_size, per_axis, single


@rule("torch.nn._MaxPoolNd")
class MaxPoolNd(Layer):
    _rank: int

    def __init__(
        self,
        kernel_size: PerAxis,
        stride: PerAxis = None,
        padding: PerAxis = 0,
        dilation: PerAxis = 1,
        return_indices: bool = False,
        ceil_mode: bool = False,
    ) -> None:
        super().__init__()
        self.kernel_size = kernel_size
        self.stride = kernel_size if stride is None else stride
        self.padding = padding
        self.dilation = dilation
        self.return_indices = return_indices
        self.ceil_mode = ceil_mode

    def construct(self, input: Tensor) -> Tensor | tuple[Tensor, Indices]:
        return max_pool(
            self._rank,
            input,
            self.kernel_size,
            self.stride,
            self.padding,
            self.dilation,
            self.ceil_mode,
            self.return_indices,
        )


@rule("torch.nn.MaxPool1d")
class MaxPool1d(MaxPoolNd):
    _rank = 1

    @native()
    def native_layer(
        kernel_size: PerAxis, stride: PerAxis, padding: PerAxis, dilation: PerAxis, ceil_mode: bool
    ) -> nn.Cell | None:
        if rare(stride is None):
            stride = kernel_size
        if rare(
            not (is_int(kernel_size) and is_int(stride) and is_int(padding) and is_int(dilation) and is_bool(ceil_mode))
        ):
            return None
        return nn.MaxPool1d(
            kernel_size, stride, pad_mode="pad", padding=padding, dilation=dilation, ceil_mode=ceil_mode
        )


def _unusual(kernel_size: PerAxis, stride: PerAxis, padding: PerAxis, ceil_mode: bool) -> bool:
    return rare(
        not (is_plain_size(kernel_size) and is_plain_size(stride) and is_plain_size(padding) and is_bool(ceil_mode))
    )


@rule("torch.nn.MaxPool2d")
class MaxPool2d(MaxPoolNd):
    _rank = 2

    @native()
    def native_layer(
        kernel_size: PerAxis, stride: PerAxis, padding: PerAxis, dilation: PerAxis, ceil_mode: bool
    ) -> nn.Cell | None:
        if rare(stride is None):
            stride = kernel_size
        if _unusual(kernel_size, stride, padding, ceil_mode) or rare(not is_plain_size(dilation)):
            return None
        # Only a shorter spelling: the last line is right in this case too.
        if rare(padding == 0 and dilation == 1 and not ceil_mode):
            return nn.MaxPool2d(kernel_size, stride)
        return nn.MaxPool2d(
            kernel_size, stride, pad_mode="pad", padding=padding, dilation=dilation, ceil_mode=ceil_mode
        )


@rule("torch.nn.MaxPool3d")
class MaxPool3d(MaxPoolNd):
    _rank = 3


@rule("torch.nn._AvgPoolNd")
class AvgPoolNd(Layer):
    _rank: int

    def __init__(
        self,
        kernel_size: PerAxis,
        stride: PerAxis = None,
        padding: PerAxis = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> None:
        super().__init__()
        self.kernel_size = kernel_size
        self.stride = kernel_size if stride is None else stride
        self.padding = padding
        self.ceil_mode = ceil_mode
        self.count_include_pad = count_include_pad
        self.divisor_override = divisor_override

    def construct(self, input: Tensor) -> Tensor:
        return avg_pool(
            self._rank,
            input,
            self.kernel_size,
            self.stride,
            self.padding,
            self.ceil_mode,
            self.count_include_pad,
            self.divisor_override,
        )


@rule("torch.nn.AvgPool1d")
class AvgPool1d(AvgPoolNd):
    _rank = 1

    def __init__(
        self,
        kernel_size: PerAxis,
        stride: PerAxis = None,
        padding: PerAxis = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
    ) -> None:
        stride = kernel_size if stride is None else stride
        super().__init__(single(kernel_size), single(stride), single(padding), ceil_mode, count_include_pad)


@rule("torch.nn.AvgPool2d")
class AvgPool2d(AvgPoolNd):
    _rank = 2

    @native()
    def native_layer(
        kernel_size: PerAxis, stride: PerAxis, padding: PerAxis, ceil_mode: bool, count_include_pad: bool
    ) -> nn.Cell | None:
        if rare(stride is None):
            stride = kernel_size
        if _unusual(kernel_size, stride, padding, ceil_mode) or rare(not is_bool(count_include_pad)):
            return None
        # The last line is right in this case too, but some Ascend chips refuse it.
        if rare(padding == 0 and not ceil_mode):
            return nn.AvgPool2d(kernel_size, stride)
        return nn.AvgPool2d(
            kernel_size,
            stride,
            pad_mode="pad",
            padding=padding,
            ceil_mode=ceil_mode,
            count_include_pad=count_include_pad,
        )


@rule("torch.nn.AvgPool3d")
class AvgPool3d(AvgPoolNd):
    _rank = 3


@rule("torch.nn._LPPoolNd")
class LPPoolNd(Layer):
    _rank: int

    def __init__(self, norm_type: float, kernel_size: PerAxis, stride: PerAxis = None, ceil_mode: bool = False) -> None:
        super().__init__()
        self.norm_type = norm_type
        self.kernel_size = kernel_size
        self.stride = stride
        self.ceil_mode = ceil_mode

    def construct(self, input: Tensor) -> Tensor:
        return lp_pool(self._rank, input, self.norm_type, self.kernel_size, self.stride, self.ceil_mode)


@rule("torch.nn._MaxUnpoolNd")
class MaxUnpoolNd(Layer):
    """Has no arguments of its own, so that a model's subclass can choose them."""


class _MaxUnpool(MaxUnpoolNd):
    _rank: int

    def __init__(self, kernel_size: PerAxis, stride: PerAxis = None, padding: PerAxis = 0) -> None:
        super().__init__()
        self.kernel_size = per_axis(kernel_size, self._rank)
        self.stride = per_axis(kernel_size if stride is None else stride, self._rank)
        self.padding = per_axis(padding, self._rank)

    def construct(self, input: Tensor, indices: Tensor, output_size: Any = None) -> Tensor:
        return max_unpool(self._rank, input, indices, self.kernel_size, self.stride, self.padding, output_size)


@rule("torch.nn.LPPool1d")
class LPPool1d(LPPoolNd):
    _rank = 1


@rule("torch.nn.LPPool2d")
class LPPool2d(LPPoolNd):
    _rank = 2


@rule("torch.nn.LPPool3d")
class LPPool3d(LPPoolNd):
    _rank = 3


@rule("torch.nn.MaxUnpool1d")
class MaxUnpool1d(_MaxUnpool):
    _rank = 1


@rule("torch.nn.MaxUnpool2d")
class MaxUnpool2d(_MaxUnpool):
    _rank = 2


@rule("torch.nn.MaxUnpool3d")
class MaxUnpool3d(_MaxUnpool):
    _rank = 3
