"""Check a sampler's arguments, each of which may be one value or one for each row."""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._driver.conversion import to_ndarray
from .._driver.seeds import bit_generator_for
from .._types import Seed
from .inputs import holds_reals

_GENERATOR = np.random.Generator | np.random.BitGenerator | np.random.RandomState
_Rule = tuple[str, Callable[[Any], bool]]
_SHARE: _Rule = ("in [0, 1]", lambda x: 0 <= x <= 1)
_FINITE: _Rule = ("finite", math.isfinite)
_RULES: dict[str, _Rule] = {
    "temperature": ("finite and >= 0", lambda x: 0 <= x < math.inf),
    "top_k": ("a whole number >= -1", lambda x: x >= -1 and x % 1 == 0),
    "top_p": _SHARE,
    "min_p": _SHARE,
    "typical_p": _SHARE,
    "repetition_penalty": ("finite and > 0", lambda x: 0 < x < math.inf),
    "frequency_penalty": _FINITE,
    "presence_penalty": _FINITE,
    "position": ("a whole number in [0, 2**63)", lambda x: 0 <= x < 2**63 and x % 1 == 0),
    "u": _SHARE,
}


def numbers(name: str, value: Any) -> Any:
    """Return a Python number, or a list of them."""
    array = to_ndarray(value)
    if not holds_reals(array):
        raise TypeError(f"{name} must be a number or one for each row, but is {value!r}")
    if array.ndim > 1:
        raise ValueError(f"{name} must be one value or one for each row, not shape {array.shape}")
    rule, holds = _RULES[name]
    for row, x in enumerate(array.ravel().tolist()):
        if not holds(x):
            where = f"[{row}]" if array.ndim else ""
            raise ValueError(f"{name} must be {rule}, but {name}{where} is {x}")
    return array.tolist()


def biases(logit_bias: Any) -> dict[int, float] | list[dict[int, float]]:
    if isinstance(logit_bias, Sequence):
        return [_bias(each, f"logit_bias[{row}]") for row, each in enumerate(logit_bias)]
    return _bias(logit_bias, "logit_bias")


def _bias(bias: Any, name: str) -> dict[int, float]:
    if bias is None:
        return {}
    if not isinstance(bias, Mapping):
        raise TypeError(f"{name} must map token ids to numbers, but is a {type(bias).__name__}")
    for token, value in bias.items():
        if not hasattr(token, "__index__") or not hasattr(value, "__float__"):
            raise TypeError(f"{name} must map token ids to numbers, but has {token!r}: {value!r}")
        if not 0 <= token < 2**31:
            raise ValueError(f"{name} has the id {token}, which is out of range")
        if not value < math.inf:
            raise ValueError(f"{name} must be finite or -inf, but {name}[{token}] is {value}")
    return {operator.index(token): float(value) for token, value in bias.items()}


def seeds(seed: Seed) -> Any:
    """Return a seed or a list of them. No generator among them is drawn from yet."""
    if hasattr(seed, "__array__"):
        seed = to_ndarray(seed).tolist()
    if isinstance(seed, Sequence) and not isinstance(seed, str | bytes):
        return [_seed(each, f"seed[{row}]") for row, each in enumerate(seed)]
    return _seed(seed, "seed")


def _seed(seed: Seed, name: str) -> Any:
    if isinstance(seed, np.random.SeedSequence | _GENERATOR | None):
        return seed
    if not hasattr(seed, "__index__"):
        raise TypeError(f"{name} must be an integer, a SeedSequence or a generator, not {seed!r}")
    if seed < 0:
        raise ValueError(f"seed must be >= 0, but {name} is {seed}")
    return operator.index(seed)


def take_entropy(seed: Any) -> Any:
    """Replace None and generators by integers, in a result of `seeds`."""
    if isinstance(seed, list):
        return [take_entropy(each) for each in seed]
    if isinstance(seed, _GENERATOR):
        words = bit_generator_for(seed).random_raw(4).tolist()
        return sum(word << 64 * i for i, word in enumerate(words))
    return np.random.SeedSequence().entropy if seed is None else seed


def key(seed: Any) -> NDArray[Any]:
    sequence = seed if isinstance(seed, np.random.SeedSequence) else np.random.SeedSequence(seed)
    return sequence.generate_state(4, np.uint64)


def row_count(arguments: dict[str, Any]) -> tuple[str, int]:
    """Return the name and length of an argument that is given by row, or ("", -1)."""
    lengths = {name: len(value) for name, value in arguments.items() if isinstance(value, list)}
    if len(set(lengths.values())) > 1:
        raise ValueError(f"arguments given by row must have one length, but have {lengths}")
    return next(iter(lengths.items()), ("", -1))
