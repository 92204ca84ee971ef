"""A law on finitely many listed values."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._distribution import Discrete
from .._kernels.steps import Steps
from .._types import Array
from .rebuilt import Rebuilt
from .tabulated import Numeric


class Atoms(Rebuilt, Numeric, Discrete):
    """`values` are distinct, sorted, and int64 or float64. Their masses are positive."""

    def __init__(self, values: NDArray[Any], masses: Array) -> None:
        self._kernel = self._steps = Steps(masses, values=values)
        self._x, self._masses = values.astype(np.float64, copy=False), masses / self._steps.total
        self._ends = self._x[0], self._x[-1]

    def _cdf(self, x: Array) -> Array:
        return self._steps.mass_before(np.searchsorted(self._x, x, "right"))

    def _sf(self, x: Array) -> Array:
        return self._steps.mass_from(np.searchsorted(self._x, x, "right"))

    def _pmf(self, x: Array) -> Array:
        index = np.searchsorted(self._x[:-1], x)
        return np.where(self._x[index] == x, self._masses[index], 0.0)

    def _logpmf(self, x: Array) -> Array:
        return np.log(self._pmf(x))

    def _mean(self) -> float:
        return float((self._masses * self._x).sum())

    def _std(self) -> float:
        deviations = self._x - self._mean()
        unit = abs(deviations).max() or 1.0
        return float(unit * np.sqrt((self._masses * (deviations / unit) ** 2).sum()))
