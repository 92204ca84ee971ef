"""The gamma and beta laws, and those made from them."""

import math
from typing import Any

import numpy as np

from .._distribution import Continuous
from .._kernels.combinators.formulas import Formula
from .._kernels.combinators.member import Member
from .._kernels.laws import gamma_beta
from .._kernels.laws.pert import PERT as PERT_LAW
from .._types import Values
from .base import (
    LOC,
    MULTIPLY,
    SCALE,
    Combined,
    Family,
    LocationScale,
    Relocated,
    Twin,
    mapped,
    signature,
)
from .moments import Summary, beta_entropy, beta_summary, digamma, gamma_entropy, up_to_order

_POSITIVE_LINE = ((0.0, math.inf),)
_DIVIDE_INTO, _POWER = Formula("divide_into", _POSITIVE_LINE), Formula("power", _POSITIVE_LINE)


class Gamma(LocationScale):
    """The gamma law, whose mean is shape * scale.

    Parameters
    ----------
    shape : array_like
        The shape, > 0.
    scale : array_like
        The scale, >= 0, which is 1 over the rate. A scale of 0 gives a point mass.

    Notes
    -----
    With z = x / scale, the density is z**(shape - 1) exp(-z) / (scale Gamma(shape)), for x > 0.

    Examples
    --------
    >>> print(fi.Gamma(2, scale=3).mean())
    6.0
    """

    _law = gamma_beta.GAMMA
    _twin = Twin("gamma")

    def __init__(self, shape: Values, scale: Values = 1.0) -> None:
        super().__init__(shape, scale)

    @property
    def _standard(self) -> Summary:
        shape = self._values[0]
        return Summary(shape, np.sqrt(shape), 2 / np.sqrt(shape), 6 / shape)

    @property
    def _standard_entropy(self) -> Any:
        return gamma_entropy(self._values[0])


class ChiSquare(LocationScale):
    """The chi-square law: the sum of `df` squared unit normals.

    Parameters
    ----------
    df : array_like
        The degrees of freedom, > 0. They need not be whole.

    Notes
    -----
    The density is in proportion to x**(df / 2 - 1) exp(-x / 2), for x > 0.

    Examples
    --------
    >>> print(fi.ChiSquare(1).isf(0.05).round(2))
    3.84
    """

    _law = gamma_beta.CHI_SQUARE
    _twin = Twin("chi2")

    def __init__(self, df: Values) -> None:
        super().__init__(df)

    @property
    def _standard(self) -> Summary:
        (df,) = self._values
        return Summary(df, np.sqrt(2 * df), np.sqrt(8 / df), 12 / df)

    @property
    def _standard_entropy(self) -> Any:
        return gamma_entropy(self._values[0] / 2) + math.log(2)


class Beta(Relocated):
    """The beta law.

    Parameters
    ----------
    a, b : array_like
        The shapes, > 0.
    loc, scale : array_like
        The lower end, and the width of the support, > 0.

    Notes
    -----
    On [0, 1] the density is x**(a - 1) (1 - x)**(b - 1) / B(a, b).

    Examples
    --------
    >>> print(fi.Beta(2, 6).mean())
    0.25
    """

    _law = gamma_beta.BETA
    _signature = signature(*_law.parameters, LOC, SCALE)
    _twin = Twin("beta")

    def __init__(self, a: Values, b: Values, loc: Values = 0.0, scale: Values = 1.0) -> None:
        super().__init__(a, b, loc, scale)

    @property
    def _standard(self) -> Summary:
        return beta_summary(*self._arguments[:2])

    @property
    def _standard_entropy(self) -> Any:
        return beta_entropy(*self._arguments[:2])


class F(LocationScale):
    """The F law: the ratio of two chi-square variables, each over its degrees of freedom.

    Parameters
    ----------
    dfnum, dfden : array_like
        The degrees of freedom of the numerator and the denominator, > 0.

    Notes
    -----
    The density is in proportion to x**(dfnum / 2 - 1) (dfden + dfnum x)**(-(dfnum + dfden) / 2),
    for x > 0.

    Examples
    --------
    >>> print(fi.F(3, 10).isf(0.05).round(2))
    3.71
    """

    _law = gamma_beta.FISHER
    _twin = Twin("f")

    def __init__(self, dfnum: Values, dfden: Values) -> None:
        super().__init__(dfnum, dfden)

    @property
    def _standard(self) -> Summary:
        m, n = self._values
        mean, total = np.where(n > 2, n / (n - 2), np.inf), m + (n - 2)
        std = np.where(n > 4, mean * np.sqrt(2 * (total / m) / (n - 4)), np.inf)
        skew = (m + total) / (n - 6) * np.sqrt(8 * (n - 4) / m / total)
        kurtosis = 12 * (5 * n - 22 + (n - 4) * ((n - 2) / m * (n - 2) / total)) / (n - 6) / (n - 8)
        return Summary(mean, std, *up_to_order(n / 2, skew, kurtosis))

    @property
    def _standard_entropy(self) -> Any:
        a, b = self._values[0] / 2, self._values[1] / 2
        return beta_entropy(a, b) + 2 * (digamma(a + b) - digamma(b)) + np.log(b / a)


class StudentT(Relocated):
    """Student's t law.

    Parameters
    ----------
    df : array_like
        The degrees of freedom, > 0.
    loc : array_like
        The median.
    scale : array_like
        The scale, > 0.

    Notes
    -----
    At a median of 0 and a scale of 1, the density is in proportion to (1 + x**2 / df)**(-(df + 1) /
    2).

    Examples
    --------
    >>> print(fi.StudentT(10).ppf(0.975).round(3))
    2.228
    """

    _law = gamma_beta.STUDENT
    _signature = signature(*_law.parameters, LOC, SCALE)
    _twin = Twin("t")

    def __init__(self, df: Values, loc: Values = 0.0, scale: Values = 1.0) -> None:
        super().__init__(df, loc, scale)

    @property
    def _standard(self) -> Summary:
        df = self._arguments[0]
        std = np.where(df > 2, np.sqrt(df / (df - 2)), np.where(df > 1, np.inf, np.nan))
        mean, skew = np.where(df > 1, 0, np.nan), np.where(df > 3, 0, np.nan)
        return Summary(mean, std, skew, up_to_order(df, 0, 6 / (df - 4))[1])

    @property
    def _standard_entropy(self) -> Any:
        a = self._arguments[0] / 2
        gammas = gamma_entropy(a) - gamma_entropy(a + 0.5)
        return gammas + digamma(a + 0.5) - 1.5 * digamma(a) + (1 + np.log(math.tau * a)) / 2


class InverseGamma(Combined):
    """The law of scale / G, for a gamma variable G with a scale of 1.

    Parameters
    ----------
    shape : array_like
        The shape of G, > 0.
    scale : array_like
        The scale, > 0.

    Notes
    -----
    With z = x / scale, the density is z**(-shape - 1) exp(-1 / z) / (scale Gamma(shape)), for x >
    0.

    Examples
    --------
    >>> print(fi.InverseGamma(3, scale=4).mean())
    2.0
    """

    _signature = signature(gamma_beta.GAMMA.parameters[0], SCALE)
    _twin = Twin("invgamma", example=(4.5,))

    def __init__(self, shape: Values, scale: Values = 1.0) -> None:
        shape, scale = self._check(shape, scale)
        self._become(mapped(Member(gamma_beta.GAMMA, (shape, 1.0)), _DIVIDE_INTO, scale))

    @property
    def _standard(self) -> Summary:
        a = self._given[0]
        mean = 1 / np.maximum(a - 1, 0)
        skew, kurtosis = 4 * np.sqrt(a - 2) / (a - 3), (30 * a - 66) / (a - 3) / (a - 4)
        return Summary(mean, mean / np.sqrt(np.maximum(a - 2, 0)), *up_to_order(a, skew, kurtosis))

    @property
    def _standard_entropy(self) -> Any:
        return gamma_entropy(self._given[0]) - 2 * digamma(self._given[0])


class Maxwell(Combined):
    """The Maxwell law: the length of a vector of three independent normals.

    Parameters
    ----------
    scale : array_like
        The standard deviation of each, > 0.

    Notes
    -----
    With z = x / scale, the density is sqrt(2 / pi) z**2 exp(-z**2 / 2) / scale, for x >= 0.

    Examples
    --------
    >>> print(fi.Maxwell().mean().round(4))
    1.5958
    """

    _signature = signature(SCALE)
    _twin = Twin("maxwell", example=())
    _standard = Summary(
        mean=math.sqrt(8 / math.pi),
        std=math.sqrt(3 - 8 / math.pi),
        skew=math.sqrt(8) * (16 - 5 * math.pi) / (3 * math.pi - 8) ** 1.5,
        kurtosis=(160 * math.pi - 12 * math.pi**2 - 384) / (3 * math.pi - 8) ** 2,
    )
    _standard_entropy = math.log(math.tau) / 2 + np.euler_gamma - 0.5

    def __init__(self, scale: Values = 1.0) -> None:
        length = mapped(Member(gamma_beta.CHI_SQUARE, (3.0,)), _POWER, 0.5)
        self._become(mapped(length, MULTIPLY, *self._check(scale)))


class PERT(Family, Continuous):
    """The PERT law: a beta law from a least, a likeliest and a greatest value.

    Parameters
    ----------
    low, mode, high : array_like
        Those three values, in order, with low < high.

    Notes
    -----
    It is Beta(1 + 4 s, 5 - 4 s) stretched over [low, high], where s = (mode - low) / (high - low).
    Its mean is (low + 4 mode + high) / 6.

    Examples
    --------
    >>> print(fi.PERT(2, 5, 14).mean().round(4))
    6.0
    """

    _law = PERT_LAW
    _twin = None

    def __init__(self, low: Values, mode: Values, high: Values) -> None:
        super().__init__(low, mode, high)

    @property
    def _shapes(self) -> tuple[Any, Any]:
        low, mode, high = self._values
        return 1 + 4 * ((mode - low) / (high - low)), 1 + 4 * ((high - mode) / (high - low))

    def _mean(self) -> Any:
        low, mode, high = self._values
        return mode + ((high - mode) - (mode - low)) / 6

    def _std(self) -> Any:
        return (self._values[2] - self._values[0]) * beta_summary(*self._shapes).std

    def _skew_and_kurtosis(self) -> tuple[Any, Any]:
        return beta_summary(*self._shapes)[2:]

    def _entropy(self) -> Any:
        return beta_entropy(*self._shapes) + np.log(self._values[2] - self._values[0])
