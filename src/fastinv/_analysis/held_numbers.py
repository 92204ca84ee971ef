"""The numbers that a callback holds. Where its mass hides, it is usually at one of them."""

import opcode
import sys
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import partial
from itertools import islice
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from .._types import Array
from .doubles import LARGEST

MOST_NUMBERS = 4096  # also the size of the largest array or container that is read
LARGEST_CHEAP_INT = 10**5  # its factorial takes a tenth of a second
_MOST_OBJECTS = 4 * MOST_NUMBERS
# Their code holds no user's numbers, though their objects may.
_LIBRARIES = sys.stdlib_module_names | {"fastinv", "mpmath", "numpy", "pandas", "scipy", "torch"}
_SMALL_INT = opcode.opmap.get("LOAD_SMALL_INT")  # from Python 3.14 on, not among the constants
_MOST_PAIRED = 16  # numbers whose sums, differences, products and ratios are searched
_MOST_SURROUNDED = 256
_NEARBY = 1 + np.outer([-1, 1], 2.0 ** -np.arange(12, 53, 4)).ravel()


def held_places(function: Callable[..., Any]) -> Array:
    """Return sorted places to search: at and beside the held numbers, and what a few make."""
    held = abs(held_numbers(function))
    few = held[:_MOST_PAIRED]
    with np.errstate(all="ignore"):
        made = [1 / few, np.sqrt(few), np.log(few), np.exp(few), np.exp(-few), 10**few, 10**-few]
        made += [each.outer(few, few) for each in (np.add, np.subtract, np.multiply, np.divide)]
        beside = held[:_MOST_SURROUNDED, None] * _NEARBY
    x = np.unique(abs(np.concatenate([held, beside, *made], axis=None)))
    x = x[(x > 0) & (x < np.inf)]
    return np.concatenate([-x[::-1], x])


def held_counts(function: Callable[..., Any]) -> Array:
    """Return the held numbers and the shares of the first few, such as n * p, all rounded."""
    held = held_numbers(function)
    few = abs(held[:_MOST_PAIRED])
    shares = np.concatenate([few[few < 1], 1 - few[few < 1], 1 / few[few > 1]])
    return np.unique(np.rint(np.append(held, np.outer(few, shares))))


def held_numbers(function: Callable[..., Any]) -> Array:
    """Return up to MOST_NUMBERS distinct finite numbers, those nearest to the function first.

    They come from its constants, closure and defaults, the globals that it names, and the
    functions, objects, containers and small arrays among those. Nothing is called.
    """
    numbers: dict[float, None] = {}
    for item in _reachable(function):
        if isinstance(item, float | int | Fraction) and -LARGEST <= item <= LARGEST:
            numbers[float(item)] = None
            if len(numbers) == MOST_NUMBERS:
                break
    return np.array(list(numbers), np.float64)


def names_used(function: Callable[..., Any]) -> set[str]:
    """Return the globals and attributes that its code names, and that of its helpers."""
    codes = (item for item in _reachable(function) if isinstance(item, CodeType))
    return {name for code in codes for name in code.co_names}


def _reachable(root: object) -> Iterator[Any]:
    queue, seen = [root], set()  # the queue keeps its items alive, so no id is used twice
    for item in queue:
        if id(item) not in seen:
            seen.add(id(item))
            yield item
            if not isinstance(item, float | int | str | None):
                queue += islice(_parts(item), min(_MOST_OBJECTS - len(queue), 2 * MOST_NUMBERS))


def _parts(item: Any) -> Iterable[Any]:
    if isinstance(item, CodeType):
        steps = zip(item.co_code[::2], item.co_code[1::2], strict=True)
        return *item.co_consts, *(number for step, number in steps if step == _SMALL_INT)
    if isinstance(item, FunctionType):
        return _parts_of_function(item)
    if isinstance(item, MethodType):
        return item.__self__, item.__func__
    if isinstance(item, partial):
        return item.args, item.keywords, item.func
    if isinstance(item, dict):
        return [*item, *item.values()] if len(item) <= MOST_NUMBERS else ()
    if isinstance(item, list | tuple | set | frozenset | range):
        return islice(item, MOST_NUMBERS)
    if isinstance(item, np.ndarray | np.generic):
        is_readable = item.size <= MOST_NUMBERS and item.dtype.kind in "iufO"
        return np.asarray(item).ravel().tolist() if is_readable else ()
    if isinstance(item, ModuleType) or (isinstance(item, type) and _is_library(item)):
        return ()
    if isinstance(item, type):
        return [value for name, value in vars(item).items() if name != "__firstlineno__"]
    if _package(type(item)) == "pandas" and hasattr(item, "axes"):
        return [np.asarray(part) for part in (item, item.axes[0]) if part.size <= MOST_NUMBERS]
    if _package(type(item)) == "torch" and hasattr(item, "tolist"):
        return [item.tolist()] if item.numel() <= MOST_NUMBERS else ()
    return _parts_of_object(item)


def _parts_of_function(function: FunctionType) -> Iterator[Any]:
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents
        except ValueError:  # not yet assigned
            continue
    if _is_library(function):
        return
    yield from (function.__code__, function.__defaults__, function.__kwdefaults__)
    names = list(_names(function.__code__))
    for value in [function.__globals__.get(name) for name in names]:
        if isinstance(value, ModuleType) and not _is_library(value):  # as in `config.MASS`
            yield from (vars(value).get(name) for name in names)
        yield value


def _parts_of_object(item: object) -> Iterator[Any]:
    kind = type(item)
    if kind.__dictoffset__:
        yield from list(vars(item).values())
    if not _is_library(kind):
        yield from (getattr(item, name, None) for name in getattr(kind, "__slots__", ()))
        yield from kind.__mro__
    elif kind.__name__ == "builtin_function_or_method":  # as `prizes.get`
        yield getattr(item, "__self__", None)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)


def _package(item: Any) -> str:
    name = item.__name__ if isinstance(item, ModuleType) else item.__module__
    return str(name).partition(".")[0]


def _is_library(item: Any) -> bool:
    return _package(item) in _LIBRARIES
