"""Random chains of operations against a plain model. FASTINV_CHAINS sets how many."""

import os
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fastinv as fi

from .chains import chain

pytestmark = [pytest.mark.kernels, pytest.mark.filterwarnings("ignore::RuntimeWarning:scipy")]
every_chain = pytest.mark.parametrize("seed", range(int(os.environ.get("FASTINV_CHAINS", 60))))

# The model subtracts probabilities and inverts in doubles, so it is good to about this.
MODEL_ERROR = 1e-9


def around(x):
    margin = MODEL_ERROR * (abs(x) + 1)
    return x - margin, x + margin


def assert_quantiles(x, u, cdf):
    before, after = around(x)
    assert np.all(cdf(before) <= u + MODEL_ERROR) and np.all(cdf(after) >= u - MODEL_ERROR)


@every_chain
@pytest.mark.parametrize("copies", [0, 3])
def test_draws_are_the_models_quantiles(seed, copies):
    X, cdf = chain(seed, copies)
    low, high = X.support()
    for size in (1, 40, 3000 if copies else 6000):
        x = X.sample((size, 3), seed)
        assert_quantiles(x.astype(float), fi.default_rng(seed).random((size, 3)), cdf)
        assert np.all((low <= x) & (x <= high))


@every_chain
@pytest.mark.parametrize("copies", [0, 3])
def test_tails_masses_and_densities_are_the_models(seed, copies):
    X, cdf = chain(seed, copies)
    x = X.sample((50, 3), seed).astype(float)
    before, after = around(x)
    for points in (before, after):
        least, most = around(points)
        for found in (X.cdf(points), 1 - X.sf(points)):
            assert np.all((cdf(least) - MODEL_ERROR <= found) & (found <= cdf(most) + MODEL_ERROR))
    masses = X.pmf(x) if hasattr(X, "pmf") else np.zeros(x.shape)
    if isinstance(X, fi.Discrete):
        assert np.all(masses > 0)
    # The model's jump takes in a little density, and any atoms that crowd beside this one.
    assert np.all(masses <= cdf(after) - cdf(before) + MODEL_ERROR)
    assert_allclose(
        masses[masses > 0], (X.cdf(x) - X.cdf(np.nextafter(x, -np.inf)))[masses > 0], atol=1e-12
    )
    if (smooth := masses == 0).sum() > 20:
        step = 1e-6 * (abs(x) + 1e-2)
        slopes = (cdf(x + step) - cdf(x - step)) / (2 * step)
        # Beside a pole or a kink, the difference quotient is no guide.
        assert np.mean(np.isclose(X.pdf(x), slopes, rtol=1e-4, atol=1e-7)[smooth]) > 0.9


@every_chain
def test_the_support_is_tight_and_a_pickle_is_the_same_law(seed):
    X, _ = chain(seed)
    low, high = X.support()
    assert X.cdf(np.nextafter(low, -np.inf)) == 0 and X.sf(high) == 0
    if np.isfinite(low):
        assert X.cdf(low + 1e-2 * (abs(low) + 1)) > 0 or X.logpdf(low + 1e-2) > -np.inf
    assert_array_equal(pickle.loads(pickle.dumps(X)).sample(99, 0), X.sample(99, 0))
