"""Creation, dtypes, devices, random numbers, elementwise maths, operators and indexing."""

from .arithmetic import *
from .basics import *
from .casts import *
from .choosing import *
from .complex_numbers import *
from .constants import *
from .creation import *
from .devices import *
from .dtypes import *
from .indexing import *
from .logic import *
from .operands import *
from .overwriting import *
from .promotion import *
from .ranges import *
from .rounding import *
from .sampling import *
from .seeds import *
from .special_functions import *
from .transcendental import *
from .typed_tensors import *
