"""Where a density drops to nothing: is that the law's end, or the end of the doubles?"""

import contextlib
import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any

import numpy as np

from .._types import Array
from .callbacks import UserFunction
from .density import NEGLIGIBLE, Density
from .held_numbers import names_used

_MOST_TRACED = 6  # of the heaviest cliffs, besides the two outermost
_FADED = 1e-300  # a number so small needs no other reason to become zero
# One that comes from an untraced call may be a root of what left the range of the doubles.
_HUGE, _MINUTE = 1e10, 1e-100


def lost_at_cliffs(
    density: Density, inside: Array, outside: Array, room: Array, total: float
) -> Array:
    """Return the mass that may be missing beyond each cliff, and refuse it if it matters.

    The density has mass at `inside`, and none from `outside` on, for a length of `room`.
    """
    raw, undefined = density.raw(inside), ~(density.raw(outside) < np.inf)
    lost = density.scaled(raw) * room
    is_lost = (undefined | (raw < _FADED) & (not density.log)) & (lost <= NEGLIGIBLE * total)
    traced = {0, lost.size - 1, *np.argsort(-lost, kind="stable")[:_MOST_TRACED]}
    for k in sorted(traced, key=lambda k: -lost[k]):
        if not (is_lost[k] or undefined[k]) and abs(inside[k]) > _FADED:
            fault = range_fault(density.source, inside[k], outside[k])
            if fault and lost[k] > NEGLIGIBLE * total:
                density.refuse_out_of_range(fault, outside[k])
            is_lost[k] = bool(fault)
    return np.where(is_lost, lost, 0)


def range_fault(source: UserFunction, inside: float, outside: float) -> str:
    """Return what a step of the formula does between two close points, if it leaves the doubles."""
    (flags_before, before), (flags_after, after) = _steps(source, inside), _steps(source, outside)
    if flags_after > flags_before or _is_factorial(source, inside, outside):
        return "overflows"
    for (a, small), (b, _) in zip(before, after, strict=False):
        if a.shape == b.shape:
            if np.any((a > _HUGE) & (a < np.inf) & (b == np.inf)):
                return "overflows"
            if np.any((a > 0) & (a < small) & (b == 0)):
                return "underflows"
    return ""


def underflows(source: UserFunction, x: float) -> bool:
    """Return whether NumPy sees a step of the formula underflow at x."""
    flags: list[str] = []
    with np.errstate(all="ignore", under="call", call=lambda kind, _: flags.append(kind)):
        source.function(source.argument(x))
    return bool(flags)


def _is_factorial(source: UserFunction, inside: float, outside: float) -> bool:
    """SciPy's factorial leaves no trace if nothing else in the formula depends on k."""
    return (inside, outside) == (170, 171) and "factorial" in names_used(source.function)


def _steps(source: UserFunction, x: float) -> tuple[int, list[tuple[Array, float]]]:
    """Return how many overflows are seen at x, and the sizes of the numbers on the way.

    Each finds what the other cannot: SciPy's gamma function raises no flag, and many functions
    turn their arguments into plain arrays.
    """
    flags: list[str] = []
    sizes: list[tuple[Array, float]] = []  # each with the size at which it may soon underflow

    class Traced(np.ndarray[Any, Any]):
        def __array_ufunc__(self, ufunc: Any, method: Any, *inputs: Any, **options: Any) -> Any:
            if "out" in options:
                options["out"] = tuple(map(np.asarray, options["out"]))
            plain = [np.asarray(each) if isinstance(each, Traced) else each for each in inputs]
            result = getattr(ufunc, method)(*plain, **options)
            untraced = [(each, _MINUTE) for each in inputs if not isinstance(each, Traced)]
            for each, small in [*untraced, (result, _FADED)]:
                if np.asarray(each).dtype.kind == "f":
                    sizes.append((np.abs(each), small))
            return result if isinstance(result, tuple) else np.asarray(result).view(Traced)

    # The plain call has worked before. The traced one is not what the function was written for.
    with contextlib.suppress(Exception):
        with (
            np.errstate(all="ignore", over="call", call=lambda kind, _: flags.append(kind)),
            _noting_overflow_errors(flags),
        ):
            source.function(source.argument(x))
        if not source.takes_ints:
            source.function(np.asarray(source.argument(x)).view(Traced))
    return len(flags), sizes


@contextlib.contextmanager
def _noting_overflow_errors(flags: list[str]) -> Iterator[None]:
    """See each OverflowError, also one that the formula catches itself and turns into zero."""

    def watch(frame: FrameType, event: str, details: Any) -> Any:
        frame.f_trace_lines = False
        if event == "exception" and issubclass(details[0], OverflowError):
            flags.append("overflow")
        return watch

    before = sys.gettrace()
    sys.settrace(watch)
    try:
        yield
    finally:
        sys.settrace(before)
