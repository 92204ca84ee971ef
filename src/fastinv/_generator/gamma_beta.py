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
)
from .._kernels.simplex import exponentiate_rows, normalise_rows
from .._operands import as_readable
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
        alpha = np.asarray(as_readable(alpha, False), dtype=np.float64)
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
        flat = result.reshape(-1) if result.flags.c_contiguous else result.flat
        # Rows are normalised in double precision, in batches that keep the temporary small.
        count, batch = math.prod(rows), 1 + 2**18 // (length + 1)
        for start in range(0, max(1, count), batch):
            draws = self._dirichlet(alpha, (min(batch, count - start), length), None)
            flat[start * length : start * length + draws.size] = draws.ravel()
        return result

    def _dirichlet(self, alpha: Array, shape: tuple[int, ...], out: Out) -> Result:
        total = np.add.reduce(alpha)
        if 0 < total < 0.1:  # every gamma variable of a row could underflow
            alpha = alpha * 1e120 if total < 1e-170 else alpha  # then only their ratios matter
            x = self._source.draw(ALPHA_LOG_GAMMA, shape, None, out, alpha)
            exponentiate_rows(x)
        else:
            x = self._source.draw(ALPHA_GAMMA, shape, None, out, alpha)
        normalise_rows(x)
        return x


def _as_tuple(size: Any) -> tuple[int, ...]:
    try:
        return () if size is None else (operator.index(size),)
    except TypeError:
        return tuple(size)
