"""Check a sampler's arguments, each of which may be one value or one for each row.

A checked argument is a list if it is given by row, and any other type if it is one value.
"""

import math
import operator
import secrets
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from .._driver.conversion import as_reals, to_ndarray
from .._driver.errors import refusal
from .._driver.seeds import bit_generator_for
from .._types import Seed
from .inputs import as_ids

_GENERATOR = np.random.Generator | np.random.BitGenerator | np.random.RandomState
_SEED_OBJECT = np.random.SeedSequence | _GENERATOR | None
_Rule = tuple[str, Callable[[Any], bool]]
_SHARE: _Rule = ("in [0, 1]", lambda x: 0 <= x <= 1)
_FINITE: _Rule = ("finite", math.isfinite)


def _at_least(least: int) -> _Rule:
    return f"finite and >= {least}", lambda x: least <= x < math.inf


def _whole(least: int) -> _Rule:
    return f"a whole number >= {least}", lambda x: x >= least and x % 1 == 0


# Each number's default, which leaves its step off, and its rule.
NUMBERS: dict[str, tuple[float, _Rule]] = {
    "temperature": (1.0, _at_least(0)),
    "top_k": (0, _whole(-1)),
    "top_p": (1.0, _SHARE),
    "min_p": (0.0, _SHARE),
    "typical_p": (1.0, _SHARE),
    "repetition_penalty": (1.0, ("finite and > 0", lambda x: 0 < x < math.inf)),
    "frequency_penalty": (0.0, _FINITE),
    "presence_penalty": (0.0, _FINITE),
    "penalty_window": (-1, _whole(-1)),
    "min_tokens": (0, _whole(0)),
    "dry_multiplier": (0.0, _at_least(0)),
    "dry_base": (1.75, _at_least(1)),
    "dry_allowed_length": (2, _whole(1)),
    "no_repeat_ngram_size": (0, _whole(0)),
    "top_n_sigma": (0.0, _at_least(0)),
    "xtc_probability": (0.0, _SHARE),
    "xtc_threshold": (0.1, _SHARE),
    "min_keep": (1, _whole(0)),
    "epsilon_cutoff": (0.0, _SHARE),
    "eta_cutoff": (0.0, _SHARE),
    "dynatemp_range": (0.0, _at_least(0)),
    "dynatemp_exponent": (1.0, _at_least(0)),
    "mirostat_tau": (0.0, _at_least(0)),
    "mirostat_eta": (0.1, _at_least(0)),
}
_RULES: dict[str, _Rule] = {name: rule for name, (_, rule) in NUMBERS.items()}
_RULES |= {
    "position": ("a whole number in [0, 2**63)", lambda x: 0 <= x < 2**63 and x % 1 == 0),
    "u": _SHARE,
    "top_n": ("a whole number in [0, 2**24]", lambda x: 0 <= x <= 2**24 and x % 1 == 0),
}
DEFAULTS: dict[str, Any] = {name: default for name, (default, _) in NUMBERS.items()} | {
    "logit_bias": None,
    "stop_tokens": (),
    "bad_words": (),
    "dry_breakers": (),
    "order": "transformers",
}

# The steps, in the order of the kernels' enum, and whether a row's numbers turn each on.
STEPS: dict[str, Callable[[dict[str, Any]], Any]] = {
    "penalties": lambda n: (
        n["repetition_penalty"] != 1 or n["frequency_penalty"] or n["presence_penalty"]
    ),
    "dry": lambda n: n["dry_multiplier"],
    "temperature": lambda n: n["temperature"] != 1 or n["dynatemp_range"],
    "top_n_sigma": lambda n: n["top_n_sigma"],
    "top_k": lambda n: n["top_k"] > 0,
    "top_p": lambda n: n["top_p"] < 1,
    "min_p": lambda n: n["min_p"],
    "typical_p": lambda n: n["typical_p"] < 1,
    "epsilon_cutoff": lambda n: n["epsilon_cutoff"],
    "eta_cutoff": lambda n: n["eta_cutoff"],
    "xtc": lambda n: n["xtc_probability"],
    "mirostat": lambda n: n["mirostat_tau"],
}
_EDITS = ("penalties", "dry")  # these come first unless an order places them
_LATE = ("epsilon_cutoff", "eta_cutoff", "xtc")
_HOT = ("temperature", "top_n_sigma")
PRESETS = {
    "transformers": (*_HOT, "top_k", "top_p", "min_p", "typical_p", *_LATE, "mirostat"),
    "vllm": (*_HOT, "min_p", "top_k", "top_p", "typical_p", *_LATE, "mirostat"),
    # Top-k after top-p keeps what both keep of the unfiltered law.
    "sglang": (*_HOT, "top_p", "top_k", "min_p", "typical_p", *_LATE, "mirostat"),
    "llama.cpp": (
        *("top_n_sigma", "top_k", "typical_p", "top_p", "min_p"),
        *(*_LATE, "temperature", "mirostat"),
    ),
}


def steps(row: dict[str, Any]) -> list[str]:
    """Return the steps that one row's settings turn on, in their order."""
    order = PRESETS[row["order"]] if isinstance(row["order"], str) else row["order"]
    on = [step for step, is_on in STEPS.items() if is_on(row)]
    if row["temperature"] == row["dynatemp_range"] == 0:
        return [*(step for step in _EDITS if step in on), "greedy"]
    placed = [step for step in order if step in on]
    first = [step for step in on if step not in placed]
    if missing := [step for step in first if step not in _EDITS]:
        raise ValueError(f"order must list each step that is on, but lacks {missing}")
    return first + placed


def checked(given: dict[str, Any]) -> dict[str, Any]:
    """Pick every setting from a sampler's arguments. None stands for the default."""
    return DEFAULTS | {
        name: _CHECKS.get(name, numbers)(name, value)
        for name, value in given.items()
        if value is not None and name in DEFAULTS
    }


def _is_sequence(value: Any) -> bool:
    return isinstance(value, Sequence | set | frozenset) and not isinstance(value, str | bytes)


def _plain(value: Any) -> Any:
    return to_ndarray(value).tolist() if hasattr(value, "__array__") else value


def numbers(name: str, value: Any) -> Any:
    """Return a Python number, or a list of them."""
    rule, holds = _RULES[name]
    if type(value) in (float, int) and holds(value):
        return value
    if isinstance(value, list | tuple) and name in NUMBERS:
        value = [DEFAULTS[name] if each is None else each for each in value]
    array = as_reals(value, name)
    if array.dtype == bool:
        raise TypeError(f"{name} must be a number or one for each row, but is {value!r}")
    if array.ndim > 1:
        raise ValueError(f"{name} must be one value or one for each row, not shape {array.shape}")
    for row, x in enumerate(array.ravel().tolist()):
        if not holds(x):
            raise ValueError(refusal(name, rule, [row] * array.ndim, x))
    return array.tolist()


def _by_row(check: Callable[[str, Any], Any], name: str, rows: Any) -> list[Any]:
    return [
        DEFAULTS[name] if each is None else check(f"{name}[{row}]", each)
        for row, each in enumerate(rows)
    ]


def _has_depth(value: Any, depth: int) -> bool:
    """Say whether sequences nest `depth` deep somewhere in a value."""
    if not _is_sequence(value := _plain(value)):
        return False
    return depth == 1 or any(_has_depth(each, depth - 1) for each in value)


def _nested(check: Callable[[str, Any], Any], depth: int) -> Callable[[str, Any], Any]:
    """Extend a check to rows, for a setting whose one value is `depth` sequences deep."""

    def check_rows(name: str, value: Any) -> Any:
        value = _plain(value)
        is_by_row = _is_sequence(value) and (
            _has_depth(value, depth + 1)
            or any(each is None for each in value)
            or (len(value) > 0 and all(_is_sequence(each) and not each for each in value))
        )
        return _by_row(check, name, value) if is_by_row else check(name, value)

    return check_rows


def _bias(name: str, bias: Any) -> dict[int, float]:
    if not isinstance(bias, Mapping):
        raise TypeError(f"{name} must map token ids to numbers, but is a {type(bias).__name__}")
    for token, value in bias.items():
        if not hasattr(token, "__index__") or not hasattr(value, "__float__"):
            raise TypeError(f"{name} must map token ids to numbers, but has {token!r}: {value!r}")
        if not 0 <= token < 2**31:
            raise ValueError(f"{name} has the id {token}, which is out of range")
        if not value < math.inf:
            raise ValueError(refusal(name, "finite or -inf", [token], value))
    return {operator.index(token): float(value) for token, value in bias.items()}


def _biases(name: str, value: Any) -> Any:
    return _by_row(_bias, name, value) if isinstance(value, Sequence) else _bias(name, value)


def _ids(name: str, value: Any) -> tuple[int, ...]:
    value = _plain(value)
    return tuple(as_ids([value] if isinstance(value, int) else value, name).tolist())


def _phrases(name: str, value: Any) -> tuple[tuple[int, ...], ...]:
    if not _is_sequence(value := _plain(value)):
        raise TypeError(f"{name} must be a list of sequences of token ids, but is {value!r}")
    phrases = tuple(_ids(f"{name}[{i}]", each) for i, each in enumerate(value))
    if () in phrases:
        raise ValueError(refusal(name, "sequences of ids", [phrases.index(())], "empty"))
    return phrases


def _order(name: str, order: Any) -> str | tuple[str, ...]:
    if isinstance(order, str) and order in PRESETS:
        return order
    if not isinstance(order, list | tuple):
        raise ValueError(f"{name} must be one of {list(PRESETS)} or a list, but is {order!r}")
    for i, step in enumerate(order):
        if not isinstance(step, str) or step not in STEPS or step in order[:i]:
            raise ValueError(refusal(name, f"different steps of {list(STEPS)}", [i], repr(step)))
    return tuple(order)


def _orders(name: str, value: Any) -> Any:
    if isinstance(value, list | tuple) and value:
        first = value[0]
        if not isinstance(first, str) or first in PRESETS:
            return _by_row(_order, name, value)
    return _order(name, value)


_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    "logit_bias": _biases,
    "stop_tokens": _nested(_ids, 1),
    "bad_words": _nested(_phrases, 2),
    "dry_breakers": _nested(_phrases, 2),
    "order": _orders,
}


def seeds(seed: Seed) -> Any:
    """Return a seed or a list of them. No generator among them is drawn from yet."""
    seed = _plain(seed)
    if seed is not None and isinstance(seed, Sequence) and not isinstance(seed, str | bytes):
        return [one_seed(each, f"seed[{row}]") for row, each in enumerate(seed)]
    return one_seed(seed, "seed")


def one_seed(seed: Any, name: str) -> Any:
    if isinstance(seed, _SEED_OBJECT):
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
    return secrets.randbits(128) if seed is None else seed


def key(seed: Any) -> list[int]:
    sequence = seed if isinstance(seed, np.random.SeedSequence) else np.random.SeedSequence(seed)
    words: list[int] = sequence.generate_state(4, np.uint64).tolist()
    return words


def row_count(arguments: dict[str, Any]) -> tuple[str, int]:
    """Return the name and length of an argument that is given by row, or ("", -1)."""
    if list not in map(type, arguments.values()):  # the usual case, at a third of the cost
        return "", -1
    lengths = {name: len(value) for name, value in arguments.items() if type(value) is list}
    if len(set(lengths.values())) > 1:
        raise ValueError(f"arguments given by row must have one length, but have {lengths}")
    return next(iter(lengths.items()))


def of_row(arguments: dict[str, Any], row: int) -> dict[str, Any]:
    return {name: value[row] if type(value) is list else value for name, value in arguments.items()}
