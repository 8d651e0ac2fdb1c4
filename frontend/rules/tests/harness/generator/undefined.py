"""What PyTorch leaves open in a call's result, which is therefore not compared."""

import re
from typing import Any

import numpy as np

from ..observation import Values
from .calls import WHOLE, Call, Code, Operand, leaves, operands
from .mutations import traits

# Memory that was never written, or factors whose signs or order are free.
_ANY_VALUES = {"empty", "empty_like", "new_empty", "new", "resize", "resize_as", "svd", "eigh", "qr", "eig", "eigvals"}
_ANY_AMONG_TIES = {"topk", "kthvalue", "median", "nanmedian", "mode", "quantile", "nanquantile"}
_ANY_AMONG_WRITES = {"scatter", "index_copy", "index_put", "put", "max_unpool1d", "max_unpool2d", "max_unpool3d"}
_NEEDS_ORDER = {"searchsorted": 0, "bucketize": 1}
_MATRICES = {
    "inverse", "inv", "det", "slogdet", "logdet", "solve", "solve_triangular", "triangular_solve", "cholesky",
    "cholesky_solve", "cholesky_inverse", "pinv", "pinverse", "matrix_rank", "matrix_power", "matrix_exp", "svdvals",
    "eigvalsh", "lstsq", "eig", "eigvals", "lu", "lu_factor", "lu_solve",
}  # fmt: skip
_TO_WHOLE = dict.fromkeys(("long", "int", "short"), "int64") | dict.fromkeys(("byte", "char"), "uint8")
_TO_WHOLE |= dict.fromkeys(("type_as", "to", "type", "copy", "fill", "new_tensor"), "")
# Whether a weight of zero meets a NaN or an infinity depends on the algorithm.
_WEIGHTED_SUMS = re.compile(
    "conv|interpolate|upsampl|grid|fft|bilinear|attention|transformer|cdist|einsum", re.IGNORECASE
)
# PyTorch's gradients cover the half of a factor that is not read, and take 2 ** -1 for 0.
_NO_GRADIENT = {"cholesky_solve", "cholesky_inverse", "ldexp"}
_NOT_FINITE = {"nans", "infs"}
_WRITE = "e = {}; e["


def _name(call: Call) -> str:
    return call.name.removesuffix("_").lower().replace("maxunpool", "max_unpool")


def _is_loose(operand: Operand) -> bool:
    """Whether it holds generated integers, which can repeat and come in any order."""
    return operand.dtype in ("int64", "int32") and operand.exact is None and bool(operand.shape)


def _casts_out_of_range(call: Call) -> bool:
    """C++ does not define the cast of a float that the integer type cannot hold."""
    name, found = _name(call), traits(call)
    dtypes = {leaf.removeprefix("torch.") for leaf in leaves(call) if isinstance(leaf, Code)}
    if name in _TO_WHOLE or call.api.startswith(_WRITE):
        dtypes |= found | {_TO_WHOLE.get(name, "")}
    has_floats = any(type(leaf) is float or getattr(leaf, "dtype", "bool") not in WHOLE for leaf in leaves(call))
    return has_floats and ("uint8" in dtypes or bool(dtypes & {"int64", "int32"} and found & _NOT_FINITE))


def is_undefined(call: Call) -> bool:
    name, found, tensors = _name(call), traits(call), operands(call)
    if not tensors:
        return _casts_out_of_range(call)
    if name in _ANY_AMONG_WRITES or call.api.startswith(_WRITE):
        if any(map(_is_loose, tensors[1:])):
            return True
    elif name in _NEEDS_ORDER:
        ordered = tensors[_NEEDS_ORDER[name] :][:1]
        return not all(each.maker == "rising" and each.dtype != "bool" for each in ordered) or "sorter" in call.kwargs
    elif name.removesuffix("_ex") in _MATRICES:  # LAPACK promises nothing for these, and ties make a matrix singular
        return bool(found & {*_NOT_FINITE, "tied", "wide"})
    elif re.search("_shift|<<|>>", call.api):  # by a negative count, or by more than the width
        return bool(re.search(r"signed|-\d|ints\(256", str(call)))
    elif call.api.startswith("torchvision."):  # images and boxes are finite, and half precision moves their pixels
        return bool(found & {*_NOT_FINITE, "wide", "tied", "float16"}) or "rising" in call.as_case()
    elif re.search("ctc|multi(label)?_?margin", name):  # with a class out of range, PyTorch reads other memory
        has_few_classes = "ctc" in name and tensors[0].shape[-1:] < [4]
        has_any_class = any(each.dtype in WHOLE and each.exact is None for each in tensors)
        return has_few_classes or has_any_class or bool(found & {"empty", *_NOT_FINITE})
    elif name == "polygamma":  # at a pole, PyTorch's result is rounding error
        return bool(found & {"tied", *WHOLE})
    elif name == "binomial":  # PyTorch never returns from some counts and probabilities
        return any(each.maker != "unit" for each in tensors)
    elif re.search("soft_?margin", name):  # PyTorch's formula overflows
        return "wide" in found
    elif _WEIGHTED_SUMS.search(call.api) and found & _NOT_FINITE:
        return True
    return _casts_out_of_range(call)


def forgiven(call: str, expected: Any, actual: Any) -> Any:
    """`actual`, with PyTorch's value where the order of operations decides: inf or NaN, and a pixel's last bit."""
    if isinstance(expected, Values) and isinstance(actual, Values):
        if expected.array.shape != actual.array.shape or expected.kind != actual.kind:
            return actual
        if actual.array.dtype.kind in "iu" and re.search(r"\bV[FT2]\.", call):
            apart = np.abs(expected.array.astype(np.int64) - actual.array)
            return expected if apart.max(initial=0) <= 1 and apart.sum() <= 1 + apart.size // 50 else actual
        if actual.array.dtype.kind != "f":
            return actual
        return Values(actual.kind, np.where(np.isnan(expected.array) & np.isinf(actual.array), np.nan, actual.array))
    if type(expected) is type(actual) in (list, tuple) and len(expected) == len(actual):
        return type(actual)(forgiven(call, *pair) for pair in zip(expected, actual))
    return actual


def _is_finite(result: Any) -> bool:
    if isinstance(result, Values):
        return bool(np.isfinite(result.array).all())
    return all(map(_is_finite, result)) if isinstance(result, (list, tuple)) else True


def compared(call: Call, result: Any, is_random: bool) -> str:
    """The call as a case, with the flags that leave out the rest."""
    name, found, text, flags = _name(call), traits(call), call.as_case(), []
    may_tie = name in _ANY_AMONG_TIES and bool(found - {"float64", "0-d", "empty", "wide"})
    if may_tie and type(result) is tuple:
        text += "[0]"
    is_unsorted = name == "topk" and not call.kwargs.get("sorted", all(call.args[4:]))
    if is_random or is_unsorted or name in _ANY_VALUES or call.name.endswith("Tensor"):
        flags.append("shape")
    elif may_tie or name in _NO_GRADIENT or "nans" in found or not _is_finite(result):
        flags.append("nograd")
    is_coarse = "float16" in found or "float16" in text or name == "half"
    flags.append(f"tol={'2e-2' if is_coarse else '2e-3' if name in _MATRICES or 'wide' in found else '1e-4'}")
    return f"{text}  #! {' '.join(flags)}"
