"""The shipped .pxd, through the example, which is built outside the checkout as a user would."""

import importlib.util
import os
import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import fastinv as fi
from fastinv.compiled import CompiledLaw

ROOT = Path(__file__).parents[1]
PROBES = """
def probe(X, rng, double x):
    cdef CompiledLaw law = CompiledLaw(X)
    cdef bitgen_t* bits = bits_of(rng)
    cdef double[5] results
    with nogil:
        results[:] = [law.sample(bits), law.ppf(x), law.isf(x), law.cdf(x), law.sf(x)]
    return results

def integer(X, rng):
    return CompiledLaw(X).sample_integer(bits_of(rng))
"""


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    pytest.importorskip("Cython")
    pytest.importorskip("setuptools")
    folder = tmp_path_factory.mktemp("project")
    shutil.copytree(ROOT / "examples/cython", folder, dirs_exist_ok=True)
    with (folder / "waiting.pyx").open("a") as source:
        source.write(PROBES)
    # The build finds this copy first, so it cannot lean on a .pxd that a wheel lacks.
    shipped = tmp_path_factory.mktemp("site") / "fastinv"
    shipped.mkdir()
    for name in ("__init__.py", "compiled.pxd"):
        shutil.copy(Path(fi.__file__).with_name(name), shipped)
    environment = os.environ | {"PYTHONPATH": str(shipped.parent), "CFLAGS": "-O0"}
    command = [sys.executable, "setup.py", "-q", "build_ext", "--inplace"]
    build = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if "Microsoft Visual C++ 14.0 or greater is required" in build.stderr:
        pytest.skip("needs a compiler for extensions, which Wine lacks")
    assert build.returncode == 0, build.stderr
    spec = importlib.machinery.PathFinder.find_spec("waiting", [str(folder)])
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def test_the_pxd_needs_no_other_of_ours():
    text = Path(fi.__file__).with_name("compiled.pxd").read_text("utf-8")
    assert not re.search(r"^(from|cimport) +(\.|fastinv)", text, re.MULTILINE)


def test_the_manual_shows_the_example():
    source = (ROOT / "examples/cython/waiting.pyx").read_text("utf-8").partition("\n\n")[2]
    assert source in (ROOT / "docs/cython.md").read_text("utf-8")


@pytest.mark.parametrize("bits", [fi.Xoshiro256x16, np.random.PCG64])
def test_the_example_draws_what_python_draws(example, bits):
    gap, service = fi.Exponential(1.0), fi.Gamma(2.0, 0.3)
    rng, twin = fi.Generator(bits(1)), fi.Generator(bits(1))
    waits = [0.0]
    for _ in range(2000):
        waits.append(max(0, waits[-1] + service.sample(rng=twin) - gap.sample(rng=twin)))
    assert example.mean_wait(gap, service, rng, 2000) == pytest.approx(np.mean(waits[1:]), 1e-10)
    assert rng.random() == twin.random()


def test_the_example_meets_pollaczek_and_khinchine(example):
    wait = example.mean_wait(fi.Exponential(1.0), fi.Gamma(2.0, 0.3), fi.default_rng(2), 10**6)
    assert wait == pytest.approx(0.54 / (2 * 0.4), rel=0.02)


@pytest.mark.parametrize("X", [fi.Gamma(2.5), fi.Poisson(0.8), fi.Normal() ** 2], ids=repr)
def test_each_method_agrees_with_python(example, X):
    expected = [X.sample(rng=3), X.ppf(0.3), X.isf(0.3), X.cdf(0.3), X.sf(0.3)]
    np.testing.assert_allclose(example.probe(X, fi.default_rng(3), 0.3), expected, rtol=1e-11)


def test_integers_keep_every_bit(example):
    X = fi.Categorical([1], values=[2**62 + 1])
    assert example.integer(X, fi.default_rng(0)) == 2**62 + 1
    assert example.integer(fi.Categorical([1], values=[-1]), fi.default_rng(0)) == -1


def test_misuse_is_refused(example):
    with pytest.raises(TypeError, match="not a law of integers"):
        example.integer(fi.Normal(), fi.default_rng(0))
    with pytest.raises(TypeError, match="rng must be a Generator"):
        example.integer(fi.Poisson(1.0), 0)
    with pytest.raises(TypeError, match="expected a fastinv distribution"):
        CompiledLaw(3.0)
    with pytest.raises(ValueError, match=r"scalar parameters, but these have shape \(2,\)"):
        CompiledLaw(fi.Normal([0, 1]))


def test_a_compiled_law_pickles():
    assert pickle.loads(pickle.dumps(CompiledLaw(fi.Gamma(2)))).__reduce__()[1] == (fi.Gamma(2),)
