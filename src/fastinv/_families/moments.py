"""Moments and entropies that several families share, in forms that do not cancel."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._types import Array

GAUSSIAN_ENTROPY = (1 + math.log(math.tau)) / 2  # at a standard deviation of 1
LEAST_POWER = 1e-30  # nearer to 0 than this, h in exp(h W) changes no digit of the shape

_SERIES_RADIUS = 0.1  # beyond it, differences of log-moments lose five digits at most
_SERIES_TERMS = 48  # which reach rounding at four times that radius
_LARGE_SHAPE = 100  # from here on, five terms of a series give the gamma law's entropy


class Summary(NamedTuple):
    mean: Any
    std: Any
    skew: Any
    kurtosis: Any  # in excess of the normal law's


def up_to_order(index: Any, skew: Any, kurtosis: Any) -> tuple[Any, Any]:
    """Mark what does not exist, where the upper tail leaves only moments below `index` finite."""
    beyond = np.where(index > 2, np.inf, np.nan)
    return np.where(index > 3, skew, beyond), np.where(index > 4, kurtosis, beyond)


def digamma(a: Any) -> Any:
    from scipy import special  # slow to import

    return special.digamma(a)


def gamma_entropy(a: Any) -> Any:
    from scipy import special

    series = np.polyval([1 / 210, 1 / 120, -1 / 90, -1 / 12, -1 / 3, GAUSSIAN_ENTROPY], 1 / a)
    direct = a + special.gammaln(a) + (1 - a) * digamma(a)
    return np.where(a < _LARGE_SHAPE, direct, np.log(a) / 2 + series)


def beta_entropy(a: Any, b: Any) -> Any:
    return gamma_entropy(a) + gamma_entropy(b) - gamma_entropy(a + b) - digamma(a + b)


def coin_entropy(p: Any) -> Any:
    from scipy import special

    return special.entr(p) - special.xlog1py(1 - p, -p)


def beta_summary(a: Any, b: Any) -> Summary:
    total = a + b
    root = np.sqrt(a) * np.sqrt(b)
    lean = (b - a) / root * np.sqrt(total + 1) / (total + 2)
    kurtosis = 6 * (lean * lean * (total + 2) - 1) / (total + 3)
    return Summary(a / total, root / total / np.sqrt(total + 1), 2 * lean, kurtosis)


def gompertz_summary(shape: Any) -> Summary:
    """X is log1p(exp(W) / shape). The trapezoid rule in W is exact to rounding at this step."""
    step = 0.25
    hazards = np.exp(np.arange(-40, 4.5, step))
    rule = list(zip(hazards, step * hazards * np.exp(-hazards), strict=True))
    mean = sum(weight * np.log1p(hazard / shape) for hazard, weight in rule)
    second = third = fourth = 0.0
    for hazard, weight in rule:
        gap = np.log1p(hazard / shape) / mean - 1
        term = weight * gap * gap
        second, third, fourth = second + term, third + term * gap, fourth + term * gap * gap
    return Summary(mean, mean * np.sqrt(second), third / second**1.5, fourth / second**2 - 3)


class Powers(NamedTuple):
    """The laws of exp(h W), given K(h) = log E[exp(h W)].

    K's Taylor coefficient of order j >= 2 is zeta(j) / j times `factors(j)`.
    """

    log_moment: Callable[[Any], Any]
    mean: float  # of W
    factors: Callable[[Array], Any]

    def moments(self, h: Any) -> Summary:
        """Return the log of the mean, the standard deviation over the mean, and the shape."""
        from scipy import special

        given, h = h, np.where(abs(h) < LEAST_POWER, np.copysign(LEAST_POWER, h), h)
        j = np.arange(_SERIES_TERMS, 1.0, -1)
        coefficients = special.zeta(j) / j * self.factors(j)
        logs = [self.log_moment(k * h) for k in range(1, 5)]

        def combined(*weights: int, slope: float = 0.0) -> Any:
            """Return the sum of weights[k - 1] K(k h), whose linear term is `slope` h."""
            powers = sum(weight * (k + 1) ** j for k, weight in enumerate(weights))
            series = h * (slope + h * np.polyval(coefficients * powers, h))
            direct = sum(weight * log for weight, log in zip(weights, logs, strict=False))
            return np.where(abs(h) < _SERIES_RADIUS, series, direct)

        # With a mean of 1, the raw moments are A, A**3 B and A**6 B**4 C. Each factor is near 1.
        v, b, c = map(np.expm1, (combined(-2, 1), combined(3, -3, 1), combined(-4, 6, -4, 1)))
        cube = (1 + v) ** 3
        skew = np.sqrt(v) * (v + 3) + cube * b / v**1.5
        excess = cube * (c * (1 + b) ** 4 + b * b * (6 + b * (4 + b)))
        excess += 4 * b * v * (3 + v * (3 + v))
        kurtosis = v * (16 + v * (15 + v * (6 + v))) + cube * excess / v**2
        exists = [np.isfinite(log) for log in logs]
        shape = up_to_order(sum(exists) + 0.5, skew, kurtosis)
        spread = np.where(exists[1], np.sqrt(v), np.inf)
        return Summary(combined(1, slope=self.mean) * (given / h), spread * (given / h), *shape)


def _log_gamma_below_one(h: Any) -> Any:
    from scipy import special

    return np.where(h < 1, special.gammaln(1 - h), np.inf)


def _log_uniform_moment(h: Any) -> Any:
    return math.pi * h + np.log(-np.expm1(-math.tau * h) / (math.tau * h))


GUMBEL_POWERS = Powers(_log_gamma_below_one, float(np.euler_gamma), lambda j: 1)
LOGISTIC_POWERS = Powers(
    lambda h: _log_gamma_below_one(h) + _log_gamma_below_one(-h), 0, lambda j: 2 * (j % 2 == 0)
)
# W is uniform on [-pi, pi].
UNIFORM_POWERS = Powers(_log_uniform_moment, 0, lambda j: 2.0 * (j % 4 == 2) - 2 * (j % 4 == 0))
