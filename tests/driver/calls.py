"""One call of every kind, for the tests of the process around a call.

Each makes its own law, so that the set-up is covered too, and returns something to compare.
"""

import math
from functools import partial

import numpy as np

import fastinv as fi

from ..families.records import ORDINARY, RECORDS, draw, ordinary

SIZES = (None, 10, 700, 20_000, 310_000)  # which between them reach every engine
POINTS = np.array([-np.inf, -1, 0, 5e-324, 1e-310, 0.3, 1, 2, 40, 720, 1e4])
TAILS = np.array([0, 5e-324, 1e-310, 1e-200, 1e-9, 0.3, 0.5, 0.9, 1])
DATA = np.random.default_rng(0).gamma(3, size=300).round(2)
LOGITS = np.random.default_rng(0).normal(0, 30, (3, 5000))
WEIGHTS = np.array([1, 0, 3, 2]) * 1e-310


def rng():
    return fi.default_rng(0)


def use(make, sizes=(None, 20_000)):
    X = make()
    results = [X.sample(size and (size, *X.shape), 0) for size in sizes]
    x, p = (a.reshape(-1, *[1] * len(X.shape)) for a in (POINTS, TAILS))
    results += [X.ppf(p), X.isf(p), X.cdf(x), X.sf(x), X.ppf(0.3), X.cdf(0.3), *X.support()]
    results += [getattr(X, name)(x) for name in ("pdf", "logpdf", "pmf") if hasattr(X, name)]
    return [*results, X.logcdf(x), X.logsf(x), X.mean(), X.std(), fi.pit(X, x, 0)]


def with_arrays(family):
    return getattr(fi, family)(*(np.full(3, value) for value in RECORDS[family][0]))


def fit_dynamic():
    law = fi.DynamicCategorical(WEIGHTS)
    law.update(1, 1e-310)
    return law.sample(1000, rng=0)


LAWS = {
    "affine": lambda: 2 * fi.Gamma(0.01) - 1e-310,
    "reciprocal": lambda: 1 / fi.Gamma(2),
    "rounded": lambda: fi.Normal().round(),
    "clipped": lambda: fi.StudentT(3).clip(0, 1),
    "folded": lambda: abs(fi.Poisson(3) - 3),
    "truncated": lambda: fi.NoncentralChiSquare(3, 2).truncate(1, 9),
    "mapped": lambda: fi.Normal().map(lambda x: x**3 + x),
    "mixture": lambda: fi.Mixture([fi.VonMises(0, 2), fi.Beta(2, 3)], [0.3, 0.7]),
    "nested": lambda: np.exp(fi.Mixture([fi.Wald(1, 2), -fi.F(5, 9)]).truncate(-2, 2)) * 3,
    "from_pdf": lambda: fi.from_pdf(lambda x: np.exp(-x * x), (-np.inf, np.inf)),
    "from_cdf": lambda: fi.from_cdf(lambda x: x * x, (0, 1)),
    "from_ppf": lambda: fi.from_ppf(lambda u: math.pow(u, 3)),
    "from_pmf": lambda: fi.from_pmf(lambda k: 0.5**k, (0, np.inf)),
    "from_scipy": lambda: fi.from_scipy(ORDINARY["Gamma"][1]),
    "from_grid": lambda: fi.from_grid([0, 1, 2, 3], WEIGHTS),
    "from_histogram": lambda: fi.from_histogram(WEIGHTS, [0, 1, 2, 3, 4]),
    "from_samples": lambda: fi.from_samples(DATA),
    "from_kde": lambda: fi.from_kde(DATA),
    "far tail": lambda: fi.Gamma(3).truncate(900),
    "Categorical": lambda: fi.Categorical(WEIGHTS),
    "Flow": lambda: fi.Flow.fit(DATA, 0),
}

CALLS = (
    {f"rng {f}": lambda f=f: [draw(rng(), f, size=size) for size in SIZES] for f in ORDINARY}
    | {family: partial(use, partial(ordinary, family)) for family in RECORDS}
    | {f"{f} arrays": partial(use, partial(with_arrays, f), (None, 2000)) for f in RECORDS}
    | {name: partial(use, make) for name, make in LAWS.items()}
    | {
        "random": lambda: [rng().random(size, np.float32) for size in SIZES],
        "integers": lambda: [rng().integers([3, 10**12], size=(9999, 2)), rng().integers(7)],
        "choice": lambda: rng().choice(4, 20_000, p=[0.5, 0.25, 0.25, 1e-310]),
        "distinct": lambda: rng().choice(4, 4, False, p=[0.5, 0.25, 0.25, 1e-310]),
        "categorical": lambda: rng().categorical(np.tile(WEIGHTS, (999, 1))),
        "permutation": lambda: rng().permutation(20_000),
        "dirichlet": lambda: rng().dirichlet([1e-3, 1, 2], 5000),
        "multinomial": lambda: rng().multinomial(50, [0.2, 0.3, 0.5], 5000),
        "urn": lambda: rng().multivariate_hypergeometric([9, 30, 7], 20, 5000),
        "multivariate_normal": lambda: rng().multivariate_normal([0, 0], [[2, 1], [1, 3]], 500),
        "other bits": lambda: fi.Generator(np.random.PCG64(0)).gamma(0.01, size=20_000),
        "Joint": lambda: fi.Joint([fi.Gamma(0.01), fi.Poisson(3)], [[1, 0.3], [0.3, 1]]).sample(
            999, 0
        ),
        "Dirichlet": lambda: fi.Dirichlet([1e-3, 1, 2]).sample(5000, 0),
        "legacy": lambda: [fi.random.RandomState(0).gamma(0.01, size=size) for size in SIZES],
        "DynamicCategorical": fit_dynamic,
        "tokens": lambda: fi.TokenSampler(top_p=0.9, seed=0).sample_with_logprobs(LOGITS, 3),
        "calibration": lambda: fi.calibration(fi.Poisson(1), DATA // 3, 0).values,
    }
)
