"""Means of a user's function that is infinite or undefined at a few points, as log|x| is at 0.

An integral over quantiles can land on such a point, or stop short of it while it still matters.
So the mass around each is integrated apart, over the distance from it, as a tail would be.
"""

from functools import partial
from typing import Any, Protocol

import numpy as np

from .._types import Array, Result, Values
from .doubles import Function
from .moments import HasQuantiles, Moments

_MOST_POLES = 8  # with more, the function is taken to overflow over a whole range
_MASS_AROUND = 2.0**-5  # on each side: little enough for the density to have no features there
_CLOSE = 1e-10  # of a width: the integral only comes so near to a point when it dives at it
_NEGLIGIBLE = 1e-10  # of a mean
_TALL = 1e5  # times the usual value: a weaker pole adds nothing in the doubles that are left
_ZOOMS = 8  # of five bits each, which lead from where an integral stops to a single double
_MOST_MASS_MISSED = 1e-6  # beside a pole, as in an atom or a spike of the density
_LEAST_ATOM = 1e-14  # a smaller step of a CDF may be its rounding
_LEAST_DISTANCE = 1e-300  # from a pole at 0, where doubles still have all their digits
_LEAST_DOUBLES = 2.0**26  # beside a pole, for a power law to show above their rounding


class HasDensity(HasQuantiles, Protocol):
    """What is read from a law with scalar parameters and a density."""

    @property
    def _has_atoms(self) -> bool: ...
    def cdf(self, x: Values) -> Result: ...
    def sf(self, x: Values) -> Result: ...
    def _log_weight(self, x: Any) -> Result: ...
    def _integrator(self) -> Moments: ...


def expectation_with_poles(law: HasDensity, g: Function, name: str) -> float:
    """Return the mean of g(X): infinite if a pole or a tail makes it so, NaN if two disagree."""
    seen = []

    def watched(x: Array) -> Array:
        y = g(x)
        seen.append(np.stack([x.ravel(), y.ravel()]))
        return y

    total = law._integrator().expectation(watched, name, is_users=True)
    x, y = np.hstack(seen)
    with np.errstate(all="ignore"):
        poles = _suspects(law, g, total, x[np.isfinite(x)], y[np.isfinite(x)])
        if not 0 < poles.size <= _MOST_POLES:
            return total
        if law._has_atoms and np.any(_mass_between(law, poles, poles) > _LEAST_ATOM):
            return total  # the value there counts
        edges = _edges_around(law, poles)
        beside = _inside(poles[:, None], (edges - poles[:, None]) * _CLOSE)
        if not np.isfinite(g(beside[edges != poles[:, None]])).all():
            return total

    def elsewhere(x: Array) -> Array:
        is_around = (edges[:, 0] <= x[..., None]) & (x[..., None] <= edges[:, 1])
        return np.where(is_around.any(axis=-1), 0, g(x))

    around = sum(map(partial(_mean_around, law, g, name), poles, edges))
    return law._integrator().expectation(elsewhere, name, is_users=True) + around


def _suspects(law: HasDensity, g: Function, total: float, x: Array, y: Array) -> Array:
    """Return the points that spoiled an integral, given all that it read."""
    if not np.isfinite(total):
        return np.unique(x[~np.isfinite(y)]) + 0.0
    (x, order), bulk = np.unique(x, return_index=True), law.ppf([0.3, 0.7])
    terms, usual = abs(y[order]) * np.exp(law._log_weight(x)), abs(g(bulk)).min()
    negligible = _NEGLIGIBLE * (abs(total) + usual)  # as is 1 / x at 0 for Normal(10, 1)
    # An integral that stops short of a pole reads its largest term beside it.
    peak, poles = np.argmax(np.nan_to_num(terms, posinf=0)), np.empty(0)
    if 0 < peak < x.size - 1 and abs(y[order[peak]]) > _TALL * usual:
        poles = _infinities_between(g, x[peak - 1], x[peak + 1])
        poles = poles[abs(x[peak] - poles) * terms[peak] > negligible]
    # Around 0, doubles are too dense to close in on one.
    nearest = np.argmin(abs(x))
    has_dived = abs(x[nearest]) < _CLOSE * np.ptp(bulk)
    still_matters = abs(x[nearest]) * terms[nearest] > negligible
    return np.union1d(poles, [0.0] if has_dived and still_matters else [])


def _infinities_between(g: Function, low: float, high: float) -> Array:
    """Close in on the largest |g|, and return where it is infinite."""
    for _ in range(_ZOOMS):
        x = np.linspace(low, high, 65)
        sizes = abs(g(x))
        peak = np.clip(np.argmax(sizes), 1, x.size - 2)
        low, high = x[peak - 1], x[peak + 1]
    return np.unique(x[np.isinf(sizes)])


def _edges_around(law: HasDensity, poles: Array) -> Array:
    """Return an interval for each pole, as a row. They do not meet, or reach an unbounded end."""
    below, above = law.cdf(poles), law.sf(poles)
    gaps = np.minimum(np.r_[below[0], np.diff(below), above[-1]] / 3, _MASS_AROUND)
    steps = np.column_stack([-gaps[:-1], gaps[1:]])
    below, above, poles = below[:, None], above[:, None], poles[:, None]
    edges = np.where(below < above, law.ppf(below + steps), law.isf(above - steps))
    return np.where(steps == 0, poles, edges)


def _mass_between(law: HasDensity, low: Any, high: Any) -> Result:
    return law.cdf(high) - law.cdf(np.nextafter(low, -np.inf))


def _least_distance(pole: Any) -> Any:
    return np.maximum(np.spacing(abs(pole)), _LEAST_DISTANCE)


def _inside(pole: Any, offset: Array) -> Array:
    """Return pole + offset, but never the pole itself."""
    return np.asarray(pole + np.copysign(np.maximum(abs(offset), _least_distance(pole)), offset))


class _Distances:
    """Stands for a law in `Moments`, whose two tails are then the two approaches to a pole."""

    _has_density = True

    def support(self) -> tuple[float, float]:
        return -np.inf, np.inf  # either may diverge

    def median(self) -> float:
        return 0.0

    def ppf(self, u: Values) -> Array:
        return np.asarray(u)

    isf = ppf


def _mean_around(law: HasDensity, g: Function, name: str, pole: float, edges: Array) -> float:
    """Return the integral of g times the density between the edges."""
    refusal = ValueError(
        f"the {name} cannot be determined: func is not finite at {pole}, and what it adds there "
        "is lost to rounding"
    )
    widths = np.where([law.cdf(pole) > 0, law.sf(pole) > 0], abs(edges - pole), np.nan)
    if np.any(widths < _LEAST_DOUBLES * _least_distance(pole)):
        raise refusal

    def terms(g: Function, shares: Array) -> Array:
        span = 2 * np.where(np.signbit(shares), widths[1], -widths[0])
        x, values = _inside(pole, span * abs(shares)), np.zeros(shares.shape)
        has_mass = ~np.isnan(span)
        x, span = x[has_mass], span[has_mass]
        values[has_mass] = g(x) * np.exp(law._log_weight(x) + np.log(abs(span)))
        return values

    lower, upper = np.nan_to_num(_least_distance(pole) / widths)
    approaches = Moments(_Distances(), lambda shares: shares, (lower, upper))
    try:
        mass = approaches.expectation(partial(terms, np.ones_like), name)
        mean = approaches.expectation(partial(terms, g), name)
    except ValueError as error:
        raise refusal from error
    if not abs(mass - _mass_between(law, *edges)) <= _MOST_MASS_MISSED:
        raise refusal
    return mean
