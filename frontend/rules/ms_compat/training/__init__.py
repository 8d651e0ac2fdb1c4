"""Gradients, optimizers, data, checkpoints, distributions, and the rest of a training script."""

from .accelerators import *
from .compilers import *
from .custom_function import *
from .datasets import *
from .distribution_base import *
from .distributions_continuous import *
from .distributions_discrete import *
from .distributions_gamma import *
from .distributions_multivariate import *
from .distributions_transformed import *
from .extensions import *
from .grad_mode import *
from .gradients import *
from .mixed_precision import *
from .optimizer_base import *
from .optimizers import *
from .process_group import *
from .quantization_marks import *
from .recomputation import *
from .samplers import *
from .saving import *
from .scheduler_policies import *
from .schedulers import *
from .tensor_lists import *
