"""Discrete Fourier transforms."""

from collections.abc import Sequence
from typing import Any

from mindspore import Tensor, ops

from ..core.facts import is_byte, is_int, is_mask, rare
from ..core.kinds import Complexes, DeviceLike, DType, Floats, Reals
from ..core.registry import rule
from ..tensors.complex_numbers import view_as_complex, view_as_real
from .axes import Dims, as_tuple

_OPPOSITE_NORMS = {None: "forward", "backward": "forward", "forward": "backward", "ortho": "ortho"}


def _several(dim: Dims) -> Dims:
    if dim is None:
        return None
    return _some(as_tuple(dim))


def _some(dim: Any) -> Dims:
    if rare(is_int(dim)):
        return (dim,)
    if rare(dim == () or dim == []):
        raise NotImplementedError("a Fourier transform over no dimensions is not converted")
    return dim


def _signal(input: Tensor) -> Tensor:
    """The kernels take the other integer dtypes."""
    if rare(is_mask(input)) or rare(is_byte(input)):
        return input.float()
    return input


@rule("torch.fft.fft")
def fft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Complexes:
    return ops.fft(_signal(input), n, dim, norm)


@rule("torch.fft.ifft")
def ifft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Complexes:
    return ops.ifft(_signal(input), n, dim, norm)


@rule("torch.fft.rfft")
def rfft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Complexes:
    return ops.rfft(_signal(input), n, dim, norm)


@rule("torch.fft.irfft")
def irfft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Reals:
    return ops.irfft(_signal(input), n, dim, norm)


@rule("torch.fft.hfft")
def hfft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Reals:
    # ops.hfft conjugates its argument in place.
    return ops.irfft(ops.conj(_signal(input)), n, dim, _OPPOSITE_NORMS[norm])


@rule("torch.fft.ihfft")
def ihfft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Complexes:
    # ops.ihfft has the gradient of its conjugate.
    return ops.conj(ops.rfft(_signal(input), n, dim, _OPPOSITE_NORMS[norm]))


@rule("torch.fft.fft2")
def fft2(input: Tensor, s: Sequence[int] | None = None, dim: Dims = (-2, -1), norm: str | None = None) -> Complexes:
    return ops.fft2(_signal(input), s, _some(dim), norm)


@rule("torch.fft.ifft2")
def ifft2(input: Tensor, s: Sequence[int] | None = None, dim: Dims = (-2, -1), norm: str | None = None) -> Complexes:
    return ops.ifft2(_signal(input), s, _some(dim), norm)


@rule("torch.fft.rfft2")
def rfft2(input: Tensor, s: Sequence[int] | None = None, dim: Dims = (-2, -1), norm: str | None = None) -> Complexes:
    return ops.rfft2(_signal(input), s, _some(dim), norm)


@rule("torch.fft.irfft2")
def irfft2(input: Tensor, s: Sequence[int] | None = None, dim: Dims = (-2, -1), norm: str | None = None) -> Reals:
    return irfftn(input, s, dim, norm)


@rule("torch.fft.fftn")
def fftn(input: Tensor, s: Sequence[int] | None = None, dim: Dims = None, norm: str | None = None) -> Complexes:
    return ops.fftn(_signal(input), s, _several(dim), norm)


@rule("torch.fft.ifftn")
def ifftn(input: Tensor, s: Sequence[int] | None = None, dim: Dims = None, norm: str | None = None) -> Complexes:
    return ops.ifftn(_signal(input), s, _several(dim), norm)


@rule("torch.fft.rfftn")
def rfftn(input: Tensor, s: Sequence[int] | None = None, dim: Dims = None, norm: str | None = None) -> Complexes:
    return ops.rfftn(_signal(input), s, _several(dim), norm)


def _axes_and_sizes(input: Tensor, s: Sequence[int] | None, dim: Dims) -> tuple[tuple[int, ...], list[int | None]]:
    axes = tuple(range(-(input.ndim if s is None else len(s)), 0)) if dim is None else as_tuple(dim)
    if s is None:
        return axes, [None] * len(axes)
    return axes, [input.shape[axes[place]] if s[place] == -1 else s[place] for place in range(len(axes))]


@rule("torch.fft.irfftn")
def irfftn(input: Tensor, s: Sequence[int] | None = None, dim: Dims = None, norm: str | None = None) -> Reals:
    """One dimension at a time: MindSpore's own can crash the process."""
    axes, sizes = _axes_and_sizes(input, s, dim)
    for place in range(len(axes) - 1):
        input = ops.ifft(_signal(input), sizes[place], axes[place], norm)
    return ops.irfft(_signal(input), None if s is None or s[-1] == -1 else sizes[-1], axes[-1], norm)


@rule("torch.fft.hfftn")
def hfftn(input: Tensor, s: Sequence[int] | None = None, dim: Dims = None, norm: str | None = None) -> Reals:
    return irfftn(ops.conj(_signal(input)), s, dim, _OPPOSITE_NORMS[norm])


@rule("torch.fft.ihfftn")
def ihfftn(input: Tensor, s: Sequence[int] | None = None, dim: Dims = None, norm: str | None = None) -> Complexes:
    return ops.conj(rfftn(input, s, dim, _OPPOSITE_NORMS[norm]))


@rule("torch.fft.hfft2")
def hfft2(input: Tensor, s: Sequence[int] | None = None, dim: Dims = (-2, -1), norm: str | None = None) -> Reals:
    return hfftn(input, s, dim, norm)


@rule("torch.fft.ihfft2")
def ihfft2(input: Tensor, s: Sequence[int] | None = None, dim: Dims = (-2, -1), norm: str | None = None) -> Complexes:
    return ihfftn(input, s, dim, norm)


@rule("torch.fft.fftshift")
def fftshift(input: Tensor, dim: Dims = None) -> Tensor:
    return ops.fftshift(input, dim)


@rule("torch.fft.ifftshift")
def ifftshift(input: Tensor, dim: Dims = None) -> Tensor:
    return ops.ifftshift(input, dim)


@rule("torch.fft.fftfreq")
def fftfreq(n: int, d: float = 1.0, *, dtype: DType = None, device: DeviceLike = None) -> Floats:
    return ops.fftfreq(n, float(d), dtype)


@rule("torch.fft.rfftfreq")
def rfftfreq(n: int, d: float = 1.0, *, dtype: DType = None, device: DeviceLike = None) -> Floats:
    return ops.rfftfreq(n, float(d), dtype)


# Until PyTorch 1.8, a complex number was a last dimension of 2, and a transform covered the last `signal_ndim` others.
def _signal_axes(signal_ndim: int) -> tuple[int, ...]:
    return tuple(range(-signal_ndim, 0))


@rule("torch.rfft", "Tensor.rfft")
def paired_rfft(input: Tensor, signal_ndim: int, normalized: bool = False, onesided: bool = True) -> Floats:
    transform = rfftn if onesided else fftn
    return view_as_real(transform(input, None, _signal_axes(signal_ndim), "ortho" if normalized else None))


@rule("torch.irfft", "Tensor.irfft")
def paired_irfft(
    input: Tensor,
    signal_ndim: int,
    normalized: bool = False,
    onesided: bool = True,
    signal_sizes: Sequence[int] | None = None,
) -> Floats:
    spectrum = view_as_complex(input)
    sizes = tuple(signal_sizes) if signal_sizes else spectrum.shape[-signal_ndim:]
    if onesided and not signal_sizes:
        sizes = sizes[:-1] + (2 * (sizes[-1] - 1),)
    return irfftn(spectrum, sizes, _signal_axes(signal_ndim), "ortho" if normalized else None)


@rule("torch.ifft", "Tensor.ifft")
def paired_ifft(input: Tensor, signal_ndim: int, normalized: bool = False) -> Floats:
    return view_as_real(ifftn(view_as_complex(input), None, _signal_axes(signal_ndim), "ortho" if normalized else None))
