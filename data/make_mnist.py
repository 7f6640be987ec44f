"""Pack the MNIST training set into mnist.npz.

Usage: python data/make_mnist.py FOLDER, where FOLDER holds the original train-*-ubyte.gz files.
"""

import gzip
import sys
from pathlib import Path

import numpy as np


def read_idx(path: Path, header_bytes: int) -> np.ndarray:
    return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=header_bytes)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    images = read_idx(folder / "train-images-idx3-ubyte.gz", 16).reshape(-1, 784)
    labels = read_idx(folder / "train-labels-idx1-ubyte.gz", 8)
    np.savez_compressed(
        Path(__file__).with_name("mnist.npz"),
        labels=labels,
        pixel_means=images.mean(axis=0),
        pixel_variances=images.var(axis=0),
        **{f"digit_{digit}": images[labels == digit] for digit in range(10)},
    )
