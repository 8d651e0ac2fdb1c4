"""Modules: their base class, their methods, containers, initializers and reparametrized weights."""

from .compiled_hooks import *
from .containers import *
from .fusion import *
from .hooks import *
from .in_place_layers import *
from .initializers import *
from .members import *
from .modes import *
from .module import *
from .one_device import *
from .parameter_containers import *
from .reparametrized import *
from .slots import *
from .state import *
