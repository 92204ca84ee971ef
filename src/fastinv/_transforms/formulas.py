"""The functions whose pieces, inverses and slopes are known in closed form."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from .._analysis.doubles import Function
from .._types import Array
from .derived import require
from .mapped import Map, Piece

INF = math.inf


def _zero(x: Array) -> Array:
    return np.zeros(np.shape(x))


def _always(low: Array, high: Array) -> bool:
    return True


def _flat_where(constant: Any) -> Callable[[Array, Array], Any] | None:
    return (lambda low, high: constant) if np.any(constant) else None


def _increasing(function: Function, inverse: Function, log_slope: Function) -> Map:
    return Map(function, (Piece(-INF, INF, True, inverse),), log_slope)


def _logarithm(function: Function, inverse: Function, base: float, pole: float = 0.0) -> Map:
    def log_slope(x: Array) -> Array:
        return np.asarray(-np.log(x - pole) - math.log(math.log(base)))

    return Map(function, (Piece(pole, INF, True, inverse),), log_slope, poles=(pole,))


def steps(function: Function, last_before_rise: Function, integer: bool = True) -> Map:
    return Map(
        function, (Piece(-INF, INF, True, last_before_rise),), None, _always, integer=integer
    )


def affine(function: Function, inverse: Function, slope: Any, shape: tuple[int, ...]) -> Map:
    def guarded(x: Array) -> Array:  # 0 * inf is 0 here
        return function(np.where(slope, x, 0))

    return Map(
        function if np.all(slope) else guarded,
        (Piece(-INF, INF, slope >= 0, inverse),),
        (lambda x: np.log(abs(slope)) + _zero(x)) if np.any(slope) else None,
        _flat_where(slope == 0),
        shape=shape,
        slope=slope,
    )


def power(p: Any, factor: Any = 1.0, function: Function | None = None) -> Map:
    """factor * x**p, which `function` may compute more exactly."""
    p, shape = p + 0.0, np.broadcast_shapes(np.shape(p), np.shape(factor))
    odd, rising = p % 2 == 1, np.sign(p) * np.sign(factor) >= 0

    def root(y: Array) -> Array:
        return np.asarray(abs(y / factor) ** (1 / p))

    def log_slope(x: Array) -> Array:
        varying = np.where(p == 1, 0, (p - 1) * np.log(abs(x)))
        return np.asarray(np.log(abs(factor * p)) + varying)

    pieces: tuple[Piece, ...] = (Piece(0.0, INF, rising, root),)
    if np.all(odd & (p > 0)):
        pieces = (Piece(-INF, INF, rising, lambda y: np.copysign(root(y), y / factor)),)
    elif np.any(p % 1 == 0):
        start = np.where(p % 1 == 0, -INF, -0.0)
        pieces = (Piece(start, -0.0, rising == odd, lambda y: -root(y)), *pieces)
    return Map(
        function or (lambda x: x**p),
        pieces,
        log_slope if np.any(p) else None,
        _flat_where(p == 0),
        poles=(np.where(p < 0, 0.0, np.nan),) if np.any(p < 0) else (),
        shape=shape,
    )


def exponential(base: Any) -> Map:
    require(base > 0, base, "the base of a power", "> 0")
    rate = np.log(base)
    return Map(
        lambda x: np.power(base + 0.0, x),
        (Piece(-INF, INF, rate >= 0, lambda y: np.log(np.maximum(y, 0)) / rate),),
        (lambda x: np.log(abs(rate)) + rate * x) if np.any(rate) else None,
        _flat_where(rate == 0),
        shape=np.shape(base),
    )


def clipping(low: Any, high: Any) -> Map:
    def is_flat(a: Array, b: Array) -> Any:
        return ((a <= low) & (low <= b)) | ((a <= high) & (high <= b))

    g = _increasing(lambda x: np.clip(x, low, high), lambda y: y, _zero)
    return replace(g, is_flat=is_flat, shape=np.broadcast_shapes(np.shape(low), np.shape(high)))


def rounding(decimals: int) -> Map:
    unit = 10.0**-decimals

    def last_before_rise(y: Array) -> Array:
        k = np.rint(y / unit)
        return np.asarray((k + np.where(np.round(k * unit, decimals) > y, -0.5, 0.5)) * unit)

    def rounded(x: Array) -> Array:  # np.round overflows on numbers that need no rounding
        return np.where(abs(x) < 2.0**53 * unit, np.round(x, decimals) + 0.0, x)

    return steps(rounded, last_before_rise, integer=decimals <= 0)


def _dividend(c: Any) -> Map:
    require(c != 0, c, "a constant that is divided by a variable", "other than 0")
    return power(-1, c, lambda x: c / x)


def _divisor(c: Any) -> Map:
    require(c != 0, c, "a divisor", "other than 0")
    return affine(lambda x: x / c, lambda y: y * c, 1 / c, np.shape(c))


def _added(c: Any) -> Map:
    return affine(lambda x: x + c, lambda y: y - c, 1.0, np.shape(c))


def _multiplied(c: Any) -> Map:
    return affine(lambda x: x * c, lambda y: y / c, c + 0.0, np.shape(c))


def _log(y: Array) -> Array:
    return np.asarray(np.log(np.maximum(y, 0)))


_FOLD = Map(np.abs, (Piece(-INF, 0.0, False, np.negative), Piece(0.0, INF, True, np.abs)), _zero)

UNARY: dict[np.ufunc, Map] = {
    np.negative: affine(lambda x: 0.0 - x, lambda y: 0.0 - y, -1.0, ()),
    np.positive: _multiplied(1.0),
    np.absolute: _FOLD,
    np.fabs: _FOLD,
    np.square: power(2),
    np.sqrt: power(0.5),
    np.reciprocal: _dividend(1.0),
    np.exp: _increasing(np.exp, _log, lambda x: x),
    np.exp2: exponential(2.0),
    np.expm1: _increasing(np.expm1, np.log1p, lambda x: x),
    np.log: _logarithm(np.log, np.exp, math.e),
    np.log2: _logarithm(np.log2, np.exp2, 2),
    np.log10: _logarithm(np.log10, lambda y: 10**y, 10),
    np.log1p: _logarithm(np.log1p, np.expm1, math.e, pole=-1.0),
    np.tanh: _increasing(np.tanh, np.arctanh, lambda x: 2 * (math.log(2) - np.logaddexp(x, -x))),
    np.rint: rounding(0),
    np.floor: steps(np.floor, lambda y: np.floor(y) + 1),
    np.ceil: steps(np.ceil, np.floor),
    np.trunc: steps(np.trunc, lambda y: np.floor(y) + (y >= 0)),
}

# For each ufunc, the maps of (X, constant) and of (constant, X).
BINARY: dict[np.ufunc, tuple[Callable[[Any], Map], Callable[[Any], Map]]] = {
    np.add: (_added, _added),
    np.subtract: (
        lambda c: _added(0.0 - c),
        lambda c: affine(lambda x: c - x, lambda y: c - y, -1.0, np.shape(c)),
    ),
    np.multiply: (_multiplied, _multiplied),
    np.true_divide: (_divisor, _dividend),
    np.power: (power, exponential),
}

# These keep an integer law integer, if their constant is an integer too.
KEEP_INTEGERS = {np.negative, np.positive, np.absolute, np.square, np.add, np.subtract, np.multiply}
