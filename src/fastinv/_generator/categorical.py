"""Generator methods for weighted choices."""

from typing import Any

from .._categorical.choice import choose
from .._categorical.rows import draw_categorical
from .._types import Out, Result, Size, Values
from .shuffles import ShuffleMethods


class CategoricalMethods(ShuffleMethods):
    __slots__ = ()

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
