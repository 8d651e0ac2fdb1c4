"""Interpolation, and moving elements between channels and space."""

import math
from typing import Any

from mindspore import Tensor, nn, ops

from ..core.facts import is_empty, is_float, is_floating, is_int, is_number, is_sequence, is_tensor, rare, surely
from ..core.kinds import Shape
from ..core.registry import native, rule
from .adaptive_pools import adaptive_avg_pool
from .layer_base import Layer
from .resampling import resample_axis
from .sizes import PerAxis, has_python_ints, per_axis

_LINEAR_MODES = {"linear": 1, "bilinear": 2, "bicubic": 2, "trilinear": 3}


@ops.constexpr(reuse_result=False)
def _scaled(old: Shape, scale_factor: Any, mode: str, by_size: bool) -> tuple[Shape, tuple[Any, ...] | None]:
    """The new size, and the factors if the coordinates follow those rather than the sizes."""
    factors = [float(each) for each in (scale_factor if is_sequence(scale_factor) else [scale_factor] * len(old))]
    if len(factors) != len(old):
        raise ValueError(f"expected {len(old)} scale factors, but got {scale_factor}")
    new = tuple(math.floor(size * factor) for size, factor in zip(old, factors, strict=True))
    if by_size or not any(factor % 1 for factor in factors):
        return new, None
    if mode == "nearest" and len(old) == 2 and sum(new) <= 128:
        # PyTorch's kernel for small images ignores the factor on an axis that keeps or doubles its size.
        return new, tuple(None if new[axis] in (old[axis], 2 * old[axis]) else factors[axis] for axis in range(2))
    return new, tuple(factors)


def _interpolate(
    input: Tensor,
    size: PerAxis,
    scale_factor: Any,
    mode: str,
    align_corners: bool | None,
    recompute: bool | None,
    antialias: bool,
) -> Tensor:
    rank = input.ndim - 2
    if (size is None) == (scale_factor is None):
        raise ValueError("give either size or scale_factor")
    if rank < 1 or (mode not in ("nearest", "nearest-exact", "area") and _LINEAR_MODES.get(mode) != rank):
        raise NotImplementedError(f"'{mode}' interpolation of a tensor of shape {input.shape}")
    if align_corners is not None and mode not in _LINEAR_MODES:
        raise ValueError(f"'{mode}' interpolation takes no align_corners")
    scales = None
    if size is None:
        factor = scale_factor.tolist() if is_tensor(scale_factor) else scale_factor
        size, scales = _scaled(input.shape[2:], factor, mode, bool(recompute) or bool(align_corners))
    size = per_axis(size, rank)
    if is_empty(input):
        return ops.zeros(input.shape[:2] + size, input.dtype)
    if mode == "area":
        return adaptive_avg_pool(rank, input, size)
    if scales is None and not antialias and is_floating(input) and mode in ("nearest", "bilinear", "trilinear"):
        return ops.interpolate(input, size, mode=mode, align_corners=None if mode == "nearest" else bool(align_corners))
    for axis in range(rank):
        scale = None if scales is None else scales[axis]
        input = resample_axis(input, 2 + axis, size[axis], scale, mode, bool(align_corners), antialias)
    return input


def _is_whole(scale_factor: Any) -> bool:
    """Then the output's size says all that the factor does. MindSpore's 2-D operators take only a size."""
    return is_int(scale_factor) or (is_float(scale_factor) and scale_factor % 1 == 0)


def _has_operator(mode: str, align_corners: bool | None) -> bool:
    """MindSpore's cubic weights differ, and so does its linear result of size 1."""
    return mode in ("nearest", "bilinear", "trilinear") and not rare(is_int(align_corners))


@rule("torch.nn.functional.interpolate")
def interpolate(
    input: Tensor,
    size: PerAxis = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Tensor:
    if (
        _has_operator(mode, align_corners)
        and not antialias
        and not is_empty(input)
        and not rare(not is_floating(input))
    ):
        if scale_factor is None and not rare(not has_python_ints(size)):
            return ops.interpolate(input, size=size, mode=mode, align_corners=align_corners)
        # With aligned corners, too, the coordinates follow the sizes alone.
        is_aligned = surely(align_corners is True and not rare(not is_number(scale_factor)))
        if size is None and (is_aligned or _is_whole(scale_factor)):
            return ops.interpolate(
                input,
                scale_factor=float(scale_factor),
                mode=mode,
                align_corners=align_corners,
                recompute_scale_factor=True,
            )
    return _interpolate(input, size, scale_factor, mode, align_corners, recompute_scale_factor, antialias)


@rule("torch.nn.functional.upsample")
def upsample(
    input: Tensor,
    size: PerAxis = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
) -> Tensor:
    return interpolate(input, size, scale_factor, mode, align_corners)


@rule("torch.nn.functional.upsample_nearest")
def upsample_nearest(input: Tensor, size: PerAxis = None, scale_factor: Any = None) -> Tensor:
    return interpolate(input, size, scale_factor)


@rule("torch.nn.functional.upsample_bilinear")
def upsample_bilinear(input: Tensor, size: PerAxis = None, scale_factor: Any = None) -> Tensor:
    return interpolate(input, size, scale_factor, "bilinear", True)


def _native_upsample(size: PerAxis, scale_factor: Any, mode: str, align_corners: bool | None) -> nn.Cell | None:
    if not _has_operator(mode, align_corners):
        return None
    if scale_factor is None and not rare(not has_python_ints(size)):
        return nn.Upsample(size=size, mode=mode, align_corners=align_corners)
    if size is None and _is_whole(scale_factor):
        return nn.Upsample(
            scale_factor=float(scale_factor), mode=mode, align_corners=align_corners, recompute_scale_factor=True
        )
    return None


@rule("torch.nn.Upsample")
class Upsample(Layer):
    def __init__(
        self,
        size: PerAxis = None,
        scale_factor: Any = None,
        mode: str = "nearest",
        align_corners: bool | None = None,
        recompute_scale_factor: bool | None = None,
    ) -> None:
        super().__init__()
        self.size = size
        if isinstance(scale_factor, tuple):
            self.scale_factor: Any = tuple(map(float, scale_factor))
        else:
            self.scale_factor = float(scale_factor) if scale_factor else None
        self.mode = mode
        self.align_corners = align_corners
        self.recompute_scale_factor = recompute_scale_factor

    def construct(self, input: Tensor) -> Tensor:
        return interpolate(
            input, self.size, self.scale_factor, self.mode, self.align_corners, self.recompute_scale_factor
        )

    @native(keeps="size scale_factor mode align_corners")
    def native_layer(size: PerAxis, scale_factor: Any, mode: str, align_corners: bool | None) -> nn.Cell | None:
        return _native_upsample(size, scale_factor, mode, align_corners)


@rule("torch.nn.UpsamplingNearest2d")
class UpsamplingNearest2d(Upsample):
    def __init__(self, size: PerAxis = None, scale_factor: Any = None) -> None:
        super().__init__(size, scale_factor)

    @native()
    def native_layer(size: PerAxis, scale_factor: Any) -> nn.Cell | None:
        return _native_upsample(size, scale_factor, "nearest", None)


@rule("torch.nn.UpsamplingBilinear2d")
class UpsamplingBilinear2d(Upsample):
    def __init__(self, size: PerAxis = None, scale_factor: Any = None) -> None:
        super().__init__(size, scale_factor, "bilinear", True)

    @native()
    def native_layer(size: PerAxis, scale_factor: Any) -> nn.Cell | None:
        return _native_upsample(size, scale_factor, "bilinear", True)


@rule("torch.nn.functional.pixel_shuffle", "torch.pixel_shuffle")
def pixel_shuffle(input: Tensor, upscale_factor: int) -> Tensor:
    return ops.pixel_shuffle(input, upscale_factor)


@rule("torch.nn.functional.pixel_unshuffle", "torch.pixel_unshuffle")
def pixel_unshuffle(input: Tensor, downscale_factor: int) -> Tensor:
    return ops.pixel_unshuffle(input, downscale_factor)


@rule("torch.nn.functional.channel_shuffle", "torch.channel_shuffle")
def channel_shuffle(input: Tensor, groups: int) -> Tensor:
    return ops.gather(input, ops.arange(input.shape[1]).reshape(groups, -1).swapaxes(0, 1).reshape(-1), 1)


@rule("torch.nn.PixelShuffle")
class PixelShuffle(Layer):
    def __init__(self, upscale_factor: int) -> None:
        super().__init__()
        self.upscale_factor = upscale_factor

    def construct(self, input: Tensor) -> Tensor:
        return pixel_shuffle(input, self.upscale_factor)

    @native(keeps="upscale_factor")
    def native_layer(upscale_factor: int) -> nn.Cell | None:
        return nn.PixelShuffle(upscale_factor)


@rule("torch.nn.PixelUnshuffle")
class PixelUnshuffle(Layer):
    def __init__(self, downscale_factor: int) -> None:
        super().__init__()
        self.downscale_factor = downscale_factor

    def construct(self, input: Tensor) -> Tensor:
        return pixel_unshuffle(input, self.downscale_factor)

    @native(keeps="downscale_factor")
    def native_layer(downscale_factor: int) -> nn.Cell | None:
        return nn.PixelUnshuffle(downscale_factor)


@rule("torch.nn.ChannelShuffle")
class ChannelShuffle(Layer):
    def __init__(self, groups: int) -> None:
        super().__init__()
        self.groups = groups

    def construct(self, input: Tensor) -> Tensor:
        return channel_shuffle(input, self.groups)
