"""A law on the integers, from its mass function."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._analysis.callbacks import UserFunction, checked_domain
from .._analysis.density import Density
from .._analysis.differences import Noise
from .._analysis.integrated import Integral
from .._analysis.quadrature import Effort
from .._analysis.search import Scan, scan
from .._distribution import Discrete
from .._driver.evaluate import quantiles
from .._kernels.engines.blocks import Side
from .._kernels.engines.pieces import LatticePieces
from .._kernels.engines.steps import Steps
from .._kernels.vector.kernel import Kernel
from .._types import Array, Values
from .atoms import Atoms
from .rebuilt import Rebuilt, public
from .tabulated import Numeric

MOST_LISTED = 2**21  # integers that are read one by one
_FIRST_TERMS = 2048  # read on either side of the origin before any large k
_HEAD = 2**14  # integers around the median of a wide law that are drawn from a list


@public
def from_pmf(
    pmf: Callable[..., Any], domain: tuple[float, float] = (0, np.inf)
) -> "ListedPmf | WidePmf":
    """Return the law on the integers in `domain` whose masses are proportional to `pmf`.

    Both ends are included. `pmf` gets whole-valued floats, in an array or one at a time, or Python
    ints if it refuses floats.
    """
    low, high = checked_domain(domain, integers=True)
    law = lattice_law(Density(UserFunction(pmf, "pmf", "k"), (low, high), lattice=True), Effort())
    law._call = partial(from_pmf, pmf, (low, high))
    return law


def lattice_law(density: Density, effort: Effort, points: Values = ()) -> "ListedPmf | WidePmf":
    with np.errstate(all="ignore"):
        low, high = density.domain
        origin = float(np.clip(0, low, high))
        near = _integers(density, origin - _FIRST_TERMS, origin + _FIRST_TERMS)
        if density.source.adapt_to_integers(near):
            return _cautiously(density, near, effort)
        if high - low < MOST_LISTED / (1 if effort.dense else 512):
            return ListedPmf(density, _integers(density, low, high))
        return _searched(density, effort, points)


def _integers(density: Density, low: float, high: float) -> Array:
    return np.arange(max(low, density.domain[0]), min(high, density.domain[1]) + 1)


def _cautiously(density: Density, near: Array, effort: Effort) -> "ListedPmf | WidePmf":
    """Spare a scalar function huge arguments if it may use big integers, as for a factorial."""
    low, high = density.domain
    if high - low < (MOST_LISTED if not density.source.takes_ints else 8 * _FIRST_TERMS):
        return ListedPmf(density, _integers(density, low, high))
    raw = density.raw(near)
    masses, outer = density.defined(raw), abs(near - np.clip(0, low, high)) > 0.9 * _FIRST_TERMS
    died_out = masses[outer].sum() < 1e-18 * masses.sum()
    if died_out and (density.source.takes_ints or np.isnan(raw[outer]).all()):
        return ListedPmf(density, near)
    if density.source.takes_ints:
        raise ValueError(
            f"pmf takes only ints, so it is read only up to k = {near[-1]:.0f}, where it has not "
            f"died out; let it take floats, or pass a domain of under {8 * _FIRST_TERMS} integers"
        )
    return _searched(density, effort)


def _searched(density: Density, effort: Effort, points: Values = ()) -> "ListedPmf | WidePmf":
    found = scan(density, np.array(points, np.float64), dense=effort.dense)
    occupied = np.flatnonzero(found.values)
    low, high = found.x[np.clip([occupied[0] - 1, occupied[-1] + 1], 0, found.x.size - 1)]
    margin = np.ceil((high - low) / 8)
    if high - low + 2 * margin < MOST_LISTED and max(-low, high) + margin < 2.0**53:
        return ListedPmf(density, _integers(density, low - margin, high + margin))
    return WidePmf(density, found, effort)


class ListedPmf(Atoms):
    """Every integer with mass was read."""

    def __init__(self, density: Density, k: Array) -> None:
        raw = density.raw(k)
        masses = density.defined(raw)
        if not masses.max() > 0:
            density.refuse_empty(k, masses)
        density.choose_scale(np.append(k[0] - 1, k), np.append(0, masses))
        masses = density.positive(k, density.scaled(masses))
        beside = np.convolve(masses, [1, 0, 1])[1:-1]
        doubtful = np.flatnonzero(~(raw < np.inf) & (beside > 1e-14 * masses.sum()))
        if doubtful.size:
            density.refuse_undefined(k[doubtful[0]])
        super().__init__(masses[masses > 0], values=k[masses > 0].astype(np.int64))
        self._total = density.unscaled(self._steps.total)

        self._domain = density.domain

    def _support(self) -> tuple[float, float]:
        ends = np.array(super()._support(), np.float64)
        low, high = np.where(self._pmf(ends) < 1e-100, self._domain, ends)  # underflow is no end
        return low, high


class WidePmf(Rebuilt, Numeric, Discrete):
    """Too many integers to read, so their masses are summed as polynomials, where smooth."""

    def __init__(self, density: Density, found: Scan, effort: Effort) -> None:
        self._density = density
        self._integral = integral = Integral(density, found, effort)
        self._total = density.unscaled(integral.total)
        self._noise = Noise(absolute=integral.tail_noise)
        pieces = integral.steps, integral.edges, integral.polynomials
        self._floats = LatticePieces(*pieces, integer=False)
        self._ends = integral.support(lambda tails: quantiles(self._floats, tails, Side.SIGNED))
        self._kernel = LatticePieces(*pieces, integer=True)
        self._kernel = self._with_head(self._kernel)

    def _with_head(self, tails: Kernel) -> Kernel:
        median = self.median()
        k = _integers(self._density, median - _HEAD, median + _HEAD)
        masses = self._pmf(k)
        if abs(median) > 2.0**52 or masses.sum() < 0.25:
            return tails
        below, above = float(self._cdf(k[:1] - 1)[0]), float(self._sf(k[-1:])[0])
        return Steps(masses, below=below, above=above, offset=int(k[0]), beyond=tails)

    @property
    def _real_kernel(self) -> Kernel:
        return self._floats  # `ppf` may go beyond int64

    def _cdf(self, x: Array) -> Array:
        return self._integral.below(np.floor(x) + 1)

    def _sf(self, x: Array) -> Array:
        return self._integral.above(np.floor(x) + 1)

    def _pmf(self, x: Array) -> Array:
        return self._density.scaled(self._density.anywhere(x)) / self._integral.total

    def _logpmf(self, x: Array) -> Array:
        return np.log(self._pmf(x))
