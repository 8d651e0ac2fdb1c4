"""Random tensors, and in-place draws. The distributions are PyTorch's; the numbers drawn are not."""

import math
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, ops

from ..core.facts import is_complex, is_floating, is_int, is_list, is_mask, is_number, is_tensor, rare, reads
from ..core.kinds import DeviceLike, DType, Floats, Indices
from ..core.registry import rule, update
from .creation import shape_argument, tracked
from .dtypes import as_dtype, finfo, iinfo
from .promotion import sizes
from .seeds import Generator, numpy_source

_INT32_LIMIT = 2**31


def _drawn(values: Any, dtype: DType) -> Tensor:
    return Tensor(np.asarray(values)).astype(ms.float32 if dtype is None else as_dtype(dtype))


def _is_complex_dtype(dtype: DType) -> bool:
    return reads("complex64", "cfloat", "complex128", "cdouble") and dtype in (ms.complex64, ms.complex128)


def _complex_draws(draw: Any, shape: Any, generator: Generator | None, dtype: DType, scale: float) -> Tensor:
    part = ms.float32 if dtype == ms.complex64 else ms.float64
    real, imag = draw(shape, generator=generator, dtype=part), draw(shape, generator=generator, dtype=part)
    return ops.Complex()(real * scale, imag * scale)


@rule("torch.rand")
def rand(
    *args: Any,
    size: Any = None,
    generator: Generator | None = None,
    dtype: DType = None,
    layout: Any = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Floats:
    shape = shape_argument(args, size)
    if _is_complex_dtype(dtype):
        return tracked(_complex_draws(rand, shape, generator, dtype, 1.0), requires_grad)
    if generator is not None:
        return tracked(_drawn(numpy_source(generator).random(sizes((shape,)), np.float32), dtype), requires_grad)
    return tracked(ops.rand(shape, dtype=as_dtype(dtype)), requires_grad)


@rule("torch.rand_like")
def rand_like(
    input: Tensor,
    *,
    generator: Generator | None = None,
    dtype: DType = None,
    layout: Any = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    memory_format: Any = None,
) -> Tensor:
    if generator is not None or rare(is_complex(input)) or _is_complex_dtype(dtype):
        return rand(input.shape, generator=generator, dtype=dtype or input.dtype, requires_grad=requires_grad)
    return tracked(ops.rand_like(input, dtype=as_dtype(dtype)), requires_grad)


@rule("torch.randn")
def randn(
    *args: Any,
    size: Any = None,
    generator: Generator | None = None,
    dtype: DType = None,
    layout: Any = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Floats:
    shape = shape_argument(args, size)
    if _is_complex_dtype(dtype):
        return tracked(_complex_draws(randn, shape, generator, dtype, math.sqrt(0.5)), requires_grad)
    if generator is not None:
        return tracked(_drawn(numpy_source(generator).standard_normal(sizes((shape,))), dtype), requires_grad)
    return tracked(ops.randn(shape, dtype=as_dtype(dtype)), requires_grad)


@rule("torch.randn_like")
def randn_like(
    input: Tensor,
    *,
    generator: Generator | None = None,
    dtype: DType = None,
    layout: Any = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    memory_format: Any = None,
) -> Tensor:
    if generator is not None or rare(is_complex(input)) or _is_complex_dtype(dtype):
        return randn(input.shape, generator=generator, dtype=dtype or input.dtype, requires_grad=requires_grad)
    # MindSpore's own is float32 whatever the input.
    if dtype is None and reads("half", "float16", "bfloat16", "double", "float64", "from_numpy"):
        dtype = input.dtype
    return tracked(ops.randn_like(input, dtype=as_dtype(dtype)), requires_grad)


def _integers(low: Any, high: Any, shape: Any, generator: Generator | None, dtype: DType) -> Tensor:
    if generator is not None or rare(not -_INT32_LIMIT < low < high < _INT32_LIMIT):
        return _drawn(numpy_source(generator).integers(int(low), int(high), sizes((shape,))), dtype or ms.int64)
    if (
        rare(is_tensor(low))
        or rare(is_tensor(high))
        or rare(is_list(shape))
        or rare(not all([is_int(each) for each in shape]))
    ):
        low, high, shape = int(low), int(high), sizes((shape,))
    if dtype is None:
        return ops.randint(low, high, shape)
    return ops.randint(low, high, shape).astype(as_dtype(dtype))


@rule("torch.randint")
def randint(
    low: Any = None,
    high: Any = None,
    size: Any = None,
    *,
    generator: Generator | None = None,
    dtype: DType = None,
    layout: Any = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
) -> Indices:
    if size is None:
        return tracked(_integers(0, low, high, generator, dtype), requires_grad)
    if high is None:
        return tracked(_integers(0, low, size, generator, dtype), requires_grad)
    return tracked(_integers(0 if low is None else low, high, size, generator, dtype), requires_grad)


@rule("torch.randint_like")
def randint_like(
    input: Tensor,
    low: Any = None,
    high: Any = None,
    *,
    dtype: DType = None,
    layout: Any = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
) -> Tensor:
    return randint(low, high, input.shape, dtype=input.dtype if dtype is None else dtype, requires_grad=requires_grad)


@rule("torch.randperm")
def randperm(
    n: Any,
    *,
    generator: Generator | None = None,
    dtype: DType = None,
    layout: Any = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
) -> Indices:
    """MindSpore's own gives the same order every time, or else ignores the seed."""
    return _drawn(numpy_source(generator).permutation(int(n)), dtype or ms.int64)


def _spread(noise: Tensor, mean: Any, std: Any) -> Tensor:
    if std is not None:
        noise = noise * std
    if mean is None or is_number(mean) and mean == 0:
        return noise
    return noise + mean


@rule("torch.normal")
def normal(
    mean: Any = 0.0,
    std: Any = 1.0,
    size: Any = None,
    *,
    generator: Generator | None = None,
    dtype: DType = None,
    layout: Any = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
) -> Floats:
    if size is not None:
        return tracked(_spread(randn(size, generator=generator, dtype=dtype), mean, std), requires_grad)
    return ops.stop_gradient(_spread(randn_like(mean + std, generator=generator), mean, std))


@update("Tensor.normal_")
def normal_values(input: Tensor, mean: Any = None, std: Any = None, *, generator: Generator | None = None) -> Tensor:
    return _spread(randn_like(input, generator=generator), mean, std)


@update("Tensor.uniform_")
def uniform_values(input: Tensor, low: Any = None, to: Any = None, *, generator: Generator | None = None) -> Tensor:
    noise = rand_like(input, generator=generator)
    if low is None:
        return _spread(noise, None, to)
    return noise * ((1 if to is None else to) - low) + low


@update("Tensor.bernoulli_")
def bernoulli_values(input: Tensor, p: Any = 0.5, *, generator: Generator | None = None) -> Tensor:
    return (rand(input.shape, generator=generator) < p).astype(input.dtype)


@rule("torch.bernoulli", "Tensor.bernoulli")
def bernoulli(input: Tensor, p: Any = None, *, generator: Generator | None = None) -> Tensor:
    return bernoulli_values(input, input if p is None else p, generator=generator)


def _largest_exact(input: Tensor) -> int:
    if is_floating(input):
        return int(2 / finfo(input.dtype).eps)
    return 1 if is_mask(input) else iinfo(input.dtype).max


@update("Tensor.random_")
def integer_values(input: Tensor, low: Any = None, to: Any = None, *, generator: Generator | None = None) -> Tensor:
    if low is None and to is None:
        return _integers(0, _largest_exact(input) + 1, input.shape, generator, input.dtype)
    return randint(low, to, input.shape, generator=generator, dtype=input.dtype)


@update("Tensor.exponential_")
def exponential_values(input: Tensor, lambd: float = 1.0, *, generator: Generator | None = None) -> Tensor:
    return _drawn(numpy_source(generator).exponential(1 / lambd, input.shape), input.dtype)


@update("Tensor.log_normal_")
def log_normal_values(
    input: Tensor, mean: float = 1.0, std: float = 2.0, *, generator: Generator | None = None
) -> Tensor:
    return ops.exp(normal_values(input, mean, std, generator=generator))


@update("Tensor.geometric_")
def geometric_values(input: Tensor, p: float, *, generator: Generator | None = None) -> Tensor:
    return _drawn(numpy_source(generator).geometric(p, input.shape), input.dtype)


@update("Tensor.cauchy_")
def cauchy_values(
    input: Tensor, median: float = 0.0, sigma: float = 1.0, *, generator: Generator | None = None
) -> Tensor:
    return ops.tan((rand_like(input, generator=generator) - 0.5) * math.pi) * sigma + median


@rule("torch.poisson")
def poisson(input: Tensor, generator: Generator | None = None) -> Tensor:
    return _drawn(numpy_source(generator).poisson(input.asnumpy()), input.dtype)


@rule("torch.binomial")
def binomial(count: Tensor, prob: Tensor, generator: Generator | None = None) -> Tensor:
    return _drawn(numpy_source(generator).binomial(count.long().asnumpy(), prob.asnumpy()), count.dtype)


@rule("torch.multinomial", "Tensor.multinomial")
def multinomial(
    input: Tensor, num_samples: int, replacement: bool = False, *, generator: Generator | None = None
) -> Indices:
    weights = input.double().asnumpy().reshape(-1, input.shape[-1])
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.sum(1).all()):
        raise ValueError("multinomial needs finite weights that are not negative, and not all zero")
    source = numpy_source(generator)
    if replacement:
        chosen = np.array([source.choice(row.size, num_samples, p=row / row.sum()) for row in weights])
    else:
        # Dividing each weight by an exponential draw ranks them as draws without replacement would.
        chosen = np.argsort(-weights / source.exponential(size=weights.shape))[:, :num_samples]
    return _drawn(chosen.reshape(*input.shape[:-1], num_samples), ms.int64)
