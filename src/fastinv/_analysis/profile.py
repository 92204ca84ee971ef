"""A CDF, surveyed once: checked, and gridded finely enough to be inverted in a few steps."""

from typing import NoReturn

import numpy as np

from .._types import Array
from .brackets import NotMonotone, solve
from .callbacks import UserFunction
from .cliffs import range_fault
from .density import NEGLIGIBLE, TINY
from .differences import MOST_NOISE, PROBE_TAILS, measured_noise
from .doubles import ladder, ordinals, subdivide
from .support import support_end

_MOST_UNDEFINED = 1e-13  # the mass that may lie where the function is NaN
_MOST_DOUBLE_NOISE = 1e-8  # in a function that returns float64
_LEAST_ATOM = 2.0**-42  # smaller steps that lie close together are taken for rounding
_SHORTFALL = 1e-9  # how far from 0 and 1 the function may end
TAIL_AT_END = 2.0**-44  # the most that rounding takes off the end of the support
_FAR = 1e6  # times the size of the last x with mass, a formula may break down
_PROBE_SLACK = 1e-4  # a probe of the noise need only be near its tail
_LEAST_HEAVY = 2.0**-60  # less mass between two points of the grid needs no more of them


class Profile:
    """A function that rises by one: cdf(x) for the lower tail, or -sf(x) for the upper.

    Either way a signed tail is the level that its quantile must reach.
    """

    def __init__(self, source: UserFunction, low: float, high: float, *, is_sf: bool) -> None:
        self.source, self.domain = source, (low, high)
        self._sign, self._bottom = (-1.0, -1.0) if is_sf else (1.0, 0.0)
        self.allowed_fall = MOST_NOISE
        x = ladder(low, high)
        self._x, self._raw = self._without_far_overflow(x, self._rising(x))
        self._check_ends()
        self._refine()
        self.check_order()

    def __call__(self, x: Array) -> Array:
        """Return the level at any x, also outside the domain and where the source is NaN."""
        inside = (self._x[0] <= x) & (x <= self._x[-1])
        level = np.where(x < self._x[0], self._bottom, self._bottom + 1)
        level[inside] = self._rising(x[inside])
        if (unknown := np.isnan(level)).any():
            level[unknown] = self._levels[np.searchsorted(self._x, x[unknown], "right") - 1]
        return np.clip(level, self._bottom, self._bottom + 1)

    def quantiles(self, tails: Array, slack: Array | None = None) -> Array:
        """Return the generalised inverse at signed tails, all of one sign."""
        # Moving the levels by one is exact. Moving a small tail would round it away.
        shift = -float(tails[0] < 0) - self._bottom if tails.size else 0.0
        levels = self._levels + shift
        targets = np.minimum(tails, levels[-1])
        slack = np.zeros(tails.size) if slack is None else slack
        try:
            return solve(
                lambda x: self._rising(x) + shift,
                targets,
                self._x,
                levels,
                slack,
                self.allowed_fall,
            )
        except NotMonotone as fault:
            x, value = fault.x, fault.value
        if np.isnan(value):
            self.source.refuse_nan(x)
        self._refuse_order(f"near x = {x}")

    def learn_atoms(self, quantiles: Array) -> None:
        """Bracket in the grid each value that repeats, so that no later search must find it."""
        values, counts = np.unique(quantiles, return_counts=True)
        atoms = values[(counts > 2) & (values > self._x[0])]
        new = np.setdiff1d([atoms, np.nextafter(atoms, -np.inf)], self._x)
        if new.size:
            place = np.searchsorted(self._x, new)
            self._x = np.insert(self._x, place, new)
            self._raw = np.insert(self._raw, place, self._rising(new))
            self._levels = np.fmax.accumulate(np.fmax(self._raw, self._bottom))

    def spacing(self, x: Array) -> Array:
        """Return a distance over which the tail probability changes by a few percent at most."""
        index = np.clip(np.searchsorted(self._marks, x), 1, self._marks.size - 1)
        return np.maximum(self._marks[index] - self._marks[index - 1], np.spacing(abs(x)))

    def noise(self, sign: float) -> Array:
        """Return the error of the source at PROBE_TAILS on one side."""
        tails = sign * np.outer([1, 0.98], PROBE_TAILS).ravel()
        x, further = self.quantiles(tails, abs(tails) * _PROBE_SLACK).reshape(2, -1)
        span = abs(further - x)
        rounding = np.inf if self.source.is_coarse else _LEAST_ATOM
        noise = np.where(span > 0, measured_noise(self, x, span / 64, rounding), 0)
        from_rounding_x = 0.02 * PROBE_TAILS * np.spacing(abs(x)) / span
        if (
            np.median((noise - 2 * from_rounding_x)[:9]) > _MOST_DOUBLE_NOISE
            and not self.source.is_coarse
        ):
            raise ValueError(
                f"{self.source.name} is too noisy: it strays from a smooth curve by "
                f"{noise[:9].max():.0e} near x = {x[np.argmax(noise[:9])]}"
            )
        return noise

    def end(self, sign: int) -> float:
        """Return the lower (sign 1) or the upper end of the support."""
        edge = float(self.quantiles(np.array([sign * 5e-324]))[0])
        before, at, after = self(np.nextafter(edge, [-np.inf, edge, np.inf]))
        atom = abs(edge) > TINY and at - before > max(64 * (after - at), TAIL_AT_END)
        if atom and at - before > NEGLIGIBLE and edge > self._x[0]:
            self._check_atom(edge, sign)
        shortfall = 0 if atom else TAIL_AT_END
        return support_end(self.quantiles, edge, sign, self.domain[sign < 0], shortfall)

    def check_order(self) -> None:
        falls = np.nan_to_num(self._levels - self._raw, nan=0.0)
        worst = int(np.argmax(falls))
        if falls[worst] > self.allowed_fall:
            peak = int(np.searchsorted(self._levels, self._levels[worst]))
            self._refuse_order(f"from {self._shown(peak)} to {self._shown(worst)}")

    def _check_atom(self, edge: float, sign: int) -> None:
        """A formula that overflows may jump to 0 or 1, which looks like an atom at that end."""
        before = float(np.nextafter(edge, -np.inf))
        inside, outside = (edge, before) if sign > 0 else (before, edge)
        if fault := range_fault(self.source, inside, outside):
            raise ValueError(
                f"{self.source.name} {fault} near x = {edge}, where it still has mass; "
                "compute it from the logarithms of its factors"
            )

    def _rising(self, x: Array) -> Array:
        return self._sign * self.source(x)

    def _shown(self, index: int) -> str:
        return f"{self._sign * self._raw[index]} at x = {self._x[index]}"

    def _refuse_order(self, where: str) -> NoReturn:
        verb = "fall" if self._sign > 0 else "rise"
        raise ValueError(
            f"{self.source.name} must not {verb}, but {verb}s {where}; is the domain right?"
        )

    def _without_far_overflow(self, x: Array, raw: Array) -> tuple[Array, Array]:
        """Drop what a formula gives after it breaks down, a million times beyond its mass."""
        level = raw - self._bottom
        top = np.flatnonzero(abs(level - 1) <= _SHORTFALL)
        if not top.size:
            return x, raw
        start = np.flatnonzero(abs(level[: top[0]]) <= _SHORTFALL).max(initial=0)
        far = abs(x) > _FAR * max(abs(x[start]), abs(x[top[0]]))
        falls = np.flatnonzero(~(np.diff(raw) >= 0) & (far[1:] | far[:-1]))
        first = falls[falls < start].max(initial=-1) + 1
        stop = falls[falls >= top[0]].min(initial=x.size) + 1
        return x[first:stop], raw[first:stop]

    def _check_ends(self) -> None:
        name, level = self.source.name, self._raw - self._bottom
        outside = np.flatnonzero(abs(level - 0.5) > 0.5 + MOST_NOISE)
        if outside.size:
            shown = self._shown(outside[np.argmin(abs(abs(level[outside]) - 2))])
            raise ValueError(f"{name} must lie in [0, 1], but is {shown}; is the domain right?")
        self._levels = np.fmax.accumulate(np.fmax(self._raw, self._bottom))
        self.check_order()
        if level[-1] < 1 - _SHORTFALL:
            raise ValueError(f"{name} never reaches {self._bottom + 1:g}: it is {self._shown(-1)}")
        if level[0] > _SHORTFALL and np.isinf(self.domain[0]):
            raise ValueError(
                f"{name} must start from {abs(self._bottom):g}, but is {self._shown(0)}"
            )

    def _refine(self) -> None:
        """Cut every interval that holds over 1/16 of its tail, or borders on a doubtful NaN."""
        x, raw, bottom = self._x, self._raw, self._bottom
        while True:
            levels = np.fmax.accumulate(np.fmax(raw, bottom))
            unknown = np.isnan(raw)
            ceiling = np.fmin.accumulate(np.fmin(raw, bottom + 1)[::-1])[::-1]
            doubtful = unknown & (ceiling - levels > _MOST_UNDEFINED)
            tail = np.minimum(levels[:-1] - bottom, bottom + 1 - levels[1:])
            heavy = np.diff(levels) > np.maximum(
                tail / 16, _LEAST_HEAVY + 2.0**-50 * abs(levels[1:])
            )
            cut = np.flatnonzero((heavy | np.diff(doubtful)) & (np.diff(ordinals(x)) > 1))
            if not cut.size:
                break
            new = subdivide(x[cut], x[cut + 1], 6).ravel()
            x, order = np.unique(np.concatenate([x, new]), return_index=True)
            raw = np.concatenate([raw, self._rising(new)])[order]
        if doubtful.any():
            self.source.refuse_nan(x[doubtful][np.argmin(abs(x[doubtful]))])
        self._x, self._raw, self._levels = x, raw, levels
        # One point for each few percent of the tail, without the clusters around zero and jumps.
        odds = np.log(levels - bottom + 1e-320) - np.log(abs(bottom + 1 - levels) + 1e-320)
        self._marks = x[np.r_[True, np.diff(np.floor(8 * odds[:-1])) != 0, True]]
