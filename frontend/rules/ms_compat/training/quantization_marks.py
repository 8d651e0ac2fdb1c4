"""The marks that make a model ready for quantization. Until it is quantized, they compute in floating point."""

from collections.abc import Sequence
from typing import Any

from mindspore import Tensor, ops

from ..core.kinds import Alias
from ..core.registry import rule
from ..modules.module import Module


@rule("torch.quantization.QuantStub", "torch.ao.quantization.QuantStub")
class QuantStub(Module):
    def __init__(self, qconfig: Any = None) -> None:
        super().__init__()

    def construct(self, x: Tensor) -> Alias:
        return x


@rule("torch.quantization.DeQuantStub", "torch.ao.quantization.DeQuantStub")
class DeQuantStub(Module):
    def __init__(self, qconfig: Any = None) -> None:
        super().__init__()

    def construct(self, x: Tensor) -> Alias:
        return x


@rule("torch.nn.quantized.DeQuantize", "torch.ao.nn.quantized.DeQuantize")
class DeQuantize(Module):
    def __init__(self) -> None:
        super().__init__()

    def construct(self, Xq: Tensor) -> Alias:
        return Xq.float()


@rule("torch.nn.quantized.FloatFunctional", "torch.ao.nn.quantized.FloatFunctional")
class FloatFunctional(Module):
    def __init__(self) -> None:
        super().__init__()

    def add(self, x: Tensor, y: Tensor | float) -> Tensor:
        return x + y

    def mul(self, x: Tensor, y: Tensor | float) -> Tensor:
        return x * y

    add_scalar = add
    mul_scalar = mul

    def add_relu(self, x: Tensor, y: Tensor) -> Tensor:
        return ops.relu(x + y)

    def cat(self, x: Sequence[Tensor], dim: int = 0) -> Tensor:
        return ops.cat(list(x), dim)

    def matmul(self, x: Tensor, y: Tensor) -> Tensor:
        return ops.matmul(x, y)
