"""Saving and loading the state of any Cell under PyTorch's keys."""

from collections import OrderedDict
from collections.abc import Mapping
from typing import Any, NamedTuple

import mindspore as ms
from mindspore import Tensor, nn, ops

from ..core.registry import rule
from ..core.writes import shared, write
from .slots import BufferSlots, ChildSlots, ParameterSlots, is_builtin_layer

_EXTRA = "_extra_state"
_COUNTER = "num_batches_tracked"


class IncompatibleKeys(NamedTuple):
    missing_keys: list[str]
    unexpected_keys: list[str]

    def __repr__(self) -> str:
        if self.missing_keys or self.unexpected_keys:
            return f"IncompatibleKeys(missing_keys={self.missing_keys}, unexpected_keys={self.unexpected_keys})"
        return "<All keys matched successfully>"


def _overrides(module: nn.Cell, method: str) -> bool:
    return getattr(type(module), method) is not getattr(nn.Cell, method)


def _own_state(module: nn.Cell) -> dict[str, Tensor]:
    """The tensors themselves, so that a write to one of them reaches the module."""
    entries = {**ParameterSlots(module), **BufferSlots(module).persistent()}
    state = {name: tensor for name, tensor in entries.items() if tensor is not None}
    if is_builtin_layer(module) and "running_mean" in state:
        state[_COUNTER] = Tensor(0, ms.int64)  # MindSpore's layer does not count, and never needs the count
    if isinstance(module, (nn.Conv1d, nn.Conv1dTranspose)) and state["weight"].ndim == 4:
        state["weight"] = shared(state["weight"], lambda weight: weight.squeeze(2), detached=True)
    return state


@rule("Module._save_to_state_dict")
def save_own_state(module: nn.Cell, destination: dict[str, Any], prefix: str, keep_vars: bool) -> None:
    destination.update({prefix + name: tensor for name, tensor in _own_state(module).items()})
    if _overrides(module, "get_extra_state"):
        destination[prefix + _EXTRA] = module.get_extra_state()


@rule("Module.state_dict")
def state_dict(
    module: nn.Cell, destination: Any = None, prefix: str = "", keep_vars: bool = False
) -> dict[str, Tensor]:
    if destination is None:
        destination = OrderedDict()
        destination._metadata = OrderedDict()
    metadata = {"version": getattr(module, "_version", 1)}
    if hasattr(destination, "_metadata"):
        destination._metadata[prefix[:-1]] = metadata
    for hook in module._state_dict_pre_hooks.values():
        hook(module, prefix, keep_vars)
    save = type(module)._save_to_state_dict if _overrides(module, "_save_to_state_dict") else save_own_state
    save(module, destination, prefix, keep_vars)
    for name, child in ChildSlots(module).items():
        if child is not None:
            collect = type(child).state_dict if _overrides(child, "state_dict") else state_dict
            collect(child, destination=destination, prefix=f"{prefix}{name}.", keep_vars=keep_vars)
    for hook in module._state_dict_hooks.values():
        if (replacement := hook(module, destination, prefix, metadata)) is not None:
            destination = replacement
    return destination


def _load_tensor(target: Tensor, value: Any, key: str, errors: list[str]) -> None:
    if not isinstance(value, Tensor):
        errors.append(f"{key} is a {type(value).__name__}, not a tensor.")
    elif value.shape != target.shape and (value.shape, target.shape) != ((1,), ()):
        errors.append(f"size mismatch for {key}: {value.shape} in the checkpoint, {target.shape} in the model.")
    elif target.size:
        write(target, ops.stop_gradient(value).reshape(target.shape))


def _is_optional(module: nn.Cell, name: str, target: Tensor) -> bool:
    """Older checkpoints have no count, and MindSpore's batch norm has constant weights where PyTorch's has none."""
    is_norm = isinstance(module, (nn.BatchNorm1d, nn.BatchNorm2d, nn.BatchNorm3d))
    return name == _COUNTER or (is_norm and name in ("weight", "bias") and not target.requires_grad)


@rule("Module._load_from_state_dict")
def load_own_state(
    module: nn.Cell,
    state_dict: dict[str, Any],
    prefix: str,
    local_metadata: dict[str, Any],
    strict: bool,
    missing_keys: list[str],
    unexpected_keys: list[str],
    error_msgs: list[str],
) -> None:
    for hook in module._load_state_dict_pre_hooks.values():
        hook(module, state_dict, prefix, local_metadata, strict, missing_keys, unexpected_keys, error_msgs)
    state = _own_state(module)
    for name, target in state.items():
        if prefix + name in state_dict:
            _load_tensor(target, state_dict[prefix + name], prefix + name, error_msgs)
        elif strict and not _is_optional(module, name, target):
            missing_keys.append(prefix + name)
    known = set(state)
    if _overrides(module, "set_extra_state"):
        known.add(_EXTRA)
        if prefix + _EXTRA in state_dict:
            module.set_extra_state(state_dict[prefix + _EXTRA])
        elif strict:
            missing_keys.append(prefix + _EXTRA)
    children = set(ChildSlots(module))
    for key in state_dict:
        head, dot, _ = key.removeprefix(prefix).partition(".")
        if strict and key.startswith(prefix) and head not in (children if dot else known):
            unexpected_keys.append(key)


@rule("Module.load_state_dict")
def load_state_dict(
    module: nn.Cell, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False
) -> IncompatibleKeys:
    if not isinstance(state_dict, Mapping):
        raise TypeError(f"state_dict must be a mapping, not {type(state_dict).__name__}")
    result = IncompatibleKeys([], [])
    errors: list[str] = []
    metadata = getattr(state_dict, "_metadata", None) or {}

    def load(owner: nn.Cell, state: dict[str, Any], prefix: str) -> None:
        if assign:
            _adopt_dtypes(owner, state, prefix)
        step = type(owner)._load_from_state_dict if _overrides(owner, "_load_from_state_dict") else load_own_state
        step(owner, state, prefix, metadata.get(prefix[:-1], {}), True, *result, errors)
        for name, child in ChildSlots(owner).items():
            if child is not None:
                path = f"{prefix}{name}."
                load(child, {key: value for key, value in state.items() if key.startswith(path)}, path)
        for hook in owner._load_state_dict_post_hooks.values():
            hook(owner, result)

    load(module, OrderedDict(state_dict), "")
    for kind, keys in (("Unexpected", result.unexpected_keys), ("Missing", result.missing_keys)):
        if strict and keys:
            errors.insert(0, f"{kind} key(s) in state_dict: {', '.join(keys)}.")
    if errors:
        raise RuntimeError("\n\t".join([f"The state does not fit {type(module).__name__}:", *errors]))
    return result


def _adopt_dtypes(module: nn.Cell, state: dict[str, Any], prefix: str) -> None:
    for name, target in _own_state(module).items():
        value = state.get(prefix + name)
        if isinstance(value, Tensor) and value.dtype != target.dtype:
            target.assign_value(ops.stop_gradient(target).astype(value.dtype))


@rule("torch.nn.consume_prefix_in_state_dict_if_present")
def consume_prefix_in_state_dict_if_present(state_dict: dict[str, Any], prefix: str) -> None:
    for key in [key for key in state_dict if key.startswith(prefix)]:
        state_dict[key.removeprefix(prefix)] = state_dict.pop(key)
    versions = getattr(state_dict, "_metadata", {})
    for path in [path for path in versions if path and f"{path}.".startswith(prefix)]:
        versions[f"{path}.".removeprefix(prefix)[:-1]] = versions.pop(path)
