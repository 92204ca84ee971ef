"""A user's function and its domain, made safe to use on arrays."""

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from .._types import Array

_BATCH = 8192  # keeps the temporaries of a vectorised function in the cache


class UserFunction:
    """Calls a vectorised or scalar-only function on arrays. The first call finds out which.

    A search visits extreme arguments, where `math.exp` raises and `np.exp` would not. Such an
    error counts as NaN, and `refuse_nan` raises it after all if that place turns out to matter.
    """

    def __init__(self, function: Callable[..., Any], name: str, variable: str = "x") -> None:
        if not callable(function):
            raise TypeError(f"{name} must be callable, but is {function!r}")
        self.function, self.name, self.variable = function, name, variable
        self.takes_ints = False
        self.is_coarse = False  # whether it returns less than double precision
        self._vectorised: bool | None = None

    def __call__(self, x: Array) -> Array:
        points, values = x.ravel(), np.empty(x.size)
        with np.errstate(all="ignore"):
            for start in range(0, x.size, _BATCH):
                batch = points[start : start + _BATCH]
                values[start : start + _BATCH] = self._real(self._values(batch), batch.size)
        return values.reshape(x.shape)

    def adapt_to_integers(self, k: Array) -> bool:
        """Make the first call, on whole numbers. Return whether the function is scalar-only.

        Floats are tried first, because `k**3` on an array of int64 overflows silently.
        """
        try:
            self(k)
        except (TypeError, IndexError):
            self.takes_ints, self._vectorised = True, False
        return not self._vectorised

    def refuse_nan(self, x: float) -> NoReturn:
        with np.errstate(all="ignore"):
            self.function(np.array([x]) if self._vectorised else self._scalar(x))
        raise ValueError(f"{self.name} is NaN at {self.variable} = {x}, where there is mass")

    def _values(self, x: Array) -> Any:
        if self._vectorised is None:
            return self._first_values(x)
        return self._many(x) if self._vectorised else [self._one(point) for point in x]

    def _first_values(self, x: Array) -> Any:
        failure = None
        try:
            # Never one element, which would pass for a scalar.
            values = self._many(np.append(x, x[-1]))
            if np.shape(values) == (x.size + 1,):
                self._vectorised = True
                return np.asarray(values)[:-1]
        except (TypeError, ValueError, AttributeError, AssertionError, IndexError) as error:
            failure = error
        try:
            values = [self._one(point) for point in x]
        except Exception:
            if failure is None or "array" in str(failure):
                raise
        else:
            self._vectorised = False
            return values
        raise failure  # it was not about being given an array

    def _many(self, x: Array) -> Any:
        try:
            return self.function(x.copy())
        except Exception as error:
            if not _stands_for_nan(error):
                raise
        if x.size == 1:
            return np.array([np.nan])
        return np.concatenate([self._many(half) for half in np.array_split(x, 2)])

    def _one(self, x: float) -> Any:
        try:
            return self.function(self._scalar(x))
        except Exception as error:
            if not _stands_for_nan(error):
                raise
        return np.nan

    def _scalar(self, x: float) -> float:
        return int(x) if self.takes_ints else np.float64(x)

    def _real(self, values: Any, count: int) -> Any:
        array = np.asarray(values)
        if array.dtype.kind not in "biufO" or (array.dtype == object and None in array):
            raise TypeError(f"{self.name} must return real numbers, but returned {array!r}")
        if array.size != count:
            raise ValueError(f"{self.name} returned {array.size} values for {count} points")
        if array.dtype == np.float32:
            self.is_coarse = True
        return array.ravel()


def _stands_for_nan(error: Exception) -> bool:
    if isinstance(error, ValueError):  # the wording changed in Python 3.14
        return str(error).startswith(("math domain error", "expected a "))
    return isinstance(error, OverflowError | ZeroDivisionError)


def checked_domain(domain: Any, *, integers: bool = False) -> tuple[float, float]:
    try:
        low, high = map(float, domain)
    except (TypeError, ValueError):
        raise TypeError(f"domain must be a pair of numbers, but is {domain!r}") from None
    if integers:
        low, high = float(np.ceil(low)), float(np.floor(high))
        if not (low <= high and low < 2.0**53 and high > -(2.0**53)):
            raise ValueError(f"domain must hold an integer below 2**53 in size, but is {domain!r}")
    elif not low < high:
        raise ValueError(f"domain must be (low, high) with low < high, but is {domain!r}")
    return low, high
