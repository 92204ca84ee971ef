"""Checks on the arrays that users hand in."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._types import Array, Values


def real_vector(values: Values, name: str, least: int = 1) -> NDArray[Any]:
    """Return a 1-D array of a real dtype, which may share memory with `values`."""
    if np.ma.is_masked(values):
        raise ValueError(f"{name} must have no masked items")
    array = np.asarray(values)
    if array.dtype == object and not any(isinstance(item, str | bytes) for item in array.flat):
        array = array.astype(np.float64)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must be real numbers, but has dtype {array.dtype}")
    if array.ndim != 1:
        raise ValueError(f"{name} must be 1-dimensional, but has shape {array.shape}")
    if array.size < least:
        raise ValueError(f"{name} must have at least {least} item(s), but has {array.size}")
    return array


def finite_vector(values: Values, name: str, least: int = 1) -> Array:
    """Return a private float64 copy."""
    array = real_vector(values, name, least).astype(np.float64)
    refuse_where(~np.isfinite(array), array, name, "finite")
    return array


def refuse_where(wrong: NDArray[np.bool_], array: NDArray[Any], name: str, rule: str) -> None:
    if wrong.any():
        index = int(np.argmax(wrong))
        raise ValueError(f"{name} must be {rule}, but {name}[{index}] is {array[index]}")
