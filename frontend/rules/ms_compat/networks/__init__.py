"""What is built from layers: losses, recurrent networks and attention."""

from .adaptive_softmax import *
from .attention import *
from .class_losses import *
from .distances import *
from .loss_layers import *
from .margin_losses import *
from .packing import *
from .recurrent import *
from .recurrent_cells import *
from .reductions import *
from .regression_losses import *
from .transformers import *
