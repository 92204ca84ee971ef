"""A law on the integers, from its mass function."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._analysis.callbacks import UserFunction, checked_domain
from .._analysis.cliffs import lost_at_cliffs
from .._analysis.density import Density
from .._analysis.differences import Noise
from .._analysis.held_numbers import LARGEST_CHEAP_INT, held_counts, names_used
from .._analysis.integrated import Integral
from .._analysis.lost_parts import check_flanks, check_weights
from .._analysis.progress import Progress
from .._analysis.quadrature import Effort
from .._analysis.search import Scan, checked_points, scan
from .._distribution import Discrete
from .._driver.evaluate import quantiles
from .._kernels.engines.blocks import Side
from .._kernels.engines.pieces import LatticePieces
from .._kernels.engines.steps import Steps
from .._kernels.vector.kernel import Kernel
from .._types import Array, Values
from .atoms import Atoms
from .rebuilt import Rebuilt, public
from .tabulated import Normalised, Numeric, check_u_error

MOST_LISTED = 2**21  # integers that are read one by one
_FIRST_TERMS = 2048  # read on either side of the origin before any large k
_HEAD = 2**14  # integers around the median of a wide law that are drawn from a list
_LEAST_HEAD_MASS = 0.25  # a lighter list would not pay for its search
_COUNTING = {"arange", "int", "range", "round"}  # with these, a large k may take long
_DIED_OUT = 1e-18  # the share of the mass in the last terms that were read
_MOST_BESIDE_NAN = 1e-14  # the share of the mass next to a term that cannot be computed
_FADED = 1e-100  # a law whose last mass is smaller has only underflowed


@public
def from_pmf(
    pmf: Callable[..., Any],
    domain: tuple[float | None, float | None] = (0, np.inf),
    *,
    points: Values = (),
    log: bool = False,
) -> "ListedPmf | WidePmf":
    """Return the law on the integers whose masses are proportional to `pmf`.

    Parameters
    ----------
    pmf : callable
        It gets whole-valued floats, in an array or one at a time, or ints if it refuses floats.
    domain : (low, high)
        Both ends are included, and None is an open end. The default is 0, 1, 2 and so on, so a
        law with negative values needs ``(None, None)``.
    points : array_like
        Integers where there is mass that the search might miss.
    log : bool
        Whether `pmf` returns the logarithm of the mass.

    Examples
    --------
    >>> X = fi.from_pmf(lambda k: 0.5**k)
    >>> float(X.pmf(0)), X.total
    (0.5, 2.0)
    """
    ends = checked_domain(domain, integers=True)
    hints = checked_points(points, ends)
    with Progress("from_pmf"):
        density = Density(UserFunction(pmf, "pmf", "k"), ends, log=bool(log), lattice=True)
        law = lattice_law(density, np.rint(hints))
        check_weights(density, law.total)
    law._call = partial(from_pmf, pmf, ends, points=hints, log=log)
    return law


def lattice_law(density: Density, points: Array) -> "ListedPmf | WidePmf":
    with np.errstate(all="ignore"):
        low, high = density.domain
        origin = float(np.clip(0, low, high))
        near = _integers(density, origin - _FIRST_TERMS, origin + _FIRST_TERMS)
        is_scalar = density.source.adapt_to_integers(near)
        if high - low < (8 * _FIRST_TERMS if density.source.takes_ints else MOST_LISTED):
            return ListedPmf(density, _integers(density, low, high))
        if is_scalar and _must_stay_near(density, near, points):
            return ListedPmf(density, near)
        return _searched(density, points)


def _integers(density: Density, low: float, high: float) -> Array:
    return np.arange(max(low, density.domain[0]), min(high, density.domain[1]) + 1)


def _must_stay_near(density: Density, near: Array, points: Array) -> bool:
    """Spare a scalar function huge arguments if it may use big integers, as for a factorial."""
    source, (low, high) = density.source, density.domain
    outer = abs(near - np.clip(0, low, high)) > 0.9 * _FIRST_TERMS
    raw = density.raw(near)
    counts = source.takes_ints or bool(_COUNTING & names_used(source.function))
    if not (counts or np.isnan(raw[outer]).all()):
        return False
    held = held_counts(source.function)
    far = np.append(held[(abs(held) <= LARGEST_CHEAP_INT) | (not counts)], points)
    far = far[(low <= far) & (far <= high) & ((far < near[0]) | (far > near[-1]))]
    raw = density.defined(np.append(raw, density.raw(far)))
    masses = np.exp(raw - raw.max()) if density.log else raw
    if masses[np.append(outer, np.ones(far.size, bool))].sum() < _DIED_OUT * masses.sum():
        return True
    if source.takes_ints:
        raise ValueError(
            f"pmf takes only ints, so it is read only up to k = {near[-1]:.0f}, where it has not "
            f"died out; let it take floats, or pass a domain of under {8 * _FIRST_TERMS} integers"
        )
    return False


def _searched(density: Density, points: Array) -> "ListedPmf | WidePmf":
    found = scan(density, points)
    occupied = np.flatnonzero(found.values)
    low, high = found.x[np.clip([occupied[0] - 1, occupied[-1] + 1], 0, found.x.size - 1)]
    margin = np.ceil((high - low) / 8)
    if high - low + 2 * margin < MOST_LISTED and max(-low, high) + margin < 2.0**53:
        return ListedPmf(density, _integers(density, low - margin, high + margin))
    return WidePmf(density, found)


class ListedPmf(Atoms, Normalised):
    """Every integer with mass was read."""

    def __init__(self, density: Density, k: Array) -> None:
        raw = density.raw(k)
        masses = density.defined(raw)
        if not masses.max() > density.nothing:
            density.refuse_empty(k, masses)
        density.choose_scale(np.append(k[0] - 1, k), np.append(density.nothing, masses))
        masses = density.positive(k, density.scaled(masses))
        beside = np.convolve(masses, [1, 0, 1])[1:-1]
        doubtful = np.flatnonzero(~(raw < np.inf) & (beside > _MOST_BESIDE_NAN * masses.sum()))
        if doubtful.size:
            density.refuse_undefined(k[doubtful[0]])
        for edge, beyond in ((np.s_[:-1], np.s_[1:]), (np.s_[1:], np.s_[:-1])):
            borders = (masses[edge] > 0) & ~(raw[beyond] < np.inf)
            check_flanks(density, k[edge][borders], k[beyond][borders])
        super().__init__(masses[masses > 0], values=k[masses > 0].astype(np.int64))
        self._total = density.unscaled(self._steps.total)
        self._check_range(density, k, masses)
        self._density = density

    def _check_range(self, density: Density, k: Array, masses: Array) -> None:
        """Refuse masses that end through an overflow or an underflow, or count it as noise."""
        has_mass, total = masses > 0, self._steps.total
        values = self.params["values"]
        density.check_underflow(values.size, total, values[self._vector.argmin()])
        (steps,) = (has_mass[1:] != has_mass[:-1]).nonzero()
        inside, outside = steps + has_mass[steps + 1], steps + has_mass[steps]
        tall = masses[inside] > _FADED**2 * total
        if tall.any():
            inside, outside = k[inside[tall]], k[outside[tall]]
            lost = lost_at_cliffs(density, inside, outside, np.maximum(abs(inside), 1), total)
            upper = lost[outside > inside].sum() / total
            self._noise = Noise(absolute=(lost[outside < inside].sum() / total, upper))
            self._error_of_cdf = float(lost.sum() / total)

    def _support(self) -> tuple[float, float]:
        ends = np.array(super()._support(), np.float64)
        low, high = np.where(self._pmf(ends) < _FADED, self._density.domain, ends)
        return low, high

    def _logpmf(self, x: Array) -> Array:
        if not self._density.log:
            return super()._logpmf(x)
        return np.fmax(self._density.log_share(x, self._steps.total), -np.inf)  # past underflow


class WidePmf(Rebuilt, Normalised, Numeric, Discrete):
    """Too many integers to read, so their masses are summed as polynomials, where smooth."""

    def __init__(self, density: Density, found: Scan) -> None:
        self._density = density
        self._integral = integral = Integral(density, found, Effort())
        self._total = density.unscaled(integral.total)
        self._noise, self._error_of_cdf = Noise(absolute=integral.tail_noise), integral.error
        check_u_error(integral.error, density.source)
        pieces = integral.steps, integral.edges, integral.polynomials
        self._floats = LatticePieces(*pieces, integer=False)
        self._ends = integral.support(lambda tails: quantiles(self._floats, tails, Side.SIGNED))
        self._kernel = LatticePieces(*pieces, integer=True)
        self._kernel = self._with_head(self._kernel)

    def _with_head(self, tails: Kernel) -> Kernel:
        median = self.median()
        k = _integers(self._density, median - _HEAD, median + _HEAD)
        masses = self._pmf(k)
        if abs(median) > 2.0**52 or masses.sum() < _LEAST_HEAD_MASS:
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
        return np.fmax(self._density.share(x, self._integral.total), 0)  # NaN has no mass

    def _logpmf(self, x: Array) -> Array:
        return np.fmax(self._density.log_share(x, self._integral.total), -np.inf)
