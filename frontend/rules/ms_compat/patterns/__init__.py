"""The einops library's functions and layers, for tensors and NumPy arrays."""

from .named_axes import *
from .rearranging import *
