"""MNIST, the Bonn EEG recordings and a reader's own table, as arrays whose rows are samples."""

from rmtlib.datasets.eeg import load_eeg
from rmtlib.datasets.home import DataUnavailable, data_home
from rmtlib.datasets.mnist import load_mnist, mnist_mixture
from rmtlib.datasets.prepare import standardise, subsample

__all__ = [
    "DataUnavailable",
    "data_home",
    "load_eeg",
    "load_mnist",
    "mnist_mixture",
    "standardise",
    "subsample",
]
