"""Guards for the kernels that mishandle NaN or infinity.

They do not look at the data, so a compiled graph gains no branch. Under `rare`, the reason to keep one is that the
project names such a value.
"""

from mindspore import Tensor


def may_hold_nan(tensor: Tensor) -> bool:
    """MindSpore's maxima skip a NaN, and its sorts stop at one. PyTorch takes NaN as the extreme."""
    return tensor.is_floating_point()


def may_hold_infinity(tensor: Tensor) -> bool:
    """After a row that is all -inf, the CPU's softmax leaves the remaining rows unwritten."""
    return tensor.is_floating_point()
