"""Generator methods for the Wald, von Mises, non-central and (multivariate) normal laws."""

import math
from typing import Any

import numpy as np

from .._kernels.kernel import Kernel
from .._kernels.noncentral import NONCENTRAL_CHI_SQUARE, NONCENTRAL_F
from .._kernels.truncated_normal import TRUNCATED_NORMAL
from .._kernels.von_mises import VON_MISES
from .._kernels.wald import WALD
from .._outputs import check_output, output_dtype
from .._types import Array, DType, Out, Result, Size, Values
from .base import GeneratorBase

# Below this many parameter sets, solving for each costs less than combining several draws.
_LEAST_TO_COMBINE = 100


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
        return self._source.draw(VON_MISES, size, dtype, out, mu, kappa)

    def noncentral_chisquare(
        self, df: Values, nonc: Values, size: Size = None, *, dtype: DType = None, out: Out = None
    ) -> Result:
        """Draw from the non-central chi-square law."""
        if isinstance(df, (float, int)) and isinstance(nonc, (float, int)):
            return self._source.draw(NONCENTRAL_CHI_SQUARE, size, dtype, out, df, nonc)
        return self._noncentral(NONCENTRAL_CHI_SQUARE, size, dtype, out, (df, nonc))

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
        if (
            isinstance(dfnum, (float, int))
            and isinstance(dfden, (float, int))
            and isinstance(nonc, (float, int))
        ):
            return self._source.draw(NONCENTRAL_F, size, dtype, out, dfnum, dfden, nonc)
        return self._noncentral(NONCENTRAL_F, size, dtype, out, (dfnum, dfden, nonc))

    def _noncentral(
        self, kernel: Kernel, size: Size, dtype: DType, out: Out, values: tuple[Any, ...]
    ) -> Result:
        """Combine simpler draws if the parameters are many and ordinary, and else invert."""
        arrays = [np.asarray(value) for value in values]
        if not _can_combine(arrays):
            return self._source.draw(kernel, size, dtype, out, *values)
        kind = output_dtype(False, dtype, out)
        if out is not None:
            check_output(out, size, kind)
            size = out.shape
        # Every first draw has the parameters' whole shape, so it refuses a size that does not fit.
        df, *dfden, nonc = np.broadcast_arrays(*(a.astype(np.float64, copy=False) for a in arrays))
        if arrays[0].min() > 1:
            x = self.normal(np.sqrt(nonc), 1.0, size)
            x *= x
            x += self.chisquare(arrays[0] - np.float64(1), x.shape)
        else:
            x = self.chisquare(df + 2 * self.poisson(nonc / 2, size))
        if dfden:
            x *= dfden[0]
            x /= df
            x /= self.chisquare(arrays[1], x.shape)
        return _delivered(x, kind, out)

    def multivariate_normal(
        self,
        mean: Values,
        cov: Values,
        size: Size = None,
        check_valid: Any = "warn",
        tol: float = 1e-8,
        *,
        method: Any = "svd",
        dtype: DType = None,
        out: Out = None,
    ) -> Result:
        """Draw vectors from the normal law with this mean and covariance matrix."""
        kind = output_dtype(False, dtype, out)
        if out is not None:
            if size is None:
                size = np.shape(out)[: np.ndim(out) - 1]
            check_output(out, (*np.empty(size, dtype=[]).shape, *np.shape(mean)), kind)
        draw: Any = super().multivariate_normal  # it takes its normals from our standard_normal
        return _delivered(draw(mean, cov, size, check_valid, tol, method=method), kind, out)


def _can_combine(arrays: list[Any]) -> bool:
    """Whether the parameters are many, valid, and such that no partial result leaves its range."""
    *degrees, nonc = arrays
    return (
        math.prod({a.size for a in arrays}) >= _LEAST_TO_COMBINE
        and all(a.dtype.kind in "iuf" and a.dtype.itemsize <= 8 for a in arrays)
        and all(a.min() >= 0.2 and float(a.max()) < 1e15 for a in degrees)
        and float(nonc.max()) < 1e15
        and not np.signbit(nonc).any()
    )


def _delivered(x: Array, kind: np.dtype[Any], out: Out) -> Result:
    if x.dtype == kind and out is None:
        return x
    result = np.empty(x.shape, kind) if out is None else out
    with np.errstate(over="ignore"):
        result[...] = x
    return result
