"""PyTorch's behaviour in MindSpore's terms, for the uses that have no one-line spelling.

Written by Sporeport, and the same for every project. It patches nothing in MindSpore.
"""

import sys as _sys

from . import mindspore_version
from .arrays import *
from .core import *
from .layers import *
from .modules import *
from .networks import *
from .patterns import *
from .tensors import *
from .training import *
from .vision import *

__version__ = "0.2.0"  # The build reads this line for the tools and the wheel.

# Inside a converted package, the package's __init__ imports this once for all of its modules.
_sys.modules.setdefault("ms_compat", _sys.modules[__name__])
