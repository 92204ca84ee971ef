"""Composed laws in whole programs: threads, forks, long chains, wide mixtures and their limits."""

import os
import pickle
import signal
import subprocess
import sys
import textwrap
import tracemalloc

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import fastinv as fi

Z = fi.Normal()
RATES = np.linspace(0.5, 9, 1000)
WITH_ARRAYS = {
    "zero-inflated": lambda: fi.Mixture([0, fi.Poisson(RATES)], [RATES / 10, 1]),
    "truncated": lambda: fi.Gamma(RATES).truncate(1, RATES + 3),
    "overlapping": lambda: fi.Mixture([fi.Normal(RATES), fi.Laplace(2, RATES)]),
    "folded": lambda: abs(fi.Logistic(RATES) - 3) ** 1.5,
}
with_arrays = pytest.mark.parametrize("name", WITH_ARRAYS)


def run_alone(code):
    header = "import os, signal, sys, threading, time, numpy as np, fastinv as fi\n"
    subprocess.run([sys.executable, "-c", header + textwrap.dedent(code)], check=True, timeout=120)


def test_threads_build_and_share_new_laws():
    run_alone("""
        from concurrent.futures import ThreadPoolExecutor
        sys.setswitchinterval(1e-5)
        makers = [
            lambda: fi.Mixture([fi.Poisson(6.0), fi.Gamma(2, 3)]),
            lambda: abs(fi.Poisson(6.0) - 4),
            lambda: fi.Normal().map(np.sinh).truncate(-1, 9),
        ]
        with ThreadPoolExecutor(3) as pool:
            for make in makers:
                alone = make().sample(9000, 1)
                shared = [X for X in [make() for _ in range(5)] for _ in range(3)]
                for x in pool.map(lambda X: (X or make()).sample(9000, 1), shared + [None] * 6):
                    assert np.array_equal(x, alone)
    """)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_while_another_thread_builds_a_law():
    run_alone("""
        def build():
            while True:
                fi.Mixture([fi.Normal(9 * k) for k in range(20)]).mean()
                np.exp(fi.Normal()).std()
        np.exp(fi.Normal()).std()
        threading.Thread(target=build, daemon=True).start()
        time.sleep(0.05)
        if not (child := os.fork()):
            signal.alarm(60)
            os._exit(not np.exp(fi.Normal()).std() > 2)
        os._exit(os.waitpid(child, 0)[1] != 0)
    """)


@with_arrays
def test_threads_and_out_change_nothing(name):
    X, size = WITH_ARRAYS[name](), (60, RATES.size)
    alone = X.sample(size, fi.default_rng(1, threads=1))
    out = np.empty_like(alone)
    assert X.sample(rng=fi.default_rng(1, threads=2), out=out) is out
    assert_array_equal(out, alone)
    assert_array_equal(X.ppf(fi.default_rng(1).random(size)), alone)


@with_arrays
def test_dask_gives_the_same_bits(name):
    dask = pytest.importorskip("fastinv.integrations.dask")
    X, size = WITH_ARRAYS[name](), (7, RATES.size)
    assert_array_equal(dask.sample(X, size, 7, 3).compute(), X.sample(size, 7))


@with_arrays
def test_a_call_takes_no_memory_of_its_own_size(name):
    X = WITH_ARRAYS[name]()
    tracemalloc.start()
    try:
        x = X.sample((200, RATES.size), 0)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 1.1 * x.nbytes


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs timers")
def test_ctrl_c_stops_a_search_and_rewinds():
    X, rng = WITH_ARRAYS["overlapping"](), fi.default_rng(0)
    before, handler = (
        rng.bit_generator.state,
        signal.signal(signal.SIGALRM, signal.default_int_handler),
    )
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.02)
            X.sample((10**5, RATES.size), rng)
    finally:
        signal.signal(signal.SIGALRM, handler)
    assert rng.bit_generator.state == before


def test_parameters_that_broadcast_against_each_other():
    shape, cut, weight = (
        np.array([[0.7], [2], [5]]),
        np.array([0.1, 0.5, 1, 2]),
        np.full((2, 1, 1), 3),
    )
    X = fi.Mixture([fi.Gamma(shape).truncate(cut), fi.Normal(cut, 2)], [weight, 1])
    u = fi.default_rng(0).random((50, 2, 3, 4))
    x, tail = X.ppf(u), stats.gamma(shape).sf
    assert X.shape == (2, 3, 4)
    expected = 0.75 * tail(np.maximum(x, cut)) / tail(cut) + 0.25 * stats.norm.sf(x, cut, 2)
    assert_allclose(1 - u, expected, rtol=1e-11)


@pytest.mark.parametrize("start", [fi.Gamma(2), fi.Poisson(2), fi.Gamma([2, 2])])
def test_a_thousand_affine_steps(start):
    X, x = start, start.sample((9, 2), 0)
    for _ in range(1000):
        X, x = 0.5 - X / -1.001, 0.5 - x / -1.001
    assert_allclose(X.sample((9, 2), 0), x, rtol=1e-12)
    assert_allclose(X.std(), np.sqrt(2) / 1.001**1000, rtol=1e-12)
    assert_array_equal(pickle.loads(pickle.dumps(X)).sample((9, 2), 0), X.sample((9, 2), 0))


def test_a_long_run_of_integer_steps_stays_exact():
    X = fi.Poisson(2)
    for k in range(1000):
        X = k - X
    assert_array_equal(X.sample(99, 0), fi.Poisson(2).sample(99, 0) + 500, strict=True)


def test_nested_folds():
    X, x = fi.Gamma(2), fi.Gamma(2).sample(20_000, 1)
    for _ in range(8):
        X, x = abs(X - 1), abs(x - 1)
    assert stats.kstest(x, X.cdf).pvalue > 0.001
    assert_allclose(X.cdf(X.sample(20, 0)), fi.default_rng(0).random(20), rtol=1e-12)


@pytest.mark.parametrize("count", [300, 10_000])
def test_wide_mixtures(count):
    rng = np.random.default_rng(0)
    means, weights = rng.normal(0, 30, count), rng.random(count)
    X = fi.Mixture(map(fi.Normal, means), weights)
    found = special.ndtr(X.sample(10, 0)[:, None] - means) @ weights / weights.sum()
    assert_allclose(found, fi.default_rng(0).random(10), rtol=1e-12)
    apart = fi.Mixture([fi.Uniform(2 * k, 2 * k + 1) for k in reversed(range(count))])
    places = count * fi.default_rng(0).random(10)
    assert_allclose(apart.sample(10, 0), places + np.floor(places), rtol=1e-11)


def test_the_deepest_law_works_on_a_small_stack_and_a_deeper_one_is_refused():
    run_alone("""
        import pickle
        X = fi.Mixture([fi.Gamma(2), fi.Normal()])
        for _ in range(63):
            X = np.tanh(X).clip(-0.999, 0.5)
        def use():
            results.append((X.sample(300, 0), X.cdf(0.1), X.pdf(0.1), X.pmf(0), X.support()))
        results = []
        threading.stack_size(128 * 1024)
        thread = threading.Thread(target=use)
        thread.start(), thread.join()
        assert results and repr(pickle.loads(pickle.dumps(X))) == repr(X)
    """)
    X = Z
    with pytest.raises(ValueError, match="at most 128 operations"):
        for _ in range(129):
            X = np.tanh(X)


def test_too_much_work_is_refused():
    with pytest.raises(ValueError, match="more than 131072"):
        fi.Mixture([Z] * 200_000)
    X = Z
    with pytest.raises(ValueError, match="at most 131072 components"):
        for _ in range(18):
            X = fi.Mixture([X, X])


@pytest.mark.parametrize("divisor", [60, 0.1, -7.3, np.array([0.1, 3])])
def test_floor_division_is_numpys(divisor):
    for X in (fi.Uniform(-1e6, 3e7), fi.Poisson(50) / 10):
        Y = X // divisor
        assert isinstance(Y, fi.Discrete)
        x = Y.sample((999, 2), 0)
        draws = (
            X.isf(fi.default_rng(0).random((999, 2)))
            if np.min(divisor) < 0
            else X.sample((999, 2), 0)
        )
        assert_array_equal(x, draws // divisor)
        assert np.all(Y.pmf(x) > 0)


@pytest.mark.parametrize("size", [None, 50, 30_000])
@pytest.mark.parametrize(
    "g", [lambda x: np.round(x, 2), lambda x: np.round(abs(x - 900), 2), lambda x: np.round(-x, 7)]
)
def test_draws_are_values_that_the_function_returns(g, size):
    Y = fi.Normal(1000, 200).map(g)
    x = Y.sample(size, 0)
    assert_array_equal(x, np.round(x, 2 if g(1 / 3) * 100 % 1 in (0, 1) else 7))
    assert_allclose(Y.cdf(x), fi.default_rng(0).random(size), atol=1e-4)


def test_the_support_of_steps_is_what_has_mass():
    assert np.floor(fi.Uniform(0, 6)).support() == (0, 5)
    assert np.ceil(fi.Uniform(0, 6)).support() == (1, 6)
    assert (1 / (np.floor(Z) + 0.5)).support() == (-2, 2)
    assert (1 / (1 / fi.Laplace() - 3)).support() == (-np.inf, np.inf)


def test_a_quantile_at_a_gap_is_its_lower_edge():
    parts = [fi.Uniform(0, 1), fi.Uniform(2, 3)]
    assert_allclose(fi.Mixture(parts, [9, 1]).ppf(0.9), 1)
    assert_allclose(fi.Mixture([*parts, fi.Uniform(0.5, 1)], [4, 3, 3]).ppf(0.7), 1)
    assert_allclose((-fi.Mixture(parts, [9, 1])).ppf(0.1), -2)


def test_a_narrow_truncation_with_arrays_keeps_its_digits():
    width = np.array([1e-12, 1e-5, 1])
    X, u = fi.Logistic().truncate(0, width), np.array([[1e-30], [0.3]])
    assert_allclose(X.ppf(u), 2 * np.arctanh(u * np.tanh(width / 2)), rtol=1e-12)


def test_laws_over_a_quantile_function():
    X, x = fi.from_ppf(special.logit), np.array([0.01, 0.8, 5, 20])
    assert_allclose(abs(X).cdf(x), np.tanh(x / 2), rtol=1e-11)
    assert_allclose((X - 1).cdf(-201), float(1 / (1 + mp.exp(200))), rtol=1e-12)
    u = fi.default_rng(0).random(9000)
    assert_allclose(X.truncate(0).sample(u.size, 0), 2 * np.arctanh(u), rtol=1e-11, atol=1e-13)


def test_a_map_is_read_at_the_numbers_that_it_holds():
    prize = 987_654
    Y = fi.Geometric(1e-6).map(lambda k: 1.0 * (k == prize))
    assert_allclose(Y.pmf(1), stats.geom.pmf(prize, 1e-6), rtol=1e-9)
    W = fi.Exponential(1e3).map(lambda x: np.where(abs(x - 1234.5) < 1e-4, -1, x))
    assert_allclose(W.cdf(-1), 2e-4 * stats.expon.pdf(1234.5, 0, 1e3), rtol=1e-6)


def test_what_a_cdf_cannot_know_is_refused():
    E = fi.from_cdf(lambda x: 1 - np.exp(-x), (0, np.inf))
    with pytest.raises(ValueError, match="lost in the rounding"):
        E.truncate(35)
    assert_allclose((-E).truncate(-1e-9).median(), -5e-10, rtol=1e-5)
    for Y, truth in [(np.exp(E), np.inf), (np.exp(0.9 * E), 10), (E.truncate(10), 11)]:
        try:
            mean = Y.mean()
        except ValueError as error:
            assert "cannot be determined" in str(error)
        else:
            assert_allclose(mean, truth, rtol=1e-4)


def test_a_median_on_the_edge_between_parts():
    assert fi.Mixture([fi.Gamma(2), -fi.Gamma(2)]).median() == pytest.approx(0, abs=1e-150)


def test_an_expectation_that_is_zero_nearly_everywhere():
    X = fi.Mixture([Z, fi.Categorical([1], values=[0.3])], [0.999, 0.001])
    assert_allclose(X.expect(lambda x: x == 0.3), 0.001, rtol=1e-6)


def test_booleans_are_numbers():
    mask = np.array([True, False])
    assert_array_equal((fi.Gamma(2) * mask).mean(), [2, 0])
    assert (fi.Gamma(2) * True).mean() == 2
    assert Z.clip(False, True).support() == (0, 1)
    assert_array_equal(fi.Mixture([Z, Z + 1], [mask, ~mask]).mean(), [0, 1])


ONE_BY_ONE = {
    "floor": lambda a: np.floor(10 * fi.Beta(0.1 + a / 9, 0.1)),
    "ceil": lambda a: np.ceil(fi.Gamma(0.001 + a)),
    "reciprocal": lambda a: 1 / fi.Uniform(-a, 3),
    "reciprocal from the left": lambda a: 1 / fi.Uniform(-3, a),
    "fold": lambda a: abs(fi.Uniform(-a, 3)),
    "power": lambda a: Z ** (1 + a),
    "power of a side": lambda a: fi.Uniform(-a, 3) ** (1 + a),
}


@pytest.mark.parametrize("name", ONE_BY_ONE)
def test_an_element_does_not_depend_on_its_neighbours(name):
    X, x = ONE_BY_ONE[name](np.array([0, 1])), np.array([0.0, 0.5, 1, 9, 10])
    u = np.array([1e-9, 0.3, 0.99, 1 - 1e-9])
    for a in (0, 1):
        alone = ONE_BY_ONE[name](a)
        assert_allclose(X.ppf(u[:, None])[:, a], alone.ppf(u), rtol=1e-9)
        assert_allclose(X.cdf(x[:, None])[:, a], alone.cdf(x), rtol=1e-12)
        assert_allclose(X.pdf(x[:, None])[:, a], alone.pdf(x), rtol=1e-9)
        assert [end[a] for end in X.support()] == list(alone.support())


def test_logarithms_follow_the_power_tails_of_parts():
    X = np.log(fi.Mixture([fi.Gamma(0.01), fi.Gamma(0.02)]))
    assert X.mean() == pytest.approx(special.digamma([0.01, 0.02]).mean(), rel=1e-9)
    scaled = np.log(6 * fi.Mixture([fi.Gamma(0.01), fi.Gamma(0.02)]) / 3)
    assert scaled.mean() == pytest.approx(X.mean() + np.log(2), rel=1e-9)
    expected = (np.log(0.01) + special.gammaln(1.001)) / 0.001
    assert np.log(fi.Gamma(0.001).clip(None, 5)).ppf(0.01) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("step", "power", "high"),
    [
        (lambda X: X.truncate(None, 5), 1, 5),
        (lambda X: X.truncate(None, [1e-9, 40]), 1, [1e-9, 40]),
        (lambda X: X.clip(None, 5), 1, np.inf),
        (lambda X: np.sqrt(X.truncate(None, 0.1)), 0.5, 0.1),
        (lambda X: (2 * np.cbrt(X)) ** 0.75 / 2**0.75, 0.25, np.inf),
        (lambda X: 1 / X, -1, np.inf),
        (lambda X: 1 / np.sqrt(X), -0.5, np.inf),
        (lambda X: np.sqrt(X).truncate(0, 2), 0.5, 4),
        (lambda X: np.sqrt(X).clip(0, 2), 0.5, np.inf),
    ],
)
def test_logarithms_follow_power_tails_through_any_step(step, power, high):
    shapes, weights = np.array([0.01, 0.02, 90]), np.array([0.5, 0.3, 0.2])
    Y = np.log(step(fi.Mixture([fi.Gamma(shape) for shape in shapes], weights)))
    kept = special.gammainc(shapes, np.c_[high]) @ weights
    tail = weights @ np.exp(-2000 * shapes - special.gammaln(1 + shapes)) / kept  # below e**-2000
    assert_allclose((Y.cdf if power > 0 else Y.sf)(-2000 * power), tail, rtol=1e-9)
    assert_allclose((Y.ppf if power > 0 else Y.isf)(tail), -2000 * power, rtol=1e-9)
    assert np.all(np.isfinite(Y.mean()))


def test_the_logarithm_of_a_users_function_of_a_scaled_mixture():
    shapes = np.array([0.5, 2])
    X = 2 * fi.Mixture([fi.Gamma(shape) for shape in shapes])
    Y = np.log(X.map(lambda x: 3 * x, inverse=lambda y: y / 3))
    assert Y.cdf(0) == pytest.approx(special.gammainc(shapes, 1 / 6).mean(), rel=1e-9)


def test_logarithms_undo_steps_that_underflow():
    G, u = fi.Gamma(0.001), np.array([0.01, 0.3])
    logs = (np.log(u) + special.gammaln(1.001)) / 0.001
    assert_allclose(np.log(1 / np.sqrt(G)).isf(u), -logs / 2, rtol=1e-12)
    tiny = np.sqrt(1e-300 * G) * 1e-200
    assert_allclose(np.log10(tiny).ppf(u), logs / np.log(100) - 350, rtol=1e-12)
    roots = np.cbrt(2 * fi.Mixture([1.5, G], [0.3, 0.7]))
    assert roots.cdf(1) == pytest.approx(0.7 * special.gammainc(0.001, 0.5), rel=1e-9)


def test_the_logarithm_of_a_mixture_of_heavy_tails():
    X = np.log1p(fi.Mixture([fi.Pareto(0.01), fi.Pareto(0.02)]))
    assert X.mean() == pytest.approx((100 + 50) / 2, rel=1e-9)


def test_an_empty_truncation():
    assert fi.Gamma([]).truncate(1).sample().shape == fi.Gamma(2).truncate([]).shape == (0,)


def test_a_chain_that_contracts():
    X = fi.Gamma(2)
    for _ in range(1000):
        X = 0.3 * X + 1
    assert_allclose(X.sample(3, rng=0), 1 / 0.7, rtol=1e-15)


def test_an_unused_component_keeps_its_shape():
    X = fi.Mixture([Z, fi.Gamma([1, 2])], [1, 0])
    assert X.map(np.exp).shape == (2,)


def test_a_categorical_sums_its_own_atoms():
    assert fi.Categorical([1, 1, 2], values=["a", "a", "b"]).entropy() == pytest.approx(np.log(2))
    assert fi.Categorical(np.ones(300_000)).expect(lambda k: k % 2) == pytest.approx(0.5)


def test_clip_and_round_refuse_an_array_to_fill():
    with pytest.raises(ValueError, match="out must be None"):
        np.clip(Z, 0, 1, out=np.empty(3))
    with pytest.raises(ValueError, match="out must be None"):
        np.round(Z, out=np.empty(3))
