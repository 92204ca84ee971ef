"""Families that shift and stretch one standard law. A scale of 0 gives a point mass."""

import math
from typing import Any, ClassVar

import numpy as np

from .._distribution import Continuous
from .._kernels.laws import location_scale
from .._types import Result, Values
from .base import Family


class _LocationScale(Family, Continuous):
    """Subclasses give the moments of the standard law."""

    _standard_mean: ClassVar[float] = 0.0
    _standard_std: ClassVar[float]

    def __init__(self, loc: Values = 0.0, scale: Values = 1.0) -> None:
        super().__init__(loc, scale)

    @property
    def _loc(self) -> Any:
        return self._values[0]

    @property
    def _scale(self) -> Any:
        return self._values[-1]

    def _mean(self) -> Any:
        return self._loc + np.where(self._scale, self._scale * self._standard_mean, 0)

    def _std(self) -> Any:
        return np.where(self._scale, self._scale * self._standard_std, 0)


class _Scale(_LocationScale):
    def __init__(self, scale: Values = 1.0) -> None:
        Family.__init__(self, scale)

    @property
    def _loc(self) -> Any:
        return 0.0


class Normal(_LocationScale):
    """The normal law with mean `loc` and standard deviation `scale`."""

    _law = location_scale.NORMAL
    _standard_std = 1.0

    def from_normal(self, z: Values) -> Result:
        """Return loc + scale z."""
        return self._at(lambda z: self._loc + np.where(self._scale, self._scale * z, 0), z)


class Logistic(_LocationScale):
    """The logistic law, whose standard CDF is 1 / (1 + exp(-x))."""

    _law = location_scale.LOGISTIC
    _standard_std = math.pi / math.sqrt(3)


class Laplace(_LocationScale):
    """The Laplace law, whose standard density is exp(-|x|) / 2."""

    _law = location_scale.LAPLACE
    _standard_std = math.sqrt(2)


class Gumbel(_LocationScale):
    """The Gumbel law of maxima, whose standard CDF is exp(-exp(-x))."""

    _law = location_scale.GUMBEL
    _standard_mean = np.euler_gamma
    _standard_std = math.pi / math.sqrt(6)


class Cauchy(_LocationScale):
    """The Cauchy law with median `loc` and quartiles at `scale` on either side."""

    _law = location_scale.CAUCHY
    _standard_mean = _standard_std = math.nan


class Exponential(_Scale):
    """The exponential law with mean `scale`."""

    _law = location_scale.EXPONENTIAL
    _standard_mean = _standard_std = 1.0


class Rayleigh(_Scale):
    """The Rayleigh law with mode `scale`."""

    _law = location_scale.RAYLEIGH
    _standard_mean = math.sqrt(math.pi / 2)
    _standard_std = math.sqrt(2 - math.pi / 2)
