"""What a type checker sees."""

import subprocess
import sys
from pathlib import Path

import pytest

import fastinv as fi

ROOT = Path(__file__).parents[1]
CACHE = ROOT / ".mypy_cache/programs"
PROGRAM = """
from typing import assert_type

import numpy as np
from numpy.typing import NDArray

import fastinv as fi

X, N = fi.Gamma(2.5), fi.Poisson(3)
assert_type(fi.GEV(0.1), fi.GEV)
for number in (X.sample(), X.sample(rng=0), X.rvs(), X.ppf(0.5), X.isf(np.float32(0.5))):
    assert_type(number, float)
for number2 in (X.cdf(1), X.sf(1.0), X.logcdf(1), X.logsf(1), X.pdf(1), N.logpmf(1)):
    assert_type(number2, float)
for array in (X.sample(3), X.sample((2, 3), 0), X.rvs(3), X.ppf([0.5]), X.cdf(np.ones(3))):
    assert_type(array, NDArray[np.float64])
for array2 in (X.logpdf([1]), N.pmf([1]), fi.Joint([X, N]).sample(), fi.Dirichlet([1, 2]).sample()):
    assert_type(array2, NDArray[np.float64])
assert_type(N.sample(), int)
assert_type(N.rvs(3), NDArray[np.int64])
for law in (X + 1, 2 * X, 1 / X, X**2, -X, abs(X), X // 2, X.cdf(X), X.map(np.log), X.clip(1)):
    assert_type(law, fi.Distribution)
assert_type(X.truncate(1).round(), fi.Distribution)
assert_type((2 * X).pdf(1), float)
assert_type(X.round().logpmf([1]), NDArray[np.float64])

rng = fi.default_rng(0)
assert_type(rng.spawn(2), list[fi.Generator])
for drawn in (rng.random(), rng.normal(), rng.gamma(2, np.float64(3)), rng.truncated_normal(0, 1)):
    assert_type(drawn, float)
assert_type(rng.random(3), NDArray[np.float64])
assert_type(rng.normal([0, 1]), NDArray[np.float64])
assert_type(rng.gamma(np.ones(3)), NDArray[np.float64])
assert_type(rng.beta(2, 5, size=(2, 3), dtype=np.float64), NDArray[np.float64])
assert_type(rng.exponential(out=np.empty(3)), NDArray[np.float64])
assert_type(rng.dirichlet([1, 2]), NDArray[np.float64])
assert_type(rng.multivariate_normal([0], [[1]]), NDArray[np.float64])
assert_type(rng.standard_normal(3, np.float32), NDArray[np.float32])
buffer = np.empty(3, np.float32)
assert_type(rng.beta(2, 5, out=buffer), NDArray[np.float32])
for count in (rng.poisson(3), rng.binomial(10, 0.5), rng.choice(5)):
    assert_type(count, int)
assert_type(rng.poisson([1, 2]), NDArray[np.int64])
assert_type(rng.multinomial(3, [0.5, 0.5]), NDArray[np.int64])
assert_type(rng.choice(5, 3), NDArray[np.int64])
assert_type(rng.categorical([1, 2], 3), NDArray[np.int64])
assert_type(rng.permutation(5), NDArray[np.int64])
assert_type(rng.integers(10), np.int64)
assert_type(rng.integers(1, 10, 3), NDArray[np.int64])
assert_type(rng.integers(10, dtype=np.uint8), np.uint8)
assert_type(rng.integers(10, size=3, dtype=np.uint8), NDArray[np.uint8])
assert_type(rng.bytes(3), bytes)
as_numpys: np.random.Generator = rng
assert_type(fi.random.randn(), float)
assert_type(fi.random.randn(3), NDArray[np.float64])
"""
STUBBED = ["bit_generator", "compiled", "_legacy", "_generator.methods"]
NOT_PUBLIC = r"""
.*\.__(test|pyx_capi)__
.*\.[A-Z_0-9]+
fastinv.bit_generator.StreamLock
# Cython passes its arguments to __cinit__.
fastinv.compiled.CompiledLaw.__init__
"""


def test_results_and_exports_have_their_types(tmp_path):
    pytest.importorskip("mypy")
    exports = "".join(f"from fastinv import {name}\n" for name in fi.__all__)
    (tmp_path / "program.py").write_text(PROGRAM + exports)
    (tmp_path / "mypy.ini").write_text(f"[mypy]\nmypy_path = {ROOT / 'src'}\n")
    options = ["--strict", "--follow-imports=silent", f"--cache-dir={CACHE}"]
    command = [sys.executable, "-m", "mypy", *options, "program.py"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


def test_the_stubs_of_public_things_match_the_modules(tmp_path):
    pytest.importorskip("mypy")
    settings = f"mypy_path = {ROOT / 'src'}\ncache_dir = {CACHE}\nfollow_imports = silent\n"
    (tmp_path / "mypy.ini").write_text(f"[mypy]\n{settings}")
    (tmp_path / "allowed.txt").write_text(NOT_PUBLIC)
    options = ["--mypy-config-file=mypy.ini", "--allowlist=allowed.txt", "--ignore-disjoint-bases"]
    modules = [f"fastinv.{name}" for name in STUBBED]
    command = [sys.executable, "-m", "mypy.stubtest", *options, *modules]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
