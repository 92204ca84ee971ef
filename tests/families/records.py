"""The named families as the tests see them: one record each, and the rows made from those."""

import csv
import math
import os
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from mpmath import mp, mpf
from scipy import stats

import fastinv as fi

from ..transforms.records import COMPOSED
from . import exact

HUGE = sys.float_info.max


class Record(NamedTuple):
    """A family's truth: `quantile` if that has a closed form, and else `tails` and `bracket`."""

    ordinary: tuple[float, ...]  # the parameters of one member
    twin: Any  # that member in scipy.stats
    # The members that get reference rows. "~" marks a parameter that the seed jitters, and "#" one
    # that is then rounded to an integer.
    grid: str
    quantile: Callable[..., mpf] | None = None  # of u, 1 - u and the parameters
    tails: Callable[..., exact.Tails] | None = None  # of x and the parameters
    bracket: Callable[..., tuple[float, float]] | None = None  # of the parameters; holds every x


RECORDS = {
    "Uniform": Record(
        (-1.0, 3.0),
        stats.uniform(-1, 4),
        "0 ~3, ~-2 0",
        quantile=lambda p, q, low, high: q * low + p * high,
    ),
    "Normal": Record(
        (1.0, 2.0),
        stats.norm(1, 2),
        "0 1",
        tails=lambda x, m, s: exact.normal((x - m) / s),
        bracket=lambda m, s: (m - 40 * s, m + 40 * s),
    ),
    "Exponential": Record(
        (2.0,),
        stats.expon(0, 2),
        "1",
        quantile=lambda p, q, s: -s * mp.log(q),
    ),
    "LogNormal": Record(
        (0.3, 0.7),
        stats.lognorm(0.7, 0, math.exp(0.3)),
        "0 1, 0 ~1e-3, 0 ~10",
        tails=lambda x, m, s: exact.normal((mp.log(x) - m) / s),
        bracket=lambda *_: (0, HUGE),
    ),
    "Logistic": Record(
        (1.0, 2.0),
        stats.logistic(1, 2),
        "0 1",
        quantile=lambda p, q, m, s: m + s * mp.log(p / q),
    ),
    "Laplace": Record(
        (1.0, 2.0),
        stats.laplace(1, 2),
        "0 1",
        quantile=lambda p, q, m, s: m + s * (mp.log(2 * p) if p < q else -mp.log(2 * q)),
    ),
    "Gumbel": Record(
        (1.0, 2.0),
        stats.gumbel_r(1, 2),
        "0 1",
        quantile=lambda p, q, m, s: m - s * mp.log(-mp.log(p)),
    ),
    "Cauchy": Record(
        (0.0, 1.0),
        stats.cauchy(),
        "0 1",
        quantile=lambda p, q, m, s: m - s * mp.cospi(p) / mp.sinpi(p),
    ),
    "Rayleigh": Record(
        (2.0,),
        stats.rayleigh(0, 2),
        "1",
        quantile=lambda p, q, s: s * mp.sqrt(-2 * mp.log(q)),
    ),
    "Weibull": Record(
        (1.7,),
        stats.weibull_min(1.7),
        "~0.05, ~1.5, ~200, ~0.7 ~1e5",
        quantile=lambda p, q, a, s=1: s * (-mp.log(q)) ** (1 / a),
    ),
    "Pareto": Record(
        (3.5,),
        stats.lomax(3.5),
        "~0.1, ~3, ~1e5, ~2 ~1e-5",
        quantile=lambda p, q, a, s=1: s * mp.expm1(-mp.log(q) / a),
    ),
    "Power": Record(
        (2.5,),
        stats.powerlaw(2.5),
        "~0.02, ~3, ~1e5",
        quantile=lambda p, q, a: p ** (1 / a),
    ),
    "Triangular": Record(
        (-1.0, 0.5, 3.0),
        stats.triang(0.375, -1, 4),
        "0 ~0.3 1, 0 0 1, -1 0 1, -1 ~-1e-9 0",
        quantile=lambda p, q, a, c, b: (
            a + mp.sqrt(p * (b - a) * (c - a))
            if p * (b - a) <= c - a
            else b - mp.sqrt(q * (b - a) * (b - c))
        ),
    ),
    "Gamma": Record(
        (2.5, 2.0),
        stats.gamma(2.5, 0, 2),
        "~0.01 1, ~0.1 1, 0.5 1, ~1 1, ~2.5 1, ~20 1, ~300 1, ~1e4 1, ~1e6 1",
        tails=lambda x, a, s: exact.gamma(x / s, a),
        bracket=lambda *_: (0, 1e30),
    ),
    "ChiSquare": Record(
        (3.0,),
        stats.chi2(3),
        "~0.03, 1, 2, ~7, ~150, ~1e5",
        tails=lambda x, df: exact.gamma(x / 2, df / 2),
        bracket=lambda _: (0, 1e30),
    ),
    "Beta": Record(
        (2.0, 5.5),
        stats.beta(2, 5.5),
        "~1e-3 ~1e-3, ~0.02 ~5, 0.5 0.5, ~0.4 ~0.7, ~1 ~1, 2 5, ~5 ~0.05, ~30 ~80, ~0.5 ~1e6, "
        "~1e5 ~2, ~1e3 ~1e8, ~1e6 ~1e6",
        tails=lambda x, a, b: exact.beta(x, 1 - x, a, b),
        bracket=lambda *_: (0, 1),
    ),
    "StudentT": Record(
        (4.5,),
        stats.t(4.5),
        "~0.5, 1, 2, ~2.7, 4, ~9, ~40, ~1e3, ~1e6",
        tails=exact.student,
        bracket=lambda _: (-HUGE, HUGE),
    ),
    "F": Record(
        (5.0, 12.0),
        stats.f(5, 12),
        "1 1, ~0.3 ~0.7, ~5 ~12, ~2 ~1e6, ~1e5 ~3, ~1e4 ~2e4",
        tails=lambda x, m, n: exact.beta(m * x, n, m / 2, n / 2),
        bracket=lambda *_: (0, HUGE),
    ),
    "Wald": Record(
        (1.5, 3.0),
        stats.invgauss(0.5, 0, 3),
        "1 ~1e-3, 1 ~1, ~3 ~40, 1 ~1e3, 1 ~1e6",
        tails=exact.wald,
        bracket=lambda *_: (1e-20, 1e20),
    ),
    "VonMises": Record(
        (0.0, 2.0),
        stats.vonmises_line(2.0),
        "0 ~1e-4, 0 ~1, 0 ~12, 0 ~90, 0 ~1e3, 0 ~1e6, ~1 ~0.5, ~-2 ~6, 3.1 ~40, ~0.3 ~300, "
        "~-1e-9 ~2, ~100 ~1e7, -3.141592653589793 ~3",
        tails=exact.von_mises,
        bracket=lambda *_: (-math.pi, math.pi),
    ),
    "NoncentralChiSquare": Record(
        (3.0, 2.5),
        stats.ncx2(3, 2.5),
        "~0.05 ~0.3, ~0.4 ~25, 1 ~1, ~3 ~1e-6, ~4 ~6, ~1e3 ~30, ~9 ~900",
        tails=exact.noncentral_chi_square,
        bracket=lambda *v: (0, (math.sqrt(sum(v)) + 40) ** 2),
    ),
    "NoncentralF": Record(
        (5.0, 12.0, 2.5),
        stats.ncf(5, 12, 2.5),
        "~0.3 ~0.7 ~2, 1 1 ~1e-3, ~5 ~12 ~4, ~2 ~1e4 ~30, ~400 ~3 ~60, ~8 ~50 ~600",
        tails=exact.noncentral_f,
        bracket=lambda *_: (0, HUGE),
    ),
    "TruncatedNormal": Record(
        (-1.0, 4.0, 1.0, 2.0),
        stats.truncnorm(-1, 1.5, 1, 2),
        "~-1 ~2, 0 inf, 8 9, 38 inf, -1e-8 1e-8, -inf ~-20, 5 5.000001, ~1e3 inf, "
        "0 inf ~1.5 ~2, 0 ~1 ~-50 ~0.1, -inf 0 ~-12 ~1, 0 ~1e-6 ~3 ~40, ~10 ~200 ~100 ~15",
        tails=exact.truncated,
        bracket=lambda a, b, *_: (max(a, -1e6), min(b, 1e6)),
    ),
    "Poisson": Record(
        (7.5,),
        stats.poisson(7.5),
        "~1e-3, ~0.7, ~12, ~400, ~1e5, ~1e7, ~1e9",
        tails=lambda k, lam: exact.gamma(lam, k + 1)[::-1],
        bracket=lambda _: (0, 2**53),
    ),
    "Binomial": Record(
        (40, 0.3),
        stats.binom(40, 0.3),
        "#10 ~0.3, #100 0.5, #1e3 0.999, #1e6 ~0.2, #1e9 ~1e-8, #1e9 ~0.4",
        tails=lambda k, n, p: exact.beta(1 - p, p, n - k, k + 1),
        bracket=lambda n, _: (0, n),
    ),
    "Geometric": Record(
        (0.2,),
        stats.geom(0.2),
        "~1e-7, ~1e-3, ~0.3, 0.999",
        tails=lambda k, p: (1 - (1 - p) ** k, (1 - p) ** k),
        bracket=lambda _: (1, 2**53),
    ),
    "NegativeBinomial": Record(
        (4.5, 0.4),
        stats.nbinom(4.5, 0.4),
        "~0.02 ~0.01, #5 ~0.4, ~2.5 ~1e-6, ~1e3 0.99, ~1e6 ~0.3",
        tails=lambda k, n, p: exact.beta(p, 1 - p, n, k + 1),
        bracket=lambda *_: (0, 2**53),
    ),
    "Hypergeometric": Record(
        (30, 50, 20),
        stats.hypergeom(80, 30, 20),
        "#15 #25 #10, #500 #700 #400, #30 #1e6 #1e5, #1e5 #2e5 #3e4, #4e8 #5e8 #2e3",
        tails=exact.hypergeometric,
        bracket=lambda g, b, n: (max(0, n - b), min(g, n)),
    ),
    "Zipf": Record(
        (4.5,),
        stats.zipf(4.5),
        "1.0001, 1.05, ~1.5, 2, ~3, ~8, ~40",
        tails=exact.zipf,
        bracket=lambda _: (1, 2**63 - 1),
    ),
    "LogSeries": Record(
        (0.7,),
        stats.logser(0.7),
        "~1e-9, ~0.05, ~0.6, 0.95, 0.999, 0.9999999",
        tails=exact.log_series,
        bracket=lambda _: (1, 2**53),
    ),
    "HalfNormal": Record(
        (2.0,),
        stats.halfnorm(0, 2),
        "1, ~30",
        tails=lambda x, s: (mp.erf(x / s / mp.sqrt(2)), mp.erfc(x / s / mp.sqrt(2))),
        bracket=lambda s: (0, 40 * s),
    ),
    "HalfCauchy": Record(
        (2.0,),
        stats.halfcauchy(0, 2),
        "1, ~30",
        quantile=lambda p, q, s: s * mp.sinpi(p / 2) / mp.sinpi(q / 2),
    ),
    "Maxwell": Record(
        (2.0,),
        stats.maxwell(0, 2),
        "1, ~30",
        tails=lambda x, s: exact.gamma((x / s) ** 2 / 2, mpf(1.5)),
        bracket=lambda s: (0, 40 * s),
    ),
    "InverseGamma": Record(
        (4.5, 2.0),
        stats.invgamma(4.5, 0, 2),
        "~0.02 1, 0.5 ~3, ~1 1, ~6 ~0.01, ~300 1, ~1e5 ~1e5",
        tails=lambda x, a, s: exact.gamma(s / x, a)[::-1],
        bracket=lambda *_: (1e-20, HUGE),
    ),
    "LogLogistic": Record(
        (4.5, 2.0),
        stats.fisk(4.5, 0, 2),
        "~0.05 1, 1 1, ~3 ~40, ~1e5 1",
        quantile=lambda p, q, a, s: s * (p / q) ** (1 / a),
    ),
    "Gompertz": Record(
        (0.4, 2.0),
        stats.gompertz(0.4, 0, 2),
        "~1e-100 1, ~1e-4 ~10, ~1 1, ~1e3 1, ~1e12 ~1e12",
        quantile=lambda p, q, a, s: s * mp.log1p(-mp.log(q) / a),
    ),
    "LogUniform": Record(
        (0.001, 10.0),
        stats.loguniform(0.001, 10),
        "~1e-5 ~1, 1 1.000000001, ~1e-300 ~1e300, ~2 ~5",
        quantile=lambda p, q, low, high: low**q * high**p,
    ),
    "GEV": Record(
        (0.2, 1.0, 2.0),
        stats.genextreme(-0.2, 1, 2),
        "0, ~1e-300, ~-1e-17, ~1e-9, ~-1e-5, ~0.25, ~-0.3, -1, ~1.2, ~-4, ~9",
        quantile=lambda p, q, xi: exact.bent(-mp.log(-mp.log(p)), xi),
    ),
    "GeneralizedPareto": Record(
        (0.2, 1.0, 2.0),
        stats.genpareto(0.2, 1, 2),
        "0, ~1e-300, ~-1e-17, ~1e-9, ~-1e-5, ~0.25, ~-0.3, -1, ~1.2, ~-4, ~9",
        quantile=lambda p, q, xi: exact.bent(-mp.log(q), xi),
    ),
    "PERT": Record(
        (1.0, 2.0, 5.0),
        stats.beta(2, 4, 1, 4),
        "0 ~0.3 1, 0 0 1, 0 1 1, -1 ~-1e-9 0, ~-9 ~-3 0, 0 ~6 ~12, ~2 ~5 ~14",
        tails=lambda x, a, c, b: exact.beta(
            x - a, b - x, 1 + 4 * (c - a) / (b - a), 1 + 4 * (b - c) / (b - a)
        ),
        bracket=lambda low, _, high: (low, high),
    ),
    "SkewNormal": Record(
        (3.0, 1.0, 2.0),
        stats.skewnorm(3, 1, 2),
        "0, ~1e-9, ~0.07, ~-0.6, 1, ~2.5, ~-12, ~1e3, ~1e12",
        tails=exact.skew_normal,
        bracket=lambda _: (-40, 40),
    ),
    "Bernoulli": Record(
        (0.3,),
        stats.bernoulli(0.3),
        "~1e-20, ~0.3, 0.999",
        tails=lambda k, p: (1 - p, p),
        bracket=lambda _: (0, 1),
    ),
    "DiscreteUniform": Record(
        (-20, 1000),
        stats.randint(-20, 1000),
        "1 7, #-50 #13, #-1e6 #1e7, 4e15 4.0000001e15",
        tails=lambda k, low, high: ((k + 1 - low) / (high - low), (high - 1 - k) / (high - low)),
        bracket=lambda low, high: (low, high - 1),
    ),
    "BetaBinomial": Record(
        (40, 2.0, 5.5),
        stats.betabinom(40, 2, 5.5),
        "1 ~2 ~3, #30 ~1e-8 ~1e-7, #100 ~5 ~0.3, #700 ~1e9 ~2e9, #5e3 ~0.4 ~0.7, "
        "#5e3 ~1e-6 ~3, #2e4 ~400 ~90, #2e4 ~3 ~1e5, #1e4 ~1e12 ~1e12, #1e8 2 60",
        tails=exact.beta_binomial,
        bracket=lambda n, *_: (0, n),
    ),
    "Skellam": Record(
        (7.5, 4.0),
        stats.skellam(7.5, 4),
        "~1e-4 ~1e-6, ~1.5 ~1.1, ~0.01 ~30, ~50 ~45, ~400 ~3, ~600 ~700",
        tails=exact.skellam,
        bracket=lambda first, second: (-6 * second - 300, 6 * first + 300),
    ),
}


def maker(law):
    """Return what makes a family, or a composed law, and its ordinary parameters."""
    if law in COMPOSED:
        return COMPOSED[law][0], COMPOSED[law][1:2]
    return getattr(fi, law), RECORDS[law].ordinary


def twin_of(law):
    return COMPOSED[law][2] if law in COMPOSED else RECORDS[law].twin


def ordinary(family):
    make, parameters = maker(family)
    return make(*parameters)


def method_name(family):
    """Return the name of the family's Generator method, or None."""
    irregular = {"Cauchy": "standard_cauchy", "StudentT": "standard_t"}
    names = {name.replace("_", ""): name for name in dir(fi.Generator)}
    return irregular.get(family) or names.get(family.lower())


# The families that have a Generator method -> (parameters, the same law in scipy.stats)
ORDINARY = {family: record[:2] for family, record in RECORDS.items() if method_name(family)}


def method_arguments(family):
    return () if family == "Cauchy" else maker(family)[1]


def draw(rng, family, **options):
    """Draw the family's ordinary member, through its Generator method if it has one."""
    if family not in ORDINARY:
        return ordinary(family).sample(rng=rng, **options)
    return getattr(rng, method_name(family))(*method_arguments(family), **options)


def read_reference():
    """Return {(family, parameters): {side: (p, x, tolerance)}}, from tools/make_quantiles.py."""
    path = os.environ.get("FASTINV_QUANTILES", Path(__file__).parents[1] / "data/quantiles.csv")
    rows = defaultdict(lambda: defaultdict(list))
    with open(path) as file:
        for row in csv.DictReader(file):
            law = row["family"], tuple(map(float, row["params"].split()))
            rows[law][row["side"]].append([float(row[key]) for key in ("p", "x", "tolerance")])
    return {law: {side: np.transpose(rows[law][side]) for side in rows[law]} for law in rows}
