"""The base of every law that is sampled from a table of its quantile function."""

from collections.abc import Callable
from functools import partial

import numpy as np

from .._analysis.callbacks import UserFunction
from .._analysis.differences import MOST_NOISE, MOST_U_ERROR, Noise
from .._analysis.doubles import Function
from .._analysis.moments import Moments
from .._analysis.profile import Profile
from .._analysis.summaries import measured_u_error
from .._distribution import InPython
from .._driver.lazy import lazy
from .._kernels.engines.blocks import Side
from .._kernels.engines.callbacks import Callback
from .._kernels.engines.table import BoundedTable
from .._kernels.vector.kernel import Kernel
from .._types import Array

MAX_CELLS = 40_000
_LEAST_FALL = 1e-10  # a CDF may fall by this much, and by a hundred times its noise
_NOISE_TO_AVERAGE = 2e-9


def check_u_error(error: float, source: UserFunction) -> None:
    """Refuse a law whose u-error would be above what is promised."""
    allowed = MOST_NOISE if source.is_coarse else MOST_U_ERROR
    if not error <= allowed:
        raise ValueError(
            f"{source.name} is too noisy or too rough: the quantiles would be off by "
            f"{error:.0e} in probability, and at most {allowed:.0e} is allowed"
        )


class Normalised:
    """A law from a function that had to be divided by its integral or its sum."""

    _total: float

    @property
    def total(self) -> float:
        """That integral or sum. With `log=True`, it is that of the function's exponential."""
        return self._total


class Numeric(InPython):
    """A law with scalar parameters, whose moments and error are found numerically."""

    _ends: tuple[float, float]
    _noise = Noise()
    _error_of_cdf = 0.0  # where that comes from an integral

    @lazy
    def u_error(self) -> float:
        """The least e with F(x-) - e <= u <= F(x+) + e at some 20,000 values of u.

        x- and x+ lie two doubles either side of ppf(u). It is measured on first use, and includes
        the estimated error of any integration.
        """
        return measured_u_error(self) + self._error_of_cdf

    def _support(self) -> tuple[float, float]:
        return self._ends

    def _mean(self) -> float:
        return self._known_mean

    def _std(self) -> float:
        return self._known_std

    @lazy
    def _known_mean(self) -> float:
        return self._integrator().mean()

    @lazy
    def _known_std(self) -> float:
        return self._integrator().std(float(self.mean()))

    def _integrator(self) -> Moments:
        return Moments(self, lambda t: self._quantiles(t, Side.SIGNED), self._noise.absolute)


class Tabulated(Numeric):
    """A subclass supplies `_cdf` and `_sf`, and its `__init__` calls `_tabulate` or `_invert`.

    It adds Continuous as a base if it has a density. Tables do not pickle, so it also defines
    `__reduce__` by its constructor's arguments, which rebuild the same bits.
    """

    @property
    def _reach(self) -> float:
        """A step over which the density at an end can be measured."""
        low, high = self.ppf([0.05, 0.95])
        return float(high / 8 - low / 8)

    def _tabulate(
        self, quantiles: Function, support: tuple[float, float], exact: Kernel | None = None
    ) -> None:
        self._ends = support
        self._kernel = tabulate(quantiles, support, self._noise, exact)

    def _invert(
        self,
        cdf: Function,
        sf: Function | None,
        domain: tuple[float, float],
        support: tuple[float, float] | None = None,
    ) -> tuple[Profile, Profile]:
        """Tabulate the generalised inverse of a CDF, whose jumps become exact atoms.

        The functions are called on the finite part of `domain` only, and the support is found
        unless it is given. Returns the profiles that serve the lower and the upper tail.
        """
        with np.errstate(all="ignore"):
            lower = upper = Profile(UserFunction(cdf, "cdf"), *domain, is_sf=False)
            if sf is not None:
                upper = Profile(UserFunction(sf, "sf"), *domain, is_sf=True)
                _check_agreement(lower, upper)
            noise = Noise.covering(lower.noise(1), upper.noise(-1))
            if sf is None:
                noise = noise.at_least(0, 2.0**-51)
            for profile in (lower, upper):
                profile.allowed_fall = min(_LEAST_FALL + 100 * max(noise.absolute), MOST_NOISE)
                profile.check_order()
            support = support or (lower.end(1), upper.end(-1))

        def exact(side: int, tails: Array) -> Array:
            return (lower, upper)[side].quantiles(tails)

        def rough(side: int, tails: Array) -> Array:
            return _nodes((lower, upper)[side], tails, noise.relative, noise.absolute[side])

        self._noise = noise
        self._tabulate(partial(by_side, rough), support, Callback(partial(by_side, exact)))
        return lower, upper


def tabulate(
    quantiles: Function, support: tuple[float, float], noise: Noise, exact: Kernel | None = None
) -> Kernel:
    """Tabulate a function from 1-D arrays of signed tails to quantiles, good to `noise`.

    Where the table has no cell, as at the edge of an atom or a gap, it calls `exact`, or by
    default that function.
    """
    with np.errstate(all="ignore"):
        return BoundedTable(
            quantiles,
            exact or Callback(quantiles),
            *support,
            rtol=2.0**-52,
            atol=5e-324,
            tail_rtol=noise.relative,
            tail_atol=noise.absolute,
            least_tail=2.0**-54,
            max_cells=MAX_CELLS,
        )


def by_side(quantiles: Callable[[int, Array], Array], tails: Array) -> Array:
    x = np.empty(tails.size)
    for side in (0, 1):
        here = (tails < 0) == side
        x[here] = quantiles(side, tails[here])
    return x


def _nodes(profile: Profile, tails: Array, relative: float, absolute: float) -> Array:
    """Return quantiles to fit a table to, which need be no better than the CDF's noise."""
    size = abs(tails)
    slack = np.minimum(relative * size + min(absolute, 2.0**-49 + absolute / 16), size) / 4
    slack *= size < 0.5  # the median has a cell to itself, which no check can fail
    x = profile.quantiles(tails, slack)
    profile.learn_atoms(x)
    if absolute < _NOISE_TO_AVERAGE or profile.source.is_coarse:
        return x
    # Interpolation would triple the noise, so average it away.
    step = np.minimum(absolute, size / 1024) * (size < 0.5)
    shifts = np.r_[-8:0, 1:9]
    moves = [profile.quantiles(tails + k * step, slack) - x for k in shifts]
    return np.asarray(x + np.mean(moves, axis=0))


def _check_agreement(lower: Profile, upper: Profile) -> None:
    x = lower.quantiles(np.linspace(0.002, 0.998, 167), np.full(167, 1e-4))
    totals = lower(x) - upper(x)
    worst = np.argmax(abs(totals - 1))
    if abs(totals[worst] - 1) > MOST_NOISE:
        raise ValueError(f"cdf + sf must be 1, but is {totals[worst]} at x = {x[worst]}")
