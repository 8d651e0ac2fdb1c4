"""The questions that a rule may ask about its arguments.

`convert` answers them from its analysis where it can, and then writes only the branch that is taken.
"""

import functools
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Parameter, Tensor, nn


def rare(condition: Any) -> bool:
    """Marks a guard without which the code could only raise, never mislead.

    `convert` drops the guard unless the project gives a reason to think that it can hold.
    """
    return bool(condition)


def perhaps(condition: Any) -> bool:
    """Picks a branch that is right for every argument, where `convert` has a reason to think that it is needed."""
    return bool(condition)


def surely(condition: Any) -> bool:
    """Picks a shorter spelling where `convert` knows that it holds. The other branch must be right too."""
    return bool(condition)


def reads(*attributes: str) -> bool:
    """Whether the project may read an attribute with one of these names, on any object."""
    return True


@functools.cache
def cell_attributes() -> frozenset[str]:
    """The names that every Cell has."""
    return frozenset(dir(nn.Cell()))


def is_reserved(name: str) -> bool:
    """Whether a member of a module may need another name on a Cell."""
    return name in cell_attributes()


def is_tensor(value: Any) -> bool:
    return isinstance(value, Tensor)


def is_parameter(value: Any) -> bool:
    return isinstance(value, Parameter)


def is_numpy(value: Any) -> bool:
    return isinstance(value, (np.ndarray, np.generic))


def is_bool(value: Any) -> bool:
    return isinstance(value, bool)


def is_int(value: Any) -> bool:
    return isinstance(value, int) and not isinstance(value, bool)


def is_float(value: Any) -> bool:
    return isinstance(value, float)


def is_number(value: Any) -> bool:
    return isinstance(value, (int, float))


def is_zero(size: Any) -> bool:
    """Under `rare`, the reason to expect it is that the size is rounded down."""
    return bool(size == 0)


def is_str(value: Any) -> bool:
    return isinstance(value, str)


def is_tuple(value: Any) -> bool:
    return isinstance(value, tuple)


def is_list(value: Any) -> bool:
    return isinstance(value, list)


def is_sequence(value: Any) -> bool:
    return isinstance(value, (tuple, list))


def is_dict(value: Any) -> bool:
    return isinstance(value, dict)


def is_dtype(value: Any) -> bool:
    return isinstance(value, ms.Type)


def is_floating(value: Any) -> bool:
    """Takes a tensor or a dtype, as `is_complex` does."""
    return (value if is_dtype(value) else value.dtype) in (ms.float32, ms.float64, ms.float16, ms.bfloat16)


def is_double(tensor: Tensor) -> bool:
    return bool(tensor.dtype == ms.float64)


def is_mask(tensor: Tensor) -> bool:
    return bool(tensor.dtype == ms.bool_)


def is_byte(tensor: Tensor) -> bool:
    """Under `rare`, the reason is an integer tensor in a project that names this dtype."""
    return bool(tensor.dtype == ms.uint8)


def is_complex(value: Any) -> bool:
    return (value if is_dtype(value) else value.dtype) in (ms.complex64, ms.complex128)


def is_empty(tensor: Tensor) -> bool:
    """`convert` takes this to be false unless the tensor may come from a selection by data."""
    return 0 in tensor.shape


def has_empty(tensors: Any) -> bool:
    """`is_empty` for any of a sequence."""
    for tensor in tensors:
        if 0 in tensor.shape:
            return True
    return False


# These two do not look at the data, so a compiled graph gains no branch. Under `rare`, the reason to keep one is that
# the project names such a value.
def may_hold_nan(tensor: Tensor) -> bool:
    """MindSpore's maxima skip a NaN, and its sorts stop at one. PyTorch takes NaN as the extreme."""
    return is_floating(tensor)


def may_hold_infinity(tensor: Tensor) -> bool:
    """After a row that is all -inf, the CPU's softmax leaves the remaining rows unwritten."""
    return is_floating(tensor)


def may_have_history(tensor: Tensor) -> bool:
    """`convert` takes this to be false unless the argument is computed from weights or from a model's data."""
    return True


def same_dtype(*tensors: Any) -> bool:
    """Takes several tensors, or one sequence of them."""
    group = tensors[0] if is_sequence(tensors[0]) else tensors
    # Graph mode compiles this loop, and not the same test inside `all`.
    for tensor in group:
        if tensor.dtype != group[0].dtype:
            return False
    return True


# For these, `convert` looks at how the argument is written. When the code runs, nothing is known of that.
def is_result_iterated(receiver: Any) -> bool:
    """Whether the method's result goes straight to a loop, or to `list` and its like."""
    return False


def is_plain_module(value: Any) -> bool:
    """Whether it is of the project's own class, with no layer or container among its bases."""
    return False


def is_sequential(value: Any) -> bool:
    """Whether it is a Sequential, or of a subclass."""
    return False


def is_in_forward(value: Any) -> bool:
    """Whether it stands in a method that a compiled model is likely to run."""
    return False


def is_used_as_size(value: Any) -> bool:
    """Whether its function also writes it as one of a tensor's sizes, or as a layer's width."""
    return False


def is_in_mish(value: Any) -> bool:
    """Whether it is the softplus in `x * tanh(softplus(x))`."""
    return False


def is_from_range(value: Any) -> bool:
    """Whether it is computed from an `arange` or a `linspace`, there or where its variables are assigned."""
    return False


def has_odd_text(name: Any) -> bool:
    """Whether it is written with a character that MindSpore refuses in the name of a child."""
    return False


def has_plain_keys(value: Any) -> bool:
    """Whether it is an OrderedDict that is written out or filled in place, with names that a Cell takes."""
    return False
