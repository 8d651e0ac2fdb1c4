"""einsum, which MindSpore has no CPU kernel for, as transposes and matrix products."""

import string
from collections.abc import Sequence
from typing import Any

import mindspore as ms
from mindspore import Tensor

from ..core.facts import is_complex, is_floating, is_str, rare, same_dtype
from ..core.registry import rule
from ..core.writes import copy_of
from ..tensors.arithmetic import mul
from ..tensors.promotion import promoted
from .axes import packed, size_product
from .diagonals import diagonal
from .products import matmul, outer
from .reductions import sum

# A dimension's label: the code of its letter, or its negative position among those that "..." covers.
_Labels = tuple[int, ...]


def _labels(term: str, covered: int) -> _Labels:
    before, dots, after = term.partition("...")
    if not set(before + after) <= set(string.ascii_letters):
        raise RuntimeError(f"einsum: {term!r} is not a valid subscript")
    return (*map(ord, before), *range(-covered if dots else 0, 0), *map(ord, after))


@ms.constexpr
def _parse(equation: str, ranks: tuple[int, ...]) -> tuple[tuple[_Labels, ...], _Labels]:
    """The labels of each operand and of the result. Under `jit`, this runs while the graph is compiled."""
    left, arrow, right = equation.replace(" ", "").partition("->")
    terms = left.split(",")
    inputs = tuple(_labels(term, rank - len(term.replace("...", ""))) for term, rank in zip(terms, ranks, strict=False))
    if len(terms) != len(ranks) or tuple(map(len, inputs)) != tuple(ranks):
        raise RuntimeError(f"einsum: {equation!r} does not fit operands of ranks {ranks}")
    used = [label for labels in inputs for label in labels]
    if not arrow:
        return inputs, tuple(sorted({label for label in used if label < 0 or used.count(label) == 1}))
    output = _labels(right, -min([0, *used]))
    if len(set(output)) != len(output) or not set(output) <= set(used):
        raise RuntimeError(f"einsum: the result of {equation!r} has a repeated or unknown subscript")
    return inputs, output


def _among(labels: _Labels, group: _Labels, present: bool = True) -> _Labels:
    return tuple([label for label in labels if (label in group) == present])


def _places(labels: _Labels, wanted: _Labels) -> tuple[int, ...]:
    places: tuple[int, ...] = ()
    for label in wanted:
        places += tuple([place for place in range(len(labels)) if labels[place] == label])
    return places


def _sizes(tensor: Tensor, labels: _Labels, wanted: _Labels) -> tuple[int, ...]:
    return tuple([tensor.shape[place] for place in _places(labels, wanted)])


def _ordered(tensor: Tensor, labels: _Labels, wanted: _Labels) -> Tensor:
    return tensor if labels == wanted else tensor.permute(_places(labels, wanted))


def _without_repeats(tensor: Tensor, labels: _Labels) -> tuple[Tensor, _Labels]:
    for label in labels:
        places = _places(labels, (label,))
        if len(places) > 1:
            first, second = places[0], places[1]
            if tensor.shape[first] != tensor.shape[second]:
                raise RuntimeError("einsum: a repeated subscript names dimensions of different sizes")
            rest = labels[:first] + labels[first + 1 : second] + labels[second + 1 :]
            return _without_repeats(diagonal(tensor, 0, first, second), rest + (label,))
    return tensor, labels


def _keeping(tensor: Tensor, labels: _Labels, needed: _Labels) -> tuple[Tensor, _Labels]:
    """Sums over the dimensions that nothing later needs."""
    spare = _places(labels, _among(labels, needed, False))
    return (sum(tensor, spare, dtype=tensor.dtype) if spare else tensor), _among(labels, needed)


def _broadcasts(tensor: Tensor, labels: _Labels, other: Tensor, other_labels: _Labels) -> _Labels:
    """The shared labels whose size is 1 in `tensor` only."""
    shared = _among(labels, other_labels)
    mine, theirs = _sizes(tensor, labels, shared), _sizes(other, other_labels, shared)
    return tuple([shared[place] for place in range(len(shared)) if mine[place] == 1 and theirs[place] != 1])


def _contract(a: Tensor, of_a: _Labels, b: Tensor, of_b: _Labels, needed: _Labels) -> tuple[Tensor, _Labels]:
    a, of_a = _keeping(a, of_a, _among(needed + of_b, _broadcasts(a, of_a, b, of_b), False))
    b, of_b = _keeping(b, of_b, _among(needed + of_a, _broadcasts(b, of_b, a, of_a), False))
    a, of_a = _keeping(a, of_a, needed + of_b)
    shared = _among(of_a, of_b)
    if _sizes(a, of_a, shared) != _sizes(b, of_b, shared):
        raise RuntimeError(f"einsum: the shapes {a.shape} and {b.shape} disagree on a subscript")
    batch, summed = _among(shared, needed), _among(shared, needed, False)
    rows, columns = _among(of_a, shared, False), _among(of_b, shared, False)
    left, right = _grouped(a, of_a, batch, rows, summed), _grouped(b, of_b, batch, summed, columns)
    product = matmul(left, right) if summed else mul(left, right).astype(a.dtype)
    return product.reshape(_sizes(a, of_a, batch + rows) + _sizes(b, of_b, columns)), batch + rows + columns


def _grouped(tensor: Tensor, labels: _Labels, batch: _Labels, rows: _Labels, columns: _Labels) -> Tensor:
    shape = tuple([size_product(_sizes(tensor, labels, group)) for group in (batch, rows, columns)])
    return _ordered(tensor, labels, batch + rows + columns).reshape(shape)


def _evaluate(equation: str, operands: Sequence[Tensor]) -> Tensor:
    inputs, output = _parse(equation, tuple([operand.ndim for operand in operands]))
    if not same_dtype(operands):
        operands = promoted(operands)
    result, labels = _without_repeats(operands[0], inputs[0])
    for position in range(1, len(operands)):
        needed = output
        for later in inputs[position + 1 :]:
            needed += later
        operand, its_labels = _without_repeats(operands[position], inputs[position])
        result, labels = _contract(result, labels, operand, its_labels, needed)
    if len(operands) == 1 and len(labels) > len(output) and not is_floating(result) and not is_complex(result):
        result = result.long()
    result, labels = _keeping(result, labels, output)
    result = _ordered(result, labels, output)
    return copy_of(result) if len(operands) == 1 else result


@ms.constexpr(reuse_result=False)
def _equation_of(sublists: Sequence[Sequence[Any]], has_result: bool) -> str:
    """For the form `einsum(a, [0, 1], b, [1, 2], [0, 2])`."""
    letters = string.ascii_uppercase + string.ascii_lowercase
    terms = ["".join("..." if number is Ellipsis else letters[number] for number in each) for each in sublists]
    return f"{','.join(terms[:-1])}->{terms[-1]}" if has_result else ",".join(terms)


@ms.constexpr
def relettered(equation: str) -> str:
    """Without spaces, and with the letters a, b, c... in order of appearance. `convert` does this for a literal."""
    seen = list(dict.fromkeys(filter(str.isalpha, equation)))
    return equation.replace(" ", "").translate({ord(letter): ord("a") + place for place, letter in enumerate(seen)})


def _may_broadcast(operands: Sequence[Tensor]) -> bool:
    """A subscript may have the size 1 in one operand only, which a matrix product refuses."""
    for operand in operands:
        if 1 in operand.shape:
            return True
    return False


@rule("torch.einsum")
def einsum(equation: Any, *operands: Any) -> Tensor:
    if not is_str(equation):
        paired = (len(operands) + 1) // 2 * 2
        sublists = operands[::2] + operands[paired - 1 :]
        return _evaluate(_equation_of(sublists, paired == len(operands)), (equation,) + operands[1 : paired - 1 : 2])
    operands = packed(operands)
    if len(operands) != 2 or rare(not same_dtype(operands)) or rare(_may_broadcast(operands)):
        return _evaluate(equation, operands)
    a, b = operands
    form = relettered(equation)
    if form == "a,b->ab":
        return outer(a, b)
    if form == "ab,c->abc":
        return mul(a.unsqueeze(-1), b)
    if form == "abcd,a->abcd":
        return mul(a, b.reshape(-1, 1, 1, 1))
    if form in ("ab,bc->ac", "abc,acd->abd", "abcd,abde->abce", "abcde,abcef->abcdf", "abc,cd->abd", "abcd,de->abce"):
        return matmul(a, b)
    if form in ("ab,cb->ac", "abc,adc->abd", "abcd,abed->abce", "abcde,abcfe->abcdf", "abc,dc->abd", "abcd,ed->abce"):
        return matmul(a, b.mT)
    if form in ("ab,ac->bc", "abc,abd->acd", "abcd,abce->abde"):
        return matmul(a.mT, b)
    # Attention whose heads come after the positions.
    if form == "abcd,aecd->acbe":
        return matmul(a.swapaxes(1, 2), b.permute(0, 2, 3, 1))
    if form == "abcd,adbe->acbe":
        return matmul(a, b.swapaxes(1, 2)).swapaxes(1, 2)
    return _evaluate(equation, operands)
