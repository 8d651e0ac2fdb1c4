"""torchvision's transforms, data sets, image files and operators."""

from .benchmark_sets import *
from .blocks import *
from .boxes import *
from .colours import *
from .deformable import *
from .dropping import *
from .folder_sets import *
from .geometry import *
from .image_files import *
from .images import *
from .policies import *
from .random_colours import *
from .random_geometry import *
from .regions import *
from .transforms import *
from .warps import *
