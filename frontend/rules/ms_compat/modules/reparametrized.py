"""Weights that are computed from other weights before each call."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from mindspore import Parameter, Tensor, nn, ops

from ..core.registry import rule
from ..core.writes import copy_of, new_storage, write
from .containers import ModuleDict
from .module import Module
from .slots import ParameterSlots, is_builtin_layer


@rule("torch.norm_except_dim")
def norm_except_dim(v: Tensor, pow: float = 2, dim: int = 0) -> Tensor:
    """As in PyTorch, -1 stands for the whole tensor and not for the last dimension."""
    powers = ops.square(v) if pow == 2 else ops.abs(v) ** pow
    if dim == -1:
        return powers.sum() ** (1 / pow)
    axes = tuple([axis for axis in range(v.ndim) if axis != dim % v.ndim])
    return (ops.sum(powers, axes, True) if axes else powers) ** (1 / pow)


@rule("torch._weight_norm")
def normalized_weight(v: Tensor, g: Tensor, dim: int = 0) -> Tensor:
    return v * (g / norm_except_dim(v, 2, dim))


def _take_weight(module: nn.Cell, name: str) -> Parameter:
    if is_builtin_layer(module):
        raise NotImplementedError(f"the {name} of MindSpore's {type(module).__name__} cannot be reparametrized")
    return ParameterSlots(module).pop(name)


def _new_parameter(value: Tensor, requires_grad: bool = True) -> Parameter:
    return Parameter(Tensor(np.array(value.asnumpy()), value.dtype), requires_grad=requires_grad)


def _runs_eagerly(module: nn.Cell, name: str) -> bool:
    """In a graph, a parameter is no constant."""
    source = name + "_g" if hasattr(module, name + "_g") else name + "_orig"
    return bool(ops.isconstant(getattr(module, source)))


def _without_property(kind: type, name: str) -> type:
    """Takes one of the subclasses that `_Recomputed.attach` adds out of a chain of them."""
    base = kind.__bases__[0]
    if name in vars(kind):
        return base
    return type(kind.__name__, (_without_property(base, name),), dict(vars(kind)))


class _Recomputed:
    """A hook that sets one attribute of a module before each call."""

    name: str

    def compute_weight(self, module: nn.Cell) -> Tensor:
        raise NotImplementedError

    def __call__(self, module: nn.Cell, inputs: Any) -> None:
        if _runs_eagerly(module, self.name):
            setattr(module, self.name, self.compute_weight(module))

    def attach(self, module: nn.Cell) -> None:
        """A compiled graph misses what a hook assigns and would keep an old weight, so there the read computes it."""
        name, compute = self.name, self.compute_weight

        def read(owner: nn.Cell) -> Tensor:
            if _runs_eagerly(owner, name):
                return owner.__dict__[name]
            return compute(owner)

        def store(owner: nn.Cell, value: Tensor) -> None:
            owner.__dict__[name] = value

        kind = type(module)
        module.__class__ = type(kind.__name__, (kind,), {name: property(read, store), "__module__": kind.__module__})
        module.register_forward_pre_hook(self)

    @classmethod
    def detach(cls, module: nn.Cell, name: str) -> Any:
        for key, hook in module._forward_pre_hook.items():
            if isinstance(hook, cls) and hook.name == name:
                del module._forward_pre_hook[key]
                module.__class__ = _without_property(type(module), name)
                return hook
        raise ValueError(f"'{name}' of {type(module).__name__} has no {cls.__name__}")


@rule("torch.nn.utils.weight_norm.WeightNorm")
class WeightNorm(_Recomputed):
    def __init__(self, name: str, dim: int | None) -> None:
        self.name = name
        self.dim = -1 if dim is None else dim

    def compute_weight(self, module: nn.Cell) -> Tensor:
        return normalized_weight(getattr(module, self.name + "_v"), getattr(module, self.name + "_g"), self.dim)

    @staticmethod
    def apply(module: nn.Cell, name: str, dim: int | None) -> "WeightNorm":
        norm = WeightNorm(name, dim)
        weight = _take_weight(module, name)
        ParameterSlots(module)[f"{name}_g"] = _new_parameter(norm_except_dim(weight, 2, norm.dim))
        ParameterSlots(module)[f"{name}_v"] = _new_parameter(weight)
        norm(module, ())
        norm.attach(module)
        return norm


@rule("torch.nn.utils.weight_norm", "torch.nn.utils.weight_norm.weight_norm")
def weight_norm(module: nn.Cell, name: str = "weight", dim: int | None = 0) -> nn.Cell:
    WeightNorm.apply(module, name, dim)
    return module


@rule("torch.nn.utils.remove_weight_norm", "torch.nn.utils.weight_norm.remove_weight_norm")
def remove_weight_norm(module: nn.Cell, name: str = "weight") -> nn.Cell:
    weight = WeightNorm.detach(module, name).compute_weight(module)
    slots = ParameterSlots(module)
    del slots[f"{name}_g"], slots[f"{name}_v"]
    slots[name] = _new_parameter(weight)
    return module


def _unit(vector: Tensor, eps: float) -> Tensor:
    return vector / ops.maximum(ops.sqrt(ops.square(vector).sum()), eps)


def _random_unit(size: int, like: Tensor, eps: float) -> Tensor:
    return _unit(Tensor(np.random.standard_normal(size), like.dtype), eps)


def _as_matrix(weight: Tensor, dim: int) -> Tensor:
    return ops.movedim(weight, dim, 0).reshape(weight.shape[dim], -1)


def _times(matrix: Tensor, vector: Tensor) -> Tensor:
    return (matrix * vector).sum(1)


def _spectral_dim(module: nn.Cell, dim: int | None) -> int:
    """A transposed convolution has its outputs in the second dimension of its weight."""
    if dim is not None:
        return dim
    return int(any(kind.__name__.startswith("ConvTranspose") and _is_ours(kind) for kind in type(module).__mro__))


def _is_ours(kind: type) -> bool:
    return "ms_compat" in kind.__module__.split(".")


def _divided_by_sigma(weight: Tensor, dim: int, u: Tensor, v: Tensor) -> Tensor:
    # Copies, because the backward pass of this call may run after the next call has written the vectors.
    return weight / (copy_of(u) * _times(_as_matrix(weight, dim), copy_of(v))).sum()


@rule("torch.nn.utils.spectral_norm.SpectralNorm")
class SpectralNorm(_Recomputed):
    def __init__(self, name: str = "weight", n_power_iterations: int = 1, dim: int = 0, eps: float = 1e-12) -> None:
        if n_power_iterations <= 0:
            raise ValueError(f"n_power_iterations must be positive, not {n_power_iterations}")
        self.name = name
        self.n_power_iterations = n_power_iterations
        self.dim = dim
        self.eps = eps

    def compute_weight(self, module: nn.Cell, do_power_iteration: bool | None = None) -> Tensor:
        weight = getattr(module, self.name + "_orig")
        u, v = getattr(module, self.name + "_u"), getattr(module, self.name + "_v")
        if module.training if do_power_iteration is None else do_power_iteration:
            matrix = ops.stop_gradient(_as_matrix(weight, self.dim))
            for _ in range(self.n_power_iterations):
                write(v, _unit(_times(matrix.T, u), self.eps))
                write(u, _unit(_times(matrix, v), self.eps))
        return _divided_by_sigma(weight, self.dim, u, v)

    @staticmethod
    def apply(module: nn.Cell, name: str, n_power_iterations: int, dim: int, eps: float) -> "SpectralNorm":
        norm = SpectralNorm(name, n_power_iterations, dim, eps)
        weight = _take_weight(module, name)
        ParameterSlots(module)[f"{name}_orig"] = weight
        # Until the first call the attribute is the original's data, so that an initializer still reaches it.
        module.__dict__[name] = weight
        rows = weight.shape[norm.dim]
        module.register_buffer(f"{name}_u", _random_unit(rows, weight, eps))
        module.register_buffer(f"{name}_v", _random_unit(weight.size // rows, weight, eps))
        norm.attach(module)
        return norm


@rule("torch.nn.utils.spectral_norm", "torch.nn.utils.spectral_norm.spectral_norm")
def spectral_norm(
    module: nn.Cell, name: str = "weight", n_power_iterations: int = 1, eps: float = 1e-12, dim: int | None = None
) -> nn.Cell:
    SpectralNorm.apply(module, name, n_power_iterations, _spectral_dim(module, dim), eps)
    return module


@rule("torch.nn.utils.remove_spectral_norm", "torch.nn.utils.spectral_norm.remove_spectral_norm")
def remove_spectral_norm(module: nn.Cell, name: str = "weight") -> nn.Cell:
    weight = SpectralNorm.detach(module, name).compute_weight(module, False)
    for suffix in ("_orig", "_u", "_v"):
        delattr(module, name + suffix)
    ParameterSlots(module)[name] = _new_parameter(weight)
    return module


class ParametrizationList(Module):
    """The originals of one weight, and the modules that turn them into it."""

    def __init__(self, step: nn.Cell, original: Tensor) -> None:
        super().__init__()
        self.insert_child_to_cell("0", step)
        inverse = step.right_inverse(ops.stop_gradient(original)) if hasattr(step, "right_inverse") else None
        self.is_tensor = not isinstance(inverse, (tuple, list))
        if not self.is_tensor:
            for index, part in enumerate(inverse or ()):
                setattr(self, f"original{index}", _new_parameter(part, original.requires_grad))
        elif isinstance(original, Parameter):
            self.original = original if inverse is None else write(original, new_storage(inverse))
        else:
            raise NotImplementedError("only a Parameter can be parametrized")

    def __getitem__(self, index: int) -> nn.Cell:
        return list(self._cells.values())[index]

    def __len__(self) -> int:
        return len(self._cells)

    def construct(self) -> Tensor:
        values = tuple(self._params.values())
        for step in self._cells.values():
            values = (step(*values),)
        return values[0]


@rule("torch.nn.utils.parametrize.is_parametrized")
def is_parametrized(module: nn.Cell, tensor_name: str | None = None) -> bool:
    table = getattr(module, "parametrizations", None)
    return isinstance(table, ModuleDict) and (len(table) > 0 if tensor_name is None else tensor_name in table)


@rule("torch.nn.utils.parametrize.register_parametrization")
def register_parametrization(
    module: nn.Cell, tensor_name: str, parametrization: nn.Cell, *, unsafe: bool = False
) -> nn.Cell:
    parametrization.set_train(module.training)
    if is_parametrized(module, tensor_name):
        steps = module.parametrizations[tensor_name]
        steps.insert_child_to_cell(str(len(steps)), parametrization)
        return module
    steps = ParametrizationList(parametrization, _take_weight(module, tensor_name))
    if not is_parametrized(module):
        module.parametrizations = ModuleDict()
    module.parametrizations[tensor_name] = steps

    def computed(self: nn.Cell) -> Tensor:
        return self.parametrizations[tensor_name]()

    kind = type(module)
    name = kind.__name__ if len(module.parametrizations) > 1 else f"Parametrized{kind.__name__}"
    module.__class__ = type(name, (kind,), {tensor_name: property(computed)})
    return module


@rule("torch.nn.utils.parametrize.remove_parametrizations")
def remove_parametrizations(module: nn.Cell, tensor_name: str, leave_parametrized: bool = True) -> nn.Cell:
    if not is_parametrized(module, tensor_name):
        raise ValueError(f"'{tensor_name}' of {type(module).__name__} is not parametrized")
    if tensor_name not in vars(type(module)):
        raise NotImplementedError("parametrizations must be removed in the reverse order of their registration")
    steps = module.parametrizations[tensor_name]
    if steps.is_tensor:
        weight = write(steps.original, new_storage(steps())) if leave_parametrized else steps.original
    elif leave_parametrized:
        weight = _new_parameter(steps(), steps.original0.requires_grad)
    else:
        raise ValueError("a weight with several originals can only be left parametrized")
    del module.parametrizations[tensor_name]
    if not module.parametrizations:
        del module.parametrizations
    module.__class__ = type(module).__bases__[0]
    ParameterSlots(module)[tensor_name] = weight
    return module


class _WeightNorm(Module):
    def __init__(self, dim: int | None) -> None:
        super().__init__()
        self.dim = -1 if dim is None else dim

    def construct(self, weight_g: Tensor, weight_v: Tensor) -> Tensor:
        return normalized_weight(weight_v, weight_g, self.dim)

    def right_inverse(self, weight: Tensor) -> tuple[Tensor, Tensor]:
        return norm_except_dim(weight, 2, self.dim), weight


@rule("torch.nn.utils.parametrizations.weight_norm")
def parametrized_weight_norm(module: nn.Cell, name: str = "weight", dim: int | None = 0) -> nn.Cell:
    def accept_older_keys(owner: nn.Cell, state: dict[str, Any], prefix: str, *rest: Any) -> None:
        if f"{prefix}{name}_g" in state and f"{prefix}{name}_v" in state:
            for index, part in enumerate("gv"):
                state[f"{prefix}parametrizations.{name}.original{index}"] = state.pop(f"{prefix}{name}_{part}")

    module.register_load_state_dict_pre_hook(accept_older_keys)
    return register_parametrization(module, name, _WeightNorm(dim))


class _SpectralNorm(Module):
    def __init__(self, weight: Tensor, n_power_iterations: int, dim: int, eps: float) -> None:
        super().__init__()
        self.n_power_iterations = n_power_iterations
        self.dim = dim
        self.eps = eps
        if weight.ndim > 1:
            self.register_buffer("_u", _random_unit(weight.shape[dim], weight, eps))
            self.register_buffer("_v", _random_unit(weight.size // weight.shape[dim], weight, eps))
            self._iterate(weight, 15)

    def _iterate(self, weight: Tensor, count: int) -> None:
        matrix = ops.stop_gradient(_as_matrix(weight, self.dim))
        for _ in range(count):
            write(self._u, _unit(_times(matrix, self._v), self.eps))
            write(self._v, _unit(_times(matrix.T, self._u), self.eps))

    def construct(self, weight: Tensor) -> Tensor:
        if weight.ndim == 1:
            return _unit(weight, self.eps)
        if self.training:
            self._iterate(weight, self.n_power_iterations)
        return _divided_by_sigma(weight, self.dim, self._u, self._v)


@rule("torch.nn.utils.parametrizations.spectral_norm")
def parametrized_spectral_norm(
    module: nn.Cell, name: str = "weight", n_power_iterations: int = 1, eps: float = 1e-12, dim: int | None = None
) -> nn.Cell:
    step = _SpectralNorm(getattr(module, name), n_power_iterations, _spectral_dim(module, dim), eps)
    return register_parametrization(module, name, step)


@rule("torch.nn.utils.parameters_to_vector", "torch.nn.utils.convert_parameters.parameters_to_vector")
def parameters_to_vector(parameters: Iterable[Tensor]) -> Tensor:
    return ops.cat([weight.reshape(-1) for weight in parameters])


@rule("torch.nn.utils.vector_to_parameters", "torch.nn.utils.convert_parameters.vector_to_parameters")
def vector_to_parameters(vec: Tensor, parameters: Iterable[Tensor]) -> None:
    start = 0
    for weight in parameters:
        write(weight, vec[start : start + weight.size].reshape(weight.shape), detached=True)
        start += weight.size
