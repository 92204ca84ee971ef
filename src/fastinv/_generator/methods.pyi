# tools/make_method_stubs.py writes this file.
# mypy: disable-error-code="overload-overlap, override"

import builtins
from typing import Any, Literal, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from .._types import Array, DType, Number, Out, Result, Size, Values
from .base import GeneratorBase

_Double: TypeAlias = type[float | np.float64] | np.dtype[np.float64] | Literal["float64"] | None
_Single: TypeAlias = type[np.float32] | np.dtype[np.float32] | Literal["float32"] | None
_Singles: TypeAlias = NDArray[np.float32]
_Counts: TypeAlias = NDArray[np.int64]
_Whole: TypeAlias = int | np.integer[Any]
_Int = TypeVar("_Int", bound=np.integer[Any] | np.bool_)

class Methods(GeneratorBase):
    __slots__ = ()
    @overload
    def random(self, size: None = None, dtype: DType = ..., out: None = None) -> float: ...
    @overload
    def random(
        self, size: Size = None, dtype: _Double = ..., out: Array | None = None
    ) -> Array: ...
    @overload
    def random(
        self, size: Size = None, dtype: _Single = ..., out: _Singles | None = None
    ) -> _Singles: ...
    @overload
    def random(self, size: Size = None, dtype: DType = ..., out: Out = None) -> Result: ...
    @overload
    def integers(
        self,
        low: _Whole,
        high: _Whole | None = None,
        size: None = None,
        dtype: type[np.int64] = ...,
        endpoint: bool = False,
        *,
        out: None = None,
    ) -> np.int64: ...
    @overload
    def integers(
        self,
        low: Values,
        high: Values | None = None,
        size: Size = None,
        dtype: type[np.int64] = ...,
        endpoint: bool = False,
        *,
        out: Out = None,
    ) -> _Counts: ...
    @overload
    def integers(
        self,
        low: _Whole,
        high: _Whole | None = None,
        size: None = None,
        dtype: type[_Int] | np.dtype[_Int] = ...,
        endpoint: bool = False,
        *,
        out: None = None,
    ) -> _Int: ...
    @overload
    def integers(
        self,
        low: Values,
        high: Values | None = None,
        size: Size = None,
        dtype: type[_Int] | np.dtype[_Int] = ...,
        endpoint: bool = False,
        *,
        out: Out = None,
    ) -> NDArray[_Int]: ...
    @overload
    def integers(
        self,
        low: Values,
        high: Values | None = None,
        size: Size = None,
        dtype: Any = ...,
        endpoint: bool = False,
        *,
        out: Out = None,
    ) -> Result: ...
    @overload
    def standard_normal(self, size: None = None, dtype: DType = ..., out: None = None) -> float: ...
    @overload
    def standard_normal(
        self, size: Size = None, dtype: _Double = ..., out: Array | None = None
    ) -> Array: ...
    @overload
    def standard_normal(
        self, size: Size = None, dtype: _Single = ..., out: _Singles | None = None
    ) -> _Singles: ...
    @overload
    def standard_normal(self, size: Size = None, dtype: DType = ..., out: Out = None) -> Result: ...
    @overload
    def standard_exponential(
        self, size: None = None, dtype: DType = ..., method: str = "zig", out: None = None
    ) -> float: ...
    @overload
    def standard_exponential(
        self, size: Size = None, dtype: _Double = ..., method: str = "zig", out: Array | None = None
    ) -> Array: ...
    @overload
    def standard_exponential(
        self,
        size: Size = None,
        dtype: _Single = ...,
        method: str = "zig",
        out: _Singles | None = None,
    ) -> _Singles: ...
    @overload
    def standard_exponential(
        self, size: Size = None, dtype: DType = ..., method: str = "zig", out: Out = None
    ) -> Result: ...
    @overload
    def standard_cauchy(
        self, size: None = None, *, dtype: DType = None, out: None = None
    ) -> float: ...
    @overload
    def standard_cauchy(
        self, size: Size = None, *, dtype: _Double = None, out: Array | None = None
    ) -> Array: ...
    @overload
    def standard_cauchy(
        self, size: Size = None, *, dtype: _Single = None, out: _Singles | None = None
    ) -> _Singles: ...
    @overload
    def standard_cauchy(
        self, size: Size = None, *, dtype: DType = None, out: Out = None
    ) -> Result: ...
    @overload
    def uniform(
        self,
        low: Number = 0.0,
        high: Number = 1.0,
        size: None = None,
        *,
        dtype: DType = None,
        out: None = None,
    ) -> float: ...
    @overload
    def uniform(
        self,
        low: Values = 0.0,
        high: Values = 1.0,
        size: Size = None,
        *,
        dtype: _Double = None,
        out: Array | None = None,
    ) -> Array: ...
    @overload
    def uniform(
        self,
        low: Values = 0.0,
        high: Values = 1.0,
        size: Size = None,
        *,
        dtype: _Single = None,
        out: _Singles | None = None,
    ) -> _Singles: ...
    @overload
    def uniform(
        self,
        low: Values = 0.0,
        high: Values = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
    ) -> Result: ...
    @overload
    def normal(
        self,
        loc: Number = 0.0,
        scale: Number = 1.0,
        size: None = None,
        *,
        dtype: DType = None,
        out: None = None,
    ) -> float: ...
    @overload
    def normal(
        self,
        loc: Values = 0.0,
        scale: Values = 1.0,
        size: Size = None,
        *,
        dtype: _Double = None,
        out: Array | None = None,
    ) -> Array: ...
    @overload
    def normal(
        self,
        loc: Values = 0.0,
        scale: Values = 1.0,
        size: Size = None,
        *,
        dtype: _Single = None,
        out: _Singles | None = None,
    ) -> _Singles: ...
    @overload
    def normal(
        self,
        loc: Values = 0.0,
        scale: Values = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
    ) -> Result: ...
    @overload
    def lognormal(
        self,
        mean: Number = 0.0,
        sigma: Number = 1.0,
        size: None = None,
        *,
        dtype: DType = None,
        out: None = None,
    ) -> float: ...
    @overload
    def lognormal(
        self,
        mean: Values = 0.0,
        sigma: Values = 1.0,
        size: Size = None,
        *,
        dtype: _Double = None,
        out: Array | None = None,
    ) -> Array: ...
    @overload
    def lognormal(
        self,
        mean: Values = 0.0,
        sigma: Values = 1.0,
        size: Size = None,
        *,
        dtype: _Single = None,
        out: _Singles | None = None,
    ) -> _Singles: ...
    @overload
    def lognormal(
        self,
        mean: Values = 0.0,
        sigma: Values = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
    ) -> Result: ...
    @overload
    def exponential(
        self, scale: Number = 1.0, size: None = None, *, dtype: DType = None, out: None = None
    ) -> float: ...
    @overload
    def exponential(
        self,
        scale: Values = 1.0,
        size: Size = None,
        *,
        dtype: _Double = None,
        out: Array | None = None,
    ) -> Array: ...
    @overload
    def exponential(
        self,
        scale: Values = 1.0,
        size: Size = None,
        *,
        dtype: _Single = None,
        out: _Singles | None = None,
    ) -> _Singles: ...
    @overload
    def exponential(
        self, scale: Values = 1.0, size: Size = None, *, dtype: DType = None, out: Out = None
    ) -> Result: ...
    @overload
    def logistic(
        self,
        loc: Number = 0.0,
        scale: Number = 1.0,
        size: None = None,
        *,
        dtype: DType = None,
        out: None = None,
    ) -> float: ...
    @overload
    def logistic(
        self,
        loc: Values = 0.0,
        scale: Values = 1.0,
        size: Size = None,
        *,
        dtype: _Double = None,
        out: Array | None = None,
    ) -> Array: ...
    @overload
    def logistic(
        self,
        loc: Values = 0.0,
        scale: Values = 1.0,
        size: Size = None,
        *,
        dtype: _Single = None,
        out: _Singles | None = None,
    ) -> _Singles: ...
    @overload
    def logistic(
        self,
        loc: Values = 0.0,
        scale: Values = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
    ) -> Result: ...
    @overload
    def laplace(
        self,
        loc: Number = 0.0,
        scale: Number = 1.0,
        size: None = None,
        *,
        dtype: DType = None,
        out: None = None,
    ) -> float: ...
    @overload
    def laplace(
        self,
        loc: Values = 0.0,
        scale: Values = 1.0,
        size: Size = None,
        *,
        dtype: _Double = None,
        out: Array | None = None,
    ) -> Array: ...
    @overload
    def laplace(
        self,
        loc: Values = 0.0,
        scale: Values = 1.0,
        size: Size = None,
        *,
        dtype: _Single = None,
        out: _Singles | None = None,
    ) -> _Singles: ...
    @overload
    def laplace(
        self,
        loc: Values = 0.0,
        scale: Values = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
    ) -> Result: ...
    @overload
    def gumbel(
        self,
        loc: Number = 0.0,
        scale: Number = 1.0,
        size: None = None,
        *,
        dtype: DType = None,
        out: None = None,
    ) -> float: ...
    @overload
    def gumbel(
        self,
        loc: Values = 0.0,
        scale: Values = 1.0,
        size: Size = None,
        *,
        dtype: _Double = None,
        out: Array | None = None,
    ) -> Array: ...
    @overload
    def gumbel(
        self,
        loc: Values = 0.0,
        scale: Values = 1.0,
        size: Size = None,
        *,
        dtype: _Single = None,
        out: _Singles | None = None,
    ) -> _Singles: ...
    @overload
    def gumbel(
        self,
        loc: Values = 0.0,
        scale: Values = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
    ) -> Result: ...
    @overload
    def rayleigh(
        self, scale: Number = 1.0, size: None = None, *, dtype: DType = None, out: None = None
    ) -> float: ...
    @overload
    def rayleigh(
        self,
        scale: Values = 1.0,
        size: Size = None,
        *,
        dtype: _Double = None,
        out: Array | None = None,
    ) -> Array: ...
    @overload
    def rayleigh(
        self,
        scale: Values = 1.0,
        size: Size = None,
        *,
        dtype: _Single = None,
        out: _Singles | None = None,
    ) -> _Singles: ...
    @overload
    def rayleigh(
        self, scale: Values = 1.0, size: Size = None, *, dtype: DType = None, out: Out = None
    ) -> Result: ...
    @overload
    def weibull(
        self, a: Number, size: None = None, *, dtype: DType = None, out: None = None
    ) -> float: ...
    @overload
    def weibull(
        self, a: Values, size: Size = None, *, dtype: _Double = None, out: Array | None = None
    ) -> Array: ...
    @overload
    def weibull(
        self, a: Values, size: Size = None, *, dtype: _Single = None, out: _Singles | None = None
    ) -> _Singles: ...
    @overload
    def weibull(
        self, a: Values, size: Size = None, *, dtype: DType = None, out: Out = None
    ) -> Result: ...
    @overload
    def pareto(
        self, a: Number, size: None = None, *, dtype: DType = None, out: None = None
    ) -> float: ...
    @overload
    def pareto(
        self, a: Values, size: Size = None, *, dtype: _Double = None, out: Array | None = None
    ) -> Array: ...
    @overload
    def pareto(
        self, a: Values, size: Size = None, *, dtype: _Single = None, out: _Singles | None = None
    ) -> _Singles: ...
    @overload
    def pareto(
        self, a: Values, size: Size = None, *, dtype: DType = None, out: Out = None
    ) -> Result: ...
    @overload
    def power(
        self, a: Number, size: None = None, *, dtype: DType = None, out: None = None
    ) -> float: ...
    @overload
    def power(
        self, a: Values, size: Size = None, *, dtype: _Double = None, out: Array | None = None
    ) -> Array: ...
    @overload
    def power(
        self, a: Values, size: Size = None, *, dtype: _Single = None, out: _Singles | None = None
    ) -> _Singles: ...
    @overload
    def power(
        self, a: Values, size: Size = None, *, dtype: DType = None, out: Out = None
    ) -> Result: ...
    @overload
    def triangular(
        self,
        left: Number,
        mode: Number,
        right: Number,
        size: None = None,
        *,
        dtype: DType = None,
        out: None = None,
    ) -> float: ...
    @overload
    def triangular(
        self,
        left: Values,
        mode: Values,
        right: Values,
        size: Size = None,
        *,
        dtype: _Double = None,
        out: Array | None = None,
    ) -> Array: ...
    @overload
    def triangular(
        self,
        left: Values,
        mode: Values,
        right: Values,
        size: Size = None,
        *,
        dtype: _Single = None,
        out: _Singles | None = None,
    ) -> _Singles: ...
    @overload
    def triangular(
        self,
        left: Values,
        mode: Values,
        right: Values,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
    ) -> Result: ...
    @overload
    def standard_gamma(
        self, shape: Number, size: None = None, dtype: DType = ..., out: None = None
    ) -> float: ...
    @overload
    def standard_gamma(
        self, shape: Values, size: Size = None, dtype: _Double = ..., out: Array | None = None
    ) -> Array: ...
    @overload
    def standard_gamma(
        self, shape: Values, size: Size = None, dtype: _Single = ..., out: _Singles | None = None
    ) -> _Singles: ...
    @overload
    def standard_gamma(
        self, shape: Values, size: Size = None, dtype: DType = ..., out: Out = None
    ) -> Result: ...
    @overload
    def gamma(
        self,
        shape: Number,
        scale: Number = 1.0,
        size: None = None,
        *,
        dtype: DType = None,
        out: None = None,
    ) -> float: ...
    @overload
    def gamma(
        self,
        shape: Values,
        scale: Values = 1.0,
        size: Size = None,
        *,
        dtype: _Double = None,
        out: Array | None = None,
    ) -> Array: ...
    @overload
    def gamma(
        self,
        shape: Values,
        scale: Values = 1.0,
        size: Size = None,
        *,
        dtype: _Single = None,
        out: _Singles | None = None,
    ) -> _Singles: ...
    @overload
    def gamma(
        self,
        shape: Values,
        scale: Values = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
    ) -> Result: ...
    @overload
    def chisquare(
        self, df: Number, size: None = None, *, dtype: DType = None, out: None = None
    ) -> float: ...
    @overload
    def chisquare(
        self, df: Values, size: Size = None, *, dtype: _Double = None, out: Array | None = None
    ) -> Array: ...
    @overload
    def chisquare(
        self, df: Values, size: Size = None, *, dtype: _Single = None, out: _Singles | None = None
    ) -> _Singles: ...
    @overload
    def chisquare(
        self, df: Values, size: Size = None, *, dtype: DType = None, out: Out = None
    ) -> Result: ...
    @overload
    def standard_t(
        self, df: Number, size: None = None, *, dtype: DType = None, out: None = None
    ) -> float: ...
    @overload
    def standard_t(
        self, df: Values, size: Size = None, *, dtype: _Double = None, out: Array | None = None
    ) -> Array: ...
    @overload
    def standard_t(
        self, df: Values, size: Size = None, *, dtype: _Single = None, out: _Singles | None = None
    ) -> _Singles: ...
    @overload
    def standard_t(
        self, df: Values, size: Size = None, *, dtype: DType = None, out: Out = None
    ) -> Result: ...
    @overload
    def beta(
        self, a: Number, b: Number, size: None = None, *, dtype: DType = None, out: None = None
    ) -> float: ...
    @overload
    def beta(
        self,
        a: Values,
        b: Values,
        size: Size = None,
        *,
        dtype: _Double = None,
        out: Array | None = None,
    ) -> Array: ...
    @overload
    def beta(
        self,
        a: Values,
        b: Values,
        size: Size = None,
        *,
        dtype: _Single = None,
        out: _Singles | None = None,
    ) -> _Singles: ...
    @overload
    def beta(
        self, a: Values, b: Values, size: Size = None, *, dtype: DType = None, out: Out = None
    ) -> Result: ...
    @overload
    def f(
        self,
        dfnum: Number,
        dfden: Number,
        size: None = None,
        *,
        dtype: DType = None,
        out: None = None,
    ) -> float: ...
    @overload
    def f(
        self,
        dfnum: Values,
        dfden: Values,
        size: Size = None,
        *,
        dtype: _Double = None,
        out: Array | None = None,
    ) -> Array: ...
    @overload
    def f(
        self,
        dfnum: Values,
        dfden: Values,
        size: Size = None,
        *,
        dtype: _Single = None,
        out: _Singles | None = None,
    ) -> _Singles: ...
    @overload
    def f(
        self,
        dfnum: Values,
        dfden: Values,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
    ) -> Result: ...
    @overload
    def dirichlet(
        self, alpha: Any, size: Size = None, *, dtype: _Double = None, out: Array | None = None
    ) -> Array: ...
    @overload
    def dirichlet(
        self, alpha: Any, size: Size = None, *, dtype: _Single = None, out: _Singles | None = None
    ) -> _Singles: ...
    @overload
    def dirichlet(
        self, alpha: Any, size: Size = None, *, dtype: DType = None, out: Out = None
    ) -> Result: ...
    @overload
    def truncated_normal(
        self,
        low: Number,
        high: Number,
        loc: Number = 0.0,
        scale: Number = 1.0,
        size: None = None,
        *,
        dtype: DType = None,
        out: None = None,
    ) -> float: ...
    @overload
    def truncated_normal(
        self,
        low: Values,
        high: Values,
        loc: Values = 0.0,
        scale: Values = 1.0,
        size: Size = None,
        *,
        dtype: _Double = None,
        out: Array | None = None,
    ) -> Array: ...
    @overload
    def truncated_normal(
        self,
        low: Values,
        high: Values,
        loc: Values = 0.0,
        scale: Values = 1.0,
        size: Size = None,
        *,
        dtype: _Single = None,
        out: _Singles | None = None,
    ) -> _Singles: ...
    @overload
    def truncated_normal(
        self,
        low: Values,
        high: Values,
        loc: Values = 0.0,
        scale: Values = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
    ) -> Result: ...
    @overload
    def wald(
        self,
        mean: Number,
        scale: Number,
        size: None = None,
        *,
        dtype: DType = None,
        out: None = None,
    ) -> float: ...
    @overload
    def wald(
        self,
        mean: Values,
        scale: Values,
        size: Size = None,
        *,
        dtype: _Double = None,
        out: Array | None = None,
    ) -> Array: ...
    @overload
    def wald(
        self,
        mean: Values,
        scale: Values,
        size: Size = None,
        *,
        dtype: _Single = None,
        out: _Singles | None = None,
    ) -> _Singles: ...
    @overload
    def wald(
        self,
        mean: Values,
        scale: Values,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
    ) -> Result: ...
    @overload
    def vonmises(
        self, mu: Number, kappa: Number, size: None = None, *, dtype: DType = None, out: None = None
    ) -> float: ...
    @overload
    def vonmises(
        self,
        mu: Values,
        kappa: Values,
        size: Size = None,
        *,
        dtype: _Double = None,
        out: Array | None = None,
    ) -> Array: ...
    @overload
    def vonmises(
        self,
        mu: Values,
        kappa: Values,
        size: Size = None,
        *,
        dtype: _Single = None,
        out: _Singles | None = None,
    ) -> _Singles: ...
    @overload
    def vonmises(
        self, mu: Values, kappa: Values, size: Size = None, *, dtype: DType = None, out: Out = None
    ) -> Result: ...
    @overload
    def noncentral_chisquare(
        self, df: Number, nonc: Number, size: None = None, *, dtype: DType = None, out: None = None
    ) -> float: ...
    @overload
    def noncentral_chisquare(
        self,
        df: Values,
        nonc: Values,
        size: Size = None,
        *,
        dtype: _Double = None,
        out: Array | None = None,
    ) -> Array: ...
    @overload
    def noncentral_chisquare(
        self,
        df: Values,
        nonc: Values,
        size: Size = None,
        *,
        dtype: _Single = None,
        out: _Singles | None = None,
    ) -> _Singles: ...
    @overload
    def noncentral_chisquare(
        self, df: Values, nonc: Values, size: Size = None, *, dtype: DType = None, out: Out = None
    ) -> Result: ...
    @overload
    def noncentral_f(
        self,
        dfnum: Number,
        dfden: Number,
        nonc: Number,
        size: None = None,
        *,
        dtype: DType = None,
        out: None = None,
    ) -> float: ...
    @overload
    def noncentral_f(
        self,
        dfnum: Values,
        dfden: Values,
        nonc: Values,
        size: Size = None,
        *,
        dtype: _Double = None,
        out: Array | None = None,
    ) -> Array: ...
    @overload
    def noncentral_f(
        self,
        dfnum: Values,
        dfden: Values,
        nonc: Values,
        size: Size = None,
        *,
        dtype: _Single = None,
        out: _Singles | None = None,
    ) -> _Singles: ...
    @overload
    def noncentral_f(
        self,
        dfnum: Values,
        dfden: Values,
        nonc: Values,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
    ) -> Result: ...
    @overload
    def multivariate_normal(
        self,
        mean: Values,
        cov: Values,
        size: Size = None,
        check_valid: str = "warn",
        tol: float = 1e-08,
        *,
        method: str = "svd",
        dtype: _Double = None,
        out: Array | None = None,
    ) -> Array: ...
    @overload
    def multivariate_normal(
        self,
        mean: Values,
        cov: Values,
        size: Size = None,
        check_valid: str = "warn",
        tol: float = 1e-08,
        *,
        method: str = "svd",
        dtype: _Single = None,
        out: _Singles | None = None,
    ) -> _Singles: ...
    @overload
    def multivariate_normal(
        self,
        mean: Values,
        cov: Values,
        size: Size = None,
        check_valid: str = "warn",
        tol: float = 1e-08,
        *,
        method: str = "svd",
        dtype: DType = None,
        out: Out = None,
    ) -> Result: ...
    @overload
    def poisson(self, lam: Number = 1.0, size: None = None, *, out: None = None) -> int: ...
    @overload
    def poisson(self, lam: Values = 1.0, size: Size = None, *, out: Out = None) -> _Counts: ...
    @overload
    def binomial(self, n: Number, p: Number, size: None = None, *, out: None = None) -> int: ...
    @overload
    def binomial(self, n: Values, p: Values, size: Size = None, *, out: Out = None) -> _Counts: ...
    @overload
    def negative_binomial(
        self, n: Number, p: Number, size: None = None, *, out: None = None
    ) -> int: ...
    @overload
    def negative_binomial(
        self, n: Values, p: Values, size: Size = None, *, out: Out = None
    ) -> _Counts: ...
    @overload
    def geometric(self, p: Number, size: None = None, *, out: None = None) -> int: ...
    @overload
    def geometric(self, p: Values, size: Size = None, *, out: Out = None) -> _Counts: ...
    @overload
    def hypergeometric(
        self, ngood: Number, nbad: Number, nsample: Number, size: None = None, *, out: None = None
    ) -> int: ...
    @overload
    def hypergeometric(
        self, ngood: Values, nbad: Values, nsample: Values, size: Size = None, *, out: Out = None
    ) -> _Counts: ...
    @overload
    def zipf(self, a: Number, size: None = None, *, out: None = None) -> int: ...
    @overload
    def zipf(self, a: Values, size: Size = None, *, out: Out = None) -> _Counts: ...
    @overload
    def logseries(self, p: Number, size: None = None, *, out: None = None) -> int: ...
    @overload
    def logseries(self, p: Values, size: Size = None, *, out: Out = None) -> _Counts: ...
    def multinomial(
        self, n: Values, pvals: Values, size: Size = None, *, out: Out = None
    ) -> _Counts: ...
    def multivariate_hypergeometric(
        self,
        colors: Values,
        nsample: int,
        size: Size = None,
        method: str = "marginals",
        *,
        out: Out = None,
    ) -> _Counts: ...
    @overload
    def choice(
        self,
        a: int,
        size: None = None,
        replace: bool = True,
        p: Values | None = None,
        axis: int = 0,
        shuffle: bool = True,
        *,
        out: None = None,
    ) -> int: ...
    @overload
    def choice(
        self,
        a: int,
        size: Size = None,
        replace: bool = True,
        p: Values | None = None,
        axis: int = 0,
        shuffle: bool = True,
        *,
        out: Out = None,
    ) -> _Counts: ...
    @overload
    def choice(
        self,
        a: Any,
        size: None = None,
        replace: bool = True,
        p: Values | None = None,
        axis: int = 0,
        shuffle: bool = True,
        *,
        out: None = None,
    ) -> Result: ...
    @overload
    def choice(
        self,
        a: Any,
        size: Size = None,
        replace: bool = True,
        p: Values | None = None,
        axis: int = 0,
        shuffle: bool = True,
        *,
        out: Out = None,
    ) -> NDArray[Any]: ...
    @overload
    def categorical(
        self,
        weights: Values | None = None,
        size: None = None,
        *,
        logits: Values | None = None,
        out: None = None,
    ) -> Result: ...
    @overload
    def categorical(
        self,
        weights: Values | None = None,
        size: Size = None,
        *,
        logits: Values | None = None,
        out: Out = None,
    ) -> _Counts: ...
    def shuffle(self, x: Any, axis: int = 0) -> None: ...
    @overload
    def permutation(self, x: int, axis: int = 0) -> _Counts: ...
    @overload
    def permutation(self, x: Any, axis: int = 0) -> NDArray[Any]: ...
    def bytes(self, length: _Whole) -> builtins.bytes: ...
    def permuted(self, x: Any, *, axis: int | None = None, out: Any = None) -> NDArray[Any]: ...
