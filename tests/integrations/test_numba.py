"""Inside `numba.njit`, a law takes the words and gives the values that it does outside."""

import gc
import os
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import special

import fastinv as fi

numba = pytest.importorskip("numba")
import fastinv.integrations.numba  # noqa: E402

from ..families.records import ORDINARY, ordinary  # noqa: E402

LAWS = {
    "categorical": lambda: fi.Categorical([1, 0, 5, 2]),
    "real values": lambda: fi.Categorical([1, 5, 2], values=[0.5, -1.0, 7.0]),
    "from_cdf": lambda: fi.from_cdf(lambda x: special.expit(x) ** 3),
    "affine": lambda: 2 * fi.Gamma(2.5) + 1,
    "0-d arrays": lambda: fi.Gamma(np.array(2.5)).clip(np.array(1.0)) * np.array(2.0),
    "truncated": lambda: fi.Poisson(4.0).truncate(2, 9),
    "mixture": lambda: fi.Mixture([fi.Normal(-2, 1), fi.Normal(2, 0.5)], [0.3, 0.7]),
    "wide counts": lambda: fi.Poisson(4e7),
}
GLOBAL_LAW = fi.Gamma(2.5)


def close(actual, desired):
    np.testing.assert_allclose(actual, desired, rtol=1e-11, atol=1e-13)


@numba.njit(nogil=True)
def draws(X, rng, n):
    return np.array([X.sample(rng=rng) for _ in range(n)])


@numba.njit
def functions(X, u, x):
    return X.ppf(u), X.isf(u), X.cdf(x), X.sf(x)


def check_law(X):
    rng, twin = fi.default_rng(1), fi.default_rng(1)
    x, expected = draws(X, rng, 300), np.array([X.sample(rng=twin) for _ in range(300)])
    assert x.dtype == expected.dtype
    close(x, expected)
    assert rng.bit_generator.state == twin.bit_generator.state
    for u in (0.0, 1e-9, 0.3, 0.9, 1.0, 1.5, np.nan):
        at = float(x[0]) if u == u else u
        close(functions(X, u, at), (X.ppf(u), X.isf(u), X.cdf(at), X.sf(at)))


@pytest.mark.parametrize("family", ORDINARY)
def test_every_family(family):
    check_law(ordinary(family))


@pytest.mark.parametrize("name", LAWS)
def test_other_laws(name):
    check_law(LAWS[name]())


@pytest.mark.parametrize(
    "make", [np.random.default_rng, lambda s: fi.Generator(np.random.SFC64(s))]
)
def test_other_bit_generators(make):
    rng, twin = make(1), make(1)
    close(draws(GLOBAL_LAW, rng, 99), GLOBAL_LAW.sample(99, twin))
    assert rng.random() == twin.random()


@numba.njit
def script(laws, first, second, steps):
    """Each step draws from one law, or a uniform, with one of two generators."""
    out = np.empty(len(steps))
    for i, (which, is_second) in enumerate(steps):
        rng = second if is_second else first
        out[i] = rng.random() if which == len(laws) else laws[which].sample(rng=rng)
    return out


@pytest.mark.parametrize(("count", "run"), [(1, 1), (2, 1), (3, 40), (40, 1), (40, 9)])
def test_drawing_ahead_never_shows(count, run):
    laws = tuple(fi.Gamma(1.0 + k) for k in range(count))
    choices = np.random.default_rng(0).integers([count + 1, 2], size=(2000 // run, 2))
    steps = choices.repeat(run, axis=0)
    ours, twins = ([fi.default_rng(seed) for seed in (1, 2)] for _ in range(2))
    close(script(numba.typed.List(laws), *ours, steps), script.py_func(laws, *twins, steps))


def test_a_global_law_follows_a_stream_that_is_moved_or_reseeded():
    step = numba.njit(lambda rng: GLOBAL_LAW.sample(rng=rng))
    rng = fi.default_rng(1)
    for move in (-7, 0, 3, 64, -100):
        rng.bit_generator.advance(move)
        twin = fi.Generator(rng.bit_generator.jumped(0))
        close([step(rng) for _ in range(20)], GLOBAL_LAW.sample(20, twin))
    for seed in range(3):  # the same positions, with other words
        rng.bit_generator.__init__(seed)
        close([step(rng) for _ in range(20)], GLOBAL_LAW.sample(20, seed))


def test_a_caller_that_flushes_subnormals_gets_them_all_the_same():
    torch, X = pytest.importorskip("torch"), fi.Exponential(1e-310)
    expected = X.sample(99, 1), X.ppf(0.5), X.cdf(1e-310)
    assert torch.set_flush_denormal(True)
    try:
        x, (median, _, cdf, _) = draws(X, fi.default_rng(1), 99), functions(X, 0.5, 1e-310)
    finally:
        torch.set_flush_denormal(False)
    np.testing.assert_allclose(np.hstack([x, median, cdf]), np.hstack(expected), rtol=1e-9)


def test_threads_share_a_law():
    with ThreadPoolExecutor(3) as pool:
        found = pool.map(lambda seed: draws(GLOBAL_LAW, fi.default_rng(seed), 50_000), range(3))
    for seed, x in enumerate(found):
        close(x, GLOBAL_LAW.sample(50_000, seed))


def test_arrays():
    @numba.njit
    def run(X, rng, u):
        x = X.sample((3, 111), rng)
        return x, X.ppf(u), X.cdf(x.T), X.pmf(x), X.logpmf(2), X.sample(0, rng)

    X, u = fi.Poisson(3.5), np.linspace(-0.5, 1, 601, dtype=np.float32)[::2]
    for ours, expected in zip(run(X, fi.default_rng(1), u), run.py_func(X, 1, u), strict=True):
        assert np.shape(ours) == np.shape(expected)
        close(ours, expected)


def test_densities_and_the_law_itself_come_back():
    X, density, logarithm = numba.njit(lambda X: (X, X.pdf(1), X.logpdf(1.0)))(GLOBAL_LAW)
    assert X is GLOBAL_LAW
    close([density, logarithm], [X.pdf(1), X.logpdf(1)])


def test_a_call_keeps_no_law_alive():
    X = fi.Gamma(3.0)
    draws(X, fi.default_rng(0), 50)
    reference = weakref.ref(X)
    del X
    gc.collect()
    assert reference() is None


def test_an_error_comes_at_its_own_draw_and_hands_the_word_back():
    X, rng, twin = fi.Geometric(3e-19), fi.default_rng(4), fi.default_rng(4)  # 6% overflow int64
    for _ in range(9):
        with pytest.raises(OverflowError) as outside:
            for _ in range(1000):
                X.sample(rng=twin)
        with pytest.raises(OverflowError) as inside:
            draws(X, rng, 1000)
        assert str(inside.value) == str(outside.value)
        assert rng.random() == twin.random()


def test_compiled_code_can_catch_an_error():
    @numba.njit
    def draw_or_zero(X, rng):
        try:
            return X.sample(None, rng)
        except Exception:
            return 0

    assert draw_or_zero(fi.Geometric(1e-30), fi.default_rng(0)) == 0
    assert draw_or_zero(fi.Geometric(1.0), fi.default_rng(0)) == 1


def test_misuse_is_refused():
    with pytest.raises(ValueError, match="scalar parameters"):
        draws(fi.Normal([0, 1]), fi.default_rng(0), 1)
    with pytest.raises(ValueError, match="scalar parameters"):
        draws(fi.Normal() * [1, 2], fi.default_rng(0), 1)
    with pytest.raises(TypeError, match="labels"):
        draws(fi.Categorical([1, 2], values=["a", "b"]), fi.default_rng(0), 1)
    with pytest.raises(numba.TypingError, match="needs a Generator"):
        numba.njit(lambda X: X.sample())(GLOBAL_LAW)
    with pytest.raises(numba.TypingError, match="real number"):
        numba.njit(lambda X: X.cdf(1j))(GLOBAL_LAW)


PROGRAM = """
import numba, numpy as np, fastinv as fi, fastinv.integrations.numba

@numba.njit(cache=True, parallel=True)
def last_draws(X, rngs):
    out = np.empty(len(rngs))
    for i in numba.prange(len(rngs)):
        rng = rngs[np.int64(i)]
        for _ in range(500):
            out[i] = X.cdf(X.sample(rng=rng))
    return out

X = fi.from_cdf(lambda x: (1 + np.tanh(x)) / 2)  # its CDF takes the GIL
found = last_draws(X, tuple(fi.default_rng(seed) for seed in range(4)))
assert np.allclose(found, [fi.default_rng(seed).random(500)[-1] for seed in range(4)])
print(sum(last_draws.stats.cache_hits.values()))
"""


def test_parallel_code_is_cached_across_processes(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    environment = os.environ | {"NUMBA_NUM_THREADS": "2"}
    command = [sys.executable, str(tmp_path / "program.py")]
    assert [int(subprocess.check_output(command, env=environment)) for _ in range(2)] == [0, 1]
