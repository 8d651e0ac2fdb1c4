"""Trains the classifier to tell the direction of noisy stripes, and can resume from its checkpoint."""

import argparse
import os

import numpy as np
import torch
import torch.nn.functional as F
from model import Classifier
from torch.utils.data import DataLoader, TensorDataset


def stripes(count, seed):
    source = np.random.default_rng(seed)
    labels = source.integers(4, size=count)
    rows, columns = np.mgrid[:16, :16]
    patterns = np.sin(np.stack([rows, columns, rows + columns, rows - columns]))
    images = patterns[labels, None] + source.normal(size=(count, 3, 16, 16))
    return TensorDataset(torch.from_numpy(images).float(), torch.from_numpy(labels))


@torch.no_grad()
def accuracy(model, loader):
    model.eval()
    right = sum((model(images).argmax(dim=1) == labels).sum().item() for images, labels in loader)
    return right / len(loader.dataset)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--checkpoint", default="classifier.pt")
    args = parser.parse_args()

    torch.manual_seed(0)
    model = Classifier(classes=4)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9, weight_decay=1e-4)
    scheduler = torch.optim.lr_scheduler.ExponentialLR(optimizer, gamma=0.8)
    parts = {"model": model, "optimizer": optimizer, "scheduler": scheduler}
    if os.path.exists(args.checkpoint):
        for name, state in torch.load(args.checkpoint).items():
            parts[name].load_state_dict(state)

    training = DataLoader(stripes(256, seed=1), batch_size=32, shuffle=True)
    validation = DataLoader(stripes(128, seed=2), batch_size=64)
    for epoch in range(scheduler.last_epoch, args.epochs):
        model.train()
        for images, labels in training:
            optimizer.zero_grad()
            loss = F.cross_entropy(model(images), labels)
            loss.backward()
            optimizer.step()
        scheduler.step()
        print(f"epoch {epoch + 1}: loss {loss:.3f}, accuracy {accuracy(model, validation):.0%}")
        torch.save({name: part.state_dict() for name, part in parts.items()}, args.checkpoint)


if __name__ == "__main__":
    main()
