"""Dropout of whole branches, and of square blocks."""

from mindspore import Tensor, ops

from ..core.kinds import Alias
from ..core.registry import rule
from ..layers.dropouts import check_drop_probability, dropout
from ..layers.layer_base import Layer
from ..layers.pools import max_pool2d, max_pool3d
from ..tensors.sampling import bernoulli_values


@rule("torchvision.ops.stochastic_depth", "torchvision.ops.stochastic_depth.stochastic_depth")
def stochastic_depth(input: Tensor, p: float, mode: str, training: bool = True) -> Alias:
    check_drop_probability(p)
    if mode not in ("batch", "row"):
        raise ValueError(f"the mode is 'batch' or 'row', not '{mode}'")
    if not training or p == 0:
        return input
    shape = (input.shape[0] if mode == "row" else 1,) + (1,) * (input.ndim - 1)
    return input * dropout(ops.ones(shape, input.dtype), p)


@rule("torchvision.ops.StochasticDepth", "torchvision.ops.stochastic_depth.StochasticDepth")
class StochasticDepth(Layer):
    def __init__(self, p: float, mode: str) -> None:
        super().__init__()
        self.p, self.mode = p, mode

    def construct(self, input: Tensor) -> Alias:
        return stochastic_depth(input, self.p, self.mode, self.training)


def _drop_blocks(input: Tensor, rank: int, p: float, block_size: int, eps: float, training: bool) -> Tensor:
    """Draws the centres of blocks that lie wholly inside, and scales what is left to keep the mean."""
    check_drop_probability(p)
    if input.ndim != rank + 2:
        raise ValueError(f"the input needs {rank + 2} dimensions, and has {input.ndim}")
    if not training or p == 0:
        return input
    side = min(block_size, *input.shape[2:])
    if side % 2 == 0:
        raise ValueError(f"a block needs a side that is odd, and {side} is not")
    chance = p
    for length in input.shape[2:]:
        chance *= length / (side * (length - side + 1))
    inner = input.shape[:2] + tuple([length - side + 1 for length in input.shape[2:]])
    centres = ops.pad(bernoulli_values(ops.zeros(inner, input.dtype), chance), (side // 2,) * (2 * rank))
    blocks: Tensor = (max_pool2d if rank == 2 else max_pool3d)(centres, side, 1, side // 2)
    kept = 1 - blocks
    return input * kept * (kept.size / (kept.sum() + eps))


@rule("torchvision.ops.drop_block2d")
def drop_block2d(
    input: Tensor, p: float, block_size: int, inplace: bool = False, eps: float = 1e-06, training: bool = True
) -> Alias:
    return _drop_blocks(input, 2, p, block_size, eps, training)


@rule("torchvision.ops.drop_block3d")
def drop_block3d(
    input: Tensor, p: float, block_size: int, inplace: bool = False, eps: float = 1e-06, training: bool = True
) -> Alias:
    return _drop_blocks(input, 3, p, block_size, eps, training)


@rule("torchvision.ops.DropBlock2d")
class DropBlock2d(Layer):
    _rank = 2

    def __init__(self, p: float, block_size: int, inplace: bool = False, eps: float = 1e-06) -> None:
        super().__init__()
        self.p, self.block_size, self.inplace, self.eps = p, block_size, inplace, eps

    def construct(self, input: Tensor) -> Alias:
        return _drop_blocks(input, self._rank, self.p, self.block_size, self.eps, self.training)


@rule("torchvision.ops.DropBlock3d")
class DropBlock3d(DropBlock2d):
    _rank = 3
