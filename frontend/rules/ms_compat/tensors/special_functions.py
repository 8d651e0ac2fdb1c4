"""Error, gamma and Bessel functions, and the rest of `torch.special`."""

import math
from typing import Any

import mindspore as ms
from mindspore import Tensor, ops

from ..core.facts import is_floating
from ..core.kinds import Floats
from ..core.registry import rule
from .promotion import floating, in_dtype, promoted
from .transcendental import log1p

_WINITZKI = 0.147
_NEWTON_STEPS = 4
# From here on, this many levels of the continued fraction for erfcx are exact in float64.
_FRACTION_START, _FRACTION_DEPTH = 3.0, 32


@rule("torch.erf", "torch.special.erf")
def erf(input: Tensor) -> Floats:
    return ops.erf(floating(input))


@rule("Tensor.erf")
def erf_method(input: Tensor) -> Floats:
    return floating(input).erf()


@rule("torch.erfc", "Tensor.erfc", "torch.special.erfc")
def erfc(input: Tensor) -> Floats:
    return ops.erfc(floating(input))


@rule("torch.special.erfcx")
def erfcx(input: Tensor) -> Floats:
    input = floating(input)
    is_far, start = input >= _FRACTION_START, in_dtype(_FRACTION_START, input.dtype)
    near, far = ops.where(is_far, start, input), ops.where(is_far, input, start)
    fraction = far
    for level in range(_FRACTION_DEPTH, 0, -1):
        fraction = far + level / 2 / fraction
    scale = in_dtype(1 / math.sqrt(math.pi), input.dtype)
    return ops.where(is_far, scale / fraction, ops.exp(near * near) * ops.erfc(near))


def _inverse_erf(value: Tensor, gap: Tensor) -> Tensor:
    """MindSpore's own is far off near -1 and 1. `gap` is the distance to the nearer of those, with all its digits."""
    is_inside, one = gap > 0, ops.ones_like(value)
    sign = ops.where(value < 0, -one, one)
    size, gap = ops.where(is_inside, value * sign, one / 2), ops.where(is_inside, gap, one / 2)
    # Winitzki's formula is within 0.2%. Newton's last step also gives the gradient.
    logarithm = ops.stop_gradient(ops.log(gap * (1 + size)))
    middle = 2 / (math.pi * _WINITZKI) + logarithm / 2
    root = ops.sqrt((ops.sqrt(middle * middle - logarithm / _WINITZKI) - middle).abs())
    for _ in range(_NEWTON_STEPS):
        root = ops.stop_gradient(root)
        shortfall = ops.where(size < 0.5, size - ops.erf(root), ops.erfc(root) - gap)
        root = root + shortfall * ops.exp(root * root) * in_dtype(math.sqrt(math.pi) / 2, value.dtype)
    return ops.where(is_inside, root * sign, ops.atanh(ops.stop_gradient(value)))


@rule("torch.erfinv", "Tensor.erfinv", "torch.special.erfinv")
def erfinv(input: Tensor) -> Floats:
    input = floating(input)
    return _inverse_erf(input, 1 - input.abs())


@rule("torch.lgamma", "Tensor.lgamma", "torch.special.gammaln")
def lgamma(input: Tensor) -> Floats:
    # Counts are a usual argument here.
    if is_floating(input):
        return ops.lgamma(input)
    return ops.lgamma(input.astype(ms.float32))


@rule("torch.digamma", "Tensor.digamma", "torch.special.digamma", "torch.special.psi")
def digamma(input: Tensor) -> Floats:
    return ops.digamma(floating(input))


@rule("torch.i0", "Tensor.i0", "torch.special.i0")
def i0(input: Tensor) -> Floats:
    return ops.i0(floating(input))


@rule("torch.sinc", "Tensor.sinc", "torch.special.sinc")
def sinc(input: Tensor) -> Floats:
    return ops.sinc(floating(input))


@rule("torch.special.spherical_bessel_j0")
def spherical_bessel_j0(input: Tensor) -> Floats:
    return ops.sinc(ops.stop_gradient(floating(input)) / math.pi)  # PyTorch gives it no gradient


@rule("torch.special.i0e")
def i0e(input: Tensor) -> Floats:
    return ops.bessel_i0e(floating(input))


@rule("torch.special.i1")
def i1(input: Tensor) -> Floats:
    """MindSpore's gradient at zero is twice the true one."""
    input = floating(input)
    return ops.where(input == 0, input / 2, ops.bessel_i1(input))


@rule("torch.special.i1e")
def i1e(input: Tensor) -> Floats:
    return ops.bessel_i1e(floating(input))


@rule("torch.logit", "Tensor.logit", "torch.special.logit")
def logit(input: Tensor, eps: float | None = None) -> Floats:
    # MindSpore's own has a wrong gradient.
    if eps is not None:
        input = input.clamp(eps, 1 - eps)
    return ops.log(input / (1 - floating(input)))


@rule("torch.polygamma", "torch.special.polygamma")
def polygamma(n: int, input: Tensor) -> Floats:
    return ops.polygamma(Tensor(n), floating(input)) if n else digamma(input)


@rule("Tensor.polygamma")
def polygamma_method(input: Tensor, n: int) -> Floats:
    return polygamma(n, input)


def _matched(input: Any, other: Any) -> tuple[Tensor, Tensor]:
    """Floats of one dtype and one shape."""
    input, other = promoted((input, other))
    input, other = floating(input), floating(other)
    return input + ops.zeros_like(other), other + ops.zeros_like(input)


@rule("torch.igamma", "Tensor.igamma", "torch.special.gammainc")
def igamma(input: Tensor, other: Tensor) -> Floats:
    return ops.igamma(*_matched(input, other))


@rule("torch.igammac", "Tensor.igammac", "torch.special.gammaincc")
def igammac(input: Tensor, other: Tensor) -> Floats:
    return ops.igammac(*_matched(input, other))


@rule("torch.special.zeta")
def zeta(input: Any, other: Any) -> Floats:
    input, other = _matched(input, other)
    # The kernel gives NaN at the poles.
    is_pole = ops.logical_and(input > 1, ops.logical_and(other <= 0, other == ops.floor(other)))
    return ops.zeta(input, other).masked_fill(is_pole, math.inf)


@rule("torch.mvlgamma", "Tensor.mvlgamma", "torch.special.multigammaln")
def mvlgamma(input: Tensor, p: int) -> Floats:
    return sum([lgamma(input - step / 2) for step in range(p)]) + p * (p - 1) / 4 * math.log(math.pi)


@rule("torch.special.ndtr")
def ndtr(input: Tensor) -> Floats:
    return ops.erfc(-floating(input) / math.sqrt(2)) / 2


@rule("torch.special.log_ndtr")
def log_ndtr(input: Tensor) -> Floats:
    input = floating(input)
    scaled = input * in_dtype(math.sqrt(0.5), input.dtype)
    is_low, zero = input < -1, ops.zeros_like(input)
    low, high = ops.where(is_low, scaled, zero), ops.where(is_low, zero, scaled)
    return ops.where(is_low, ops.log(erfcx(-low) / 2) - low * low, log1p(-ops.erfc(high) / 2))


@rule("torch.special.ndtri")
def ndtri(input: Tensor) -> Floats:
    input = floating(input)
    return _inverse_erf(2 * input - 1, 2 * ops.where(input < 0.5, input, 1 - input)) * math.sqrt(2)


def _times(factor: Tensor, logarithm: Any, argument: Tensor) -> Tensor:
    """Zero where the factor is, even if the logarithm is not finite there."""
    product = factor * logarithm(argument)
    is_undefined = (factor == 0) & ~ops.isnan(argument) & ~ops.isfinite(product)
    return factor * logarithm(ops.where(is_undefined, 1, argument))


@rule("torch.xlogy", "Tensor.xlogy", "torch.special.xlogy")
def xlogy(input: Any, other: Any) -> Floats:
    input, other = promoted((input, other))
    return _times(floating(input), ops.log, floating(other))


@rule("torch.special.xlog1py")
def xlog1py(input: Any, other: Any) -> Floats:
    input, other = promoted((input, other))
    return _times(floating(input), log1p, floating(other))


@rule("torch.special.entr")
def entr(input: Tensor) -> Floats:
    return ops.where(input < 0, -math.inf, -xlogy(input, input))


@rule("torch.logaddexp", "Tensor.logaddexp")
def logaddexp(input: Tensor, other: Tensor) -> Floats:
    input, other = promoted((input, other))
    is_first = input > other
    high, low = ops.where(is_first, input, other), ops.where(is_first, other, input)
    # Two equal infinities have no difference.
    return high + log1p(ops.exp(ops.where(ops.isinf(high), 0, low - high)))


@rule("torch.logaddexp2", "Tensor.logaddexp2")
def logaddexp2(input: Tensor, other: Tensor) -> Floats:
    return logaddexp(input * math.log(2), other * math.log(2)) / math.log(2)
