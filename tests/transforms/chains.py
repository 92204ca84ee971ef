"""Seeded random chains of operations, each beside a plain model: its CDF, from SciPy's."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

import fastinv as fi

# The model cannot tell which side of an atom a rounded number lies on, so it is read this far off.
NUDGE = 1e-11


class Pair(NamedTuple):
    law: Any
    cdf: Any

    def below(self, x):
        """P(X < x)"""
        return self.cdf(x - NUDGE * abs(x) - 1e-300)


def leaf(rng, copies):
    """With `copies`, the first parameter is an array of that many equal values."""
    a, b, m = rng.uniform(0.6, 6), rng.uniform(0.6, 6), rng.normal(0, 2)
    n, p = int(rng.integers(1, 30)), rng.uniform(0.1, 0.9)
    family, values, twin = [
        (fi.Normal, (m, b), stats.norm(m, b)),
        (fi.Laplace, (m, b), stats.laplace(m, b)),
        (fi.Gumbel, (m, b), stats.gumbel_r(m, b)),
        (fi.Gamma, (a, b), stats.gamma(a, 0, b)),
        (fi.Beta, (a, b), stats.beta(a, b)),
        (fi.StudentT, (a + 2,), stats.t(a + 2)),
        (fi.Uniform, (m, m + b), stats.uniform(m, b)),
        (fi.Weibull, (a,), stats.weibull_min(a)),
        (fi.Poisson, (a,), stats.poisson(a)),
        (fi.Binomial, (n, p), stats.binom(n, p)),
        (fi.Geometric, (p,), stats.geom(p)),
    ][rng.integers(11)]
    return Pair(family(np.full(copies, values[0]) if copies else values[0], *values[1:]), twin.cdf)


def typical(X, rng):
    """Return a point in the body of a law that is none of its atoms, and the law's spread."""
    low, high = (float(np.ravel(X.law.ppf(u))[0]) for u in (0.1, 0.9))
    low, spread = float(f"{low:.6g}"), float(f"{high - low:.3g}") or 1.0
    return low + spread * rng.uniform(0.05, 0.95), spread


def standardised(X, rng):
    centre, spread = typical(X, rng)
    return Pair((X.law - centre) / spread, lambda y: X.cdf(y * spread + centre))


def affine(X, rng, copies):
    a, b = rng.uniform(0.2, 5), rng.normal(0, 3)
    if rng.random() < 0.5:
        return Pair(a * X.law + b, lambda y: X.cdf((y - b) / a))
    return Pair(b - X.law * a, lambda y: 1 - X.below((b - y) / a))


def fold(X, rng, copies):
    X = standardised(X, rng)
    law, root = (abs(X.law), abs) if rng.random() < 0.5 else (X.law**2, lambda y: abs(y) ** 0.5)
    return Pair(law, lambda y: np.where(y < 0, 0, X.cdf(root(y)) - X.below(-root(y))))


def formula(X, rng, copies):
    X = standardised(X, rng)
    if X.cdf(30.0) - X.cdf(-30.0) < 1 - 1e-7:  # these formulas would overflow or saturate
        return X
    g, inverse = [
        (np.exp, lambda y: np.log(np.maximum(y, 1e-300))),
        (lambda x: 0.5 ** (-x), lambda y: np.log2(np.maximum(y, 1e-300))),
        (lambda x: np.tanh(x / 3), lambda y: 3 * np.arctanh(np.clip(y, -1 + 1e-16, 1 - 1e-16))),
        (lambda x: x**3, np.cbrt),
        (lambda x: np.log1p(np.exp(x)), lambda y: np.log(np.expm1(np.clip(y, 1e-300, 700)))),
    ][rng.integers(5)]
    return Pair(g(X.law), lambda y: X.cdf(inverse(y)))


def reciprocal(X, rng, copies):
    X = standardised(X, rng)

    def cdf(y):
        return X.cdf(0) - X.below(1 / np.where(y, y, 1e-30)) + (y >= 0)

    return Pair(1 / X.law, cdf)


def clip(X, rng, copies):
    low, high = sorted(typical(X, rng)[0] for _ in range(2))
    return Pair(
        X.law.clip(low, high), lambda y: np.where(y < low, 0, np.maximum(X.cdf(y), y >= high))
    )


def rounding(X, rng, copies):
    X, unit = standardised(X, rng), rng.uniform(0.05, 0.5)
    if rng.random() < 0.5:
        return Pair(X.law // unit, lambda y: X.below((np.floor(y) + 1) * unit))
    return Pair(X.law.round(1), lambda y: X.below((np.floor(10 * y) + 0.5) / 10))


def truncation(X, rng, copies):
    point, spread = typical(X, rng)
    low, high = [(point, math.inf), (-math.inf, point), (point - spread, point + spread / 3)][
        rng.integers(3)
    ]
    start, stop = X.cdf(low) if low > -math.inf else 0, X.cdf(high) if high < math.inf else 1
    if stop - start < 0.02:
        return X
    return Pair(
        X.law.truncate(low, high), lambda y: np.clip((X.cdf(y) - start) / (stop - start), 0, 1)
    )


def mixture(X, rng, copies):
    other, point, w = leaf(rng, copies), typical(X, rng)[0], rng.dirichlet([2, 2, 2])
    if rng.random() < 0.5:
        return Pair(
            fi.Mixture([X.law, other.law], w[:2]),
            lambda y: (w[0] * X.cdf(y) + w[1] * other.cdf(y)) / w[:2].sum(),
        )
    law = fi.Mixture([X.law, other.law, point], w)
    return Pair(law, lambda y: w[0] * X.cdf(y) + w[1] * other.cdf(y) + w[2] * (y >= point))


OPERATIONS = [affine, fold, formula, reciprocal, clip, rounding, truncation, mixture]


def chain(seed, copies=0):
    rng = np.random.default_rng(seed)
    X = leaf(rng, copies)
    for _ in range(rng.integers(1, 5)):
        X = OPERATIONS[rng.integers(len(OPERATIONS))](X, rng, copies)
    return X
