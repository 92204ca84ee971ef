"""Mixtures, truncations, and laws that combine every operation."""

import math
import pickle

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import fastinv as fi

Z, E = fi.Normal(), fi.Exponential()
GAPPED = fi.Mixture([fi.Uniform(0, 1), fi.Uniform(5, 6)], [1, 1])
U = np.array([1e-40, 1e-9, 0.003, 0.21, 0.5])


def close(actual, expected, rtol=1e-12, atol=0):
    assert_allclose(actual, np.array(expected, dtype=float), rtol=rtol, atol=atol)


def test_a_gap_is_never_drawn():
    close(GAPPED.median(), 1)
    draws = GAPPED.sample(100_000, 0)
    assert not np.any((draws > 1) & (draws < 5))
    assert GAPPED.support() == (0, 6)
    assert GAPPED.truncate(3, 10).support() == (5, 6)
    assert GAPPED.truncate(-1, 3).support() == (0, 1)


def test_mixture_of_normals_against_mpmath():
    parts = [(0.25, -2, 0.5), (0.75, 2, 1.5)]
    X = fi.Mixture([fi.Normal(m, s) for _, m, s in parts], [1, 3])
    assert isinstance(X, fi.Continuous) and isinstance(X, fi.Mixture)
    for x in (-50, -9, -2, -0.4, 1, 12, 55):
        cdf, sf = (float(sum(w * mp.ncdf(k * (x - m), 0, s) for w, m, s in parts)) for k in (1, -1))
        pdf = sum(w * mp.npdf(x, m, s) for w, m, s in parts)
        close([X.cdf(x), X.sf(x), X.pdf(x)], [cdf, sf, pdf])
        close(X.ppf(cdf) if cdf < 0.5 else X.isf(sf), x)
    close(X.logpdf(200), math.log(0.75) + stats.norm.logpdf(200, 2, 1.5))
    close([X.mean(), X.std()], [1, math.sqrt(0.25 * 9.25 + 0.75 * 3.25)])
    close(X.cdf(X.sample(50_000, 0)), fi.default_rng(0).random(50_000), atol=1e-13)


def test_weights_are_drawn_in_their_shares():
    weights, n = np.array([0.5, 0.3, 0.2]), 200_000
    for X in (fi.Categorical(weights), fi.Mixture([0, 1, 2], weights)):
        assert stats.chisquare(np.bincount(X.sample(n, 0)), n * weights).pvalue > 0.001


def test_zero_inflated_counts():
    X, k = fi.Mixture([0, fi.Poisson(4)], [0.3, 0.7]), np.arange(60)
    masses = 0.7 * stats.poisson.pmf(k, 4) + 0.3 * (k == 0)
    assert isinstance(X, fi.Discrete) and X.support() == (0, np.inf)
    close(X.pmf(k), masses)
    u = fi.default_rng(0).random(100_000)
    assert_array_equal(X.sample(u.size, 0), np.searchsorted(masses.cumsum(), u))
    assert X.isf(0.7e-200) == fi.Poisson(4).isf(1e-200)
    assert_array_equal(X.ppf([0, 1, 2]), [0, np.inf, np.nan])


def test_mixture_of_discrete_and_continuous_parts():
    X = fi.Mixture([fi.Poisson(2), fi.Normal(1, 1), 0.5], [2, 1, 1])
    close(X.pmf([0, 0.5, 0.7]), [math.exp(-2) / 2, 0.25, 0])
    close(X.pdf([0, 0.7]), stats.norm.pdf([0, 0.7], 1) / 4)
    draws = X.sample(200_000, 0)
    for atom in (0, 0.5, 3):
        assert stats.binomtest(np.sum(draws == atom), draws.size, X.pmf(atom)).pvalue > 0.001


def test_weight_zero_counts_for_nothing():
    X = fi.Mixture([fi.Cauchy(), fi.Uniform()], [0, 1e308])
    close([*X.support(), X.mean(), X.std()], [0, 1, 0.5, 12**-0.5])


def test_mixture_with_array_parameters():
    w, loc = np.array([0, 0.2, 1]), np.array([1.0, 2, 3])
    X = fi.Mixture([0, fi.Normal(loc)], [w, 1 - w])
    close(X.cdf(1), w + (1 - w) * stats.norm.cdf(1, loc))
    close(X.ppf(0.8), [*stats.norm.ppf([0.8, 0.75], loc[:2]), 0])
    close(X.mean(), (1 - w) * loc)


def test_normal_far_out():
    close(Z.truncate(9, np.inf).ppf(0.5), 9.0757870654918)
    close(Z.truncate(high=-9).median(), -9.0757870654918)
    close(Z.truncate(100).mean(), mp.npdf(100) / mp.ncdf(-100))


@pytest.mark.parametrize("start", [0.5, 40, 500, 5000])
def test_exponential_forgets_its_past(start):
    for X, sign in ((E.truncate(start), 1), ((-E).truncate(high=-start), -1)):
        outward = X.isf if sign > 0 else X.ppf
        close(outward(U), sign * (start - np.log(U)))
        close(outward(1e-280), sign * (start + 280 * math.log(10)))
        close(X.pdf(sign * (start + 1)), math.exp(-1), 1e-11)
        close([X.mean(), X.std()], [sign * (start + 1), 1], 1e-10)


def test_power_tail_far_out():
    close(fi.Pareto(3).truncate(1e100).median(), 1e100 * 2 ** (1 / 3))
    close(fi.Pareto(0.0625).truncate(1e200).median(), 1e200 * 2**16)


def test_mass_beyond_the_largest_double_rounds_to_infinity():
    X = np.exp(fi.Cauchy()).truncate(1)
    close(X.isf([0.5, 1e-5]), [math.e, np.inf])


def test_relative_accuracy_beside_a_bound_at_zero():
    X = fi.Logistic().truncate(0)
    close(X.ppf(U), 2 * np.arctanh(U))
    close(X.cdf(U), np.tanh(U / 2))
    narrow = fi.Logistic().truncate(-1e-12, 3e-12)
    close([narrow.cdf(0), narrow.pdf(0), narrow.mean()], [0.25, 0.25e12, 1e-12])


@pytest.mark.parametrize(
    ("low", "high"), [(1, np.inf), (2, 5), (2.5, 7.5), (40, 45), (400, np.inf)]
)
def test_truncated_counts_include_both_bounds(low, high):
    X, k = fi.Poisson(3).truncate(low, high), np.arange(math.ceil(low), min(high, low + 80) + 0.25)
    terms = [mp.mpf(3) ** j / mp.factorial(j) for j in k]
    masses = np.array([term / sum(terms) for term in terms], dtype=float)
    close(X.pmf(k), masses, 1e-11)
    close([*X.support(), X.mean()], [k[0], np.floor(high), masses @ k])
    u = fi.default_rng(0).random(20_000)
    assert_array_equal(
        X.sample(u.size, 0), k[np.searchsorted(masses.cumsum(), u)].astype(int), strict=True
    )


def test_truncation_keeps_the_rule_at_a_step():
    X = fi.Categorical(np.ones(7), values=range(7)).truncate(1, 5)
    assert_array_equal(X.ppf(np.arange(1, 6) / 5), [1, 2, 3, 4, 5])
    for point in (Z.clip(0).truncate(0, 0), fi.Mixture([0]), fi.Mixture([0 * Z])):
        close([point.pmf(0), point.std(), *point.sample(2), point.sample()], [1, 0, 0, 0, 0])


def test_truncation_with_array_parameters():
    low = np.array([0, 3, 300])
    X = fi.Exponential([[1], [2]]).truncate(low)
    close(X.isf(1e-20), low + np.array([[1], [2]]) * math.log(1e20))
    close(X.ppf(0.2), low - np.array([[1], [2]]) * math.log(0.8))
    close(X.mean(), low + np.array([[1], [2]]))


def test_truncating_again_narrows_the_interval():
    X = E
    for k in range(30):
        X = X.truncate(k / 10, 9 - k / 10)
    close(X.cdf(4), math.expm1(2.9 - 4) / math.expm1(2.9 - 6.1))


def test_operations_compose():
    mixed = fi.Mixture([0.5, fi.Normal(0, 1), fi.Exponential(2)], [0.2, 0.5, 0.3])
    Y = (3 * mixed.truncate(-1, 4) - 0.5) ** 2

    def within(a, b):
        a, b = max(a, -1), min(b, 4)
        exponential = mp.exp(-max(a, 0) / 2) - mp.exp(-b / 2)
        return 0.2 * (a <= 0.5 <= b) + 0.5 * (mp.ncdf(b) - mp.ncdf(a)) + 0.3 * exponential

    for y in (0.01, 0.9, 1, 5, 100):
        share = within((0.5 - y**0.5) / 3, (0.5 + y**0.5) / 3) / within(-1, 4)
        close(Y.cdf(y), share)
        close(Y.ppf(float(share) * (1 - 1e-15)), y, 1e-11)
    close([Y.pmf(1), Y.pmf(2), *Y.support()], [0.2 / within(-1, 4), 0, 0, 11.5**2])

    def weighted(x):
        return (3 * x - 0.5) ** 2 * (0.5 * mp.npdf(x) + 0.15 * mp.exp(-x / 2) * (x > 0))

    close(Y.mean(), (0.2 + mp.quad(weighted, [-1, 0, 4])) / within(-1, 4), 1e-11)
    assert_array_equal(pickle.loads(pickle.dumps(Y)).sample(999, 0), Y.sample(999, 0))


def test_map_goes_part_by_part():
    X = fi.Mixture([fi.Uniform(-3, -2), fi.Uniform(2, 3)]).map(lambda x: np.sqrt(x * x - 4))
    close(X.cdf(1.5), 0.5)


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: fi.Mixture([], []), ValueError, "empty"),
        (lambda: fi.Mixture([Z, E], [1]), ValueError, "each of 2 components"),
        (lambda: fi.Mixture([Z, E], [1, -1]), ValueError, r"weights\[1\] must be finite and >= 0"),
        (lambda: fi.Mixture([Z, E], [np.nan, 1]), ValueError, r"weights\[0\]"),
        (lambda: fi.Mixture([Z, E], [0, 0]), ValueError, "sum of the weights"),
        (lambda: fi.Mixture([Z, stats.norm()]), TypeError, r"components\[1\]"),
        (lambda: E.truncate(2, 1), ValueError, "low must be at most high"),
        (lambda: E.truncate(np.nan), ValueError, "low must be a number"),
        (lambda: E.truncate(-2, -1), ValueError, "probability 0"),
        (lambda: Z.truncate(1, 1), ValueError, "probability 0"),
        (lambda: GAPPED.truncate(2, 3), ValueError, "probability 0"),
        (lambda: fi.Poisson(3).truncate(1.2, 1.8), ValueError, "probability 0"),
        (lambda: E.truncate([1, 1e4]), ValueError, r"index \[1\].*scalar parameters"),
    ],
)
def test_refusals(make, error, message):
    with pytest.raises(error, match=message):
        make()
