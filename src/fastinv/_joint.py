"""Laws of vectors: any marginals under a copula, and the Dirichlet law."""

import math
from abc import abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np

from ._distribution import Distribution
from ._driver.conversion import as_floats, as_shape, frozen
from ._driver.errors import require
from ._driver.evaluate import quantiles
from ._driver.public import Public
from ._driver.quasi import engine_points, is_qmc_engine
from ._driver.random_states import as_rng
from ._driver.rewinding import AllOrNothing
from ._driver.seeds import source_for
from ._families import Normal, StudentT, Uniform
from ._families.dirichlet_rows import draw_dirichlet
from ._kernels.engines.blocks import Side
from ._kernels.float_mode import guard_methods
from ._kernels.laws.gamma_beta import ALPHA_LOG_GAMMA
from ._types import Array, Seed, Size, Values

_VALUES_AT_ONCE = 2**18  # enough for tables to pay, and few enough for small temporaries
_LARGEST_LATENT = 1e303  # sums of such values stay finite
_ROUNDING = 1e-6  # by which a matrix, computed in float32 perhaps, may miss its rules
_LEAST_DF = 0.1  # with fewer, the latent variable of a draw could overflow
_LARGEST_DF = 1e150  # as for StudentT; the copula has long been Gaussian by then
_LARGEST_ALPHA = 1e150  # as for the shape of Gamma


class _VectorLaw(metaclass=Public):
    """An immutable value, whose draws have a last axis."""

    @abstractmethod
    def _arguments(self) -> dict[str, Any]: ...

    @abstractmethod
    def sample(self, size: Size = None, rng: Seed = None) -> Array: ...

    def rvs(self, size: Size = None, random_state: Seed = None) -> Array:
        """Draw as `sample` does. By default the state is the one that `numpy.random.seed` sets.

        Parameters
        ----------
        size : int or tuple of ints, optional
            The shape of the draws, before their last axis.
        random_state : seed, Generator or RandomState, optional

        Examples
        --------
        >>> fi.Dirichlet([1, 2, 3]).rvs(5, random_state=0).shape
        (5, 3)
        """
        return self.sample(size, as_rng(random_state, size))

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"cannot set {name}: a {type(self).__name__} is immutable")

    def __getstate__(self) -> dict[str, Any]:
        return self._arguments()

    def __setstate__(self, state: dict[str, Any]) -> None:
        type(self).__init__(self, **state)

    def __repr__(self) -> str:
        given = (f"{k}={v!r}" for k, v in self._arguments().items() if v is not None)
        return f"{type(self).__name__}({', '.join(given)})"


def _rows(size: Size, parameters: tuple[int, ...]) -> tuple[int, ...]:
    """Return the shape of the draws, without their last axis."""
    rows = parameters if size is None else as_shape(size)
    if np.broadcast_shapes(rows, parameters) != rows:
        raise ValueError(f"parameters of shape {parameters} do not fit a size of {rows}")
    return rows


def _points_of(engine: Any, rows: tuple[int, ...], dimension: int) -> Array:
    require(engine.d == dimension, engine.d, "the engine's dimension", str(dimension))
    return engine_points(engine, rows)


@guard_methods
class Joint(_VectorLaw):
    """The law of a vector with these marginals: independent, or under a Gaussian or t copula.

    Parameters
    ----------
    marginals : sequence of Distribution
        The law of each of the d columns. Their parameters may be arrays, which broadcast.
    correlation : array_like of shape (d, d), optional
        That of the latent normals. It may be singular. By default they are uncorrelated.
    df : float, optional
        The degrees of freedom of a t copula, at least 0.1. It makes extremes come together, even
        with no correlation.

    Notes
    -----
    A draw takes d uniforms. The first gives column 0, the second gives column 1 given column 0,
    and so on (Rosenblatt's transform).

    Examples
    --------
    >>> J = fi.Joint([fi.Gamma(2), fi.Poisson(5)], [[1, 0.7], [0.7, 1]], df=4)
    >>> J.sample(1000, rng=0).shape
    (1000, 2)
    """

    marginals: tuple[Distribution, ...]
    correlation: Array | None
    df: float | None
    shape: tuple[int, ...]  # that the marginals' parameters broadcast to
    _factor: Array | None

    def __init__(
        self,
        marginals: Iterable[Distribution],
        correlation: Values | None = None,
        *,
        df: float | None = None,
    ) -> None:
        marginals = tuple(marginals)
        if not marginals:
            raise ValueError("marginals must not be empty")
        for j, X in enumerate(marginals):
            if not isinstance(X, Distribution):
                raise TypeError(
                    f"marginals[{j}] must be a fastinv distribution, but is {X!r}; "
                    "see fastinv.from_scipy"
                )
            X._kernel  # noqa: B018 - a Categorical of labels refuses this
        factor = None
        if correlation is not None:
            correlation = as_floats(correlation, "correlation", True)
            factor = _triangular_factor(correlation, len(marginals))
        if df is not None:
            df = frozen(df, "df")
            require(np.ndim(df) == 0, np.shape(df) and "an array", "df", "one number")
            require(bool(df >= _LEAST_DF), df, "df", f">= {_LEAST_DF}")
            df = float(df) if df <= _LARGEST_DF else None
        shape = np.broadcast_shapes(*(X.shape for X in marginals))
        vars(self).update(
            marginals=marginals, correlation=correlation, df=df, shape=shape, _factor=factor
        )

    def sample(self, size: Size = None, rng: Seed = None) -> Array:
        """Draw vectors, as float64 of shape (*size, d).

        Parameters
        ----------
        size : int or tuple of ints, optional
            How many. By default it is the shape of the marginals' parameters.
        rng : seed, Generator or scipy.stats.qmc engine, optional
            An engine must have d dimensions. Its coordinate j is input j of `ppf`.

        Examples
        --------
        >>> from scipy.stats import qmc
        >>> fi.Joint([fi.Normal(), fi.Beta(2, 3)]).sample(64, qmc.Sobol(2)).shape
        (64, 2)
        """
        rows, dimension = _rows(size, self.shape), len(self.marginals)
        if is_qmc_engine(rng):
            return self._transform(_points_of(rng, rows, dimension))
        source = source_for(rng)
        with AllOrNothing(source):
            return self._transform(Uniform().sample((*rows, dimension), source))

    def ppf(self, u: Values) -> Array:
        """Turn independent uniforms into vectors of this law.

        Parameters
        ----------
        u : array_like of shape (..., d)
            The uniforms. Column j of the result depends on u[..., : j + 1].

        Examples
        --------
        >>> print(fi.Joint([fi.Uniform(0, 8), fi.Poisson(4)]).ppf([0.25, 0.5]))
        [2. 4.]
        """
        u, dimension = as_floats(u, "u"), len(self.marginals)
        if u.shape[-1:] != (dimension,):
            raise ValueError(f"u must have a last axis of {dimension}, but has shape {u.shape}")
        shape = (*np.broadcast_shapes(u.shape[:-1], self.shape), dimension)
        return self._transform(np.broadcast_to(u, shape).copy())

    def _arguments(self) -> dict[str, Any]:
        return {"marginals": self.marginals, "correlation": self.correlation, "df": self.df}

    def _transform(self, u: Array) -> Array:
        """Replace the uniforms in a C-contiguous array by their vectors."""
        if u.size == 0:
            return u
        kept = u.shape[u.ndim - 1 - len(self.shape) :]  # the axes that parameters lie along
        rows = u.reshape(-1, *kept)
        for part in np.array_split(rows, min(len(rows), 1 + u.size // _VALUES_AT_ONCE)):
            columns = np.ascontiguousarray(np.moveaxis(part, -1, 0))
            with np.errstate(all="ignore"):
                self._to_values(columns)
            part[...] = np.moveaxis(columns, 0, -1)
        return u

    def _to_values(self, columns: Array) -> None:
        if self._factor is None and self.df is None:
            for column, X in zip(columns, self.marginals, strict=True):
                column[...] = X.ppf(column)
            return
        first = self.marginals[0].ppf(columns[0])  # right even where its latent variable overflows
        latent = Normal().ppf(columns) if self.df is None else _spherical_t(columns, self.df)
        if self._factor is not None:
            latent = _correlated(self._factor, latent)
        columns[0] = first
        for column, z, X in zip(columns[1:], latent[1:], self.marginals[1:], strict=True):
            if self.df is None:
                column[...] = X.from_normal(z)
            else:  # the smaller tail keeps its digits
                tail = np.copysign(StudentT(self.df).cdf(-abs(z)), -z)
                column[...] = X._quantiles(tail, Side.SIGNED)


def _correlated(factor: Array, latent: Array) -> Array:
    """Return factor @ latent. An infinity or NaN reaches only the columns that depend on it."""
    if latent.min() > -_LARGEST_LATENT and latent.max() < _LARGEST_LATENT:
        return np.tensordot(factor, latent, 1)
    is_finite = np.isfinite(latent)
    bounded = np.where(is_finite, np.clip(latent, -_LARGEST_LATENT, _LARGEST_LATENT), 0)
    mixed = np.tensordot(factor, bounded, 1)
    for j in reversed(range(len(factor))):  # so that the first input prevails
        depends = np.multiply.outer(factor[:, j] != 0, ~is_finite[j])
        mixed = np.where(depends, np.multiply.outer(factor[:, j], latent[j]), mixed)
    return mixed


def _spherical_t(columns: Array, df: float) -> Array:
    """Return uncorrelated t variables. Given those before it, each is a scaled t with more df."""
    radius: Any = math.sqrt(df)  # the root of df plus the squares so far
    for j, column in enumerate(columns):
        ratio = StudentT(df + j).ppf(column) / math.sqrt(df + j)
        column[...] = np.where(ratio == 0, 0, radius * ratio)  # the radius may be infinite
        # The larger term is the root where a square would overflow.
        growth = np.where(abs(ratio) < 1e150, np.sqrt(1 + ratio * ratio), abs(ratio))
        radius = radius * growth
    return columns


def _triangular_factor(matrix: Array, dimension: int) -> Array:
    """Return a lower triangular L with L @ L.T = matrix, if that is a correlation matrix."""
    if matrix.shape != (dimension, dimension):
        raise ValueError(
            f"correlation must have shape {(dimension, dimension)}, a row and a column for each "
            f"marginal, but has shape {matrix.shape}"
        )
    require(abs(matrix) <= 1 + _ROUNDING, matrix, "correlation", "in [-1, 1]")
    off_diagonal = ~np.eye(dimension, dtype=bool)
    require(off_diagonal | (matrix >= 1 - _ROUNDING), matrix, "correlation", "1 on its diagonal")
    require(abs(matrix - matrix.T) <= _ROUNDING, matrix, "correlation", "symmetric")
    try:
        factor = np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:  # singular, or no correlation matrix
        values, vectors = np.linalg.eigh(matrix)
        require(values[0] >= -_ROUNDING, values[0], "the least eigenvalue of correlation", ">= 0")
        values[values < dimension * np.finfo(float).eps * values[-1]] = 0
        factor = np.linalg.qr((vectors * np.sqrt(values)).T[::-1]).R.T
        factor = np.where(factor.diagonal() < 0, -factor, factor)
    return np.asarray(factor / np.linalg.norm(factor, axis=1, keepdims=True))


@guard_methods
class Dirichlet(_VectorLaw):
    """The Dirichlet law of k shares that add up to 1.

    Parameters
    ----------
    alpha : array_like of shape (..., k)
        The concentrations, >= 0 and not all 0. Each row along the last axis is a law of its own.

    Notes
    -----
    The density is in proportion to the product of x[j]**(alpha[j] - 1). A share whose alpha is 0
    is always 0.

    Examples
    --------
    >>> fi.Dirichlet([[1, 1, 1], [5, 2, 0.5]]).sample((10, 2), rng=0).shape
    (10, 2, 3)
    """

    alpha: Array
    shape: tuple[int, ...]  # of the rows of alpha

    def __init__(self, alpha: Values) -> None:
        alpha = as_floats(alpha, "alpha", True)
        if not (alpha.ndim and alpha.shape[-1]):
            raise ValueError(f"alpha must have a last axis of shares, but has shape {alpha.shape}")
        if not (alpha.min(initial=1) > 0 and alpha.max(initial=1) <= _LARGEST_ALPHA):
            rule = f"in [0, {_LARGEST_ALPHA}]"
            require((alpha >= 0) & (alpha <= _LARGEST_ALPHA), alpha, "alpha", rule)
            totals = alpha.sum(axis=-1)
            require(totals > 0, totals, "the total of alpha", "> 0")
        vars(self).update(alpha=alpha, shape=alpha.shape[:-1])

    def sample(self, size: Size = None, rng: Seed = None) -> Array:
        """Draw shares, of shape (*size, k), by inverting one gamma law for each.

        Parameters
        ----------
        size : int or tuple of ints, optional
            How many vectors. The rows of `alpha` broadcast to it. By default each row gives one.
        rng : seed, Generator or scipy.stats.qmc engine, optional
            An engine must have k dimensions.

        Examples
        --------
        >>> print(fi.Dirichlet([1, 2, 3]).sample(rng=0).sum().round(12))
        1.0
        """
        if not is_qmc_engine(rng):
            return np.asarray(draw_dirichlet(source_for(rng), self.alpha, size, None, None))
        total = self._total[..., 0]
        require(
            total >= 1 / _LARGEST_ALPHA, total, "with an engine, the total of alpha", ">= 1e-150"
        )
        u = _points_of(rng, _rows(size, self.shape), self.alpha.shape[-1])
        logs = quantiles(ALPHA_LOG_GAMMA, u, Side.LOWER, (self.alpha,))
        shares: Array = np.exp(logs - logs.max(axis=-1, keepdims=True))
        shares /= shares.sum(axis=-1, keepdims=True)
        return shares

    def mean(self) -> Array:
        """Return the mean of each share.

        Examples
        --------
        >>> print(fi.Dirichlet([1, 3]).mean())
        [0.25 0.75]
        """
        return self.alpha / self._total

    def var(self) -> Array:
        """Return the variance of each share.

        Examples
        --------
        >>> print(fi.Dirichlet([2, 2]).var())
        [0.05 0.05]
        """
        mean = self.mean()
        # 1 - mean cancels for a share near 1, so the largest gets the sum of the others.
        is_largest = np.arange(mean.shape[-1]) == mean.argmax(axis=-1, keepdims=True)
        rest = np.where(is_largest, np.sum(mean, -1, keepdims=True, where=~is_largest), 1 - mean)
        return mean * rest / (self._total + 1)

    @property
    def _total(self) -> Array:
        return np.asarray(self.alpha.sum(axis=-1, keepdims=True))

    def _arguments(self) -> dict[str, Any]:
        return {"alpha": self.alpha}
