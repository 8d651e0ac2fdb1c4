"""Look-up tables."""

import mindspore as ms
import numpy as np
from mindspore import Parameter, Tensor, nn, ops
from mindspore.common import initializer as init

from ..arrays.lengths import vector_norm
from ..core.compiling import compiling
from ..core.facts import is_empty, is_int, perhaps
from ..core.kinds import DeviceLike, DType, Floats, Indices
from ..core.registry import native, rule
from ..core.writes import write
from .layer_base import Layer, new_weight, refill


@rule("torch.nn.functional.one_hot")
def one_hot(input: Tensor, num_classes: int = -1) -> Indices:
    if perhaps(not is_int(num_classes)):
        num_classes = int(num_classes)
    if num_classes == -1:
        return ops.one_hot(input, int(input.max()) + 1)
    if is_empty(input):
        return ops.zeros(input.shape + (num_classes,), ms.int64)
    return ops.one_hot(input, num_classes)


def _uses(input: Tensor, weight: Tensor) -> Tensor:
    """How often each row is looked up, as a column."""
    return ops.unsorted_segment_sum(ops.ones(input.size, weight.dtype), input.reshape(-1), weight.shape[0]).unsqueeze(1)


def _limit_norms(input: Tensor, weight: Tensor, max_norm: float, norm_type: float) -> None:
    rows = ops.stop_gradient(weight)
    norms = vector_norm(rows, norm_type, 1, True)
    too_long = ops.logical_and(_uses(input, weight) > 0, norms > max_norm)
    write(weight, ops.where(too_long, rows * (max_norm / (norms + 1e-7)), rows), detached=True)


def _embedding(
    input: Tensor,
    weight: Tensor,
    padding_idx: int | None,
    max_norm: float | None,
    norm_type: float,
    scale_grad_by_freq: bool,
) -> Tensor:
    if is_empty(input):
        return ops.zeros(input.shape + weight.shape[1:], weight.dtype)
    if max_norm is not None:
        _limit_norms(input, weight, max_norm, norm_type)
    rows = ops.gather(weight, input, 0)
    if scale_grad_by_freq:
        rows = ops.stop_gradient(rows) + (rows - ops.stop_gradient(rows)) / ops.gather(_uses(input, weight), input, 0)
    if padding_idx is None:
        return rows
    return ops.where((input == padding_idx % weight.shape[0]).unsqueeze(-1), ops.stop_gradient(rows), rows)


@rule("torch.nn.functional.embedding")
def embedding(
    input: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Floats:
    if padding_idx is None and max_norm is None and not scale_grad_by_freq and not is_empty(input):
        return ops.gather(weight, input, 0)
    return _embedding(input, weight, padding_idx, max_norm, norm_type, scale_grad_by_freq)


@rule("torch.embedding")
def torch_embedding(
    weight: Tensor, indices: Tensor, padding_idx: int = -1, scale_grad_by_freq: bool = False, sparse: bool = False
) -> Floats:
    return embedding(indices, weight, None if padding_idx < 0 else padding_idx, None, 2.0, scale_grad_by_freq)


def _longest_bag(bounds: Tensor, total: int) -> int:
    """A shape in a compiled graph cannot follow the data, so there any bag may hold everything."""
    return max(total, 1) if compiling() else _longest_step(bounds)


def _longest_step(bounds: Tensor) -> int:
    return int(np.diff(bounds.asnumpy()).max(initial=1))


def _bag_members(input: Tensor, offsets: Tensor | None, include_last_offset: bool) -> tuple[Tensor, Tensor]:
    """A row of positions in the flattened input for each bag, and a mask of those that belong to it."""
    if (input.ndim == 2) != (offsets is None):
        raise ValueError("embedding_bag takes a 2-D input without offsets, or a 1-D input with them")
    if offsets is None:
        return ops.arange(input.size, dtype=ms.int64).reshape(input.shape), ops.ones(input.shape, ms.bool_)
    bounds = offsets.astype(ms.int64)
    if not include_last_offset:
        bounds = ops.cat([bounds, Tensor([input.size], ms.int64)])
    starts, ends = bounds[:-1].unsqueeze(1), bounds[1:].unsqueeze(1)
    positions = starts + ops.arange(_longest_bag(bounds, input.size), dtype=ms.int64)
    return ops.minimum(positions, input.size - 1), positions < ends


@rule("torch.nn.functional.embedding_bag")
def embedding_bag(
    input: Tensor,
    weight: Tensor,
    offsets: Tensor | None = None,
    max_norm: float | None = None,
    norm_type: float = 2,
    scale_grad_by_freq: bool = False,
    mode: str = "mean",
    sparse: bool = False,
    per_sample_weights: Tensor | None = None,
    include_last_offset: bool = False,
    padding_idx: int | None = None,
) -> Floats:
    if scale_grad_by_freq or mode not in ("sum", "mean", "max"):
        raise NotImplementedError(f"embedding_bag with mode='{mode}' and scale_grad_by_freq={scale_grad_by_freq}")
    positions, present = _bag_members(input, offsets, include_last_offset)
    if is_empty(input):
        return ops.zeros((positions.shape[0], weight.shape[1]), weight.dtype)
    members = ops.gather(input.reshape(-1), positions, 0)
    if padding_idx is not None:
        present = ops.logical_and(present, members != padding_idx % weight.shape[0])
    rows = _embedding(members, weight, None, max_norm, norm_type, False)
    if per_sample_weights is not None:
        rows = rows * ops.gather(per_sample_weights.reshape(-1, 1), positions, 0)
    present = present.unsqueeze(-1)
    counts = ops.sum(present.astype(rows.dtype), 1)
    if mode == "max":
        largest = ops.max(ops.where(present, rows, ops.full_like(rows, -np.inf)), 1)[0]
        return ops.where(counts > 0, largest, ops.zeros_like(largest))
    total = ops.sum(ops.where(present, rows, ops.zeros_like(rows)), 1)
    return total if mode == "sum" else total / ops.clamp(counts, min=1.0)


class _Table(Layer):
    def __init__(
        self,
        count: int,
        width: int,
        padding_idx: int | None,
        max_norm: float | None,
        norm_type: float,
        scale_grad_by_freq: bool,
        sparse: bool,
        given: Tensor | None,
        dtype: DType,
    ) -> None:
        super().__init__()
        if padding_idx is not None and not -count <= padding_idx < count:
            raise AssertionError(f"padding_idx is {padding_idx}, but there are only {count} rows")
        self.num_embeddings = count
        self.embedding_dim = width
        self.padding_idx = None if padding_idx is None else int(padding_idx) % count
        self.max_norm = max_norm
        self.norm_type = norm_type
        self.scale_grad_by_freq = scale_grad_by_freq
        self.sparse = sparse
        if given is None:
            self.weight = new_weight("weight", (count, width), dtype)
            self.reset_parameters()
        elif given.shape != (count, width):
            raise AssertionError(f"expected a weight of shape {(count, width)}, but got {given.shape}")
        else:
            self.weight = Parameter(ops.stop_gradient(given).copy(), name="weight")

    def reset_parameters(self) -> None:
        refill(self.weight, init.Normal(1.0))
        self._fill_padding_idx_with_zero()

    def _fill_padding_idx_with_zero(self) -> None:
        if self.padding_idx is not None:
            is_padding = Tensor(np.arange(self.weight.shape[0])[:, None] == self.padding_idx)
            write(self.weight, ops.where(is_padding, ops.zeros_like(self.weight), self.weight))


@rule("torch.nn.Embedding")
class Embedding(_Table):
    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        sparse: bool = False,
        _weight: Tensor | None = None,
        _freeze: bool = False,
        device: DeviceLike = None,
        dtype: DType = None,
    ) -> None:
        super().__init__(
            num_embeddings, embedding_dim, padding_idx, max_norm, norm_type, scale_grad_by_freq, sparse, _weight, dtype
        )
        self.weight.requires_grad = not _freeze

    def construct(self, input: Tensor) -> Floats:
        return embedding(input, self.weight, self.padding_idx, self.max_norm, self.norm_type, self.scale_grad_by_freq)

    @classmethod
    def from_pretrained(
        cls,
        embeddings: Tensor,
        freeze: bool = True,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        sparse: bool = False,
    ) -> nn.Cell:
        count, width = embeddings.shape
        return cls(count, width, padding_idx, max_norm, norm_type, scale_grad_by_freq, sparse, embeddings, freeze)

    @native(
        keeps="padding_idx", renames="weight=embedding_table num_embeddings=vocab_size embedding_dim=embedding_size"
    )
    def native_layer(num_embeddings: int, embedding_dim: int) -> nn.Cell | None:
        return nn.Embedding(num_embeddings, embedding_dim, embedding_table=init.Normal(1.0))


@rule("torch.nn.EmbeddingBag")
class EmbeddingBag(_Table):
    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        mode: str = "mean",
        sparse: bool = False,
        _weight: Tensor | None = None,
        include_last_offset: bool = False,
        padding_idx: int | None = None,
        device: DeviceLike = None,
        dtype: DType = None,
    ) -> None:
        super().__init__(
            num_embeddings, embedding_dim, padding_idx, max_norm, norm_type, scale_grad_by_freq, sparse, _weight, dtype
        )
        self.mode = mode
        self.include_last_offset = include_last_offset

    def construct(
        self, input: Tensor, offsets: Tensor | None = None, per_sample_weights: Tensor | None = None
    ) -> Floats:
        return embedding_bag(
            input,
            self.weight,
            offsets,
            self.max_norm,
            self.norm_type,
            self.scale_grad_by_freq,
            self.mode,
            self.sparse,
            per_sample_weights,
            self.include_last_offset,
            self.padding_idx,
        )

    @classmethod
    def from_pretrained(
        cls,
        embeddings: Tensor,
        freeze: bool = True,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        mode: str = "mean",
        sparse: bool = False,
        include_last_offset: bool = False,
        padding_idx: int | None = None,
    ) -> nn.Cell:
        count, width = embeddings.shape
        bag = cls(
            count,
            width,
            max_norm,
            norm_type,
            scale_grad_by_freq,
            mode,
            sparse,
            embeddings,
            include_last_offset,
            padding_idx,
        )
        bag.weight.requires_grad = not freeze
        return bag
