"""The short-time Fourier transform and its inverse. MindSpore's own has no gradient."""

import numpy as np
from mindspore import Tensor, ops

from ..core.compiling import compiling
from ..core.facts import is_complex
from ..core.kinds import AnyDtype, Floats
from ..core.registry import rule
from .axes import slab
from .fourier import fft, irfft, rfft
from .scattering import index_add
from .strides import sliding_windows


def _zero_padded(signal: Tensor, before: int, after: int) -> Tensor:
    left, right = [ops.zeros(signal.shape[:-1] + (count,), signal.dtype) for count in (before, after)]
    return ops.cat([left, signal, right], -1)


def _centred_window(window: Tensor | None, n_fft: int, win_length: int | None, like: Tensor) -> Tensor:
    length = win_length or n_fft
    if window is None:
        window = ops.ones(length, ops.real(like).dtype)
    if window.shape != (length,):
        raise RuntimeError(f"the window must have the shape ({length},), not {window.shape}")
    return _zero_padded(window, (n_fft - length) // 2, (n_fft - length + 1) // 2)


def _padded(signal: Tensor, width: int, mode: str) -> Tensor:
    if mode == "constant":
        return _zero_padded(signal, width, width)
    numpy_mode = {"reflect": "reflect", "replicate": "edge", "circular": "wrap"}[mode]
    return ops.gather(signal, Tensor(np.pad(np.arange(signal.shape[-1]), width, numpy_mode)), -1)


@rule("torch.stft", "Tensor.stft")
def stft(
    input: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    pad_mode: str = "reflect",
    normalized: bool = False,
    onesided: bool | None = None,
    return_complex: bool | None = None,
) -> AnyDtype:
    signal = _padded(input, n_fft // 2, pad_mode) if center else input
    frames = sliding_windows(signal, -1, n_fft, hop_length or n_fft // 4)
    frames = frames * _centred_window(window, n_fft, win_length, input)
    if onesided is None:
        onesided = not is_complex(frames)
    spectrum = (rfft if onesided else fft)(frames, norm="ortho" if normalized else None).mT
    if return_complex or (return_complex is None and is_complex(frames)):
        return spectrum
    return ops.stack([ops.real(spectrum), ops.imag(spectrum)], -1)


def _overlap_add(frames: Tensor, hop: int) -> Tensor:
    count, width = frames.shape[-2:]
    positions = Tensor(np.add.outer(np.arange(count) * hop, np.arange(width)).reshape(-1))
    silence = ops.zeros(frames.shape[:-2] + ((count - 1) * hop + width,), frames.dtype)
    return index_add(silence, -1, positions, frames.flatten(-2))


@rule("torch.istft", "Tensor.istft")
def istft(
    input: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    normalized: bool = False,
    onesided: bool | None = None,
    length: int | None = None,
    return_complex: bool = False,
) -> Floats:
    if return_complex or not is_complex(input):
        raise NotImplementedError("istft takes a complex spectrogram and gives a real signal")
    hop = hop_length or n_fft // 4
    window = _centred_window(window, n_fft, win_length, input)
    half = ops.gather(input.mT, ops.arange(n_fft // 2 + 1), -1)
    frames = irfft(half, n_fft, norm="ortho" if normalized else None) * window
    signal = _overlap_add(frames, hop)
    envelope = _overlap_add((window * window).broadcast_to(frames.shape[-2:]), hop)
    start = n_fft // 2 if center else 0
    wanted = signal.shape[-1] - 2 * start if length is None else length
    count = min(wanted, signal.shape[-1] - start)
    envelope = slab(envelope, 0, start, count)
    if not compiling() and float(envelope.abs().min()) < 1e-11:
        raise RuntimeError("istft: the windows leave some samples uncovered")
    return _zero_padded(slab(signal, signal.ndim - 1, start, count) / envelope, 0, wanted - count)
