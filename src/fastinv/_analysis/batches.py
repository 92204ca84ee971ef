"""Whether a callback works element by element, and what it means if it does not."""

import numpy as np
from numpy.typing import NDArray

from .._types import Array
from .doubles import Function

# A value that depends on its batch is far off. These allow for float32 and for cancellation.
_RELATIVE_SLACK, _ABSOLUTE_SLACK = 1e-4, 1e-6
_SAMPLE = 256  # values that are looked through for ones worth reading again
_UNRELIABLE = 1e-290  # smaller values may have lost digits to underflow


def agree(a: Array, b: Array) -> bool:
    """Return whether two readings at the same points are equal but for rounding."""
    if a.tobytes() == b.tobytes():
        return True
    size = np.maximum(abs(a), abs(b))
    largest = min(size[np.isfinite(size)].max(initial=0), 1)
    close = (abs(a - b) <= _RELATIVE_SLACK * size + _ABSOLUTE_SLACK * largest) & (size < np.inf)
    return bool(np.all(close | (a == b) | (np.isnan(a) & np.isnan(b))))


def telling_places(x: Array, values: Array) -> list[int]:
    """Return a few indices: where the values change, and where x has an everyday size.

    The latter are for values that one extreme argument has spoilt for its whole batch.
    """
    for stride in (1 + x.size // _SAMPLE, 1):
        sample = values[::stride]
        changes = np.flatnonzero(abs(sample[1:] - sample[:-1]) > 0).tolist()
        if changes:
            break
    chosen = [changes[len(changes) * k // 6] for k in (1, 3, 5)] if changes else []
    everyday = [int(abs(x[::stride] - size).argmin()) for size in (0.7, 3.3)]
    return sorted({stride * k for k in (*chosen, *(k + 1 for k in chosen), *everyday)})


def is_meant_for_floats(on_array: Function, x: Array, singles: Array) -> bool:
    """Given that a function's values depend on their batch, return whether `singles` are right.

    What is scaled by the batch's sum or maximum is constant on single floats, or partly so. So
    only two patterns are trusted, which leave no doubt.
    """
    if np.unique(singles[~np.isnan(singles)]).size < 2:
        return False
    # numpy.vectorize takes its dtype from the first result, so a suitable first point mends it.
    if any(agree(on_array(np.append(first, x))[1:], singles) for first in x):
        return True
    return _sums_over_the_batch(on_array, x, singles)


def _sums_over_the_batch(on_array: Function, x: Array, singles: Array) -> bool:
    """A sum or a product over data, with no axis given, takes in each copy of a point again."""
    twice, thrice = (np.array([on_array(np.full(n, point)) for point in x]) for n in (2, 3))
    if not agree(twice[:, 0], twice[:, 1]):  # a running sum
        return False
    values = np.stack([singles, twice[:, 0], thrice[:, 0]])
    usable = (np.isfinite(values) & (abs(values) > _UNRELIABLE)).all(axis=0)
    values = values[:, usable & (abs(values[1] - singles) > _ABSOLUTE_SLACK * abs(singles))]
    steady = (
        _is_linear(values) | _is_linear(np.log(values)) | _is_linear(np.exp(values - values[0]))
    )
    return bool(steady.size and steady.all())


def _is_linear(rows: Array) -> NDArray[np.bool_]:
    first, second = np.diff(rows, axis=0)
    return np.asarray(abs(second / first - 1) < _RELATIVE_SLACK)
