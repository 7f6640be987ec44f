"""Write example.csv: two Gaussian classes that differ in their means and in their covariances.

Usage: python data/make_example.py
"""

from pathlib import Path

import numpy as np
from scipy.linalg import toeplitz

N, P = 600, 40
GROUPS = ("control", "treated")
MEANS = np.array([np.zeros(P), 0.26 * np.resize([1, 1, -1, -1], P)])
COVARIANCES = np.array([np.eye(P), 1.1 * toeplitz(0.22 ** np.arange(P))])


def example_text() -> str:
    rng = np.random.default_rng(0)
    lines = [",".join(["group", *(f"x{j + 1:02}" for j in range(P))])]
    roots = np.linalg.cholesky(COVARIANCES)
    for a in rng.permutation(np.arange(N) % 2):
        x = MEANS[a] + roots[a] @ rng.standard_normal(P)
        lines.append(",".join([GROUPS[a], *(f"{value:.3f}" for value in x)]))
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("example.csv").write_bytes(example_text().encode())
