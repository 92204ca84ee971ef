"""The beta-binomial and Skellam laws: each quick way to a quantile, against the exact tails."""

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fastinv as fi

from . import exact

pytestmark = pytest.mark.kernels


def assert_inverts(X, u):
    k = X.ppf(u)
    assert np.all((X.cdf(k - 1) <= u * (1 + 1e-12)) & (X.cdf(k) >= u * (1 - 1e-12)))
    k = X.isf(u)
    assert np.all((X.sf(k - 1) >= u * (1 - 1e-12)) & (X.sf(k) <= u * (1 + 1e-12)))


def beside_steps(X, rng):
    """Return probabilities from far off a step to just beside one, where estimates are in doubt."""
    u = X.cdf(X.ppf(rng.random(X.shape) ** 4 / 2))
    u = u * (1 + rng.choice([-1, 1], X.shape) * 10 ** rng.uniform(-11, 0, X.shape))
    return np.clip(u, 1e-300, 1 - 1e-9)


def test_skellam_quantiles_invert_the_tails():
    rng = np.random.default_rng(0)
    for low, high in [(-3, 2), (0, 4), (4, 14)]:
        means = 10 ** rng.uniform(low, high, (2, 20_000 if low < 4 else 300))
        X = fi.Skellam(*means)
        assert_inverts(X, beside_steps(X, rng))
        mirror = fi.Skellam(*means[::-1])
        assert_inverts(X, beside_steps(mirror, rng))


def test_beta_binomial_quantiles_invert_the_tails():
    rng = np.random.default_rng(1)
    for digits, size in [(3, 5000), (15, 300)]:
        n = (10 ** rng.uniform(0, digits, size)).astype(int)
        X = fi.BetaBinomial(n, *10 ** rng.uniform(-4, 8, (2, size)))
        assert_inverts(X, beside_steps(X, rng))


@pytest.mark.parametrize("n", [1024, 1025])
@pytest.mark.parametrize(
    "shapes", [(1e-100, 1e-90), (1e-9, 2), (0.5, 0.5), (30, 900), (1e100, 3e99)]
)
def test_beta_binomial_tails_by_sums_and_by_the_integral(n, shapes):
    X, k = fi.BetaBinomial(n, *shapes), np.array([0, 1, 30, 512, 790, n - 2, n - 1])
    with mpmath.workdps(130):
        truth = [exact.beta_binomial(*map(mpmath.mpf, (int(j), n, *shapes))) for j in k]
        masses = [exact.beta_binomial(mpmath.mpf(29), *map(mpmath.mpf, (n, *shapes)))[0]]
        mass = float(truth[2][0] - masses[0])
    assert_allclose([X.cdf(k), X.sf(k)], np.array(truth, float).T, rtol=1e-12, atol=1e-300)
    assert_allclose(X.pmf(30), mass, rtol=1e-12, atol=1e-300)


def test_a_wide_beta_binomial_law_draws_the_same_from_its_table():
    X, u = fi.BetaBinomial(10**5, 0.7, 2), np.random.default_rng(2).random(2000) ** 5
    assert_array_equal(X.ppf(u)[:200], X.ppf(u[:200]))


def test_degenerate_members():
    u, k = np.array([0, 1e-30, 0.3, 0.999, 1]), np.arange(-30, 30)
    for X, sign in [(fi.Skellam(4, 0), 1), (fi.Skellam(0, 4), -1)]:
        assert_array_equal(X.ppf(u), fi.Poisson(4).ppf(u) if sign > 0 else -fi.Poisson(4).isf(u))
        assert_allclose(X.pmf(k), fi.Poisson(4).pmf(sign * k), rtol=1e-13)
    for X in (fi.Skellam(0, 0), fi.BetaBinomial(0, 2, 3)):
        assert_array_equal(X.ppf(u), 0)
        assert_array_equal(X.sample(2000, 0), 0)
        assert_array_equal([X.pmf(k), X.cdf(k)], [k == 0, k >= 0])
