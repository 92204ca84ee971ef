"""Generator methods for random orders. Each returns what numpy's does from the same bits."""

from typing import Any

import numpy as np

from .._categorical.shuffles import can_shuffle, shuffle, shuffle_each
from .._types import Result
from .base import NUMPY, GeneratorBase


class ShuffleMethods(GeneratorBase):
    __slots__ = ()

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
