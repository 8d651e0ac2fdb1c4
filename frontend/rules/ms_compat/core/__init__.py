"""What all rules build on, and what converted code needs besides rules."""

from .compiling import *
from .dispatch import *
from .facts import *
from .kinds import *
from .namespaces import *
from .registry import *
from .unconverted import *
from .writes import *
from .wrappers import *
