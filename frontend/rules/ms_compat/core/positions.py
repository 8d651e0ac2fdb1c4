"""Reading and replacing a tensor's elements by their places in the flattened tensor."""

import mindspore as ms
import numpy as np
from mindspore import Tensor, ops


def take_positions(tensor: Tensor, positions: np.ndarray) -> Tensor:
    """The result has the shape of `positions`."""
    if tensor.dtype == ms.bfloat16:
        return take_positions(tensor.float(), positions).astype(ms.bfloat16)
    flat = tensor.reshape(-1)
    if positions.size == 0:
        # The backward pass of `flat[:0]` fails.
        return ops.slice(flat, (0,), (0,)).reshape(positions.shape)
    return ops.gather(flat, Tensor(positions.reshape(-1)), 0).reshape(positions.shape)


def put_positions(tensor: Tensor, positions: np.ndarray, values: Tensor) -> Tensor:
    """A new tensor, with one of the values at each of the positions."""
    if tensor.dtype == ms.bfloat16:
        return put_positions(tensor.float(), positions, values.float()).astype(ms.bfloat16)
    flat = ops.tensor_scatter_update(tensor.reshape(-1), Tensor(positions.reshape(-1, 1)), values.reshape(-1))
    return flat.reshape(tensor.shape)
