"""numpy's methods. The build compiles this module, which makes scalar calls cheap."""

from typing import Any

import numpy as np

from .. import _families as laws
from .._driver.conversion import as_readable
from .._driver.rewinding import AllOrNothing
from .._families.dirichlet_rows import draw_dirichlet
from .._kernels.engines.units import UNIT, UNIT_FOR_FLOAT32
from .._kernels.laws.closed_forms import LOGNORMAL, PARETO, POWER, TRIANGULAR, UNIFORM, WEIBULL
from .._kernels.laws.gamma_beta import (
    BETA_OF_ARRAYS,
    BETA_OF_SCALARS,
    CHI_SQUARE,
    FISHER_OF_ARRAYS,
    FISHER_OF_SCALARS,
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
from .._kernels.laws.noncentral_draws import NONCENTRAL_CHI_SQUARE_OF_ARRAYS, NONCENTRAL_F_OF_ARRAYS
from .._kernels.laws.trials import BINOMIAL, NEGATIVE_BINOMIAL, POISSON
from .._kernels.laws.truncated_normal import TRUNCATED_NORMAL
from .._kernels.laws.von_mises import VON_MISES, VON_MISES_OF_ARRAYS
from .._kernels.laws.wald import WALD
from .._types import DType, Out, Result, Size, Values
from .base import NUMPY, GeneratorBase
from .categorical_rows import draw_categorical
from .choice import choose
from .count_vectors import draw_from_urn, draw_multinomial
from .docstrings import draws_from
from .integers import draw_integers
from .normal_vectors import draw_normal_vectors
from .shuffles import can_shuffle, shuffle, shuffle_each

_FLOAT64 = np.float64


class Methods(GeneratorBase):
    __slots__ = ()

    def random(self, size: Size = None, dtype: DType = np.float64, out: Out = None) -> Result:
        """Draw uniformly from [0, 1). The default bit generator never gives 0 either.

        Parameters
        ----------
        size : int or tuple of ints, optional
            The shape of the draws.
        dtype : {numpy.float64, numpy.float32}, optional
        out : ndarray, optional
            A contiguous array to fill.

        Examples
        --------
        >>> fi.default_rng(0).random((2, 3)).shape
        (2, 3)
        """
        source = self._source
        if size is None and out is None and dtype is _FLOAT64:
            return source.uniform()
        if not source.is_own:
            return NUMPY.random(self, size, dtype, out)
        if dtype is _FLOAT64 or np.dtype(dtype) != np.float32:
            return _draw(source, UNIT, size, _FLOAT64 if dtype is None else dtype, out)
        return _draw(source, UNIT_FOR_FLOAT32, size, dtype, out)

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

        Parameters
        ----------
        low, high : int or array_like of ints
            With one bound, draw from 0 up to it.
        size : int or tuple of ints, optional
            The shape of the draws.
        dtype : integer or boolean dtype, optional
        endpoint : bool
            Whether `high` can be drawn.
        out : ndarray, optional
            A contiguous array to fill.

        Examples
        --------
        >>> fi.default_rng(0).integers(1, 6, size=4, endpoint=True).shape
        (4,)
        """
        source = self._source
        if source.is_own:
            return draw_integers(source, low, high, size, dtype, endpoint, out)
        if out is None:
            return NUMPY.integers(self, low, high, size, dtype, endpoint)
        return self._fill(
            out, size, dtype, lambda shape: self.integers(low, high, shape, dtype, endpoint)
        )

    @draws_from(laws.Normal)
    def standard_normal(
        self, size: Size = None, dtype: DType = np.float64, out: Out = None
    ) -> Result:
        """Draw from the normal law with mean 0 and standard deviation 1."""
        return _draw(self._source, NORMAL, size, dtype, out, 0.0, 1.0)

    @draws_from(laws.Exponential)
    def standard_exponential(
        self, size: Size = None, dtype: DType = np.float64, method: str = "zig", out: Out = None
    ) -> Result:
        """Draw from the exponential law with mean 1."""
        return _draw(self._source, EXPONENTIAL, size, dtype, out, 1.0)

    @draws_from(laws.Cauchy)
    def standard_cauchy(self, size: Size = None, *, dtype: DType = None, out: Out = None) -> Result:
        """Draw from the Cauchy law with median 0 and scale 1."""
        return _draw(self._source, CAUCHY, size, dtype, out, 0.0, 1.0)

    @draws_from(laws.Uniform, "-1, 3")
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
        return _draw(self._source, UNIFORM, size, dtype, out, low, high)

    @draws_from(laws.Normal, "1, 2")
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
        return _draw(self._source, NORMAL, size, dtype, out, loc, scale)

    @draws_from(laws.LogNormal, "0, 0.5")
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
        return _draw(self._source, LOGNORMAL, size, dtype, out, mean, sigma)

    @draws_from(laws.Exponential, "2")
    def exponential(
        self, scale: Values = 1.0, size: Size = None, *, dtype: DType = None, out: Out = None
    ) -> Result:
        """Draw from the exponential law with mean `scale`."""
        return _draw(self._source, EXPONENTIAL, size, dtype, out, scale)

    @draws_from(laws.Logistic, "1, 2")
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
        return _draw(self._source, LOGISTIC, size, dtype, out, loc, scale)

    @draws_from(laws.Laplace, "1, 2")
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
        return _draw(self._source, LAPLACE, size, dtype, out, loc, scale)

    @draws_from(laws.Gumbel, "1, 2")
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
        return _draw(self._source, GUMBEL, size, dtype, out, loc, scale)

    @draws_from(laws.Rayleigh, "2")
    def rayleigh(
        self, scale: Values = 1.0, size: Size = None, *, dtype: DType = None, out: Out = None
    ) -> Result:
        """Draw from the Rayleigh law with mode `scale`."""
        return _draw(self._source, RAYLEIGH, size, dtype, out, scale)

    @draws_from(laws.Weibull, "1.5")
    def weibull(
        self, a: Values, size: Size = None, *, dtype: DType = None, out: Out = None
    ) -> Result:
        """Draw from the Weibull law with shape `a` and scale 1."""
        return _draw(self._source, WEIBULL, size, dtype, out, a)

    @draws_from(laws.Pareto, "3")
    def pareto(
        self, a: Values, size: Size = None, *, dtype: DType = None, out: Out = None
    ) -> Result:
        """Draw from the Lomax (Pareto II) law with shape `a`."""
        return _draw(self._source, PARETO, size, dtype, out, a)

    @draws_from(laws.Power, "2")
    def power(
        self, a: Values, size: Size = None, *, dtype: DType = None, out: Out = None
    ) -> Result:
        """Draw from the law with CDF x**a on [0, 1]."""
        return _draw(self._source, POWER, size, dtype, out, a)

    @draws_from(laws.Triangular, "0, 1, 3")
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
        return _draw(self._source, TRIANGULAR, size, dtype, out, left, mode, right)

    @draws_from(laws.Gamma, "2.5")
    def standard_gamma(
        self, shape: Values, size: Size = None, dtype: DType = np.float64, out: Out = None
    ) -> Result:
        """Draw from the gamma law with scale 1."""
        return _draw(self._source, GAMMA, size, dtype, out, shape, 1.0)

    @draws_from(laws.Gamma, "[1, 2, 3], 2")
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
        return _draw(self._source, GAMMA, size, dtype, out, shape, scale)

    @draws_from(laws.ChiSquare, "3")
    def chisquare(
        self, df: Values, size: Size = None, *, dtype: DType = None, out: Out = None
    ) -> Result:
        """Draw from the chi-square law with `df` degrees of freedom."""
        return _draw(self._source, CHI_SQUARE, size, dtype, out, df)

    @draws_from(laws.StudentT, "4")
    def standard_t(
        self, df: Values, size: Size = None, *, dtype: DType = None, out: Out = None
    ) -> Result:
        """Draw from Student's t law with `df` degrees of freedom."""
        return _draw(self._source, STUDENT, size, dtype, out, df)

    @draws_from(laws.Beta, "2, 5")
    def beta(
        self, a: Values, b: Values, size: Size = None, *, dtype: DType = None, out: Out = None
    ) -> Result:
        """Draw from the beta law. With an array of parameters, each draw inverts two gamma laws."""
        kernel = BETA_OF_SCALARS if _are_scalars(a, b) else BETA_OF_ARRAYS
        return _draw(self._source, kernel, size, dtype, out, a, b)

    @draws_from(laws.F, "5, 12")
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
        kernel = FISHER_OF_SCALARS if _are_scalars(dfnum, dfden) else FISHER_OF_ARRAYS
        return _draw(self._source, kernel, size, dtype, out, dfnum, dfden)

    def dirichlet(
        self, alpha: Any, size: Size = None, *, dtype: DType = None, out: Out = None
    ) -> Result:
        """Draw from the Dirichlet law, along a last axis, by inverting one gamma law a weight.

        Parameters
        ----------
        alpha : array_like
            One concentration >= 0 for each component. `fastinv.Dirichlet` takes a law in each row.
        size : int or tuple of ints, optional
            The shape of the draws, before their last axis.
        dtype : {numpy.float64, numpy.float32}, optional
        out : ndarray, optional
            A contiguous array to fill.

        Examples
        --------
        >>> fi.default_rng(0).dirichlet([1, 2, 3], size=5).shape
        (5, 3)
        """
        len(alpha)  # numpy's TypeError for a number
        alpha = np.ascontiguousarray(as_readable(alpha, False), _FLOAT64)
        if alpha.ndim != 1:
            raise ValueError(f"alpha must have one dimension, but has shape {alpha.shape}")
        return draw_dirichlet(self._source, alpha, size, dtype, out)

    @draws_from(laws.TruncatedNormal, "-1, 2")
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
        return _draw(self._source, TRUNCATED_NORMAL, size, dtype, out, low, high, loc, scale)

    @draws_from(laws.Wald, "1, 3")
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
        return _draw(self._source, WALD, size, dtype, out, mean, scale)

    @draws_from(laws.VonMises, "0, 4")
    def vonmises(
        self, mu: Values, kappa: Values, size: Size = None, *, dtype: DType = None, out: Out = None
    ) -> Result:
        """Draw angles in [-pi, pi] from the von Mises law with mode `mu`.

        With an array of parameters, each draw is `mu` plus an inversion at mode 0, wrapped.
        """
        kernel = VON_MISES if _are_scalars(mu, kappa) else VON_MISES_OF_ARRAYS
        return _draw(self._source, kernel, size, dtype, out, mu, kappa)

    @draws_from(laws.NoncentralChiSquare, "3, 2")
    def noncentral_chisquare(
        self, df: Values, nonc: Values, size: Size = None, *, dtype: DType = None, out: Out = None
    ) -> Result:
        """Draw from the non-central chi-square law. With arrays, each draw inverts two laws."""
        kernel = (
            NONCENTRAL_CHI_SQUARE if _are_scalars(df, nonc) else NONCENTRAL_CHI_SQUARE_OF_ARRAYS
        )
        return _draw(self._source, kernel, size, dtype, out, df, nonc)

    @draws_from(laws.NoncentralF, "5, 12, 2")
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
        """Draw from the non-central F law. With arrays, each draw inverts three laws."""
        kernel = NONCENTRAL_F if _are_scalars(dfnum, dfden, nonc) else NONCENTRAL_F_OF_ARRAYS
        return _draw(self._source, kernel, size, dtype, out, dfnum, dfden, nonc)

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
        """Draw vectors from the normal law with this mean and covariance matrix.

        Parameters
        ----------
        mean : array_like, of shape (d,)
        cov : array_like, of shape (d, d)
            Symmetric and positive-semidefinite.
        size : int or tuple of ints, optional
            The shape of the draws, before their last axis.
        check_valid : {"warn", "raise", "ignore"}
            What to do if `cov` is not, to within `tol`.
        tol : float
        method : {"svd", "eigh", "cholesky"}
            How `cov` is factored. The last is quickest, but refuses a singular one.
        dtype : {numpy.float64, numpy.float32}, optional
        out : ndarray, optional
            A contiguous array to fill.

        Examples
        --------
        >>> fi.default_rng(0).multivariate_normal([0, 1], [[2, 1], [1, 1]], size=5).shape
        (5, 2)
        """
        return draw_normal_vectors(
            self._source, mean, cov, size, check_valid, tol, method, dtype, out
        )

    @draws_from(laws.Poisson, "[1, 10, 100]")
    def poisson(self, lam: Values = 1.0, size: Size = None, *, out: Out = None) -> Result:
        """Draw from the Poisson law with mean `lam`."""
        return _draw(self._source, POISSON, size, None, out, lam)

    @draws_from(laws.Binomial, "10, 0.3")
    def binomial(self, n: Values, p: Values, size: Size = None, *, out: Out = None) -> Result:
        """Draw the number of successes in `n` trials of probability `p`."""
        return _draw(self._source, BINOMIAL, size, None, out, n, p)

    @draws_from(laws.NegativeBinomial, "5, 0.4")
    def negative_binomial(
        self, n: Values, p: Values, size: Size = None, *, out: Out = None
    ) -> Result:
        """Draw the number of failures before `n` successes of probability `p`."""
        return _draw(self._source, NEGATIVE_BINOMIAL, size, None, out, n, p)

    @draws_from(laws.Geometric, "0.2")
    def geometric(self, p: Values, size: Size = None, *, out: Out = None) -> Result:
        """Draw the number of trials up to the first success, or 2**63 - 1 if that is less."""
        return _draw(self._source, SATURATING_GEOMETRIC, size, None, out, p)

    @draws_from(laws.Hypergeometric, "30, 50, 10")
    def hypergeometric(
        self, ngood: Values, nbad: Values, nsample: Values, size: Size = None, *, out: Out = None
    ) -> Result:
        """Draw the number of good items among `nsample` taken without replacement."""
        return _draw(self._source, HYPERGEOMETRIC, size, None, out, ngood, nbad, nsample)

    @draws_from(laws.Zipf, "2")
    def zipf(self, a: Values, size: Size = None, *, out: Out = None) -> Result:
        """Draw k with probability in proportion to k**-a, for 1 <= k < 2**63."""
        return _draw(self._source, ZIPF, size, None, out, a)

    @draws_from(laws.LogSeries, "0.7")
    def logseries(self, p: Values, size: Size = None, *, out: Out = None) -> Result:
        """Draw k >= 1 with probability in proportion to p**k / k."""
        return _draw(self._source, LOG_SERIES, size, None, out, p)

    def multinomial(
        self, n: Values, pvals: Values, size: Size = None, *, out: Out = None
    ) -> Result:
        """Draw how many of `n` trials fall in each category. The last takes what `pvals` leave.

        Parameters
        ----------
        n : int or array_like of ints
        pvals : array_like
            Probabilities along the last axis. The other axes broadcast with `n` and `size`.
        size : int or tuple of ints, optional
            The shape of the draws, before their last axis.
        out : ndarray, optional
            A contiguous array to fill.

        Examples
        --------
        >>> fi.default_rng(0).multinomial(10, [0.2, 0.3, 0.5], size=2).sum(axis=-1)
        array([10, 10])
        """
        return draw_multinomial(self._source, n, pvals, size, out)

    def multivariate_hypergeometric(
        self,
        colors: Values,
        nsample: int,
        size: Size = None,
        method: str = "marginals",
        *,
        out: Out = None,
    ) -> Result:
        """Draw how many items of each color are among `nsample` taken without replacement.

        Parameters
        ----------
        colors : sequence of ints
            The number of items of each color.
        nsample : int
        size : int or tuple of ints, optional
            The shape of the draws, before their last axis.
        method : {"marginals", "count"}
            Only "count" takes 10**9 items or more, for which it uses numpy's algorithm.
        out : ndarray, optional
            A contiguous array to fill.

        Examples
        --------
        >>> fi.default_rng(0).multivariate_hypergeometric([5, 10, 20], 6, size=2).sum(axis=-1)
        array([6, 6])
        """
        return draw_from_urn(self._source, colors, nsample, size, method, out)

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

        Parameters
        ----------
        a : int or array_like
        size : int or tuple of ints, optional
            The shape of the draws.
        replace : bool
            If False, each draw is in proportion to the probabilities still left.
        p : array_like, optional
            One probability for each item, which must sum to 1. By default they are equal.
        axis : int
        shuffle : bool
            False allows an unweighted sample without replacement to come in any order.
        out : ndarray, optional
            A contiguous array to fill.

        Examples
        --------
        >>> fi.default_rng(0).choice(["a", "b", "c"], size=2, p=[0, 1, 0]).tolist()
        ['b', 'b']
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

        Parameters
        ----------
        weights : array_like, optional
            Finite and >= 0. They need not sum to 1.
        size : int or tuple of ints, optional
            The shape of the draws.
        logits : array_like, optional
            In place of `weights`, their logarithms: finite or -inf.
        out : ndarray, optional
            A contiguous array to fill.

        Examples
        --------
        >>> fi.default_rng(0).categorical([[0, 3], [5, 0]])
        array([1, 0])
        """
        return draw_categorical(self._source, weights, logits, size, out)

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Reorder a mutable sequence, or the slices of an array along `axis`, in place.

        Parameters
        ----------
        x : ndarray or mutable sequence
        axis : int
            Only an array can have another than 0.

        Examples
        --------
        >>> deck = list(range(52))
        >>> fi.default_rng(0).shuffle(deck)
        """
        if shuffle(self._source, x, axis):
            return
        if not isinstance(x, np.ndarray) and axis == 0 and len(x) > 1:
            x[1] = x[1]  # numpy would draw before it finds that x cannot change
        with AllOrNothing(self._source):
            NUMPY.shuffle(self, x, axis)

    def permutation(self, x: Any, axis: int = 0) -> Result:
        """Return a shuffled copy of `x` along `axis`, or of range(x).

        Parameters
        ----------
        x : int or array_like
        axis : int

        Examples
        --------
        >>> sorted(fi.default_rng(0).permutation(3).tolist())
        [0, 1, 2]
        """
        if type(x) is int:
            return NUMPY.permutation(self, x, axis)
        with AllOrNothing(self._source):
            return NUMPY.permutation(self, x, axis)

    def bytes(self, length: Any) -> Result:
        """Return `length` random bytes, four from each word.

        Parameters
        ----------
        length : int

        Examples
        --------
        >>> len(fi.default_rng(0).bytes(10))
        10
        """
        with AllOrNothing(self._source):
            return NUMPY.bytes(self, length)

    def permuted(self, x: Any, *, axis: int | None = None, out: Any = None) -> Result:
        """Shuffle each line along `axis` on its own, or all elements if `axis` is None.

        Parameters
        ----------
        x : array_like
        axis : int, optional
        out : ndarray, optional
            An array of the shape of `x` to fill, which may be `x`. By default the result is new.

        Examples
        --------
        >>> fi.default_rng(0).permuted([[1, 2], [3, 4]], axis=1).sum(axis=1)
        array([3, 7])
        """
        if out is None and axis is not None and self._source.is_own:
            out = x = np.asarray(x).copy("K")
        if out is not x or not can_shuffle(self._source, x, axis):
            with AllOrNothing(self._source):
                return NUMPY.permuted(self, x, axis=axis, out=out)
        shuffle_each(self._source, x, axis)
        return x


def _draw(
    source: Any,
    kernel: Any,
    size: Any,
    dtype: Any,
    out: Any,
    a: Any = None,
    b: Any = None,
    c: Any = None,
    d: Any = None,
) -> Any:
    """methods.pxd gives the types, which make this a call in C."""
    return source.draw(kernel, size, dtype, out, a, b, c, d)


def _are_scalars(a: Any, b: Any, c: Any = 0.0) -> bool:
    """An array of one item is not, so that each part of a split call reads its words alike."""
    if isinstance(a, (float, int)) and isinstance(b, (float, int)) and isinstance(c, (float, int)):
        return True
    return _is_scalar(a) and _is_scalar(b) and _is_scalar(c)


def _is_scalar(value: Any) -> bool:
    if isinstance(value, (float, int)):
        return True
    if isinstance(value, (list, tuple)):
        return False
    return not (value.ndim if hasattr(value, "ndim") else np.ndim(value))
