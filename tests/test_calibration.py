"""The probability integral transform, and the test of calibration."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import fastinv as fi

N = 100_000
RATES = np.linspace(0.1, 4, N)

LAWS = {
    "normal": lambda: fi.Normal(3, 2),
    "normal for each": lambda: fi.Normal(RATES, 1 / RATES),
    "point for some": lambda: fi.Normal(RATES, RATES > 2),
    "Poisson for each": lambda: fi.Poisson(RATES),
    "clipped for each": lambda: fi.Normal(RATES).clip(0, 3),
    "rounded": lambda: fi.Normal().round(1),
    "mixed": lambda: fi.Mixture([0, fi.Gamma(2, 1)], [0.6, 0.4]),
    "cdf with a jump": lambda: fi.from_cdf(lambda x: (x + (x >= 0.5)) / 2, (0, 1)),
}


@pytest.mark.parametrize("name", LAWS)
def test_pit_of_own_draws_is_uniform_even_with_the_same_seed(name):
    X = LAWS[name]()
    assert stats.kstest(fi.pit(X, X.sample(N, 7), 7), "uniform").pvalue > 0.001


def test_pit_of_a_continuous_law_is_its_cdf_and_draws_nothing():
    rng, x = fi.default_rng(0), pd.Series([-1, 0, np.nan, 2.5])
    assert_allclose(fi.pit(fi.Normal(1, 2), x, rng), stats.norm.cdf(x, 1, 2), rtol=1e-14)
    assert rng.random() == fi.default_rng(0).random()


def test_pit_fills_the_jump_at_an_atom_only():
    X = LAWS["cdf with a jump"]()
    values = fi.pit(X, np.full(N, 0.5), 0)
    assert stats.kstest(values, stats.uniform(0.25, 0.5).cdf).pvalue > 0.001
    assert_array_equal(values, fi.pit(X, np.full(N, 0.5), 0))
    assert_allclose(fi.pit(X, [0.2, 0.8, 9, np.nan], 0), [0.1, 0.9, 1, np.nan])
    assert isinstance(fi.pit(X, 0.5), float)


def test_calibration_agrees_with_scipy():
    x = np.random.default_rng(0).normal(size=2000)
    result, expected = fi.calibration(fi.Normal(), x, bins=5), stats.kstest(x, "norm")
    assert_allclose([result.statistic, result.pvalue], expected, rtol=1e-9)
    assert_array_equal(result.counts, np.histogram(x, stats.norm.ppf(result.edges))[0])


def test_calibration_exposes_an_overconfident_forecast():
    result = fi.calibration(fi.Normal(0, 0.7), np.random.default_rng(0).normal(size=2000))
    assert result.pvalue < 1e-6
    assert result.counts[[0, -1]].min() > 1.5 * result.counts[1:-1].max()


@pytest.mark.parametrize(
    ("X", "observations", "bins", "error", "message"),
    [
        (fi.Normal(), [], 10, ValueError, "empty"),
        (fi.Normal(), [0, np.nan], 10, ValueError, r"observations\[1\]"),
        (fi.Normal(), [0, 1], 0, ValueError, "bins"),
        (fi.Normal([0, 1]), [[0], [1]], 10, ValueError, r"shape \(2,\) do not fit"),
        (stats.norm(), [0, 1], 10, TypeError, "from_scipy"),
    ],
)
def test_calibration_refuses(X, observations, bins, error, message):
    with pytest.raises(error, match=message):
        fi.calibration(X, observations, bins=bins)
