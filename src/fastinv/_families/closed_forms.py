"""The bounded families whose CDF and quantile are elementary, and the log-normal."""

import math
from typing import Any

import numpy as np

from .._distribution import Continuous, Distribution
from .._kernels.laws import closed_forms
from .._types import Result, Values
from .base import Family, LocationScale, Twin
from .location_scale import Normal
from .moments import GAUSSIAN_ENTROPY, UNIFORM_POWERS, Summary, beta_summary


class Uniform(Family, Continuous):
    """The uniform law on an interval.

    Parameters
    ----------
    low, high : array_like
        The ends, with low <= high.

    Notes
    -----
    The density is 1 / (high - low) between the ends.

    Examples
    --------
    >>> print(fi.Uniform(2, 6).ppf(0.25))
    3.0
    """

    _law = closed_forms.UNIFORM
    _twin = Twin("uniform", lambda loc, scale: (loc, loc + scale))

    def __init__(self, low: Values = 0.0, high: Values = 1.0) -> None:
        super().__init__(low, high)

    def _mean(self) -> Any:
        low, high = self._values
        return low / 2 + high / 2

    def _std(self) -> Any:
        low, high = self._values
        return (high - low) / math.sqrt(12)

    def _skew_and_kurtosis(self) -> tuple[Any, Any]:
        return 0, -1.2

    def _entropy(self) -> Any:
        low, high = self._values
        return np.log(high - low)


Distribution._uniform_family = Uniform


class Triangular(Family, Continuous):
    """The triangular law.

    Parameters
    ----------
    left, mode, right : array_like
        The lower end, the peak and the upper end, in order, with left < right.

    Notes
    -----
    The density rises straight from 0 at `left` to 2 / (right - left) at `mode`, then falls straight
    to 0 at `right`.

    Examples
    --------
    >>> print(fi.Triangular(0, 3, 6).mean())
    3.0
    """

    _law = closed_forms.TRIANGULAR
    _twin = Twin("triang", lambda c, loc, scale: (loc, loc + c * scale, loc + scale))

    def __init__(self, left: Values, mode: Values, right: Values) -> None:
        super().__init__(left, mode, right)

    def _mean(self) -> Any:
        return sum(value / 3 for value in self._values)

    def _std(self) -> Any:
        left, mode, right = self._values
        share = (mode - left) / (right - left)
        return (right - left) * np.sqrt((1 - share + share * share) / 18)

    def _skew_and_kurtosis(self) -> tuple[Any, Any]:
        left, mode, right = self._values
        share = (mode - left) / (right - left)
        cubic = (1 - 2 * share) * (1 + share) * (2 - share)
        return math.sqrt(2) / 5 * cubic / (1 - share + share * share) ** 1.5, -0.6

    def _entropy(self) -> Any:
        left, _, right = self._values
        return 0.5 + np.log((right - left) / 2)


class LogNormal(Family, Continuous):
    """The law of exp(Z), for a normal Z.

    Parameters
    ----------
    mean : array_like
        The mean of Z.
    sigma : array_like
        The standard deviation of Z, >= 0.

    Notes
    -----
    With z = (log(x) - mean) / sigma, the density is exp(-z**2 / 2) / (x sigma sqrt(2 pi)), for x >
    0.

    Examples
    --------
    >>> print(fi.LogNormal(0, 1).mean().round(4))
    1.6487
    """

    _law = closed_forms.LOGNORMAL
    _twin = Twin("lognorm", lambda s, scale: (np.log(scale), s))

    def __init__(self, mean: Values = 0.0, sigma: Values = 1.0) -> None:
        super().__init__(mean, sigma)

    def from_normal(self, z: Values) -> Result:
        """Return exp(mean + sigma z)."""
        return self._at(lambda z: np.exp(Normal(*self._values).from_normal(z)), z)

    def _mean(self) -> Any:
        mean, sigma = self._values
        return np.exp(mean + sigma * sigma / 2)

    def _std(self) -> Any:
        mean, sigma = self._values
        return np.exp(mean + sigma * sigma) * np.sqrt(-np.expm1(-sigma * sigma))

    def _skew_and_kurtosis(self) -> tuple[Any, Any]:
        v = np.expm1(self._values[1] ** 2)
        return np.sqrt(v) * (v + 3), v * (16 + v * (15 + v * (6 + v)))

    def _entropy(self) -> Any:
        mean, sigma = self._values
        return GAUSSIAN_ENTROPY + mean + np.log(sigma)


class LogUniform(Family, Continuous):
    """The law whose logarithm is uniform.

    Parameters
    ----------
    low, high : array_like
        The ends of the variable itself, with 0 < low < high.

    Notes
    -----
    The density is 1 / (x log(high / low)) between the ends.

    Examples
    --------
    >>> print(fi.LogUniform(1e-4, 1).median().round(6))
    0.01
    """

    _law = closed_forms.LOG_UNIFORM
    _twin = Twin("loguniform", example=(1e-3, 10.0))

    def __init__(self, low: Values, high: Values) -> None:
        super().__init__(low, high)

    @property
    def _log_range(self) -> Any:
        low, high = self._values
        return np.where(low > high / 2, np.log1p((high - low) / low), np.log(high) - np.log(low))

    def _mean(self) -> Any:
        low, high = self._values
        return (high - low) / self._log_range

    def _std(self) -> Any:
        return self._mean() * UNIFORM_POWERS.moments(self._log_range / math.tau)[1]

    def _skew_and_kurtosis(self) -> tuple[Any, Any]:
        return UNIFORM_POWERS.moments(self._log_range / math.tau)[2:]

    def _entropy(self) -> Any:
        return np.log(self._values[0]) + self._log_range / 2 + np.log(self._log_range)


class Power(LocationScale):
    """The power-function law.

    Parameters
    ----------
    a : array_like
        The exponent, > 0.

    Notes
    -----
    The CDF is x**a, on [0, 1].

    Examples
    --------
    >>> print(fi.Power(2).ppf(0.25).round(4))
    0.5
    """

    _law = closed_forms.POWER
    _twin = Twin("powerlaw")

    def __init__(self, a: Values) -> None:
        super().__init__(a)

    @property
    def _standard(self) -> Summary:
        return beta_summary(self._values[0], 1.0)

    @property
    def _standard_entropy(self) -> Any:
        (a,) = self._values
        return 1 - 1 / a - np.log(a)
