"""What finite differences tell about a function: its slope, and its rounding noise."""

from typing import NamedTuple

import numpy as np

from .._types import Array
from .doubles import Function

# Uneven, so that rounding errors do not repeat. The weights cancel polynomials of degree five.
_OFFSETS = np.array([-47.0, -31, -12, 0, 17, 29, 44])
_WEIGHTS = 1 / np.prod(_OFFSETS[:, None] - _OFFSETS + np.eye(7), axis=1)
_WEIGHTS /= np.linalg.norm(_WEIGHTS)

# The tail probabilities at which noise is measured: irregular, so as to miss round breakpoints.
PROBE_TAILS = 0.47 * 0.83 ** (np.arange(56) ** 1.3)
MOST_NOISE = 1e-6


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
        seen = 12 * np.median(windows / tails, axis=2)
        # An error that outgrows the tail is absolute.
        relative = max(side.max() if side.max() < 2.0**-41 else side[:6].max() for side in seen)
        relative = float(np.clip(relative, 2.0**-43, 2.0**-41))
        absolute = np.clip(((seen - relative) * PROBE_TAILS[2:-2]).max(axis=1), 0, MOST_NOISE)
        return cls(relative, (absolute[0], absolute[1]))

    def at_least(self, lower: float, upper: float) -> "Noise":
        return self._replace(absolute=(max(self.absolute[0], lower), max(self.absolute[1], upper)))


def roughness(function: Function, x: Array, span: Array, rounding: Array | float) -> Array:
    """Return how far the function strays from a smooth curve within `span` of each x.

    A staircase with steps above `rounding` is taken at its word, and counts as smooth.
    """
    step = np.maximum(np.exp2(np.floor(np.log2(span / 64))), 2 * np.spacing(abs(x)))
    values = function(x[:, None] + step[:, None] * _OFFSETS)
    rough = abs(((values - values[:, 3:4]) * _WEIGHTS).sum(axis=1))
    nearby = function(
        x[:, None] + np.maximum(span * 2.0**-30, np.spacing(abs(x)))[:, None] * [1, 2]
    )
    stairs = (nearby[:, 0] == nearby[:, 1]) & (rough > rounding)
    return np.where(np.isfinite(rough) & ~stairs & (step <= span), rough, 0)


def derivative(function: Function, x: Array, span: Array, noise: Array | float = 0.0) -> Array:
    """Return the slope at x, from whichever step up to `span` gives the steadiest result."""
    x = x[..., None]
    step = np.exp2(np.floor(np.log2(span)))[..., None] * 0.25 ** np.arange(14)
    step = np.maximum(step, 2 * np.spacing(abs(x)))
    right, left = function(x + step), function(x - step)
    slopes = (right - left) / (2 * step)
    for gain in (15, 255):  # Richardson's extrapolation
        slopes = slopes[..., 1:] + (slopes[..., 1:] - slopes[..., :-1]) / gain
    rounding = ((2.0**-52 * abs(right) + np.asarray(noise)[..., None]) / step)[..., 3:]
    doubt = abs(np.diff(slopes)) + rounding
    best = np.argmin(np.nan_to_num(doubt, nan=np.inf), axis=-1)
    return np.take_along_axis(slopes, best[..., None], axis=-1)[..., 0]
