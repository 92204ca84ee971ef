"""numpy's methods. The build compiles this module, which makes scalar calls cheap."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._driver.conversion import as_readable, as_shape
from .._driver.outputs import output_dtype
from .._families.dirichlet_rows import draw_dirichlet
from .._kernels.engines.units import UNIT, UNIT_FOR_FLOAT32
from .._kernels.laws.closed_forms import LOGNORMAL, PARETO, POWER, TRIANGULAR, UNIFORM, WEIBULL
from .._kernels.laws.gamma_beta import (
    BETA_DRAWS,
    CHI_SQUARE,
    FISHER_DRAWS,
    GAMMA,
    STUDENT,
)
from .._kernels.laws.hypergeometric import HYPERGEOMETRIC
from .._kernels.laws.location_scale import (
    CAUCHY,
    EXPONENTIAL,
    GUMBEL,
    LAPLACE,
    LOGISTIC,
    NORMAL,
    RAYLEIGH,
)
from .._kernels.laws.long_tails import LOG_SERIES, SATURATING_GEOMETRIC, ZIPF
from .._kernels.laws.noncentral import NONCENTRAL_CHI_SQUARE, NONCENTRAL_F
from .._kernels.laws.trials import BINOMIAL, NEGATIVE_BINOMIAL, POISSON
from .._kernels.laws.truncated_normal import TRUNCATED_NORMAL
from .._kernels.laws.von_mises import VON_MISES
from .._kernels.laws.wald import WALD
from .._types import Array, DType, Out, Result, Size, Values
from . import count_vectors as _count_vectors
from .base import NUMPY, GeneratorBase
from .categorical_rows import draw_categorical
from .choice import choose
from .count_vectors import LEAST_COUNTS, numpy_hypergeometric, numpy_multinomial
from .integers import draw_integers
from .normal_vectors import draw_normal_vectors
from .shuffles import can_shuffle, shuffle, shuffle_each

_FLOAT64 = np.float64

# From this many draws with arrays of parameters, numpy's rejection method or a sum of simpler draws
# beats inversion. Outside the ranges those lose digits, overflow or leave the support.
_MANY = 500
_MU, _KAPPA = (-1e3, 1e3), (0, 1e6)
_DF, _NONC = (0.2, 1e15), (0, 1e15)


class Methods(GeneratorBase):
    __slots__ = ()

    def random(self, size: Size = None, dtype: DType = np.float64, out: Out = None) -> Result:
        """Draw uniformly from [0, 1). The default bit generator never gives 0 either."""
        source = self._source
        if size is None and out is None and dtype is _FLOAT64:
            return source.uniform()
        if not source.is_own:
            return NUMPY.random(self, size, dtype, out)
        if dtype is _FLOAT64 or np.dtype(dtype) != np.float32:
            return source.draw(UNIT, size, _FLOAT64 if dtype is None else dtype, out)
        return source.draw(UNIT_FOR_FLOAT32, size, dtype, out)

    def integers(
        self,
        low: Any,
        high: Any = None,
        size: Size = None,
        dtype: Any = np.int64,
        endpoint: bool = False,
        *,
        out: Out = None,
    ) -> Result:
        """Draw integers from `low` up to `high`, which counts only if `endpoint`.

        With one bound, draw from 0 up to it.
        """
        source = self._source
        if source.is_own:
            return draw_integers(source, low, high, size, dtype, endpoint, out)
        if out is None:
            return NUMPY.integers(self, low, high, size, dtype, endpoint)
        return self._fill(
            out, size, dtype, lambda shape: self.integers(low, high, shape, dtype, endpoint)
        )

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

    def standard_gamma(
        self, shape: Values, size: Size = None, dtype: DType = np.float64, out: Out = None
    ) -> Result:
        """Draw from the gamma law with scale 1."""
        return self._source.draw(GAMMA, size, dtype, out, shape, 1.0)

    def gamma(
        self,
        shape: Values,
        scale: Values = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
    ) -> Result:
        """Draw from the gamma law with mean `shape * scale`."""
        return self._source.draw(GAMMA, size, dtype, out, shape, scale)

    def chisquare(
        self, df: Values, size: Size = None, *, dtype: DType = None, out: Out = None
    ) -> Result:
        """Draw from the chi-square law with `df` degrees of freedom."""
        return self._source.draw(CHI_SQUARE, size, dtype, out, df)

    def standard_t(
        self, df: Values, size: Size = None, *, dtype: DType = None, out: Out = None
    ) -> Result:
        """Draw from Student's t law with `df` degrees of freedom."""
        return self._source.draw(STUDENT, size, dtype, out, df)

    def beta(
        self, a: Values, b: Values, size: Size = None, *, dtype: DType = None, out: Out = None
    ) -> Result:
        """Draw from the beta law. With an array of parameters, each draw inverts two gamma laws."""
        return self._source.draw(BETA_DRAWS, size, dtype, out, a, b)

    def f(
        self,
        dfnum: Values,
        dfden: Values,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
    ) -> Result:
        """Draw from the F law. With an array of parameters, each draw inverts two gamma laws."""
        return self._source.draw(FISHER_DRAWS, size, dtype, out, dfnum, dfden)

    def dirichlet(
        self, alpha: Any, size: Size = None, *, dtype: DType = None, out: Out = None
    ) -> Result:
        """Draw from the Dirichlet law, along a last axis, by inverting one gamma law a weight."""
        len(alpha)  # numpy's TypeError for a number
        alpha = np.ascontiguousarray(as_readable(alpha, False), _FLOAT64)
        if alpha.ndim != 1:
            raise ValueError(f"alpha must have one dimension, but has shape {alpha.shape}")
        return draw_dirichlet(self._source, alpha, size, dtype, out)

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
    ) -> Result:
        """Draw from Normal(loc, scale) conditioned on [low, high]. The bounds are in units of x."""
        values = low, high, loc, scale
        return self._source.sample(TRUNCATED_NORMAL, values, size, dtype, out, check=True)

    def wald(
        self,
        mean: Values,
        scale: Values,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
    ) -> Result:
        """Draw from the Wald (inverse Gaussian) law."""
        return self._source.draw(WALD, size, dtype, out, mean, scale)

    def vonmises(
        self, mu: Values, kappa: Values, size: Size = None, *, dtype: DType = None, out: Out = None
    ) -> Result:
        """Draw angles in [-pi, pi] from the von Mises law with mode `mu`."""
        if _are_numbers(mu, kappa) or not _many_and_ordinary((mu, kappa), (_MU, _KAPPA), size, out):
            return self._source.draw(VON_MISES, size, dtype, out, mu, kappa)
        return self._deliver(
            partial(np.random.Generator.vonmises, self, mu, kappa), size, dtype, out
        )

    def noncentral_chisquare(
        self, df: Values, nonc: Values, size: Size = None, *, dtype: DType = None, out: Out = None
    ) -> Result:
        """Draw from the non-central chi-square law."""
        if _are_numbers(df, nonc) or not _many_and_ordinary((df, nonc), (_DF, _NONC), size, out):
            return self._source.draw(NONCENTRAL_CHI_SQUARE, size, dtype, out, df, nonc)
        return self._deliver(partial(self._combined, (df, nonc)), size, dtype, out)

    def noncentral_f(
        self,
        dfnum: Values,
        dfden: Values,
        nonc: Values,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
    ) -> Result:
        """Draw from the non-central F law."""
        values, ranges = (dfnum, dfden, nonc), (_DF, _DF, _NONC)
        if _are_numbers(dfnum, dfden, nonc) or not _many_and_ordinary(values, ranges, size, out):
            return self._source.draw(NONCENTRAL_F, size, dtype, out, dfnum, dfden, nonc)
        return self._deliver(partial(self._combined, values), size, dtype, out)

    def _deliver(self, draw: Callable[[Any], Any], size: Size, dtype: DType, out: Out) -> Result:
        """Give `dtype` and `out` to a function that returns float64 draws of a size."""
        kind = output_dtype(False, dtype, out)
        if out is None and kind == np.float64:
            return draw(size)
        with np.errstate(over="ignore"):  # past the range of float32, a draw is infinite
            return draw(size).astype(kind) if out is None else self._fill(out, size, kind, draw)

    def _combined(self, values: tuple[Any, ...], size: Size) -> Result:
        """Draw a non-central chi-square, or given `dfden` too an F, from simpler laws."""
        arrays = [np.asarray(value, np.float64) for value in values]
        # The first draw has the parameters' whole shape, so it refuses a size that does not fit.
        df, *dfden, nonc = np.broadcast_arrays(*arrays)
        x: Array
        if arrays[0].min() > 1:
            x = self.normal(np.sqrt(nonc), 1.0, size)
            x *= x
            x += self.chisquare(arrays[0] - 1, x.shape)
        else:
            x = self.chisquare(df + 2 * self.poisson(nonc / 2, size))
        if dfden:
            x *= dfden[0]
            x /= df
            x /= self.chisquare(arrays[1], x.shape)
        return x

    def multivariate_normal(
        self,
        mean: Values,
        cov: Values,
        size: Size = None,
        check_valid: str = "warn",
        tol: float = 1e-8,
        *,
        method: str = "svd",
        dtype: DType = None,
        out: Out = None,
    ) -> Result:
        """Draw vectors from the normal law with this mean and covariance matrix."""
        return draw_normal_vectors(
            self._source, mean, cov, size, check_valid, tol, method, dtype, out
        )

    def poisson(self, lam: Values = 1.0, size: Size = None, *, out: Out = None) -> Result:
        """Draw from the Poisson law with mean `lam`."""
        return self._source.draw(POISSON, size, None, out, lam)

    def binomial(self, n: Values, p: Values, size: Size = None, *, out: Out = None) -> Result:
        """Draw the number of successes in `n` trials of probability `p`."""
        return self._source.draw(BINOMIAL, size, None, out, n, p)

    def negative_binomial(
        self, n: Values, p: Values, size: Size = None, *, out: Out = None
    ) -> Result:
        """Draw the number of failures before `n` successes of probability `p`."""
        return self._source.draw(NEGATIVE_BINOMIAL, size, None, out, n, p)

    def geometric(self, p: Values, size: Size = None, *, out: Out = None) -> Result:
        """Draw the number of trials up to the first success, or 2**63 - 1 if that is less."""
        return self._source.draw(SATURATING_GEOMETRIC, size, None, out, p)

    def hypergeometric(
        self, ngood: Values, nbad: Values, nsample: Values, size: Size = None, *, out: Out = None
    ) -> Result:
        """Draw the number of good items among `nsample` taken without replacement."""
        return self._source.draw(HYPERGEOMETRIC, size, None, out, ngood, nbad, nsample)

    def zipf(self, a: Values, size: Size = None, *, out: Out = None) -> Result:
        """Draw k with probability in proportion to k**-a, for 1 <= k < 2**63."""
        return self._source.draw(ZIPF, size, None, out, a)

    def logseries(self, p: Values, size: Size = None, *, out: Out = None) -> Result:
        """Draw k >= 1 with probability in proportion to p**k / k."""
        return self._source.draw(LOG_SERIES, size, None, out, p)

    def multinomial(
        self, n: Values, pvals: Values, size: Size = None, *, out: Out = None
    ) -> Result:
        """Draw how many of `n` trials fall in each category. The last takes what `pvals` leave."""
        if out is None and type(n) is int and _is_small(size, pvals):
            return numpy_multinomial(self, n, pvals, size)
        return _count_vectors.multinomial(self, self._source, n, pvals, size, out)

    def multivariate_hypergeometric(
        self,
        colors: Values,
        nsample: int,
        size: Size = None,
        method: str = "marginals",
        *,
        out: Out = None,
    ) -> Result:
        """Draw how many items of each color are among `nsample` taken without replacement."""
        if out is None and _is_small(size, colors):
            return numpy_hypergeometric(self, colors, nsample, size, method)
        return _count_vectors.hypergeometric(self, self._source, colors, nsample, size, method, out)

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
    ) -> Result:
        """Draw from the slices of `a` along `axis`, or from range(a), with probabilities `p`.

        `p` must sum to 1. Without replacement, each draw is in proportion to the probabilities
        still left; `shuffle=False` allows an unweighted sample to come in any order.
        """
        return choose(self, a, size, replace, p, axis, shuffle, out)

    def categorical(
        self,
        weights: Values | None = None,
        size: Size = None,
        *,
        logits: Values | None = None,
        out: Out = None,
    ) -> Result:
        """Draw indices in proportion to `weights` or to exp(`logits`), along their last axis.

        The other axes broadcast with `size`, so a 2-D array gives one draw a row.
        """
        return draw_categorical(self._source, weights, logits, size, out)

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Reorder a mutable sequence, or the slices of an array along `axis`, in place."""
        if shuffle(self._source, x, axis):
            return
        if not isinstance(x, np.ndarray) and axis == 0 and len(x) > 1:
            x[1] = x[1]  # numpy would draw before it finds that x cannot change
        NUMPY.shuffle(self, x, axis)

    def permuted(self, x: Any, *, axis: int | None = None, out: Any = None) -> Result:
        """Shuffle each line along `axis` on its own, or all elements if `axis` is None."""
        if out is None and axis is not None and self._source.is_own:
            out = x = np.asarray(x).copy("K")
        if out is not x or not can_shuffle(self._source, x, axis):
            return NUMPY.permuted(self, x, axis=axis, out=out)
        shuffle_each(self._source, x, axis)
        return x


def _many_and_ordinary(values: tuple[Any, ...], ranges: Any, size: Size, out: Out) -> bool:
    """Whether the draws are many, and the parameters real arrays in range. -0.0 is below 0."""
    arrays = [np.asarray(value) for value in values]
    count = math.prod({array.size for array in arrays})
    if count > 1 and size is not None:
        count = math.prod(as_shape(size))
    elif count > 1 and out is not None:
        count = np.size(out)
    return count >= _MANY and all(
        array.dtype.kind in "iuf"
        and array.dtype.itemsize <= 8
        and low <= float(array.min())
        and float(array.max()) <= high
        and not (low == 0 and np.signbit(array).any())
        for array, (low, high) in zip(arrays, ranges, strict=True)
    )


def _are_numbers(a: Any, b: Any, c: Any = 0.0) -> bool:
    return (
        isinstance(a, (float, int)) and isinstance(b, (float, int)) and isinstance(c, (float, int))
    )


def _is_small(size: Any, weights: Any) -> bool:
    """A quick look, which spares the commonest small calls any conversion."""
    if not (size is None or type(size) is int):
        return False
    if type(weights) is np.ndarray:
        return bool(weights.size * (size or 1) < LEAST_COUNTS)
    if type(weights) not in (list, tuple) or not weights or not np.isscalar(weights[0]):
        return False
    return len(weights) * (size or 1) < LEAST_COUNTS
