"""What a type checker sees."""

import subprocess
import sys
from pathlib import Path

import pytest

import fastinv as fi

CACHE = Path(__file__).parents[1] / ".mypy_cache/programs"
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
"""


def test_results_and_exports_have_their_types(tmp_path):
    pytest.importorskip("mypy")
    exports = "".join(f"from fastinv import {name}\n" for name in fi.__all__)
    (tmp_path / "program.py").write_text(PROGRAM + exports)
    (tmp_path / "mypy.ini").write_text(f"[mypy]\nmypy_path = {Path(__file__).parents[1] / 'src'}\n")
    options = ["--strict", "--follow-imports=silent", f"--cache-dir={CACHE}"]
    command = [sys.executable, "-m", "mypy", *options, "program.py"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
