"""The calls to start from: those that the cases make as PyTorch runs them, and the operators."""

import ast
import collections
import copy
import dataclasses
import random
from typing import Any

import numpy as np
import torch

from ..cases import Case
from ..record import record
from .calls import CASTS, ROOTS, Call, Code, Operand

_LARGEST = 3000
# For rules that the cases reach only through a variable, or with arguments that cannot be made again.
_MORE = [
    "torch.fft.fft2(s), torch.fft.ifft(s), torch.fft.ifftn(s), torch.fft.ihfft(s)",
    "torch.fft.rfft(s), torch.fft.rfftn(s)",
    "torch.binomial(j.float(), u), torch.multinomial(u, 2), F.triplet_margin_with_distance_loss(x, y, p)",
    "torchvision.ops.Conv3dNormActivation(4, 3)(vol)",
    "VF.get_dimensions(im), VF.get_image_size(im), VF.get_image_num_channels(im)",
    "V2.ToDtype(torch.float32, scale=True)(ints(9, 3, 4, 5).byte()), V2.ToImage()(a)",
    "einops_layers.Rearrange('b c d -> d (b c)')(a), einops_layers.Reduce('b c d -> d b', 'max')(a)",
    "e = rand(1, 2, 2), torch.tensor([[[1, 2], [0, 3]]]); F.max_unpool1d(*e, 2), nn.MaxUnpool1d(2)(*e)",
    "e = rand(1, 1, 1, 2), torch.tensor([[[[4, 3]]]]); F.max_unpool2d(*e, 2), nn.MaxUnpool2d(2)(*e)",
    "e = rand(1, 1, 1, 2), torch.tensor([[[[9, 3]]]]); F.max_unpool3d(*e, 2), nn.MaxUnpool3d(2)(*e)",
    "e = nn.TransformerDecoderLayer(4, 2, 6, 0.0); e(seq, rand(3, 2, 4)), nn.TransformerDecoder(e, 2)(seq, seq)",
]


class _UnwritableError(Exception):
    """A value that a generated case has no way to make."""


def _operand(tensor: torch.Tensor) -> Operand:
    dtype = str(tensor.dtype).removeprefix("torch.")
    if dtype not in CASTS or tensor.layout != torch.strided or tensor.is_meta:
        raise _UnwritableError
    shape, values = list(tensor.shape), tensor.numpy(force=True)
    if values.size > _LARGEST:
        return Operand([min(size, 5 + axis) for axis, size in enumerate(shape)], dtype, "unit")
    if dtype == "bool":
        return Operand(shape, dtype, "ints", 2)
    if values.dtype.kind in "iu":
        maker = "signed" if values.min(initial=0) < 0 else "ints"
        exact = values.tolist() if 0 < values.size <= 12 else None
        return Operand(shape, dtype, maker, int(values.max(initial=0)) + 1, exact)
    if values.dtype.kind == "c" or values.size == 0:
        return Operand(shape, dtype)
    if len(shape) > 1 and shape[-1] == shape[-2] > 1 and np.allclose(values, values.swapaxes(-1, -2)):
        return Operand(shape, dtype, "definite")
    if shape and shape[-1] > 2 and np.all(np.diff(values) >= 0):
        return Operand(shape, dtype, "rising")
    return Operand(shape, dtype, "unit" if np.all(values >= 0) else "rand")


class _Tracer:
    def __init__(self) -> None:
        self.calls: list[Call] = []
        self._built: dict[torch.nn.Module, Call] = {}

    def _described(self, value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            return _operand(value)
        if isinstance(value, (list, tuple)):
            return (list if isinstance(value, list) else tuple)(map(self._described, value))
        if isinstance(value, torch.dtype):
            return Code(value)
        if isinstance(value, torch.nn.Module) and value in self._built:
            return copy.deepcopy(self._built[value])
        if value is None or type(value) in (bool, int, float, complex, str):
            return value
        raise _UnwritableError

    def _call(self, api: str, args: Any, kwargs: dict[str, Any]) -> Call | None:
        try:
            return Call(api, self._described(list(args)), {key: self._described(v) for key, v in kwargs.items()})
        except _UnwritableError:
            return None

    def __call__(self, api: str, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        receiver = getattr(function, "__self__", None)
        if not api and isinstance(receiver, torch.Tensor):
            call = self._call(f"Tensor.{function.__name__}", [receiver, *args], kwargs)
        else:
            call = self._call(api, args, kwargs)
        result = function(*args, **kwargs)
        if call and isinstance(function, torch.nn.Module) and function in self._built:
            self.calls.append(dataclasses.replace(self._built[function], forward=call, is_training=function.training))
        elif call and api and isinstance(result, torch.nn.Module):
            self._built.setdefault(result, call)
        elif call and call.api:
            self.calls.append(call)
        return result


class _Traced(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.AST:
        root, *rest = ast.unparse(node.func).split(".")
        if root == "super" and not rest:
            return node
        api = ".".join([ROOTS[root], *rest]) if root in ROOTS and all(map(str.isidentifier, rest)) else ""
        self.generic_visit(node)
        return ast.Call(ast.Name("_trace", ast.Load()), [ast.Constant(api), node.func, *node.args], node.keywords)


def _operators() -> dict[str, list[Call]]:
    signs = {
        "add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%", "pow": "**", "matmul": "@",
        "and": "&", "or": "|", "xor": "^", "lshift": "<<", "rshift": ">>",
        "lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!=",
    }  # fmt: skip
    kinds = [Operand([3, 3]), Operand([3, 3], "int64", "signed"), Operand([3], "int64", "ints", 6)]
    kinds += [Operand([3, 3], "bool", "ints", 2)]
    found = {"Tensor.__neg__": [Call("-{}", [kinds[0]])], "Tensor.__invert__": [Call("~{}", [kinds[3]])]}
    for name, sign in signs.items():
        forms = [f"({{}}) {sign} ({{}})"] * 2 + [f"e = {{}}; e {sign}= {{}}; e"] * (len(name) > 2 or name == "or")
        pairs = [(first, copy.copy(second)) for first in kinds for second in (first, *kinds[:3], 2, 0.5)]
        found[f"Tensor.__{name}__"] = [Call(form, list(pair)) for form in forms for pair in pairs]
        found[f"Tensor.__r{name}__"] = [Call(forms[0], [number, each]) for number in (2, 0.5) for each in kinds]
    return found


def _subscripts() -> dict[str, list[Call]]:
    """No index repeats a place, since PyTorch does not define which write stays."""
    draw = random.Random(0)
    parts = [Code(part) for part in (":", ":", "1:", ":-1", "::2", "1:9:3", "2:1", "...", "None", "[1, 0]", "True")]
    parts += [0, -1, 1, Operand([], "int64", exact=1), Operand([2], "int64", exact=[-1, 0])]
    parts += [
        Operand([1, 1], "int64", exact=[[1]]),
        Operand([3], "bool", "ints", 2),
        Operand([3, 4], "bool", "ints", 2),
    ]
    reads, writes = [], []
    for _ in range(400):
        index = [copy.copy(draw.choice(parts)) for _ in range(draw.randint(1, 3))]
        places = ", ".join(["{}"] * len(index))
        value = draw.choice([2.5, 1, Operand([]), Operand([1]), Operand([5]), Operand([4, 5])])
        reads.append(Call(f"{{}}[{places}]", [Operand([3, 4, 5]), *index]))
        sign = draw.choice(["=", "=", "+=", "*="])
        writes.append(Call(f"e = {{}}; e[{places}] {sign} {{}}; e", [Operand([3, 4, 5]), *index, value]))
    return {"Tensor.__getitem__": reads, "Tensor.__setitem__": writes}


def by_api(cases: list[Case]) -> dict[str, list[Call]]:
    found = collections.defaultdict(list, _operators() | _subscripts())
    for case in [*cases, *(Case("more", 0, text) for text in _MORE)]:
        if not case.flags.keys() & {"raises", "like"}:
            tracer = _Tracer()
            traced = ast.unparse(_Traced().visit(ast.parse(case.text)))
            record(dataclasses.replace(case, text=f"{traced}  #! nograd"), {"_trace": tracer})
            for call in tracer.calls:
                found[call.api].append(call)
    return found
