"""`torch.nn.init`. Each rule gives the tensor's new value.

What `init.initializer` returns has no data until `init_data` is called: an operator reads zeros from it, or crashes.
"""

import math
from typing import Any

import numpy as np
from mindspore import Tensor, ops
from mindspore.common import initializer as init

from ..core.facts import is_empty, is_number, rare
from ..core.registry import rule, update


@rule("torch.nn.init.calculate_gain")
def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    if nonlinearity == "relu":
        return math.sqrt(2.0)
    if nonlinearity == "leaky_relu":
        slope = 0.01 if param is None else param
        return math.sqrt(2.0 / (1 + slope**2))
    if nonlinearity == "tanh":
        return 5.0 / 3
    if nonlinearity == "selu":
        return 0.75
    if nonlinearity in ("linear", "sigmoid", "conv1d", "conv2d", "conv3d"):
        return 1
    if nonlinearity in ("conv_transpose1d", "conv_transpose2d", "conv_transpose3d"):
        return 1
    raise ValueError(f"no gain is known for '{nonlinearity}'")


@rule("torch.nn.init._calculate_fan_in_and_fan_out")
def calculate_fans(tensor: Tensor) -> tuple[int, int]:
    if tensor.ndim < 2:
        raise ValueError("fan in and fan out need a tensor of two dimensions or more")
    field = math.prod(tensor.shape[2:])
    return tensor.shape[1] * field, tensor.shape[0] * field


@rule("torch.nn.init._calculate_correct_fan")
def calculate_fan(tensor: Tensor, mode: str) -> int:
    return calculate_fans(tensor)[("fan_in", "fan_out").index(mode.lower())]


@update("torch.nn.init.constant_", "torch.nn.init.constant", "torch.nn.init._no_grad_fill_")
def init_constant(tensor: Tensor, val: Any) -> Tensor:
    if rare(is_empty(tensor) or not is_number(val)):
        return Tensor(np.full(tensor.shape, float(val)), tensor.dtype)
    return init.initializer(val, tensor.shape, tensor.dtype).init_data()


@update("torch.nn.init.zeros_", "torch.nn.init._no_grad_zero_")
def init_zeros(tensor: Tensor) -> Tensor:
    return ops.zeros_like(tensor)


@update("torch.nn.init.ones_")
def init_ones(tensor: Tensor) -> Tensor:
    return ops.ones_like(tensor)


@update("torch.nn.init.uniform_", "torch.nn.init.uniform", "torch.nn.init._no_grad_uniform_")
def init_uniform(tensor: Tensor, a: float = 0.0, b: float = 1.0) -> Tensor:
    if rare(not (is_number(a) and is_number(b))):
        a, b = float(a), float(b)
    return Tensor(np.random.uniform(a, b, tensor.shape), tensor.dtype)


@update("torch.nn.init.normal_", "torch.nn.init.normal", "torch.nn.init._no_grad_normal_")
def init_normal(tensor: Tensor, mean: float = 0.0, std: float = 1.0) -> Tensor:
    if rare(is_empty(tensor) or not (is_number(mean) and is_number(std)) or std == 0):
        return Tensor(np.random.normal(float(mean), float(std), tensor.shape), tensor.dtype)
    return init.initializer(init.Normal(sigma=std, mean=mean), tensor.shape, tensor.dtype).init_data()


@update("torch.nn.init.trunc_normal_", "torch.nn.init._no_grad_trunc_normal_")
def init_trunc_normal(tensor: Tensor, mean: float = 0.0, std: float = 1.0, a: float = -2.0, b: float = 2.0) -> Tensor:
    if rare(is_empty(tensor)):
        return ops.zeros_like(tensor)
    return init.initializer(
        init.TruncatedNormal(sigma=std, mean=mean, a=a, b=b), tensor.shape, tensor.dtype
    ).init_data()


@update("torch.nn.init.xavier_uniform_", "torch.nn.init.xavier_uniform")
def init_xavier_uniform(tensor: Tensor, gain: float = 1) -> Tensor:
    if rare(is_empty(tensor)):
        return ops.zeros_like(tensor)
    return init.initializer(init.XavierUniform(gain), tensor.shape, tensor.dtype).init_data()


@update("torch.nn.init.xavier_normal_", "torch.nn.init.xavier_normal")
def init_xavier_normal(tensor: Tensor, gain: float = 1) -> Tensor:
    if rare(is_empty(tensor) or gain == 0):
        return ops.zeros_like(tensor)
    return init.initializer(init.XavierNormal(gain), tensor.shape, tensor.dtype).init_data()


def _selu_spread(tensor: Tensor, mode: str) -> float:
    return calculate_gain("selu") / math.sqrt(calculate_fan(tensor, mode))


@update("torch.nn.init.kaiming_uniform_", "torch.nn.init.kaiming_uniform")
def init_kaiming_uniform(
    tensor: Tensor, a: float = 0, mode: str = "fan_in", nonlinearity: str = "leaky_relu"
) -> Tensor:
    if rare(is_empty(tensor)):
        return ops.zeros_like(tensor)
    if rare(nonlinearity == "selu"):
        return init_uniform(tensor, -1.0, 1.0) * (math.sqrt(3) * _selu_spread(tensor, mode))
    return init.initializer(
        init.HeUniform(a, mode=mode, nonlinearity=nonlinearity), tensor.shape, tensor.dtype
    ).init_data()


@update("torch.nn.init.kaiming_normal_", "torch.nn.init.kaiming_normal")
def init_kaiming_normal(tensor: Tensor, a: float = 0, mode: str = "fan_in", nonlinearity: str = "leaky_relu") -> Tensor:
    if rare(is_empty(tensor)):
        return ops.zeros_like(tensor)
    if rare(nonlinearity == "selu"):
        return init_normal(tensor, 0.0, _selu_spread(tensor, mode))
    return init.initializer(
        init.HeNormal(a, mode=mode, nonlinearity=nonlinearity), tensor.shape, tensor.dtype
    ).init_data()


@update("torch.nn.init.orthogonal_", "torch.nn.init.orthogonal")
def init_orthogonal(tensor: Tensor, gain: float = 1.0) -> Tensor:
    if rare(is_empty(tensor)):
        return ops.zeros_like(tensor)
    return init.initializer(init.Orthogonal(gain), tensor.shape, tensor.dtype).init_data()


@update("torch.nn.init.eye_", "torch.nn.init.eye")
def init_eye(tensor: Tensor) -> Tensor:
    return init.initializer(init.Identity(), tensor.shape, tensor.dtype).init_data()


@update("torch.nn.init.dirac_", "torch.nn.init.dirac")
def init_dirac(tensor: Tensor, groups: int = 1) -> Tensor:
    return init.initializer(init.Dirac(groups), tensor.shape, tensor.dtype).init_data()


@update("torch.nn.init.sparse_", "torch.nn.init.sparse")
def init_sparse(tensor: Tensor, sparsity: float, std: float = 0.01) -> Tensor:
    return init.initializer(init.Sparse(sparsity, std), tensor.shape, tensor.dtype).init_data()
