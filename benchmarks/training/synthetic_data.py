"""Writes small seeded data sets, in the forms that well-known training scripts read."""

import argparse
import pickle
import struct
from pathlib import Path

import numpy as np


def write_digits(folder: Path, source: np.random.Generator) -> None:
    """MNIST's files. Each class is a pattern under noise, so that a model can learn."""
    patterns = np.kron(source.random((10, 7, 7)) > 0.6, np.ones((4, 4)))
    for part, count in ("train", 160), ("t10k", 32):
        labels = source.integers(10, size=count, dtype=np.uint8)
        images = (200 * patterns[labels] + source.integers(56, size=(count, 28, 28))).astype(np.uint8)
        (folder / f"{part}-images-idx3-ubyte").write_bytes(struct.pack(">4i", 2051, *images.shape) + images.tobytes())
        (folder / f"{part}-labels-idx1-ubyte").write_bytes(struct.pack(">2i", 2049, count) + labels.tobytes())


def sequence(source: np.random.Generator, length: int) -> np.ndarray:
    """Tokens below 50, each a small step from the one before."""
    return np.cumsum(source.integers(1, 4, size=length)) % 50


def write_words(folder: Path, source: np.random.Generator) -> None:
    for part, lines in ("train", 80), ("valid", 20), ("test", 20):
        rows = sequence(source, 9 * lines).reshape(lines, 9)
        (folder / f"{part}.txt").write_text("".join(" ".join(f"w{token}" for token in row) + "\n" for row in rows))


def write_tokens(folder: Path, source: np.random.Generator) -> None:
    for part in "train", "val":
        sequence(source, 2000).astype(np.uint16).tofile(folder / f"{part}.bin")
    (folder / "meta.pkl").write_bytes(pickle.dumps({"vocab_size": 50}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="gets MNIST/raw, words and tokens")
    root = parser.parse_args().folder
    for name, write in ("MNIST/raw", write_digits), ("words", write_words), ("tokens", write_tokens):
        (root / name).mkdir(parents=True, exist_ok=True)
        write(root / name, np.random.default_rng(0))


if __name__ == "__main__":
    main()
