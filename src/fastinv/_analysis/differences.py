"""What finite differences tell about a function: its slope, and its rounding noise."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._types import Array
from .doubles import Function

# Uneven, so that rounding errors do not repeat. The weights cancel polynomials of degree five.
OFFSETS = np.array([-47.0, -31, -12, 0, 17, 29, 44])
_WEIGHTS = 1 / np.prod(OFFSETS[:, None] - OFFSETS + np.eye(7), axis=1)
_WEIGHTS /= np.linalg.norm(_WEIGHTS)

# The tail probabilities at which noise is measured: irregular, so as to miss round breakpoints.
PROBE_TAILS = 0.47 * 0.83 ** (np.arange(56) ** 1.3)
MOST_U_ERROR = 1e-7  # of any law whose callback returns float64
MOST_NOISE = 1e-6  # a little above that of float32
_NOISE_MARGIN = 12  # the worst error, over the median one
# The range of a CDF's relative noise. An error above it is taken for an absolute one.
_LEAST_RELATIVE, _MOST_RELATIVE = 2.0**-43, 2.0**-41
_STEPS = 0.25 ** np.arange(14)  # of a difference, as shares of the longest
_GOOD_SLOPE = 1e-9  # a relative error that needs no second opinion
_RELIABLE = 1e-5  # the rounding error of a chord that can show a trend
_LEAST_TREND = 1e-3  # the log of the ratio of two chords that marks a power of the distance


class Noise(NamedTuple):
    """A CDF is known to within relative * tail + absolute[side], where side 0 is the lower."""

    relative: float = 2.0**-45
    absolute: tuple[float, float] = (0.0, 0.0)

    @classmethod
    def covering(cls, lower: Array, upper: Array) -> "Noise":
        """Bound the errors that were seen at PROBE_TAILS on each side."""
        windows = np.lib.stride_tricks.sliding_window_view(np.stack([lower, upper]), 5, axis=1)
        # A median, because one probe may straddle a kink or a jump.
        tails = np.lib.stride_tricks.sliding_window_view(PROBE_TAILS, 5)
        seen = _NOISE_MARGIN * np.median(windows / tails, axis=2)
        # An error that outgrows the tail is absolute.
        relative = max(
            side.max() if side.max() < _MOST_RELATIVE else side[:6].max() for side in seen
        )
        relative = float(np.clip(relative, _LEAST_RELATIVE, _MOST_RELATIVE))
        absolute = np.clip(((seen - relative) * PROBE_TAILS[2:-2]).max(axis=1), 0, MOST_NOISE)
        return cls(relative, (absolute[0], absolute[1]))

    def at_least(self, lower: float, upper: float) -> "Noise":
        return self._replace(absolute=(max(self.absolute[0], lower), max(self.absolute[1], upper)))


def unsmooth_part(values: Array) -> Array:
    """Return how far each row of values, read at OFFSETS, strays from a smooth curve."""
    return np.asarray(abs(((values - values[:, 3:4]) * _WEIGHTS).sum(axis=1)))


def measured_noise(function: Function, x: Array, span: Array, rounding: Array | float) -> Array:
    """Return how far the function strays from a smooth curve within `span` of each x.

    A staircase with steps above `rounding` is taken at its word, and counts as smooth.
    """
    step = np.maximum(np.exp2(np.floor(np.log2(span / 64))), 2 * np.spacing(abs(x)))
    noise = unsmooth_part(function(x[:, None] + step[:, None] * OFFSETS))
    nearby = function(
        x[:, None] + np.maximum(span * 2.0**-30, np.spacing(abs(x)))[:, None] * [1, 2]
    )
    stairs = (nearby[:, 0] == nearby[:, 1]) & (noise > rounding)
    return np.where(np.isfinite(noise) & ~stairs & (step <= span), noise, 0)


def derivative(function: Function, x: Array, span: Array, noise: Array | float = 0.0) -> Array:
    """Return the slope at x, from whichever step up to `span` gives the steadiest result."""
    return _extrapolated(*_chords(function, x, span, noise, -1, 1), (15, 255))[0]


def slope_within(
    function: Function, x: Array, span: Array, noise: float, ends: Sequence[float], reach: float
) -> Array:
    """As `derivative` on a 1-D array, but also at and near the `ends`, which it never passes.

    Where central differences are poor, it tries each side alone, with steps up to `reach`.
    """

    def within(x: Array) -> Array:
        inside = np.clip(x, ends[0], ends[1])
        return np.where(x == inside, function(inside), np.nan)

    slope, error = _extrapolated(*_chords(within, x, span, noise, -1, 1), (15, 255))
    for side, end in zip((1, -1), ends, strict=True):
        poor = np.flatnonzero(~(error < _GOOD_SLOPE * slope) & (abs(x - end) <= reach))
        if poor.size:
            chords, rounding = _chords(within, x[poor], np.full(poor.size, reach), noise, 0, side)
            other, other_error = _extrapolated(chords, rounding, (3, 15, 63))
            better = ~(error[poor] / abs(slope[poor]) <= other_error / abs(other))
            better &= (other_error < abs(other)) | np.isnan(slope[poor])
            slope[poor[better]], error[poor[better]] = other[better], other_error[better]
            for k in np.flatnonzero(x[poor] == end):
                slope[poor[k]] = _limit(chords[k], rounding[k], other[k])
    return slope


def _chords(
    function: Function, x: Array, span: Array, noise: Array | float, start: int, stop: int
) -> tuple[Array, Array]:
    """Return slopes from x + start * step to x + stop * step, and their rounding errors."""
    x = x[..., None]
    step = np.maximum(np.exp2(np.floor(np.log2(span)))[..., None] * _STEPS, 2 * np.spacing(abs(x)))
    first, last = function(x + start * step if start else x), function(x + stop * step)
    rounding = (2.0**-52 * abs(last) + np.asarray(noise)[..., None]) / step
    return (last - first) / ((stop - start) * step), rounding


def _extrapolated(slopes: Array, rounding: Array, gains: Sequence[int]) -> tuple[Array, Array]:
    """Return the steadiest slope after Richardson's extrapolation, and its error."""
    for gain in gains:
        slopes = slopes[..., 1:] + (slopes[..., 1:] - slopes[..., :-1]) / gain
    errors = abs(np.diff(slopes)) + rounding[..., len(gains) + 1 :]
    best = np.argmin(np.where(np.isnan(errors), np.inf, errors), axis=-1)[..., None]
    slope, error = (np.take_along_axis(each, best, axis=-1)[..., 0] for each in (slopes, errors))
    return slope, error


def _limit(chords: Array, rounding: Array, slope: float) -> float:
    """Return 0 or infinity if the chords from an end follow a power of the step; else `slope`."""
    trends = np.diff(np.log(chords[rounding < _RELIABLE * chords]))
    if trends.size < 2:
        return slope if trends.size and abs(trends[0]) < 0.5 else 0.0
    if abs(trends[-1]) > _LEAST_TREND and trends[-1] / trends[-2] > 0.7:  # else it falls fourfold
        return np.inf if trends[-1] > 0 else 0.0
    return slope
