"""Names for a rule's return annotation. They tell the analysis what the result is."""

from typing import Any, TypeAlias

from mindspore import Tensor

# A plain `Tensor` is a new tensor whose dtype follows from the arguments. So are these,
# except that they fix the dtype when the call has no `dtype` argument.
Floats: TypeAlias = Tensor
Doubles: TypeAlias = Tensor
Complexes: TypeAlias = Tensor
Indices: TypeAlias = Tensor
Mask: TypeAlias = Tensor
AnyDtype: TypeAlias = Tensor

# A `Tensor` that is real even where the arguments are complex.
Reals: TypeAlias = Tensor

# A new tensor whose size depends on the data, and may be zero.
Selection: TypeAlias = Tensor
# PyTorch's result shares storage with the first argument.
View: TypeAlias = Tensor
# PyTorch returns the first argument itself when there is nothing to do, and so does the rule.
Alias: TypeAlias = Tensor

Shape: TypeAlias = tuple[int, ...]
DType: TypeAlias = Any
DeviceLike: TypeAlias = Any
