"""`Generator.multivariate_normal`: one normal inversion a component, times numpy's factor."""

import warnings
from typing import Any

import numpy as np

from .._driver.conversion import to_ndarray
from .._driver.outputs import output_dtype, rows_like
from .._driver.rewinding import AllOrNothing
from .._driver.source import Source
from .._kernels.float_mode import in_default_mode
from .._kernels.laws.location_scale import NORMAL
from .._types import Array, DType, Out, Result, Size, Values

_VALUES_AT_ONCE = 8192  # these stay in the cache between the draw, the product and the sum
_LEAST_ROWS = 256  # at once, or a wide factor would be read too often


@in_default_mode
def draw_normal_vectors(
    source: Source,
    mean: Values,
    cov: Values,
    size: Size,
    check_valid: str,
    tol: float,
    method: str,
    dtype: DType,
    out: Out,
) -> Result:
    mean, cov = np.asarray(to_ndarray(mean)), np.asarray(to_ndarray(cov))
    if mean.dtype.kind == "c" or cov.dtype.kind == "c":
        raise TypeError("mean and cov must not be complex")
    if mean.ndim != 1 or cov.shape != 2 * mean.shape:
        raise ValueError(
            "mean must be 1 dimensional and cov square, of the same length, "
            f"but their shapes are {mean.shape} and {cov.shape}"
        )
    if mean.dtype != np.float64:
        mean = (mean + 0.0).astype(np.float64)  # the sum refuses text and None
    factor = _covariance_factor(cov.astype(np.float64, copy=False), check_valid, tol, method)
    result = rows_like(mean, size, output_dtype(False, dtype, out), out)
    if result.size:
        with AllOrNothing(source):
            _correlate(source, result.reshape(-1, mean.size), mean, factor)
    return result


def _correlate(source: Source, rows: Any, mean: Array, factor: Array) -> None:
    """Fill the rows in pieces, with no temporary of their size."""
    count = min(len(rows), max(_VALUES_AT_ONCE // mean.size, _LEAST_ROWS))
    means = mean[None]
    if count >= _LEAST_ROWS:  # a short row is slow to broadcast, and a transpose to multiply by
        means, factor = means.repeat(count, axis=0), np.ascontiguousarray(factor)
    for start in range(0, len(rows), count):
        piece = rows[start : start + count]
        x = source.draw(NORMAL, piece.shape, None, None, 0.0, 1.0).dot(factor)
        np.add(x, means[: len(piece)], out=piece)


def _covariance_factor(cov: Array, check_valid: str, tol: float, method: str) -> Array:
    """Return F with F.T @ F = cov: the factor that numpy uses, after the same checks."""
    if method == "cholesky":
        return np.asarray(np.linalg.cholesky(cov).T, np.float64)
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
        warnings.warn(message, RuntimeWarning, stacklevel=3)  # the method is compiled: no frame
    return np.transpose(axes * np.sqrt(abs(variances)))
