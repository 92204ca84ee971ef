"""Generator methods for the named integer laws."""

from typing import Any

import numpy as np

from .. import _count_vectors
from .._count_vectors import LEAST_COUNTS, numpy_hypergeometric, numpy_multinomial
from .._kernels.hypergeometric import HYPERGEOMETRIC
from .._kernels.long_tails import LOG_SERIES, SATURATING_GEOMETRIC, ZIPF
from .._kernels.trials import BINOMIAL, NEGATIVE_BINOMIAL, POISSON
from .._types import Out, Result, Size, Values
from .base import GeneratorBase


class DiscreteMethods(GeneratorBase):
    __slots__ = ()

    def poisson(self, lam: Values = 1.0, size: Size = None, *, out: Out = None) -> Result:
        """Draw from the Poisson law with mean `lam`."""
        return self._source.draw(POISSON, size, None, out, lam)

    def binomial(self, n: Values, p: Values, size: Size = None, *, out: Out = None) -> Result:
        """Draw the number of successes in `n` trials of probability `p`."""
        return self._source.draw(BINOMIAL, size, None, out, n, p)

    def negative_binomial(
        self, n: Values, p: Values, size: Size = None, *, out: Out = None
    ) -> Result:
        """Draw the number of failures before `n` successes of probability `p`."""
        return self._source.draw(NEGATIVE_BINOMIAL, size, None, out, n, p)

    def geometric(self, p: Values, size: Size = None, *, out: Out = None) -> Result:
        """Draw the number of trials up to the first success, or 2**63 - 1 if that is less."""
        return self._source.draw(SATURATING_GEOMETRIC, size, None, out, p)

    def hypergeometric(
        self, ngood: Values, nbad: Values, nsample: Values, size: Size = None, *, out: Out = None
    ) -> Result:
        """Draw the number of good items among `nsample` taken without replacement."""
        return self._source.draw(HYPERGEOMETRIC, size, None, out, ngood, nbad, nsample)

    def zipf(self, a: Values, size: Size = None, *, out: Out = None) -> Result:
        """Draw k with probability in proportion to k**-a, for 1 <= k < 2**63."""
        return self._source.draw(ZIPF, size, None, out, a)

    def logseries(self, p: Values, size: Size = None, *, out: Out = None) -> Result:
        """Draw k >= 1 with probability in proportion to p**k / k."""
        return self._source.draw(LOG_SERIES, size, None, out, p)

    def multinomial(
        self, n: Values, pvals: Values, size: Size = None, *, out: Out = None
    ) -> Result:
        """Draw how many of `n` trials fall in each category. The last takes what `pvals` leave."""
        if out is None and type(n) is int and _is_small(size, pvals):
            return numpy_multinomial(self, n, pvals, size)
        return _count_vectors.multinomial(self, self._source, n, pvals, size, out)

    def multivariate_hypergeometric(
        self,
        colors: Values,
        nsample: int,
        size: Size = None,
        method: str = "marginals",
        *,
        out: Out = None,
    ) -> Result:
        """Draw how many items of each color are among `nsample` taken without replacement."""
        if out is None and _is_small(size, colors):
            return numpy_hypergeometric(self, colors, nsample, size, method)
        return _count_vectors.hypergeometric(self, self._source, colors, nsample, size, method, out)


def _is_small(size: Any, weights: Any) -> bool:
    """A quick look, which spares the commonest small calls any conversion."""
    if not (size is None or type(size) is int):
        return False
    if type(weights) is np.ndarray:
        return bool(weights.size * (size or 1) < LEAST_COUNTS)
    if type(weights) not in (list, tuple) or not weights or not np.isscalar(weights[0]):
        return False
    return len(weights) * (size or 1) < LEAST_COUNTS
