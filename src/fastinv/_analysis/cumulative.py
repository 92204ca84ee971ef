"""The CDF and the survival function of a law in pieces, each summed from its own end."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from .._kernels.engines.steps import Steps
from .._types import Array


class Cumulative(ABC):
    """Piece i has masses[i] between edges[i] and edges[i + 1]. The outer pieces have some."""

    def __init__(self, edges: Array, masses: Array) -> None:
        self.edges, self.masses, self.steps = edges, masses, Steps(masses)

    @abstractmethod
    def shares(self, piece: NDArray[np.intp], before: Array, after: Array) -> tuple[Array, Array]:
        """Turn the fractions of a piece's width before and after a point into those of its mass."""

    def locate(self, x: Array) -> tuple[NDArray[np.intp], Array, Array]:
        """Return each point's piece, and the fractions of its width before and after the point."""
        piece = np.clip(np.searchsorted(self.edges, x, "right") - 1, 0, self.steps.count - 1)
        low, high = self.edges[piece], self.edges[piece + 1]
        x = np.clip(x, low, high)
        return piece, (x - low) / (high - low), (high - x) / (high - low)

    def below(self, x: Array) -> Array:
        piece, before, after = self.locate(x)
        start, end = self.steps.mass_before(piece), self.steps.mass_before(piece + 1)
        return self._between(start, end, piece, before, after, 0)

    def above(self, x: Array) -> Array:
        piece, before, after = self.locate(x)
        start, end = self.steps.mass_from(piece + 1), self.steps.mass_from(piece)
        return self._between(start, end, piece, before, after, 1)

    def _between(
        self,
        start: Array,
        end: Array,
        piece: NDArray[np.intp],
        before: Array,
        after: Array,
        side: int,
    ) -> Array:
        covered, left = (after, before) if side else (before, after)
        share = np.clip(self.shares(piece, before, after)[side], 0, 1) * (covered > 0)
        return np.where(left > 0, np.minimum(start + share * (end - start), end), end)


def occupied_pieces(masses: Array) -> slice:
    """Return the pieces from the first with mass to the last; none if there is no mass."""
    occupied = masses > 0
    if not occupied.any():
        return slice(0, 0)
    return slice(int(np.argmax(occupied)), masses.size - int(np.argmax(occupied[::-1])))
