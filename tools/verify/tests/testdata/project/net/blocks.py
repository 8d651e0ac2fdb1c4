import torch.nn as nn


class Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.conv = nn.Conv1d(width, width, 3, padding=1)
        self.norm = nn.BatchNorm1d(width)
        self.act = nn.Tanh()
        self.drop = nn.Dropout(0.3)
        nn.init.zeros_(self.norm.weight)

    def forward(self, x):
        branch = self.norm(self.conv(x))
        return x + self.drop(self.act(branch * 1.5))
