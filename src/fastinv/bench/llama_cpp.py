"""llama.cpp's samplers, called in its shared library. They need no model.

FASTINV_LIBLLAMA is the library's path, if the system does not find it by its name.
"""

import ctypes
import ctypes.util
import functools
import os
from collections.abc import Iterable
from ctypes import c_bool, c_float, c_int32, c_int64, c_size_t, c_uint32, c_void_p
from typing import Any

import numpy as np

from .._types import Array

_CANDIDATE = np.dtype([("id", np.int32), ("logit", np.float32), ("p", np.float32)])
_ARGUMENTS: dict[str, list[Any]] = {
    "dist": [c_uint32],
    "top_k": [c_int32],
    "top_p": [c_float, c_size_t],
    "min_p": [c_float, c_size_t],
    "typical": [c_float, c_size_t],
    "temp_ext": [c_float, c_float, c_float],
    "top_n_sigma": [c_float],
    "xtc": [c_float, c_float, c_size_t, c_uint32],
    "mirostat_v2": [c_uint32, c_float, c_float],
    "penalties": [c_int32, c_float, c_float, c_float],
    "dry": [c_void_p, c_int32, c_float, c_float, c_int32, c_int32, c_void_p, c_size_t],
}


class _Candidates(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("size", c_size_t), ("selected", c_int64), ("sorted", c_bool))


@functools.cache
def library() -> Any:
    """Return libllama, or None if it is not installed."""
    path = os.environ.get("FASTINV_LIBLLAMA") or ctypes.util.find_library("llama")
    return path and ctypes.CDLL(path)


class Chain:
    """Samplers that act in turn. Each is a name after `llama_sampler_init_`, and its arguments."""

    def __init__(self, *steps: tuple[Any, ...], history: Iterable[int] = ()) -> None:
        self.samplers = []
        for name, *arguments in steps:
            start = getattr(library(), f"llama_sampler_init_{name}")
            start.argtypes, start.restype = _ARGUMENTS[name], c_void_p
            self.samplers.append(c_void_p(start(*arguments)))
        for token in history:
            for sampler in self.samplers:
                library().llama_sampler_accept(sampler, int(token))

    def __del__(self) -> None:
        for sampler in self.samplers:
            library().llama_sampler_free(sampler)

    def apply(self, candidates: Any) -> tuple[Any, int]:
        """Overwrite a result of `candidates_of`. Return what is kept, and the place of the draw."""
        array = _Candidates(candidates.ctypes.data, len(candidates), -1, False)
        for sampler in self.samplers:
            library().llama_sampler_apply(sampler, ctypes.byref(array))
        first = (array.data - candidates.ctypes.data) // _CANDIDATE.itemsize
        return candidates[first : first + array.size], array.selected

    def probs(self, logits: Any) -> Array:
        """Return the law of the tokens that are kept."""
        kept, _ = self.apply(candidates_of(logits))
        law = np.zeros(len(logits))
        law[kept["id"]] = np.exp(kept["logit"].astype(float) - kept["logit"].max())
        law /= law.sum()
        return law


def candidates_of(logits: Any) -> Any:
    candidates = np.zeros(len(logits), _CANDIDATE)
    candidates["id"], candidates["logit"] = np.arange(len(logits)), logits
    return candidates
