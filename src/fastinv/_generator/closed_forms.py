"""Generator methods for the normal law and for those with a closed-form quantile."""

import numpy as np

from .._kernels.closed_forms import (
    CAUCHY,
    EXPONENTIAL,
    GUMBEL,
    LAPLACE,
    LOGISTIC,
    PARETO,
    POWER,
    RAYLEIGH,
    TRIANGULAR,
    UNIFORM,
    WEIBULL,
)
from .._kernels.normal import LOGNORMAL, NORMAL
from .._types import DType, Out, Result, Size, Values
from .base import GeneratorBase


class ClosedFormMethods(GeneratorBase):
    __slots__ = ()

    def standard_normal(
        self, size: Size = None, dtype: DType = np.float64, out: Out = None
    ) -> Result:
        """Draw from the normal law with mean 0 and standard deviation 1."""
        return self._source.draw(NORMAL, size, dtype, out, 0.0, 1.0)

    def standard_exponential(
        self, size: Size = None, dtype: DType = np.float64, method: str = "zig", out: Out = None
    ) -> Result:
        """Draw from the exponential law with mean 1. Every `method` is inversion."""
        return self._source.draw(EXPONENTIAL, size, dtype, out, 1.0)

    def standard_cauchy(self, size: Size = None, *, dtype: DType = None, out: Out = None) -> Result:
        """Draw from the Cauchy law with median 0 and scale 1."""
        return self._source.draw(CAUCHY, size, dtype, out, 0.0, 1.0)

    def uniform(
        self,
        low: Values = 0.0,
        high: Values = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
    ) -> Result:
        """Draw uniformly between `low` and `high`."""
        return self._source.draw(UNIFORM, size, dtype, out, low, high)

    def normal(
        self,
        loc: Values = 0.0,
        scale: Values = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
    ) -> Result:
        """Draw from the normal law with mean `loc` and standard deviation `scale`."""
        return self._source.draw(NORMAL, size, dtype, out, loc, scale)

    def lognormal(
        self,
        mean: Values = 0.0,
        sigma: Values = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
    ) -> Result:
        """Draw exp(Z), for Z normal with this mean and standard deviation."""
        return self._source.draw(LOGNORMAL, size, dtype, out, mean, sigma)

    def exponential(
        self, scale: Values = 1.0, size: Size = None, *, dtype: DType = None, out: Out = None
    ) -> Result:
        """Draw from the exponential law with mean `scale`."""
        return self._source.draw(EXPONENTIAL, size, dtype, out, scale)

    def logistic(
        self,
        loc: Values = 0.0,
        scale: Values = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
    ) -> Result:
        """Draw from the logistic law."""
        return self._source.draw(LOGISTIC, size, dtype, out, loc, scale)

    def laplace(
        self,
        loc: Values = 0.0,
        scale: Values = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
    ) -> Result:
        """Draw from the Laplace (double exponential) law."""
        return self._source.draw(LAPLACE, size, dtype, out, loc, scale)

    def gumbel(
        self,
        loc: Values = 0.0,
        scale: Values = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
    ) -> Result:
        """Draw from the Gumbel law of maxima."""
        return self._source.draw(GUMBEL, size, dtype, out, loc, scale)

    def rayleigh(
        self, scale: Values = 1.0, size: Size = None, *, dtype: DType = None, out: Out = None
    ) -> Result:
        """Draw from the Rayleigh law with mode `scale`."""
        return self._source.draw(RAYLEIGH, size, dtype, out, scale)

    def weibull(
        self, a: Values, size: Size = None, *, dtype: DType = None, out: Out = None
    ) -> Result:
        """Draw from the Weibull law with shape `a` and scale 1."""
        return self._source.draw(WEIBULL, size, dtype, out, a)

    def pareto(
        self, a: Values, size: Size = None, *, dtype: DType = None, out: Out = None
    ) -> Result:
        """Draw from the Lomax (Pareto II) law with shape `a`."""
        return self._source.draw(PARETO, size, dtype, out, a)

    def power(
        self, a: Values, size: Size = None, *, dtype: DType = None, out: Out = None
    ) -> Result:
        """Draw from the law with CDF x**a on [0, 1]."""
        return self._source.draw(POWER, size, dtype, out, a)

    def triangular(
        self,
        left: Values,
        mode: Values,
        right: Values,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
    ) -> Result:
        """Draw from the triangular law."""
        return self._source.draw(TRIANGULAR, size, dtype, out, left, mode, right)
