"""A law from its density."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np

from .._analysis.callbacks import UserFunction, checked_domain
from .._analysis.density import NEGLIGIBLE, Density
from .._analysis.differences import Noise, slope_within
from .._analysis.integrated import Integral
from .._analysis.lost_parts import check_weights
from .._analysis.progress import Progress
from .._analysis.quadrature import Effort
from .._analysis.search import Scan, checked_points, scan
from .._distribution import Continuous
from .._driver.evaluate import quantiles
from .._driver.lazy import lazy
from .._kernels.engines.blocks import Side
from .._kernels.engines.pieces import CurvedPieces, DeferredTable
from .._kernels.vector.kernel import Kernel
from .._types import Array, Values
from .rebuilt import Rebuilt, public
from .tabulated import Normalised, Tabulated, check_u_error, tabulate

# No draw lies in a tail under 2.7e-20.
_NO_SEARCH = Effort(search=False, least_tail=1e-20)
_FULL = Effort()
_STEADY = 1e-4  # two measures of a slope agree this well


@public
def from_pdf(
    pdf: Callable[..., Any],
    domain: tuple[float | None, float | None] = (-np.inf, np.inf),
    *,
    points: Values = (),
    log: bool = False,
    search: bool = True,
) -> "FromPdf":
    """Return the law whose density is proportional to `pdf`.

    Parameters
    ----------
    pdf : callable
        It may be vectorised or take one float.
    domain : (low, high)
        Where the law lies. None is an open end.
    points : array_like
        Places with mass. The search also tries the numbers that `pdf` holds, but elsewhere a
        feature narrower than 1/256 of its distance from zero can hide.
    log : bool
        Whether `pdf` returns the logarithm of the density.
    search : bool
        False skips the search for mass and the tails beyond 1e-20, for a costly `pdf` or a law
        that is drawn from once. `points` must then name each mode.

    Examples
    --------
    >>> X = fi.from_pdf(lambda x: x * x, (0, 3))
    >>> round(X.total, 9), round(float(X.cdf(1.5)), 9)
    (9.0, 0.125)
    """
    ends = checked_domain(domain)
    hints = checked_points(points, ends)
    with Progress("from_pdf"):
        density = Density(UserFunction(pdf, "pdf"), ends, log=bool(log))
        law = FromPdf.searched(density, hints, _FULL if search else _NO_SEARCH)
        if search:
            check_weights(density, law.total)
    law._call = partial(from_pdf, pdf, ends, points=hints, log=log, search=search)
    return law


class FromPdf(Rebuilt, Normalised, Tabulated, Continuous):
    """All that its methods need from the callback, but for the density itself, is read at once."""

    def __init__(self, density: Density, found: Scan, effort: Effort) -> None:
        with np.errstate(all="ignore"):
            self._density = density
            self._integral = integral = Integral(density, found, effort)
            self._total, self._error_of_cdf = density.unscaled(integral.total), integral.error
        check_u_error(integral.error, density.source)
        if effort is _NO_SEARCH:
            pieces = integral.steps, integral.edges, integral.polynomials
            self._kernel = DeferredTable(*pieces, lambda: _table(integral, _ends(integral)))
        else:
            self._kernel = _table(integral, self._ends)

    @classmethod
    def searched(cls, density: Density, points: Array, effort: Effort) -> Self:
        with np.errstate(all="ignore"):
            return cls(density, scan(density, points, dense=effort.search), effort)

    @lazy
    def _ends(self) -> tuple[float, float]:
        return _ends(self._integral)

    @lazy
    def _noise(self) -> Noise:
        return Noise(absolute=self._integral.tail_noise)

    def _cdf(self, x: Array) -> Array:
        return self._integral.below(x)

    def _sf(self, x: Array) -> Array:
        return self._integral.above(x)

    def _pdf(self, x: Array) -> Array:
        density = np.asarray(self._density.share(x, self._integral.total))
        if (unknown := ~(density < np.inf)).any():
            density[unknown] = self._limit(x[unknown], density[unknown])
        return density

    def _logpdf(self, x: Array) -> Array:
        logs = np.asarray(self._density.log_share(x, self._integral.total))
        if (unknown := ~(logs < np.inf)).any():
            logs[unknown] = np.log(self._limit(x[unknown], logs[unknown]))
        return logs

    def _limit(self, x: Array, given: Array) -> Array:
        """Return the density where the formula fails, as sin(x) / x does at 0: the CDF's slope."""
        density = np.where(given == np.inf, np.inf, 0)
        near_mass = self._cdf(x + self._reach) - self._cdf(x - self._reach) > NEGLIGIBLE
        x, inside = x[near_mass], np.clip(x[near_mass], *self._ends)
        x = np.where(abs(x - inside) < NEGLIGIBLE * self._reach, inside, x)  # rounding moves an end
        slope, again = (
            slope_within(self._cdf, x, np.full(x.size, step), 0.0, self._ends, step)
            for step in (self._reach, self._reach / 64)
        )
        # Rounding makes x / (exp(x) - 1) infinite near zero, but only a pole has no steady slope.
        is_steady = abs(slope - again) <= _STEADY * slope
        density[near_mass] = np.where(is_steady | (slope == np.inf), slope, density[near_mass])
        return density


def _solver(integral: Integral) -> Kernel:
    return CurvedPieces(integral.steps, integral.edges, integral.polynomials)


def _ends(integral: Integral) -> tuple[float, float]:
    with np.errstate(all="ignore"):
        return integral.support(lambda tails: quantiles(_solver(integral), tails, Side.SIGNED))


def _table(integral: Integral, ends: tuple[float, float]) -> Kernel:
    exact = _solver(integral)
    return tabulate(lambda tails: quantiles(exact, tails, Side.SIGNED), ends, Noise(), exact)
