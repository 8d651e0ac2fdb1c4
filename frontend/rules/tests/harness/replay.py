"""Runs a case on MindSpore."""

import re
import traceback
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import mindspore as ms
import numpy as np
from mindspore._c_expression import run_backward
from mindspore.graph.api import _pynative_executor

from .cases import Case
from .observation import Observation, Observer, Program, State, Values, error_text

# What MindSpore's own layers call PyTorch's weights.
_TORCH_NAMES = {
    "gamma": "weight",
    "beta": "bias",
    "embedding_table": "weight",
    "w": "weight",
    "moving_mean": "running_mean",
    "moving_variance": "running_var",
}


def _dtype_name(dtype: Any) -> str:
    return str(dtype).lower()


def _torch_key(name: str, keys: Iterable[str]) -> str:
    *path, leaf = (part.removesuffix("_") for part in name.split(".") if part != "bn2d")
    spellings = (name, ".".join([*path, leaf]), ".".join([*path, _TORCH_NAMES.get(leaf, leaf)]))
    return next((spelling for spelling in spellings if spelling in keys), name)


class MindSporeObserver(Observer):
    tensor_type = ms.Tensor

    def __init__(self, case: Case, expected: Observation) -> None:
        super().__init__(case)
        self._expected = expected

    def tensor(self, array: np.ndarray) -> Any:
        return ms.Tensor(array)

    def leaf(self, array: np.ndarray) -> Any:
        return ms.Parameter(ms.Tensor(array), name=f"input{len(self.leaves)}")

    def values(self, tensor: Any) -> Values:
        readable = tensor.astype(ms.float32) if tensor.dtype == ms.bfloat16 else tensor
        return Values(_dtype_name(tensor.dtype), np.array(readable.asnumpy()))

    def label(self, value: Any) -> str | None:
        if isinstance(value, ms.Type):
            return f"dtype {_dtype_name(value)}"
        return "a module" if isinstance(value, ms.nn.Cell) else None

    def state(self, module: Any, position: int) -> dict[str, Any]:
        layer = self._expected.layers[position] if position < len(self._expected.layers) else None
        keys = {*layer.initial, *layer.final} if layer else set()
        found = {}
        # Cell by cell, so that a tied weight appears under each of its keys.
        waiting = [("", module)]
        while waiting:
            prefix, cell = waiting.pop()
            buffers = [item for item in cell._buffers.items() if item[0] not in cell._non_persistent_buffers_set]
            for name, tensor in (*cell._params.items(), *buffers):
                if tensor is not None:
                    found[_torch_key(prefix + name, keys)] = tensor
            waiting += [(f"{prefix}{name}.", child) for name, child in cell._cells.items() if child is not None]
        return found

    def prepare(self, module: Any, position: int) -> State:
        start = self._expected.layers[position].start if position < len(self._expected.layers) else {}
        for key, tensor in self.state(module, position).items():
            if key in start:
                value = ms.Tensor(start[key].reshape(tensor.shape).copy()).astype(tensor.dtype)
                (tensor.set_data if isinstance(tensor, ms.Parameter) else tensor.assign_value)(value)
        return start

    def differentiate(self, loss: Any, leaves: list[Any]) -> Iterable[Any]:
        # `ms.grad` wants the weights before the forward pass, and a case builds its layers on the way.
        if not loss._requires_grad:
            return ()
        distinct = {id(leaf): leaf for leaf in leaves}
        seed = (ms.ops.ones_like(loss),)
        found = run_backward((loss,), seed, False, False, tuple(distinct.values()), True, accumulate_grad=False)
        by_leaf = dict(zip(distinct, found))
        return [by_leaf[id(leaf)] for leaf in leaves]


def _place(error: Exception) -> str:
    """The innermost line of a rule. The graph compiler names it in the message."""
    frames = [f"{frame.filename}:{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__)]
    frames += re.findall(r"In file (\S+:\d+)", str(error))
    return next((f" ({Path(frame).name})" for frame in reversed(frames) if "ms_compat" in frame), "")


def replay(case: Case, program: Program, expected: Observation) -> Observation:
    ms.runtime.launch_blocking()
    ms.set_seed(1)
    np.random.seed(0)
    _pynative_executor.set_grad_flag(True)
    _pynative_executor.set_enable_grad(True)
    try:
        return MindSporeObserver(case, expected).observe(program)
    except Exception as error:
        return Observation(error=error_text(error).partition(" -----")[0] + _place(error))
