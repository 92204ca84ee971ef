"""from_pmf, against exact sums and against Hurwitz's zeta function."""

import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import fastinv as fi

from .checks import UNIFORMS

pytestmark = pytest.mark.kernels


def assert_inverts(law, sf, slack=1e-12):
    q = UNIFORMS[UNIFORMS > 1e-7]
    k = law.isf(q)
    assert_array_equal(k, np.floor(k))
    assert np.all((sf(k) <= q * (1 + slack)) & (sf(k - 1) >= q * (1 - slack)))
    u = fi.default_rng(2).random(5000)
    draws = law.sample(5000, fi.default_rng(2))
    assert draws.dtype == np.int64
    assert_array_equal(draws, law.ppf(u))
    assert law.u_error < 1e-12


def inverse_cube(k):
    return 1 / k**3


@pytest.mark.parametrize(
    "pmf",
    [
        lambda k: stats.poisson.pmf(k, 3),
        lambda k: 3**k / special.factorial(k),
        lambda k: 3**k / math.factorial(k),
        lambda k: 3**k / math.factorial(int(k)),
        lambda k: math.exp(k * math.log(3) - math.lgamma(k + 1)),
    ],
)
def test_poisson_however_it_is_written(pmf):
    law = fi.from_pmf(pmf)
    assert_inverts(law, lambda k: stats.poisson.sf(k, 3))
    assert (law.isf(1e-20), law.ppf(0), law.support()) == (30, 0, (0, np.inf))
    assert_allclose(law.pmf([-1, 2, 2.5]), [0, 4.5 * np.exp(-3), 0])
    assert_allclose([law.mean(), law.std()], [3, 3**0.5])


@pytest.mark.parametrize("power", [1.7, 2.0, 3.5])
def test_power_tails(power):
    law = fi.from_pmf(lambda k: k**-power, (1, np.inf))
    assert_inverts(law, lambda k: special.zeta(power, k + 1) / special.zeta(power))
    k = np.array([1.0, 7, 1000, 10**6, 10**12])
    assert_allclose(law.sf(k), special.zeta(power, k + 1) / special.zeta(power), rtol=1e-12)
    assert_allclose(law.pmf(k), k**-power / special.zeta(power), rtol=1e-13)
    assert_array_equal(law.isf(law.sf(k[:4])), k[:4])
    every = np.arange(1.0, 3000)
    u = law.cdf(every)
    # Near 1 the CDF may round up past the step, and then the next integer is the right quantile.
    excess, found = law.sf(every) / (1 - u) - 1, law.ppf(u)
    assert_array_equal(found[excess <= 0], every[excess <= 0])
    assert_array_equal(found[excess > 1e-12], every[excess > 1e-12] + 1)
    assert np.isin(found - every, [0, 1]).all()
    assert_array_equal(found[u < 0.999], every[u < 0.999])
    assert law.support() == (1, np.inf)
    mean = special.zeta(power - 1) / special.zeta(power) if power > 2 else np.inf
    assert law.mean() == pytest.approx(mean, rel=1e-9)


def test_a_rough_tail_does_not_hide_divergence():
    assert fi.from_pmf(lambda k: (2 + np.sin(k)) / k**3, (1, np.inf)).std() == np.inf


@pytest.mark.parametrize("lam", [1e10, 1.2345e13])
def test_scipys_poisson_with_a_huge_mean(lam):
    u = UNIFORMS[:20_000]
    assert_array_equal(fi.from_scipy(stats.poisson(lam, 2)).ppf(u), fi.Poisson(lam).ppf(u) + 2)


def test_a_draw_beyond_int64_raises():
    law = fi.from_pmf(lambda k: k**-1.1, (1, np.inf))
    assert 1e29 < law.isf(1e-3) < 1e30
    with pytest.raises(OverflowError, match="int64"):
        law.sample(1000, 0)


def test_wide_laws():
    assert_inverts(fi.from_pmf(lambda k: np.exp(-1e-9 * k)), lambda k: np.exp(-1e-9 * (k + 1)))
    uniform = fi.from_pmf(np.ones_like, (1, 10**10))
    assert_inverts(uniform, lambda k: (1e10 - k) / 1e10)
    assert uniform.support() == (1, 1e10)
    both_sides = fi.from_pmf(lambda k: 1 / (1 + k * k), (-np.inf, np.inf))
    assert both_sides.pmf(0) == pytest.approx(np.tanh(np.pi) / np.pi, rel=1e-13)
    assert both_sides.cdf(-4) == pytest.approx(both_sides.sf(3), rel=1e-13)


def test_far_modes_and_holes():
    two = fi.from_pmf(lambda k: np.exp(-((k - 5) ** 2)) + np.exp(-((k - 3e7) ** 2) / 1e8) / 1e4)
    assert_array_equal(two.ppf([0.25, 0.75]), [5, 3e7])
    odd = fi.from_pmf(lambda k: k % 2 * np.exp(-(((k - 5e5) / 1e3) ** 2) / 2))
    assert np.all(odd.sample(1000, 0) % 2 == 1)
    assert_allclose([odd.mean(), odd.std()], [5e5, 1e3])


def test_finite_domains_and_functions_of_ints():
    binomial = fi.from_pmf(lambda k: math.comb(20, k), (0, 20))
    assert_allclose(binomial.cdf(np.arange(21)), stats.binom.cdf(np.arange(21), 20, 0.5))
    assert_array_equal(fi.from_pmf([0, 0, 1, 1, 0].__getitem__, (0, 4)).ppf([0, 1]), [2, 3])
    assert fi.from_pmf(lambda k: {-2: 1, 900: 3}.get(k, 0), (-5, np.inf)).support() == (-2, 900)
    assert fi.from_pmf(np.ones_like, (6.5, 7.5)).support() == (7, 7)


@pytest.mark.parametrize("domain", [(1, 50), (1, np.inf)])
def test_pickle_gives_the_same_draws(domain):
    law = fi.from_pmf(inverse_cube, domain)
    assert_array_equal(pickle.loads(pickle.dumps(law)).sample(999, 1), law.sample(999, 1))


@pytest.mark.parametrize(
    ("pmf", "domain", "message"),
    [
        (lambda k: 1 / k, (1, np.inf), "not summable"),
        (np.ones_like, (0, np.inf), "not summable"),
        (inverse_cube, (0, np.inf), "infinite at k = 0"),
        (inverse_cube, (0, 9), "infinite at k = 0"),
        (lambda k: 5 - k, (0, 9), "not be negative, but is -1.0 at k = 6"),
        (lambda k: np.where(k == 4, np.nan, 0.5**k), (0, np.inf), "NaN at k = 4"),
        (lambda k: np.where(k == 4, np.nan, k**-2), (1, np.inf), "NaN at k = 4"),
        (lambda k: 200**k / special.factorial(k), (0, np.inf), "infinite at k = 134"),
        (np.zeros_like, (0, 9), "no mass"),
        (lambda k: k % 2 / k**1.5, (1, np.inf), "too rough"),
        (lambda k: 1 / math.comb(k + 2, 2), (0, np.inf), "takes only ints"),
        (np.ones_like, (0.2, 0.8), "domain must hold an integer"),
    ],
)
def test_refusals(pmf, domain, message):
    with pytest.raises(ValueError, match=message):
        fi.from_pmf(pmf, domain)
