"""A formula that cancels turns to noise, which may rise far above the tail that it replaces.

A difference of log-gammas does so near 1e16, and exp(x) - 1 - x near 1e-16. It looks like a second
mode, but no true one lies behind a stretch of noise.
"""

import numpy as np

from .._types import Array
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
