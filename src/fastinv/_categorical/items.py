"""The items that indices stand for: reading them, ordering them and looking them up."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._driver.conversion import as_array, as_shape
from .._driver.errors import require
from .._driver.outputs import check_output
from .._types import Array, Out, Size

_INDICES_AT_ONCE = 2**19
_VALUES_AT_ONCE = 2**13
_INTEGERS = (int, np.integer, np.bool_)
_NUMBERS = (*_INTEGERS, float, np.number)


def as_items(values: Any, count: int) -> NDArray[Any]:
    """Return numbers as a float64 or int64 vector, and labels as any other array."""
    if hasattr(values, "__array__"):
        items = as_array(values, "values")
        if items.dtype == object and items.ndim == 1 and _all_plain(items, _NUMBERS):
            items = _from_numbers(items.tolist())
    elif isinstance(values, range) and max(abs(values.start), abs(values.stop)) < 2**62:
        items = np.arange(values.start, values.stop, values.step)
    else:
        items = _from_sequence(list(values))
    if items.shape[:1] != (count,):
        raise ValueError(f"values must have {count} items, but has shape {items.shape}")
    if not are_numbers(items):
        return items
    if items.dtype.kind != "f":
        require(items < 2**63, items, "values", "within int64")
        return items.astype(np.int64, copy=False)
    with np.errstate(over="ignore"):
        items = items.astype(np.float64, copy=False)
    require(np.isfinite(items), items, "values", "finite")
    return items


def _from_sequence(values: list[Any]) -> NDArray[Any]:
    """Leave as objects what numpy would change: tuples, or strings mixed with numbers."""
    if _all_plain(values, _NUMBERS):
        return _from_numbers(values)
    return np.array(values) if _all_plain(values, (str,)) else np.fromiter(values, object)


def _from_numbers(values: list[Any]) -> NDArray[Any]:
    """As np.array, but integers that fit no one type do not turn into floats or objects."""
    items = np.array(values)
    if items.dtype.kind in "fO" and _all_plain(values, _INTEGERS):
        items = np.array(list(map(int, values)), object)
        require((items >= -(2**63)) & (items < 2**63), items, "values", "within int64")
        return items.astype(np.int64)
    return items.astype(np.float64) if items.dtype == object else items


def _all_plain(values: Any, kinds: tuple[type, ...]) -> bool:
    # An enum is an int or a str too, but comes from another module.
    return all(
        issubclass(kind, kinds) and kind.__module__ in ("builtins", "numpy")
        for kind in set(map(type, values))
    )


def are_numbers(items: NDArray[Any]) -> bool:
    return items.ndim == 1 and items.dtype.kind in "iuf"


def in_value_order(law: Array, logits: bool, values: NDArray[Any]) -> tuple[Array, NDArray[Any]]:
    """Return new arrays of the law and its values, sorted, with equal values merged."""
    if (values[:-1] < values[1:]).all():
        return law.copy(), values.copy()
    order = np.argsort(values)
    is_first = _differs_from_previous(values[order])
    if is_first.all():
        return law[order], values[order]
    # Equal values add up in the order given, however this CPU's sort arranged them.
    group = is_first * len(order)
    order += np.cumsum(group, out=group)
    del group
    order.sort()
    order %= len(order)
    starts = np.flatnonzero(is_first)
    merged = np.empty(len(starts))
    merge = _merged_logits if logits else np.add.reduceat
    for first in range(0, len(starts), _VALUES_AT_ONCE):  # in parts, which bounds the memory
        part = slice(first, first + _VALUES_AT_ONCE)
        start, stop = starts[first], starts[part.stop] if part.stop < len(starts) else None
        with np.errstate(over="ignore", under="ignore"):
            merged[part] = merge(law[order[start:stop]], starts[part] - start)
        starts[part] = order[starts[part]]  # from here on, places among the values as given
    del order
    if merged.max() < np.inf:
        return merged, values[starts]
    with np.errstate(under="ignore"):
        return in_value_order(law / 2**32, logits, values)


def _differs_from_previous(values: NDArray[Any]) -> NDArray[np.bool_]:
    return np.concatenate([[True], values[:-1] != values[1:]])


def _merged_logits(logits: Array, starts: NDArray[np.intp]) -> Array:
    peaks = np.maximum(np.maximum.reduceat(logits, starts), np.finfo(float).min)
    logits -= np.repeat(peaks, np.diff(starts, append=len(logits)))
    with np.errstate(divide="ignore"):
        merged: Array = peaks + np.log(np.add.reduceat(np.exp(logits, out=logits), starts))
    return merged


def look_up(
    items: NDArray[Any], axis: int, size: Size, out: Out, draw: Callable[[Any], Any], *, whole: bool
) -> Any:
    """Return the items at the indices draw(shape), whose axes take the place of `axis`.

    Unless they must be drawn `whole`, the indices come in parts, which bounds their memory.
    """
    if size is None and out is None:
        return items.take(draw(None), axis)
    before, after = items.shape[: axis % items.ndim], items.shape[axis % items.ndim + 1 :]
    if size is None:
        whole_shape = getattr(out, "shape", ())
        size = whole_shape[len(before) : len(whole_shape) - len(after)]
    shape = as_shape(size)
    if out is None:
        out = np.empty(before + shape + after, items.dtype)
    else:
        check_output(out, before + shape + after, items.dtype)
        if out.dtype != items.dtype:  # such as a shorter string
            raise TypeError(f"out must have dtype {items.dtype}, but has {out.dtype}")
        if np.may_share_memory(out, items):
            items = items.copy()
    count = math.prod(shape)
    if count <= _INDICES_AT_ONCE or whole or before or not out.flags.c_contiguous:
        # The indices are in range, and any mode but "raise" writes in place.
        items.take(draw(shape), axis, out, "clip")
        return out
    items, flat = np.ascontiguousarray(items), out.reshape(count, *after)
    for start in range(0, count, _INDICES_AT_ONCE):
        part = flat[start : start + _INDICES_AT_ONCE]
        items.take(draw(len(part)), 0, part, "clip")
    return out
