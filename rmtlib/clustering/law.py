r"""The limiting eigenvalue law: the poster's second theorem.

In the variable u = -1/m its equation is a sum of simple poles,

    z(u) = u + α τ + Σⱼ wⱼ / (u - uⱼ),

with uⱼ = α sⱼ/c₀ and wⱼ = α² sⱼ²/(c₀ p) for each eigenvalue sⱼ of C°, and one more pole at 0, of
weight 2 β² (tr C°²/p)²/c₀. A real z is outside the support where z′(u) > 0 for a real u.
"""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq, minimize_scalar

from rmtlib.checks import Array, count, finite, number
from rmtlib.clustering.matrix import expansion
from rmtlib.gram import CHUNK, slices
from rmtlib.kernels import Kernel, check_kernel
from rmtlib.mixture import Mixture, check_mixture


class Spectrum:
    """The limiting law for the eigenvalues ``population`` of C°, and c₀ = p/n.

    Attributes
    ----------
    support : array of shape (intervals, 2)
        The ends of the intervals where the density is positive, from left to right.
    atom : float
        The mass at 0, which exists only at β = 0.
    """

    def __init__(self, population: ArrayLike, alpha: float, beta: float, c0: float) -> None:
        s = finite("population", population, 1)
        alpha, beta = number("alpha", alpha), number("beta", beta)
        c0 = number("c0", c0, positive=True)
        if s.max() <= 0 or alpha == beta == 0:
            raise ValueError("the law needs some variance, and α or β different from 0")
        levels, repeats = np.unique(np.round(s / s.max(), 12), return_counts=True)
        levels *= s.max()
        poles = np.append(alpha * levels / c0, 0)
        weights = np.append(
            alpha**2 * levels**2 * repeats / len(s), 2 * (beta * (s**2).mean()) ** 2
        )
        self.poles, merged = np.unique(poles[weights > 0], return_inverse=True)
        self.weights = np.bincount(merged, weights[weights > 0]) / c0
        self.mean, self.deviation = alpha * s.mean(), np.sqrt(self.weights.sum())
        self.atom = max(1 - c0 * repeats[levels > 0].sum() / len(s), 0.0) if beta == 0 else 0.0

    def inverse(self, u: ArrayLike) -> tuple[Array, Array]:
        """z(u) and z′(u): the inverse of the Stieltjes transform, at m = -1/u."""
        inverses = 1 / (np.asarray(u)[..., None] - self.poles)
        return u + self.mean + inverses @ self.weights, 1 - inverses**2 @ self.weights

    @cached_property
    def critical_points(self) -> Array:
        """The real u where z′ = 0, in order. Their images are the edges of the support."""

        def slope(u: float) -> float:
            return float(self.inverse(u)[1])

        def root(pole: int, towards: float) -> float:
            near = np.sign(towards - self.poles[pole]) * self.weights[pole] ** 0.5 / 2
            return brentq(slope, self.poles[pole] + near, towards, xtol=1e-14 * self.deviation)

        points = [root(0, self.poles[0] - 2 * self.deviation)]
        # z′ is concave between two poles, and those two alone rule out a gap between most.
        roots = np.cbrt(self.weights)
        for j in np.flatnonzero((roots[:-1] + roots[1:]) ** 3 < np.diff(self.poles) ** 2).tolist():
            left, right = self.poles[j : j + 2]
            options = {"xatol": 1e-8 * (right - left)}
            top = minimize_scalar(lambda u: -slope(u), bounds=(left, right), options=options)
            if top.fun < 0:
                points += [root(j, top.x), root(j + 1, top.x)]
        return np.array([*points, root(-1, self.poles[-1] + 2 * self.deviation)])

    @property
    def support(self) -> Array:
        return self.inverse(self.critical_points)[0].reshape(-1, 2)

    def _newton(self, z: Array, u: Array, tolerance: float) -> Array:
        """Solve z(u) = z in the upper half-plane, where the root is unique, starting from u."""
        for part in slices(len(z), CHUNK // len(self.poles)):
            todo = np.arange(part.start, part.stop)
            for _ in range(200):
                value, derivative = self.inverse(u[todo])
                step = (value - z[todo]) / derivative
                # Go at most nine tenths of the way down to the real axis.
                u[todo] -= step / np.maximum(1, step.imag / (0.9 * u[todo].imag))
                todo = todo[abs(step) > tolerance * u[todo].imag + 1e-14 * abs(u[todo])]
                if not len(todo):
                    break
        return u

    def _continue(self, z: Array) -> Array:
        """u(z), by following the root down from far above the real axis."""
        u = z - self.mean + 4j * self.deviation
        for height in self.deviation * np.array([2, 0.5, 0.1, 1e-2, 1e-3, 1e-5]):
            u = self._newton(z + 1j * height, u, 0.1)
        return self._newton(z, u, 1e-6)

    def stieltjes(self, z: ArrayLike) -> Array:
        r""":math:`m(z) = \int \nu(d\lambda)/(\lambda - z)`. For a real z, the limit from above."""
        z = np.asarray(z, dtype=complex)
        finite("z", abs(z))
        upper = z.real + 1j * np.maximum(abs(z.imag), 1e-14 * self.deviation)
        m = -1 / self._continue(upper.ravel()).reshape(z.shape)
        return np.where(z.imag < 0, m.conj(), m)[()]

    def density(self, x: ArrayLike) -> Array:
        """The density of the law, without its atom."""
        x = finite("x", x)
        density = np.zeros(x.shape)
        ends = self.critical_points.reshape(-1, 2)
        for (left, right), (first, last) in zip(self.support, ends, strict=True):
            inside = (left < x) & (x < right)
            if inside.any():
                # u is smooth in the angle of a half-circle on the interval: solve at a few
                # angles, and interpolate for a start that Newton's method finishes at once.
                angles = np.linspace(0, np.pi, 26)
                coarse = self._continue(left + (right - left) * np.sin(angles[1:-1] / 2) ** 2 + 0j)
                wanted = 2 * np.arcsin(np.sqrt((x[inside] - left) / (right - left)))
                start = np.interp(wanted, angles, [first, *coarse, last])
                density[inside] = (-1 / self._newton(x[inside] + 0j, start, 1e-5)).imag / np.pi
        return density[()]

    def cdf(self, x: ArrayLike) -> Array:
        """The mass up to x, atom included."""
        x, angles = finite("x", x), np.linspace(0, np.pi, 401)
        total, middles = self.atom * (x >= 0), (angles[1:] + angles[:-1]) / 2
        for left, right in self.support:
            width = right - left
            masses = self.density(left + width * np.sin(middles / 2) ** 2) * np.sin(middles)
            cumulative = np.cumsum([0, *masses]) * width / 2 * angles[1]
            total = total + np.interp(x, left + width * np.sin(angles / 2) ** 2, cumulative)
        return total


def limiting_spectrum(model: Mixture, kernel: Kernel, n: int) -> Spectrum:
    r"""The limiting law of the rescaled kernel matrix, for an inner-product kernel.

    Its Stieltjes transform m(z) solves

    .. math::

        \frac{1}{m} = -z + \frac{\alpha}{p} \operatorname{tr} C^\circ
        \Big(I + \frac{\alpha m}{c_0} C^\circ\Big)^{-1}
        - \frac{2\beta^2}{c_0}\, m \Big(\frac{1}{p} \operatorname{tr} (C^\circ)^2\Big)^2 .
    """
    check_mixture(model)
    alpha, beta, _ = expansion(check_kernel(kernel, "inner"), model.tau, model.p)
    return Spectrum(model.pooled_spectrum[0], alpha, beta, model.p / count("n", n, 2))
