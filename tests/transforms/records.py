"""Composed laws for the families' battery: each made from one number, beside its twin in SciPy."""

import math

import numpy as np
from scipy import stats

import fastinv as fi


class TwoExponentials(stats.rv_continuous):
    """Means of 1 and of 3, in equal shares."""

    def _pdf(self, x):
        return (np.exp(-x) + np.exp(-x / 3) / 3) / 2

    def _cdf(self, x):
        return -(np.expm1(-x) + np.expm1(-x / 3)) / 2

    def _sf(self, x):
        return (np.exp(-x) + np.exp(-x / 3)) / 2

    def _stats(self):
        return 2, 6, None, None


def both_ways(p):
    """The discrete Laplace law."""
    return fi.Mixture([fi.Geometric(p) - 1, -fi.Geometric(p)], [1, 1 - p])


# name -> (how it is made, from which number, its twin)
COMPOSED = {
    "affine": (lambda a: 1 - fi.Weibull(a) * 2, 1.7, stats.weibull_max(1.7, 1, 2)),
    "reciprocal": (lambda a: 2 / fi.Gamma(a), 4.5, stats.invgamma(4.5, 0, 2)),
    "exp": (lambda s: np.exp(fi.Logistic(0, s)), 0.2, stats.fisk(5)),
    "log": (lambda a: np.log(fi.Gamma(a)), 2.5, stats.loggamma(2.5)),
    "power": (lambda s: fi.Exponential(s) ** -0.2, 1.0, stats.invweibull(5)),
    "fold": (lambda m: abs(fi.Normal(m, 2)), 1.3, stats.foldnorm(0.65, 0, 2)),
    "square": (lambda m: fi.Normal(m) ** 2, 1.5, stats.ncx2(1, 2.25)),
    "truncation": (lambda s: fi.Exponential(s).truncate(0, 3), 2.0, stats.truncexpon(1.5, 0, 2)),
    "mixture apart": (lambda a: fi.Mixture([fi.Gamma(a), -fi.Gamma(a)]), 2.0, stats.dgamma(2)),
    "mixture": (
        lambda s: fi.Mixture([fi.Exponential(), fi.Exponential(s)]),
        3.0,
        TwoExponentials(a=0)(),
    ),
    "shifted counts": (lambda lam: fi.Poisson(lam) + 3, 7.5, stats.poisson(7.5, 3)),
    "floor": (lambda s: np.floor(fi.Exponential(s)), 3.0, stats.geom(-math.expm1(-1 / 3), -1)),
    "truncated counts": (
        lambda p: (fi.Geometric(p) - 1).truncate(0, 11),
        0.2,
        stats.boltzmann(-math.log(0.8), 12),
    ),
    "mixed counts": (both_ways, 0.3, stats.dlaplace(-math.log(0.7))),
}
