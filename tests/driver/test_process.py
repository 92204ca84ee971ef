"""A call works in whatever thread it finds itself, and leaves that thread as it was."""

import contextlib
import ctypes
import os
import platform
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_equal

import fastinv as fi
from fastinv._kernels.float_mode import guard_methods, in_default_mode

from .calls import CALLS

ROOT = Path(__file__).parents[2]

# Which 32-bit words of the C library's fenv_t hold the mode and the flags, and the bits of the mode
# that flush subnormals to zero and round upward.
ENVIRONMENTS = {"x86_64": ([7], 0x8040 | 0x4000), "aarch64": ([0, 1], 1 << 24 | 1 << 22)}
needs_fenv = pytest.mark.skipif(
    sys.platform != "linux" or platform.machine() not in ENVIRONMENTS, reason="unknown fenv_t"
)


def environment():
    words = (ctypes.c_uint32 * 8)()
    ctypes.CDLL(None).fegetenv(words)
    return words


def mode_and_flags():
    words = environment()
    return [words[index] for index in ENVIRONMENTS[platform.machine()][0]]


@contextlib.contextmanager
def odd_mode():
    indices, bits = ENVIRONMENTS[platform.machine()]
    usual, odd = environment(), environment()
    odd[indices[0]] |= bits
    ctypes.CDLL(None).fesetenv(odd)
    try:
        yield
    finally:
        ctypes.CDLL(None).fesetenv(usual)


def flushes(tiny=5e-324):
    return tiny == 0


@needs_fenv
@pytest.mark.parametrize("name", CALLS)
def test_results_do_not_depend_on_the_mode(name):
    with odd_mode():
        results = CALLS[name]()
        assert flushes()
    assert_equal(results, CALLS[name]())


@needs_fenv
@pytest.mark.parametrize(
    "call",
    [
        lambda rng: rng.standard_t(3.0),
        lambda rng: rng.gamma(1e-3, size=50_000),
        lambda rng: rng.normal(np.inf, np.inf),
    ],
)
def test_flags_stay_inside(call):
    rng = fi.default_rng(0)
    ctypes.CDLL(None).feclearexcept(-1)
    before = mode_and_flags()
    for _ in range(20):
        call(rng)
    assert mode_and_flags() == before


def test_numpy_sees_no_flags_of_ours():
    rng = fi.default_rng(0)
    with np.errstate(all="raise"):
        assert np.isfinite(np.vectorize(rng.standard_t)(np.full(500, 3.0))).all()


@needs_fenv
def test_the_mode_comes_back_after_an_error():
    with odd_mode():
        with pytest.raises(ValueError, match="scale"):
            fi.default_rng(0).normal(0, -5e-324)
        with pytest.raises(ZeroDivisionError):
            in_default_mode(divmod)(1, 0)
        assert flushes()


@needs_fenv
def test_guarded_methods_of_every_sort():
    @guard_methods
    class Probe:
        def __init__(self):
            self.made = flushes()

        def method(self):
            """Its words."""
            return flushes()

        value, made_by_class = property(method), classmethod(method)
        _private = method

    with odd_mode():
        probe = Probe()
        assert not any([probe.made, probe.method(), probe.value, Probe.made_by_class()])
        assert probe._private()
    assert Probe.method.__doc__ == "Its words."


@needs_fenv
def test_importing_in_an_odd_mode_changes_nothing():
    indices, bits = ENVIRONMENTS[platform.machine()]
    code = f"""
import ctypes, sys, numpy as np, scipy.special
words, libc = (ctypes.c_uint32 * 8)(), ctypes.CDLL(None)
libc.fegetenv(words)
words[{indices[0]}] |= int(sys.argv[1])
libc.fesetenv(words)
import fastinv as fi
laws = fi.Exponential(np.array(9).view(float)), fi.Normal().round(), fi.from_cdf(abs, (0, 1))
print([X.sample(1000, 0).tobytes() + X.cdf(0.0).tobytes() for X in laws])
"""
    odd, usual = (subprocess.check_output([sys.executable, "-c", code, str(b)]) for b in (bits, 0))
    assert odd == usual


def test_every_public_function_is_guarded():
    functions = [name for name in fi.__all__ if name.startswith("from_")] + ["pit", "calibration"]
    guard = type(in_default_mode(flushes))
    assert [name for name in functions if type(getattr(fi, name)) is not guard] == []


def test_every_call_fits_a_small_stack():
    code = """
import sys, threading
from concurrent.futures import ThreadPoolExecutor
from tests.driver.calls import CALLS
import scipy.stats, scipy.optimize  # whose imports are not ours to fit
threading.stack_size(128 * 1024)  # musl's default
with ThreadPoolExecutor(1) as pool:
    for name, call in CALLS.items():
        print(name, flush=True)
        pool.submit(call).result()
"""
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, (done.stdout.splitlines()[-1:], done.stderr[-500:])


def test_draws_with_no_rng_differ_among_threads():
    drawn = []
    threads = [threading.Thread(target=lambda: drawn.append(fi.Normal().sample())) for _ in "abc"]
    for thread in threads:
        thread.start()
        thread.join()
    assert len({*drawn, fi.Normal().sample(), fi.Normal().sample()}) == 5


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork")
def test_draws_with_no_rng_differ_in_each_child_forked():
    code = """
import os, fastinv as fi
fi.Normal().sample()
for _ in range(3):
    if os.fork() == 0:
        print(fi.Normal().sample(), flush=True)
        os._exit(0)
    os.wait()
print(fi.Normal().sample())
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert len(set(done.stdout.split())) == 4


@pytest.mark.parametrize(("variable", "flag"), [("CFLAGS", "-ffast-math"), ("LDFLAGS", "-Ofast")])
def test_a_build_with_fast_math_is_refused(variable, flag):
    pytest.importorskip("Cython")
    pytest.importorskip("setuptools")
    done = subprocess.run(
        [sys.executable, "setup.py", "--version"],
        cwd=ROOT,
        env=os.environ | {variable: f"-g {flag}"},
        capture_output=True,
        text=True,
    )
    assert done.returncode != 0
    assert f"take {flag} out of {variable}" in done.stderr
