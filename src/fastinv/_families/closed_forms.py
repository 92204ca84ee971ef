"""The other families whose CDF and quantile are elementary, and the log-normal."""

import math
from typing import Any

import numpy as np

from .._distribution import Continuous
from .._kernels.laws import closed_forms
from .._types import Array, Result, Values
from .base import Family
from .location_scale import Normal


class Uniform(Family, Continuous):
    """The uniform law from `low` to `high`."""

    _law = closed_forms.UNIFORM

    def __init__(self, low: Values = 0.0, high: Values = 1.0) -> None:
        super().__init__(low, high)

    def _mean(self) -> Any:
        low, high = self._values
        return low / 2 + high / 2

    def _std(self) -> Any:
        low, high = self._values
        return (high - low) / math.sqrt(12)


class Triangular(Family, Continuous):
    """The law whose density rises straight from `left` to `mode`, then falls to `right`."""

    _law = closed_forms.TRIANGULAR

    def __init__(self, left: Values, mode: Values, right: Values) -> None:
        super().__init__(left, mode, right)

    def _mean(self) -> Any:
        return sum(value / 3 for value in self._values)

    def _std(self) -> Any:
        left, mode, right = self._values
        share = (mode - left) / (right - left)
        return (right - left) * np.sqrt((1 - share + share * share) / 18)


class LogNormal(Family, Continuous):
    """The law of exp(Z), for Z normal with this mean and standard deviation."""

    _law = closed_forms.LOGNORMAL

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


class _OneShape(Family, Continuous):
    def __init__(self, a: Values) -> None:
        super().__init__(a)

    @property
    def _a(self) -> Array:
        a: Array = self._values[0]
        return a


class Weibull(_OneShape):
    """The Weibull law, whose survival function is exp(-x**a)."""

    _law = closed_forms.WEIBULL

    def _mean(self) -> Any:
        from scipy.special import gamma

        return gamma(1 + 1 / self._a)

    def _std(self) -> Any:
        from scipy.special import gammaln, zeta

        # log(E[X**2] / E[X]**2), by its Taylor series where the two terms cancel.
        h, k = np.asarray(1 / self._a), np.arange(2, 16)
        series = np.sum(zeta(k) * (2.0**k - 2) / k * (-h[..., None]) ** k, axis=-1)
        excess = np.where(h < 0.03, series, gammaln(1 + 2 * h) - 2 * gammaln(1 + h))
        return self._mean() * np.sqrt(np.expm1(excess))


class Pareto(_OneShape):
    """The Lomax (Pareto II) law, whose survival function is (1 + x)**-a."""

    _law = closed_forms.PARETO

    def _mean(self) -> Any:
        return 1 / np.maximum(self._a - 1, 0)

    def _std(self) -> Any:
        return self._mean() * np.sqrt(self._a / np.maximum(self._a - 2, 0))


class Power(_OneShape):
    """The law with CDF x**a on [0, 1]."""

    _law = closed_forms.POWER

    def _mean(self) -> Any:
        return self._a / (self._a + 1)

    def _std(self) -> Any:
        return np.sqrt(self._a / (self._a + 2)) / (self._a + 1)
