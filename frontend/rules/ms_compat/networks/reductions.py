"""How a loss turns its terms into one number."""

from typing import Any

from mindspore import Tensor

from ..core.facts import is_empty, rare, reads
from ..core.registry import rule


@rule("torch.nn._reduction.legacy_get_string", "torch.nn.functional._Reduction.legacy_get_string")
def legacy_get_string(size_average: Any, reduce: Any, emit_warning: bool = True) -> str:
    if reduce is not None and not reduce:
        return "none"
    if size_average is not None and not size_average:
        return "sum"
    return "mean"


def chosen_reduction(size_average: Any, reduce: Any, reduction: str) -> str:
    """The two deprecated flags win over `reduction`."""
    if size_average is not None or reduce is not None:
        return legacy_get_string(size_average, reduce)
    if reads("elementwise_mean") and reduction == "elementwise_mean":
        return "mean"
    return reduction


@rule("torch.nn._reduction.get_enum", "torch.nn.functional._Reduction.get_enum")
def reduction_number(reduction: str) -> int:
    return ("none", "mean", "sum").index(chosen_reduction(None, None, reduction))


@rule("torch.nn._reduction.legacy_get_enum", "torch.nn.functional._Reduction.legacy_get_enum")
def legacy_get_enum(size_average: Any, reduce: Any, emit_warning: bool = True) -> int:
    return reduction_number(legacy_get_string(size_average, reduce))


def reduced_loss(terms: Tensor, reduction: str) -> Tensor:
    if reduction == "none":
        return terms
    if rare(is_empty(terms)):
        return Tensor(float("nan") if reduction == "mean" else 0.0, terms.dtype)
    if reduction == "mean":
        return terms.mean()
    if reduction == "sum":
        return terms.sum()
    raise ValueError(f"'{reduction}' is not a reduction")
