"""The other samplers. An optional one that is not installed is None."""

import functools
import importlib
import importlib.util
import os
from typing import Any

import numpy as np

from .._generator import default_rng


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
