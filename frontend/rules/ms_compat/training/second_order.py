"""Backward passes that can be differentiated in turn.

MindSpore's backward operations drop the history of a view, and many make views: those of `sum`, `cat` and `@` among
them. A second derivative would then silently lack a term. Here the term is put back, or a pass that needs it raises.
"""

import contextlib
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, ops

from ..core.facts import is_tensor
from ..core.writes import copy_of

_MEANS = ("MeanExt", "ReduceMean")
_MOVERS = ("SumExt", "ReduceSum", "Concat", "Unstack", *_MEANS)
_PRODUCTS = ("MatMulExt", "Dense")
_NORMS = ("LpNorm",)
_MOST_LABELS = 2**22  # float32 tells these apart, even after a mean has scaled them

_Tensors = tuple[Tensor | None, ...]


def _unviewed(tensors: _Tensors) -> _Tensors:
    """A backward operation drops the history of an operand that is a view."""
    from . import tape

    return tuple(copy_of(each) if each is not None and tape.is_tracked(each) else each for each in tensors)


class _Mender:
    def __init__(self, operation: Any) -> None:
        self.operation, self.name = operation, operation.name
        self.moved: Tensor | None = None

    def before(self, seeds: _Tensors) -> _Tensors:
        seeds = _unviewed(self._labelled(seeds))
        self.operation.begin()
        return seeds

    def _labelled(self, seeds: _Tensors) -> _Tensors:
        """Gives a mover the numbers of the elements in place of their values, to see where each goes."""
        from . import tape

        given = [seed for seed in seeds if seed is not None]
        if self.name not in _MOVERS or not any(map(tape.is_tracked, given)):
            return seeds
        dtype = given[0].dtype
        if dtype not in (ms.float32, ms.float64) or not 0 < sum(seed.size for seed in given) < _MOST_LABELS:
            return seeds
        self.moved = ops.cat([ops.zeros(1, dtype), *(seed.reshape(-1) for seed in given)])
        labels, start = [], 1
        for seed in seeds:
            end = start if seed is None else start + seed.size
            labels.append(None if seed is None else Tensor(np.arange(start, end).reshape(seed.shape), dtype))
            start = end
        return tuple(labels)

    def after(self, gradients: _Tensors, seeds: _Tensors) -> _Tensors:
        moved, self.moved = self.moved, None
        results = [each if is_tensor(each) else None for each in gradients]
        for place, gradient in enumerate(results):
            if gradient is not None and moved is not None:
                results[place] = self._picked(moved, gradient)
            elif gradient is not None:
                results[place] = self._with_operands(gradient, seeds, place)
        return _unviewed(tuple(results))

    def _with_operands(self, gradient: Tensor, seeds: _Tensors, place: int) -> Tensor:
        result = self._with_seeds(gradient, seeds)
        if self.name in _PRODUCTS and place < 2:
            if (other := self.operation.lost_operand(gradient, 1 - place)) is not None:
                return result + self._product(seeds[0], other, place, gradient.shape)
        elif self.name in _NORMS and (own := self.operation.lost_operand(gradient, place)) is not None:
            return self._refusing(result, [own])
        return result

    def _product(self, seed: Any, other: Tensor, place: int, shape: tuple[int, ...]) -> Tensor:
        """The gradient of the factor at `place`, as a function of the other factor alone."""
        shapes = [other.shape, shape] if place else [shape, other.shape]
        is_dense = self.name == "Dense" and len(shapes[1]) == 2
        left = (1,) * (2 - len(shapes[0])) + shapes[0]
        right = shapes[1][::-1] if is_dense else shapes[1] + (1,) * (2 - len(shapes[1]))
        seed = ops.stop_gradient(seed).reshape(*np.broadcast_shapes(left[:-2], right[:-2]), left[-2], right[-1])
        if place:
            result = _summed_to(ops.matmul(other.reshape(left).swapaxes(-1, -2), seed), right)
            return result.T if is_dense else result.reshape(shape)
        flipped = other if is_dense else other.reshape(right).swapaxes(-1, -2)
        return _summed_to(ops.matmul(seed, flipped), left).reshape(shape)

    def _picked(self, values: Tensor, labels: Tensor) -> Tensor:
        if not labels.size:
            return labels
        count = labels.size // (values.size - 1) if self.name in _MEANS else 1
        places = np.rint(labels.asnumpy().astype(np.float64) * count).astype(np.int64)
        return ops.gather(values / count, Tensor(places.reshape(-1)), 0).reshape(labels.shape)

    def _with_seeds(self, gradient: Tensor, seeds: _Tensors) -> Tensor:
        from . import tape

        tracked = [seed for seed in seeds if seed is not None and tape.is_tracked(seed)]
        if not tracked or any(self.operation.records_seed(gradient, seed) for seed in tracked):
            return gradient
        if self.name == "Tile":
            return _summed_to(tracked[0], gradient.shape)
        if not gradient.asnumpy().any():  # as from `floor`, whose result depends on nothing
            return gradient
        return self._refusing(gradient, tracked)

    def _refusing(self, gradient: Tensor, lost: list[Tensor]) -> Tensor:
        from . import tape

        def refuse(node: Any, seeds: Any) -> Any:
            raise NotImplementedError(f"MindSpore has no second derivative through {self.name}")

        return gradient + tape.Custom.apply(lambda node: (Tensor(0, gradient.dtype),), refuse, *lost)[0]


def _summed_to(tiled: Tensor, shape: tuple[int, ...]) -> Tensor:
    """The sum of the tiles of that shape."""
    for axis, size in enumerate((1,) * (tiled.ndim - len(shape)) + shape):
        if tiled.shape[axis] != size:
            tiled = tiled.reshape(*tiled.shape[:axis], -1, size, *tiled.shape[axis + 1 :]).sum(axis)
    return tiled.reshape(shape)


def mended_if(create_graph: bool, outputs: list[Tensor]) -> contextlib.AbstractContextManager[None]:
    from . import tape

    return tape.intercepted(outputs, _Mender) if create_graph else contextlib.nullcontext()
