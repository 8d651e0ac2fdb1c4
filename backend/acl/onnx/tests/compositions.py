"""Families whose operators ONNX lacks, so that each is made of several. The inputs are those of families.py."""

import itertools

import mindspore as ms
import numpy as np
from families import normal
from mindspore import Tensor, ops

# Both sides of each point where a series changes.
REACH = Tensor([-30.25, -10.5, -3.7, -0.5, -1e-3, 1e-6, 0.3, 1, 1.4616, 2, 5.99, 6.01, 9.99, 10.01, 45, 80], ms.float32)
SPECTRUM = Tensor(normal(3, 4).asnumpy() + 1j * normal(3, 4).asnumpy(), ms.complex64)
POINTS = normal(1, 3, 4, 5, 3) * 1.5
SAMPLINGS = list(itertools.product(("bilinear", "nearest"), ("zeros", "border", "reflection"), (False, True)))
FIBONACCI = Tensor(np.array([1836311903, 1134903170, 0, -12], np.int32))


def special(x):
    zero = x[0, 0, 0] * 0
    reach = REACH + zero
    return (
        (ops.lgamma(reach), ops.digamma(reach), ops.lgamma(zero), ops.lgamma(zero - 2), ops.lgamma(zero + 1e20)),
        (ops.i0(reach), ops.bessel_i0e(reach), ops.bessel_i1(reach), ops.bessel_i1e(reach)),
        (ops.conj(x), ops.real(x)),
    )


def integers(whole):
    count, pair = ops.abs(whole), FIBONACCI + whole[0] * 0
    return (
        (ops.bitwise_left_shift(whole, count), ops.bitwise_right_shift(whole * 99, count)),
        (ops.gcd(whole * 6, whole[::-1] * 4), ops.lcm(whole, whole[::-1]), ops.gcd(pair, pair[::-1][2:3])),
    )


def scans(line, whole):
    ties, edges = ops.round(line), ops.sort(ops.round(line * 2))[0]
    return (
        (ops.cumprod(line, 2), ops.CumProd(True, True)(line, 1), ops.CumProd(True)(line, -1), ops.cumprod(whole, 0)),
        (ops.cummax(ties, 2), ops.cummin(ties, -1), ops.cummax(ties, 1), ops.cummin(whole, 0)),
        (ops.searchsorted(edges[0], ties[0]), ops.searchsorted(edges[0, 0], ties[1, 0], right=True)),
    )


def matrices(image):
    squares = image[:, :, :5, :5] + 3 * ops.eye(5)[::-1]
    singular = squares * ops.arange(5)
    return ops.inverse(squares), ops.det(squares), ops.slogdet(squares), ops.det(singular), ops.inverse(squares[0, 0])


def windows(x, image, volume):
    patches = ops.unfold(image, (2, 3), 2, 1, 3)
    z = x * 1
    z[1:] = x[:1]
    z[0, 1:3] = x[1, :2]
    return (
        (ops.fold(patches, Tensor([7, 10]), (2, 3), 2, 1, 3), z),
        ops.fold(ops.unfold(image, 3), Tensor([7, 10]), 3),
        ops.adaptive_max_pool2d(ops.round(image), (3, 4), True),
        ops.adaptive_max_pool3d(ops.round(volume), (2, 3, 4), True),
        (ops.affine_grid(x, (2, 1, 3, 4, 5)), ops.affine_grid(x, (2, 1, 3, 4, 5), True)),
        [ops.grid_sample(volume, POINTS, mode, padding, corners) for mode, padding, corners in SAMPLINGS],
    )


def parts(numbers):
    return [(ops.real(z), ops.imag(z)) for z in numbers]


def complex_numbers(x, y):
    z, w = ops.Complex()(x, x[::-1]), ops.Complex()(y, y * y)
    return (
        parts((z + w, z - y, z * w, z * 2, z * SPECTRUM, z / w, z / 3, -z, ops.conj(z), ops.exp(z))),
        parts((z.reshape(4, 6), z.swapaxes(0, 2), z[1, ::2], ops.cat([z, z * w], 1), ops.stack([w, -w]))),
        parts((z.sum(1), ops.matmul(z, w.T), x.astype(ms.complex64), ops.where(x > 0, z, w), ops.zeros_like(z))),
        (parts(ops.split(z, 2, 2)), ops.angle(z), ops.ComplexAbs()(z)),
    )


def fourier(x, line):
    z = ops.Complex()(line, line[::-1])
    return (
        parts((ops.fft(line), ops.fft(z, 12), ops.ifft(z, 3, 1), ops.fft(z, None, 0, "ortho"), ops.rfft(line))),
        parts((ops.rfft(x, 6, 1, "forward"), ops.fft2(z), ops.ifft2(z, (3, 10), norm="forward"), ops.rfft2(line))),
        parts((ops.fftn(x), ops.ifftn(z, None, (0, 2)), ops.rfftn(line, (4, 5)), ops.fftshift(z))),
        (ops.irfft(z), ops.irfft(z, 7, 1, "ortho"), ops.irfft(z, 6), ops.irfft(line), ops.irfft2(ops.rfft2(x))),
        (ops.fftshift(line, 2), ops.ifftshift(line), ops.fftfreq(9, 0.5) + line, ops.rfftfreq(7) + x),
    )
