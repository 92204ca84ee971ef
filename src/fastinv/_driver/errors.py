"""The one format in which a wrong value is named: "x must be finite, but x[2] is nan"."""

from collections.abc import Iterable
from typing import Any

import numpy as np


def subscript(index: Iterable[Any]) -> str:
    """Return "[1, 2]", or nothing for the empty index of a scalar."""
    return str([int(i) for i in index] or "")


def refusal(name: str, rule: str, index: Iterable[Any], value: Any) -> str:
    """Return the message. `rule` follows "must be"."""
    return f"{name} must be {rule}, but {name}{subscript(index)} is {value}"


def first_false(valid: Any) -> tuple[Any, ...]:
    return np.unravel_index(np.argmin(valid), np.shape(valid))


def at_index(valid: Any) -> str:
    """Say where a rule that involves several arrays is first broken."""
    return f" at index {subscript(first_false(valid))}" if np.ndim(valid) else ""


def require(valid: Any, values: Any, name: str, rule: str) -> None:
    """Raise a ValueError that names the first of `values` that is not `valid`."""
    if not (valid is True or valid is np.True_ or np.all(valid)):
        index = first_false(valid)
        value = np.broadcast_to(values, np.shape(valid))[index]
        raise ValueError(refusal(name, rule, index, value))
