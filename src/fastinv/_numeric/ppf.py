"""A law from its quantile function."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._analysis.callbacks import UserFunction
from .._analysis.density import TINY
from .._analysis.differences import (
    MOST_NOISE,
    MOST_U_ERROR,
    PROBE_TAILS,
    Noise,
    measured_noise,
    slope_within,
)
from .._analysis.doubles import invert
from .._analysis.profile import TAIL_AT_END
from .._analysis.progress import Progress
from .._analysis.support import support_end
from .._distribution import Continuous
from .._types import Array
from .rebuilt import Rebuilt, public
from .tabulated import Tabulated, check_u_error

_LAST = 1 - 2.0**-53
# The tails in which the function may be NaN, be infinite, and fall, as formulas do that break down.
_NAN_TAIL, _INFINITE_TAIL, _FALLING_TAIL = 1e-13, 1e-3, 1e-12
_FALL_OF_SPREAD, _FALL_OF_SIZE = 1e-6, 1e-9  # falls up to these shares are taken for noise
_ROUNDING = 2.0**-48  # the relative error of a formula of a few steps
_LEAST_GAP = 1e-6  # relative to the distance between nearby quantiles
_CHECKED_U = (np.arange(256) + 0.382) / 256


@public
def from_ppf(ppf: Callable[..., Any]) -> "FromPpf":
    """Return the law with this quantile function.

    Parameters
    ----------
    ppf : callable
        It may be vectorised or take one float, and is called strictly between 0 and 1. Its flats
        are atoms, and its jumps are gaps.

    Examples
    --------
    >>> round(float(fi.from_ppf(lambda u: 2 * u + 1).cdf(2)), 9)
    0.5
    """
    with Progress("from_ppf"):
        return FromPpf(ppf)


class FromPpf(Rebuilt, Tabulated, Continuous):
    def __init__(self, ppf: Callable[..., Any]) -> None:
        self._call = partial(from_ppf, ppf)
        self._source = UserFunction(ppf, "ppf", "u")
        with np.errstate(all="ignore"):
            spread = abs(np.diff(self._at_u(np.array([0.1, 0.9]))))[0]
            self._unit = float(spread) if spread < np.inf else 0.0
            noise = Noise.covering(self._noise_at(1), self._noise_at(-1))
            self._noise = noise.at_least(0, 2.0**-52)
            self._tabulate(self._at_tails, (self._end(1), self._end(-1)))
            self._check_table()

    def _check_table(self) -> None:
        """Check the u-error without the CDF, whose every value is a search."""
        u, x = _CHECKED_U, self.ppf(_CHECKED_U)
        slack = MOST_NOISE if self._source.is_coarse else MOST_U_ERROR
        low, high = self._at_u(np.array([u - slack, u + slack]))
        if np.any(np.maximum(low - x, x - high) > 2 * np.spacing(abs(x))):
            check_u_error(self.u_error, self._source)

    def _at_u(self, u: Array) -> Array:
        u = np.clip(u, 5e-324, _LAST)
        x = self._source(u)
        if (wrong := ~np.isfinite(x)).any():
            tail = np.where(wrong, np.minimum(u, 1 - u), 0)
            if np.isnan(x[tail > _NAN_TAIL]).any():
                self._source.refuse_nan(u.flat[np.argmax(tail * np.isnan(x))])
            if tail.max() > _INFINITE_TAIL:
                raise ValueError(f"ppf must be finite, but is not at u = {u.flat[np.argmax(tail)]}")
            x = np.where(wrong, np.copysign(np.inf, u - 0.5), x)
        return x

    def _at_tails(self, tails: Array) -> Array:
        u = tails + (tails < 0)
        x = self._at_u(u)
        order = np.argsort(u)
        u, ordered = u[order], x[order]
        allowed = _FALL_OF_SPREAD * self._unit + _FALL_OF_SIZE * np.minimum(
            abs(ordered), abs(ordered).min() + self._unit / _FALL_OF_SPREAD
        )
        peaks = np.maximum.accumulate(ordered)
        falls = np.flatnonzero((peaks - ordered > allowed) & (np.minimum(u, 1 - u) > _FALLING_TAIL))
        if falls.size:
            k = falls[0]
            top = np.searchsorted(peaks, peaks[k])
            raise ValueError(
                f"ppf must not fall, but falls from {ordered[top]} at u = {u[top]} "
                f"to {ordered[k]} at u = {u[k]}; if it inverts 1 - cdf, give it 1 - u"
            )
        return x

    def _noise_at(self, sign: int) -> Array:
        u = sign * PROBE_TAILS + (sign < 0)
        x, further = self._at_u(u), self._at_u(u - sign * 0.02 * PROBE_TAILS)
        rounding = np.inf if self._source.is_coarse else _ROUNDING * (abs(x) + self._unit)
        error = measured_noise(self._at_u, u, PROBE_TAILS / 4096, rounding)
        error -= np.spacing(abs(x)) / 2  # the table allows for that much already
        noise = error * 0.02 * PROBE_TAILS / abs(further - x)
        return np.where((noise > 0) & (noise < np.inf), noise, 0)

    def _end(self, sign: int) -> float:
        edge, near = self._at_u(np.array([TINY, 2.0**-30] if sign > 0 else [_LAST, 1 - 2.0**-30]))
        return support_end(self._at_tails, edge, sign, -sign * np.inf, (edge != near) * TAIL_AT_END)

    def _cdf(self, x: Array) -> Array:
        # The last u before the quantile passes x.
        passed = invert(self._at_u, np.nextafter(x, np.inf), 0.0, 1.0)
        inside = np.where(passed < 1, np.nextafter(passed, 0), 1)
        return np.where(x < self._ends[0], 0, np.where(x >= self._ends[1], 1, inside))

    def _sf(self, x: Array) -> Array:
        return 1 - self._cdf(x)

    def _pdf(self, x: Array) -> Array:
        u = np.clip(self._cdf(x), TINY, _LAST)
        span = np.minimum(u, 1 - u) / 16
        width = self._at_u(u + span) - self._at_u(u - span)
        rounding = 4 * np.spacing(abs(x)) + _ROUNDING * self._unit
        in_gap = abs(x - self._at_u(u)) > width * (_LEAST_GAP + _ROUNDING * u / span) + rounding
        at_end = (x == self._ends[0]) | (x == self._ends[1])
        u = np.where(at_end, x == self._ends[1], u).ravel()
        slope = slope_within(self._at_u, u, span.ravel(), 0.0, (0, 1), 1 / 16)
        density = 1 / slope.reshape(x.shape)
        outside = (x < self._ends[0]) | (x > self._ends[1]) | np.isinf(x)
        return np.where(in_gap & ~at_end | outside, 0, np.fmax(density, 0))

    def _logpdf(self, x: Array) -> Array:
        return np.log(self._pdf(x))
