"""The law that a set of panels defines."""

import numpy as np

from .._kernels.steps import Steps
from .._types import Array
from .density import Density
from .doubles import Function
from .quadrature import Effort, integrate
from .search import Scan
from .singularities import settle
from .support import support_end


class Integral:
    """The integral of a density, normalised, from either end."""

    def __init__(self, density: Density, scan: Scan, effort: Effort) -> None:
        panels = integrate(density, scan, effort)
        settle(density, panels)
        occupied = np.flatnonzero(panels["mass"] > 0)
        if not occupied.size:
            x = density.at(scan.x[np.argmax(scan.values)])
            raise ValueError(f"{density.source.name} is positive only at single points, such as {x}")
        panels = panels[occupied[0] : occupied[-1] + 1]
        self.edges: Array = np.append(panels["low"], panels["high"][-1])
        self.shares: Array = np.ascontiguousarray(panels["share"])
        self.steps = Steps(panels["mass"])
        self.total = self.steps.total
        self.error = float(panels["error"].sum() / self.total)
        self._masses = panels["mass"] / self.total
        self._density = density

    def below(self, x: Array) -> Array:
        piece, share = self._locate(x)
        inner = self.steps.mass_before(piece) + share * self._masses[piece]
        end = self.steps.mass_before(piece + 1)
        return np.where(share < 1, np.minimum(inner, end), end)

    def above(self, x: Array) -> Array:
        piece, share = self._locate(x)
        inner = self.steps.mass_from(piece + 1) + (1 - share) * self._masses[piece]
        start = self.steps.mass_from(piece)
        return np.where(share > 0, np.minimum(inner, start), start)

    def support(self, quantiles: Function) -> tuple[float, float]:
        """Return the ends, given the map from signed tails to quantiles."""
        return self._end(quantiles, 0), self._end(quantiles, 1)

    def _end(self, quantiles: Function, side: int) -> float:
        sign, bound = 1 - 2 * side, self._density.domain[side]
        edge = float(self.edges[-side]) - side * self._density.lattice
        return support_end(quantiles, edge, sign, bound, 0 if self._density.lattice else 2.0**-60)

    def _locate(self, x: Array) -> tuple[Array, Array]:
        """Return each point's piece, and the share of that piece's mass before it."""
        piece = np.clip(np.searchsorted(self.edges, x, "right") - 1, 0, self.steps.count - 1)
        low, high = self.edges[piece], self.edges[piece + 1]
        s = np.clip(((x - low) - (high - x)) / (high - low), -1, 1)
        share = np.zeros(x.shape)
        for coefficients in self.shares.T[::-1]:
            share = share * s + coefficients[piece]
        return piece, np.where(x <= low, 0, np.where(x >= high, 1, np.clip(share, 0, 1)))
