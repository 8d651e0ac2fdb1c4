"""Rules."""

from .activation_layers import *
from .activations import *
from .batch_norms import *
from .dense_layers import *
from .dropouts import *
from .layer_base import *
from .layer_norms import *
from .sizes import *
