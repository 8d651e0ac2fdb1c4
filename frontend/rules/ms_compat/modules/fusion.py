"""Folding a batch normalization into the layer before it."""

import copy

from mindspore import Parameter, Tensor, nn, ops

from ..core.registry import rule
from .slots import BufferSlots, ParameterSlots, is_builtin_layer


@rule("torch.nn.utils.fuse_conv_bn_weights", "torch.nn.utils.fusion.fuse_conv_bn_weights")
def fuse_conv_bn_weights(
    conv_w: Tensor,
    conv_b: Tensor | None,
    bn_rm: Tensor,
    bn_rv: Tensor,
    bn_eps: float,
    bn_w: Tensor | None,
    bn_b: Tensor | None,
    transpose: bool = False,
) -> tuple[Parameter, Parameter]:
    scale = ops.rsqrt(bn_rv + bn_eps) * (1 if bn_w is None else bn_w)
    shape = [1] * conv_w.ndim
    shape[1 if transpose else 0] = -1
    weight = conv_w * scale.reshape(shape)
    bias = ((0 if conv_b is None else conv_b) - bn_rm) * scale + (0 if bn_b is None else bn_b)
    return (
        Parameter(ops.stop_gradient(weight), requires_grad=getattr(conv_w, "requires_grad", False)),
        Parameter(ops.stop_gradient(bias), requires_grad=getattr(conv_b, "requires_grad", False)),
    )


@rule("torch.nn.utils.fuse_conv_bn_eval", "torch.nn.utils.fusion.fuse_conv_bn_eval")
def fuse_conv_bn_eval(conv: nn.Cell, bn: nn.Cell, transpose: bool = False) -> nn.Cell:
    if conv.training or bn.training:
        raise AssertionError("only layers in evaluation mode can be fused")
    if is_builtin_layer(conv):
        raise NotImplementedError(f"nothing can be fused into MindSpore's {type(conv).__name__}")
    fused = copy.deepcopy(conv)
    weights, statistics = ParameterSlots(bn), BufferSlots(bn)
    normalization = (
        statistics["running_mean"],
        statistics["running_var"],
        bn.eps,
        weights.get("weight"),
        weights.get("bias"),
    )
    fused.weight, fused.bias = fuse_conv_bn_weights(conv.weight, conv.bias, *normalization, transpose)
    return fused
