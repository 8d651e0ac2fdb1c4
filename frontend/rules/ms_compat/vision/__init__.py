"""torchvision's transforms, data sets and image files."""

from .benchmark_sets import *
from .folder_sets import *
from .geometry import *
from .image_files import *
from .images import *
from .transforms import *
