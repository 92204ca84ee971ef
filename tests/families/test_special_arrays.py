"""Draws that are not one inversion each: long arrays of parameters, and multivariate_normal."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import fastinv as fi

MEAN = np.array([1.0, -2.0, 30.0])
COV = np.array([[2.0, 0.6, -0.3], [0.6, 1.0, 0.2], [-0.3, 0.2, 0.5]])


@pytest.mark.parametrize("least_df", [0.05, 1.1])
def test_arrays_of_noncentral_parameters_give_each_its_law(least_df):
    source, rng = np.random.default_rng(0), fi.default_rng(1)
    df, dfden, nonc = source.uniform([least_df, 1, 0], [6, 20, 9], (100_000, 3)).T
    for u in (
        stats.ncx2.cdf(rng.noncentral_chisquare(df, nonc), df, nonc),
        stats.ncf.cdf(rng.noncentral_f(df, dfden, nonc), df, dfden, nonc),
    ):
        for part in (u[df < 2], u[nonc < 2], u[nonc > 7]):
            assert stats.kstest(part, "uniform").pvalue > 1e-3


@pytest.mark.parametrize("dfnum", [1, 3])
def test_combined_draws_take_size_dtype_out_and_any_array(dfnum):
    dfden, nonc = np.arange(1, 601), np.array([[0.0], [2.5]])
    expected = fi.default_rng(2).noncentral_f(dfnum, dfden * 1.0, nonc, (3, 2, 600))
    assert np.unique(expected).size == expected.size
    for dtype in (np.float64, np.float32):
        x = fi.default_rng(2).noncentral_f(dfnum, list(dfden), nonc, (3, 2, 600), dtype=dtype)
        out = np.empty((3, 2, 600), dtype)
        narrow = dfden.astype(np.float32), nonc.astype(np.float16)
        assert fi.default_rng(2).noncentral_f(dfnum, *narrow, out=out) is out
        assert x.dtype == dtype
        assert_array_equal(x, expected.astype(dtype))
        assert_array_equal(out, x)


@pytest.mark.parametrize("size", [1, 600, 20_000])
@pytest.mark.parametrize("varies", [False, True])
def test_von_mises_with_arrays_turns_a_centred_inversion(size, varies):
    mu, kappa = np.linspace(-7, 7, size), np.geomspace(1e-3, 1e4, size) if varies else 3.0
    x, u = fi.default_rng(5).vonmises(mu, kappa), fi.default_rng(5).random(size)
    assert abs(x).max() <= np.pi
    centred = np.angle(np.exp(1j * (x - mu)))
    assert_allclose(centred, fi.VonMises(0, kappa).ppf(u), rtol=1e-12, atol=4e-15)


def test_arrays_with_no_axes_count_as_scalars():
    inverted = fi.VonMises(1, 3).sample(600, 5)
    assert_array_equal(fi.default_rng(5).vonmises(np.array(1), np.float32(3), 600), inverted)


def test_extreme_noncentral_parameters_beside_ordinary_ones():
    df, nonc = np.array([1e-3, 1e-200, 2.0, 1e200, 0.5]), np.array([0.0, 3.0, 1e30, 1.0, 1e17])
    rng = fi.default_rng(6)
    x = rng.noncentral_chisquare(df, nonc, (4000, 5))
    assert_allclose(x[:, 2:].mean(axis=0), (df + nonc)[2:], rtol=1e-9)
    assert_allclose((x[:, 1] == 0).mean(), np.exp(-1.5), atol=0.025)
    assert_allclose((x[:, 0] < 1e-200).mean(), stats.chi2.cdf(1e-200, 1e-3), atol=0.025)
    x = rng.noncentral_f([1e-3], 1e-3, 0.0, 4000)  # both gamma variables underflow
    assert not np.isnan(x).any()
    assert_allclose((x < 1).mean(), 0.5, atol=0.025)


def test_float32_draws_overflow_without_a_warning():
    nonc, out = np.ones(100_000), np.empty(100_000, np.float32)
    x = fi.default_rng(0).noncentral_f(3, 0.2, nonc, dtype=np.float32)
    assert np.isinf(x).any()
    assert_array_equal(fi.default_rng(0).noncentral_f(3, 0.2, nonc, out=out), x)


@pytest.mark.parametrize("method", ["svd", "eigh", "cholesky"])
@pytest.mark.parametrize("size", [None, 0, 5, (2, 3), 10_001])
def test_multivariate_normal_is_numpys_transform_of_our_normals(method, size):
    inherited = np.random.Generator.multivariate_normal
    expected = inherited(fi.default_rng(3), MEAN, COV, size, method=method)
    for dtype, tolerance in [(np.float64, 1e-13), (np.float32, 2e-6)]:
        x = fi.default_rng(3).multivariate_normal(MEAN, COV, size, method=method, dtype=dtype)
        assert (x.shape, x.dtype) == (expected.shape, dtype)
        assert_allclose(x, expected, rtol=0, atol=tolerance)
        out = np.empty_like(x)
        assert fi.default_rng(3).multivariate_normal(MEAN, COV, method=method, out=out) is out
        assert_array_equal(out, x)


def test_an_indefinite_covariance_warns_at_the_callers_line():
    with pytest.warns(RuntimeWarning, match="positive-semidefinite") as caught:
        fi.default_rng(0).multivariate_normal([0, 0], [[1, 2], [2, 1]])
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda r: r.multivariate_normal(MEAN, -COV, 4, "raise"), ValueError, "semidefinite"),
        (lambda r: r.multivariate_normal(MEAN, -COV, method="cholesky"), ValueError, "definite"),
        (lambda r: r.multivariate_normal(MEAN[:2], COV), ValueError, r"\(2,\) and \(3, 3\)"),
        (lambda r: r.multivariate_normal(MEAN, COV, out=np.empty((4, 2))), ValueError, "out"),
        (lambda r: r.multivariate_normal(MEAN, COV, out=np.empty((3, 4)).T), ValueError, "C-"),
        (lambda r: r.multivariate_normal([None, 0, 0], COV), TypeError, "NoneType"),
        (lambda r: r.noncentral_chisquare(3, 600 - np.arange(700)), ValueError, r"nonc\[601\]"),
        (lambda r: r.vonmises(0, np.append(np.ones(700), -0.0)), ValueError, r"kappa\[700\]"),
        (lambda r: r.noncentral_chisquare(3, np.ones(700), 5), ValueError, "shape"),
        (lambda r: r.noncentral_f(0.5, np.ones(700), 1, (700, 1)), ValueError, "not compatible"),
        (lambda r: r.noncentral_f(3, np.ones(700), 1, dtype=int), TypeError, "dtype"),
    ],
)
def test_an_error_leaves_the_generator_where_it_was(call, error, message):
    rng = fi.default_rng(4)
    with pytest.raises(error, match=message):
        call(rng)
    assert rng.random() == fi.default_rng(4).random()
