"""The other families whose CDF and quantile are elementary, and the log-normal."""

import math
from typing import Any

import numpy as np

from .._distribution import Continuous
from .._kernels.engines import normal
from .._kernels.laws import closed_forms
from .._types import Array, Result, Values
from .base import Family
from .location_scale import Normal


def _times_log(factor: Any, x: Array) -> Array:
    """factor * log(x), which is 0 for a factor of 0."""
    return np.where(factor, factor * np.log(x), 0)


class Uniform(Family, Continuous):
    """The uniform law from `low` to `high`."""

    _kernel = closed_forms.UNIFORM

    def __init__(self, low: Values = 0.0, high: Values = 1.0) -> None:
        super().__init__(low, high)

    def _support(self) -> tuple[Any, Any]:
        return self._values[0], self._values[1]

    def _cdf(self, x: Array) -> Array:
        low, high = self._values
        return np.where(x >= high, 1, np.maximum((x - low) / (high - low), 0))

    def _sf(self, x: Array) -> Array:
        low, high = self._values
        return np.where(x >= high, 0, np.minimum((high - x) / (high - low), 1))

    def _pdf(self, x: Array) -> Array:
        low, high = self._values
        return np.where((low <= x) & (x <= high), 1 / (high - low), 0)

    def _logpdf(self, x: Array) -> Array:
        return np.log(self._pdf(x))

    def _mean(self) -> Any:
        low, high = self._values
        return low / 2 + high / 2

    def _std(self) -> Any:
        low, high = self._values
        return (high - low) / math.sqrt(12)


class Triangular(Family, Continuous):
    """The law whose density rises straight from `left` to `mode`, then falls to `right`."""

    _kernel = closed_forms.TRIANGULAR

    def __init__(self, left: Values, mode: Values, right: Values) -> None:
        super().__init__(left, mode, right)

    def _support(self) -> tuple[Any, Any]:
        return self._values[0], self._values[2]

    @staticmethod
    def _mass_below(x: Array, left: Any, mode: Any, right: Any) -> Array:
        x = np.clip(x, left, right)
        rising = (x - left) / (mode - left) * (x - left)
        falling = (mode - left) + (x - mode) * (1 + (right - x) / (right - mode))
        mass = np.where(x < mode, rising, falling) / (right - left)
        return np.where(x == right, 1, np.minimum(mass, 1))

    def _cdf(self, x: Array) -> Array:
        return self._mass_below(x, *self._values)

    def _sf(self, x: Array) -> Array:
        left, mode, right = self._values
        return self._mass_below(-x, -right, -mode, -left)

    def _pdf(self, x: Array) -> Array:
        left, mode, right = self._values
        height = np.where(x < mode, (x - left) / (mode - left), (right - x) / (right - mode))
        density: Array = 2 * np.where(x == mode, 1, np.maximum(height, 0)) / (right - left)
        return density

    def _logpdf(self, x: Array) -> Array:
        return np.log(self._pdf(x))

    def _mean(self) -> Any:
        return sum(value / 3 for value in self._values)

    def _std(self) -> Any:
        left, mode, right = self._values
        share = (mode - left) / (right - left)
        return (right - left) * np.sqrt((1 - share + share * share) / 18)


class LogNormal(Family, Continuous):
    """The law of exp(Z), for Z normal with this mean and standard deviation."""

    _kernel = normal.LOGNORMAL

    def __init__(self, mean: Values = 0.0, sigma: Values = 1.0) -> None:
        super().__init__(mean, sigma)
        self._log = Normal(*self._values)

    def from_normal(self, z: Values) -> Result:
        """Return exp(mean + sigma z)."""
        return self._at(lambda z: np.exp(self._log.from_normal(z)), z)

    def _support(self) -> tuple[Any, Any]:
        low, high = self._log.support()
        return np.exp(low), np.exp(high)

    def _logarithm(self, x: Array) -> Array:
        # At a point mass, log(exp(mean)) may round to the wrong side of the mean.
        mean, sigma = self._values
        return np.where((sigma == 0) & (x == np.exp(mean)), mean, np.log(np.maximum(x, 0)))

    def _cdf(self, x: Array) -> Array:
        return self._log._cdf(self._logarithm(x))

    def _sf(self, x: Array) -> Array:
        return self._log._sf(self._logarithm(x))

    def _logpdf(self, x: Array) -> Array:
        y = self._logarithm(x)
        return np.where(x > 0, self._log._logpdf(y) - y, -np.inf)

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

    def _support(self) -> tuple[Any, Any]:
        return 0.0, math.inf


class Weibull(_OneShape):
    """The Weibull law, whose survival function is exp(-x**a)."""

    _kernel = closed_forms.WEIBULL

    def _cdf(self, x: Array) -> Array:
        return -np.expm1(-np.power(np.maximum(x, 0), self._a))

    def _sf(self, x: Array) -> Array:
        return np.exp(-np.power(np.maximum(x, 0), self._a))

    def _logpdf(self, x: Array) -> Array:
        y = np.log(self._a) + _times_log(self._a - 1, x) - x**self._a
        return np.where((x >= 0) & (x < np.inf), y, -np.inf)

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

    _kernel = closed_forms.PARETO

    def _cdf(self, x: Array) -> Array:
        return -np.expm1(np.log1p(np.maximum(x, 0)) * -self._a)

    def _sf(self, x: Array) -> Array:
        return np.exp(np.log1p(np.maximum(x, 0)) * -self._a)

    def _logpdf(self, x: Array) -> Array:
        return np.where(x >= 0, np.log(self._a) - (self._a + 1) * np.log1p(x), -np.inf)

    def _mean(self) -> Any:
        return 1 / np.maximum(self._a - 1, 0)

    def _std(self) -> Any:
        return self._mean() * np.sqrt(self._a / np.maximum(self._a - 2, 0))


class Power(_OneShape):
    """The law with CDF x**a on [0, 1]."""

    _kernel = closed_forms.POWER

    def _support(self) -> tuple[Any, Any]:
        return 0.0, 1.0

    def _cdf(self, x: Array) -> Array:
        return np.power(np.clip(x, 0, 1), self._a)

    def _sf(self, x: Array) -> Array:
        return 0 - np.expm1(np.log(np.clip(x, 0, 1)) * self._a)

    def _logpdf(self, x: Array) -> Array:
        return np.where((x >= 0) & (x <= 1), np.log(self._a) + _times_log(self._a - 1, x), -np.inf)

    def _mean(self) -> Any:
        return self._a / (self._a + 1)

    def _std(self) -> Any:
        return np.sqrt(self._a / (self._a + 2)) / (self._a + 1)
