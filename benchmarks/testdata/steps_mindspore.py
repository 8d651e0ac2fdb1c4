"""The steps of steps_pytorch.py, written by hand with MindSpore's own layers, gradients and optimizers."""

import math

import mindspore as ms
from mindspore import nn, ops


class ConvNet(nn.Cell):
    def __init__(self):
        super().__init__()
        self.features = nn.SequentialCell(
            nn.Conv2d(3, 16, 3, pad_mode="pad", padding=1),
            nn.BatchNorm2d(16),
            nn.ReLU(),
            nn.MaxPool2d(2, 2),
            nn.Conv2d(16, 32, 3, pad_mode="pad", padding=1),
            nn.BatchNorm2d(32),
            nn.ReLU(),
            nn.MaxPool2d(2, 2),
        )
        self.hidden = nn.Dense(32 * 4 * 4, 64)
        self.head = nn.Dense(64, 10)

    def construct(self, x):
        x = ops.flatten(self.features(x))
        return self.head(ops.relu(self.hidden(x)))


class Block(nn.Cell):
    def __init__(self, width, heads, length):
        super().__init__()
        self.heads = heads
        self.norm1 = nn.LayerNorm((width,), epsilon=1e-5)
        self.qkv = nn.Dense(width, 3 * width)
        self.out = nn.Dense(width, width)
        self.norm2 = nn.LayerNorm((width,), epsilon=1e-5)
        self.mlp = nn.SequentialCell(nn.Dense(width, 4 * width), nn.GELU(False), nn.Dense(4 * width, width))
        self.future = ops.ones((length, length)).tril() == 0

    def construct(self, x):
        batch, length, width = x.shape
        q, k, v = ops.split(self.qkv(self.norm1(x)), width, 2)
        q = q.view(batch, length, self.heads, -1).swapaxes(1, 2)
        k = k.view(batch, length, self.heads, -1).swapaxes(1, 2)
        v = v.view(batch, length, self.heads, -1).swapaxes(1, 2)
        scores = q @ k.swapaxes(-2, -1) / math.sqrt(width // self.heads)
        weights = ops.softmax(scores.masked_fill(self.future, float("-inf")), -1)
        x = x + self.out((weights @ v).swapaxes(1, 2).reshape(batch, length, width))
        return x + self.mlp(self.norm2(x))


class Transformer(nn.Cell):
    def __init__(self, words=100, width=64, heads=4, length=32):
        super().__init__()
        self.words = nn.Embedding(words, width)
        self.places = nn.Embedding(length, width)
        self.blocks = nn.SequentialCell(Block(width, heads, length), Block(width, heads, length))
        self.norm = nn.LayerNorm((width,), epsilon=1e-5)
        self.head = nn.Dense(width, words)

    def construct(self, tokens):
        x = self.words(tokens) + self.places(ops.arange(tokens.shape[1]))
        return self.head(self.norm(self.blocks(x)))


def cnn():
    model = ConvNet().set_train()
    criterion = nn.CrossEntropyLoss()
    optimizer = nn.SGD(model.trainable_params(), 0.01, momentum=0.9, weight_decay=1e-4)
    differentiate = ms.value_and_grad(lambda x, y: criterion(model(x), y), None, optimizer.parameters)

    def step(images, labels):
        loss, gradients = differentiate(images, labels.astype(ms.int32))
        optimizer(gradients)
        return loss.item()

    return model, step


def transformer():
    model = Transformer().set_train()
    # Unlike nn.AdamWeightDecay, this one corrects the bias of its averages, as PyTorch's does.
    optimizer = ms.experimental.optim.AdamW(model.trainable_params(), lr=1e-3, weight_decay=0.01)

    def forward(tokens, targets):
        logits = model(tokens)
        return ops.cross_entropy(logits.view(-1, logits.shape[-1]), targets.view(-1))

    differentiate = ms.value_and_grad(forward, None, optimizer.parameters)

    def step(tokens, targets):
        loss, gradients = differentiate(tokens, targets.astype(ms.int32))
        optimizer(ops.clip_by_global_norm(gradients, 1.0))
        return loss.item()

    return model, step
