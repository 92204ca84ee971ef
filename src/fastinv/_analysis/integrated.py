"""The law that a density's panels define."""

import numpy as np
from numpy.typing import NDArray

from .._types import Array
from .cumulative import Cumulative, occupied_pieces
from .density import Density
from .doubles import Function
from .quadrature import Effort, Panels, integrate
from .search import Scan
from .singularities import settle
from .support import support_end

_TAIL_AT_END = 2.0**-60  # the most that rounding takes off the end of the support
_POOR = 1e-3  # a tail with this relative error counts as unknown


class Integral(Cumulative):
    def __init__(self, density: Density, scan: Scan, effort: Effort) -> None:
        _check_underflow(density, scan)
        panels = integrate(density, scan, effort)
        panels = settle(density, panels, effort.least_tail)
        panels = panels[occupied_pieces(panels["mass"])]
        if not panels.size:
            x = density.at(scan.x[np.argmax(scan.values)])
            raise ValueError(f"{density.source.name} is positive only at lone points, such as {x}")
        super().__init__(np.append(panels["low"], panels["high"][-1]), panels["mass"].copy())
        self.polynomials: Array = np.ascontiguousarray(panels["share"])
        self.total = self.steps.total
        self.error = float(panels["error"].sum() / self.total)
        self._density = density
        self._panels, self._least_tail = panels, effort.least_tail

    @property
    def tail_noise(self) -> tuple[float, float]:
        """The share of the mass that is unknown in the lower and in the upper tail."""
        # By default the tails are followed as far as the doubles go, which is as good as exact.
        least = self._least_tail if self._least_tail > Effort().least_tail else 0.0
        lower, upper = (_tail_noise(self._panels[::step]) / self.total for step in (1, -1))
        return max(lower, least), max(upper, least)

    def shares(self, piece: NDArray[np.intp], before: Array, after: Array) -> tuple[Array, Array]:
        share, s = np.zeros(before.shape), before - after
        for coefficients in self.polynomials.T[::-1]:
            share = share * s + coefficients[piece]
        return share, 1 - share

    def support(self, quantiles: Function) -> tuple[float, float]:
        """Return the ends, given the map from signed tails to quantiles."""
        density, ends = self._density, []
        shortfall = 0 if density.lattice else _TAIL_AT_END
        edges = float(self.edges[0]), float(self.edges[-1]) - density.lattice
        for side, sign in enumerate((1, -1)):
            edge, bound = edges[side], density.domain[side]
            if density.ends_too_soon[side]:
                ends.append(0.0 if sign * bound <= 0 < sign * edge else bound)
            else:
                ends.append(support_end(quantiles, edge, sign, bound, shortfall))
        return ends[0], ends[1]


def _check_underflow(density: Density, scan: Scan) -> None:
    """Refuse a density among the subnormals now, since each of its steps would be sought."""
    if density.is_faint:
        widths, values = np.diff(scan.x), np.minimum(scan.values[1:], scan.values[:-1])
        faintest = scan.x[np.argmin(np.where(scan.values > 0, scan.values, np.inf))]
        density.check_underflow(widths[values > 0].sum(), float(widths @ values), faintest)


def _tail_noise(panels: Panels) -> float:
    """Return the error of the first panels, as far as it leaves their mass under three digits."""
    error = np.cumsum(panels["error"])
    return float(error[error > _POOR * np.cumsum(panels["mass"])].max(initial=0))
