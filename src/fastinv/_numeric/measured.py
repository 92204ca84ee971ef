"""Laws from data: a density on a grid or a sample, and the pieces that a histogram has too."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from .._analysis.cumulative import Cumulative, occupied_pieces
from .._distribution import Continuous
from .._driver.conversion import as_reals, check_vector, finite_vector
from .._driver.errors import require
from .._kernels.engines.pieces import Pieces, SlopedPieces
from .._types import Array, Values
from .atoms import Atoms
from .rebuilt import Rebuilt, public
from .tabulated import Numeric

_LARGEST_MASS = 1e290  # of a piece, so that the total is finite


@public
def from_grid(x: Values, density: Values) -> "Piecewise":
    """Return the law whose density is proportional to the straight lines through these points.

    Parameters
    ----------
    x : array_like
        Places that do not decrease. A repeated one makes a jump.
    density : array_like
        A height >= 0 for each place.

    Examples
    --------
    >>> float(fi.from_grid([0, 1], [0, 2]).cdf(0.5))
    0.25
    """
    x, density = checked_positions(x, "x", repeats=True), checked_weights(density, "density", 2)
    if density.size != x.size:
        raise ValueError(f"density must have {x.size} items, as x has, but has {density.size}")
    heights = np.ldexp(density, -np.frexp(density.max())[1] - 1)
    masses = (heights[:-1] + heights[1:]) * np.diff(x)
    if not masses.any():
        raise ValueError("density must have some area under it, but has none")
    law = Piecewise(x, masses, heights)
    law._call = partial(from_grid, x, density)
    return law


@public
def from_samples(data: Values, *, weights: Values | None = None) -> Atoms:
    """Return the empirical law, which gives each observation the same probability.

    Parameters
    ----------
    data : array_like of shape (n,)
        The law draws int64 if these are integers, and float64 otherwise.
    weights : array_like of shape (n,), optional
        The probabilities are then in proportion to these.

    Examples
    --------
    >>> float(fi.from_samples([5, 7, 5], weights=[1, 2, 1]).pmf(5))
    0.5
    """
    array = as_reals(data, "data")
    check_vector(array, "data")
    if array.dtype.kind == "f":
        array = finite_vector(array, "data")
    else:
        require(array <= np.uint64(2**63 - 1), array, "data", "within int64")
        array = array.astype(np.int64)
    given = sample_weights(weights, array.size)
    values, counts = np.unique(array, return_counts=True) if given is None else (array, given)
    law = Atoms(counts, values=values)
    law._call = partial(from_samples, array, weights=given)
    return law


def sample_weights(weights: Values | None, count: int) -> Array | None:
    if weights is None:
        return None
    array = checked_weights(weights, "weights", 1)
    if array.size != count:
        raise ValueError(f"weights must have {count} items, as data has, but has {array.size}")
    return array


def checked_weights(values: Values, name: str, least: int) -> Array:
    array = finite_vector(values, name, least)
    require(array >= 0, array, name, ">= 0")
    if not array.any():
        raise ValueError(f"{name} must not all be zero")
    return array


def checked_positions(values: Values, name: str, *, repeats: bool) -> Array:
    array = finite_vector(values, name, 2)
    wrong = array[1:] < array[:-1] if repeats else array[1:] <= array[:-1]
    if wrong.any():
        k = int(np.argmax(wrong))
        raise ValueError(
            f"{name} must increase, but {name}[{k}] is {array[k]} "
            f"and {name}[{k + 1}] is {array[k + 1]}"
        )
    if float(array[-1]) - float(array[0]) == np.inf:
        raise ValueError(f"{name} must span a finite width, but run from {array[0]} to {array[-1]}")
    return array


class _Lines(Cumulative):
    """Pieces whose density is flat, or runs straight between `heights` at the edges."""

    def __init__(self, edges: Array, masses: Array, heights: Array | None) -> None:
        super().__init__(edges, masses)
        self.heights = heights

    def tilt(self, piece: NDArray[np.intp]) -> tuple[Array, Array]:
        """Return the heights at both ends of each piece, scaled to add up to 1."""
        if self.heights is None:
            return np.array(0.5), np.array(0.5)
        left, right = self.heights[piece], self.heights[piece + 1]
        both = np.maximum(left + right, 5e-324)
        return left / both, right / both

    def shares(self, piece: NDArray[np.intp], before: Array, after: Array) -> tuple[Array, Array]:
        left, right = self.tilt(piece)
        height = left * after + right * before
        return before * (left + height), after * (right + height)


class Piecewise(Rebuilt, Numeric, Continuous):
    """A law that is inverted exactly, with no table."""

    def __init__(self, edges: Array, masses: Array, heights: Array | None) -> None:
        pieces = occupied_pieces(masses)
        corners = slice(pieces.start, pieces.stop + 1)
        edges, masses = edges[corners], masses[pieces]
        if masses.max() > _LARGEST_MASS:
            masses = masses * 2.0**-64
        heights = None if heights is None else heights[corners]
        self._lines, self._ends = _Lines(edges, masses, heights), (edges[0], edges[-1])
        steps = self._lines.steps
        self._kernel = (
            Pieces(steps, edges) if heights is None else SlopedPieces(steps, edges, heights)
        )

    def _cdf(self, x: Array) -> Array:
        return self._lines.below(x)

    def _sf(self, x: Array) -> Array:
        return self._lines.above(x)

    def _pdf(self, x: Array) -> Array:
        lines = self._lines
        piece, before, after = lines.locate(x)
        left, right = lines.tilt(piece)
        mean = (
            lines.masses[piece] / lines.steps.total / (lines.edges[piece + 1] - lines.edges[piece])
        )
        inside = (self._ends[0] <= x) & (x <= self._ends[1])
        return np.where(inside, 2 * mean * (left * after + right * before), 0)

    def _logpdf(self, x: Array) -> Array:
        return np.log(self._pdf(x))

    def _mean(self) -> float:
        masses, centres, _ = self._piece_moments()
        return float(self._ends[0] + np.ptp(self._ends) * (masses * centres).sum())

    def _std(self) -> float:
        masses, centres, variances = self._piece_moments()
        variances += (centres - (masses * centres).sum()) ** 2
        return float(np.ptp(self._ends) * np.sqrt((masses * variances).sum()))

    def _piece_moments(self) -> tuple[Array, Array, Array]:
        """Return each piece's mass, mean and variance, on a support scaled to [0, 1]."""
        lines, span = self._lines, np.ptp(self._ends)
        left, right = lines.tilt(np.arange(lines.steps.count))
        widths = np.diff(lines.edges) / span
        centres = (lines.edges[:-1] - self._ends[0]) / span + widths * (left + 2 * right) / 3
        return lines.masses / lines.steps.total, centres, widths**2 * (1 + 2 * left * right) / 18
