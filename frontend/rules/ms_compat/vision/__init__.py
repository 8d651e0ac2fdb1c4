"""torchvision's transforms, data sets and image files."""

from .benchmark_sets import *
from .colours import *
from .folder_sets import *
from .geometry import *
from .image_files import *
from .images import *
from .policies import *
from .random_colours import *
from .random_geometry import *
from .transforms import *
from .warps import *
