"""A formula that cancels turns to noise, which may rise far above the tail that it replaces.

A difference of log-gammas does so near 1e16, and exp(x) - 1 - x near 1e-16. It looks like a second
mode, but no true one lies behind a stretch of noise. Or the formula ends in a staircase down to
zero, as 1 - cdf does, which looks like the end of the law.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._types import Array
from .cliffs import underflows
from .density import Density
from .differences import OFFSETS, unsmooth_part

_BINADES = 140  # looked at on each side of 1: enough for a square root to cancel
_POWERS = np.ldexp(1.0, np.arange(-_BINADES, _BINADES + 1))
_EDGES = np.concatenate([-_POWERS[::-1], _POWERS])
# The binades met on four walks from 1 or -1: two outward, and then two toward zero.
_STEPS = np.arange(_BINADES)
_WALKS = np.array(
    [3 * _BINADES + 1 + _STEPS, _BINADES - 1 - _STEPS, 3 * _BINADES - _STEPS, _BINADES + _STEPS]
)
_SIZES = np.maximum(abs(_EDGES[:-1]), abs(_EDGES[1:]))[_WALKS]
_VALLEY = np.log(1e3)  # how far the mass of a binade falls, and then rises, between two modes
_NOISY = 1e-3  # the error of a value, relative to it
_NOISY_RUN = 3  # binades in a row, since one may hold a kink or a narrow mode
_FIRST_OUTWARD = 14  # binades to pass; up to there, masses on the integers may simply be uneven
_STAIRS = 4  # that are compared with the multiples of one rounding step
# exp(-x) takes its first subnormal steps within 0.2% of the place where it underflows.
_SUBNORMAL_STAIRS, _SUBNORMAL_REACH = 2, 0.01
_STAIR_SLACK = 0.01
_NARROW = 1e-4  # a panel with no fit, over this share of the law's width, holds a jump
_BY_ZERO = 1e-4  # a cliff within this share of the law's width from zero is seldom meant
_LEAST_STAIR = 1e-4  # the log of the ratio of two values that makes a step


def without_false_modes(density: Density, x: Array, raw: Array) -> tuple[Array, Array]:
    """End the density, and its scan, where a tail turns to noise that rises again further on."""
    starts = x[:-1].searchsorted(_EDGES)
    peaks = np.maximum.reduceat(raw, starts)[_WALKS]
    masses = (peaks if density.log else np.log(np.maximum(peaks, 0))) + np.log(_SIZES)
    has_fallen = np.maximum.accumulate(masses, axis=1) - masses > _VALLEY
    will_rise = np.maximum.accumulate(masses[:, ::-1], axis=1)[:, ::-1] - masses > _VALLEY
    valleys = has_fallen & will_rise & (masses > -np.inf)
    valleys[:2, :_FIRST_OUTWARD] = False
    for walk in valleys.any(axis=1).nonzero()[0]:
        places = (-1.0) ** walk * _SIZES[walk, valleys[walk]] * 0.7
        end = _start_of_noise(density, places[(density.low < places) & (places < density.high)])
        if end is not None:
            if walk >= 2:
                density.refuse_noise(end)
            density.end_at(end)
            kept = (density.low < x) & (x < density.high) | (np.sign(x - end) == -np.sign(end))
            x, raw = x[kept], raw[kept]
            place = x.searchsorted(end)
            value = density.defined(density.raw(np.array([end])))
            x, raw = np.insert(x, place, end), np.insert(raw, place, value)
    return x, raw


def lost_to_cancellation(
    density: Density, cliff: float, inward: int, room: float, spread: float, panels: NDArray[Any]
) -> float:
    """Return the mass that may lie in the `room` beyond a cliff, if a difference ends there.

    The mass that was seen lies in the direction `inward`.
    """
    if not density.lattice and 0 < inward * cliff < _BY_ZERO * spread:
        places = cliff * 2.0 ** np.arange(1, 2 * _NOISY_RUN + 1)
        is_noise = _start_of_noise(density, places) is not None
        if is_noise or _is_staircase(density, cliff, inward, spread, panels):
            # The noise further in is biased too, and only a value beyond it can be trusted.
            return float(density(places[-1:])[0] * abs(places[_NOISY_RUN - 1]))
    elif _is_staircase(density, cliff, inward, room, panels):
        return float(density(np.array([cliff]))[0] * room)
    return 0.0


def _is_staircase(
    density: Density, cliff: float, inward: int, size: float, panels: NDArray[Any]
) -> bool:
    low, high = panels["low"], panels["high"]
    is_jump = (panels["misfit"] == 1) & (panels["least"] > 0) & (high - low < _NARROW * size)
    (jumps,) = (is_jump & (inward * (low - cliff) >= 0)).nonzero()
    if jumps.size < _SUBNORMAL_STAIRS:
        return False
    jumps = jumps[::inward][: 64 * _STAIRS]  # each step has other short panels beside it
    places = low[jumps]
    rises = inward * np.log(density(high[jumps]) / density(places))
    is_step = abs(rises) > _LEAST_STAIR
    rises, places = rises[is_step][:_STAIRS], places[is_step][:_STAIRS]
    # Subnormal numbers that were scaled and rounded again count unevenly, but lie close together.
    is_close = (rises > 0) & (abs(places - cliff) < _SUBNORMAL_REACH * size)
    if np.count_nonzero(is_close) >= _SUBNORMAL_STAIRS and underflows(density.source, cliff):
        return True
    if rises.size < _STAIRS:
        return False
    # The last bits of a difference count 1, 2, 3, and a power of it keeps that pattern. Steps of
    # equal width are more likely meant, as in floor(x).
    powers, widths = rises / np.log1p(1 / np.arange(1, _STAIRS + 1)), abs(np.diff(places))
    narrows = np.all(widths[1:] < (1 - _STAIR_SLACK) * widths[:-1])
    return bool(narrows and np.ptp(powers) < _STAIR_SLACK * powers[0])


def _start_of_noise(density: Density, places: Array) -> float | None:
    if places.size < _NOISY_RUN:
        return None
    # Not powers of two, which would leave the rounding error of 1 + x as it is.
    steps = density.snapped(abs(places) * 2.0**-_FIRST_OUTWARD)
    x = np.clip(density.snapped(places)[:, None] + steps[:, None] * OFFSETS, *density.domain)
    raw = density.raw(x)
    noise = unsmooth_part(raw if density.log else np.log(raw))
    is_noisy = (noise > _NOISY) & (noise < np.inf)
    runs = np.convolve(is_noisy, np.ones(_NOISY_RUN), "valid") == _NOISY_RUN
    return float(density.snapped(places)[runs.argmax()]) if runs.any() else None
