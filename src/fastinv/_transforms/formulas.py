"""For each ufunc with a compiled formula: its pieces under a law, and where it has no value."""

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._driver.errors import require
from .._driver.evaluate import find
from .._families import base
from .._kernels.combinators.composed import Composed
from .._kernels.combinators.formulas import Formula
from .._kernels.engines.law import Quantity
from .derived import as_real

_LEFT, _RIGHT, _LINE = (-math.inf, -0.0), (0.0, math.inf), (-math.inf, math.inf)

ADD, MULTIPLY = base.ADD, base.MULTIPLY
SUBTRACT_FROM, DIVIDE = Formula("subtract_from"), Formula("divide")
MULTIPLY_WITH_ZEROS = Formula("multiply", has_flats=True)
MULTIPLY_BY_ZERO = Formula("multiply", has_slope=False)
CLIP, CLIP_TO_A_POINT = Formula("clip", has_flats=True), Formula("clip", has_slope=False)
ROUND = Formula("round", has_slope=False)


class Choice(NamedTuple):
    """A formula and its constants. It needs x >= `least`, and is infinite at `pole`."""

    formula: Formula
    constants: tuple[Any, ...] = ()
    least: Any = None
    pole: Any = None
    is_logarithm: bool = False


def lower_ends(part: Composed) -> Any:
    return find(part, (), Quantity.LOWER_END, 0.0)


def log_mass(part: Composed, x: Any) -> Any:
    return find(part, (), Quantity.LOG_MASS, x)


def _halves(part: Composed) -> tuple[tuple[float, float], ...]:
    """Return the sides of zero on which the law lies."""
    low, high = part.hull
    return (_RIGHT,) if low >= 0 else (_LEFT,) if high <= 0 else (_LEFT, _RIGHT)


def _flats(is_flat: Any) -> dict[str, Any]:
    if isinstance(is_flat, bool):
        return {"has_slope": not is_flat}
    return {"has_slope": not is_flat.all(), "has_flats": is_flat.any()}


def _power(part: Composed, exponent: Any) -> Choice:
    p = as_real(exponent)
    every, some = (bool, bool) if isinstance(p, float) else (np.all, np.any)
    is_whole = p % 1 == 0
    pieces = _halves(part) if some(is_whole) else (_RIGHT,)
    if every((p % 2 == 1) & (p > 0) | (p == 0)):
        pieces = (_LINE,)
    formula = Formula(
        "power",
        pieces,
        in_numpy=None if isinstance(p, float) and p in (0.5, 2) else operator.pow,
        has_jumps=len(pieces) > 1 and bool(some(p < 0)),
        **_flats(p == 0),
    )
    least = None if every(is_whole) else np.where(is_whole, -np.inf, 0.0) if some(is_whole) else 0.0
    return Choice(formula, (p,), least, np.where(p < 0, 0.0, np.nan) if some(p < 0) else None)


def _raised(part: Composed, c: Any) -> Choice:
    require(c > 0, c, "the base of a power", "> 0")
    formula = Formula("raise_base", in_numpy=lambda x, b: np.power(b, x), **_flats(c == 1))
    return Choice(formula, (as_real(c),))


def _divided_into(part: Composed, c: Any) -> Choice:
    require(c != 0, c, "a constant that is divided by a variable", "other than 0")
    pieces = _halves(part)
    return Choice(
        Formula("divide_into", pieces, has_jumps=len(pieces) > 1), (as_real(c),), None, 0.0
    )


def _floor_divided(part: Composed, c: Any) -> Choice:
    require(c != 0, c, "a divisor", "other than 0")
    return Choice(Formula("floor_divide", has_slope=False), (as_real(c),))


def _fold(part: Composed) -> Choice:
    return Choice(Formula("fold", _halves(part)))


def _plain(name: str, ufunc: np.ufunc, *constants: float) -> Callable[[Composed], Choice]:
    choice = Choice(Formula(name, in_numpy=lambda x, c: ufunc(x)), constants)
    return lambda part: choice


def _logarithm(
    name: str, ufunc: np.ufunc, pole: float, *constants: float
) -> Callable[[Composed], Choice]:
    formula = Formula(name, ((pole, math.inf),), in_numpy=lambda x, c: ufunc(x))
    return lambda part: Choice(formula, constants, pole, pole, is_logarithm=True)


def _steps(name: str, *constants: float) -> Callable[[Composed], Choice]:
    choice = Choice(Formula(name, has_slope=False), constants)
    return lambda part: choice


UNARY: dict[np.ufunc, Callable[[Composed], Choice]] = {
    np.absolute: _fold,
    np.fabs: _fold,
    np.square: lambda part: _power(part, 2),
    np.sqrt: lambda part: _power(part, 0.5),
    np.reciprocal: lambda part: _divided_into(part, 1),
    np.exp: _plain("exp", np.exp),
    np.exp2: _plain("raise_base", np.exp2, 2.0),
    np.expm1: _plain("expm1", np.expm1),
    np.tanh: _plain("tanh", np.tanh),
    np.log: _logarithm("logarithm", np.log, 0.0, 0.0, 1.0),
    np.log2: _logarithm("logarithm", np.log2, 0.0, 2.0, 1 / math.log(2)),
    np.log10: _logarithm("logarithm", np.log10, 0.0, 10.0, 1 / math.log(10)),
    np.log1p: _logarithm("log1p", np.log1p, -1.0),
    np.rint: _steps("round", 1.0, 1.0),
    np.floor: _steps("floor"),
    np.ceil: _steps("ceil"),
    np.trunc: _steps("trunc"),
}

# These are keyed by the ufunc and the place of the variable among its inputs.
BINARY: dict[tuple[np.ufunc, int], Callable[[Composed, Any], Choice]] = {
    (np.true_divide, 1): _divided_into,
    (np.floor_divide, 0): _floor_divided,
    (np.power, 0): _power,
    (np.power, 1): _raised,
}
# These keep an integer law integer, if their constant is an integer too.
KEEP_INTEGERS = {(np.absolute, 0), (np.square, 0), (np.power, 0), (np.floor_divide, 0)}
