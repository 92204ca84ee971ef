"""The doubles as an ordered, finite set: searching it needs no location and no scale."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._types import Array, Values
from .brackets import solve

Function: TypeAlias = Callable[[Array], Array]

LARGEST = float(np.finfo(np.float64).max)
_SIGN = np.iinfo(np.int64).min
_POWERS = np.ldexp(1.0, np.r_[-1074:-64:8, -64:64, 64:1024:4])


def ordinals(x: Array) -> NDArray[np.int64]:
    """Number the doubles in order, with zero at zero."""
    bits = x.view(np.int64)
    return np.where(bits < 0, _SIGN - bits, bits)


def from_ordinals(k: NDArray[Any]) -> Array:
    return np.where(k < 0, _SIGN - k, k).view(np.float64)


def subdivide(low: Array, high: Array, parts: int) -> Array:
    """Return rows of points that cut intervals, none around zero, into equally many doubles."""
    first, steps = ordinals(low)[:, None], np.arange(1, parts)
    whole, rest = np.divmod(ordinals(high)[:, None] - first, parts)
    return from_ordinals(first + whole * steps + rest * steps // parts)


def ladder(low: float, high: float) -> Array:
    """Return a sorted, finite grid from low to high that visits every scale."""
    low, high = max(low, -LARGEST), min(high, LARGEST)
    x = np.concatenate([-_POWERS[::-1], [0.0], _POWERS])
    return np.concatenate([[low], x[(low < x) & (x < high)], [high]])


def invert(function: Function, targets: Values, low: float, high: float) -> Array:
    """Return the generalised inverse of a vectorised function that never falls on [low, high].

    That is, for each target, the least double x there with function(x) >= target, or `high` if
    there is none. Jumps and flats are allowed. NaN gives NaN.
    """
    grid = ladder(low, high)
    targets = np.asarray(targets, dtype=np.float64)
    with np.errstate(all="ignore"):
        levels = function(grid.copy())
        known = ~np.isnan(levels)
        grid, levels = grid[known], np.maximum.accumulate(levels[known])
        x = solve(function, targets.ravel(), grid, levels, np.zeros(targets.size), np.inf)
    x = np.where(targets > levels[-1], high, x.reshape(targets.shape))
    return np.where(np.isnan(targets), np.nan, np.where(x == -LARGEST, low, x))


def roundest(a: float, b: float) -> float:
    """Return a number from a to b, in either order, with few decimal digits."""
    low, high = min(a, b), max(a, b)
    if low <= 0 <= high:
        return 0.0
    candidates = (float(f"{low / 2 + high / 2:.{digits}e}") for digits in range(17))
    return next((x for x in candidates if low <= x <= high), a)
