"""The items that indices stand for: reading them, ordering them and looking them up."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._outputs import check_output
from .._types import Array, Out, Size

_INDICES_AT_ONCE = 2**19
_NUMBERS = (int, float, np.number, np.bool_)


def as_items(values: Any, count: int) -> NDArray[Any]:
    """Return numbers as a float64 or int64 vector, and labels as any other array."""
    if hasattr(values, "__array__"):
        items = np.asarray(values)
        if items.dtype == object and items.ndim == 1 and _all_plain(items, _NUMBERS):
            items = np.array(items.tolist())
    elif isinstance(values, range) and max(abs(values.start), abs(values.stop)) < 2**62:
        items = np.arange(values.start, values.stop, values.step)
    else:
        items = _from_sequence(list(values))
    if items.shape[:1] != (count,):
        raise ValueError(f"values must have {count} items, but has shape {items.shape}")
    if not are_numbers(items):
        return items
    wrong = ~np.isfinite(items) if items.dtype.kind == "f" else items >= 2**63
    if wrong.any():
        index = wrong.argmax()
        rule = "be finite" if items.dtype.kind == "f" else "fit int64"
        raise ValueError(f"values must {rule}, but values[{index}] is {items[index]}")
    return items.astype(np.float64 if items.dtype.kind == "f" else np.int64, copy=False)


def _from_sequence(values: list[Any]) -> NDArray[Any]:
    """Leave as objects what numpy would change: tuples, or strings mixed with numbers."""
    if _all_plain(values, _NUMBERS) or _all_plain(values, (str,)):
        return np.array(values)
    return np.fromiter(values, object, len(values))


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
    values = values[order]
    is_first = np.concatenate([[True], values[:-1] != values[1:]])
    if is_first.all():
        return law[order], values
    values, starts = values[is_first], np.flatnonzero(is_first)
    # Equal values add up in the order given, however this CPU's sort arranged them.
    group = is_first * len(order)
    order += np.cumsum(group, out=group)
    del group
    order.sort()
    law = law[np.remainder(order, len(order), out=order)]
    del order
    with np.errstate(over="ignore", under="ignore"):
        if logits:
            return _merged_logits(law, starts), values
        merged = np.add.reduceat(law, starts)
        return merged if merged.max() < np.inf else np.add.reduceat(law / 2**32, starts), values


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
    shape = np.empty(size, []).shape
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
