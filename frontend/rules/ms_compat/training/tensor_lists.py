"""`torch._foreach_*`: one operation on each tensor of a list, as optimizers use it."""

from collections.abc import Callable, Sequence
from typing import Any

from mindspore import Tensor

from ..core.dispatch import callable_for
from ..core.facts import is_sequence
from ..core.registry import rule

_Tensors = Sequence[Tensor]


def _each(method: str, tensors: _Tensors, *operands: Any, **options: Any) -> tuple[Tensor, ...]:
    """An operand or option is one value for all the tensors, or a list with one for each."""
    if not tensors:
        raise RuntimeError("the list of tensors is empty")
    if any([is_sequence(given) and len(given) != len(tensors) for given in (*operands, *options.values())]):
        raise RuntimeError(f"each list must have {len(tensors)} items, as the first one has")
    operation: Callable[..., Tensor] = callable_for(f"Tensor.{method}")

    def result(place: int) -> Tensor:
        def own(given: Any) -> Any:
            return given[place] if is_sequence(given) else given

        return operation(tensors[place], *map(own, operands), **{key: own(value) for key, value in options.items()})

    return tuple(map(result, range(len(tensors))))


@rule("torch._foreach_add")
def foreach_add(self: _Tensors, other: Any, *, alpha: Any = None) -> tuple[Tensor, ...]:
    return _each("add", self, other, alpha=alpha)


@rule("torch._foreach_add_")
def foreach_add_(self: _Tensors, other: Any, *, alpha: Any = None) -> None:
    _each("add_", self, other, alpha=alpha)


@rule("torch._foreach_sub")
def foreach_sub(self: _Tensors, other: Any, *, alpha: Any = None) -> tuple[Tensor, ...]:
    return _each("sub", self, other, alpha=alpha)


@rule("torch._foreach_sub_")
def foreach_sub_(self: _Tensors, other: Any, *, alpha: Any = None) -> None:
    _each("sub_", self, other, alpha=alpha)


@rule("torch._foreach_mul")
def foreach_mul(self: _Tensors, other: Any) -> tuple[Tensor, ...]:
    return _each("mul", self, other)


@rule("torch._foreach_mul_")
def foreach_mul_(self: _Tensors, other: Any) -> None:
    _each("mul_", self, other)


@rule("torch._foreach_div")
def foreach_div(self: _Tensors, other: Any) -> tuple[Tensor, ...]:
    return _each("div", self, other)


@rule("torch._foreach_div_")
def foreach_div_(self: _Tensors, other: Any) -> None:
    _each("div_", self, other)


@rule("torch._foreach_pow")
def foreach_pow(self: _Tensors, exponent: Any) -> tuple[Tensor, ...]:
    return _each("pow", self, exponent)


@rule("torch._foreach_pow_")
def foreach_pow_(self: _Tensors, exponent: Any) -> None:
    _each("pow_", self, exponent)


@rule("torch._foreach_maximum")
def foreach_maximum(self: _Tensors, other: Any) -> tuple[Tensor, ...]:
    return _each("clamp", self, min=other)


@rule("torch._foreach_maximum_")
def foreach_maximum_(self: _Tensors, other: Any) -> None:
    _each("clamp_", self, min=other)


@rule("torch._foreach_minimum")
def foreach_minimum(self: _Tensors, other: Any) -> tuple[Tensor, ...]:
    return _each("clamp", self, max=other)


@rule("torch._foreach_minimum_")
def foreach_minimum_(self: _Tensors, other: Any) -> None:
    _each("clamp_", self, max=other)


@rule("torch._foreach_lerp")
def foreach_lerp(self: _Tensors, tensors1: _Tensors, weight: Any) -> tuple[Tensor, ...]:
    return _each("lerp", self, tensors1, weight)


@rule("torch._foreach_lerp_")
def foreach_lerp_(self: _Tensors, tensors1: _Tensors, weight: Any) -> None:
    _each("lerp_", self, tensors1, weight)


@rule("torch._foreach_addcmul")
def foreach_addcmul(self: _Tensors, tensor1: _Tensors, tensor2: _Tensors, value: Any = None) -> tuple[Tensor, ...]:
    return _each("addcmul", self, tensor1, tensor2, value=value)


@rule("torch._foreach_addcmul_")
def foreach_addcmul_(self: _Tensors, tensor1: _Tensors, tensor2: _Tensors, value: Any = None) -> None:
    _each("addcmul_", self, tensor1, tensor2, value=value)


@rule("torch._foreach_addcdiv")
def foreach_addcdiv(self: _Tensors, tensor1: _Tensors, tensor2: _Tensors, value: Any = None) -> tuple[Tensor, ...]:
    return _each("addcdiv", self, tensor1, tensor2, value=value)


@rule("torch._foreach_addcdiv_")
def foreach_addcdiv_(self: _Tensors, tensor1: _Tensors, tensor2: _Tensors, value: Any = None) -> None:
    _each("addcdiv_", self, tensor1, tensor2, value=value)


@rule("torch._foreach_neg")
def foreach_neg(self: _Tensors) -> tuple[Tensor, ...]:
    return _each("neg", self)


@rule("torch._foreach_neg_")
def foreach_neg_(self: _Tensors) -> None:
    _each("neg_", self)


@rule("torch._foreach_sqrt")
def foreach_sqrt(self: _Tensors) -> tuple[Tensor, ...]:
    return _each("sqrt", self)


@rule("torch._foreach_sqrt_")
def foreach_sqrt_(self: _Tensors) -> None:
    _each("sqrt_", self)


@rule("torch._foreach_reciprocal")
def foreach_reciprocal(self: _Tensors) -> tuple[Tensor, ...]:
    return _each("reciprocal", self)


@rule("torch._foreach_reciprocal_")
def foreach_reciprocal_(self: _Tensors) -> None:
    _each("reciprocal_", self)


@rule("torch._foreach_norm")
def foreach_norm(self: _Tensors, ord: Any = 2) -> tuple[Tensor, ...]:
    return _each("norm", self, ord)


@rule("torch._foreach_zero_")
def foreach_zero_(self: _Tensors) -> None:
    _each("zero_", self)


@rule("torch._foreach_copy_")
def foreach_copy_(self: _Tensors, src: _Tensors, non_blocking: bool = False) -> None:
    _each("copy_", self, src)
