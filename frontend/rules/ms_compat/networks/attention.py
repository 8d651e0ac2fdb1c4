"""Attention."""

import math
from typing import Any

from mindspore import Tensor, ops

from ..core.facts import is_mask
from ..core.kinds import DeviceLike, DType
from ..core.registry import rule
from ..core.writes import write
from ..layers.dense_layers import Linear, linear
from ..layers.dropouts import dropout as drop
from ..modules.initializers import init_xavier_normal, init_xavier_uniform, init_zeros
from ..modules.members import register_parameter
from ..modules.module import Module
from .recurrent_cells import blank_weight


def additive_mask(is_hidden: Tensor, dtype: DType) -> Tensor:
    """Minus infinity where a boolean mask is true. Any other mask is additive already."""
    if not is_mask(is_hidden):
        return is_hidden.astype(dtype)
    return ops.where(is_hidden, Tensor(-math.inf, dtype), Tensor(0.0, dtype))


def future_mask(queries: int, keys: int) -> Tensor:
    return ops.arange(keys) > ops.arange(queries).unsqueeze(1)


def _softmax(scores: Tensor) -> Tensor:
    """NaN for a row that is hidden altogether."""
    powers = ops.exp(scores - ops.stop_gradient(ops.amax(scores, -1, True)))
    return powers / ops.sum(powers, -1, True)


def _safe_softmax(scores: Tensor) -> Tensor:
    """Zeros for a row that is hidden altogether."""
    is_blind = ops.amax(ops.stop_gradient(scores), -1, True) == -math.inf
    return _softmax(ops.where(is_blind, ops.zeros_like(scores), scores)) * (1 - is_blind.astype(scores.dtype))


@rule("torch.nn.functional.scaled_dot_product_attention")
def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    if enable_gqa:
        key = ops.repeat_interleave(key, query.shape[-3] // key.shape[-3], key.ndim - 3)
        value = ops.repeat_interleave(value, query.shape[-3] // value.shape[-3], value.ndim - 3)
    scores = ops.matmul(query * (query.shape[-1] ** -0.5 if scale is None else scale), key.swapaxes(-1, -2))
    if is_causal:
        scores = scores + additive_mask(future_mask(query.shape[-2], key.shape[-2]), scores.dtype)
    if attn_mask is None:
        weights = ops.softmax(scores, -1)
    else:
        hidden = ops.logical_not(attn_mask) if is_mask(attn_mask) else attn_mask
        weights = _safe_softmax(scores + additive_mask(hidden, scores.dtype))
    return ops.matmul(drop(weights, dropout_p) if dropout_p > 0 else weights, value)


def _heads(projected: Tensor, count: int) -> Tensor:
    """From (time, batch, features) to (batch, head, time, features of a head)."""
    return projected.reshape(projected.shape[0], projected.shape[1], count, -1).permute(1, 2, 0, 3)


def _merged_mask(attn_mask: Tensor | None, key_padding_mask: Tensor | None, shape: Any, dtype: DType) -> Tensor | None:
    batch, heads, queries, keys = shape
    mask = None
    if attn_mask is not None:
        if attn_mask.shape not in ((queries, keys), (batch * heads, queries, keys)):
            raise RuntimeError(f"attn_mask has the shape {attn_mask.shape}, for scores of {shape}")
        mask = additive_mask(attn_mask, dtype).reshape(shape if attn_mask.ndim == 3 else (1, 1, queries, keys))
    if key_padding_mask is not None:
        if key_padding_mask.shape != (batch, keys):
            raise RuntimeError(f"key_padding_mask has the shape {key_padding_mask.shape}, not {(batch, keys)}")
        padding = additive_mask(key_padding_mask, dtype).reshape(batch, 1, 1, keys)
        mask = padding if mask is None else mask + padding
    return mask


def _with_zero_at(tensor: Tensor, axis: int) -> Tensor:
    return ops.cat([tensor, ops.zeros(tensor.shape[:axis] + (1,) + tensor.shape[axis + 1 :], tensor.dtype)], axis)


@rule("torch.nn.functional.multi_head_attention_forward")
def multi_head_attention_forward(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    embed_dim_to_check: int,
    num_heads: int,
    in_proj_weight: Tensor | None,
    in_proj_bias: Tensor | None,
    bias_k: Tensor | None,
    bias_v: Tensor | None,
    add_zero_attn: bool,
    dropout_p: float,
    out_proj_weight: Tensor,
    out_proj_bias: Tensor | None,
    training: bool = True,
    key_padding_mask: Tensor | None = None,
    need_weights: bool = True,
    attn_mask: Tensor | None = None,
    use_separate_proj_weight: bool = False,
    q_proj_weight: Tensor | None = None,
    k_proj_weight: Tensor | None = None,
    v_proj_weight: Tensor | None = None,
    static_k: Tensor | None = None,
    static_v: Tensor | None = None,
    average_attn_weights: bool = True,
    is_causal: bool = False,
) -> tuple[Tensor, Tensor | None]:
    if query.ndim not in (2, 3) or query.shape[-1] != embed_dim_to_check:
        raise AssertionError(f"a query of {query.shape} does not fit an embedding of {embed_dim_to_check}")
    if is_causal and attn_mask is None:
        raise RuntimeError("is_causal only describes attn_mask, which is missing")
    is_batched = query.ndim == 3
    if not is_batched:
        query, key, value = query.unsqueeze(1), key.unsqueeze(1), value.unsqueeze(1)
        key_padding_mask = None if key_padding_mask is None else key_padding_mask.unsqueeze(0)
    queries, batch, width = query.shape
    maps = (q_proj_weight, k_proj_weight, v_proj_weight) if use_separate_proj_weight else ops.chunk(in_proj_weight, 3)
    biases = (None, None, None) if in_proj_bias is None else ops.chunk(in_proj_bias, 3)
    q = _heads(linear(query, maps[0], biases[0]), num_heads)
    k = _heads(linear(key, maps[1], biases[1]), num_heads)
    v = _heads(linear(value, maps[2], biases[2]), num_heads)
    if static_k is not None:
        k = static_k.reshape(batch, num_heads, -1, q.shape[3])
    if static_v is not None:
        v = static_v.reshape(batch, num_heads, -1, q.shape[3])

    if is_causal and key_padding_mask is None and not need_weights:  # PyTorch then trusts the hint over the mask
        attn_mask = None
    mask = _merged_mask(attn_mask, key_padding_mask, (batch, num_heads, queries, k.shape[2]), q.dtype)
    if bias_k is not None and bias_v is not None:
        k = ops.cat([k, _heads(ops.tile(bias_k, (1, batch, 1)), num_heads)], 2)
        v = ops.cat([v, _heads(ops.tile(bias_v, (1, batch, 1)), num_heads)], 2)
        mask = None if mask is None else _with_zero_at(mask, 3)
    if add_zero_attn:
        k, v = _with_zero_at(k, 2), _with_zero_at(v, 2)
        mask = None if mask is None else _with_zero_at(mask, 3)

    dropout_p = dropout_p if training else 0.0
    weights = None
    if need_weights:
        scores = ops.matmul(q * q.shape[3] ** -0.5, k.swapaxes(2, 3))
        weights = ops.softmax(scores, -1) if mask is None else _softmax(scores + mask)
        weights = drop(weights, dropout_p) if dropout_p > 0 else weights
        mixed = ops.matmul(weights, v)
        weights = weights.mean(1) if average_attn_weights else weights
        weights = weights if is_batched else weights.squeeze(0)
    else:
        mixed = scaled_dot_product_attention(q, k, v, mask, dropout_p, is_causal and mask is None)
    output = linear(mixed.permute(2, 0, 1, 3).reshape(queries, batch, width), out_proj_weight, out_proj_bias)
    return output if is_batched else output.squeeze(1), weights


@rule("torch.nn.MultiheadAttention")
class MultiheadAttention(Module):
    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        bias: bool = True,
        add_bias_kv: bool = False,
        add_zero_attn: bool = False,
        kdim: int | None = None,
        vdim: int | None = None,
        batch_first: bool = False,
        device: DeviceLike = None,
        dtype: DType = None,
    ) -> None:
        super().__init__()
        if embed_dim % num_heads:
            raise AssertionError(f"{num_heads} heads do not divide an embedding of {embed_dim}")
        self.embed_dim = embed_dim
        self.kdim = embed_dim if kdim is None else kdim
        self.vdim = embed_dim if vdim is None else vdim
        self._qkv_same_embed_dim = is_joint = self.kdim == self.vdim == embed_dim
        self.num_heads = num_heads
        self.head_dim = embed_dim // num_heads
        self.dropout = dropout
        self.batch_first = batch_first
        self.add_zero_attn = add_zero_attn
        for name, shape, is_used in (
            ("in_proj_weight", (3 * embed_dim, embed_dim), is_joint),
            ("q_proj_weight", (embed_dim, embed_dim), not is_joint),
            ("k_proj_weight", (embed_dim, self.kdim), not is_joint),
            ("v_proj_weight", (embed_dim, self.vdim), not is_joint),
            ("in_proj_bias", (3 * embed_dim,), bias),
            ("bias_k", (1, 1, embed_dim), add_bias_kv),
            ("bias_v", (1, 1, embed_dim), add_bias_kv),
        ):
            register_parameter(self, name, blank_weight(shape, dtype) if is_used else None)
        self.out_proj = Linear(embed_dim, embed_dim, bias=bias, dtype=dtype)
        self._reset_parameters()

    def _reset_parameters(self) -> None:
        for weights, initial in (
            ((self.in_proj_weight, self.q_proj_weight, self.k_proj_weight, self.v_proj_weight), init_xavier_uniform),
            ((self.in_proj_bias, self.out_proj.bias), init_zeros),
            ((self.bias_k, self.bias_v), init_xavier_normal),
        ):
            for weight in weights:
                if weight is not None:
                    write(weight, initial(weight))

    def construct(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        key_padding_mask: Tensor | None = None,
        need_weights: bool = True,
        attn_mask: Tensor | None = None,
        average_attn_weights: bool = True,
        is_causal: bool = False,
    ) -> tuple[Tensor, Tensor | None]:
        is_swapped = self.batch_first and query.ndim == 3
        if is_swapped:
            query, key, value = query.swapaxes(0, 1), key.swapaxes(0, 1), value.swapaxes(0, 1)
        output, weights = multi_head_attention_forward(
            query,
            key,
            value,
            self.embed_dim,
            self.num_heads,
            self.in_proj_weight,
            self.in_proj_bias,
            self.bias_k,
            self.bias_v,
            self.add_zero_attn,
            self.dropout,
            self.out_proj.weight,
            self.out_proj.bias,
            self.training,
            key_padding_mask,
            need_weights,
            attn_mask,
            not self._qkv_same_embed_dim,
            self.q_proj_weight,
            self.k_proj_weight,
            self.v_proj_weight,
            None,
            None,
            average_attn_weights,
            is_causal,
        )
        return output.swapaxes(0, 1) if is_swapped else output, weights
