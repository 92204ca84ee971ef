"""A law, given that its value lies in an interval."""

import contextlib
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._distribution import Distribution
from .._families.base import Family
from .._families.location_scale import Normal
from .._families.special import TruncatedNormal
from .._kernels.engines.blocks import Side
from .._numeric import from_pdf, from_pmf
from .._types import Array, Values
from .derived import Derived, at_index, constant, require
from .intervals import (
    STEP_SLACK,
    attained,
    blur,
    grain,
    has_density,
    log_atoms,
    log_density,
    mass,
    may_have_gaps,
)

LEAST_MASS = 1e-250  # below this, the law's own CDF is of no use
_LEAST_NORMAL = 1e-305


def truncate(law: Distribution, low: Values | None, high: Values | None) -> Distribution:
    low, high = checked_bounds(low, high)
    if isinstance(law, Truncated):  # nesting would multiply the work
        low, high, law = np.maximum(low, law._low), np.minimum(high, law._high), law._inner
    if type(law) is Normal and np.all((low < high) & (law.std() > 0)):
        return TruncatedNormal(low, high, *law._values)
    with np.errstate(all="ignore"):
        total = mass(law, law._left_of(low + 0.0), high + 0.0)
        if np.all(total >= LEAST_MASS):
            return Truncated(law, low, high, total)
        return _far_out(law, low, high, total)


def checked_bounds(low: Values | None, high: Values | None) -> tuple[Any, Any]:
    first = constant(-np.inf if low is None else low, "low")
    last = constant(np.inf if high is None else high, "high")
    require(first < np.inf, first, "low", "below inf")
    require(last > -np.inf, last, "high", "above -inf")
    require(first <= last, first, "low", "at most high" + (f" = {last}" * (not np.ndim(last))))
    return first, last


class Truncated(Derived):
    def __init__(self, law: Distribution, low: Any, high: Any, total: Array) -> None:
        self._inner, self._low, self._high, self._total = law, low + 0.0, high + 0.0, total
        self._before = law._left_of(self._low)
        # With little mass kept, the far tails of the result lie where those of the law underflow.
        self._deep = None
        is_plain = isinstance(law, Family) or not (may_have_gaps(law) or law._has_atoms)
        is_far = is_plain and not total.shape and total < 1e-8
        if is_far and min(law.cdf(self._before), law.sf(self._high)) < _LEAST_NORMAL:
            with contextlib.suppress(ValueError):  # its mass lies beyond what doubles resolve
                self._deep = _far_out(law, low, high, total)
        # The formula keeps only the absolute accuracy of x next to a bound at zero.
        self._is_direct = bool(total.shape) or not (has_density(law) or self._deep)
        self._has_gaps, self._blur = may_have_gaps(law), blur(law)
        super().__init__(
            (Distribution.truncate, (law, low, high)),
            total.shape,
            density=has_density(law),
            atoms=law._has_atoms,
            integer=law._is_integer,
        )

    def __repr__(self) -> str:
        return f"{self._inner!r}.truncate({self._low}, {self._high})"

    @property
    def _grain(self) -> float:
        return grain(self._inner)

    def _cdf(self, x: Array) -> Array:
        part = mass(self._inner, self._before, np.minimum(x, self._high))
        return np.where(x >= self._high, 1, self._share(part, Distribution.cdf, x))

    def _sf(self, x: Array) -> Array:
        part = mass(self._inner, np.maximum(x, self._before), self._high)
        return np.where(x <= self._before, 1, self._share(part, Distribution.sf, x))

    def _share(self, part: Array, tail: Callable[[Distribution, Array], Any], x: Array) -> Array:
        share = np.minimum(part / self._total, 1)
        return (
            np.where(part < _LEAST_NORMAL, getattr(self._deep, tail.__name__)(x), share)
            if self._deep
            else share
        )

    def _logpdf(self, x: Array) -> Array:
        inside = (self._low <= x) & (x <= self._high)
        return np.where(inside, log_density(self._inner, x) - np.log(self._total), -np.inf)

    def _log_atoms(self, low: Array, high: Array) -> Array:
        low, high = np.maximum(low, self._low), np.minimum(high, self._high)
        return np.where(
            low <= high, log_atoms(self._inner, low, high) - np.log(self._total), -np.inf
        )

    def _find_support(self) -> tuple[Any, Any]:
        return attained(self._inner, self._low, self._high)

    def _exact(self, tails: Array) -> Array:
        if not self._is_direct:
            return super()._exact(tails)
        # Step in from the nearer bound, along whichever tail of the law is the smaller there.
        law, step, upper = self._inner, tails * self._total, tails < 0
        below = np.where(upper, law.cdf(self._high), law.cdf(self._before)) + step
        above = np.where(upper, law.sf(self._high), law.sf(self._before)) - step
        inner = np.where(below <= above, below, -above)
        inner = np.clip(inner - STEP_SLACK * abs(inner) * self._atomic, -0.5, 0.5)
        return np.clip(law._quantiles(inner, Side.SIGNED), *self._ends)


def _far_out(law: Any, low: Any, high: Any, total: Array) -> Distribution:
    """Build the law anew from logarithms of the density or the masses, which do not underflow."""
    problem = f"{law!r} has probability {{}} from low to high{at_index(total >= LEAST_MASS)}"
    if total.shape or (law._has_atoms and not law._is_integer):
        raise ValueError(
            problem.format(f"below {LEAST_MASS}") + "; only a continuous or integer law "
            "with scalar parameters can be truncated that far out"
        )
    start, stop = law.support()
    start, stop = max(start, low), min(stop, high)
    if law._is_integer:
        start, stop = np.ceil(start), np.floor(stop)
        if start <= stop and (top := law.logpmf([start, stop]).max()) > -np.inf:
            return from_pmf(partial(_scaled_pmf, law, top), (start, stop))
    elif start < stop and law.logpdf([start, stop]).max() > -np.inf:
        return from_pdf(law.logpdf, (start, stop), log=True)
    raise ValueError(problem.format(0))


def _scaled_pmf(law: Any, log_scale: float, k: Array) -> Array:
    return np.asarray(np.exp(law.logpmf(k) - log_scale))
