import torch
import torch.nn as nn
from settings import WORDS

from .blocks import Block


class Net(nn.Module):
    def __init__(self, width=6):
        super().__init__()
        self.embed = nn.Embedding(WORDS, width)
        self.blocks = nn.Sequential(Block(width), Block(width), Block(width))
        self.head = nn.Linear(width, WORDS, bias=False)
        self.head.weight = self.embed.weight
        self.register_buffer("shift", torch.zeros(width))

    def forward(self, tokens, extras, scale=1.0):
        x = self.embed(tokens) + extras[0] + self.shift
        if self.training:
            x = x + 0.1 * torch.randn_like(x)
        x = self.blocks(x.transpose(1, 2)).transpose(1, 2)
        return {"logits": self.head(x) * scale, "length": x.shape[1]}
