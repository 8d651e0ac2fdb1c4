"""What all optimizers share, the user's own included: groups of parameters, and state that can be saved."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from copy import deepcopy
from typing import Any

from mindspore import Tensor, ops

from ..core.facts import is_floating, is_tensor
from ..core.registry import constant, rule
from .gradients import clear_gradients, is_leaf

_REQUIRED = object()


@constant("torch.optim.optimizer.required")
def required_option() -> Any:
    return _REQUIRED


@constant("torch.optim.optimizer.ParamsT")
def params_type() -> Any:
    return Iterable[Any]


def _options(group: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in group.items() if key != "params"}


def _restored(key: Any, value: Any, parameter: Tensor) -> Any:
    """A copy, so that stepping does not change the dictionary that was loaded."""
    if not is_tensor(value):
        return deepcopy(value)
    value = ops.stop_gradient(value).copy()
    return value.astype(parameter.dtype) if key != "step" and is_floating(value) else value


@rule("torch.optim.Optimizer", "torch.optim.optimizer.Optimizer")
class Optimizer:
    def __init__(self, params: Iterable[Any], defaults: dict[str, Any]) -> None:
        if is_tensor(params):
            raise TypeError("an optimizer takes an iterable of tensors or of groups, not one tensor")
        self.defaults = defaults
        self.state: dict[Tensor, Any] = defaultdict(dict)
        self.param_groups: list[dict[str, Any]] = []
        groups = list(params)
        if not groups:
            raise ValueError("the optimizer was given no parameters")
        for group in groups if isinstance(groups[0], dict) else [{"params": groups}]:
            self.add_param_group(group)

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        params = param_group["params"]
        if isinstance(params, set):
            raise TypeError("a set of parameters has no fixed order: use a list")
        params = [params] if is_tensor(params) else list(params)
        if params and isinstance(params[0], tuple):
            param_group["param_names"] = [name for name, _ in params]
            params = [parameter for _, parameter in params]
        if not all(is_tensor(parameter) and is_leaf(parameter) for parameter in params):
            raise ValueError("only leaf tensors can be optimized")
        if set(map(id, params)) & set(map(id, self._all_parameters())):
            raise ValueError("a parameter is in more than one group")
        param_group["params"] = params
        for name, default in self.defaults.items():
            if param_group.setdefault(name, default) is _REQUIRED:
                raise ValueError(f"a parameter group needs a value for {name}")
        self.param_groups.append(param_group)

    def _all_parameters(self) -> list[Tensor]:
        return [parameter for group in self.param_groups for parameter in group["params"]]

    def zero_grad(self, set_to_none: bool = True) -> None:
        clear_gradients(self._all_parameters(), set_to_none)

    def step(self, closure: Callable[[], Tensor] | None = None) -> Tensor | None:
        raise NotImplementedError(f"{type(self).__name__} defines no step")

    def state_dict(self) -> dict[str, Any]:
        number = {id(parameter): index for index, parameter in enumerate(self._all_parameters())}
        return {
            "state": {number[id(key)] if is_tensor(key) else key: value for key, value in self.state.items()},
            "param_groups": [
                {**_options(group), "params": [number[id(parameter)] for parameter in group["params"]]}
                for group in self.param_groups
            ],
        }

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        saved = deepcopy(state_dict["param_groups"])
        if [len(group["params"]) for group in saved] != [len(group["params"]) for group in self.param_groups]:
            raise ValueError("the saved parameter groups differ in number or size from this optimizer's")
        parameters = dict(zip((index for group in saved for index in group["params"]), self._all_parameters()))
        state: dict[Any, Any] = defaultdict(dict)
        for index, entries in state_dict["state"].items():
            if (parameter := parameters.get(index)) is None:
                state[index] = entries
            else:
                state[parameter] = {key: _restored(key, value, parameter) for key, value in entries.items()}
        groups = [{**self.defaults, **new, "params": old["params"]} for new, old in zip(saved, self.param_groups)]
        self.__setstate__({"state": state, "param_groups": groups})

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({list(map(_options, self.param_groups))})"
