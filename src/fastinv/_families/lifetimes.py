"""Laws of lifetimes and of extremes."""

from typing import Any

import numpy as np

from .._kernels.laws import closed_forms
from .._kernels.laws.lifetimes import EXTREME_VALUE, GENERALIZED_PARETO, GOMPERTZ, LOG_LOGISTIC
from .._types import Values
from .base import SCALE, LocationScale, Relocated, Twin, signature
from .moments import (
    GUMBEL_POWERS,
    LEAST_POWER,
    LOGISTIC_POWERS,
    Summary,
    gompertz_summary,
    up_to_order,
)


def _generalized_pareto(xi: Any) -> Summary:
    mean, narrowing = 1 / np.maximum(1 - xi, 0), np.maximum(1 - 2 * xi, 0)
    skew = 2 * (1 + xi) / (1 - 3 * xi) * np.sqrt(narrowing)
    kurtosis = 3 * narrowing / (1 - 3 * xi) * (3 + xi * (1 + 2 * xi)) / (1 - 4 * xi) - 3
    shape = up_to_order(1 / np.maximum(xi, 0), skew, kurtosis)
    return Summary(mean, mean / np.sqrt(narrowing), *shape)


class Weibull(Relocated):
    """The Weibull law.

    Parameters
    ----------
    a : array_like
        The shape, > 0.
    scale : array_like
        The scale, > 0.

    Notes
    -----
    At a scale of 1, P(X > x) is exp(-x**a), for x >= 0.

    Examples
    --------
    >>> print(fi.Weibull(2, scale=10).sf(10).round(4))
    0.3679
    """

    _law = closed_forms.WEIBULL
    _signature = signature(*_law.parameters, SCALE)
    _twin = Twin("weibull_min")

    def __init__(self, a: Values, scale: Values = 1.0) -> None:
        super().__init__(a, scale)

    @property
    def _standard(self) -> Summary:
        a = self._arguments[0]
        log_mean, spread, skew, kurtosis = GUMBEL_POWERS.moments(-1 / a)
        return Summary(np.exp(log_mean), np.exp(log_mean) * spread, skew, kurtosis)

    @property
    def _standard_entropy(self) -> Any:
        a = self._arguments[0]
        return np.euler_gamma * (1 - 1 / a) - np.log(a) + 1


class Pareto(Relocated):
    """The Lomax (Pareto II) law, which starts at 0.

    Parameters
    ----------
    a : array_like
        The tail index, > 0.
    scale : array_like
        The scale, > 0.

    Notes
    -----
    At a scale of 1, P(X > x) is (1 + x)**-a, for x >= 0. The classical Pareto law with minimum m is
    that of m (1 + X).

    Examples
    --------
    >>> print(fi.Pareto(3).sf(1).round(4))
    0.125
    """

    _law = closed_forms.PARETO
    _signature = signature(*_law.parameters, SCALE)
    _twin = Twin("lomax")

    def __init__(self, a: Values, scale: Values = 1.0) -> None:
        super().__init__(a, scale)

    @property
    def _standard(self) -> Summary:
        a = self._arguments[0]
        mean, general = 1 / np.maximum(a - 1, 0), _generalized_pareto(1 / a)
        std = mean * np.sqrt(a / np.maximum(a - 2, 0))
        return general._replace(mean=mean, std=std)

    @property
    def _standard_entropy(self) -> Any:
        a = self._arguments[0]
        return 1 + 1 / a - np.log(a)


class LogLogistic(LocationScale):
    """The log-logistic (Fisk) law.

    Parameters
    ----------
    shape : array_like
        The tail index, > 0.
    scale : array_like
        The median, > 0.

    Notes
    -----
    With z = x / scale, the CDF is 1 / (1 + z**-shape), for x > 0.

    Examples
    --------
    >>> print(fi.LogLogistic(2, scale=3).cdf(6).round(4))
    0.8
    """

    _law = LOG_LOGISTIC
    _twin = Twin("fisk", example=(4.5,))

    def __init__(self, shape: Values, scale: Values = 1.0) -> None:
        super().__init__(shape, scale)

    @property
    def _standard(self) -> Summary:
        shape = self._values[0]
        log_mean, spread, skew, kurtosis = LOGISTIC_POWERS.moments(1 / shape)
        mean = np.exp(log_mean)
        return Summary(mean, mean * spread, skew, kurtosis)

    @property
    def _standard_entropy(self) -> Any:
        return 2 - np.log(self._values[0])


class Gompertz(LocationScale):
    """The Gompertz law, whose hazard grows exponentially.

    Parameters
    ----------
    shape : array_like
        The hazard at 0, times the scale; > 0.
    scale : array_like
        The time in which the hazard grows by a factor of e, > 0.

    Notes
    -----
    With z = x / scale, P(X > x) is exp(-shape (exp(z) - 1)), for x >= 0.

    Examples
    --------
    >>> print(fi.Gompertz(2e-4, scale=10).median().round(1))
    81.5
    """

    _law = GOMPERTZ
    _twin = Twin("gompertz", example=(0.4,))

    def __init__(self, shape: Values, scale: Values = 1.0) -> None:
        super().__init__(shape, scale)

    @property
    def _standard(self) -> Summary:
        return gompertz_summary(self._values[0])

    @property
    def _standard_entropy(self) -> Any:
        return 1 - np.log(self._values[0]) - self._standard.mean


class GEV(LocationScale):
    """The generalised extreme value law, of the maximum of many variables.

    Parameters
    ----------
    xi : array_like
        The shape. Above 0 the upper tail is heavy, and below 0 it ends. SciPy's `genextreme` has c
        = -xi.
    loc : array_like
        The location.
    scale : array_like
        The scale, > 0.

    Notes
    -----
    With z = (x - loc) / scale, the CDF is exp(-(1 + xi z)**(-1 / xi)), where 1 + xi z > 0. At xi =
    0 it is the Gumbel law.

    Examples
    --------
    >>> print(fi.GEV(0.1, loc=30, scale=5).isf(1 / 100).round(1))
    59.2
    """

    _law = EXTREME_VALUE
    _twin = Twin("genextreme", lambda c, loc, scale: (0 - c, loc, scale), example=(-0.2,))

    def __init__(self, xi: Values, loc: Values = 0.0, scale: Values = 1.0) -> None:
        super().__init__(xi, loc, scale)

    @property
    def _standard(self) -> Summary:
        xi = self._values[0]
        xi = np.where(abs(xi) < LEAST_POWER, LEAST_POWER, xi)
        log_mean, spread, skew, kurtosis = GUMBEL_POWERS.moments(xi)
        mean, std = np.expm1(log_mean) / xi, np.exp(log_mean) * spread / abs(xi)
        return Summary(mean, std, np.sign(xi) * skew, kurtosis)

    @property
    def _standard_entropy(self) -> Any:
        return 1 + np.euler_gamma * (1 + self._values[0])


class GeneralizedPareto(LocationScale):
    """The generalised Pareto law, of the values above a high threshold.

    Parameters
    ----------
    xi : array_like
        The shape. Above 0 the tail is heavy, and below 0 it ends.
    loc : array_like
        The threshold.
    scale : array_like
        The scale, > 0.

    Notes
    -----
    With z = (x - loc) / scale, P(X > x) is (1 + xi z)**(-1 / xi), where z >= 0 and 1 + xi z > 0. At
    xi = 0 it is the exponential law.

    Examples
    --------
    >>> print(fi.GeneralizedPareto(0.5).sf(2).round(4))
    0.25
    """

    _law = GENERALIZED_PARETO
    _twin = Twin("genpareto", example=(0.2,))

    def __init__(self, xi: Values, loc: Values = 0.0, scale: Values = 1.0) -> None:
        super().__init__(xi, loc, scale)

    @property
    def _standard(self) -> Summary:
        return _generalized_pareto(self._values[0])

    @property
    def _standard_entropy(self) -> Any:
        return 1 + self._values[0]
