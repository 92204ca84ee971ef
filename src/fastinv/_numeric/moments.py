"""The mean and standard deviation of any law, as integrals of its quantile function."""

import numpy as np

from .._distribution import Distribution
from .._kernels.blocks import Side
from .._types import Array
from .doubles import LARGEST, Function

# Lobatto's rule on [0, 1]. It reads both ends, so a jump cannot hide beside them.
_LEGENDRE = np.polynomial.Legendre.basis(7)
_ROOTS = np.r_[-1, _LEGENDRE.deriv().roots(), 1]
_NODES, _WEIGHTS = (_ROOTS + 1) / 2, 1 / (56 * _LEGENDRE(_ROOTS) ** 2)

_BAND = 4  # binades of tail probability that are integrated together
_MOST_PANELS = 2**15


def mean(law: Distribution, noise: tuple[float, float] = (0.0, 0.0)) -> float:
    """Return the mean of a law with scalar parameters: infinite or NaN if its tails diverge.

    `noise` is the absolute error of the law's lower and upper tail probabilities.
    """
    centre = law.median()
    return float(centre + _expectation(law, lambda x: x - centre, noise))


def std(law: Distribution, noise: tuple[float, float] = (0.0, 0.0)) -> float:
    """Return the standard deviation: infinite if a tail diverges, NaN if the mean is."""
    centre = mean(law, noise)
    if not np.isfinite(centre):
        return abs(centre)
    unit = float(law.isf(1e-3) - law.ppf(1e-3)) or 1.0  # keeps the squares in range
    return unit * float(np.sqrt(_expectation(law, lambda x: ((x - centre) / unit) ** 2, noise)))


def _expectation(law: Distribution, g: Function, noise: tuple[float, float]) -> float:
    def integrand(tails: Array) -> Array:
        x = law._quantiles(tails, Side.SIGNED)
        return g(np.where(abs(x) < LARGEST, x, x * np.inf))

    low, high = law.support()
    with np.errstate(all="ignore"):
        lower = _half(integrand, noise[0], np.isinf(low))
        upper = _half(lambda tails: integrand(-tails), noise[1], np.isinf(high))
    return lower + upper


def _half(integrand: Function, noise: float, unbounded: bool) -> float:
    """Integrate over tail probabilities in (0, 1/2), ever deeper until the rest is known."""
    deepest = int(-np.log2(max(noise * 2.0**10 * unbounded, 2.0**-1000))) // _BAND
    bands = np.empty(0)
    for stop in (13, 32, 96, 250):
        stop = min(stop, max(deepest, 3))
        bands = np.r_[bands, _bands(integrand, len(bands), stop, abs(bands).sum())]
        finite = np.isfinite(bands)
        negligible = abs(bands[-1]) <= 1e-14 * abs(bands).sum()
        if stop >= deepest or not finite.all() or negligible or (unbounded and _is_power(bands)):
            break
    if not finite[:3].all():
        return float(bands.sum())
    bands = bands[np.logical_and.accumulate(finite)]
    # The bands of a power tail form a geometric series.
    ratio = bands[-1] / bands[-2]
    if not (unbounded and 0 < ratio < np.inf):
        return float(bands.sum())
    if noise and ratio < 1 / 8:  # a light tail is no power, and its noise matters little
        return _half(integrand, 0.0, unbounded=False)
    if ratio > (0.995 if noise else 1 - 1e-9):
        return float(bands[-1] * np.inf)
    return float(bands.sum() + bands[-1] * ratio / (1 - ratio))


def _is_power(bands: Array) -> bool:
    """Return whether the last bands are near enough to a geometric series to stand for the rest."""
    before, ratio = bands[-2:] / bands[-3:-1]
    if ratio > 1 - 1e-9:
        return bool(abs(ratio / before - 1) < 1e-4)
    return bool(abs((ratio - before) * bands[-1]) < 1e-11 * (1 - ratio) ** 2 * abs(bands).sum())


def _bands(integrand: Function, first: int, stop: int, size_so_far: float) -> Array:
    """Return the integrals over these bands, halving panels until their halves agree."""
    start: Array = np.ldexp(1.0, -np.arange(first * _BAND + 2, stop * _BAND + 2))
    width, band = start.copy(), np.arange(start.size) // _BAND
    totals = np.zeros(stop - first)

    def rule(start: Array, width: Array) -> Array:
        values = integrand(start[:, None] + width[:, None] * _NODES)
        return np.asarray((values * _WEIGHTS).sum(axis=1) * width)

    whole = rule(start, width)
    tolerance = 1e-14 * (size_so_far + abs(whole[np.isfinite(whole)]).sum())
    while start.size:
        width = np.repeat(width / 2, 2)
        start = np.repeat(start, 2) + width * np.tile([0, 1], start.size)
        halves, band = rule(start, width), np.repeat(band, 2)
        again = np.repeat(abs(halves[::2] + halves[1::2] - whole) > tolerance, 2)
        again &= (width > start * 2.0**-50) & (start.size < _MOST_PANELS)
        np.add.at(totals, band[~again], halves[~again])
        start, width, band, whole = start[again], width[again], band[again], halves[again]
    return totals
