"""`random` and `integers`. Over another bit generator they return what numpy's do."""

from typing import Any

import numpy as np

from .._integers import draw_integers
from .._kernels.units import UNIT, UNIT_FOR_FLOAT32
from .._types import DType, Out, Result, Size
from .base import NUMPY, GeneratorBase

_FLOAT64 = np.float64


class UniformMethods(GeneratorBase):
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
