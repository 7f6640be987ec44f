"""The MNIST training images, with the papers' normalisations and white noise."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rmtlib import resources
from rmtlib.checks import Seed, number
from rmtlib.datasets._checks import check_classes, check_option
from rmtlib.datasets.home import DataUnavailable, data_home
from rmtlib.mixture import Mixture


def load_mnist(
    digits: Sequence[int] = (1, 7),
    *,
    normalise: str | None = "all",
    noise_db: float | None = None,
    rng: Seed = None,
    source: str = "embedded",
) -> tuple[np.ndarray, np.ndarray]:
    """Load all training images of the given digits, in the training set's order.

    Parameters
    ----------
    digits : sequence of int
        Any of 0 to 9.
    normalise : {"all", "selected", None}
        Centre the images and scale them to unit mean pixel variance over all 60,000 images
        (the LS-SVM paper's Table 1) or over the selected digits (the poster's table).
        None keeps the raw pixels, 0 to 255.
    noise_db : float, optional
        Power of added white Gaussian noise, relative to the variance of all pixel values pooled
        (6172.85 in raw units). Higher is noisier. The normalisation counts the noise in.
    rng : numpy.random.Generator or int, optional
        Draws the noise.
    source : {"embedded", "torchvision"}
        The package's own copy, or ``torchvision.datasets.MNIST`` in :func:`data_home`.
        Both give identical arrays.

    Returns
    -------
    X : ndarray of shape (n, 784)
    y : ndarray of shape (n,)
        The digits.
    """
    X, y, noise_variance = _normalised(digits, normalise, noise_db, source)
    if noise_variance:
        X += np.random.default_rng(rng).normal(scale=np.sqrt(noise_variance), size=X.shape)
    return X, y


def mnist_mixture(
    digits: Sequence[int],
    *,
    normalise: str | None = "all",
    noise_db: float | None = None,
    source: str = "embedded",
) -> Mixture:
    r"""Return the mixture with the class means and covariances of :func:`load_mnist`'s data.

    The noise is not sampled: it enters the covariances exactly, as :math:`C_a + \sigma^2 I`.

    Parameters
    ----------
    digits, normalise, noise_db, source
        As in :func:`load_mnist`.

    Returns
    -------
    Mixture
        One class a digit, in increasing order, with equal proportions.
    """
    X, y, noise_variance = _normalised(digits, normalise, noise_db, source)
    clean = Mixture.from_data(X, y)
    return Mixture(clean.means, clean.covariances + noise_variance * np.eye(X.shape[1]))


def _normalised(
    digits: Sequence[int], normalise: str | None, noise_db: float | None, source: str
) -> tuple[np.ndarray, np.ndarray, float]:
    """Return the clean images, their labels and the variance of the noise they are scaled for."""
    digits = check_classes("digits", digits, range(10))
    check_option("normalise", normalise, ("all", "selected", None))
    check_option("source", source, ("embedded", "torchvision"))
    if noise_db is not None and abs(number("noise_db", noise_db)) > 300:
        raise ValueError(f"noise_db must be None or a number from -300 to 300; got {noise_db!r}")

    X, y = _read_embedded(digits) if source == "embedded" else _read_torchvision(digits)
    with np.load(_embedded_file()) as file:
        mean, variance = file["pixel_means"], file["pixel_variances"].mean()
    pooled_variance = variance + mean.var()
    noise_variance = 0.0 if noise_db is None else pooled_variance * 10 ** (noise_db / 10)
    if normalise is None:
        return X, y, noise_variance
    if normalise == "selected":
        mean, variance = X.mean(axis=0), X.var(axis=0).mean()
    X -= mean
    X /= np.sqrt(variance + noise_variance)
    return X, y, noise_variance / (variance + noise_variance)


def _embedded_file() -> Path:
    return resources.root() / "data" / "mnist.npz"


def _read_embedded(digits: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    with np.load(_embedded_file()) as file:
        labels = file["labels"].astype(np.int64)
        y = labels[np.isin(labels, digits)]
        X = np.empty((len(y), 784))
        for digit in digits:
            X[y == digit] = file[f"digit_{digit}"]
    return X, y


def _read_torchvision(digits: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    try:
        from torchvision.datasets import MNIST
    except ImportError:
        raise ValueError(
            "source='torchvision' needs torchvision: run 'pip install torchvision', "
            "or use source='embedded', which gives the same arrays"
        ) from None
    try:
        dataset = MNIST(str(data_home()), train=True, download=True)
    except (OSError, RuntimeError) as error:
        raise DataUnavailable(
            "torchvision could not load MNIST: put its four unpacked files in "
            f"{data_home() / 'MNIST' / 'raw'}, or use source='embedded'"
        ) from error
    labels = dataset.targets.numpy()
    keep = np.isin(labels, digits)
    return dataset.data.numpy()[keep].reshape(-1, 784).astype(float), labels[keep]
