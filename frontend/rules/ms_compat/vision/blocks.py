"""torchvision's building blocks for networks, with its names for their parts."""

from collections import OrderedDict
from collections.abc import Mapping, Sequence
from typing import Any

import mindspore as ms
from mindspore import Tensor, nn, ops

from ..core.kinds import Floats, View
from ..core.registry import rule
from ..core.writes import write
from ..layers.activation_layers import ReLU, Sigmoid
from ..layers.adaptive_pools import AdaptiveAvgPool2d
from ..layers.batch_norms import BatchNorm2d, BatchNorm3d
from ..layers.convolution_layers import Conv2d, Conv3d
from ..layers.dense_layers import Linear
from ..layers.dropouts import Dropout
from ..layers.layer_base import Layer
from ..layers.pools import max_pool2d
from ..layers.resizing import interpolate
from ..layers.sizes import per_axis
from ..modules.containers import ModuleList, Sequential
from ..modules.initializers import init_kaiming_uniform, init_zeros
from ..modules.module import Module
from ..modules.state import load_own_state


@rule("torchvision.ops.FrozenBatchNorm2d")
class FrozenBatchNorm2d(Layer):
    def __init__(self, num_features: int, eps: float = 1e-05) -> None:
        super().__init__()
        self.eps = eps
        self.register_buffer("weight", ops.ones(int(num_features), ms.float32))
        self.register_buffer("bias", ops.zeros(int(num_features), ms.float32))
        self.register_buffer("running_mean", ops.zeros(int(num_features), ms.float32))
        self.register_buffer("running_var", ops.ones(int(num_features), ms.float32))

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *rest: Any) -> None:
        """Takes the state of an ordinary batch norm too."""
        state_dict.pop(f"{prefix}num_batches_tracked", None)
        load_own_state(self, state_dict, prefix, *rest)

    def construct(self, x: Tensor) -> Floats:
        scale = self.weight * ops.rsqrt(self.running_var + self.eps)
        return x * scale.reshape(1, -1, 1, 1) + (self.bias - self.running_mean * scale).reshape(1, -1, 1, 1)


def _activation(kind: Any, inplace: bool | None) -> nn.Cell:
    return kind() if inplace is None else kind(inplace=inplace)


def _same_padding(kernel_size: Any, dilation: Any) -> Any:
    ranks = [len(each) for each in (kernel_size, dilation) if isinstance(each, Sequence)]
    if not ranks:
        return (kernel_size - 1) // 2 * dilation
    return tuple(map(_same_padding, per_axis(kernel_size, ranks[0]), per_axis(dilation, ranks[0])))


@rule("torchvision.ops.misc.ConvNormActivation")
class ConvNormActivation(Sequential):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any = 3,
        stride: Any = 1,
        padding: Any = None,
        groups: int = 1,
        norm_layer: Any = BatchNorm2d,
        activation_layer: Any = ReLU,
        dilation: Any = 1,
        inplace: bool | None = True,
        bias: bool | None = None,
        conv_layer: Any = Conv2d,
    ) -> None:
        padding = _same_padding(kernel_size, dilation) if padding is None else padding
        options = {"dilation": dilation, "groups": groups, "bias": norm_layer is None if bias is None else bias}
        super().__init__(conv_layer(in_channels, out_channels, kernel_size, stride, padding, **options))
        if norm_layer is not None:
            self.append(norm_layer(out_channels))
        if activation_layer is not None:
            self.append(_activation(activation_layer, inplace))
        self.out_channels = out_channels


@rule("torchvision.ops.Conv2dNormActivation")
class Conv2dNormActivation(ConvNormActivation):
    pass


@rule("torchvision.ops.Conv3dNormActivation")
class Conv3dNormActivation(ConvNormActivation):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any = 3,
        stride: Any = 1,
        padding: Any = None,
        groups: int = 1,
        norm_layer: Any = BatchNorm3d,
        activation_layer: Any = ReLU,
        dilation: Any = 1,
        inplace: bool | None = True,
        bias: bool | None = None,
    ) -> None:
        geometry = (in_channels, out_channels, kernel_size, stride, padding, groups)
        super().__init__(*geometry, norm_layer, activation_layer, dilation, inplace, bias, Conv3d)


@rule("torchvision.ops.SqueezeExcitation")
class SqueezeExcitation(Module):
    def __init__(
        self, input_channels: int, squeeze_channels: int, activation: Any = ReLU, scale_activation: Any = Sigmoid
    ) -> None:
        super().__init__()
        self.avgpool = AdaptiveAvgPool2d(1)
        self.fc1, self.fc2 = Conv2d(input_channels, squeeze_channels, 1), Conv2d(squeeze_channels, input_channels, 1)
        self.activation, self.scale_activation = activation(), scale_activation()

    def _scale(self, input: Tensor) -> Floats:
        return self.scale_activation(self.fc2(self.activation(self.fc1(self.avgpool(input)))))

    def construct(self, input: Tensor) -> Floats:
        return input * self._scale(input)


@rule("torchvision.ops.MLP")
class MLP(Sequential):
    def __init__(
        self,
        in_channels: int,
        hidden_channels: Sequence[int],
        norm_layer: Any = None,
        activation_layer: Any = ReLU,
        inplace: bool | None = None,
        bias: bool = True,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        widths = [in_channels, *hidden_channels]
        for depth in range(1, len(widths)):
            self.append(Linear(widths[depth - 1], widths[depth], bias))
            if depth < len(hidden_channels):
                self.extend([] if norm_layer is None else [norm_layer(widths[depth])])
                self.append(_activation(activation_layer, inplace))
            self.append(Dropout(dropout, bool(inplace)))


@rule("torchvision.ops.Permute")
class Permute(Layer):
    def __init__(self, dims: Sequence[int]) -> None:
        super().__init__()
        self.dims = dims

    def construct(self, x: Tensor) -> View:
        return x.permute(tuple(self.dims))


def _with_pyramid_weights(convolution: Conv2d) -> Conv2d:
    write(convolution.weight, init_kaiming_uniform(convolution.weight, 1))
    if convolution.bias is not None:
        write(convolution.bias, init_zeros(convolution.bias))
    return convolution


@rule("torchvision.ops.feature_pyramid_network.ExtraFPNBlock")
class ExtraFPNBlock(Module):
    """Takes a pyramid's outputs, its inputs and their names, and gives longer lists of outputs and names."""


@rule("torchvision.ops.feature_pyramid_network.LastLevelMaxPool")
class LastLevelMaxPool(ExtraFPNBlock):
    def construct(self, x: list[Tensor], y: list[Tensor], names: list[str]) -> tuple[list[Tensor], list[str]]:
        x.append(max_pool2d(x[-1], 1, 2))
        names.append("pool")
        return x, names


@rule("torchvision.ops.feature_pyramid_network.LastLevelP6P7")
class LastLevelP6P7(ExtraFPNBlock):
    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.p6 = _with_pyramid_weights(Conv2d(in_channels, out_channels, 3, 2, 1))
        self.p7 = _with_pyramid_weights(Conv2d(out_channels, out_channels, 3, 2, 1))
        self.use_P5 = in_channels == out_channels

    def construct(self, p: list[Tensor], c: list[Tensor], names: list[str]) -> tuple[list[Tensor], list[str]]:
        sixth = self.p6(p[-1] if self.use_P5 else c[-1])
        p.extend([sixth, self.p7(ops.relu(sixth))])
        names.extend(["p6", "p7"])
        return p, names


@rule("torchvision.ops.FeaturePyramidNetwork")
class FeaturePyramidNetwork(Module):
    _version = 2

    def __init__(
        self, in_channels_list: Sequence[int], out_channels: int, extra_blocks: Any = None, norm_layer: Any = None
    ) -> None:
        super().__init__()
        if 0 in in_channels_list:
            raise ValueError("each level of a pyramid needs channels")
        if not isinstance(extra_blocks, ExtraFPNBlock | None):
            raise TypeError(f"extra_blocks is an ExtraFPNBlock, not a {type(extra_blocks).__name__}")

        def block(channels: int, kernel_size: int) -> nn.Cell:
            made = Conv2dNormActivation(
                channels, out_channels, kernel_size, norm_layer=norm_layer, activation_layer=None
            )
            _with_pyramid_weights(made[0])
            return made

        self.inner_blocks = ModuleList([block(channels, 1) for channels in in_channels_list])
        self.layer_blocks = ModuleList([block(out_channels, 3) for _ in in_channels_list])
        self.extra_blocks = extra_blocks

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *rest: Any) -> None:
        """In older files, such as the published detectors' weights, a block is a bare convolution."""
        for key in list(state_dict):
            parts = key.removeprefix(prefix).split(".")
            if key.startswith(prefix) and len(parts) == 3 and parts[0] in ("inner_blocks", "layer_blocks"):
                state_dict[f"{prefix}{parts[0]}.{parts[1]}.0.{parts[2]}"] = state_dict.pop(key)
        load_own_state(self, state_dict, prefix, *rest)

    def get_result_from_inner_blocks(self, x: Tensor, idx: int) -> Floats:
        return self.inner_blocks[idx](x)

    def get_result_from_layer_blocks(self, x: Tensor, idx: int) -> Floats:
        return self.layer_blocks[idx](x)

    def construct(self, x: Mapping[str, Tensor]) -> dict[str, Tensor]:
        names, maps = list(x.keys()), list(x.values())
        merged = self.get_result_from_inner_blocks(maps[-1], -1)
        results = [self.get_result_from_layer_blocks(merged, -1)]
        for level in range(len(maps) - 2, -1, -1):
            lateral = self.get_result_from_inner_blocks(maps[level], level)
            merged = lateral + interpolate(merged, lateral.shape[-2:])
            results = [self.get_result_from_layer_blocks(merged, level)] + results
        if self.extra_blocks is not None:
            results, names = self.extra_blocks(results, maps, names)
        # A graph has no OrderedDict.
        levels: dict[str, Tensor] = OrderedDict() if ops.isconstant(merged) else {}
        for place in range(len(names)):
            levels[names[place]] = results[place]
        return levels
