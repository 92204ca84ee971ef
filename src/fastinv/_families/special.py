"""The truncated and skew-normal, Wald, von Mises and non-central families."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from .._distribution import Continuous
from .._kernels.laws import noncentral, truncated_normal, von_mises, wald
from .._kernels.laws.skew_normal import SKEW_NORMAL
from .._types import Array, Values
from .base import Family, LocationScale, Twin
from .moments import Summary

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
    """A normal law, given that it lies in an interval.

    Parameters
    ----------
    low, high : array_like
        The ends, in units of x, with low < high. Either may be infinite.
    loc, scale : array_like
        The mean and the standard deviation before truncation.

    Notes
    -----
    The density is in proportion to that of Normal(loc, scale), on [low, high].

    Examples
    --------
    >>> print(fi.TruncatedNormal(8, np.inf).mean().round(4))
    8.1214
    """

    _law = truncated_normal.TRUNCATED_NORMAL
    _twin = Twin(
        "truncnorm",
        lambda a, b, loc, scale: (loc + a * scale, loc + b * scale, loc, scale),
    )

    def __init__(self, low: Values, high: Values, loc: Values = 0.0, scale: Values = 1.0) -> None:
        super().__init__(low, high, loc, scale)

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


class Wald(Family, Continuous):
    """The Wald (inverse Gaussian) law, whose variance is mean**3 / scale.

    Parameters
    ----------
    mean : array_like
        The mean, > 0.
    scale : array_like
        The shape, > 0, which is often called lambda.

    Notes
    -----
    The density is sqrt(scale / (2 pi x**3)) exp(-scale (x - mean)**2 / (2 mean**2 x)), for x > 0.

    Examples
    --------
    >>> print(fi.Wald(4, 16).std())
    2.0
    """

    _law = wald.WALD
    _twin = Twin("invgauss", lambda mu, scale: (mu * scale, scale))

    def __init__(self, mean: Values, scale: Values) -> None:
        super().__init__(mean, scale)

    def _mean(self) -> Any:
        return self._values[0]

    def _std(self) -> Any:
        mean, scale = self._values
        return mean * (np.sqrt(mean) / np.sqrt(scale))

    def _skew_and_kurtosis(self) -> tuple[Any, Any]:
        mean, scale = self._values
        return 3 * np.sqrt(mean / scale), 15 * (mean / scale)


class NoncentralChiSquare(Family, Continuous):
    """The sum of `df` squared unit normals whose squared means add up to `nonc`.

    Parameters
    ----------
    df : array_like
        The degrees of freedom, > 0.
    nonc : array_like
        The non-centrality, >= 0.

    Notes
    -----
    It is ChiSquare(df + 2 J), for a Poisson J with mean nonc / 2.

    Examples
    --------
    >>> print(fi.NoncentralChiSquare(3, 2).mean())
    5.0
    """

    _law = noncentral.NONCENTRAL_CHI_SQUARE
    _twin = Twin("ncx2")

    def __init__(self, df: Values, nonc: Values) -> None:
        super().__init__(df, nonc)

    def _mean(self) -> Any:
        df, nonc = self._values
        return df + nonc

    def _std(self) -> Any:
        df, nonc = self._values
        return 2 * np.sqrt(df / 2 + nonc)

    def _skew_and_kurtosis(self) -> tuple[Any, Any]:
        df, nonc = self._values
        half = df + 2 * nonc  # of the variance
        return np.sqrt(8 / half) * (1 + nonc / half), 12 / half * (1 + 2 * nonc / half)


class NoncentralF(Family, Continuous):
    """The non-central F law.

    Parameters
    ----------
    dfnum, dfden : array_like
        The degrees of freedom of the numerator and the denominator, > 0.
    nonc : array_like
        The non-centrality of the numerator, >= 0.

    Notes
    -----
    It is NoncentralChiSquare(dfnum, nonc) / dfnum over an independent ChiSquare(dfden) / dfden.

    Examples
    --------
    >>> print(fi.NoncentralF(2, 4, 2).mean())
    4.0
    """

    _law = noncentral.NONCENTRAL_F
    _twin = Twin("ncf")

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
    """The von Mises law of an angle, on [-pi, pi] for every `mu`.

    Parameters
    ----------
    mu : array_like
        The mode.
    kappa : array_like
        The concentration, >= 0.

    Notes
    -----
    The density is exp(kappa cos(x - mu)) / (2 pi I0(kappa)). The CDF starts at -pi, and the moments
    are those of that number, not circular ones.

    Examples
    --------
    >>> print(fi.VonMises(0, 4).cdf(0).round(4))
    0.5
    """

    _law = von_mises.VON_MISES
    _twin = Twin("vonmises_line", lambda kappa: (0.0, kappa))

    def __init__(self, mu: Values, kappa: Values) -> None:
        super().__init__(mu, kappa)

    @property
    def _mode(self) -> Any:
        mu = self._values[0]
        return np.where(abs(mu) <= math.pi, mu, np.arctan2(np.sin(mu), np.cos(mu)))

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


class SkewNormal(LocationScale):
    """The skew-normal law.

    Parameters
    ----------
    shape : array_like
        The slant. Above 0 the upper tail is the longer; 0 gives the normal law.
    loc : array_like
        The location.
    scale : array_like
        The scale, > 0.

    Notes
    -----
    With z = (x - loc) / scale, the density is 2 phi(z) Phi(shape z) / scale, where phi and Phi are
    the standard normal density and CDF.

    Examples
    --------
    >>> print(fi.SkewNormal(1).cdf(0).round(4))
    0.25
    """

    _law = SKEW_NORMAL
    _twin = Twin("skewnorm", example=(3.0,))

    def __init__(self, shape: Values, loc: Values = 0.0, scale: Values = 1.0) -> None:
        super().__init__(shape, loc, scale)

    @property
    def _standard(self) -> Summary:
        shape = self._values[0]
        mean = math.sqrt(2 / math.pi) * shape / np.hypot(1, shape)
        std = np.sqrt(1 - mean * mean)
        lean = mean / std
        return Summary(mean, std, (2 - math.pi / 2) * lean**3, 2 * (math.pi - 3) * lean**4)
