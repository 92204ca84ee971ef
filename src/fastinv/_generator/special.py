"""Generator methods for the Wald, von Mises, non-central and (multivariate) normal laws."""

import math
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._kernels.noncentral import NONCENTRAL_CHI_SQUARE, NONCENTRAL_F
from .._kernels.truncated_normal import TRUNCATED_NORMAL
from .._kernels.von_mises import VON_MISES
from .._kernels.wald import WALD
from .._outputs import check_output, output_dtype
from .._types import Array, DType, Out, Result, Size, Values
from .base import GeneratorBase

# From this many draws with arrays of parameters, numpy's rejection method or a sum of simpler draws
# beats inversion. Outside the ranges those lose digits, overflow or leave the support.
_MANY = 500
_MU, _KAPPA = (-1e3, 1e3), (0, 1e6)
_DF, _NONC = (0.2, 1e15), (0, 1e15)

_PIECE = 8192  # values


class SpecialMethods(GeneratorBase):
    __slots__ = ()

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

    def _combined(self, values: tuple[Any, ...], size: Size) -> Array:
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
        mean, cov = np.asarray(mean), np.asarray(cov)
        if mean.dtype.kind == "c" or cov.dtype.kind == "c":
            raise TypeError("mean and cov must not be complex")
        if mean.ndim != 1 or cov.shape != 2 * mean.shape:
            raise ValueError(
                "mean must be 1 dimensional and cov square, of the same length, "
                f"but their shapes are {mean.shape} and {cov.shape}"
            )
        mean = (mean + 0.0).astype(np.float64)  # the sum refuses text and None
        factor = _covariance_factor(cov.astype(np.float64), check_valid, tol, method)
        kind = output_dtype(False, dtype, out)
        if size is None:
            size = () if out is None else np.shape(out)[: np.ndim(out) - 1]
        shape = (*np.empty(size, dtype=[]).shape, mean.size)
        result = np.empty(shape, kind) if out is None else out
        check_output(result, shape, kind)
        if not result.flags.c_contiguous:
            raise ValueError("Supplied output array must be C-contiguous")
        if result.size:
            self._correlate(result.reshape(-1, mean.size), mean, factor)
        return result

    def _correlate(self, rows: Any, mean: Array, factor: Array) -> None:
        """Fill the rows in pieces that stay in the cache, with no temporary of their size."""
        count = min(len(rows), max(_PIECE // mean.size, 256))
        # Adding a whole matrix of means is several times faster than broadcasting a short row.
        means = mean.reshape(1, -1).repeat(count, axis=0)
        for start in range(0, len(rows), count):
            piece = rows[start : start + count]
            x = self.standard_normal(piece.shape) @ factor
            np.add(x, means[: len(piece)], out=piece)


def _covariance_factor(cov: Array, check_valid: str, tol: float, method: str) -> Array:
    """Return F with F.T @ F = cov: the factor that numpy uses, after the same checks."""
    if method == "cholesky":
        return np.ascontiguousarray(np.linalg.cholesky(cov).T, np.float64)
    if method not in ("svd", "eigh"):
        raise ValueError(f"method must be 'svd', 'eigh' or 'cholesky', but is {method!r}")
    if check_valid not in ("warn", "raise", "ignore"):
        raise ValueError(f"check_valid must be 'warn', 'raise' or 'ignore', but is {check_valid!r}")
    if method == "svd":
        axes, variances, back = np.linalg.svd(cov)
        invalid = not (abs((back.T * variances) @ back - cov) <= tol + tol * abs(cov)).all()
    else:
        variances, axes = np.linalg.eigh(cov)
        invalid = bool((variances < -tol).any())
    if invalid and check_valid != "ignore":
        message = "covariance is not symmetric positive-semidefinite."
        if check_valid == "raise":
            raise ValueError(message)
        warnings.warn(message, RuntimeWarning, stacklevel=1)  # compiled code adds no frames
    return np.ascontiguousarray((axes * np.sqrt(abs(variances))).T)


def _many_and_ordinary(values: tuple[Any, ...], ranges: Any, size: Size, out: Out) -> bool:
    """Whether the draws are many, and the parameters real arrays in range. -0.0 is below 0."""
    arrays = [np.asarray(value) for value in values]
    count = math.prod({array.size for array in arrays})
    if count > 1 and size is not None:
        count = np.empty(size, dtype=[]).size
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
