"""The named families as the tests see them: reference rows, and one ordinary member of each."""

import csv
import math
import os
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy import stats

import fastinv as fi

# family -> (parameters, the same law in scipy.stats)
ORDINARY = {
    "Uniform": ((-1.0, 3.0), stats.uniform(-1, 4)),
    "Normal": ((1.0, 2.0), stats.norm(1, 2)),
    "Exponential": ((2.0,), stats.expon(0, 2)),
    "LogNormal": ((0.3, 0.7), stats.lognorm(0.7, 0, math.exp(0.3))),
    "Logistic": ((1.0, 2.0), stats.logistic(1, 2)),
    "Laplace": ((1.0, 2.0), stats.laplace(1, 2)),
    "Gumbel": ((1.0, 2.0), stats.gumbel_r(1, 2)),
    "Cauchy": ((0.0, 1.0), stats.cauchy()),
    "Rayleigh": ((2.0,), stats.rayleigh(0, 2)),
    "Weibull": ((1.7,), stats.weibull_min(1.7)),
    "Pareto": ((3.5,), stats.lomax(3.5)),
    "Power": ((2.5,), stats.powerlaw(2.5)),
    "Triangular": ((-1.0, 0.5, 3.0), stats.triang(0.375, -1, 4)),
    "Gamma": ((2.5, 2.0), stats.gamma(2.5, 0, 2)),
    "ChiSquare": ((3.0,), stats.chi2(3)),
    "Beta": ((2.0, 5.5), stats.beta(2, 5.5)),
    "StudentT": ((4.5,), stats.t(4.5)),
    "F": ((5.0, 12.0), stats.f(5, 12)),
    "Wald": ((1.5, 3.0), stats.invgauss(0.5, 0, 3)),
    "VonMises": ((0.0, 2.0), stats.vonmises_line(2.0)),
    "NoncentralChiSquare": ((3.0, 2.5), stats.ncx2(3, 2.5)),
    "NoncentralF": ((5.0, 12.0, 2.5), stats.ncf(5, 12, 2.5)),
    "TruncatedNormal": ((-1.0, 4.0, 1.0, 2.0), stats.truncnorm(-1, 1.5, 1, 2)),
    "Poisson": ((7.5,), stats.poisson(7.5)),
    "Binomial": ((40, 0.3), stats.binom(40, 0.3)),
    "Geometric": ((0.2,), stats.geom(0.2)),
    "NegativeBinomial": ((4.5, 0.4), stats.nbinom(4.5, 0.4)),
    "Hypergeometric": ((30, 50, 20), stats.hypergeom(80, 30, 20)),
    "Zipf": ((4.5,), stats.zipf(4.5)),
    "LogSeries": ((0.7,), stats.logser(0.7)),
}


def ordinary(family):
    return getattr(fi, family)(*ORDINARY[family][0])


def method_name(family):
    irregular = {"Cauchy": "standard_cauchy", "StudentT": "standard_t"}
    names = {name.replace("_", ""): name for name in dir(fi.Generator)}
    return irregular.get(family) or names[family.lower()]


def method_arguments(family):
    return () if family == "Cauchy" else ORDINARY[family][0]


def draw(rng, family, **options):
    """Draw the family's ordinary member through its Generator method."""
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
