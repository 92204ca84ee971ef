"""The named laws on the integers."""

from typing import Any

import numpy as np

from .._distribution import Discrete
from .._driver.evaluate import evaluate, quantiles
from .._kernels.engines.blocks import Side
from .._kernels.laws import hypergeometric, long_tails, trials
from .._kernels.laws.counts import CountLaw, Function, Quantity
from .._types import Array, Values
from .base import Family


class _Counts(Family, Discrete):
    """A family whose kernel also knows its support, tails and masses."""

    _kernel: CountLaw

    def _evaluate(self, quantity: Quantity, x: Values) -> Array:
        return evaluate(Function(self._kernel, quantity), x, self._values)

    def _support(self) -> tuple[Any, Any]:
        return self._evaluate(Quantity.END, -1.0), self._evaluate(Quantity.END, 1.0)

    def _cdf(self, x: Array) -> Array:
        return self._evaluate(Quantity.CDF, x)

    def _sf(self, x: Array) -> Array:
        return self._evaluate(Quantity.SF, x)

    def _logpmf(self, x: Array) -> Array:
        return self._evaluate(Quantity.LOG_MASS, x)


class Poisson(_Counts):
    """The Poisson law with mean `lam`."""

    _kernel = trials.POISSON

    def __init__(self, lam: Values = 1.0) -> None:
        super().__init__(lam)

    def _mean(self) -> Any:
        return self._values[0]

    def _std(self) -> Any:
        return np.sqrt(self._values[0])


class Binomial(_Counts):
    """The number of successes in `n` trials that each succeed with probability `p`."""

    _kernel = trials.BINOMIAL

    def __init__(self, n: Values, p: Values) -> None:
        super().__init__(n, p)

    def _mean(self) -> Any:
        n, p = self._values
        return n * p

    def _std(self) -> Any:
        n, p = self._values
        return np.sqrt(n * p * (1 - p))


class NegativeBinomial(_Counts):
    """The number of failures before `n` successes of probability `p`. `n` need not be whole."""

    _kernel = trials.NEGATIVE_BINOMIAL

    def __init__(self, n: Values, p: Values) -> None:
        super().__init__(n, p)

    def _mean(self) -> Any:
        n, p = self._values
        return n * (1 - p) / p

    def _std(self) -> Any:
        n, p = self._values
        return np.sqrt(n * (1 - p)) / p


class Geometric(_Counts):
    """The number of trials up to and including the first success, of probability `p`.

    A quantile may lie beyond int64; `sample` raises OverflowError for a draw that does.
    """

    _kernel = long_tails.GEOMETRIC

    def __init__(self, p: Values) -> None:
        super().__init__(p)

    def _inner_quantiles(self, p: Values, side: Side, as_drawn: bool) -> tuple[Array, bool]:
        kernel = self._kernel if as_drawn else long_tails.REAL_GEOMETRIC
        return quantiles(kernel, p, side, self._values, as_drawn=as_drawn)

    def _mean(self) -> Any:
        return 1 / self._values[0]

    def _std(self) -> Any:
        (p,) = self._values
        return np.sqrt(1 - p) / p


class Hypergeometric(_Counts):
    """The number of good items among `nsample` that are drawn without replacement."""

    _kernel = hypergeometric.HYPERGEOMETRIC

    def __init__(self, ngood: Values, nbad: Values, nsample: Values) -> None:
        super().__init__(ngood, nbad, nsample)

    def _mean(self) -> Any:
        good, bad, drawn = self._values
        return good * drawn / np.maximum(good + bad, 1)

    def _std(self) -> Any:
        good, bad, drawn = self._values
        total = np.maximum(good + bad, 2)
        return np.sqrt(good * bad / (total - 1) * (drawn * (total - drawn))) / total


class Zipf(_Counts):
    """The law with masses in proportion to k**-a, for 1 <= k < 2**63.

    That upper limit makes its mean and standard deviation finite for every `a`.
    """

    _kernel = long_tails.ZIPF

    def __init__(self, a: Values) -> None:
        super().__init__(a)

    def _moments_about_one(self) -> tuple[Array, Array]:
        sums = [evaluate(long_tails.POWER_SUM, self._values[0] - power) for power in range(3)]
        total = 1 + sums[0]
        return (sums[1] - sums[0]) / total, (sums[2] - 2 * sums[1] + sums[0]) / total

    def _mean(self) -> Any:
        return 1 + self._moments_about_one()[0]

    def _std(self) -> Any:
        first, second = self._moments_about_one()
        return np.sqrt(second - first**2)


class LogSeries(_Counts):
    """The law with masses in proportion to p**k / k, for k >= 1."""

    _kernel = long_tails.LOG_SERIES

    def __init__(self, p: Values) -> None:
        super().__init__(p)

    def _mean(self) -> Any:
        return self.pmf(1) / (1 - self._values[0])

    def _std(self) -> Any:
        return np.sqrt(self.pmf(1) * self.sf(1)) / (1 - self._values[0])
