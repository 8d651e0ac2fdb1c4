"""The base of the layers here, and of converted classes that need more than Cell gives."""

from mindspore import nn


class Module(nn.Cell):
    def __init__(self) -> None:
        super().__init__()
        self.training = True
