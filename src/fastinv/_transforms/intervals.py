"""What any law says about an interval: its mass, its atoms, and where its mass begins and ends."""

from typing import Any

import numpy as np

from .._analysis.doubles import Function, from_ordinals, ordinals
from .._distribution import Continuous, Distribution
from .._families.base import Family
from .._types import Array

# A probability that is meant to land on a step of a CDF may miss it by this much, relatively.
STEP_SLACK = 2.0**-47

_ROOTS, _WEIGHTS = np.polynomial.legendre.leggauss(5)


def previous(x: Any) -> Array:
    return np.asarray(np.nextafter(x, -np.inf))


def has_density(law: Distribution) -> bool:
    return law._has_density


def may_have_gaps(law: Distribution) -> bool:
    return getattr(law, "_has_gaps", not (isinstance(law, Family) and isinstance(law, Continuous)))


def blur(law: Distribution) -> float:
    """Return the absolute rounding error that a user's function has left in the law's values."""
    return getattr(law, "_blur", 0.0)


def grain(law: Distribution) -> float:
    """Return an absolute rounding error that all the law's values share, as 1e-16 in 1 - X."""
    return getattr(law, "_grain", 0.0)


def log_density(law: Any, x: Array) -> Array:
    return np.asarray(law.logpdf(x) if has_density(law) else np.full(np.shape(x), -np.inf))


def mass(law: Any, low: Any, high: Any) -> Array:
    """Return P(low < X <= high), also where that is a small part of either tail."""
    if np.all(low == -np.inf):
        return np.asarray(law.cdf(high) + np.zeros(np.shape(low)))
    if np.all(high == np.inf):
        return np.asarray(law.sf(low) + np.zeros(np.shape(high)))
    # Subtract along the smaller tail. Either end tells which that is, so ask the cheaper.
    upper = law.cdf(low if np.size(low) <= np.size(high) else high) > 0.5
    tail, rest = (law.sf(low), law.sf(high)) if upper.any() else (law.cdf(high), law.cdf(low))
    if upper.any() and not upper.all():
        tail, rest = np.where(upper, tail, law.cdf(high)), np.where(upper, rest, law.cdf(low))
    result = np.where(low < high, np.maximum(tail - rest, 0), 0)
    # A density from a numerical derivative beats only a difference that has lost many digits.
    narrow = (result < tail * (2.0**-16 if blur(law) else 2.0**-5)) & (low < high)
    if not (narrow.any() and has_density(law)):
        return result
    # The difference has cancelled, so integrate. A kink or an atom would show as a disagreement.
    lanes = ... if law.shape else narrow
    start, stop = (np.broadcast_to(end, narrow.shape)[lanes] for end in (low, high))
    half, integral = (stop - start) / 2, result.copy()
    density = law.pdf(start + np.multiply.outer(1 + _ROOTS, half))
    integral[lanes] = half * sum(w * row for w, row in zip(_WEIGHTS, density, strict=True))
    noise = 2.0**-48 * tail * (1 - np.log(tail))
    return np.where(narrow & (abs(integral - result) <= noise), integral, result)


def log_atoms(law: Any, low: Array, high: Array) -> Array:
    """Return the log of the mass of the atoms in [low, high], which one value is the image of."""
    if not law._has_atoms:
        return np.full(np.broadcast_shapes(np.shape(low), np.shape(high), law.shape), -np.inf)
    if hasattr(law, "_log_atoms"):
        return np.asarray(law._log_atoms(low, high))
    total = mass(law, previous(low), high)
    if has_density(law):  # only its size tells a jump from the rise over a few doubles
        total = np.where(total > 1e-9 * np.minimum(law.cdf(high), law.sf(low)), total, 0)
        return np.asarray(np.log(total))
    # One atom's own mass is more accurate than a difference, and does not underflow.
    first, last = (np.ceil(low), np.floor(high)) if law._is_integer else (low, high)
    return np.where(first == last, law.logpmf(first), np.log(total))


def attained(law: Distribution, low: Any, high: Any) -> tuple[Array, Array]:
    """Return the ends of the part of [low, high] that has mass, which there must be."""
    start, stop = law.support()
    low, high = np.where(low < start, start, low), np.where(high > stop, stop, high)
    if not may_have_gaps(law):
        return low, high

    def has_mass(x: Array) -> Any:
        return np.maximum(log_density(law, x), log_atoms(law, x, x)) > -np.inf

    # The CDF finds the edge of a gap to within its rounding, and the density then settles it.
    before = law._left_of(low)
    if not (known := (low == start) | has_mass(low)).all():
        first = invert_each(lambda x: mass(law, before, x), 5e-324, low, high)
        low = np.where(known, low, invert_each(has_mass, 1, low, first))
    if not (known := (high == stop) | has_mass(high)).all():
        last = invert_each(lambda x: -mass(law, x, high), 0.0, low, high)
        high = np.where(known, high, -invert_each(lambda x: has_mass(-x), 1, -high, -last))
    return low, high


def invert_each(function: Function, targets: Any, low: Any, high: Any) -> Array:
    """Like `invert`, for a function that differs from element to element. It only bisects."""
    shape = np.broadcast_shapes(np.shape(targets), np.shape(function(low)), np.shape(high))
    fails, holds = (ordinals(np.full(shape, end, np.float64)) for end in (low, high))
    fails = fails - 1
    for _ in range(64):
        middle = (fails >> 1) + (holds >> 1) + ((fails | holds) & 1)  # rounds up, never overflows
        reached = function(from_ordinals(middle)) >= targets
        fails, holds = np.where(reached, fails, middle), np.where(reached, middle, holds)
    return from_ordinals(holds)
