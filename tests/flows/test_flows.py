"""Flows: the layers against mpmath, and fits against the laws that made their data."""

import pickle
import subprocess
import sys

import mpmath as mp
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import fastinv as fi
from fastinv.flows import Affine, HeavyTails, Layer, Spline, _fit

KNOTS_Z, KNOTS_X, SLOPES = [-2, -0.5, 0.25, 3], [-7, -1, 4, 5], [0.5, 9, 0.1, 2]
FLOW = fi.Flow([HeavyTails(0.1, 0.4), Spline(KNOTS_Z, KNOTS_X, SLOPES), Affine(3, 2)])


def true_z(x):
    """FLOW's inverse, with the spline in the form that Durkan et al. (2019) give."""
    x = (x - 3) / 2
    if not KNOTS_X[0] < x < KNOTS_X[-1]:
        end = 0 if x <= KNOTS_X[0] else -1
        y = KNOTS_Z[end] + (x - KNOTS_X[end]) / SLOPES[end]
    else:
        k = sum(knot <= x for knot in KNOTS_X) - 1
        width, height = KNOTS_X[k + 1] - KNOTS_X[k], mp.mpf(KNOTS_Z[k + 1] - KNOTS_Z[k])
        t, s = (x - KNOTS_X[k]) / width, height / width
        d0, d1 = 1 / mp.mpf(SLOPES[k]), 1 / mp.mpf(SLOPES[k + 1])
        top, bottom = s * t**2 + d0 * t * (1 - t), s + (d0 + d1 - 2 * s) * t * (1 - t)
        y = KNOTS_Z[k] + height * top / bottom
    h = mp.mpf(0.1 if y < 0 else 0.4)
    return mp.sign(y) * mp.sqrt(mp.lambertw(h * y**2).real / h)


@pytest.mark.parametrize("x", [-1e25, -40, -10.9, -3, 1.001, 7, 11.5, 12.99, 50, 1e9, 1e100])
def test_flow_matches_mpmath(x):
    with mp.workdps(60):
        z, step = true_z(mp.mpf(x)), abs(x) * mp.mpf(1e-20)
        slope = (true_z(x + step) - true_z(x - step)) / (2 * step)
        cdf, sf, logpdf = map(float, (mp.ncdf(z), mp.ncdf(-z), mp.log(mp.npdf(z) * slope)))
    assert_allclose([FLOW.cdf(x), FLOW.sf(x), FLOW.logpdf(x)], [cdf, sf, logpdf], rtol=1e-12)
    assert_allclose(FLOW.ppf(cdf) if cdf < 0.5 else FLOW.isf(sf), x, rtol=1e-12)
    assert_allclose([FLOW.to_normal(x), FLOW.from_normal(float(z))], [float(z), x], rtol=1e-12)


def test_ends_and_nan():
    assert FLOW.support() == (-np.inf, np.inf)
    assert_array_equal(FLOW.cdf([-np.inf, np.inf, np.nan]), [0, 1, np.nan])
    assert_array_equal(FLOW.pdf([-np.inf, np.inf, np.nan]), [0, 0, np.nan])
    assert_array_equal(FLOW.from_normal([-np.inf, np.inf]), [-np.inf, np.inf])


def test_draws_are_the_layers_applied_to_normal_draws():
    z = fi.default_rng(1).standard_normal(100_003)
    assert_allclose(FLOW.sample(z.size, 1), FLOW.from_normal(z), rtol=1e-12, atol=1e-12)


def test_moments_of_tukey_tails():
    flow = fi.Flow([HeavyTails(0.2, 0.2), Affine(5, 3)])
    assert_allclose([flow.mean(), flow.std()], [5, 3 * 0.6**-0.75], rtol=1e-10)
    assert fi.Flow([HeavyTails(0, 1.5)]).mean() == np.inf


def test_pickle_gives_the_same_draws():
    pickled = pickle.dumps(FLOW)
    assert b"fastinv.flows._" not in pickled
    assert_array_equal(pickle.loads(pickled).sample(1000, 0), FLOW.sample(1000, 0))


class Sinh(Layer):
    def forward(self, z):
        return np.sinh(z)

    def inverse(self, x):
        return np.arcsinh(x), -0.5 * np.log1p(x * x)


def test_own_layer():
    flow, x = fi.Flow([Sinh()]), np.linspace(-30, 30, 14)
    assert_allclose(flow.logpdf(x), stats.johnsonsu(0, 1).logpdf(x), rtol=1e-13)


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ({"forward": lambda self, z: -np.sinh(z)}, "increases"),
        ({"inverse": lambda self, x: (x, 0 * x)}, "undoes"),
        ({"inverse": lambda self, x: (np.arcsinh(x), 0.5 * np.log1p(x * x))}, "log"),
    ],
)
def test_inconsistent_layer_is_refused(methods, message):
    with pytest.raises(ValueError, match=rf"layers\[1\].*{message}"):
        fi.Flow([Affine(), type("Wrong", (Sinh,), methods)()])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Affine(0, 0), "scale must be finite and > 0, but scale is 0"),
        (lambda: Affine(np.nan), "loc must be finite"),
        (lambda: HeavyTails(-1), "left must be finite and >= 0"),
        (lambda: Spline([0, 1, 1], [0, 1, 2], [1, 1, 1]), r"increasing, but z\[2\] is 1"),
        (lambda: Spline([0, 1], [0, 1], [1, 0]), r"slopes\[1\] is 0"),
        (lambda: Spline([0, 1], [0, 1, 2], [1, 1]), "one length"),
    ],
)
def test_bad_layer_arguments(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_gradient_matches_differences():
    x = np.sort(np.random.default_rng(0).normal(0, 6, 300))
    weights, knots = np.linspace(1, 3, x.size), np.array(KNOTS_X, float)
    vector = _fit.to_vector(_fit.Model(*FLOW.layers[:2]), 1)

    def at(vector):
        return _fit.log_likelihood(_fit.to_model(vector, knots, 1), 1, x, weights)

    slopes = [(at(vector + h)[0] - at(vector - h)[0]) / 2e-6 for h in 1e-6 * np.eye(vector.size)]
    assert_allclose(at(vector)[1], slopes, rtol=1e-6)


def normals(*parts):
    laws = [fi.Normal(loc, scale) for loc, scale in parts]

    def draw(size, random_state):
        loc, scale = np.array(parts)[random_state.integers(len(parts), size=size)].T
        return random_state.normal(loc, scale)

    return draw, lambda x: np.logaddexp.reduce([X.logpdf(x) for X in laws]) - np.log(len(parts))


SOURCES = {
    "bimodal": normals((-2, 0.5), (2, 1)),
    "modes far apart": normals((0, 0.01), (5e4, 1)),
    "ten modes": normals(*((20 * k, 1) for k in range(10))),
    "spike": normals((0, 1), (0.3, 1e-5)),
    **{
        name: (law.rvs, law.logpdf)
        for name, law in {
            "skewed": stats.lognorm(1),
            "very skewed": stats.lognorm(4),
            "pole": stats.gamma(0.2),
            "heavy": stats.t(3),
            "heavy and far from zero": stats.cauchy(1e9, 1e-3),
            "tiny": stats.t(5, 0, 1e-290),
            "huge": stats.gumbel_r(1e300, 1e299),
        }.items()
    },
}


@pytest.mark.parametrize("name", SOURCES)
def test_fit_reaches_the_true_held_out_likelihood(name):
    draw, logpdf = SOURCES[name]
    rng = np.random.default_rng(2)
    flow = fi.Flow.fit(draw(size=100_000, random_state=rng), 0, progress=False)
    held_out = draw(size=100_000, random_state=rng)
    assert -0.001 < np.mean(logpdf(held_out) - flow.logpdf(held_out)) < 0.005


def test_fit_keeps_a_sharp_edge_light():
    flow = fi.Flow.fit(np.random.default_rng(0).random(20_000))
    assert -0.01 < flow.ppf(1e-12) < flow.isf(1e-12) < 1.01


def test_fit_finds_the_tail_index():
    tails = fi.Flow.fit(np.random.default_rng(0).standard_cauchy(50_000)).layers[0]
    assert_allclose([tails.left, tails.right], 1, atol=0.15)


def test_rounded_data_give_a_smooth_density():
    data = np.random.default_rng(0).normal(170, 4, 50_000).round()
    flow, x = fi.Flow.fit(data, 0), np.linspace(163, 177, 57)
    assert_allclose(flow.pdf(x), stats.norm.pdf(x, 170, 4), rtol=0.15)
    assert_array_equal(fi.Flow.fit(data.astype(int).tolist(), 0).pdf(x), flow.pdf(x))


@pytest.mark.parametrize("size", [2, 3, 23, 24, 25, 33, 100])
def test_small_samples(size):
    data = np.random.default_rng(size).normal(5, 2, size)
    flow = fi.Flow.fit(data)
    assert flow.logpdf(data).sum() >= stats.norm.logpdf(data, data.mean(), data.std()).sum() - 1e-3
    assert_array_equal(fi.Flow.fit(pd.Series(data[::-1])).pdf(data), flow.pdf(data))


@pytest.mark.parametrize(
    "data",
    [
        [1.0] * 300 + [1 + 2.0**-52] * 300 + list(np.linspace(0, 0.9, 100)),
        np.random.default_rng(0).beta(0.02, 0.02, 5000),
        2.0**53 + 2 * np.random.default_rng(0).poisson(3, 5000),
    ],
    ids=["adjacent doubles", "piled on both ends", "coarse doubles"],
)
def test_heavily_tied_data(data):
    flow = fi.Flow.fit(data, 0, progress=False)
    assert np.isfinite(flow.logpdf(data)).all()
    assert np.quantile(data, 0.05) - 1 <= flow.median() <= np.quantile(data, 0.95) + 1


@pytest.mark.parametrize(
    ("data", "error", "message"),
    [
        ([1, 2, np.nan], ValueError, r"data\[2\] is nan"),
        ([np.inf, 2], ValueError, r"data\[0\] is inf"),
        ([0.0] * 999 + [1.0], ValueError, "99.9% of the data are 0.0"),
        ([0.0] * 500 + list(range(500)), ValueError, "50.1% of the data are 0.0"),
        ([4, 4, 4], ValueError, "every value is 4"),
        ([1], ValueError, "2 or more"),
        (np.eye(3), ValueError, r"shape \(3, 3\)"),
        (np.ma.array([1, 2, 3], mask=[0, 1, 0]), ValueError, "masked"),
        ([0, 1e-200, 2e-200, 3e-200, 1e200], ValueError, "typical spread"),
        (["a", "b"], TypeError, "must be real"),
    ],
)
def test_bad_data(data, error, message):
    with pytest.raises(error, match=message):
        fi.Flow.fit(data)


def test_progress(capsys, monkeypatch):
    data = np.random.default_rng(0).normal(size=500)
    fi.Flow.fit(data, progress=True)
    assert "knots on 500 points" in capsys.readouterr().err
    for seconds, progress, shown in [(np.inf, None, False), (0, None, True), (0, False, False)]:
        monkeypatch.setattr("fastinv._analysis.progress.QUIET_SECONDS", seconds)
        fi.Flow.fit(data, progress=progress)
        assert bool(capsys.readouterr().err) == shown


def test_fit_needs_no_torch():
    code = "import sys, fastinv; fastinv.Flow.fit(range(99)); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


PRICES = np.round(100 + np.cumsum(np.random.default_rng(0).normal(0, 0.1, 3000)), 2)


@pytest.mark.parametrize(
    "changes",
    [np.diff(PRICES), np.diff(PRICES.astype(np.float32)), np.diff(PRICES + 1e6) * 3 / 3.0000001],
    ids=["float64", "float32", "large and scaled"],
)
def test_near_ties_are_ties(changes):
    score = fi.Flow.fit(changes[:2000], 0).logpdf(changes[2000:]).mean()
    assert score == pytest.approx(stats.norm.logpdf(changes[2000:], 0, 0.1).mean(), abs=0.02)


def test_narrow_modes_are_not_ties():
    rng = np.random.default_rng(0)
    centres = rng.integers(5, size=4000)
    data = np.round(centres + rng.normal(0, 2e-4, 4000), 4)
    assert fi.Flow.fit(data, 0, progress=False).logpdf(data).mean() > 4


@pytest.mark.parametrize("decimals", [1, 15])
def test_zero_inflated_data_are_refused_with_a_call_that_works(decimals):
    rng = np.random.default_rng(0)
    data = np.round(rng.gamma(1.5, 4, 3000), decimals) * (rng.random(3000) < 0.4)
    with pytest.raises(ValueError, match="no atoms") as caught:
        fi.Flow.fit(data, 0)
    law = eval(str(caught.value).partition("mix it in: ")[2], {"fastinv": fi, "data": data})
    draws = law.sample(20_000, 1)
    assert np.mean(draws == 0) == pytest.approx(np.mean(data == 0), abs=0.01)
    assert np.mean(draws < 0) < 0.005


def test_zeros_among_counts_are_not_spread_below_zero():
    counts = np.random.default_rng(0).negative_binomial(1, 0.3, 5000)
    assert fi.Flow.fit(counts, 0, progress=False).cdf(0) < 0.005
