"""Functions of a variable where doubles run out: cancellation, underflow, and 0 / 0."""

import math

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

import fastinv as fi

Z = fi.Normal()
ARCSINE = fi.Beta(0.5, 0.5)


def test_one_minus_a_beta_is_a_beta():
    assert 1 - fi.Beta([2, 3], 0.3) == fi.Beta(0.3, [2, 3])
    assert_allclose((2 - fi.Beta(2, 1)).cdf(1.5), 0.75)
    assert_allclose((1 + fi.Beta(2, 1)).cdf(1.5), 0.25)


@pytest.mark.parametrize(
    ("Y", "quantile", "rounding"),
    [
        (-ARCSINE + 1, lambda u: np.sin(np.pi / 2 * u) ** 2, 2.0**-52),
        (np.log(ARCSINE), lambda u: 2 * np.log(np.sin(np.pi / 2 * u)), 2.0**-52),
        ((fi.Exponential() + 1e6) - 1e6, lambda u: -np.log1p(-u), 2.0**-33),
        ((1 - np.tanh(3 * Z)).truncate(0, 2), lambda u: 1 + np.tanh(3 * special.ndtri(u)), 2**-52),
    ],
)
def test_a_formula_that_cancels_still_gets_a_table(Y, quantile, rounding):
    expected = quantile(fi.default_rng(1).random(50_000))
    assert_allclose(Y.sample(50_000, 1), expected, rtol=1e-12, atol=8 * rounding)
    assert Y._law.unfit_mass < 1e-9


@pytest.mark.parametrize(
    ("Y", "y", "expected"),
    [
        (np.sqrt(fi.Gamma(0.5)), [0, 1e-200], 2 / math.sqrt(math.pi)),
        (np.sqrt(fi.Gamma([0.25, 1])), [[0], [1e-200]], [[np.inf, 0], [5.51631325660e99, 2e-200]]),
        (fi.Rayleigh() ** 2, 0, 0.5),
        (1 / fi.Cauchy(), [0, -1e-320], 1 / math.pi),
        (np.exp(-fi.Exponential()), [-1, 0, 1], [0, 1, 1]),
        (np.tanh(fi.Logistic(0, 0.5)), [-1, 1], 0.5),
        (np.exp(fi.Normal(0, [1, 30])), [[0], [np.inf]], 0),
        (np.exp(fi.StudentT(3)), 0, np.inf),
    ],
)
def test_a_density_takes_its_limit(Y, y, expected):
    assert_allclose(Y.pdf(y), expected, rtol=1e-11)


def test_a_jump_at_zero_hides_no_density():
    assert_allclose((fi.Uniform(-1, 3) % 2).pdf([1e-9, 0.5, 1.9]), 0.5)
    assert_allclose(Z.map(lambda x: np.where(x > 0, x + 1, -x)).pdf(0.5), Z.pdf(0.5))


@pytest.mark.parametrize("shape", [0.001, 0.02, 1])
def test_log_of_a_gamma_that_underflows(shape):
    Y, u = np.log(fi.Gamma(shape)), np.array([1e-305, 1e-9, 0.3, 0.6])
    assert_allclose([Y.mean(), Y.std() ** 2], special.polygamma([0, 1], shape), rtol=1e-12)
    y = Y.ppf(u)
    truth = [float(mp.gammainc(shape, 0, mp.exp(each), regularized=True)) for each in y]
    assert_allclose([truth, Y.cdf(y), 1 - Y.sf(y)], [u] * 3, rtol=1e-11, atol=2e-16)
    assert_allclose(truth, u, rtol=1e-11)
    assert_allclose(Y.logpdf(y), shape * y - np.exp(y) - math.lgamma(shape), rtol=1e-12)
    assert_allclose(Y.sample(10_000, 2), Y.ppf(fi.default_rng(2).random(10_000)), 1e-12, 1e-13)


def test_log_of_a_pareto_that_overflows():
    a, q = np.array([0.0001, 0.01, 3]), np.array([[1e-50], [0.2], [0.7]])
    Y = np.log1p(fi.Pareto(a))
    assert_allclose(Y.isf(q), -np.log(q) / a, rtol=1e-12)
    assert_allclose(Y.sf(-np.log(q) / a), q + 0 * a, rtol=1e-11)
    assert_allclose(Y.pdf(-np.log(q) / a), a * q, rtol=1e-11)


@pytest.mark.parametrize("kind", ["float32", "bfloat16"])
def test_tensors_that_numpy_cannot_convert(kind):
    torch = pytest.importorskip("torch")

    def tensor(values):
        return torch.tensor(values, dtype=getattr(torch, kind), requires_grad=True)

    x = [0.0, 0.25, 1.0]
    for X in (Z, fi.Gamma(2), abs(Z), fi.Flow([])):
        for method in (X.cdf, X.sf, X.pdf, X.logpdf, X.ppf, X.isf, X.from_normal):
            assert_array_equal(method(tensor(x)), method(x))
    for X in (fi.Poisson(2), fi.Categorical([1, 2]), Z.clip(0, 1)):
        assert_array_equal(X.pmf(tensor(x)), X.pmf(x))
        assert_array_equal(fi.pit(X, tensor(x), 0), fi.pit(X, x, 0))
        assert fi.calibration(X, tensor(x), 0).pvalue == fi.calibration(X, x, 0).pvalue
    assert fi.Flow.fit(tensor(x)).layers == fi.Flow.fit(x).layers
    assert_array_equal((abs(Z) + tensor(x)).median(), (abs(Z) + np.array(x)).median())


def test_the_mean_of_a_very_rare_payout():
    assert_allclose((Z - 9).clip(0).mean(), float(mp.npdf(9) - 9 * mp.ncdf(-9)), rtol=1e-11)


def test_the_mean_of_a_fold_of_millions_of_atoms():
    assert_allclose(abs(fi.Poisson(1e12) - 10**12).mean(), math.sqrt(2e12 / math.pi), rtol=1e-7)


def test_pit_refuses_masked_values():
    with pytest.raises(ValueError, match="masked"):
        fi.pit(Z, np.ma.array([1.0, 2.0], mask=[False, True]))
