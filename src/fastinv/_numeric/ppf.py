"""A law from its quantile function."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._analysis.callbacks import UserFunction
from .._analysis.density import TINY
from .._analysis.differences import PROBE_TAILS, Noise, derivative, roughness
from .._analysis.doubles import invert
from .._analysis.support import support_end
from .._distribution import Continuous
from .._types import Array
from .rebuilt import Rebuilt, public
from .tabulated import Tabulated

_LAST = 1 - 2.0**-53


@public
def from_ppf(ppf: Callable[..., Any]) -> "FromPpf":
    """Return the law with this quantile function, which may be vectorised or take one float.

    It is called strictly between 0 and 1. Its flats are atoms, and its jumps are gaps.
    """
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

    def _at_u(self, u: Array) -> Array:
        u = np.clip(u, 5e-324, _LAST)
        x = self._source(u)
        if (wrong := ~np.isfinite(x)).any():
            tail = np.where(wrong, np.minimum(u, 1 - u), 0)
            if np.isnan(x[tail > 1e-13]).any():
                self._source.refuse_nan(u.flat[np.argmax(tail * np.isnan(x))])
            if tail.max() > 1e-3:
                raise ValueError(f"ppf must be finite, but is not at u = {u.flat[np.argmax(tail)]}")
            x = np.where(wrong, np.copysign(np.inf, u - 0.5), x)
        return x

    def _at_tails(self, tails: Array) -> Array:
        u = tails + (tails < 0)
        x = self._at_u(u)
        order = np.argsort(u)
        u, ordered = u[order], x[order]
        allowed = 1e-6 * self._unit + 1e-9 * np.minimum(
            abs(ordered), abs(ordered).min() + 1e6 * self._unit
        )
        peaks = np.maximum.accumulate(ordered)
        falls = np.flatnonzero((peaks - ordered > allowed) & (np.minimum(u, 1 - u) > 1e-12))
        if falls.size:
            k = falls[0]
            top = np.searchsorted(peaks, peaks[k])
            raise ValueError(
                f"ppf must not fall, but falls from {ordered[top]} at u = {u[top]} "
                f"to {ordered[k]} at u = {u[k]}"
            )
        return x

    def _noise_at(self, sign: int) -> Array:
        u = sign * PROBE_TAILS + (sign < 0)
        x, further = self._at_u(u), self._at_u(u - sign * 0.02 * PROBE_TAILS)
        rounding = np.inf if self._source.is_coarse else 2.0**-48 * (abs(x) + self._unit)
        rough = roughness(self._at_u, u, PROBE_TAILS / 4096, rounding)
        rough -= np.spacing(abs(x)) / 2  # the table allows for that much already
        noise = rough * 0.02 * PROBE_TAILS / abs(further - x)
        return np.where((noise > 0) & (noise < np.inf), noise, 0)

    def _end(self, sign: int) -> float:
        edge, near = self._at_u(np.array([TINY, 2.0**-30] if sign > 0 else [_LAST, 1 - 2.0**-30]))
        return support_end(self._at_tails, edge, sign, -sign * np.inf, (edge != near) * 2.0**-44)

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
        in_gap = abs(x - self._at_u(u)) > width * (1e-6 + 2.0**-48 * u / span) + 4 * np.spacing(
            abs(x)
        )
        density = 1 / derivative(self._at_u, u, span)
        outside = (x < self._ends[0]) | (x > self._ends[1]) | np.isinf(x)
        return np.where(in_gap | outside, 0, np.fmax(density, 0))

    def _logpdf(self, x: Array) -> Array:
        return np.log(self._pdf(x))
