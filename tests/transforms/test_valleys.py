"""Masses that are a tiny part of either tail, where a difference of CDFs has no digits left."""

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import fastinv as fi

Z = fi.Normal()
poisson = stats.poisson.pmf
COUNTS = {
    "above an atom": (lambda: fi.Mixture([0, fi.Poisson(50)]), 1, 5, lambda k: poisson(k, 50)),
    "less deep": (lambda: fi.Mixture([0, fi.Poisson(40)]), 1, 5, lambda k: poisson(k, 40)),
    "between two modes": (
        lambda: fi.Mixture([fi.Poisson(2), fi.Poisson(200)]),
        20,
        100,
        lambda k: poisson(k, 2) + poisson(k, 200),
    ),
    "mirrored": (lambda: 3 - fi.Mixture([0, fi.Poisson(50)]), -2, 2, lambda k: poisson(3 - k, 50)),
    "shifted twice": (
        lambda: fi.Mixture([0, fi.Poisson(50)]).truncate(0, 60) + 1,
        2,
        6,
        lambda k: poisson(k - 1, 50),
    ),
    "flat": (lambda: fi.DiscreteUniform(0, 10**9), 4 * 10**8, 4 * 10**8 + 9, np.ones_like),
    "very flat": (lambda: fi.DiscreteUniform(0, 10**15), 4 * 10**14, 4 * 10**14 + 9, np.ones_like),
    "power": (lambda: fi.Zipf(1.1), 10**12, 10**12 + 9, lambda k: k**-1.1),
}


@pytest.mark.parametrize("name", COUNTS)
def test_counts_in_a_window_with_little_mass(name):
    make, low, high, weight = COUNTS[name]
    X, k = make().truncate(low, high), np.arange(low, high + 1)
    p = weight(1.0 * k) / weight(1.0 * k).sum()
    assert_allclose(X.pmf(k), p, rtol=1e-10)
    assert_allclose(X.cdf(k), p.cumsum(), rtol=1e-10)
    assert X.mean() - low == pytest.approx(p @ (k - low), rel=1e-10, abs=np.spacing(1.0 * high))
    for size in (30, 2000):
        u = fi.Uniform().sample(size, rng=1)
        assert X.sample(size, rng=1).tolist() == k[p.cumsum().searchsorted(u)].tolist()


def test_a_valley_with_array_parameters():
    rates, k = np.array([3.0, 50, 90]), np.arange(1, 6)[:, None]
    X = fi.Mixture([0, fi.Poisson(rates)]).truncate(1, 5)
    cdf = (poisson(k, rates) / poisson(k, rates).sum(0)).cumsum(0)
    assert_allclose(X.cdf(k), cdf, rtol=1e-11)
    u = np.linspace(0.001, 0.999, 200)[:, None]
    assert np.array_equal(X.ppf(u), 1 + (cdf < u[:, None]).sum(1))


def two_normals_between(a, b):
    with mp.workdps(80):
        return sum(mp.ncdf(b, mean) - mp.ncdf(a, mean) for mean in (-10, 10)) / 2


def test_a_density_in_a_valley():
    M = fi.Mixture([fi.Normal(-10), fi.Normal(10)])
    X, x = M.truncate(-3, 3), [-2.9, -2, -0.001, 1, 2.5]
    cdf = [float(two_normals_between(-3, each) / two_normals_between(-3, 3)) for each in x]
    assert_allclose(X.cdf(x), cdf, rtol=1e-12)
    assert_allclose(X.ppf([cdf[0], cdf[1], cdf[4]]), [-2.9, -2, 2.5], rtol=1e-9)
    assert X.mean() == pytest.approx(0, abs=1e-9)
    for y in (1e-9, 0.01, 0.05, 2):
        assert abs(M).cdf(y) == pytest.approx(float(two_normals_between(-y, y)), rel=1e-12, abs=0)


def test_a_fold_of_a_reciprocal_keeps_its_lower_tail():
    X, y = (1 / Z) ** 2, np.array([0.005, 0.015, 0.1, 3])
    assert_allclose(X.cdf(y), stats.levy.cdf(y), rtol=1e-12)
    assert X.ppf(1e-15) == pytest.approx(stats.levy.ppf(1e-15), rel=1e-12)


def test_the_message_tells_no_mass_from_too_little():
    assert (2 * fi.Poisson(3)).truncate(1001).support()[0] == 1002
    with pytest.raises(ValueError, match="probability below 1e-250"):
        Z.round().truncate(50)
    with pytest.raises(ValueError, match="probability 0"):
        (2 * fi.Poisson(3)).truncate(3, 3)
