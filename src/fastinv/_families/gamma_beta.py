"""The gamma and beta laws, and those made from them."""

from typing import Any

import numpy as np

from .._distribution import Continuous
from .._driver.evaluate import evaluate
from .._kernels.laws import gamma_beta
from .._kernels.laws.gamma_beta_cdf import Function, Quantity, Variable
from .._types import Array, Values
from .base import Family


class _Incomplete(Family, Continuous):
    """A family whose CDF is an incomplete gamma or beta function of `_variable`."""

    _variable: Variable

    @property
    def _arguments(self) -> tuple[Any, ...]:
        return self._values

    def _evaluate(self, quantity: Quantity, x: Array) -> Array:
        return evaluate(Function(self._variable, quantity), x, self._arguments)

    def _cdf(self, x: Array) -> Array:
        return self._evaluate(Quantity.CDF, x)

    def _sf(self, x: Array) -> Array:
        return self._evaluate(Quantity.SF, x)

    def _logpdf(self, x: Array) -> Array:
        return self._evaluate(Quantity.LOG_DENSITY, x)

    def _support(self) -> tuple[Any, Any]:
        return 0, np.inf


class Gamma(_Incomplete):
    """The gamma law with mean `shape * scale`. A scale of 0 gives a point mass."""

    _kernel = gamma_beta.GAMMA
    _variable = Variable.GAMMA

    def __init__(self, shape: Values, scale: Values = 1.0) -> None:
        super().__init__(shape, scale)

    def _logpdf(self, x: Array) -> Array:
        y, scale = super()._logpdf(x), self._values[1]
        return y if np.all(scale) else np.where((scale == 0) & (x == 0), np.inf, y)

    def _support(self) -> tuple[Any, Any]:
        return 0, np.where(self._values[1], np.inf, 0)

    def _mean(self) -> Any:
        shape, scale = self._values
        return shape * scale

    def _std(self) -> Any:
        shape, scale = self._values
        return np.sqrt(shape) * scale


class ChiSquare(_Incomplete):
    """The chi-square law with `df` degrees of freedom."""

    _kernel = gamma_beta.CHI_SQUARE
    _variable = Variable.GAMMA

    def __init__(self, df: Values) -> None:
        super().__init__(df)

    @property
    def _arguments(self) -> tuple[Any, ...]:
        return self._values[0] / 2, 2.0

    def _mean(self) -> Any:
        return self._values[0]

    def _std(self) -> Any:
        return np.sqrt(2 * self._values[0])


class Beta(_Incomplete):
    """The beta law, whose density is in proportion to x**(a - 1) (1 - x)**(b - 1)."""

    _kernel = gamma_beta.BETA
    _variable = Variable.BETA

    def __init__(self, a: Values, b: Values) -> None:
        super().__init__(a, b)

    def _support(self) -> tuple[Any, Any]:
        return 0, 1

    def _mean(self) -> Any:
        a, b = self._values
        return a / (a + b)

    def _std(self) -> Any:
        a, b = self._values
        return np.sqrt(a * b) / (a + b) / np.sqrt(a + b + 1)


class F(_Incomplete):
    """The law of the ratio of two chi-square variables, each over its degrees of freedom."""

    _kernel = gamma_beta.FISHER
    _variable = Variable.F

    def __init__(self, dfnum: Values, dfden: Values) -> None:
        super().__init__(dfnum, dfden)

    @property
    def _arguments(self) -> tuple[Any, ...]:
        return self._values[0] / 2, self._values[1] / 2

    def _mean(self) -> Any:
        dfden = self._values[1]
        return np.where(dfden > 2, dfden / (dfden - 2), np.inf)

    def _std(self) -> Any:
        dfnum, dfden = self._values
        spread = np.sqrt(2 * ((dfnum + (dfden - 2)) / dfnum) / (dfden - 4))
        return np.where(dfden > 4, self._mean() * spread, np.inf)


class StudentT(_Incomplete):
    """Student's t law with `df` degrees of freedom."""

    _kernel = gamma_beta.STUDENT
    _variable = Variable.STUDENT

    def __init__(self, df: Values) -> None:
        super().__init__(df)

    @property
    def _arguments(self) -> tuple[Any, ...]:
        return 0.5, self._values[0] / 2

    def _support(self) -> tuple[Any, Any]:
        return -np.inf, np.inf

    def _mean(self) -> Any:
        return np.where(self._values[0] > 1, 0, np.nan)

    def _std(self) -> Any:
        (df,) = self._values
        return np.where(df > 2, np.sqrt(df / (df - 2)), np.where(df > 1, np.inf, np.nan))
