"""Runs the original in PyTorch, and leaves its weights for the port."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import sporeport_probe as probe
import torch
from sporeport_probe import JOB, Leaf

# Some thirty times float32's rounding: it covers what another order of summation does.
_DISTURBANCE = 4e-6
# The noise of a value that changed its shape or stopped being finite.
_UNBOUNDED = 1e300


class TorchRun(probe.Run):
    tensor_type = torch.Tensor
    operators = torch

    def to_array(self, tensor: Any) -> np.ndarray:
        dense = tensor.detach().to_dense()
        return (dense.float() if dense.dtype == torch.bfloat16 else dense).numpy(force=True).copy()

    def to_tensor(self, array: np.ndarray, dtype: str) -> Any:
        return torch.tensor(array).to(getattr(torch, dtype))

    def tracked(self, tensor: Any) -> Any:
        return tensor.requires_grad_().clone()

    def has_history(self, tensor: Any) -> bool:
        return tensor.requires_grad

    def backward(self, outputs: list[Any], seeds: list[Any]) -> None:
        torch.autograd.backward(outputs, seeds)

    def gradient(self, tensor: Any) -> Any:
        return tensor.grad

    def leaves(self) -> Iterator[tuple[Any, Leaf]]:
        seen: Counter[str] = Counter()
        for call in self.calls:
            seen[call["path"]] += 1
            for part in ("inputs", "outputs"):
                yield from (((call["path"], seen[call["path"]], part, leaf.name), leaf) for leaf in call[part])
        yield from ((("gradient", leaf.name), leaf) for leaf in self.gradients)
        yield from ((("buffer", leaf.name), leaf) for leaf in self.buffers)


def _new_model(module: Any) -> Any:
    probe.seed_host(JOB["seed"])
    torch.manual_seed(JOB["seed"])
    model = probe.build(module, torch.nn.Module)
    if any(map(torch.nn.parameter.is_lazy, model.state_dict(keep_vars=True).values())):
        with torch.no_grad():  # The first call gives lazy layers their sizes.
            TorchRun().forward(model.eval(), [], TorchRun().arguments())
    return model


def _move_fresh_weights(model: Any) -> None:
    """A norm's scale of 0 hides its whole branch, and a variance of 1 hides its square root."""
    for weight in model.parameters():
        if weight.requires_grad and weight.is_floating_point() and weight.numel():
            first = weight.flatten()[0].item()
            if not (weight == first).all():
                continue
            if abs(first) >= 0.01:
                weight *= torch.empty_like(weight).uniform_(0.8, 1.2)
            elif first:
                weight.uniform_(0.05, 0.2).mul_(np.sign(first))
            else:
                weight.normal_(0, 0.2 / (weight[0].numel() if weight.ndim > 1 else 1) ** 0.5)
    for name, buffer in model.named_buffers():
        if name.endswith("running_mean"):
            buffer += 0.1 * torch.randn_like(buffer)
        elif name.endswith("running_var"):
            buffer *= torch.empty_like(buffer).uniform_(0.6, 1.4)


def _load_given_weights(model: Any, folder: str) -> None:
    with open(os.path.join(folder, "result.json"), encoding="utf-8") as file:
        index = json.load(file)
    state = probe.State()
    state._metadata = index["versions"]
    for number, key in enumerate(index["keys"]):
        state[key] = torch.from_numpy(np.load(os.path.join(folder, f"{number}.npy")))
    with probe.stage("the weights do not fit"):
        model.load_state_dict(probe.fitted(state, model.state_dict(keep_vars=True)))


def _run(model: Any, seed: int, disturb: Callable[[np.ndarray], np.ndarray]) -> TorchRun:
    run = TorchRun()
    model.train(JOB["train"])
    if JOB["train"]:
        probe.without_dropout(model.named_modules(), torch.nn.Module.eval)
    probe.seed_host(JOB["seed"])
    torch.manual_seed(seed)
    with torch.set_grad_enabled(JOB["train"]):
        output = run.forward(model, model.named_modules(), run.arguments(disturb))
        if JOB["train"]:
            run.differentiate(output, dict(model.named_parameters()), dict(model.named_buffers()))
    return run


def _disturbed_run(module: Any, weights: str, sign: int) -> TorchRun:
    """The two signs move a value in opposite ways, so one of them crosses any kink that it is close to."""
    draws = torch.Generator().manual_seed(JOB["seed"])

    def factors(shape: Any) -> Any:
        return 1 + sign * _DISTURBANCE * torch.randn(shape, generator=draws)

    model = _new_model(module)
    model.load_state_dict(torch.load(weights, weights_only=True))
    with torch.no_grad():
        for weight in model.parameters():
            if weight.requires_grad:
                weight *= factors(weight.shape).to(weight.device)
    # With another seed, the model's own random numbers show as noise too.
    return _run(model, JOB["seed"] + 2 + sign, lambda array: np.asarray(array * factors(array.shape).numpy()))


def _distance(leaf: Leaf, other: Leaf | None) -> float:
    if other is None or other.array.shape != leaf.array.shape:
        return _UNBOUNDED
    a, b = (np.asarray(each.array, np.result_type(each.array, np.float32)) for each in (leaf, other))
    with np.errstate(all="ignore"):
        same = (a == b) | (np.isnan(a) & np.isnan(b))
        distance = float(np.where(same, 0, abs(a - b)).max(initial=0))
    return distance if distance < _UNBOUNDED else _UNBOUNDED


def record() -> dict[str, Any]:
    # The fast path skips a transformer's inner layers, and writes zeros where its input is padded.
    torch.backends.mha.set_fastpath_enabled(False)
    if JOB["train"]:
        for name in ("dropout", "dropout1d", "dropout2d", "dropout3d"):
            setattr(torch.nn.functional, name, lambda input, *args, **kwargs: input)
    module = probe.import_source()
    model = _new_model(module)
    if JOB["given_weights"]:
        _load_given_weights(model, JOB["given_weights"])
    else:
        with torch.no_grad():
            _move_fresh_weights(model)
    weights = os.path.join(probe.FOLDER, "weights.pt")
    torch.save(model.state_dict(), weights)
    run = _run(model, JOB["seed"], lambda array: array)
    for sign in (1, -1):
        others = dict(_disturbed_run(module, weights, sign).leaves())
        for key, leaf in run.leaves():
            leaf.noise = max(leaf.noise, _distance(leaf, others.get(key)))
    return run.saved()


probe.main(record)
