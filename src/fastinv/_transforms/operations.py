"""Arithmetic, ufuncs, clipping and rounding: which map each one applies."""

import operator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .._distribution import Distribution
from .._families.gamma_beta import Beta
from .._families.location_scale import Cauchy, Laplace, Logistic, Normal
from .._types import Array, Values
from . import formulas
from .derived import constant, require
from .logarithm import Logarithm
from .mapped import Mapped
from .truncated import checked_bounds

_SYMMETRIC = (Normal, Logistic, Laplace, Cauchy)  # every affine map stays in the family
_LOGARITHMS = (np.log, np.log2, np.log10, np.log1p)


def apply_ufunc(ufunc: np.ufunc, inputs: tuple[Any, ...]) -> Distribution:
    places = [k for k, value in enumerate(inputs) if isinstance(value, Distribution)]
    if len(places) > 1:
        raise TypeError(
            f"cannot {ufunc.__name__} two random variables: the result depends on their joint "
            "law, which two distributions do not determine. Combine their samples instead, or, "
            "if both are one variable X, write it once, as in 2 * X, X**2 or X.map(g)"
        )
    (place,) = places
    law = inputs[place]
    name = f"the constant in {ufunc.__name__}"
    inputs = tuple(value if value is law else constant(value, name) for value in inputs)
    constants = inputs[:place] + inputs[place + 1 :]
    if ufunc in (np.maximum, np.minimum):
        return (
            clip(law, constants[0], None) if ufunc is np.maximum else clip(law, None, constants[0])
        )
    for value in constants:
        require(np.isfinite(value), value, name, "finite")
    if ufunc in formulas.UNARY:
        g = formulas.UNARY[ufunc]
    elif ufunc in formulas.BINARY:
        g = formulas.BINARY[ufunc][place](*constants)
    elif any(map(np.ndim, constants)):
        raise ValueError(f"{name} must be a scalar, but has shape {np.shape(constants[0])}")
    else:
        return law.map(partial(call_at, ufunc, constants, place) if constants else ufunc)  # type: ignore[no-any-return]
    if g.slope is not None and type(law) in _SYMMETRIC:
        loc, scale = law._values
        divides = ufunc is np.true_divide  # times 1 / c would round twice
        with np.errstate(over="ignore"):
            scale = scale / constants[0] if divides else scale * g.slope
            return type(law)(g.function(loc), abs(scale))  # type: ignore[no-any-return]
    if type(law) is Beta and not g.shape and g.slope == -1 and g.function(np.zeros(())) == 1:
        return Beta(*law._values[::-1])  # 1 - X would lose the digits of X that lie close to 1
    keeps = ufunc in formulas.KEEP_INTEGERS or (
        ufunc is np.power and place == 0 and np.all(constants[0] >= 0)
    )
    if keeps and law._is_integer and all(value.dtype == np.int64 for value in constants):
        g = replace(g, integer=True)
    shown = ", ".join(repr(value) if value is law else str(value) for value in inputs)
    kind = Logarithm if ufunc in _LOGARITHMS and not law._has_atoms else Mapped
    return kind(law, g, f"{ufunc.__name__}({shown})", (ufunc, inputs))


def call_at(ufunc: np.ufunc, constants: tuple[Any, ...], place: int, x: Array) -> Any:
    return ufunc(*constants[:place], x, *constants[place:])


def clip(law: Distribution, low: Values | None, high: Values | None) -> Distribution:
    first, last = checked_bounds(low, high)
    g = formulas.clipping(first + 0.0, last + 0.0)
    start, stop = law.support()
    if not g.shape and np.all((first <= start) & (stop <= last)):
        return law
    if np.all((first == last) | (stop <= first) | (last <= start)):
        g = replace(g, log_slope=None)
    if law._is_integer and all(np.all(np.floor(bound) == bound) for bound in (first, last)):
        g = replace(g, integer=True)
    return Mapped(law, g, f"{law!r}.clip({first}, {last})", (Distribution.clip, (law, first, last)))


def round_to(law: Distribution, decimals: int) -> Distribution:
    decimals = operator.index(decimals)
    require(abs(decimals) <= 22, decimals, "decimals", "from -22 to 22")
    g = formulas.rounding(decimals)
    return Mapped(law, g, f"{law!r}.round({decimals})", (Distribution.round, (law, decimals)))
