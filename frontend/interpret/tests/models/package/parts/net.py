import torch

from .. import BROKEN, OUTSIDE, WIDTH


def sizes():
    return torch.ones(WIDTH), torch.ones(2, BROKEN), torch.ones(2, OUTSIDE)
