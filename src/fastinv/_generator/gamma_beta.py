"""Generator methods for gamma, beta and the laws made from them."""

import math
import operator
from typing import Any

import numpy as np

from .._kernels.gamma_beta import (
    ALPHA_GAMMA,
    ALPHA_LOG_GAMMA,
    BETA_DRAWS,
    CHI_SQUARE,
    FISHER_DRAWS,
    GAMMA,
    STUDENT,
    normalise_rows,
)
from .._outputs import check_output, output_dtype
from .._types import Array, DType, Out, Result, Size, Values
from .base import GeneratorBase


class GammaBetaMethods(GeneratorBase):
    __slots__ = ()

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
        length = len(alpha)
        alpha = np.asarray(alpha, dtype=np.float64)
        if alpha.ndim != 1:
            raise ValueError(f"alpha must have one dimension, but has shape {alpha.shape}")
        rows = _as_tuple(size)
        if size is None and out is not None:
            rows = np.shape(out)[: np.ndim(out) - 1]
        shape, kind = (*rows, length), output_dtype(False, dtype, out)
        if out is not None:
            check_output(out, shape, kind)
        if kind == np.float64 and (out is None or out.flags.c_contiguous):
            return self._dirichlet(alpha, shape, out)
        result = np.empty(shape, kind) if out is None else out
        count = math.prod(rows)
        for start, stop in _batches(count, length):
            draws = self._dirichlet(alpha, (stop - start, length), None)
            flat = result.reshape(-1) if result.flags.c_contiguous else result.flat
            flat[start * length : stop * length] = draws.ravel()
        return result

    def _dirichlet(self, alpha: Array, shape: tuple[int, ...], out: Out) -> Result:
        total = np.add.reduce(alpha)
        if 0 < total < 0.1:  # every gamma variable of a row could underflow
            alpha = alpha * 1e120 if total < 1e-170 else alpha  # then only their ratios matter
            x = self._source.draw(ALPHA_LOG_GAMMA, shape, None, out, alpha)
            for start, stop in _batches(x.size // alpha.size, alpha.size):
                logs = x.reshape(-1, alpha.size)[start:stop]
                with np.errstate(under="ignore"):
                    np.exp(logs - logs.max(axis=1, keepdims=True), out=logs)
        else:
            x = self._source.draw(ALPHA_GAMMA, shape, None, out, alpha)
        normalise_rows(x)
        return x


def _as_tuple(size: Any) -> tuple[int, ...]:
    try:
        return () if size is None else (operator.index(size),)
    except TypeError:
        return tuple(size)


def _batches(rows: int, length: int) -> list[tuple[int, int]]:
    """Split rows into one or more ranges, whose temporary arrays stay small."""
    step = 1 + 2**18 // (length + 1)
    return [(start, min(rows, start + step)) for start in range(0, max(1, rows), step)]
