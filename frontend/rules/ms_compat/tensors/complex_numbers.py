"""Making complex tensors, and taking them apart."""

import math

import mindspore as ms
from mindspore import Tensor, ops

from ..core.facts import is_complex
from ..core.kinds import Alias, Complexes, Mask, Reals, View
from ..core.registry import attribute, rule
from .arithmetic import atan2
from .promotion import floating


@rule("torch.complex")
def complex_from_parts(real: Tensor, imag: Tensor) -> Complexes:
    return ops.Complex()(real + ops.zeros_like(imag), imag + ops.zeros_like(real))


@rule("torch.polar")
def polar(abs: Tensor, angle: Tensor) -> Complexes:
    return ops.Complex()(abs * ops.cos(angle), abs * ops.sin(angle))


@rule("torch.view_as_complex")
def view_as_complex(input: Tensor) -> Complexes:
    if input.shape[-1] != 2:
        raise ValueError(f"view_as_complex needs a last dimension of 2, not {input.shape[-1]}")
    return ops.Complex()(input[..., 0], input[..., 1])


@rule("torch.view_as_real")
def view_as_real(input: Tensor) -> Reals:
    return ops.stack((ops.real(input), ops.imag(input)), -1)


@rule("torch.real")
@attribute("Tensor.real")
def real(input: Tensor) -> View:
    return ops.real(input) if is_complex(input) else input


@rule("torch.imag")
@attribute("Tensor.imag")
def imag(input: Tensor) -> View:
    return ops.imag(input)


@rule("torch.conj", "Tensor.conj", "torch.conj_physical", "Tensor.conj_physical")
def conj(input: Tensor) -> Alias:
    return ops.conj(input) if is_complex(input) else input


@rule("torch.resolve_conj", "Tensor.resolve_conj", "torch.resolve_neg", "Tensor.resolve_neg")
def resolved(input: Tensor) -> Alias:
    return input


@rule("torch.isreal", "Tensor.isreal")
def isreal(input: Tensor) -> Mask:
    return ops.imag(input) == 0 if is_complex(input) else ops.ones_like(input, dtype=ms.bool_)


@rule("torch.angle", "Tensor.angle")
def angle(input: Tensor) -> Reals:
    if is_complex(input):
        return atan2(ops.imag(input), ops.real(input))
    return (input < 0).astype(floating(input).dtype) * math.pi
