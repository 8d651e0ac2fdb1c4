"""Records what PyTorch does. Runs in PyTorch's interpreter: `python -m harness.record < jobs`."""

import ast
import importlib
import pickle
import sys
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch

from . import inputs
from .cases import LIBRARIES, Case
from .observation import Observation, Observer, State, Values, error_text


class TorchObserver(Observer):
    tensor_type = torch.Tensor

    def tensor(self, array: np.ndarray) -> Any:
        return torch.from_numpy(array)

    def leaf(self, array: np.ndarray) -> Any:
        return torch.from_numpy(array).requires_grad_()

    def values(self, tensor: Any) -> Values:
        readable = tensor.float() if tensor.dtype == torch.bfloat16 else tensor
        return Values(str(tensor.dtype).removeprefix("torch."), readable.numpy(force=True).copy())

    def label(self, value: Any) -> str | None:
        if isinstance(value, torch.dtype):
            return f"dtype {str(value).removeprefix('torch.')}"
        if isinstance(value, torch.device):
            return str(value)
        return "a module" if isinstance(value, torch.nn.Module) else None

    def state(self, module: Any, position: int) -> dict[str, Any]:
        return dict(module.state_dict(keep_vars=True))

    def prepare(self, module: Any, position: int) -> State:
        """Weights and statistics that start as all ones or zeros would hide a rule that ignores them."""
        state = self.state(module, position)
        for key, tensor in state.items():
            is_learnt = isinstance(tensor, torch.nn.Parameter) or "running_" in key
            if is_learnt and tensor.is_floating_point() and tensor.unique().numel() == 1:
                tensor.data += torch.from_numpy(inputs.uniform(key, *tensor.shape)) / 2
        return self._arrays(state)

    def differentiate(self, loss: Any, leaves: list[Any]) -> Iterable[Any]:
        return torch.autograd.grad(loss, leaves, allow_unused=True) if loss.requires_grad else ()


def record(case: Case, extra: dict[str, Any] | None = None) -> Observation:
    """`extra` holds more names for the case."""

    def program(scope: dict[str, Any]) -> Any:
        statements, result = case.parse()
        scope |= {"torch": torch, "nn": torch.nn, "F": torch.nn.functional} | (extra or {})
        scope |= {name: importlib.import_module(LIBRARIES[name]) for name in case.names() & LIBRARIES.keys()}
        exec(compile(ast.Module(statements, []), "<case>", "exec"), scope)
        return eval(compile(ast.fix_missing_locations(ast.Expression(result)), "<case>", "eval"), scope)

    torch.manual_seed(0)
    np.random.seed(0)
    torch.set_grad_enabled(True)
    torch.set_default_dtype(torch.float32)
    torch.set_default_device(None)
    try:
        return TorchObserver(case).observe(program)
    except Exception as error:
        return Observation(error=error_text(error))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    for job, path in pickle.load(sys.stdin.buffer):
        path.write_bytes(pickle.dumps(record(job)))
