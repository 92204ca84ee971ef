"""The mean and standard deviation of any law, as integrals of its quantile function."""

import numpy as np

from .._distribution import Distribution
from .._kernels.blocks import Side
from .._types import Array
from .doubles import LARGEST, Function

# Clenshaw and Curtis's rule on [0, 1]. It reads both ends, so a jump cannot hide beside them.
_NODES = (1 - np.cos(np.pi * np.arange(17) / 16)) / 2
_TO_CHEBYSHEV = np.linalg.inv(np.polynomial.chebyshev.chebvander(2 * _NODES - 1, 16))
_WEIGHTS = 1 / (1 - np.arange(0, 17, 2) ** 2) @ _TO_CHEBYSHEV[::2]

_BAND = 4  # binades of tail probability that are integrated together
_MOST_SPLITS = 2**13  # in one round
_MOST_PANELS = 2**18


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
    unit = float(law.isf(1e-3) / 2 - law.ppf(1e-3) / 2) or 1.0  # keeps the squares in range
    return unit * float(np.sqrt(_expectation(law, lambda x: ((x - centre) / unit) ** 2, noise)))


def _expectation(law: Distribution, g: Function, noise: tuple[float, float]) -> float:
    # Far enough out, formulas overflow and end a tail falsely. It counts as infinite from there.
    far = min(1e140 * float(abs(law.ppf([0.01, 0.99])).max() or 1), LARGEST)

    def half(side: int) -> float:
        unbounded = np.isinf(law.support()[side])

        def integrand(tails: Array) -> Array:
            x = law._quantiles(-tails if side else tails, Side.SIGNED)
            return g(np.where(abs(x) < far, x, x * np.inf) if unbounded else x)

        return _half(integrand, noise[side], unbounded)

    with np.errstate(all="ignore"):
        return half(0) + half(1)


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
    before, ratio = bands[-2:] / bands[-3:-1]
    if not (unbounded and 0 < ratio < np.inf):
        return float(bands.sum())
    if noise and ratio < max(1 / 8, min(0.95 * before, 0.5)):
        # A light tail is no power, and its noise matters little.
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
    """Return the integrals over these bands, halving panels until polynomials fit them."""
    start: Array = np.ldexp(1.0, -np.arange(first * _BAND + 2, stop * _BAND + 2))
    width, band = start.copy(), np.arange(start.size) // _BAND
    totals, tolerance, used = np.zeros(stop - first), 0.0, 0
    while start.size:
        values = integrand(start[:, None] + width[:, None] * _NODES) * width[:, None]
        parts, used = values @ _WEIGHTS, used + start.size
        tolerance = tolerance or 1e-14 * (size_so_far + abs(parts[np.isfinite(parts)]).sum())
        doubt = np.nan_to_num(abs(values @ _TO_CHEBYSHEV[-3:].T).sum(axis=1), posinf=0)
        again = (doubt > tolerance) & (width > start * 2.0**-50) & (used < _MOST_PANELS)
        again[np.argsort(-doubt)[_MOST_SPLITS:]] = False
        np.add.at(totals, band[~again], parts[~again])
        width, band = np.repeat(width[again] / 2, 2), np.repeat(band[again], 2)
        start = np.repeat(start[again], 2) + width * (np.arange(width.size) % 2)
    return totals
