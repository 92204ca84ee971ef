"""Densities, CDFs and masses as people type them, each with its law or its refusal."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from numpy import exp, inf, log, sqrt
from scipy import integrate, special, stats

from fastinv import from_cdf, from_pdf, from_pmf, from_ppf

from .checks import bell

POSITIVE, UNIT = (0, inf), (0, 1)
DATA = [2.9, 3.1, 3.3]
POSTERIOR = stats.norm(sum(DATA) / 4, 0.5)
FAR = 7654321.25
RESONANCES = np.array([91187.6, 3096.916, 125250.0])
vectorised_exponential = np.vectorize(lambda x: 0 if x < 0 else math.exp(-x))


@dataclass
class Mix:
    """An equal mixture of SciPy's laws."""

    parts: list

    def cdf(self, x):
        return np.mean([part.cdf(x) for part in self.parts], axis=0)

    def mean(self):
        return np.mean([part.mean() for part in self.parts])


@dataclass
class Integrated:
    """The law of a well-written density on an interval, by SciPy's quadrature."""

    pdf: object
    low: float
    high: float

    def _integral(self, function, stop):
        return integrate.quad(function, self.low, stop, epsabs=1e-13, epsrel=1e-12, limit=200)[0]

    def cdf(self, x):
        areas = [self._integral(self.pdf, each) for each in x]
        return np.array(areas) / self._integral(self.pdf, self.high)

    def mean(self):
        first = self._integral(lambda x: x * self.pdf(x), self.high)
        return first / self._integral(self.pdf, self.high)


def listed(k, masses):
    return stats.rv_discrete(values=(k, np.divide(masses, np.sum(masses))))


def beside_zero(*means, sd=1.0):
    return Mix([stats.norm(), *(stats.norm(mean, sd) for mean in means)])


def far_bell(x):
    return bell(x - FAR)


def guarded(x):
    if np.any(x <= 0):
        return 0.0
    return x * exp(-x)


def normalised_poisson(k):
    p = stats.poisson.pmf(k, 3)
    return 0.3 * (k == 0) + 0.7 * p / p.sum()


def shifted_by_the_maximum(m):
    likelihood = -0.5 * ((m[..., None] - np.array(DATA)) ** 2).sum(axis=-1)
    return exp(likelihood - likelihood.max()) * bell(m)


class Line:
    def __init__(self, centre):
        self.settings = {"centre": centre}

    def shape(self, x):
        return bell(x - self.settings["centre"])

    def __call__(self, x):
        return bell(x) + self.shape(x)


def poisson(k, mean):
    return exp(-mean) * mean**k / special.factorial(k)


def gamma(x, shape):
    return x ** (shape - 1) * exp(-x) / special.gamma(shape)


def rice(x, centre):
    return x * exp(-(x * x + centre * centre) / 2) * special.i0(centre * x)


def logistic(x):
    return exp(-x) / (1 + exp(-x)) ** 2


def zero_on_overflow(function):
    def guarded_function(x):
        try:
            return function(float(x))
        except OverflowError:
            return 0.0

    return guarded_function


def first_shared_birthday(k):
    return np.prod(1 - np.arange(k - 1) / 365) * (k - 1) / 365


K = np.arange(2000)
TABLE = pd.Series([0.5, 0.25, 0.25], index=[0, 70_001, 30_000_001])
DEPENDS = "must work element by element"
LOST_PART = "as if a part of a mixture were missing"
OUT_OF_RANGE = r"(overflows|underflows|is infinite|is NaN) (near|at) \w = .*log"

# name: (the call, the true law)
RIGHT = {
    "psi times its conjugate": (
        lambda: from_pdf(lambda x: exp(-x * x / 4 + 3j * x) * np.conj(exp(-x * x / 4 + 3j * x))),
        stats.norm(),
    ),
    "a product over arange": (
        lambda: from_pmf(first_shared_birthday, (1, None)),
        listed(K[1:367], [first_shared_birthday(k) for k in K[1:367]]),
    ),
    # These resemble mixtures that have lost a part
    "two near parts": (
        lambda: from_pmf(lambda k: 0.5 * poisson(k, 3.0) + 0.5 * poisson(k, 40.0)),
        Mix([stats.poisson(3), stats.poisson(40)]),
    ),
    "expected counts": (lambda: from_pmf(lambda k: 1000 * poisson(k, 3.0)), stats.poisson(3)),
    "one weighted part": (
        lambda: from_pdf(lambda x: 0.3 * gamma(x, 2.5), POSITIVE),
        stats.gamma(2.5),
    ),
    "overflow caught in the tail": (
        lambda: from_pdf(zero_on_overflow(lambda x: x**9 * math.exp(-x)), POSITIVE),
        stats.gamma(10),
    ),
    # Callbacks that do not work element by element
    "vectorize, integer branch": (
        lambda: from_cdf(np.vectorize(lambda x: 0 if x <= 0 else 1 - math.exp(-x))),
        stats.expon(),
    ),
    "vectorize, two integer branches": (
        lambda: from_cdf(np.vectorize(lambda x: 0 if x < 0 else 1 if x > 1 else x * x)),
        stats.beta(2, 1),
    ),
    "vectorize, inside a formula": (
        lambda: from_pdf(lambda x: x * vectorised_exponential(x), (-1, 60), search=False),
        stats.gamma(2),
    ),
    "vectorize, quantiles": (
        lambda: from_ppf(np.vectorize(lambda u: 0 if u <= 1e-300 else math.sqrt(u))),
        stats.beta(2, 1),
    ),
    "np.sum of a list": (
        lambda: from_pdf(
            lambda m: -m * m / 2 - np.sum([(v - m) ** 2 / 2 for v in DATA]), log=True, search=False
        ),
        POSTERIOR,
    ),
    "np.prod of a list": (
        lambda: from_pdf(lambda m: bell(m) * np.prod([bell(v - m) for v in DATA]), search=False),
        POSTERIOR,
    ),
    "data as long as the first batch": (
        lambda: from_ppf(lambda u: u + np.sum(np.ones(3) * u)),
        stats.uniform(0, 4),
    ),
    "a sum of masses": (
        lambda: from_pmf(lambda k: 0.5**k * np.sum([0.2**k, 0.6**k]), (0, 99)),
        listed(K[:100], 0.1 ** K[:100] + 0.3 ** K[:100]),
    ),
    "a guard with np.any": (lambda: from_pdf(guarded, search=False), stats.gamma(2)),
    "np.ma": (
        lambda: from_pdf(lambda x: np.ma.exp(2 * np.ma.log(x)), (-1, 1)),
        stats.beta(3, 1),
    ),
    # Formulas that overflow, underflow or cancel
    "overflow where no mass is": (
        lambda: from_pdf(lambda x: exp(x) / (1 + exp(x)) ** 2),
        stats.logistic(),
    ),
    "a true cliff before an overflow": (
        lambda: from_pdf(lambda x: exp(x) * (x < 5), (0, 1000)),
        Integrated(exp, 0, 5),
    ),
    "a true staircase": (
        lambda: from_pdf(np.floor, (0, 9)),
        stats.rv_histogram((np.arange(9), np.arange(10))),
    ),
    "a cut Poisson": (
        lambda: from_pmf(lambda k: (k <= 5) * 3.0**k / special.factorial(k)),
        listed(K[:6], stats.poisson.pmf(K[:6], 3)),
    ),
    "logarithms of masses": (
        lambda: from_pmf(lambda k: k * log(900) - special.gammaln(k + 1), log=True),
        stats.poisson(900),
    ),
    "logarithms of a wide law": (
        lambda: from_pmf(lambda k: 5000 - 3 * log(k), (1, None), log=True),
        stats.zipf(3),
    ),
    "log-gammas that cancel": (
        lambda: from_pmf(
            lambda k: exp(
                special.gammaln(k + 5) - special.gammaln(k + 1) + special.betaln(11, 2 + k)
            )
        ),
        stats.betanbinom(5, 6, 2),
    ),
    "Yule and Simon": (
        lambda: from_pmf(lambda k: exp(special.gammaln(k) - special.gammaln(k + 6)), (1, inf)),
        stats.yulesimon(5),
    ),
    "Planck": (
        lambda: from_pdf(lambda x: x**3 / (exp(x) - 1), POSITIVE),
        Integrated(lambda x: x**3 / np.expm1(x), 0, 90),
    ),
    "a factorial of int(k)": (
        lambda: from_pmf(lambda k: 1 / math.factorial(int(k))),
        stats.poisson(1),
    ),
    "kilograms": (
        lambda: from_pdf(lambda x: bell((x - 1.989e30) / 2e28)),
        stats.norm(1.989e30, 2e28),
    ),
    "coulombs": (lambda: from_pdf(stats.norm(1.6e-19, 1e-23).pdf), stats.norm(1.6e-19, 1e-23)),
    "a huge box": (lambda: from_pdf(lambda x: (x > 1e40) & (x < 3e40)), stats.uniform(1e40, 2e40)),
    "a huge scale": (lambda: from_pdf(lambda x: exp(-x / 1e290), POSITIVE), stats.expon(0, 1e290)),
    "a tiny scale": (lambda: from_pdf(lambda x: bell(x * 1e280)), stats.norm(0, 1e-280)),
    "a CDF at a huge scale": (
        lambda: from_cdf(lambda x: special.ndtr((x - 3e200) / 1e197)),
        stats.norm(3e200, 1e197),
    ),
    "Maxwell in SI units": (
        lambda: from_pdf(lambda v: v**2 * exp(-4.65e-26 * v**2 / (2 * 1.38e-23 * 300)), POSITIVE),
        stats.maxwell(scale=sqrt(1.38e-23 * 300 / 4.65e-26)),
    ),
    # Mass that hides
    "a constant": (lambda: from_pdf(lambda x: bell(x) + bell(x - 123456)), beside_zero(123456)),
    "a negative constant": (
        lambda: from_pdf(lambda x: bell(x) + bell(x + 987654)),
        beside_zero(-987654),
    ),
    "a default": (lambda: from_pdf(lambda x, m=FAR: bell(x) + bell(x - m)), beside_zero(FAR)),
    "a helper's global": (lambda: from_pdf(lambda x: bell(x) + far_bell(x)), beside_zero(FAR)),
    "a partial": (
        lambda: from_pdf(partial(lambda m, x: bell(x) + bell(x - m), 3.21e9)),
        beside_zero(3.21e9),
    ),
    "an object": (lambda: from_pdf(Line(555555.5)), beside_zero(555555.5)),
    "an array": (
        lambda: from_pdf(
            lambda x: bell(x) + 100 * bell((x[:, None] - RESONANCES) * 100).sum(axis=1)
        ),
        beside_zero(*RESONANCES, sd=0.01),
    ),
    "a frozen SciPy law": (
        lambda: from_pdf(lambda x, far=stats.norm(FAR): bell(x) / sqrt(2 * np.pi) + far.pdf(x)),  # noqa: B008
        beside_zero(FAR),
    ),
    "a product": (
        lambda: from_pdf(lambda x, n=1234567, p=0.37: bell(x) + bell(x - n * p)),
        beside_zero(1234567 * 0.37),
    ),
    "an open box": (
        lambda: from_pdf(lambda x: 1.0 * (abs(x - 32) < 32) + ((x > 654401) & (x < 654465))),
        Mix([stats.uniform(0, 64), stats.uniform(654401, 64)]),
    ),
    "a delayed decay": (
        lambda: from_pdf(lambda t: exp(-t) + (t > FAR) * (t - FAR) * exp(-abs(t - FAR)), POSITIVE),
        Mix([stats.expon(), stats.gamma(2, FAR)]),
    ),
    "a dict": (
        lambda: from_pmf(lambda k: {0: 0.9, 100: 0.09, 10**9 + 7: 0.01}.get(k, 0)),
        listed([0, 100, 10**9 + 7], [0.9, 0.09, 0.01]),
    ),
    "a Series": (
        lambda: from_pmf(lambda k: TABLE.reindex(k, fill_value=0).to_numpy()),
        listed(TABLE.index, TABLE),
    ),
    "named integers": (
        lambda: from_pmf(lambda k: (k == 3) + 1.0 * (k == int("76543219")), points=[76543219]),
        listed([3, 76543219], [1, 1]),
    ),
    "both signs": (lambda: from_pmf(lambda k: 0.5 ** abs(k), (None, None)), stats.dlaplace(log(2))),
}

# name: (the call, its error)
REFUSED = {
    # A part of a mixture lies where the formula fails
    "masses climb to an overflow": (
        lambda: from_pmf(lambda k: 7 * poisson(k, 3.0) + 9 * poisson(k, 500.0)),
        OUT_OF_RANGE,
    ),
    "a density climbs to NaN": (
        lambda: from_pdf(lambda x: logistic(x) + logistic(x - 1000)),
        OUT_OF_RANGE,
    ),
    "only the inflated zero is left": (
        lambda: from_pmf(lambda k: 0.2 * (k == 0) + 0.8 * poisson(k, 800.0)),
        LOST_PART,
    ),
    "a part at n p is lost": (
        lambda: from_pmf(
            lambda k, n=5000: 0.2 * (k == 0) + 0.8 * special.comb(n, k) * 0.3**k * 0.7 ** (n - k)
        ),
        LOST_PART,
    ),
    "a gamma part is lost": (
        lambda: from_pdf(lambda x: 0.7 * gamma(x, 2) + 0.3 * gamma(x, 200), POSITIVE),
        LOST_PART,
    ),
    "half of a mean is lost": (
        lambda: from_pdf(lambda x: (rice(x, 1) + rice(x, 50)) / 2, POSITIVE),
        LOST_PART,
    ),
    "the signal's events are lost": (
        lambda: from_pdf(lambda x: 9000 * rice(x, 1) + 120 * rice(x, 50), POSITIVE),
        LOST_PART,
    ),
    "one part is NaN on the other's side": (
        lambda: from_pdf(lambda x: 0.4 * stats.norm.pdf(x + 20) + 0.6 * (x > 0) * gamma(x, 2.5)),
        LOST_PART,
    ),
    "a part at n / 2 that takes only ints": (
        lambda: from_pmf(lambda k, n=6000: (k == 0) + math.comb(n, k) / 2**n),
        "takes only ints",
    ),
    "a density catches its overflow": (
        lambda: from_pdf(zero_on_overflow(lambda x: x**149 * math.exp(-x)), POSITIVE),
        OUT_OF_RANGE,
    ),
    "masses catch their overflow": (
        lambda: from_pmf(zero_on_overflow(lambda k: 150**k * math.exp(-150) / math.gamma(k + 1))),
        OUT_OF_RANGE,
    ),
    "a tempered density": (lambda: from_pdf(lambda x: stats.norm.pdf(x) ** 0.005), "underflow"),
    "a tempered narrow one": (
        lambda: from_pdf(lambda x: stats.norm.pdf(x, 3, 0.02) ** 0.005),
        "underflow",
    ),
    "p / p.sum()": (lambda: from_pmf(lambda k: (1 / k) / np.sum(1 / k), (1, 50_000)), DEPENDS),
    "p / p.sum() on few integers": (lambda: from_pmf(lambda k: k / k.sum(), (1, 6)), DEPENDS),
    "a part normalised": (lambda: from_pmf(normalised_poisson), DEPENDS),
    "l - l.max()": (lambda: from_pdf(lambda x: -x * x - np.max(-x * x), log=True), DEPENDS),
    "a part less its maximum": (lambda: from_pdf(shifted_by_the_maximum), DEPENDS),
    "logsumexp": (lambda: from_pmf(lambda k: -k - special.logsumexp(-k), log=True), DEPENDS),
    "cumsum": (lambda: from_cdf(lambda x: np.cumsum(bell(x)) / np.sum(bell(x))), DEPENDS),
    "cumsum alone": (lambda: from_cdf(lambda k: np.cumsum(0.5 ** (k + 1)), (0, 60)), DEPENDS),
    "cumprod": (lambda: from_pmf(lambda k: np.cumprod(3 / np.maximum(k, 1))), DEPENDS),
    "the mean of x": (lambda: from_pdf(lambda x: x * exp(-x / x.mean()), (0, 50)), DEPENDS),
    "the grid's step": (lambda: from_pdf(lambda x: bell(x) * (x[1] - x[0]), (-5, 5)), DEPENDS),
    "np.gradient": (lambda: from_pdf(lambda x: np.gradient(special.ndtr(x)), (-5, 5)), DEPENDS),
    "a random estimate": (
        lambda: from_pdf(lambda x, r=np.random.default_rng(0): bell(x) * r.random(np.shape(x))),  # noqa: B008
        "must give the same value",
    ),
    "a denominator overflows": (
        lambda: from_pdf(
            lambda x: sqrt((100 * x) ** 100 * 1e10 / (100 * x + 10) ** 110) / x, POSITIVE
        ),
        OUT_OF_RANGE,
    ),
    "a denominator overflows, for floats": (
        lambda: from_pdf(lambda x: math.sqrt(x**100 / (x + 100) ** 150), (0, 1000), search=False),
        OUT_OF_RANGE,
    ),
    "a factorial overflows": (
        lambda: from_pmf(lambda k: 10.0**k / special.factorial(k) ** 0.45),
        OUT_OF_RANGE,
    ),
    "a gamma function overflows": (
        lambda: from_pdf(lambda x: 50**x / special.gamma(x + 100) ** 0.7, (0, 150)),
        OUT_OF_RANGE,
    ),
    "an int overflows": (lambda: from_pmf(lambda k: math.comb(2000, k), (0, 2000)), OUT_OF_RANGE),
    "a subnormal likelihood": (
        lambda: from_pdf(lambda p: p**535 * (1 - p) ** 535, UNIT),
        OUT_OF_RANGE,
    ),
    "the log of one": (
        lambda: from_pdf(lambda p: log(p**535 * (1 - p) ** 535), UNIT, log=True),
        OUT_OF_RANGE,
    ),
    "a multiple of one": (
        lambda: from_pdf(lambda p: p**530 * (1 - p) ** 530 * 1e300, UNIT),
        r"near x = 0\.\d.*underflows.*log=True",
    ),
    "subnormal masses": (lambda: from_pmf(lambda k: exp(-740 - k / 3)), OUT_OF_RANGE),
    "subnormal in float32": (
        lambda: from_pdf(lambda p: (p**70 * (1 - p) ** 70).astype(np.float32), UNIT),
        OUT_OF_RANGE,
    ),
    "a factor underflows": (
        lambda: from_pmf(lambda k: exp(-4 * k) * exp(3 * k) * exp(0.99 * k), (0, 220)),
        OUT_OF_RANGE,
    ),
    "all underflows": (lambda: from_pdf(lambda p: (p - p * p) ** 2000, UNIT), "log=True"),
    "a heavy tail cancels": (
        lambda: from_pmf(lambda k: exp(special.gammaln(k) - special.gammaln(k + 1.5)), (1, 1e18)),
        "noise near k = |too rough",
    ),
    "noise near zero": (
        lambda: from_pdf(lambda x: (exp(x) - 1 - x) ** 2 / x**4, UNIT),
        "noise near x = ",
    ),
    "a factorial alone overflows": (
        lambda: from_pmf(lambda k: (1 / special.factorial(k)) ** 0.005),
        OUT_OF_RANGE,
    ),
    "a CDF overflows": (lambda: from_cdf(lambda x: 1 - x**98 / x**100, (1, inf)), OUT_OF_RANGE),
    "1 - cdf far out": (lambda: from_pdf(lambda x: 1 - special.ndtr(x), (7, inf)), "noise near"),
    "a root of 1 - p": (
        lambda: from_pdf(lambda b: special.expit(b) ** 7 * (1 - special.expit(b)) ** 0.3),
        "noise near",
    ),
    "a far atom that takes only ints": (
        lambda: from_pmf(lambda k: math.comb(5, k) + (k == 50_000)),
        "takes only ints",
    ),
}
