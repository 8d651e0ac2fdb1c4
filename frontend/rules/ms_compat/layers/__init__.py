"""Rules."""

from .activation_layers import *
from .activations import *
from .adaptive_pools import *
from .batch_norm_steps import *
from .batch_norms import *
from .convolution_gradients import *
from .convolution_layers import *
from .convolutions import *
from .dense_layers import *
from .dropouts import *
from .embeddings import *
from .fractional_pools import *
from .grids import *
from .layer_base import *
from .layer_norms import *
from .lazy_layers import *
from .paddings import *
from .pool_layers import *
from .pools import *
from .resampling import *
from .resizing import *
from .sizes import *
from .windows import *
