"""Families that shift and stretch one standard law. A scale of 0 gives a point mass."""

import math
from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np

from .._distribution import Continuous
from .._driver.evaluate import evaluate
from .._kernels.engines import normal
from .._kernels.laws import closed_forms
from .._types import Array, Result, Values
from .base import Family

LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)


class _LocationScale(Family, Continuous):
    """Subclasses describe the standard law. It is symmetric unless they define `_standard_sf`."""

    _standard_support: ClassVar[tuple[float, float]] = (-math.inf, math.inf)
    _standard_mean: ClassVar[float] = 0.0
    _standard_std: ClassVar[float]

    def __init__(self, loc: Values = 0.0, scale: Values = 1.0) -> None:
        super().__init__(loc, scale)

    @abstractmethod
    def _standard_cdf(self, z: Array) -> Array: ...

    @abstractmethod
    def _standard_logpdf(self, z: Array) -> Array: ...

    def _standard_sf(self, z: Array) -> Array:
        return self._standard_cdf(-z)

    @property
    def _loc(self) -> Any:
        return self._values[0]

    @property
    def _scale(self) -> Any:
        return self._values[-1]

    def _standardised(self, x: Array) -> Array:
        z: Array = (x - self._loc) / self._scale
        return z if np.all(self._scale) else np.where(np.isnan(z), np.inf, z)

    def _cdf(self, x: Array) -> Array:
        return self._standard_cdf(self._standardised(x))

    def _sf(self, x: Array) -> Array:
        return self._standard_sf(self._standardised(x))

    def _logpdf(self, x: Array) -> Array:
        z = self._standardised(x)
        y = np.where(np.isinf(z), -np.inf, self._standard_logpdf(z) - np.log(self._scale))
        return (
            y if np.all(self._scale) else np.where((self._scale == 0) & (x == self._loc), np.inf, y)
        )

    def _support(self) -> tuple[Any, Any]:
        low, high = (np.where(self._scale, self._scale * z, 0) for z in self._standard_support)
        return self._loc + low, self._loc + high

    def _mean(self) -> Any:
        return self._loc + np.where(self._scale, self._scale * self._standard_mean, 0)

    def _std(self) -> Any:
        return np.where(self._scale, self._scale * self._standard_std, 0)


class _Scale(_LocationScale):
    _standard_support = (0.0, math.inf)

    def __init__(self, scale: Values = 1.0) -> None:
        Family.__init__(self, scale)

    @property
    def _loc(self) -> Any:
        return 0.0


class Normal(_LocationScale):
    """The normal law with mean `loc` and standard deviation `scale`."""

    _kernel = normal.NORMAL
    _standard_std = 1.0

    def from_normal(self, z: Values) -> Result:
        """Return loc + scale z."""
        return self._at(lambda z: self._loc + np.where(self._scale, self._scale * z, 0), z)

    def _standard_cdf(self, z: Array) -> Array:
        return evaluate(normal.NORMAL_CDF, z)

    def _standard_logpdf(self, z: Array) -> Array:
        return -0.5 * z * z - LOG_ROOT_TWO_PI


class Logistic(_LocationScale):
    """The logistic law, whose standard CDF is 1 / (1 + exp(-x))."""

    _kernel = closed_forms.LOGISTIC
    _standard_std = math.pi / math.sqrt(3)

    def _standard_cdf(self, z: Array) -> Array:
        odds = np.exp(-abs(z))
        return np.asarray(np.where(z < 0, odds, 1) / (1 + odds))

    def _standard_logpdf(self, z: Array) -> Array:
        return np.asarray(-abs(z) - 2 * np.log1p(np.exp(-abs(z))))


class Laplace(_LocationScale):
    """The Laplace law, whose standard density is exp(-|x|) / 2."""

    _kernel = closed_forms.LAPLACE
    _standard_std = math.sqrt(2)

    def _standard_cdf(self, z: Array) -> Array:
        tail = 0.5 * np.exp(-abs(z))
        return np.where(z < 0, tail, 1 - tail)

    def _standard_logpdf(self, z: Array) -> Array:
        return -abs(z) - math.log(2)


class Gumbel(_LocationScale):
    """The Gumbel law of maxima, whose standard CDF is exp(-exp(-x))."""

    _kernel = closed_forms.GUMBEL
    _standard_mean = np.euler_gamma
    _standard_std = math.pi / math.sqrt(6)

    def _standard_cdf(self, z: Array) -> Array:
        return np.exp(-np.exp(-z))

    def _standard_sf(self, z: Array) -> Array:
        return -np.expm1(-np.exp(-z))

    def _standard_logpdf(self, z: Array) -> Array:
        return -z - np.exp(-z)


class Cauchy(_LocationScale):
    """The Cauchy law with median `loc` and quartiles at `scale` on either side."""

    _kernel = closed_forms.CAUCHY
    _standard_mean = _standard_std = math.nan

    def _standard_cdf(self, z: Array) -> Array:
        return np.arctan2(1, -z) / math.pi

    def _standard_logpdf(self, z: Array) -> Array:
        return np.asarray(-2 * np.log(np.hypot(1, z)) - math.log(math.pi))


class Exponential(_Scale):
    """The exponential law with mean `scale`."""

    _kernel = closed_forms.EXPONENTIAL
    _standard_mean = _standard_std = 1.0

    def _standard_cdf(self, z: Array) -> Array:
        return -np.expm1(-np.maximum(z, 0))

    def _standard_sf(self, z: Array) -> Array:
        return np.exp(-np.maximum(z, 0))

    def _standard_logpdf(self, z: Array) -> Array:
        return np.where(z < 0, -np.inf, -z)


class Rayleigh(_Scale):
    """The Rayleigh law with mode `scale`."""

    _kernel = closed_forms.RAYLEIGH
    _standard_mean = math.sqrt(math.pi / 2)
    _standard_std = math.sqrt(2 - math.pi / 2)

    def _standard_cdf(self, z: Array) -> Array:
        return np.asarray(-np.expm1(-0.5 * np.maximum(z, 0) ** 2))

    def _standard_sf(self, z: Array) -> Array:
        return np.asarray(np.exp(-0.5 * np.maximum(z, 0) ** 2))

    def _standard_logpdf(self, z: Array) -> Array:
        return np.log(np.maximum(z, 0)) - 0.5 * z * z
