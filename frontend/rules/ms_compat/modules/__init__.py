"""Rules."""
from .module import *
