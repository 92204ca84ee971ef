"""Threads change the speed and nothing else."""

import _thread
import os
import signal
import subprocess
import sys
import sysconfig
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fastinv as fi
from fastinv._driver import threads as _threads
from fastinv._driver.source import Source
from fastinv._kernels.engines.table import Callback

from ..families.records import ORDINARY, draw

LARGE = 1_500_001


@pytest.fixture(autouse=True)
def eight_cpus(monkeypatch):
    monkeypatch.setattr(_threads, "usable_cpus", lambda: 8)
    monkeypatch.delenv("FASTINV_NUM_THREADS", raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)


def run_python(code, **environment):
    command = [sys.executable, "-c", f"import os, numpy as np, fastinv as fi\n{code}"]
    return subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=300
    )


CALLS = {family: lambda rng, f=family: draw(rng, f, size=LARGE) for family in ORDINARY} | {
    "random": lambda rng: rng.random(3 * LARGE),
    "integers": lambda rng: rng.integers(10**9, size=LARGE),
    "float32": lambda rng: rng.standard_normal(LARGE, np.float32),
    "arrays": lambda rng: rng.normal(np.arange(7), 1, (LARGE // 7, 7)),
    "choice": lambda rng: rng.choice(3, LARGE, p=[0.2, 0.3, 0.5]),
}


@pytest.mark.parametrize("name", CALLS)
def test_bits_do_not_depend_on_the_thread_count(name):
    results = []
    for threads in (5, 2, 1):
        rng = fi.default_rng(0, threads=threads)
        rng.random(3)
        results.append((CALLS[name](rng), rng.random(99)))
    for x, following in results[:2]:
        assert np.array_equal(x, results[2][0])
        assert_array_equal(following, results[2][1])


@pytest.mark.parametrize(("dtype", "start"), [(np.float64, 0), (np.float64, 77), (np.float32, 3)])
def test_pieces_that_follow_huge_pages_fill_all_of_out_and_no_more(dtype, start):
    size = 2**25 // np.dtype(dtype).itemsize + 11
    loc = np.resize(np.arange(101, dtype=np.int8), size)
    for call in (lambda r, x: r.random(dtype=dtype, out=x), lambda r, x: r.normal(loc, out=x)):
        alone, shared = fi.default_rng(0, threads=1), fi.default_rng(0, threads=3)
        expected, whole = call(alone, np.empty(size, dtype)), np.full(size + 100, np.nan, dtype)
        assert np.array_equal(call(shared, whole[start : start + size]), expected)
        assert np.isnan(whole).sum() == 100
        assert shared.random() == alone.random()


@pytest.mark.parametrize(
    ("threads", "ours", "openmp", "expected"),
    [
        (None, "", "", 8),
        (3, "", "", 3),
        (99, "", "", 8),
        (None, "2", "4", 2),
        (None, "", "4,2", 4),
        (None, "", "many", 8),
        (3, "1", "1", 3),
    ],
)
def test_the_thread_count(monkeypatch, threads, ours, openmp, expected):
    monkeypatch.setenv("FASTINV_NUM_THREADS", ours)
    monkeypatch.setenv("OMP_NUM_THREADS", openmp)
    assert _threads.thread_count(_threads.checked_threads(threads)) == expected


def test_the_thread_count_follows_pythons_count_of_cpus():
    result = run_python("print(fi._driver.threads.thread_count(0))", PYTHON_CPU_COUNT="37")
    assert result.stdout.split() == ["37"]


def test_bad_thread_counts_are_refused(monkeypatch):
    with pytest.raises(ValueError, match="threads must be >= 1, but is 0"):
        fi.default_rng(threads=0)
    with pytest.raises(TypeError, match="threads must be an integer"):
        fi.default_rng(threads=1.5)
    monkeypatch.setenv("FASTINV_NUM_THREADS", "-2")
    rng = fi.default_rng(0)
    with pytest.raises(ValueError, match="FASTINV_NUM_THREADS"):
        rng.normal(size=LARGE)
    assert rng.random() == fi.default_rng(0).random()


def test_a_helper_takes_part_and_its_error_reaches_the_caller():
    helper_came = threading.Event()

    def quantile(t):
        if threading.current_thread() is threading.main_thread():
            assert helper_came.wait(60)
            return t
        helper_came.set()
        raise ZeroDivisionError("in a helper")

    bits = fi.Xoshiro256x16(0)
    with pytest.raises(ZeroDivisionError, match="in a helper"):
        Source(bits, 2).sample(Callback(quantile), (), 100_000)
    assert bits.state == fi.Xoshiro256x16(0).state


def test_a_call_waits_for_a_slow_helper_even_after_an_error_of_its_own():
    helper_came, done = threading.Event(), []

    def quantile(t):
        if threading.current_thread() is threading.main_thread():
            assert helper_came.wait(60)
            raise ZeroDivisionError("in the caller")
        helper_came.set()
        time.sleep(0.05)
        done.append(True)
        raise OverflowError("in a helper")

    with pytest.raises(ZeroDivisionError, match="in the caller"):
        Source(fi.Xoshiro256x16(0), 2).sample(Callback(quantile), (), 100_000)
    assert done


def test_the_caller_does_it_all_if_no_thread_can_start():
    result = run_python(
        """
import threading
def refuse(thread):
    raise RuntimeError("can't start new thread")
threading.Thread.start = refuse
print(np.array_equal(*(fi.default_rng(0, threads=n).normal(size=10**6) for n in (1, 2))))
""",
        PYTHON_CPU_COUNT="2",
    )
    assert result.stdout.split() == ["True"], result.stderr


def test_many_callers_share_the_helpers():
    def work(threads):
        rng = fi.default_rng(0, threads=threads)
        return [rng.normal(size=400_000)[::997].sum() for _ in range(50)]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, [2, 3, 4, 4])) == [work(1)] * 4


@pytest.mark.parametrize("size", [None, 9, 1000])
def test_a_kernel_may_draw_from_its_own_generator(size):
    rng, inner = fi.default_rng(0, threads=1), []

    def quantile(t):
        inner.append(rng.random())
        return t % 1

    outer = rng._source.sample(Callback(quantile), (), size)
    drawn = np.r_[outer, inner, rng.random()]
    assert_array_equal(drawn, fi.default_rng(0).random(drawn.size))


@pytest.mark.parametrize("bits", [fi.Xoshiro256x16, np.random.PCG64])
def test_a_shared_generator_never_repeats_or_loses_a_word(bits):
    rng = fi.Generator(bits(0))
    numpys = np.random.Generator(rng.bit_generator)  # draws under the lock, without the GIL
    calls = [
        lambda: [rng.uniform() for _ in range(500)],
        lambda: np.concatenate([rng.uniform(size=33) for _ in range(100)]),
        lambda: rng.uniform(size=20_001),
        lambda: numpys.random(20_001),
    ]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            drawn = np.concatenate(list(pool.map(lambda call: call(), calls * 40)))
    finally:
        sys.setswitchinterval(interval)
    twin = fi.Generator(bits(0))
    assert_array_equal(np.sort(drawn), np.sort(twin.random(drawn.size)))
    assert rng.random() == twin.random()


def test_threads_that_fill_and_evict_engines_get_what_one_thread_would():
    def work(seed):
        rng, shapes = fi.default_rng(seed, threads=1), 1 + np.arange(150) / 7
        calls = (rng.gamma, rng.poisson, rng.standard_t)
        return [
            call(shape, size=size).sum()
            for shape in shapes
            for call in calls
            for size in (40, 3000)
        ]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(4))) == list(map(work, range(4)))


def test_threads_may_race_to_build_a_composed_laws_table():
    laws = [fi.Gamma(2 + k).truncate(1) for k in range(10)]

    def work(_):
        return [X.sample(20_000, 0).sum() for X in laws]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(4))) == [work(0)] * 4


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="there is a GIL")
def test_importing_leaves_the_gil_off():
    code = "import sys; fi.Mixture, fi.TokenSampler, fi.from_pdf; print(sys._is_gil_enabled())"
    assert run_python(code).stdout.split() == ["False"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork")
def test_threads_work_after_a_fork_and_at_exit():
    result = run_python("""
import atexit
fi._driver.threads.usable_cpus = lambda: 2
same = lambda: np.array_equal(fi.default_rng(0).normal(size=10**6), expected)
expected = fi.default_rng(0).normal(size=10**6)
if os.fork() == 0:
    os._exit(0 if same() else 1)
print(os.wait()[1])
atexit.register(lambda: print(same()))
""")
    assert result.stdout.split() == ["0", "True"], result.stderr


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_a_call_early_and_hands_its_words_back(threads):
    out, rng = np.zeros(2**27, np.float32), fi.default_rng(0, threads=threads)

    def interrupt():
        while out[0] == 0:
            pass
        _thread.interrupt_main()

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        threading.Thread(target=interrupt, daemon=True).start()
        with pytest.raises(KeyboardInterrupt):  # a slow kernel: the whole call takes many seconds
            fi.Beta([[2.0], [3.0]], 2.0).sample(rng=rng, out=out.reshape(2, -1))
    finally:
        signal.signal(signal.SIGINT, handler)
    assert out[-1] == 0
    assert rng.random() == fi.default_rng(0).random()


def test_import_is_light_and_the_target_can_be_forced():
    code = "import sys; print(fi.TARGET, {'scipy', 'torch', 'matplotlib'} & set(sys.modules))"
    assert run_python(code, FASTINV_ISA=fi.TARGET).stdout.split() == [fi.TARGET, "set()"]
    assert "FASTINV_ISA is 'mmx'" in run_python(code, FASTINV_ISA="mmx").stderr
