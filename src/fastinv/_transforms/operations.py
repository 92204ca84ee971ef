"""Arithmetic, ufuncs, clipping and rounding: which formula each one maps a law by."""

import math
import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from .._distribution import Distribution
from .._driver.errors import at_index, require
from .._families.gamma_beta import Beta
from .._families.location_scale import Cauchy, Laplace, Logistic, Normal
from .._kernels.combinators.composed import Composed
from .._kernels.combinators.formulas import Formula
from .._kernels.combinators.logarithm import Logarithm
from .._kernels.combinators.mapped import Mapped
from .._types import Array, Values
from . import formulas
from .derived import Call, Derived, as_real, called_on, compiled, constant, is_whole
from .general import map_by
from .mixture import Mixture, as_mixture
from .truncated import checked_bounds

_BOUNDS = (np.maximum, np.minimum)
_SYMMETRIC = {Normal, Logistic, Laplace, Cauchy}  # every affine map stays in the family
# So many affine steps in a row are computed as they were written, which puts atoms where numpy
# would. A longer run is folded into one product and one sum.
_LONGEST_RUN = 8
_TINY = 2.0**-1022  # a smaller slope has lost digits
_SPENT_RUN = 32  # a slope that still underflows after so many steps will not come back
_EXPONENTS: dict[Any, float] = {np.sqrt: 1 / 2, np.cbrt: 1 / 3, np.square: 2, np.reciprocal: -1}
_FAR_OUT = 1e-30  # which even a tenth root of a double reaches
_MOST_DECIMALS = 22  # larger powers of ten are not doubles


class Affine(Derived):
    """slope * X + shift, as one sum, product or quotient with a constant."""

    _step: tuple[Distribution, Any, Any, int]  # X, slope, shift, and how many steps run up to here

    def _mean(self) -> Any:
        ufunc, inputs = self._call
        X, slope, shift, _ = self._step
        means = [X.mean() if x is X else x for x in inputs]
        return np.where(slope, ufunc(*means), shift)  # type: ignore[operator]

    def _std(self) -> Any:
        X, slope, _, _ = self._step
        return np.where(slope, abs(slope) * X.std(), 0)

    def _skew_and_kurtosis(self) -> tuple[Any, Any] | None:
        X, slope, _, _ = self._step
        known = X._skew_and_kurtosis() if np.all(slope) else None
        return known and (np.sign(slope) * known[0], known[1])

    def _entropy(self) -> Any:
        X, slope, _, _ = self._step
        if not X._has_density:
            return np.where(slope, X.entropy(), 0)
        return X.entropy() + np.log(abs(slope)) if np.all(slope) else super()._entropy()


def apply_ufunc(ufunc: np.ufunc, inputs: tuple[Any, ...]) -> Distribution:
    if len(inputs) == 1:
        return _unary(ufunc, inputs[0])
    law, c = inputs
    if place := 1 if type(law) is float or not isinstance(law, Distribution) else 0:
        law, c = c, law
    if type(c) is not float or not abs(c) < math.inf:  # a finite float needs no check
        c = _operand(ufunc, c)
    call = ufunc, (c, law) if place else (law, c)
    if step := _AFFINE.get((ufunc, place)):
        formula, slope, shift = step(c)
        return _affine(law, call, c, formula, slope, shift)
    if ufunc in _BOUNDS:
        return clip(law, c, None) if ufunc is np.maximum else clip(law, None, c)
    if choose := formulas.BINARY.get((ufunc, place)):
        part = compiled(law)
        g = choose(part, c)
        keeps = part.integer and is_whole(c) and (ufunc, place) in formulas.KEEP_INTEGERS
        return _mapped(part, g, call, keeps and (ufunc is not np.power or np.all(c >= 0)))
    if np.ndim(c):
        raise ValueError(
            f"the constant in {ufunc.__name__} must be a scalar, but has shape {np.shape(c)}"
        )
    return _general(law, partial(call_at, ufunc, (c,), place), call)


def _operand(ufunc: np.ufunc, other: Any) -> Any:
    if isinstance(other, Distribution):
        raise TypeError(
            f"cannot {ufunc.__name__} two random variables: the result depends on their joint "
            "law, which two distributions do not determine. Draw them together with "
            "fastinv.Joint([X, Y]) and combine the columns, or, if both are one variable X, "
            "write it once, as in 2 * X, X**2 or X.map(g)"
        )
    name = f"the constant in {ufunc.__name__}"
    c = constant(other, name)
    require(ufunc in _BOUNDS or abs(c) < math.inf, c, name, "finite")
    return c


def _unary(ufunc: np.ufunc, law: Distribution) -> Distribution:
    call = ufunc, (law,)
    if ufunc is np.negative:
        return _affine(law, call, 0, formulas.SUBTRACT_FROM, -1, 0)
    if ufunc is np.positive:
        return law
    if ufunc not in formulas.UNARY:
        return _general(law, ufunc, call)
    part = compiled(law)
    g = formulas.UNARY[ufunc](part)
    if g.is_logarithm and part.parts and (pieced := _logarithm_by_steps(ufunc, law)):
        return pieced
    keeps = part.integer and (ufunc, 0) in formulas.KEEP_INTEGERS
    return _mapped(part, g, call, keeps or not g.formula.has_slope)


def _logarithm_by_steps(log: np.ufunc, law: Distribution) -> Distribution | None:
    """Take the logarithm further in, where no step has lost the tail and no mixture blends two."""
    if compiled(law).leaves > 1 and _passes_doubles(law) and (mixed := as_mixture(law)):
        return mixed._by_parts(log)
    base, steps = law, []
    while log is not np.log1p and (undone := _step_in_logs(log, base)):
        base, step = undone
        steps.append(step)
    if not (steps and _passes_doubles(base)):
        return None
    return reduce(lambda law, step: step(law), reversed(steps), _unary(log, base))


def _step_in_logs(
    log: np.ufunc, law: Distribution
) -> tuple[Distribution, Callable[[Distribution], Distribution]] | None:
    """If the law is one step from an X > 0, return X, and what that step does to log(X)."""
    if not isinstance(law, Derived) or isinstance(law, Mixture):
        return None
    build, (X, *rest) = law._call
    exponent: Any
    if isinstance(law, Affine):
        X, factor, shift, _ = law._step
        exponent = 0 if np.any(shift) else 1
    elif build is np.true_divide:  # of a constant by X
        X, factor, exponent = rest[0], X, -1
    else:
        factor, exponent = 1, rest[0] if build is np.power else _EXPONENTS.get(build, 0)
    is_bound = build in ("truncate", "clip")
    if not (isinstance(X, Distribution) and (is_bound or np.all((factor > 0) & (exponent != 0)))):
        return None
    if not compiled(X).hull[0] >= 0 or np.any(X.cdf(0) > 0):  # last, as these read every element
        return None
    if is_bound:
        with np.errstate(divide="ignore"):
            return X, operator.methodcaller(str(build), *[log(np.maximum(b, 0)) for b in rest])
    return X, lambda logs: exponent * logs + log(factor)


def _passes_doubles(law: Distribution) -> bool:
    """Whether a tail falls more slowly than x does, and so has mass past the range of doubles."""
    part = compiled(law)
    if not (part.has_density and part.hull[0] >= 0):
        return False
    return bool(np.any(np.maximum(law.cdf(_FAR_OUT), law.sf(1 / _FAR_OUT)) > _FAR_OUT))


def _general(law: Distribution, g: Callable[..., Any], call: Call) -> Distribution:
    if isinstance(law, Mixture):
        return law._by_parts(partial(called_on, call))
    return map_by(law, g, None, None, call)


def apply_function(
    law: Distribution,
    g: Callable[..., Any],
    inverse: Callable[..., Any] | None,
    derivative: Callable[..., Any] | None,
) -> Distribution:
    if isinstance(g, np.ufunc) and g.nin == 1 and g in (*formulas.UNARY, np.negative):
        return _unary(g, law)
    return map_by(law, g, inverse, derivative, None)


def call_at(ufunc: np.ufunc, constants: tuple[Any, ...], place: int, x: Array) -> Any:
    return ufunc(*constants[:place], x, *constants[place:])  # pickles of 0.1.0 name this


def _divided(c: Any) -> tuple[Formula, Any, Any]:
    require(c != 0, c, "a divisor", "other than 0")
    return formulas.DIVIDE, 1 / c, 0


def _multiplied(c: Any) -> tuple[Formula, Any, Any]:
    some, every = (c, c) if isinstance(c, (int, float)) else (c.any(), c.all())
    if every:
        return formulas.MULTIPLY, c, 0
    return formulas.MULTIPLY_WITH_ZEROS if some else formulas.MULTIPLY_BY_ZERO, c, 0


# For (ufunc, the variable's place): the formula, its slope and its shift, given the constant.
_AFFINE: dict[tuple[np.ufunc, int], Callable[[Any], tuple[Formula, Any, Any]]] = {
    (np.add, 0): lambda c: (formulas.ADD, 1, c),
    (np.add, 1): lambda c: (formulas.ADD, 1, c),
    (np.subtract, 0): lambda c: (formulas.ADD, 1, -c),
    (np.subtract, 1): lambda c: (formulas.SUBTRACT_FROM, -1, c),
    (np.multiply, 0): _multiplied,
    (np.multiply, 1): _multiplied,
    (np.true_divide, 0): _divided,
}


def _affine(
    law: Distribution, call: Call, c: Any, formula: Formula, slope: Any, shift: Any
) -> Distribution:
    divides = formula is formulas.DIVIDE  # times 1 / c would round twice
    if type(law) in _SYMMETRIC:
        loc, scale = law._values
        with np.errstate(over="ignore"):
            loc, scale = (loc / c, scale / c) if divides else (loc * slope + shift, scale * slope)
        return type(law)(loc, abs(scale))  # type: ignore[call-arg]
    is_complement = type(law) is Beta and formula is formulas.SUBTRACT_FROM and np.array_equal(c, 1)
    if is_complement and not isinstance(law._law, Composed):  # which has a loc or a scale
        return Beta(*law._values[1::-1])  # 1 - X would lose the digits of X that lie close to 1
    part = compiled(law)
    integer = part.integer and is_whole(c) and not divides
    run = 1 + law._step[3] if isinstance(law, Affine) else 1
    if run > _LONGEST_RUN and (folded := _folded(law, slope, shift, integer, run)):
        return folded
    value = as_real(shift if formula is formulas.ADD else c)
    result = Affine(Mapped(part, formula, (value,), integer), call)
    result.__dict__["_step"] = law, slope, shift, run
    return result


def _folded(
    law: Distribution, slope: Any, shift: Any, integer: bool, run: int
) -> Distribution | None:
    """Return slope * law + shift in two steps, or None if their constants leave the numbers."""
    slope, shift, is_flat = as_real(slope), as_real(shift), (slope == 0) | (run > _SPENT_RUN)
    with np.errstate(all="ignore"):
        while isinstance(law, Affine):
            law, inner_slope, inner_shift, _ = law._step
            slope, shift = slope * inner_slope, shift + slope * inner_shift
            is_flat |= inner_slope == 0
    most = 2.0**63 if integer else math.inf
    if not np.all((abs(slope) < most) & (abs(shift) < most) & ((abs(slope) >= _TINY) | is_flat)):
        return None
    if integer:
        slope, shift = np.int64(slope), np.int64(shift)
    return apply_ufunc(np.add, (apply_ufunc(np.multiply, (law, slope)), shift))


def _mapped(part: Composed, g: formulas.Choice, call: Call, integer: Any) -> Distribution:
    kind = Logarithm if g.is_logarithm and part.has_density else Mapped
    result = Derived(kind(part, g.formula, g.constants, integer), call)
    may_leave = g.least is not None and (part.hull[0] >= g.least) is not True
    if may_leave and not np.all(inside := formulas.lower_ends(part) >= g.least):
        raise ValueError(
            f"{result!r} is not a real number for every x in the support"
            f"{at_index(inside)}; truncate or clip the variable first"
        )
    may_hit = g.pole is not None and part.has_atoms
    if may_hit and not np.all(safe := ~(formulas.log_mass(part, g.pole) > -np.inf)):
        raise ValueError(f"{result!r} is infinite on an atom{at_index(safe)}")
    return result


def clip(law: Distribution, low: Values | None, high: Values | None) -> Distribution:
    first, last = checked_bounds(low, high)
    part = compiled(law)
    start, stop = part.hull
    if np.ndim(first) == np.ndim(last) == 0 and first <= start and stop <= last:
        return law
    is_flat = np.all((first == last) | (stop <= first) | (last <= start))
    integer = part.integer and all(np.all(np.floor(bound) == bound) for bound in (first, last))
    formula = formulas.CLIP_TO_A_POINT if is_flat else formulas.CLIP
    bounds = as_real(first), as_real(last)
    return Derived(Mapped(part, formula, bounds, integer), ("clip", (law, first, last)))


def round_to(law: Distribution, decimals: int) -> Distribution:
    decimals = operator.index(decimals)
    rule = f"from -{_MOST_DECIMALS} to {_MOST_DECIMALS}"
    require(abs(decimals) <= _MOST_DECIMALS, decimals, "decimals", rule)
    factors = float(10 ** max(decimals, 0)), float(10 ** max(-decimals, 0))
    rounded = Mapped(compiled(law), formulas.ROUND, factors, decimals <= 0)
    return Derived(rounded, ("round", (law, decimals)))
