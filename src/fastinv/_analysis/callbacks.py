"""A user's function and its domain, made safe to use on arrays."""

import math
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from .._driver.conversion import to_ndarray
from .._types import Array
from .batches import agree, is_meant_for_floats, telling_places
from .progress import report

_BATCH = 8192  # keeps the temporaries of a vectorised function in the cache
_SCALAR_BATCH = 256  # calls between two looks at the clock
_MOST_CHECKS = 4  # of a function whose values are all whole, and so show little
_STRAY = 1e-12  # an imaginary part up to this share of the real one is rounding
# What a function that is meant for one float raises on an array.
_ARRAY_ERRORS = TypeError, ValueError, AttributeError, AssertionError, IndexError


class UserFunction:
    """Calls a vectorised or scalar-only function on arrays. The first call finds out which.

    It also reads some of that call's values again, apart, to see that none depends on its batch.
    One of those points, the *witness*, then joins every batch and must keep its value.

    A search visits extreme arguments, where `math.exp` raises and `np.exp` would not. Such an
    error counts as NaN, and `refuse_nan` raises it after all if that place turns out to matter.
    """

    def __init__(self, function: Callable[..., Any], name: str, variable: str = "x") -> None:
        if not callable(function):
            raise TypeError(f"{name} must be callable, but is {function!r}")
        self.function, self.name, self.variable = function, name, variable
        self.takes_ints = False
        self.is_coarse = False  # whether it returns less than double precision
        self.evaluations = 0
        self._vectorised: bool | None = None
        if isinstance(function, np.vectorize) and not (function.otypes or function.signature):
            self.function, self._vectorised = function.pyfunc, False
        self._checks_left = _MOST_CHECKS
        self._checked = self._witness = self._witness_value = np.empty(0)

    def __call__(self, x: Array) -> Array:
        points = x.ravel()
        with np.errstate(all="ignore"):
            values = self._values(points)
            if self._checks_left > 0 and x.size and not self._passes_check(points, values):
                self._fall_back_on_floats(self._checked)
                values = self._values(points)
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

    def argument(self, x: float) -> Any:
        """Return one point in the form that the function takes."""
        return np.array([x]) if self._vectorised else int(x) if self.takes_ints else np.float64(x)

    def refuse_nan(self, x: float, advice: str = "") -> NoReturn:
        place = f"at {self.variable} = {x}, where there is mass{advice}"
        try:
            with np.errstate(all="ignore"):
                self.function(self.argument(x))
        except Exception as error:
            error.add_note(f"{self.name} raised this {place}")
            raise
        raise ValueError(f"{self.name} is NaN {place}")

    def _values(self, x: Array) -> Array:
        values, start = np.empty(x.size), 0
        while start < x.size:
            batch = x[start : start + (_SCALAR_BATCH if self._vectorised is False else _BATCH)]
            if self._vectorised is None:
                found = self._first_values(batch)
            else:
                found = self._witnessed(batch) if self._vectorised else self._each(batch)
            values[start : start + found.size] = found
            start += found.size
            self.evaluations += found.size
            report("{:,} values of {} read", self.evaluations, self.name)
        return values

    def _first_values(self, x: Array) -> Array:
        """Return values at the first few points or more."""
        failure = None
        try:
            # Never one element, which would pass for a scalar.
            values = self._many(np.concatenate([x, x[-1:]]))
            if np.shape(values) == (x.size + 1,):
                self._vectorised = True
        except _ARRAY_ERRORS as error:
            failure = error
        if self._vectorised:
            return self._real(values, x.size + 1)[:-1]
        try:
            values = self._each(x[:_SCALAR_BATCH] if failure is None else x)
        except Exception:
            if failure is None or "array" in str(failure):
                raise
        else:
            self._vectorised = False
            return np.asarray(values)
        raise failure  # it was not about being given an array

    def _witnessed(self, x: Array) -> Array:
        values = self._on_array(np.concatenate([x, self._witness]))
        if agree(values[x.size :], self._witness_value):
            return values[: x.size]
        if not agree(now := self._on_array(self._witness.repeat(2))[:1], self._witness_value):
            self._refuse_change(self._witness[0], self._witness_value[0], now[0])
        self._fall_back_on_floats(np.append(self._checked, x[0]))
        return self._each(x)

    def _on_array(self, x: Array) -> Array:
        values = self._many(x)
        if np.ndim(values) == 0 and x.size > 1:  # from a guard such as `if np.any(x < 0)`
            return self._each(x)
        return self._real(values, x.size)

    def _many(self, x: Array) -> Any:
        """Call the function on an array, which it may overwrite."""
        try:
            return self.function(x.copy())
        except Exception as error:
            if not _stands_for_nan(error):
                raise
        if x.size == 1:
            return np.array([np.nan])
        return np.concatenate([self._many(half) for half in np.array_split(x, 2)])

    def _each(self, x: Array) -> Array:
        function, values = self.function, []
        for point in map(int, x) if self.takes_ints else x:
            try:
                values.append(function(point))
            except Exception as error:
                if not _stands_for_nan(error):
                    place = f"at {self.variable} = {point}"
                    error.add_note(f"{self.name} raised this {place}; is the domain right?")
                    raise
                values.append(np.nan)
            if values[-1] is None:
                raise TypeError(
                    f"{self.name} must return real numbers, but returned None at {self.variable} = "
                    f"{point}; return a value in every branch, or narrow the domain"
                )
        return self._real(values, x.size)

    def _real(self, values: Any, count: int) -> Array:
        array = values if type(values) is np.ndarray else _as_numbers(values)
        if array.size != count or array.dtype != np.float64:
            if array.dtype.kind == "c" and not np.any(abs(array.imag) > _STRAY * abs(array.real)):
                array = array.real  # as psi * conj(psi)
            if array.dtype.kind not in "biufO" or (array.dtype == object and None in array):
                raise TypeError(f"{self.name} must return real numbers, but returned {array!r}")
            if array.size != count:
                raise ValueError(f"{self.name} returned {array.size} values for {count} points")
            self.is_coarse |= array.dtype == np.float32
            array = _rounded(array) if array.dtype == object else array.astype(np.float64)
        return array.ravel()

    def _passes_check(self, x: Array, values: Array) -> bool:
        """Read a few values again, and choose the witness among them."""
        places = telling_places(x, values)
        self._checked, expected = x[places], values[places]
        if not self._vectorised:
            self._checks_left = 0
            self._check_repeats(self._checked, expected)
            return True
        self._checks_left -= 1
        usable = [k for k in places if math.isfinite(values[k]) and values[k]]
        try:
            apart = [self._on_array(pair)[0] for pair in self._checked.repeat(2).reshape(-1, 2)]
            if not agree(np.array(apart), expected):
                return False
            if not usable:
                return True
            # A fraction is best, since a result that is cast to an integer changes it.
            best = max(usable, key=lambda k: (values[k] % 1 != 0, values[k]))
            # The batches so far had no witness. What sets such a cast is their first point.
            pairs = np.array([[first, x[best]] for first in x[::_BATCH].tolist()])
            after = np.array([self._on_array(pair)[1] for pair in pairs])
        except _ARRAY_ERRORS:  # the first batch happened to be as long as the function's own data
            return False
        self._witness, self._witness_value = x[[best]], values[[best]]
        if values[best] % 1 and len(usable) > 1:
            self._checks_left = 0
        return agree(after, self._witness_value.repeat(after.size))

    def _fall_back_on_floats(self, x: Array) -> None:
        """Having seen a value depend on its batch, take one float at a time, or refuse."""
        try:
            singles = self._each(x)
        except _ARRAY_ERRORS:
            singles = np.full(x.size, np.nan)
        else:
            self._check_repeats(x, singles)
        try:
            is_meant = is_meant_for_floats(self._on_array, x, singles)
        except _ARRAY_ERRORS:  # it takes only floats after all
            is_meant = True
        if not is_meant:
            raise ValueError(
                f"{self.name} must work element by element, but its value at a point depends on "
                "the other points in the array, as with p / p.sum(), x - x.max() or cumsum. "
                "Leave such steps out: densities and masses need not be normalised. "
                "If it is meant for one float at a time, wrap it in numpy.vectorize"
            )
        self._vectorised, self._checks_left = False, 0

    def _check_repeats(self, x: Array, before: Array) -> None:
        if not agree(now := self._each(x), before):
            k = int(np.argmax(np.nan_to_num(abs(now - before))))
            self._refuse_change(x[k], before[k], now[k])

    def _refuse_change(self, x: float, before: float, now: float) -> NoReturn:
        raise ValueError(
            f"{self.name} must give the same value for the same argument, but gave {before} and "
            f"then {now} at {self.variable} = {x}; is it random, or has a variable in it changed?"
        )


def _as_numbers(values: Any) -> Any:
    if isinstance(values, np.ma.MaskedArray):  # as numpy.ma.log returns
        return np.where(values.mask, np.nan, values.data)
    try:
        return to_ndarray(values)
    except ValueError:  # one branch returns a number, and another an array of one
        return np.concatenate([to_ndarray(value).ravel() for value in values])


def _rounded(objects: Any) -> Array:
    """Convert Python's own numbers, of which an int may be too large for any float."""
    huge = abs(objects) > np.finfo(np.float64).max.item()
    if huge.any():
        objects = np.where(huge, np.where(objects > 0, np.inf, -np.inf), objects)
    return np.asarray(objects, np.float64)


def _stands_for_nan(error: Exception) -> bool:
    if isinstance(error, ValueError):  # the wording changed in Python 3.14
        return str(error).startswith(("math domain error", "expected a "))
    return isinstance(error, OverflowError | ZeroDivisionError)


def checked_domain(domain: Any, *, integers: bool = False) -> tuple[float, float]:
    """Return the ends as floats. None is an open end."""
    try:
        low, high = domain
        low, high = float(-np.inf if low is None else low), float(np.inf if high is None else high)
    except (TypeError, ValueError):
        raise TypeError(f"domain must be a pair of numbers, but is {domain!r}") from None
    if integers:
        low, high = float(np.ceil(low)), float(np.floor(high))
        if not (low <= high and low < 2.0**53 and high > -(2.0**53)):
            raise ValueError(f"domain must hold an integer below 2**53 in size, but is {domain!r}")
    elif not low < high:
        raise ValueError(f"domain must be (low, high) with low < high, but is {domain!r}")
    return low, high
