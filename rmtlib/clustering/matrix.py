"""The poster's kernel matrix, and its asymptotic equivalent."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rmtlib.checks import Array, finite, labelled, require_memory
from rmtlib.gram import Samples, Symmetric, double_centre
from rmtlib.kernels import Kernel, check_kernel
from rmtlib.mixture import Mixture, check_mixture


class Expansion(NamedTuple):
    """A kernel as the theory sees it: α, β, and the constant f(0) + τ f′(0) that shifts K."""

    alpha: float
    beta: float
    shift: float


def expansion(kernel: Kernel, tau: float, p: int) -> Expansion:
    """Expand f in xᵀy/p. ``tau`` is the limit of ‖x - y‖²/p, twice the poster's τ."""
    centre, slope = (tau, -2) if kernel.argument == "distance" else (0.0, 1)
    f, df, d2f = kernel.derivatives(centre, p)
    return Expansion(slope * df * p**0.5, slope**2 * d2f / 2, f + slope * df * tau / 2)


def shifted_gram(samples: Samples, kernel: Kernel) -> Symmetric:
    """The kernel matrix with f(0) + τ f′(0) on its diagonal: once centred, it is Ǩ/√p."""
    return samples.gram(kernel).with_diagonal(expansion(kernel, samples.tau, samples.p).shift)


def centred_kernel_matrix(X: ArrayLike, kernel: Kernel, *, rescale: bool = False) -> Array:
    r""":math:`K = P \{f(t_{ij}) 1_{i \ne j}\} P`, for an inner-product or a distance kernel.

    With ``rescale``, it is :math:`\check K = \sqrt{p}\,(K + (f(0) + \tau f'(0)) P)`, the matrix
    that the limiting law describes.
    """
    samples = Samples(finite("X", X, 2))
    if rescale:
        return samples.p**0.5 * double_centre(shifted_gram(samples, check_kernel(kernel)).dense())
    return double_centre(samples.gram(check_kernel(kernel)).with_diagonal(0).dense())


class Equivalent(NamedTuple):
    r"""The three parts of :math:`\hat K`, each n × n.

    Attributes
    ----------
    wishart : array
        :math:`\alpha W^T W`, with a Marchenko–Pastur spectrum.
    wigner : array
        :math:`\beta P \Phi P`, with a semicircle spectrum.
    signal : array
        :math:`U A U^T`, of low rank, which holds the classes.
    """

    wishart: Array
    wigner: Array
    signal: Array

    @property
    def total(self) -> Array:
        """Their sum."""
        return self.wishart + self.wigner + self.signal


def asymptotic_equivalent(X: ArrayLike, y: ArrayLike, model: Mixture, kernel: Kernel) -> Equivalent:
    r"""The poster's first theorem: :math:`\|\check K - \hat K\| \to 0`, for a sample of ``model``.

    .. math::

        \hat K = \alpha W^T W + \beta P \Phi P + U A U^T, \qquad
        U = [PJ/\sqrt{p},\ W^T M], \qquad
        A = \begin{bmatrix} \alpha M^T M + \beta T & \alpha I \\ \alpha I & 0 \end{bmatrix}

    W is the centred noise over :math:`\sqrt{p}`, :math:`T_{ab} = \operatorname{tr} C_a C_b /
    \sqrt{p}`, and :math:`\Phi_{ij} = \sqrt{p}\,(W^T W)_{ij}^2 - T_{ab}/p` off the diagonal.
    """
    check_mixture(model)
    X, y = labelled(X, y, model.k)
    if X.shape[1] != (p := model.p):
        raise ValueError(f"X has {X.shape[1]} columns, but the mixture has dimension {p}")
    require_memory(f"the equivalent for {len(X):,} samples", 40 * len(X) ** 2)
    alpha, beta, _ = expansion(check_kernel(kernel, "inner"), model.tau, p)
    noise, J, identity = X - model.means[y], np.eye(model.k)[y], np.eye(model.k)
    W = (noise - noise.mean(axis=0)).T / p**0.5
    M, T = model.centred_means.T, model.cross_traces / p**0.5
    products = W.T @ W
    Phi = p**0.5 * products**2 - J @ T @ J.T / p
    np.fill_diagonal(Phi, 0)
    U = np.hstack([(J - J.mean(axis=0)) / p**0.5, W.T @ M])
    A = np.block([[alpha * M.T @ M + beta * T, alpha * identity], [alpha * identity, 0 * identity]])
    return Equivalent(alpha * products, beta * double_centre(Phi), U @ A @ U.T)
