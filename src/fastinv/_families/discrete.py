"""The named laws on the integers."""

from typing import Any

import numpy as np

from .._driver.arguments import checked
from .._driver.evaluate import evaluate
from .._kernels.laws import closed_forms, hypergeometric, long_tails, trials
from .._kernels.laws.compound_counts import BETA_BINOMIAL, SKELLAM
from .._types import Array, Values
from .base import Counts, Twin, signature
from .moments import coin_entropy


class Poisson(Counts):
    """The Poisson law.

    Parameters
    ----------
    lam : array_like
        The mean, >= 0.

    Notes
    -----
    The mass at k >= 0 is lam**k exp(-lam) / k!.

    Examples
    --------
    >>> print(fi.Poisson(2).pmf(0).round(4))
    0.1353
    """

    _law = trials.POISSON
    _twin = Twin("poisson")

    def __init__(self, lam: Values = 1.0) -> None:
        super().__init__(lam)

    def _mean(self) -> Any:
        return self._values[0]

    def _std(self) -> Any:
        return np.sqrt(self._values[0])

    def _skew_and_kurtosis(self) -> tuple[Any, Any]:
        return 1 / self._std(), 1 / self._values[0]


class Binomial(Counts):
    """The number of successes in `n` independent trials.

    Parameters
    ----------
    n : array_like
        The number of trials, whole and >= 0.
    p : array_like
        The probability that each succeeds.

    Notes
    -----
    The mass at 0 <= k <= n is C(n, k) p**k (1 - p)**(n - k).

    Examples
    --------
    >>> print(fi.Binomial(4, 0.5).pmf(2).round(4))
    0.375
    """

    _law = trials.BINOMIAL
    _twin = Twin("binom")

    def __init__(self, n: Values, p: Values) -> None:
        super().__init__(n, p)

    def _mean(self) -> Any:
        n, p = self._values
        return n * p

    def _std(self) -> Any:
        n, p = self._values
        return np.sqrt(n * p * (1 - p))

    def _skew_and_kurtosis(self) -> tuple[Any, Any]:
        p, std = self._values[1], self._std()
        return (1 - 2 * p) / std, (1 - 6 * p * (1 - p)) / std**2


class NegativeBinomial(Counts):
    """The number of failures before `n` successes.

    Parameters
    ----------
    n : array_like
        The number of successes, > 0. It need not be whole.
    p : array_like
        The probability of a success, in (0, 1].

    Notes
    -----
    The mass at k >= 0 is Gamma(n + k) / (Gamma(n) k!) p**n (1 - p)**k.

    Examples
    --------
    >>> print(fi.NegativeBinomial(3, 0.25).mean())
    9.0
    """

    _law = trials.NEGATIVE_BINOMIAL
    _twin = Twin("nbinom")

    def __init__(self, n: Values, p: Values) -> None:
        super().__init__(n, p)

    def _mean(self) -> Any:
        n, p = self._values
        return n * (1 - p) / p

    def _std(self) -> Any:
        n, p = self._values
        return np.sqrt(n * (1 - p)) / p

    def _skew_and_kurtosis(self) -> tuple[Any, Any]:
        n, p = self._values
        return (2 - p) / np.sqrt(n * (1 - p)), (6 + p * p / (1 - p)) / n


class Geometric(Counts):
    """The number of trials up to and including the first success.

    Parameters
    ----------
    p : array_like
        The probability of a success, in (0, 1].

    Notes
    -----
    The mass at k >= 1 is (1 - p)**(k - 1) p.

    Examples
    --------
    >>> print(fi.Geometric(0.25).mean())
    4.0
    """

    _law = long_tails.GEOMETRIC
    _twin = Twin("geom")

    def __init__(self, p: Values) -> None:
        super().__init__(p)

    def _mean(self) -> Any:
        return 1 / self._values[0]

    def _std(self) -> Any:
        (p,) = self._values
        return np.sqrt(1 - p) / p

    def _skew_and_kurtosis(self) -> tuple[Any, Any]:
        (p,) = self._values
        return (2 - p) / np.sqrt(1 - p), 6 + p * p / (1 - p)

    def _entropy(self) -> Any:
        (p,) = self._values
        return coin_entropy(p) / p


class Hypergeometric(Counts):
    """The number of good items among some that are drawn without replacement.

    Parameters
    ----------
    ngood, nbad : array_like
        The numbers of good and of bad items, each below 10**9.
    nsample : array_like
        How many are drawn, at most ngood + nbad.

    Notes
    -----
    The mass at k is C(ngood, k) C(nbad, nsample - k) / C(ngood + nbad, nsample).

    Examples
    --------
    >>> print(fi.Hypergeometric(6, 43, 6).pmf(3).round(4))
    0.0177
    """

    _law = hypergeometric.HYPERGEOMETRIC
    _twin = Twin("hypergeom", lambda M, n, N: (n, M - n, N))

    def __init__(self, ngood: Values, nbad: Values, nsample: Values) -> None:
        super().__init__(ngood, nbad, nsample)

    def _mean(self) -> Any:
        good, bad, drawn = self._values
        return good * drawn / np.maximum(good + bad, 1)

    def _std(self) -> Any:
        good, bad, drawn = self._values
        total = np.maximum(good + bad, 2)
        return np.sqrt(good * bad / (total - 1) * (drawn * (total - drawn))) / total

    def _skew_and_kurtosis(self) -> tuple[Any, Any] | None:
        good, bad, drawn = (1.0 * value for value in self._values)
        total, std = good + bad, self._std()
        if np.any(total < 4):  # these formulas divide by zero
            return None
        slope = (bad - good) * (total - 2 * drawn) / (total * (total - 2))
        fourth = total * (total + 1) - 6 * (good * bad + drawn * (total - drawn))
        return slope / std, (fourth / std**2 + 30 * total - 36) / ((total - 2) * (total - 3))


class Zipf(Counts):
    """The Zipf (zeta) law.

    Parameters
    ----------
    a : array_like
        The exponent, > 1.

    Notes
    -----
    The mass is in proportion to k**-a, for 1 <= k < 2**63. That upper limit makes every moment
    finite.

    Examples
    --------
    >>> print(fi.Zipf(2).pmf(1).round(4))
    0.6079
    """

    _law = long_tails.ZIPF
    _twin = None  # SciPy's has no upper limit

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


class LogSeries(Counts):
    """The logarithmic series law.

    Parameters
    ----------
    p : array_like
        The shape, in [0, 1).

    Notes
    -----
    The mass at k >= 1 is -p**k / (k log(1 - p)).

    Examples
    --------
    >>> print(fi.LogSeries(0.5).pmf(1).round(4))
    0.7213
    """

    _law = long_tails.LOG_SERIES
    _twin = Twin("logser")

    def __init__(self, p: Values) -> None:
        super().__init__(p)

    def _mean(self) -> Any:
        return self.pmf(1) / (1 - self._values[0])

    def _std(self) -> Any:
        return np.sqrt(self.pmf(1) * self.sf(1)) / (1 - self._values[0])


class Bernoulli(Counts):
    """The law of one trial, which gives 1 or 0.

    Parameters
    ----------
    p : array_like
        The probability of 1.

    Notes
    -----
    The masses at 0 and 1 are 1 - p and p.

    Examples
    --------
    >>> print(fi.Bernoulli([0, 1]).sample(rng=0))
    [0 1]
    """

    _law = trials.BINOMIAL
    _signature = signature(trials.BINOMIAL.parameters[1])
    _twin = Twin("bernoulli", example=(0.3,))

    def __init__(self, p: Values) -> None:
        self._values = np.int64(1), *checked(self._signature, (p,))

    @property
    def _arguments(self) -> tuple[Any, ...]:
        return self._values[1:]

    def _mean(self) -> Any:
        return self._values[1]

    def _std(self) -> Any:
        return Binomial(*self._values)._std()

    def _skew_and_kurtosis(self) -> tuple[Any, Any]:
        return Binomial(*self._values)._skew_and_kurtosis()

    def _entropy(self) -> Any:
        return coin_entropy(self._values[1])


class DiscreteUniform(Counts):
    """The uniform law on the integers from `low` up to `high`, which is left out.

    Parameters
    ----------
    low, high : array_like
        Whole numbers, with 0 < high - low <= 2**52.

    Notes
    -----
    The mass at low <= k < high is 1 / (high - low).

    Examples
    --------
    >>> print(fi.DiscreteUniform(1, 7).mean())
    3.5
    """

    _law = closed_forms.DISCRETE_UNIFORM
    _twin = Twin("randint", example=(-20, 1000))

    def __init__(self, low: Values, high: Values) -> None:
        super().__init__(low, high)

    @property
    def _count(self) -> Any:
        low, high = self._values
        return 1.0 * (high - low)

    def _mean(self) -> Any:
        return self._values[0] + (self._count - 1) / 2

    def _std(self) -> Any:
        return np.sqrt((self._count**2 - 1) / 12)

    def _skew_and_kurtosis(self) -> tuple[Any, Any]:
        return 0, -1.2 * (self._count**2 + 1) / (self._count**2 - 1)

    def _entropy(self) -> Any:
        return np.log(self._count)


class BetaBinomial(Counts):
    """The number of successes in `n` trials that share one beta-distributed probability.

    Parameters
    ----------
    n : array_like
        The number of trials, whole and >= 0.
    a, b : array_like
        The shapes of that beta law, > 0.

    Notes
    -----
    The mass at 0 <= k <= n is C(n, k) B(a + k, b + n - k) / B(a, b).

    Examples
    --------
    >>> print(fi.BetaBinomial(9, 1, 1).pmf(4).round(4))
    0.1
    """

    _law = BETA_BINOMIAL
    _twin = Twin("betabinom", example=(40, 2.0, 5.5))

    def __init__(self, n: Values, a: Values, b: Values) -> None:
        super().__init__(n, a, b)

    def _mean(self) -> Any:
        n, a, b = self._values
        return n * (a / (a + b))

    def _std(self) -> Any:
        n, a, b = self._values
        return np.sqrt(n * a * b * ((a + b + n) / (a + b + 1))) / (a + b)

    def _skew_and_kurtosis(self) -> tuple[Any, Any]:
        n, a, b = (1.0 * value for value in self._values)
        s, std = a + b, self._std()
        slope = (b - a) / s * (s + 2 * n) / (s + 2)  # the third cumulant over the variance
        spread = a / s * (b / s) * (n * (s + n) * (5 * s + 6) / (s + 1) + s * s)
        fourth = (s * (s - 1) + 6 * n * (s + n) - 6 * spread) / ((s + 2) * (s + 3))
        return slope / std, fourth / std**2


class Skellam(Counts):
    """The difference of two independent Poisson variables.

    Parameters
    ----------
    mu1, mu2 : array_like
        Their means, >= 0. The second variable is taken from the first.

    Notes
    -----
    The mass at k is exp(-mu1 - mu2) (mu1 / mu2)**(k / 2) I_k(2 sqrt(mu1 mu2)), where I is the
    modified Bessel function.

    Examples
    --------
    >>> print(fi.Skellam(1.5, 1.1).pmf(0).round(4))
    0.2577
    """

    _law = SKELLAM
    _twin = Twin("skellam", example=(7.5, 4.0))

    def __init__(self, mu1: Values, mu2: Values) -> None:
        super().__init__(mu1, mu2)

    def _mean(self) -> Any:
        return self._values[0] - self._values[1]

    def _std(self) -> Any:
        return np.sqrt(self._values[0] + self._values[1])

    def _skew_and_kurtosis(self) -> tuple[Any, Any]:
        return self._mean() / self._std() ** 3, self._std() ** -2
