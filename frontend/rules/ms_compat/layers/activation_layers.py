"""Activation functions as layers."""

from mindspore import Tensor, mint, nn

from ..arrays.softmaxes import functional_log_softmax, functional_softmax, softmin
from ..core.facts import is_bool, is_float, is_number, perhaps, rare, reads
from ..core.kinds import DeviceLike, DType
from ..core.registry import native, rule
from .activations import (
    celu,
    elu,
    functional_relu,
    functional_sigmoid,
    functional_tanh,
    gelu,
    glu,
    hardshrink,
    hardsigmoid,
    hardswish,
    hardtanh,
    leaky_relu,
    logsigmoid,
    mish,
    prelu,
    rrelu,
    selu,
    silu,
    softplus,
    softshrink,
    softsign,
    tanhshrink,
    threshold,
)
from .layer_base import Layer, new_weight, refill


@rule("torch.nn.ReLU")
class ReLU(Layer):
    def __init__(self, inplace: bool = False) -> None:
        super().__init__()
        self.inplace = inplace

    def construct(self, input: Tensor) -> Tensor:
        return functional_relu(input)

    @native()
    def native_layer() -> nn.Cell | None:
        return nn.ReLU()


@rule("torch.nn.Hardtanh")
class Hardtanh(Layer):
    def __init__(
        self,
        min_val: float = -1.0,
        max_val: float = 1.0,
        inplace: bool = False,
        min_value: float | None = None,
        max_value: float | None = None,
    ) -> None:
        super().__init__()
        self.min_val = min_val if min_value is None else min_value
        self.max_val = max_val if max_value is None else max_value
        self.inplace = inplace

    def construct(self, input: Tensor) -> Tensor:
        return hardtanh(input, self.min_val, self.max_val)


@rule("torch.nn.ReLU6")
class ReLU6(Hardtanh):
    def __init__(self, inplace: bool = False) -> None:
        super().__init__(0.0, 6.0, inplace)

    @native()
    def native_layer() -> nn.Cell | None:
        return nn.ReLU6()


@rule("torch.nn.PReLU")
class PReLU(Layer):
    def __init__(
        self, num_parameters: int = 1, init: float = 0.25, device: DeviceLike = None, dtype: DType = None
    ) -> None:
        super().__init__()
        self.num_parameters = num_parameters
        self.init = init
        self.weight = new_weight("weight", (num_parameters,), dtype)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        refill(self.weight, float(self.init))

    def construct(self, input: Tensor) -> Tensor:
        return prelu(input, self.weight)

    @native(renames="weight=w")
    def native_layer(num_parameters: int, init: float) -> nn.Cell | None:
        # MindSpore's layer refuses an empty input. A squeeze-and-excitation block makes one from few channels.
        if reads("AdaptiveAvgPool2d") and reads("Linear") and reads("Sigmoid"):
            return None
        if perhaps(not is_float(init)):
            return nn.PReLU(num_parameters, float(init))
        return nn.PReLU(num_parameters, init)


@rule("torch.nn.LeakyReLU")
class LeakyReLU(Layer):
    def __init__(self, negative_slope: float = 0.01, inplace: bool = False) -> None:
        super().__init__()
        self.negative_slope = negative_slope
        self.inplace = inplace

    def construct(self, input: Tensor) -> Tensor:
        return leaky_relu(input, self.negative_slope)

    @native(renames="negative_slope=alpha")
    def native_layer(negative_slope: float) -> nn.Cell | None:
        # At exactly 0 MindSpore's layer has the mean of the two slopes. That shows where weights start at zero, and in
        # the gradient of an input, but not behind a ReLU, a dropout or a mask, which stop that gradient themselves.
        if reads("zeros", "zeros_like", "new_zeros", "zeros_", "zero_", "constant", "constant_", "fill_", "grad"):
            return None
        # It also rounds the slope to float32.
        if reads("double", "float64") or rare(is_bool(negative_slope) or not is_number(negative_slope)):
            return None
        return nn.LeakyReLU(alpha=negative_slope)


@rule("torch.nn.RReLU")
class RReLU(Layer):
    def __init__(self, lower: float = 1.0 / 8, upper: float = 1.0 / 3, inplace: bool = False) -> None:
        super().__init__()
        self.lower = lower
        self.upper = upper
        self.inplace = inplace

    def construct(self, input: Tensor) -> Tensor:
        return rrelu(input, self.lower, self.upper, self.training)


@rule("torch.nn.Threshold")
class Threshold(Layer):
    def __init__(self, threshold: float, value: float, inplace: bool = False) -> None:
        super().__init__()
        self.threshold = threshold
        self.value = value
        self.inplace = inplace

    def construct(self, input: Tensor) -> Tensor:
        return threshold(input, self.threshold, self.value)


@rule("torch.nn.ELU")
class ELU(Layer):
    def __init__(self, alpha: float = 1.0, inplace: bool = False) -> None:
        super().__init__()
        self.alpha = alpha
        self.inplace = inplace

    def construct(self, input: Tensor) -> Tensor:
        return elu(input, self.alpha)

    @native()
    def native_layer(alpha: float) -> nn.Cell | None:
        if alpha != 1:
            return None
        return nn.ELU()


@rule("torch.nn.CELU")
class CELU(Layer):
    def __init__(self, alpha: float = 1.0, inplace: bool = False) -> None:
        super().__init__()
        self.alpha = alpha
        self.inplace = inplace

    def construct(self, input: Tensor) -> Tensor:
        return celu(input, self.alpha)


@rule("torch.nn.SELU")
class SELU(Layer):
    def __init__(self, inplace: bool = False) -> None:
        super().__init__()
        self.inplace = inplace

    def construct(self, input: Tensor) -> Tensor:
        return selu(input)


@rule("torch.nn.GELU")
class GELU(Layer):
    def __init__(self, approximate: str = "none") -> None:
        super().__init__()
        self.approximate = approximate

    def construct(self, input: Tensor) -> Tensor:
        return gelu(input, self.approximate)

    @native()
    def native_layer(approximate: str) -> nn.Cell | None:
        return nn.GELU(approximate=approximate == "tanh")


@rule("torch.nn.SiLU")
class SiLU(Layer):
    def __init__(self, inplace: bool = False) -> None:
        super().__init__()
        self.inplace = inplace

    def construct(self, input: Tensor) -> Tensor:
        return silu(input)

    @native()
    def native_layer() -> nn.Cell | None:
        return nn.SiLU()


@rule("torch.nn.Mish")
class Mish(Layer):
    def __init__(self, inplace: bool = False) -> None:
        super().__init__()
        self.inplace = inplace

    def construct(self, input: Tensor) -> Tensor:
        return mish(input)


@rule("torch.nn.Sigmoid")
class Sigmoid(Layer):
    def construct(self, input: Tensor) -> Tensor:
        return functional_sigmoid(input)

    @native()
    def native_layer() -> nn.Cell | None:
        return nn.Sigmoid()


@rule("torch.nn.Tanh")
class Tanh(Layer):
    def construct(self, input: Tensor) -> Tensor:
        return functional_tanh(input)


@rule("torch.nn.LogSigmoid")
class LogSigmoid(Layer):
    def construct(self, input: Tensor) -> Tensor:
        return logsigmoid(input)


@rule("torch.nn.Softplus")
class Softplus(Layer):
    def __init__(self, beta: float = 1.0, threshold: float = 20.0) -> None:
        super().__init__()
        self.beta = beta
        self.threshold = threshold

    def construct(self, input: Tensor) -> Tensor:
        return softplus(input, self.beta, self.threshold)


@rule("torch.nn.Softsign")
class Softsign(Layer):
    def construct(self, input: Tensor) -> Tensor:
        return softsign(input)

    @native()
    def native_layer() -> nn.Cell | None:
        return nn.Softsign()


@rule("torch.nn.Hardsigmoid")
class Hardsigmoid(Layer):
    def __init__(self, inplace: bool = False) -> None:
        super().__init__()
        self.inplace = inplace

    def construct(self, input: Tensor) -> Tensor:
        return hardsigmoid(input)

    @native()
    def native_layer() -> nn.Cell | None:
        return nn.HSigmoid()


@rule("torch.nn.Hardswish")
class Hardswish(Layer):
    def __init__(self, inplace: bool = False) -> None:
        super().__init__()
        self.inplace = inplace

    def construct(self, input: Tensor) -> Tensor:
        return hardswish(input)

    @native()
    def native_layer() -> nn.Cell | None:
        return nn.HSwish()


@rule("torch.nn.Hardshrink")
class Hardshrink(Layer):
    def __init__(self, lambd: float = 0.5) -> None:
        super().__init__()
        self.lambd = lambd

    def construct(self, input: Tensor) -> Tensor:
        return hardshrink(input, self.lambd)


@rule("torch.nn.Softshrink")
class Softshrink(Layer):
    def __init__(self, lambd: float = 0.5) -> None:
        super().__init__()
        self.lambd = lambd

    def construct(self, input: Tensor) -> Tensor:
        return softshrink(input, self.lambd)


@rule("torch.nn.Tanhshrink")
class Tanhshrink(Layer):
    def construct(self, input: Tensor) -> Tensor:
        return tanhshrink(input)


@rule("torch.nn.GLU")
class GLU(Layer):
    def __init__(self, dim: int = -1) -> None:
        super().__init__()
        self.dim = dim

    def construct(self, input: Tensor) -> Tensor:
        return glu(input, self.dim)

    @native()
    def native_layer(dim: int) -> nn.Cell | None:
        return nn.GLU(dim)


@rule("torch.nn.Softmax")
class Softmax(Layer):
    def __init__(self, dim: int | None = None) -> None:
        super().__init__()
        self.dim = dim

    def construct(self, input: Tensor) -> Tensor:
        return functional_softmax(input, self.dim)

    @native()
    def native_layer(dim: int | None) -> nn.Cell | None:
        # MindSpore's layer stops at a row that is all -inf, which a mask can make.
        if reads("masked_fill", "masked_fill_", "inf"):
            return None
        if rare(dim is None):
            return mint.nn.Softmax()
        return nn.Softmax(axis=dim)


@rule("torch.nn.LogSoftmax")
class LogSoftmax(Layer):
    def __init__(self, dim: int | None = None) -> None:
        super().__init__()
        self.dim = dim

    def construct(self, input: Tensor) -> Tensor:
        return functional_log_softmax(input, self.dim)

    @native()
    def native_layer(dim: int | None) -> nn.Cell | None:
        if rare(dim is None):
            return None
        return nn.LogSoftmax(axis=dim)


@rule("torch.nn.Softmin")
class Softmin(Layer):
    def __init__(self, dim: int | None = None) -> None:
        super().__init__()
        self.dim = dim

    def construct(self, input: Tensor) -> Tensor:
        return softmin(input, self.dim)


@rule("torch.nn.Softmax2d")
class Softmax2d(Layer):
    def construct(self, input: Tensor) -> Tensor:
        return functional_softmax(input, -3)

    @native()
    def native_layer() -> nn.Cell | None:
        return nn.Softmax(axis=-3)
