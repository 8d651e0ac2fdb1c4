"""Rules."""

from .axes import *
from .decompositions import *
from .diagonals import *
from .einstein import *
from .elimination import *
from .extrema import *
from .fourier import *
from .gathering import *
from .joining import *
from .lengths import *
from .moments import *
from .products import *
from .reductions import *
from .repeating import *
from .scans import *
from .scattering import *
from .searching import *
from .shapes import *
from .softmaxes import *
from .solving import *
from .sorting import *
from .sparse import *
from .spectrograms import *
from .strides import *
