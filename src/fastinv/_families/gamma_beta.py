"""The gamma and beta laws, and those made from them."""

from typing import Any

import numpy as np

from .._distribution import Continuous
from .._kernels.laws import gamma_beta
from .._types import Values
from .base import Family


class Gamma(Family, Continuous):
    """The gamma law with mean `shape * scale`. A scale of 0 gives a point mass."""

    _law = gamma_beta.GAMMA

    def __init__(self, shape: Values, scale: Values = 1.0) -> None:
        super().__init__(shape, scale)

    def _mean(self) -> Any:
        shape, scale = self._values
        return shape * scale

    def _std(self) -> Any:
        shape, scale = self._values
        return np.sqrt(shape) * scale


class ChiSquare(Family, Continuous):
    """The chi-square law with `df` degrees of freedom."""

    _law = gamma_beta.CHI_SQUARE

    def __init__(self, df: Values) -> None:
        super().__init__(df)

    def _mean(self) -> Any:
        return self._values[0]

    def _std(self) -> Any:
        return np.sqrt(2 * self._values[0])


class Beta(Family, Continuous):
    """The beta law, whose density is in proportion to x**(a - 1) (1 - x)**(b - 1)."""

    _law = gamma_beta.BETA

    def __init__(self, a: Values, b: Values) -> None:
        super().__init__(a, b)

    def _mean(self) -> Any:
        a, b = self._values
        return a / (a + b)

    def _std(self) -> Any:
        a, b = self._values
        return np.sqrt(a * b) / (a + b) / np.sqrt(a + b + 1)


class F(Family, Continuous):
    """The law of the ratio of two chi-square variables, each over its degrees of freedom."""

    _law = gamma_beta.FISHER

    def __init__(self, dfnum: Values, dfden: Values) -> None:
        super().__init__(dfnum, dfden)

    def _mean(self) -> Any:
        dfden = self._values[1]
        return np.where(dfden > 2, dfden / (dfden - 2), np.inf)

    def _std(self) -> Any:
        dfnum, dfden = self._values
        spread = np.sqrt(2 * ((dfnum + (dfden - 2)) / dfnum) / (dfden - 4))
        return np.where(dfden > 4, self._mean() * spread, np.inf)


class StudentT(Family, Continuous):
    """Student's t law with `df` degrees of freedom."""

    _law = gamma_beta.STUDENT

    def __init__(self, df: Values) -> None:
        super().__init__(df)

    def _mean(self) -> Any:
        return np.where(self._values[0] > 1, 0, np.nan)

    def _std(self) -> Any:
        (df,) = self._values
        return np.where(df > 2, np.sqrt(df / (df - 2)), np.where(df > 1, np.inf, np.nan))
