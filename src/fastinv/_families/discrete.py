"""The named laws on the integers."""

from typing import Any

import numpy as np

from .._distribution import Discrete
from .._driver.evaluate import evaluate
from .._kernels.laws import hypergeometric, long_tails, trials
from .._types import Array, Values
from .base import Family


class Poisson(Family, Discrete):
    """The Poisson law with mean `lam`."""

    _law = trials.POISSON

    def __init__(self, lam: Values = 1.0) -> None:
        super().__init__(lam)

    def _mean(self) -> Any:
        return self._values[0]

    def _std(self) -> Any:
        return np.sqrt(self._values[0])


class Binomial(Family, Discrete):
    """The number of successes in `n` trials that each succeed with probability `p`."""

    _law = trials.BINOMIAL

    def __init__(self, n: Values, p: Values) -> None:
        super().__init__(n, p)

    def _mean(self) -> Any:
        n, p = self._values
        return n * p

    def _std(self) -> Any:
        n, p = self._values
        return np.sqrt(n * p * (1 - p))


class NegativeBinomial(Family, Discrete):
    """The number of failures before `n` successes of probability `p`. `n` need not be whole."""

    _law = trials.NEGATIVE_BINOMIAL

    def __init__(self, n: Values, p: Values) -> None:
        super().__init__(n, p)

    def _mean(self) -> Any:
        n, p = self._values
        return n * (1 - p) / p

    def _std(self) -> Any:
        n, p = self._values
        return np.sqrt(n * (1 - p)) / p


class Geometric(Family, Discrete):
    """The number of trials up to and including the first success, of probability `p`.

    A quantile may lie beyond int64; `sample` raises OverflowError for a draw that does.
    """

    _law = long_tails.GEOMETRIC

    def __init__(self, p: Values) -> None:
        super().__init__(p)

    def _mean(self) -> Any:
        return 1 / self._values[0]

    def _std(self) -> Any:
        (p,) = self._values
        return np.sqrt(1 - p) / p


class Hypergeometric(Family, Discrete):
    """The number of good items among `nsample` that are drawn without replacement."""

    _law = hypergeometric.HYPERGEOMETRIC

    def __init__(self, ngood: Values, nbad: Values, nsample: Values) -> None:
        super().__init__(ngood, nbad, nsample)

    def _mean(self) -> Any:
        good, bad, drawn = self._values
        return good * drawn / np.maximum(good + bad, 1)

    def _std(self) -> Any:
        good, bad, drawn = self._values
        total = np.maximum(good + bad, 2)
        return np.sqrt(good * bad / (total - 1) * (drawn * (total - drawn))) / total


class Zipf(Family, Discrete):
    """The law with masses in proportion to k**-a, for 1 <= k < 2**63.

    That upper limit makes its mean and standard deviation finite for every `a`.
    """

    _law = long_tails.ZIPF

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


class LogSeries(Family, Discrete):
    """The law with masses in proportion to p**k / k, for k >= 1."""

    _law = long_tails.LOG_SERIES

    def __init__(self, p: Values) -> None:
        super().__init__(p)

    def _mean(self) -> Any:
        return self.pmf(1) / (1 - self._values[0])

    def _std(self) -> Any:
        return np.sqrt(self.pmf(1) * self.sf(1)) / (1 - self._values[0])
