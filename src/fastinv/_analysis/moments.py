"""Expectations under any law, as integrals of its quantile function."""

from functools import partial
from typing import Protocol

import numpy as np

from .._types import Array, Result, Values
from .doubles import LARGEST, Function

# Clenshaw and Curtis's rule on [0, 1]. It reads both ends, so a jump cannot hide beside them.
_NODES = (1 - np.cos(np.pi * np.arange(17) / 16)) / 2
_TO_CHEBYSHEV = np.linalg.inv(np.polynomial.chebyshev.chebvander(2 * _NODES - 1, 16))
_WEIGHTS = 1 / (1 - np.arange(0, 17, 2) ** 2) @ _TO_CHEBYSHEV[::2]

_BAND = 4  # binades of tail probability that are integrated together
_MOST_ERROR = 1e-4  # the share of a moment that continuing a tail may get wrong
_TOLERANCE = 1e-14  # of a panel, or of a band that ends the sum, relative to the whole
_SERIES_TOLERANCE = 1e-11  # of a geometric series that is taken although deeper bands could be read
_STEADY = 1e-9  # bands that shrink by less than this share hold steady
_SAME_GROWTH = 1e-4  # growing bands whose ratios agree so well follow a power
_FALLING = 0.05  # bands whose logarithms fell by more than this have not held steady
_FAR = 1e140  # times the size of the bulk, where a square soon overflows
_ABOVE_NOISE = 2.0**10  # a tail is read down to this multiple of its noise
_LEAST_TAIL = 2.0**-1000
_LEAST_WIDTH = 2.0**-50  # of a panel, relative to its place: a few doubles
_FINE_PANEL = 2.0**-11  # of the mass, so that an event with 5e-5 of it holds a node
_NOISE_OF_ONE = 1e-17  # a tail with more noise may come from 1 - cdf


class HasQuantiles(Protocol):
    """What is read from a law with scalar parameters."""

    @property
    def _has_density(self) -> bool: ...
    def support(self) -> tuple[Result, Result]: ...
    def median(self) -> Result: ...
    def ppf(self, u: Values) -> Result: ...
    def isf(self, q: Values) -> Result: ...


class Moments:
    """A moment is infinite if a tail diverges, NaN if both do, and refused if one is in doubt."""

    def __init__(
        self, law: HasQuantiles, quantiles: Function, noise: tuple[float, float], budget: int = 0
    ) -> None:
        """`quantiles` takes signed tails. `noise` is the absolute error of the lower and upper.

        `budget` overrides the number of panels that one pass may add.
        """
        self._law, self._quantiles, self._noise = law, quantiles, noise
        # The steps of an integer law are many but cheap. Other steps need a search in Python.
        self._budget = budget or (2**14 if law._has_density else 2**18)

    def mean(self) -> float:
        centre = self._law.median()
        return float(centre + self.expectation(lambda x: x - centre, "mean"))

    def std(self, mean: float) -> float:
        if not np.isfinite(mean):
            return abs(mean)
        unit = float(self._law.isf(1e-3) / 2 - self._law.ppf(1e-3) / 2)  # keeps squares in range
        unit = max(unit, abs(mean - float(self._law.median()))) or 1.0
        return unit * float(np.sqrt(self.expectation(lambda x: ((x - mean) / unit) ** 2, "std")))

    def expectation(self, g: Function, name: str, is_users: bool = False) -> float:
        """Return the mean of g(X), for a vectorised g. An error calls it "the `name`".

        A user's g may be a narrow window, so it is read more closely.
        """
        with np.errstate(all="ignore"):
            return self._both_halves(g, name, _FINE_PANEL if is_users else 1.0)

    def _both_halves(self, g: Function, name: str, widest: float) -> float:
        # Far enough out, formulas overflow and end a tail falsely. It is not read from there on.
        far = min(_FAR * float(abs(self._law.ppf([0.01, 0.99])).max() or 1), LARGEST)

        def integrand(side: int, unbounded: bool, tails: Array) -> Array:
            x = self._quantiles((-tails if side else tails).ravel()).reshape(tails.shape)
            return g(np.where(abs(x) < far, x, x * np.inf) if unbounded else x)

        total = 0.0
        for side, unbounded in enumerate(np.isinf(self._law.support())):
            noise = self._noise[side]
            on_side = partial(integrand, side, unbounded)
            half = _half(on_side, noise, unbounded, self._budget, widest)
            if half is None:
                reach = f"near probability {noise:.0e}" if noise else "far out"
                hint = "; if it comes from a CDF, pass an accurate sf" * bool(
                    side and noise > _NOISE_OF_ONE
                )
                raise ValueError(
                    f"the {name} cannot be determined: the {('lower', 'upper')[side]} tail still "
                    f"matters where it is lost to rounding or roughness, {reach}{hint}"
                )
            total += half
        return total


def _half(
    integrand: Function, noise: float, unbounded: bool, budget: int, widest: float
) -> float | None:
    """Integrate over tail probabilities in (0, 1/2), ever deeper until the rest is known."""
    deepest = int(-np.log2(max(noise * _ABOVE_NOISE * unbounded, _LEAST_TAIL))) // _BAND
    bands = np.empty(0)
    for stop in (13, 32, 96, 250):
        stop = min(stop, max(deepest, 3))
        bands = np.r_[bands, _bands(integrand, len(bands), stop, abs(bands).sum(), budget, widest)]
        finite = np.isfinite(bands)
        if not bands.any() and stop < deepest and integrand(np.zeros(1)).any():
            continue  # a rare event lies deeper, since the support does not end here
        has_settled = finite.all() and abs(bands[-1]) <= _TOLERANCE * abs(bands).sum()
        if has_settled or not finite[:3].all():
            return float(bands.sum())
        if stop >= deepest or not finite.all() or (unbounded and stop > 13 and _is_power(bands)):
            break
    if not unbounded:
        return float(bands.sum())
    bands = bands[np.logical_and.accumulate(finite)]
    if _diverges(bands, max(_STEADY, noise * 2.0 ** (_BAND * len(bands)))):
        return float(bands[-1] * np.inf)
    before, ratio = bands[-2:] / bands[-3:-1]
    if not 0 < ratio < 1:
        return None
    # The bands of a power tail form a geometric series.
    rest, allowed = bands[-1] * ratio / (1 - ratio), _MOST_ERROR * abs(bands).sum()
    is_light = ratio < max(1 / 8, min(0.95 * before, 0.5))
    if noise and is_light and abs(rest) * ratio**2 <= allowed:
        return _half(integrand, 0.0, False, budget, widest)  # what the noise hides matters little
    error = abs(bands[-1] * (ratio - before)) / (1 - ratio) ** 3
    return float(bands.sum() + rest) if error <= allowed else None


def _diverges(bands: Array, noise: float) -> bool:
    """Return whether the bands hold steady or grow, with no sign of turning as a lognormal's do."""
    stride = max(len(bands) // 4, 1)
    earlier, later = np.diff(np.log(abs(bands[-1 - 2 * stride :: stride]))) / stride
    return bool(
        later > -noise and earlier > -_FALLING and earlier - later < stride / len(bands) / 2
    )


def _is_power(bands: Array) -> bool:
    """Return whether the last bands are near enough to a geometric series to stand for the rest."""
    before, ratio = bands[-2:] / bands[-3:-1]
    if ratio > 1 - _STEADY:
        return bool(abs(ratio / before - 1) < _SAME_GROWTH)
    error = abs((ratio - before) * bands[-1]) / (1 - ratio) ** 2
    return bool(error < _SERIES_TOLERANCE * abs(bands).sum())


def _bands(
    integrand: Function, first: int, stop: int, size_so_far: float, budget: int, widest: float
) -> Array:
    """Return the integrals over these bands, halving the worst panels until polynomials fit."""

    def fitted(start: Array, width: Array, band: Array) -> Array:
        values = integrand(start[:, None] + width[:, None] * _NODES) * width[:, None]
        error = np.nan_to_num(abs(values @ _TO_CHEBYSHEV[-3:].T).sum(axis=1), posinf=0)
        error *= width > start * _LEAST_WIDTH
        return np.stack([start, width, band, values @ _WEIGHTS, error])

    start = np.ldexp(1.0, -np.arange(first * _BAND + 2, stop * _BAND + 2))
    parts = np.maximum(start / widest, 1).astype(np.intp)  # of each binade
    width, band = np.repeat([start / parts, np.arange(start.size) // _BAND], parts, axis=1)
    places = np.arange(parts.sum()) - np.repeat(parts.cumsum() - 2 * parts, parts)
    panels = fitted(width * places, width, band)
    tolerance = _TOLERANCE * (size_so_far + np.nan_to_num(abs(panels[3]), posinf=0).sum())
    most_splits = budget // 32
    while budget > 0 and (rough := np.flatnonzero(panels[4] > tolerance)).size:
        rough = rough[np.argsort(-panels[4, rough])[:most_splits]]
        start, width, band = panels[:3, rough]
        halves = fitted(np.r_[start, start + width / 2], np.tile(width / 2, 2), np.tile(band, 2))
        panels, budget = np.hstack([np.delete(panels, rough, 1), halves]), budget - 2 * rough.size
    return np.asarray(np.bincount(panels[2].astype(np.intp), panels[3]), np.float64)
