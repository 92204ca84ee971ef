"""The law of g(X), for a g that is monotone on each of a few pieces of the line."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._analysis.differences import PROBE_TAILS, Noise
from .._analysis.doubles import Function, invert
from .._distribution import Distribution
from .._driver.lazy import lazy
from .._kernels.engines.blocks import Side
from .._types import Array
from .derived import Call, Derived, at_index
from .intervals import (
    STEP_SLACK,
    attained,
    blur,
    grain,
    has_density,
    invert_each,
    log_atoms,
    log_density,
    mass,
    may_have_gaps,
    previous,
)

_APPROACH = (24, 36, 48, 96, 192, 384)  # a limit is read at distances of 2**-k


@dataclass(frozen=True)
class Piece:
    """g never falls, or never rises, from `low` to `high`. Each may be an array, as may `rising`.

    `inverse` maps a y that g reaches here to the last x before g passes it, give or take rounding.
    `search` takes targets for g, or for -g if that is what rises, and does what `invert` would.
    """

    low: Any
    high: Any
    rising: Any
    inverse: Function | None = None
    search: Function | None = None


@dataclass(frozen=True)
class Map:
    """A function, and all that the law of g(X) needs to know about it."""

    function: Function
    pieces: tuple[Piece, ...]  # in order and touching; a point between two counts to the first
    log_slope: Function | None  # log|g'(x)|, or None for a step function
    # Whether g is constant on a whole interval at some value from a to b, if it is anywhere.
    is_flat: Callable[[Array, Array], Any] | None = None
    poles: tuple[Any, ...] = ()  # where g is infinite
    shape: tuple[int, ...] = ()  # of the constants in g
    integer: bool = False
    blur: float = 0.0  # the typical rounding error of g, if that is worth knowing
    slope: Any = None  # if g is affine


class Branch:
    """One piece of a map, under one law. It accounts for the x with `start` < x <= `stop`."""

    def __init__(self, law: Distribution, g: Map, piece: Piece, start: Any, stop: Any) -> None:
        self.law, self.g, self.piece, self.start, self.stop = law, g, piece, start, stop
        least, most = law.support()
        self.low = np.where(piece.low < least, least, piece.low)
        self.high = np.where(piece.high > most, most, piece.high)
        self.is_used = (self.low < self.high) | (mass(law, start, stop) > 0)
        self.sign = np.where(piece.rising, 1.0, -1.0)
        self.first, self.last = self.sign * self.value(self.low), self.sign * self.value(self.high)

    def within(self, x: Array) -> Array:
        if not self.g.poles:
            return np.asarray(np.clip(x, self.low, self.high))
        # This keeps the sign of a zero, too.
        return np.where(x <= self.low, self.low, np.where(x >= self.high, self.high, x))

    def value(self, x: Array) -> Array:
        return self.g.function(self.within(x))

    def crossing(self, y: Array) -> Array:
        """Return the x that parts the branch into g <= y and g > y, itself in the first part."""
        target = np.where(self.piece.rising, np.nextafter(y, np.inf), -y)
        if self.piece.inverse and not self.law._has_atoms:
            x = self.within(self.piece.inverse(y))
        else:  # an inverse could round to the wrong side of an atom
            x = previous(self._search(target))
        all_first = np.where(self.piece.rising, y >= self.last, target > self.last)
        x = np.where(all_first, self.stop, np.maximum(x, self.start))
        return np.asarray(np.where((target <= self.first) & ~all_first, self.start, x))

    def mass(self, y: Array, above: bool) -> Array:
        """Return the probability that X is here with g(X) > y, or with g(X) <= y."""
        x, second = self.crossing(y), self.piece.rising == above
        if np.ndim(second):
            return mass(self.law, np.where(second, x, self.start), np.where(second, self.stop, x))
        return mass(self.law, x, self.stop) if second else mass(self.law, self.start, x)

    def log_density(self, y: Array, log_slope: Function) -> Array:
        """Return this branch's term of the density, or NaN where only a limit can tell it."""
        level = self.sign * y
        x = self.within(self.piece.inverse(y) if self.piece.inverse else self._search(level))
        reached = self.is_used & (self.first <= level) & (level <= self.last) & np.isfinite(y)
        result = log_density(self.law, x) - log_slope(x)
        if not self.piece.inverse:  # the search may have ended on a jump
            result = np.fmax(result, -np.inf)
        elif (underflowed := (x == 0) & (y != 0)).any():
            result = np.where(underflowed & (self.value(x) == 0), np.nan, result)
        return np.where(reached, result, -np.inf)

    def log_atoms(self, low: Array, high: Array) -> Array:
        before, through = self.crossing(previous(low)), self.crossing(high)
        start, stop = np.minimum(before, through), np.maximum(before, through)
        result = log_atoms(self.law, np.nextafter(start, np.inf), stop)
        if self.g.is_flat and has_density(self.law):
            whole = np.log(mass(self.law, start, stop))
            result = np.where(self.g.is_flat(low, high), np.fmax(whole, result), result)
        return np.where((start < stop) & (low <= high), result, -np.inf)

    def ends(self) -> tuple[Array, Array]:
        """Return the least and the greatest value that X gives here."""
        a, b = map(self.value, attained(self.law, self.low, self.high))
        least, most = np.minimum(a, b), np.maximum(a, b)
        return np.where(self.is_used, least, np.inf), np.where(self.is_used, most, -np.inf)

    def _search(self, targets: Array) -> Array:
        def rising(x: Array) -> Array:
            return np.asarray(self.sign * self.g.function(x))

        if self.piece.search:
            return self.piece.search(targets)
        if self.g.shape:
            return invert_each(rising, targets, self.low, self.high)
        return invert(rising, targets, self.piece.low, self.piece.high)


class Mapped(Derived):
    def __init__(self, law: Distribution, g: Map, name: str, call: Call) -> None:
        self._inner, self._g, self._name = law, g, name
        cuts = [-np.inf, *(piece.high for piece in g.pieces[:-1]), np.inf]
        with np.errstate(all="ignore"):
            self._check_domain()
            branches = [
                Branch(law, g, *each) for each in zip(g.pieces, cuts[:-1], cuts[1:], strict=True)
            ]
        self._branches = [branch for branch in branches if branch.is_used.any()]
        self._is_direct = len(self._branches) == 1
        is_unbroken = all(piece.inverse for piece in g.pieces) and (self._is_direct or not g.poles)
        self._has_gaps = may_have_gaps(law) or g.is_flat is not None or not is_unbroken
        super().__init__(
            call,
            np.broadcast_shapes(law.shape, g.shape),
            density=has_density(law) and g.log_slope is not None,
            atoms=law._has_atoms or g.is_flat is not None,
            integer=g.integer,
        )

    def __repr__(self) -> str:
        return self._name

    @lazy
    def _blur(self) -> float:  # type: ignore[override]
        inherited = blur(self._inner)
        if not inherited or self._g.log_slope is None or self.shape:
            return self._g.blur
        with np.errstate(all="ignore"):
            slopes = np.exp(self._g.log_slope(self._inner.ppf(np.linspace(0.1, 0.9, 9))))
        return self._g.blur + inherited * float(np.median(np.nan_to_num(slopes, posinf=0)))

    @lazy
    def _grain(self) -> float:
        if self._g.log_slope is None or self._g.blur or not has_density(self._inner):
            return 0.0
        body = self._inner._quantiles(np.r_[PROBE_TAILS, -PROBE_TAILS], Side.SIGNED)
        errors = []
        for branch in self._branches:
            x = branch.within(np.r_[body, -np.inf, 0, np.inf])
            carried = np.exp(self._g.log_slope(x)) * (np.spacing(abs(x)) + grain(self._inner))
            errors.append(np.fmax(carried, np.spacing(abs(branch.value(x)))))
        least = np.fmin.reduce(errors, axis=None)
        return float(least) if least < np.inf else 0.0

    def _check_domain(self) -> None:
        low, high = self._inner.support()
        first, last = self._g.pieces[0].low, self._g.pieces[-1].high
        if not np.all(inside := (low >= first) & (high <= last)):
            raise ValueError(
                f"{self._name} is not a real number for every x in the support"
                f"{at_index(inside)}; truncate or clip the variable first"
            )
        for pole in self._g.poles:
            if not np.all(safe := ~(log_atoms(self._inner, pole, pole) > -np.inf)):
                raise ValueError(f"{self._name} is infinite on an atom{at_index(safe)}")

    def _tail(self, y: Array, above: bool) -> Array:
        return np.minimum(sum(branch.mass(y, above) for branch in self._branches), 1)

    def _cdf(self, x: Array) -> Array:
        return self._tail(x, above=False)

    def _sf(self, x: Array) -> Array:
        return self._tail(x, above=True)

    def _logpdf(self, x: Array) -> Array:
        result = self._log_sum(x)
        if (unknown := np.isnan(result)).any():
            lanes = ... if self.shape else unknown
            result[lanes] = np.where(unknown[lanes], self._log_limit(x[lanes]), result[lanes])
        return result

    def _log_sum(self, y: Array) -> Array:
        if self._g.log_slope is None or not has_density(self._inner):
            return np.full(np.broadcast_shapes(y.shape, self.shape), -np.inf)
        terms = [branch.log_density(y, self._g.log_slope) for branch in self._branches]
        return np.asarray(np.logaddexp.reduce(terms))

    def _log_limit(self, y: Array) -> Array:
        """Where x is 0 or infinite, continue the density as a power of the distance from there."""
        end = np.where(abs(y) < 2.0 ** -_APPROACH[0], 0, y)
        side = np.where(y != end, np.sign(y), np.where(y < self._ends[1], 1, -1))
        level = depth = power = bend = np.full(np.shape(side), np.nan)
        for k in _APPROACH:
            closer = self._log_sum(end + side * 2.0**-k)
            known = np.isfinite(closer) & (end + side * 2.0**-k != end)
            slope = (level - closer) / ((k - depth) * np.log(2))
            power, bend = np.where(known, slope, power), np.where(known, slope - power, bend)
            level, depth = np.where(known, closer, level), np.where(known, k, depth)
        change = power * (np.log(abs(y - end)) + depth * np.log(2))
        limit = level + np.where(abs(power) < 1e-7, 0, change)
        # A power that keeps growing, as a lognormal's does, ends at zero.
        return np.where((bend > 1e-7) | np.isnan(limit), -np.inf, limit)

    def _log_atoms(self, low: Array, high: Array) -> Array:
        return np.asarray(np.logaddexp.reduce([b.log_atoms(low, high) for b in self._branches]))

    def _find_support(self) -> tuple[Any, Any]:
        lows, highs = zip(*(branch.ends() for branch in self._branches), strict=True)
        return np.min(lows, axis=0) + 0.0, np.max(highs, axis=0) + 0.0

    def _exact(self, tails: Array) -> Array:
        if not self._is_direct:
            return super()._exact(tails)
        (branch,) = self._branches
        if not np.all(branch.piece.rising):
            mirrored = -tails
            if may_have_gaps(self._inner):  # on a step, the least y comes from the greatest x
                mirrored = mirrored + STEP_SLACK * abs(tails)
                mirrored = np.where(mirrored > 0.5, mirrored - 1, mirrored)
            tails = np.where(branch.piece.rising, tails, mirrored)
        return branch.value(self._inner._quantiles(tails, Side.SIGNED))

    def _formula_noise(self) -> Noise:
        # Rounding X moves the tail probability of g(X) as far as it moves that of X.
        laws = [self._inner]
        while isinstance(laws[-1], Mapped):
            laws.append(laws[-1]._inner)
        blur = np.zeros(PROBE_TAILS.size)
        for law, side in itertools.product(laws, (1, -1)):
            x = law._quantiles(side * PROBE_TAILS, Side.SIGNED)
            moved = 8 * np.spacing(abs(x)) * np.exp(log_density(law, x))
            blur = np.fmax(blur, np.where(moved < 1e-7, moved, 0))  # more is a pole, not a blur
        relative = max(4 * np.max((blur / PROBE_TAILS)[PROBE_TAILS > 0.2]), Noise().relative)
        absolute = float(np.clip(np.max(blur - relative * PROBE_TAILS), 0, 2.0**-46))
        return Noise(relative, (absolute, absolute))

    def _mean(self) -> Any:
        return super()._mean() if self._g.slope is None else self._g.function(self._inner.mean())

    def _std(self) -> Any:
        if (slope := self._g.slope) is None:
            return super()._std()
        return np.where(slope, abs(slope) * self._inner.std(), 0)
