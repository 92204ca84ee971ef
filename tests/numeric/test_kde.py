"""from_kde, against sums of normal laws and against SciPy."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import fastinv as fi

from .checks import UNIFORMS, u_error

pytestmark = pytest.mark.kernels

RNG = np.random.default_rng(0)
CASES = {
    "normal": (RNG.normal(size=500), None, None),
    "sharp edges": (RNG.random(500), 0.3, None),
    "heavy tails": (RNG.standard_cauchy(300), 0.05, None),
    "tied": (RNG.poisson(3, 400), 0.1, None),
    "one point": ([7], 2, None),
    "timestamps": (1.7e9 + RNG.normal(size=100) * 3600, None, None),
    "minute": (RNG.normal(size=50) * 1e-200, None, None),
    "weighted": (RNG.normal(size=300), None, RNG.exponential(size=300)),
    "weights of all sizes": (np.arange(60.0), 0.7, np.append(0, 10.0 ** -RNG.uniform(0, 80, 59))),
}


@pytest.mark.parametrize("name", CASES)
def test_against_the_plain_sum(name):
    data, bandwidth, weights = CASES[name]
    law = fi.from_kde(data, bandwidth, weights=weights)
    shares = np.ones(len(data)) / len(data) if weights is None else weights / weights.sum()

    def z(x):
        return (x[:, None] - data) / law.bandwidth

    assert u_error(law, lambda x: special.ndtr(z(x)) @ shares, u=UNIFORMS[::20]) < 1e-12
    assert law.u_error < 1e-12
    tails = np.geomspace(1e-280, 0.4, 60)
    low, high = law.ppf(tails), law.isf(tails)
    assert_allclose(law.cdf(low), special.ndtr(z(low)) @ shares, rtol=1e-10)
    assert_allclose(law.sf(high), special.ndtr(-z(high)) @ shares, rtol=1e-10)
    x = np.concatenate(
        [low, high, np.linspace(low[0], high[0], 99), [high[0] + 99 * law.bandwidth]]
    )
    logs = special.logsumexp(stats.norm.logpdf(z(x)), axis=1, b=shares) - np.log(law.bandwidth)
    assert_allclose(law.logpdf(x), logs, rtol=1e-12, atol=1e-11)
    assert_allclose(law.pdf(x[40:60]), np.exp(logs[40:60]), rtol=1e-11)
    assert law.support() == (-np.inf, np.inf)
    assert law.mean() == pytest.approx(shares @ data, rel=1e-13)
    assert_array_equal(pickle.loads(pickle.dumps(law)).sample(99, 1), law.sample(99, 1))


@pytest.mark.parametrize("weights", [None, np.linspace(0, 3, 500)])
def test_the_default_is_scipys(weights):
    data, x = CASES["normal"][0], np.linspace(-4, 4, 33)
    law, theirs = fi.from_kde(data, weights=weights), stats.gaussian_kde(data, weights=weights)
    assert_allclose(law.pdf(x), theirs(x), rtol=1e-12)
    variance = np.cov(data, aweights=weights, bias=True) + theirs.covariance[0, 0]
    assert law.std() == pytest.approx(np.sqrt(variance), rel=1e-13)
    assert np.ndim(law.pdf(0)) == np.ndim(law.logpdf(99)) == 0
    assert_array_equal(law.logpdf([[np.inf], [np.nan]]), [[-np.inf], [np.nan]])


def test_data_as_users_hold_it():
    expected = fi.from_kde(np.array([1.0, 2, 6]), weights=np.array([1.0, 2, 3])).sample(9, 0)
    for kind in (list, pd.Series, np.uint8, np.float32):
        law = fi.from_kde(kind([1, 2, 6]), weights=kind([1, 2, 3]))
        assert_array_equal(law.sample(9, 0), expected)


@pytest.mark.parametrize(
    ("arguments", "weights", "message"),
    [
        (([1, np.nan],), None, r"data\[1\] is nan"),
        (([[1, 2]],), None, "1-dimensional"),
        (([3, 3],), None, "must vary"),
        (([3, 4],), [1, 0], "must vary"),
        (([3, 4], 0), None, "bandwidth is 0"),
        (([3, 4], np.nan), None, "bandwidth is nan"),
        (([3, 4], 1e-16), None, "bandwidth must be from"),
        (([3, 4], [1, 2]), None, "one number"),
        (([3, 4],), [1], "weights must have 2 items"),
        (([3, 4],), [1, -1], r"weights\[1\] is -1"),
    ],
)
def test_refusals(arguments, weights, message):
    with pytest.raises(ValueError, match=message):
        fi.from_kde(*arguments, weights=weights)
