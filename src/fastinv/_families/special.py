"""The truncated normal, Wald, von Mises and non-central families."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar

import numpy as np

from .._distribution import Continuous
from .._driver.evaluate import evaluate
from .._kernels.laws import noncentral, truncated_normal, von_mises, wald
from .._kernels.vector.kernel import Kernel
from .._types import Array, Values
from .base import Family
from .location_scale import LOG_ROOT_TWO_PI

_DEPTH = 45.0  # a density that has fallen by this many e-folds adds nothing to a moment


@cache
def _legendre_rule() -> tuple[Array, Array]:
    nodes, weights = np.polynomial.legendre.leggauss(40)
    return (nodes + 1) / 2, weights / 2


def _moments(density: Callable[[Array], Array], start: Any, end: Any) -> Array:
    """Integrate density(t) t**k from start to end, for k = 0, 1 and 2 along the first axis."""
    total: Any = 0.0
    for node, weight in zip(*_legendre_rule(), strict=True):
        t = start + (end - start) * node
        mass = weight * (end - start) * density(t)
        total += np.array([mass, mass * t, mass * t * t])
    return np.asarray(total)


class TruncatedNormal(Family, Continuous):
    """Normal(loc, scale) conditioned on [low, high]. The bounds are in units of x."""

    _kernel = truncated_normal.TRUNCATED_NORMAL

    def __init__(self, low: Values, high: Values, loc: Values = 0.0, scale: Values = 1.0) -> None:
        super().__init__(low, high, loc, scale)

    def _support(self) -> tuple[Any, Any]:
        return self._values[0], self._values[1]

    def _cdf(self, x: Array) -> Array:
        return evaluate(truncated_normal.TRUNCATED_NORMAL_CDF, x, self._values)

    def _sf(self, x: Array) -> Array:
        low, high, loc, scale = self._values
        return evaluate(truncated_normal.TRUNCATED_NORMAL_CDF, -x, (-high, -low, -loc, scale))

    def _logpdf(self, x: Array) -> Array:
        return evaluate(truncated_normal.TRUNCATED_NORMAL_LOGPDF, x, self._values)

    def _mean_and_std(self) -> tuple[Any, Any]:
        # The closed forms cancel in far tails and narrow intervals; moments about the mode do not.
        low, high, loc, scale = self._values
        mode = np.clip(loc, low, high)
        z = abs(mode - loc) / scale
        reach = 2 * _DEPTH / (z + np.hypot(z, math.sqrt(2 * _DEPTH)))
        widths = [np.minimum(width / scale, reach) for width in (mode - low, high - mode)]
        unit = np.maximum(*widths)
        left, right = (
            _moments(lambda t: np.exp(-unit * t * (z + unit * t / 2)), 0, width / unit)
            for width in widths
        )
        mass, _, square = left + right
        shift = (right[1] - left[1]) / mass
        return mode + scale * unit * shift, scale * unit * np.sqrt(square / mass - shift**2)

    def _mean(self) -> Any:
        return self._mean_and_std()[0]

    def _std(self) -> Any:
        return self._mean_and_std()[1]


class _OnHalfLine(Family, Continuous):
    """A law on (0, inf), with a kernel for its tails whose last parameter picks the upper one."""

    _tail_kernel: Kernel

    def _support(self) -> tuple[Any, Any]:
        return 0.0, math.inf

    def _tail(self, x: Array, upper: bool) -> Array:
        inside = (x > 0) & (x < math.inf)
        tail = evaluate(self._tail_kernel, np.where(inside, x, 1), (*self._values, float(upper)))
        return np.where(inside, tail, (x > 0) != upper)

    def _cdf(self, x: Array) -> Array:
        return self._tail(x, upper=False)

    def _sf(self, x: Array) -> Array:
        return self._tail(x, upper=True)


class Wald(_OnHalfLine):
    """The Wald (inverse Gaussian) law, whose variance is mean**3 / scale."""

    _kernel = wald.WALD
    _tail_kernel = wald.WALD_TAIL

    def __init__(self, mean: Values, scale: Values) -> None:
        super().__init__(mean, scale)

    def _logpdf(self, x: Array) -> Array:
        mean, scale = self._values
        z = np.sqrt(scale) / np.sqrt(x) * ((x - mean) / mean)
        y = 0.5 * (np.log(scale) - 3 * np.log(x) - z * z) - LOG_ROOT_TWO_PI
        return np.where((x > 0) & (x < math.inf), y, -math.inf)

    def _mean(self) -> Any:
        return self._values[0]

    def _std(self) -> Any:
        mean, scale = self._values
        return mean * (np.sqrt(mean) / np.sqrt(scale))


class _Noncentral(_OnHalfLine):
    """The first parameter is the numerator's degrees of freedom, and the last is `nonc`."""

    _logpdf_kernel: Kernel
    _log_density_at_zero: ClassVar[float]  # with two degrees of freedom and a `nonc` of 0

    def _logpdf(self, x: Array) -> Array:
        df, nonc = self._values[0], self._values[-1]
        inside = (x > 0) & (x < math.inf)
        y = evaluate(self._logpdf_kernel, np.where(inside, x, 1), self._values)
        at_zero = np.where(df == 2, self._log_density_at_zero - nonc / 2, (2 - df) * math.inf)
        return np.where(inside, y, np.where(x == 0, at_zero, -math.inf))


class NoncentralChiSquare(_Noncentral):
    """The sum of `df` squared unit normals whose squared means add up to `nonc`."""

    _kernel = noncentral.NONCENTRAL_CHI_SQUARE
    _tail_kernel = noncentral.CHI_SQUARE_TAIL
    _logpdf_kernel = noncentral.CHI_SQUARE_LOGPDF
    _log_density_at_zero = -math.log(2)

    def __init__(self, df: Values, nonc: Values) -> None:
        super().__init__(df, nonc)

    def _mean(self) -> Any:
        df, nonc = self._values
        return df + nonc

    def _std(self) -> Any:
        df, nonc = self._values
        return 2 * np.sqrt(df / 2 + nonc)


class NoncentralF(_Noncentral):
    """NoncentralChiSquare(dfnum, nonc) / dfnum over an independent ChiSquare(dfden) / dfden."""

    _kernel = noncentral.NONCENTRAL_F
    _tail_kernel = noncentral.F_TAIL
    _logpdf_kernel = noncentral.F_LOGPDF
    _log_density_at_zero = 0.0

    def __init__(self, dfnum: Values, dfden: Values, nonc: Values) -> None:
        super().__init__(dfnum, dfden, nonc)

    def _mean(self) -> Any:
        dfnum, dfden, nonc = self._values
        return np.where(dfden > 2, (1 + nonc / dfnum) * (dfden / (dfden - 2)), math.inf)

    def _std(self) -> Any:
        dfnum, dfden, nonc = self._values
        spread = (1 + nonc / (dfnum + nonc)) / (dfnum + nonc)  # half the numerator's squared CV
        ratio = 2 * (1 / (dfden - 4) + spread * ((dfden - 2) / (dfden - 4)))
        return np.where(dfden > 4, self._mean() * np.sqrt(ratio), math.inf)


class VonMises(Family, Continuous):
    """The von Mises law with mode `mu` and concentration `kappa`, on [-pi, pi] for every `mu`.

    The CDF starts at -pi. `mean` and `std` are those of that number, not circular ones.
    """

    _kernel = von_mises.VON_MISES

    def __init__(self, mu: Values, kappa: Values) -> None:
        super().__init__(mu, kappa)

    @property
    def _mode(self) -> Any:
        mu = self._values[0]
        return np.where(abs(mu) <= math.pi, mu, np.arctan2(np.sin(mu), np.cos(mu)))

    def _support(self) -> tuple[Any, Any]:
        return -math.pi, math.pi

    def _cdf(self, x: Array) -> Array:
        return evaluate(von_mises.VON_MISES_CDF, x, self._values)

    def _sf(self, x: Array) -> Array:
        mu, kappa = self._values
        return evaluate(von_mises.VON_MISES_CDF, -x, (-mu, kappa))

    def _logpdf(self, x: Array) -> Array:
        from scipy.special import i0e

        kappa = self._values[1]
        y = -2 * (kappa * np.sin((x - self._mode) / 2) ** 2) - np.log(2 * math.pi * i0e(kappa))
        return np.where(abs(x) <= math.pi, y, -math.inf)

    def _mean_and_std(self) -> tuple[Any, Any]:
        # X is mode + Y, less a whole turn where Y carries it past the cut. Y is in units of `unit`.
        mode, kappa = np.broadcast_arrays(self._mode, self._values[1])
        unit = 1 / np.sqrt(1 + kappa)

        def beyond(y: Any) -> Array:
            end = 2 * np.arcsin(np.minimum(np.hypot(np.sin(y / 2), np.sqrt(_DEPTH / 2 / kappa)), 1))
            return _moments(
                lambda t: np.exp(-2 * (np.sqrt(kappa) * np.sin(unit * t / 2)) ** 2),
                y / unit,
                end / unit,
            )

        half = beyond(np.zeros_like(mode))
        wrapped, first, _ = beyond(math.pi - abs(mode)) / (2 * half[0])
        variance = unit**2 * half[2] / half[0]
        variance += 4 * math.pi * (math.pi * wrapped * (1 - wrapped) - unit * first)
        return mode - np.copysign(2 * math.pi * wrapped, mode), np.sqrt(variance)

    def _mean(self) -> Any:
        return self._mean_and_std()[0]

    def _std(self) -> Any:
        return self._mean_and_std()[1]
