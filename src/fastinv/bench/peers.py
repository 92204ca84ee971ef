"""The other samplers. An optional one that is not installed is None."""

import functools
import importlib
import importlib.util
import os
from typing import Any

import numpy as np

from .._generator import default_rng

# How each peer is set up, unless a case's `note` says more. All get the same number of threads.
SET_UP = {
    "numpy": "`numpy.random.default_rng`, which is PCG64",
    "numpy legacy": "the functions of `numpy.random`, on MT19937",
    "MKL": "`mkl_random` on SFMT19937, its fastest bit generator, with its default methods",
    "SciPy": "laws are frozen and tables built before the timing, except in rows of set-up",
    "SciPy alias": "`DiscreteAliasUrn` with its defaults, on PCG64",
    "SciPy guide": "`DiscreteGuideTable` with its defaults, on PCG64",
    "numba": "the methods of numpy's Generator in `numba.njit`, on PCG64, compiled beforehand",
    "torch": "on the CPU, in eager mode, with its default generator",
    "transformers": "its logits warpers, then `softmax` and `torch.multinomial`",
    "random": "the standard library's module functions",
}


@functools.cache
def optional(module: str) -> Any:
    return importlib.import_module(module) if importlib.util.find_spec(module) else None


def generators() -> dict[str, Any]:
    """Return fastinv's Generator, then the others that have numpy's methods."""
    found = {"fastinv": default_rng(1), "numpy": np.random.default_rng(1)}
    if mkl := optional("mkl_random"):
        found["MKL"] = mkl.MKLRandomState(1, brng="SFMT19937")  # its fastest setting
    return found


def use_threads(count: int) -> None:
    """Give every contender that can use threads the same number."""
    os.environ["FASTINV_NUM_THREADS"] = str(count)
    if torch := optional("torch"):
        torch.set_num_threads(count)
