"""What the battery's reference rows leave out for the closed forms."""

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fastinv as fi

pytestmark = pytest.mark.kernels


def test_the_normal_quantile_is_good_to_1e_14_everywhere():
    rng = np.random.default_rng(0)
    u = np.concatenate([rng.random(500) / 2, 0.5 - 2 ** rng.uniform(-53, -2, 200)])
    u = np.concatenate([u, 2 ** rng.uniform(-70, -1, 500), 10 ** rng.uniform(-323, -20, 100)])
    with mpmath.workdps(50):
        errors = [
            (mpmath.ncdf(z) - p) / mpmath.npdf(z)
            for z, p in zip(fi.Normal().ppf(u).tolist(), u.tolist(), strict=True)
        ]
    assert np.all(abs(np.array(errors, float)) <= 1e-14 * abs(fi.Normal().ppf(u)) + 5e-17)
    assert_array_equal(fi.Normal().isf(u), -fi.Normal().ppf(u))
    assert fi.Normal().ppf(0.5) == 0


def test_the_normal_cdf_keeps_its_digits_far_out():
    z = np.append(np.linspace(-37, 8, 500), 0.0)
    with mpmath.workdps(50):
        assert_allclose(fi.Normal().cdf(z), [float(mpmath.ncdf(x)) for x in z], rtol=2e-15)


@pytest.mark.parametrize(
    "X",
    [
        fi.LogNormal(3, 4),
        fi.LogNormal(0, 1e-9),
        fi.Gumbel(-30, 2),
        *(family(a) for family in (fi.Weibull, fi.Pareto, fi.Power) for a in (0.2, 0.6, 1e6)),
    ],
    ids=repr,
)
def test_the_table_of_a_very_large_call_agrees_with_the_formula(X):
    q = 2 ** np.random.default_rng(0).uniform(-70, -1, 400_000)
    for quantile in (X.ppf, X.isf):
        formula = np.concatenate([quantile(part) for part in np.split(q, 4)])
        assert_allclose(quantile(q), formula, rtol=3e-13, atol=2e-14 * isinstance(X, fi.Gumbel))


def test_uniform_keeps_both_ends():
    assert fi.Uniform(-1, 0).isf(1e-300) == -1e-300
    assert fi.Uniform(0, 4).ppf(1e-300) == 4e-300


@pytest.mark.parametrize(
    ("X", "point"),
    [
        (fi.Normal(3, 0), 3),
        (fi.Cauchy(3, 0), 3),
        (fi.Gumbel(3, 0), 3),
        (fi.Exponential(0), 0),
        (fi.Uniform(2, 2), 2),
        (fi.LogNormal(0, 0), 1),
    ],
)
def test_a_scale_of_zero_is_a_point_mass(X, point):
    assert_array_equal(X.ppf([0, 1e-300, 0.5, 1]), point)
    assert_array_equal(X.cdf([point - 0.5, point, point + 0.5]), [0, 1, 1])
    assert_array_equal(X.sf([point - 0.5, point, point + 0.5]), [1, 0, 0])
    assert (X.mean(), X.std()) == (point, 0)


def test_moments_at_the_edges():
    assert_array_equal(fi.Pareto([0.5, 1, 2]).mean(), [np.inf, np.inf, 1])
    assert fi.Pareto(2).std() == np.inf
    with mpmath.workdps(60):
        for a in map(mpmath.mpf, (0.3, 30, 40, 1e7)):
            truth = mpmath.sqrt(mpmath.gamma(1 + 2 / a) - mpmath.gamma(1 + 1 / a) ** 2)
            assert_allclose(fi.Weibull(float(a)).std(), float(truth), rtol=1e-12)


def test_an_endless_triangle_draws_what_numpy_does():
    assert_array_equal(fi.default_rng(0).triangular(-np.inf, 0, 1, 9), -np.inf)


def test_shapes_of_zero_give_the_limiting_laws():
    u, x = np.array([1e-300, 0.2, 0.5, 0.9]), np.array([-2, 0, 1e-9, 1, 3, 30])
    for X, limit in [
        (fi.GEV(0, 1, 2), fi.Gumbel(1, 2)),
        (fi.GEV(-5e-324, 1, 2), fi.Gumbel(1, 2)),
        (fi.GeneralizedPareto(1e-310, 0, 2), fi.Exponential(2)),
        (fi.GeneralizedPareto(-1, 0, 3), fi.Uniform(0, 3)),
        (fi.SkewNormal(0, 1, 2), fi.Normal(1, 2)),
    ]:
        for name, at in [("ppf", u), ("isf", u), ("cdf", x), ("sf", x), ("logpdf", x)]:
            assert_allclose(getattr(X, name)(at), getattr(limit, name)(at), rtol=1e-12)


@pytest.mark.parametrize("family", [fi.GEV, fi.GeneralizedPareto])
def test_nothing_lies_beyond_the_end_that_xi_sets(family):
    rng = np.random.default_rng(0)
    X = family(-rng.uniform(0.1, 30, 999), rng.normal(size=999), rng.uniform(0.1, 9, 999))
    high = X.support()[1]
    assert np.all(X.isf(1e-300) <= high)
    assert_array_equal([X.sf(high), X.pdf(high + 1e-9), X.sf(high + 1)], 0)


def test_the_discrete_uniform_law_is_exact():
    for n in (1, 2, 6, 12, 1000):
        X, k = fi.DiscreteUniform(-3, n - 3), np.arange(n) - 3
        assert_array_equal(X.ppf((k + 4) / n), k)
        assert_array_equal(X.ppf(X.cdf(k)), k)
        assert_array_equal(X.isf(X.sf(k)), k)
    for low in (-(2**63), 2**63 - 4):
        assert set(fi.DiscreteUniform(low, low + 3).sample(99, 0).tolist()) == {
            low,
            low + 1,
            low + 2,
        }
    assert set(fi.DiscreteUniform(0, 2**52).sample(99, 0) % 4) == {0, 1, 2, 3}


@pytest.mark.parametrize(
    ("family", "parameters", "message"),
    [
        (fi.DiscreteUniform, (3, 3), "low must be < high"),
        (fi.DiscreteUniform, (0, 2**52 + 1), "Generator.integers"),
        (fi.DiscreteUniform, (-(2**63), 2**63 - 1), "Generator.integers"),
        (fi.DiscreteUniform, (0.5, 3), "whole number"),
        (fi.LogUniform, (0, 1), "low must be finite and >="),
        (fi.LogUniform, (2, [3, 1]), r"low must be < high.* at index \[1\]"),
        (fi.PERT, (0, 2, 1), "low <= mode <= high"),
        (fi.GEV, (0.1, 0, 0), "scale must be finite and > 0"),
        (fi.Bernoulli, (1.5,), r"p must be in \[0, 1\]"),
    ],
)
def test_bad_parameters_are_named(family, parameters, message):
    with pytest.raises(ValueError, match=message):
        family(*parameters)


def test_pert_agrees_with_the_beta_law_at_every_mode():
    rng = np.random.default_rng(0)
    mode, u = np.clip(rng.uniform(-0.1, 1.1, 50_000), 0, 1), rng.random(50_000) ** 2
    X, beta = fi.PERT(0, mode, 1), fi.Beta(1 + 4 * mode, 5 - 4 * mode)
    assert_allclose([X.ppf(u), X.isf(u)], [beta.ppf(u), beta.isf(u)], rtol=3e-13)
    assert_allclose([X.cdf(u), X.sf(u)], [beta.cdf(u), beta.sf(u)], rtol=1e-13)
