"""Families that shift and stretch one standard law. A scale of 0 gives a point mass."""

import math

import numpy as np

from .._kernels.laws import location_scale
from .._kernels.laws.skew_normal import HALF_NORMAL
from .._types import Result, Values
from .base import LocationScale, Twin
from .moments import GAUSSIAN_ENTROPY, Summary

_PI, _EULER = math.pi, float(np.euler_gamma)
_ZETA_3 = 1.2020569031595942


class _Shifted(LocationScale):
    def __init__(self, loc: Values = 0.0, scale: Values = 1.0) -> None:
        super().__init__(loc, scale)


class _Scaled(LocationScale):
    def __init__(self, scale: Values = 1.0) -> None:
        super().__init__(scale)


class Normal(_Shifted):
    """The normal (Gaussian) law.

    Parameters
    ----------
    loc : array_like
        The mean.
    scale : array_like
        The standard deviation, >= 0. A scale of 0 gives a point mass.

    Notes
    -----
    With z = (x - loc) / scale, the density is exp(-z**2 / 2) / (scale sqrt(2 pi)).

    Examples
    --------
    >>> print(fi.Normal(100, 15).ppf(0.975).round(2))
    129.4
    """

    _law = location_scale.NORMAL
    _twin = Twin("norm")
    _standard = Summary(0, 1, 0, 0)
    _standard_entropy = GAUSSIAN_ENTROPY

    def from_normal(self, z: Values) -> Result:
        """Return loc + scale z."""
        loc, scale = self._values
        return self._at(lambda z: loc + np.where(scale, scale * z, 0), z)


class Logistic(_Shifted):
    """The logistic law.

    Parameters
    ----------
    loc : array_like
        The mean.
    scale : array_like
        The scale, >= 0. A scale of 0 gives a point mass.

    Notes
    -----
    With z = (x - loc) / scale, the CDF is 1 / (1 + exp(-z)).

    Examples
    --------
    >>> print(fi.Logistic().cdf(1).round(4))
    0.7311
    """

    _law = location_scale.LOGISTIC
    _twin = Twin("logistic")
    _standard = Summary(0, _PI / 3**0.5, 0, 1.2)
    _standard_entropy = 2


class Laplace(_Shifted):
    """The Laplace (double exponential) law.

    Parameters
    ----------
    loc : array_like
        The mean.
    scale : array_like
        The scale, >= 0. A scale of 0 gives a point mass.

    Notes
    -----
    With z = (x - loc) / scale, the density is exp(-|z|) / (2 scale).

    Examples
    --------
    >>> print(fi.Laplace(0, 2).pdf(0).round(4))
    0.25
    """

    _law = location_scale.LAPLACE
    _twin = Twin("laplace")
    _standard = Summary(0, 2**0.5, 0, 3)
    _standard_entropy = 1 + math.log(2)


class Gumbel(_Shifted):
    """The Gumbel law of maxima.

    Parameters
    ----------
    loc : array_like
        The mode.
    scale : array_like
        The scale, >= 0. A scale of 0 gives a point mass.

    Notes
    -----
    With z = (x - loc) / scale, the CDF is exp(-exp(-z)).

    Examples
    --------
    >>> print(fi.Gumbel().mean().round(4))
    0.5772
    """

    _law = location_scale.GUMBEL
    _twin = Twin("gumbel_r")
    _standard = Summary(_EULER, _PI / 6**0.5, 12 * 6**0.5 * _ZETA_3 / _PI**3, 2.4)
    _standard_entropy = 1 + _EULER


class Cauchy(_Shifted):
    """The Cauchy law, which has no mean.

    Parameters
    ----------
    loc : array_like
        The median.
    scale : array_like
        The distance from the median to either quartile, >= 0.

    Notes
    -----
    With z = (x - loc) / scale, the density is 1 / (pi scale (1 + z**2)).

    Examples
    --------
    >>> print(fi.Cauchy(0, 2).ppf(0.75).round(4))
    2.0
    """

    _law = location_scale.CAUCHY
    _twin = Twin("cauchy")
    _standard = Summary(math.nan, math.nan, math.nan, math.nan)
    _standard_entropy = math.log(4 * _PI)


class HalfCauchy(_Scaled):
    """The law of the absolute value of a Cauchy variable with median 0.

    Parameters
    ----------
    scale : array_like
        The median, >= 0.

    Notes
    -----
    With z = x / scale, the density is 2 / (pi scale (1 + z**2)), for x >= 0.

    Examples
    --------
    >>> print(fi.HalfCauchy(5).median().round(4))
    5.0
    """

    _law = location_scale.HALF_CAUCHY
    _twin = Twin("halfcauchy", example=())
    _standard = Summary(math.inf, math.inf, math.nan, math.nan)
    _standard_entropy = math.log(2 * _PI)


class HalfNormal(_Scaled):
    """The law of the absolute value of a normal variable with mean 0.

    Parameters
    ----------
    scale : array_like
        The standard deviation of that variable, >= 0.

    Notes
    -----
    With z = x / scale, the density is sqrt(2 / pi) exp(-z**2 / 2) / scale, for x >= 0.

    Examples
    --------
    >>> print(fi.HalfNormal().ppf(0.95).round(2))
    1.96
    """

    _law = HALF_NORMAL
    _twin = Twin("halfnorm", example=())
    _standard = Summary(
        mean=math.sqrt(2 / _PI),
        std=math.sqrt(1 - 2 / _PI),
        skew=2**0.5 * (4 - _PI) / (_PI - 2) ** 1.5,
        kurtosis=8 * (_PI - 3) / (_PI - 2) ** 2,
    )
    _standard_entropy = GAUSSIAN_ENTROPY - math.log(2)


class Exponential(_Scaled):
    """The exponential law.

    Parameters
    ----------
    scale : array_like
        The mean, >= 0, which is 1 over the rate.

    Notes
    -----
    P(X > x) is exp(-x / scale), for x >= 0.

    Examples
    --------
    >>> print(fi.Exponential(2).median().round(4))
    1.3863
    """

    _law = location_scale.EXPONENTIAL
    _twin = Twin("expon")
    _standard = Summary(1, 1, 2, 6)
    _standard_entropy = 1


class Rayleigh(_Scaled):
    """The Rayleigh law: the length of a vector of two independent normals.

    Parameters
    ----------
    scale : array_like
        The mode, >= 0.

    Notes
    -----
    With z = x / scale, P(X > x) is exp(-z**2 / 2), for x >= 0.

    Examples
    --------
    >>> print(fi.Rayleigh().sf(2).round(4))
    0.1353
    """

    _law = location_scale.RAYLEIGH
    _twin = Twin("rayleigh")
    _standard = Summary(
        mean=math.sqrt(_PI / 2),
        std=math.sqrt(2 - _PI / 2),
        skew=2 * _PI**0.5 * (_PI - 3) / (4 - _PI) ** 1.5,
        kurtosis=(24 * _PI - 6 * _PI**2 - 16) / (4 - _PI) ** 2,
    )
    _standard_entropy = 1 + (_EULER - math.log(2)) / 2
