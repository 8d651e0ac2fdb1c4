"""Dropout of elements and of whole channels."""

from mindspore import Tensor, nn, ops

from ..core.facts import is_empty, is_float, perhaps, rare, reads
from ..core.kinds import Alias, Shape
from ..core.registry import native, rule
from .layer_base import Layer

# The value that SELU tends to for large negative inputs.
_SELU_FLOOR = -1.7580993408473766


def check_drop_probability(p: float) -> None:
    if not 0 <= p <= 1:
        raise ValueError(f"a dropout probability must lie between 0 and 1, but is {p}")


def _channel_shape(input: Tensor, leading: int) -> Shape:
    return input.shape[:leading] + (1,) * (input.ndim - leading)


def _scaled_mask(shape: Shape, p: float, like: Tensor) -> Tensor:
    """Zero with probability `p`, and otherwise 1 / (1 - p)."""
    if p == 1:
        return ops.zeros(shape, like.dtype)
    return ops.dropout(ops.ones(shape, like.dtype), float(p))


def _drop(input: Tensor, shape: Shape, p: float, training: bool) -> Tensor:
    check_drop_probability(p)
    if not training or p == 0 or is_empty(input):
        return input
    return input * _scaled_mask(shape, p, input)


def _drop_to_floor(input: Tensor, shape: Shape, p: float, training: bool) -> Tensor:
    """Keeps a mean of zero and a variance of one."""
    if not training or not 0 < p < 1 or is_empty(input):
        return _drop(input, shape, p, training)
    kept = (_scaled_mask(shape, p, input) > 0).astype(input.dtype)
    scale = ((1 - p) * (1 + p * _SELU_FLOOR**2)) ** -0.5
    return (input * kept + (1 - p - kept) * _SELU_FLOOR) * scale


@rule("torch.nn.functional.dropout")
def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Alias:
    if is_empty(input) or rare(p == 1 or p == 0):
        return _drop(input, input.shape, p, training)
    if perhaps(not is_float(p)):
        p = float(p)
    return ops.dropout(input, p, training)


@rule("torch.dropout")
def torch_dropout(input: Tensor, p: float, train: bool) -> Alias:
    return dropout(input, p, train)


@rule("torch.nn.functional.dropout1d")
def dropout1d(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Alias:
    return _drop(input, _channel_shape(input, 2 if input.ndim == 3 else 1), p, training)


@rule("torch.nn.functional.dropout2d")
def dropout2d(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Alias:
    # Unlike its siblings, it takes an input of any rank to be a batch.
    return _drop(input, _channel_shape(input, 2), p, training)


@rule("torch.nn.functional.dropout3d")
def dropout3d(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Alias:
    return _drop(input, _channel_shape(input, 2 if input.ndim == 5 else 1), p, training)


@rule("torch.nn.functional.alpha_dropout")
def alpha_dropout(input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False) -> Alias:
    return _drop_to_floor(input, input.shape, p, training)


@rule("torch.nn.functional.feature_alpha_dropout")
def feature_alpha_dropout(input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False) -> Alias:
    return _drop_to_floor(input, _channel_shape(input, 2), p, training)


@rule("torch.nn._DropoutNd")
class DropoutNd(Layer):
    def __init__(self, p: float = 0.5, inplace: bool = False) -> None:
        super().__init__()
        check_drop_probability(p)
        self.p = p
        self.inplace = inplace


@rule("torch.nn.Dropout")
class Dropout(DropoutNd):
    def construct(self, input: Tensor) -> Alias:
        return dropout(input, self.p, self.training)

    # `p` is not kept: MindSpore's layer ignores a later assignment to it.
    @native()
    def native_layer(p: float) -> nn.Cell | None:
        # Its kernel keeps a random state of its own, which cannot be put back.
        if rare(p == 1) or reads("set_rng_state", "fork_rng"):
            return None
        return nn.Dropout(p=p).set_train()


@rule("torch.nn.Dropout1d")
class Dropout1d(DropoutNd):
    def construct(self, input: Tensor) -> Alias:
        return dropout1d(input, self.p, self.training)


@rule("torch.nn.Dropout2d")
class Dropout2d(DropoutNd):
    def construct(self, input: Tensor) -> Alias:
        return dropout2d(input, self.p, self.training)

    @native()
    def native_layer(p: float) -> nn.Cell | None:
        # MindSpore's layer follows no seed.
        if reads("manual_seed", "manual_seed_all", "set_rng_state", "fork_rng"):
            return None
        # It takes only images, while PyTorch's is also used on sequences and on flat features.
        if not reads("Conv2d") or reads("Conv1d", "Conv3d", "Linear", "Embedding"):
            return None
        return nn.Dropout2d(float(p)).set_train()


@rule("torch.nn.Dropout3d")
class Dropout3d(DropoutNd):
    def construct(self, input: Tensor) -> Alias:
        return dropout3d(input, self.p, self.training)


@rule("torch.nn.AlphaDropout")
class AlphaDropout(DropoutNd):
    def construct(self, input: Tensor) -> Alias:
        return alpha_dropout(input, self.p, self.training)


@rule("torch.nn.FeatureAlphaDropout")
class FeatureAlphaDropout(DropoutNd):
    def construct(self, input: Tensor) -> Alias:
        return feature_alpha_dropout(input, self.p, self.training)
