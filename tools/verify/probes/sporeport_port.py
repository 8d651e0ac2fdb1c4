"""The jobs that need MindSpore: running the port, reading a file of weights, and writing a .ckpt.

`ms_compat` is imported after the port, so that the port's own copy is used where it has one.
"""

import os
from collections.abc import Iterator, Mapping
from typing import Any

import mindspore as ms
import numpy as np
import sporeport_probe as probe
from mindspore import Tensor, nn, ops
from sporeport_probe import JOB, Refusal


def _compat() -> Any:
    import ms_compat

    return ms_compat


def _to_array(tensor: Any) -> np.ndarray:
    value = ops.stop_gradient(tensor)
    return (value.astype(ms.float32) if value.dtype == ms.bfloat16 else value).asnumpy().copy()


def _new_model(module: Any, seed: int) -> Any:
    probe.seed_host(seed)
    ms.set_seed(seed)
    return probe.build(module, nn.Cell)


def _load(model: Any, state: Any) -> None:
    with probe.stage("the weights do not fit"):
        try:
            _compat().load_state_dict(model, state)
        except RuntimeError as error:
            raise Refusal(error) from error


class MindSporeRun(probe.Run):
    tensor_type = Tensor
    operators = ops

    def to_array(self, tensor: Any) -> np.ndarray:
        return _to_array(tensor)

    def to_tensor(self, array: np.ndarray, dtype: str) -> Any:
        if dtype == "bfloat16":
            return Tensor(array.astype(np.float32)).astype(ms.bfloat16)
        return Tensor(array.astype(dtype))

    def tracked(self, tensor: Any) -> Any:
        return _compat().requires_grad_(tensor) * 1

    def has_history(self, tensor: Any) -> bool:
        return _compat().requires_grad(tensor)

    def backward(self, outputs: list[Any], seeds: list[Any]) -> None:
        _compat().autograd_backward(outputs, seeds)

    def gradient(self, tensor: Any) -> Any:
        return _compat().grad_of(tensor)


def record() -> dict[str, Any]:
    ms.runtime.launch_blocking()  # An operator's error then surfaces in its own layer.
    module = probe.import_source()
    compat, run = _compat(), MindSporeRun()
    model = _new_model(module, JOB["seed"])
    if any(weight.size == 0 for weight in model.get_parameters()):
        with compat.no_grad():  # The first call gives lazy layers their sizes.
            MindSporeRun().forward(model.set_train(False), [], MindSporeRun().arguments())
    _load(model, compat.load(JOB["original_weights"]))
    model.set_train(JOB["train"])
    probe.seed_host(JOB["seed"])
    if not JOB["train"]:
        with compat.no_grad():
            run.forward(model, compat.named_modules(model), run.arguments())
        return run.saved()

    ops.dropout = lambda input, *args, **kwargs: input
    probe.without_dropout(compat.named_modules(model), lambda layer: layer.set_train(False))
    compat.record_gradients()
    output = run.forward(model, compat.named_modules(model), run.arguments())
    weights = dict(compat.named_parameters(model, remove_duplicate=False))
    run.differentiate(output, weights, dict(compat.named_buffers(model, remove_duplicate=False)))
    state = compat.state_dict(model)
    for leaf in run.gradients:  # MindSpore's Conv1d keeps its weight with one more axis.
        if leaf.name in state and state[leaf.name].size == leaf.array.size:
            leaf.array = leaf.array.reshape(state[leaf.name].shape)
    return run.saved()


def _state_dicts(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each dictionary of tensors in a checkpoint, with the keys that lead to it."""
    if isinstance(value, nn.Cell):
        value = _compat().state_dict(value)
    if not isinstance(value, Mapping):
        return
    entries = [item for key, item in value.items() if not str(key).endswith("_extra_state")]
    if entries and all(isinstance(key, str) for key in value) and all(isinstance(item, Tensor) for item in entries):
        yield path, value
        return
    for key, item in value.items():
        if isinstance(key, str):  # An optimizer's state is numbered.
            yield from _state_dicts(item, f"{path}/{key}" if path else key)


def _read_weights() -> Any:
    path, key, prefix = (JOB["weights"][name] for name in ("file", "key", "prefix"))
    try:
        found = dict(_state_dicts(_compat().load(path)))
    except RuntimeError as error:
        raise Refusal(error) from error
    if not found:
        raise Refusal(f"{path} holds no dictionary of tensors")
    if not key and len(found) == 1:
        (key,) = found
    if key not in found:
        choices = "Leave out --key" if "" in found else f"Give one of these as --key: {', '.join(found)}"
        raise Refusal(f"{path} holds {f'no weights at {key}' if key else 'several sets of weights'}. {choices}")
    state = probe.without_prefix(found[key], prefix)
    if not state:
        raise Refusal(f"no key in {path} starts with {prefix}. The first is {next(iter(found[key]))}")
    return state


def unpack_weights() -> dict[str, Any]:
    """For the original, so that both commands take the same files and PyTorch unpickles none of them."""
    state = _read_weights()
    keys = [key for key, value in state.items() if isinstance(value, Tensor)]
    for number, key in enumerate(keys):
        np.save(os.path.join(probe.FOLDER, f"{number}.npy"), _to_array(state[key]))
    return {"keys": keys, "versions": state._metadata}


def _buffers(model: Any) -> dict[str, Tensor]:
    """The persistent ones, under the keys that Cell.load_state_dict expects."""
    return {
        f"{path}.{name}" if path else name: buffer
        for path, cell in model.cells_and_names()
        for name, buffer in cell._buffers.items()
        if buffer is not None and name not in cell._non_persistent_buffers_set
    }


def _differing(wanted: Mapping[str, Any], found: Mapping[str, Any]) -> list[str]:
    def content(value: Any) -> Any:
        return _to_array(value).tobytes() if isinstance(value, Tensor) else repr(value)

    return [key for key in wanted if content(wanted[key]) != content(found.get(key))]


def write_ckpt() -> dict[str, Any]:
    """Also loads the file into a second model, to learn which steps that takes and that they give every value."""
    module = probe.import_source()
    compat, state = _compat(), _read_weights()
    model, fresh = _new_model(module, 0), _new_model(module, 1)
    _load(model, probe.fitted(state, compat.state_dict(model)))

    # load_param_into_net goes by Parameter.name, which is not always the path, and not always unique.
    names = [weight.name for weight in model.get_parameters()]
    stable = names == [weight.name for weight in fresh.get_parameters()]
    rename = not stable or len({*names, *_buffers(model)}) < len(names) + len(_buffers(model))
    if rename:
        model.update_parameters_name()
        fresh.update_parameters_name()
    weights = {weight.name: weight for weight in model.get_parameters()}
    # Buffers that every new model starts with, such as masks, need no step of their own.
    buffers = _buffers(model) if _differing(_buffers(model), _buffers(fresh)) else {}
    if not weights and not buffers:
        raise Refusal("the model has no weights")

    path = os.path.join(probe.FOLDER, "weights.ckpt")
    with probe.stage("MindSpore cannot save the weights"):
        ms.save_checkpoint([{"name": name, "data": data} for name, data in {**weights, **buffers}.items()], path)
    with probe.stage("MindSpore cannot load what it saved"):
        loaded = ms.load_checkpoint(path)
        ms.load_param_into_net(fresh, loaded)
        if buffers:
            fresh.load_state_dict(loaded, strict=False)
        if lost := _differing(compat.state_dict(model), compat.state_dict(fresh)):
            raise Refusal(f"a .ckpt does not carry {', '.join(lost)}. Use ms_compat.load and ms_compat.load_state_dict")
    return {"parameters": len(weights), "buffers": list(buffers), "rename": rename}


probe.main({"record": record, "unpack_weights": unpack_weights, "write_ckpt": write_ckpt}[JOB["task"]])
