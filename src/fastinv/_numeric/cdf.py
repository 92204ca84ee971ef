"""A law from its cumulative distribution function."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._analysis.callbacks import UserFunction, checked_domain
from .._analysis.differences import slope_within
from .._analysis.moments import Moments
from .._analysis.progress import Progress
from .._analysis.summaries import measured_u_error
from .._distribution import Continuous
from .._types import Array
from .rebuilt import Rebuilt, public
from .tabulated import Tabulated, by_side, check_u_error

_CHECKED_TAILS = 256  # at which the u-error is measured during set-up
_LEAST_JUMP = 1e-6  # a CDF that rises by more from one double to the next has no slope there
_SLOPE_SLACK = 0.01  # a `pdf` is checked for a wrong formula, not for its last digits


@public
def from_cdf(
    cdf: Callable[..., Any],
    domain: tuple[float | None, float | None] = (-np.inf, np.inf),
    *,
    sf: Callable[..., Any] | None = None,
    pdf: Callable[..., Any] | None = None,
) -> "FromCdf":
    """Return the law with this CDF. Its jumps are exact atoms, and its flats are never drawn.

    Parameters
    ----------
    cdf : callable
        It may be vectorised or take one float, as may the other two.
    domain : (low, high)
        Where the functions may be called. None is an open end.
    sf : callable, optional
        1 - cdf, to keep the upper tail accurate.
    pdf : callable, optional
        Serves the method of that name, which otherwise differentiates the CDF.

    Examples
    --------
    >>> round(float(fi.from_cdf(lambda x: x * x, (0, 1)).ppf(0.25)), 9)
    0.5
    """
    with Progress("from_cdf"):
        return FromCdf(cdf, checked_domain(domain), sf, pdf)


class FromCdf(Rebuilt, Tabulated, Continuous):
    def __init__(
        self,
        cdf: Callable[..., Any],
        domain: tuple[float, float],
        sf: Callable[..., Any] | None,
        pdf: Callable[..., Any] | None,
    ) -> None:
        self._call = partial(from_cdf, cdf, domain, sf=sf, pdf=pdf)
        self._density = None if pdf is None else UserFunction(pdf, "pdf")
        self._lower, self._upper = self._invert(cdf, sf, domain)
        check_u_error(measured_u_error(self, _CHECKED_TAILS), self._lower.source)
        if self._density is not None:
            self._check_density(self._density)

    def _cdf(self, x: Array) -> Array:
        return self._lower(x)

    def _sf(self, x: Array) -> Array:
        return 1 - self._lower(x) if self._upper is self._lower else abs(self._upper(x))

    def _pdf(self, x: Array) -> Array:
        inside = (self._ends[0] <= x) & (x <= self._ends[1]) & np.isfinite(x)
        density = np.zeros(x.shape)
        density[inside] = (self._density or self._slope)(x[inside])
        if (unknown := np.isnan(density)).any():  # as 0 / 0 at an end
            density[unknown] = self._slope(x[unknown])
        return np.fmax(density, 0)

    def _logpdf(self, x: Array) -> Array:
        return np.log(self._pdf(x))

    def _integrator(self) -> Moments:
        # One search for all points. The table would start one for each block that it cannot serve.
        def quantiles(tails: Array) -> Array:
            return by_side(lambda side, t: (self._lower, self._upper)[side].quantiles(t), tails)

        return Moments(self, quantiles, self._noise.absolute)

    def _slope(self, x: Array) -> Array:
        slope = np.empty(x.shape)
        for side, profile in enumerate((self._lower, self._upper)):
            here = (x > self.median()) == side
            span = 4 * profile.spacing(x[here])
            noise = self._noise.absolute[side] / 8
            slope[here] = slope_within(profile, x[here], span, noise, self._ends, self._reach)
        return slope

    def _check_density(self, density: UserFunction) -> None:
        x = self.ppf(np.linspace(0.03, 0.96, 15))
        with np.errstate(all="ignore"):
            given, slope = density(x), self._slope(x)
            smooth = (abs(self._cdf(x) - self._cdf(np.nextafter(x, -np.inf))) < _LEAST_JUMP) & (
                slope > 0
            )
            wrong = np.flatnonzero(smooth & ~(abs(given / slope - 1) < _SLOPE_SLACK))
        if wrong.size > max(2, np.count_nonzero(smooth) / 2):
            k = wrong[0]
            raise ValueError(
                f"pdf must be the slope of cdf, {slope[k]:.6g} at x = {x[k]}, but is {given[k]}"
            )
