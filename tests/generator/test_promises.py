"""What docs/reproducibility.md promises, for every method of the Generator."""

import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import fastinv as fi

# For each method, parameters of which the last one can move.
ELEMENT_WISE = {
    "uniform": (-1.0, 3.0),
    "normal": (1.0, 2.0),
    "lognormal": (0.3, 0.7),
    "exponential": (2.0,),
    "logistic": (1.0, 2.0),
    "laplace": (1.0, 2.0),
    "gumbel": (1.0, 2.0),
    "rayleigh": (2.0,),
    "weibull": (1.7,),
    "pareto": (3.5,),
    "power": (2.5,),
    "triangular": (-1.0, 0.5, 3.0),
    "standard_gamma": (0.3,),
    "gamma": (2.5, 2.0),
    "chisquare": (3.0,),
    "standard_t": (4.5,),
    "beta": (2.0, 5.5),
    "f": (5.0, 12.0),
    "truncated_normal": (-1.0, 2.5, 0.0, 1.0),
    "wald": (1.5, 3.0),
    "vonmises": (0.2, 6.0),
    "noncentral_chisquare": (0.6, 25.0),
    "noncentral_f": (5.0, 12.0, 2.5),
    "poisson": (75.0,),
    "binomial": (400, 0.3),
    "negative_binomial": (4.5, 0.2),
    "geometric": (0.02,),
    "hypergeometric": (3000, 5000, 600),
    "zipf": (1.3,),
    "logseries": (0.9,),
    "integers": (3, 1000),
}
TWO_WORDS_WITH_ARRAYS = {"beta", "f", "noncentral_chisquare", "noncentral_f"}
PLAIN = ["random", "standard_normal", "standard_exponential", "standard_cauchy"]
# These take parameters that are moved by a factor near 1, and use so many words a draw.
OTHERS = {
    "dirichlet": (lambda f: ([0.5, 2 * f, 7],), 3),
    "multivariate_normal": (lambda f: ([0, 1], [[2 * f, 0.5], [0.5, 1]]), 2),
    "multinomial": (lambda f: (500, [0.247 * f, 0.25, 0.25, 0.2]), 4),
    "multivariate_hypergeometric": (lambda f: ([int(990 * f), 1000, 500], 300), 3),
    "categorical": (lambda f: (np.linspace(1, f, 50),), 1),
    "choice": (lambda f: (np.arange(int(200 * f)),), 1),
}
REORDERING = ["shuffle", "permutation", "permuted"]
EXEMPT = ["bytes", "spawn", "bit_generator", "threads"]
DRAWING = [*ELEMENT_WISE, *PLAIN, *OTHERS]


def parameters(method, factor=1.0, spread=None):
    """Return scalars, or with `spread` arrays of that many factors."""
    if method in OTHERS:
        return OTHERS[method][0](factor)
    values = list(ELEMENT_WISE.get(method, ()))
    if values:
        values[-1] = type(values[-1])(values[-1] * factor)
    if spread is None:
        return values
    return [(value * spread).astype(type(value)) for value in values]


def position(rng):
    return rng.bit_generator.state["state"]["position"]


def test_every_method_is_here():
    public = {name for name in dir(fi.Generator) if not name.startswith("_")}
    assert public == {*DRAWING, *REORDERING, *EXEMPT}


def calls(size):
    """Yield each method with scalars, and with arrays if it takes them."""
    for method in DRAWING:
        yield pytest.param(method, None, id=method)
        if method in ELEMENT_WISE:
            yield pytest.param(method, np.linspace(0.95, 1.05, size), id=f"{method} of arrays")


@pytest.mark.parametrize(("method", "spread"), list(calls(10_000)))
def test_no_method_rejects_so_draws_move_with_the_parameters(method, spread):
    words = OTHERS[method][1] if method in OTHERS else 1
    words += spread is not None and method in TWO_WORDS_WITH_ARRAYS
    draws = []
    for factor in (1.0, 1.02):
        rng = fi.default_rng(0)
        x = getattr(rng, method)(*parameters(method, factor, spread), size=10_000)
        draws.append(x.reshape(10_000, -1).T)
        assert position(rng) == words * 10_000
    for before, after in zip(*draws, strict=True):
        assert stats.spearmanr(before, after).statistic > 0.98


@pytest.mark.parametrize(("method", "spread"), list(calls(20_000)))
def test_a_split_call_uses_the_same_uniforms(method, spread):
    whole = getattr(fi.default_rng(1), method)(*parameters(method, 1, spread), size=20_000)
    draw, parts, cuts = getattr(fi.default_rng(1), method), [], [0, 1, 3, 300, 5000, 20_000]
    for part in map(slice, cuts, cuts[1:]):
        values = parameters(method, 1, None if spread is None else spread[part])
        parts.append(draw(*values, size=part.stop - part.start))
    assert_allclose(np.concatenate(parts), whole, rtol=1e-11, atol=1e-13)


def test_splitting_where_the_parts_would_each_choose_another_way():
    for method, arrays in {
        "integers": [np.array([10, 2**24, 2**24 + 1, 2**40, 10**18, 3] * 50)],
        "noncentral_chisquare": [np.linspace(0.1, 2, 300), np.geomspace(1e-3, 1e25, 300)],
        "multinomial": [np.arange(300) ** 2, np.full((300, 3), 1 / 3)],
    }.items():
        draw = getattr(fi.default_rng(2), method)
        singly = [draw(*(array[i : i + 1] for array in arrays)) for i in range(300)]
        whole = getattr(fi.default_rng(2), method)(*arrays)
        assert_allclose(np.concatenate(singly), whole, rtol=1e-11)


@pytest.mark.parametrize("method", ELEMENT_WISE)
@pytest.mark.parametrize(
    ("given", "size"),
    [
        (3, (9000, 3)),
        ((3, 1), (3, 9000)),
        ((2, 1), (5000, 2, 3)),
        (2, (33, 2)),
        ((8, 1), (8, 37)),
        (16, (45, 16)),
    ],
)
def test_broadcast_parameters_draw_what_full_arrays_do(method, given, size):
    spread = np.linspace(0.95, 1.05, np.prod(given)).reshape(given)
    full = np.broadcast_to(spread, size).copy()
    expected = getattr(fi.default_rng(3), method)(*parameters(method, 1, full))
    x = getattr(fi.default_rng(3), method)(*parameters(method, 1, spread), size=size)
    assert_allclose(x, expected, rtol=1e-11, atol=1e-13)


def long_call(method):
    """Return a call that takes some tens of milliseconds at least."""
    if method == "bytes":
        return lambda rng: rng.bytes(10**8)
    if method in REORDERING:
        x = np.zeros(2 * 10**7, np.int8)
        return lambda rng: getattr(rng, method)(x)
    width = OTHERS[method][1] if method in OTHERS else 1
    return lambda rng: getattr(rng, method)(*parameters(method), size=4 * 10**8 // width)


def interrupt(call):
    """Press Ctrl-C during the call, and check that it rewinds."""
    rng = fi.default_rng(4, threads=1)
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.005)
        with pytest.raises(KeyboardInterrupt):
            call(rng)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    assert position(rng) == 0


needs_alarm = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="no timer signal")


@needs_alarm
@pytest.mark.parametrize("method", [*DRAWING, *REORDERING, "bytes"])
def test_ctrl_c_rewinds(method):
    interrupt(long_call(method))


@needs_alarm
@pytest.mark.parametrize(
    "method", ["normal", "beta", "dirichlet", "multinomial", "multivariate_normal"]
)
def test_ctrl_c_stops_a_call_before_it_ends(method):
    width = OTHERS[method][1] if method in OTHERS else 1
    out = np.zeros((4 * 10**8 // width, width), np.int64 if method == "multinomial" else float)
    interrupt(lambda rng: getattr(rng, method)(*parameters(method), out=out))
    assert not out[-1].any()


@needs_alarm
def test_an_interrupted_shuffle_loses_nothing_and_tears_no_slice():
    items, columns = list(range(5 * 10**6)), np.tile(np.arange(10**6, dtype=np.int32), (8, 1))
    interrupt(lambda rng: rng.shuffle(items))
    interrupt(lambda rng: rng.shuffle(columns, axis=1))
    interrupt(lambda rng: rng.permuted(columns.copy(), axis=0))
    assert_array_equal(np.sort(items), np.arange(len(items)))
    assert_array_equal(np.sort(columns[0]), np.arange(10**6))
    assert (columns == columns[0]).all()


@pytest.mark.parametrize("method", [*ELEMENT_WISE, "multinomial", "dirichlet", "categorical"])
def test_a_broadcast_beyond_memory_is_refused_before_it_is_read(method):
    first, *others = parameters(method)
    huge = np.broadcast_to(np.ravel(first)[0], 10**15)
    with pytest.raises(MemoryError):
        getattr(fi.default_rng(0), method)(huge, *others)


def every_call():
    for size in (1, 300, 20_000):
        for method, spread in (each.values for each in calls(size)):
            getattr(fi.default_rng(0), method)(*parameters(method, 1, spread), size=size)
    rng, few = fi.default_rng(0), np.array([0.003, 0.02, 3])
    for size in [(40, 3), (20_000, 3)]:
        rng.beta(few, few[::-1], size)
        rng.noncentral_f(few, few, few * 1e18, size)
        fi.NoncentralF(few, few, few * 1e3).sample(size, rng)
        rng.vonmises(few, few, size)
        rng.negative_binomial(few, 1e-4, size)


def test_every_method_fits_a_thread_stack_of_128_kb():  # musl's default
    code = f"""if True:
        import threading
        from concurrent.futures import ThreadPoolExecutor
        from {__name__} import every_call
        threading.stack_size(128 * 1024)
        ThreadPoolExecutor(1).submit(every_call).result()
    """
    subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[2], check=True)


class PlainLock(np.random.PCG64):
    """Its lock raises where that of numpy 2.0 would hang: when it is taken twice."""

    class Lock:
        def __init__(self):
            self.is_held = False

        def acquire(self):
            assert not self.is_held
            self.is_held = True

        def release(self, *error):
            self.is_held = False

        __enter__, __exit__ = acquire, release

    lock = Lock()


@pytest.mark.parametrize(
    "call",
    [
        lambda rng: rng.choice([1, 2, 3], 5),
        lambda rng: rng.choice([1, 2, 3], 2, False, [0.2, 0.3, 0.5]),
        lambda rng: rng.bytes(9),
        lambda rng: rng.permutation([1, 2, 3]),
        lambda rng: rng.permuted(np.eye(3), axis=1),
        lambda rng: rng.categorical(np.ones((4, 3))),
        lambda rng: rng.multivariate_normal([0, 0], np.eye(2)),
        lambda rng: rng.multinomial(9, [0.5, 0.5], 3),
        lambda rng: rng.dirichlet([1, 2], 3),
    ],
)
def test_no_call_takes_the_lock_of_numpys_bits_twice(call):
    expected = call(fi.Generator(np.random.PCG64(0)))
    assert np.array_equal(call(fi.Generator(PlainLock(0))), expected)
