"""A Gaussian kernel density estimate."""

import math
from functools import partial

import numpy as np

from .._analysis.callbacks import UserFunction
from .._analysis.density import Density
from .._analysis.doubles import LARGEST
from .._analysis.progress import Progress
from .._analysis.quadrature import Effort
from .._analysis.search import Scan
from .._driver.conversion import as_floats, finite_vector
from .._driver.errors import require
from .._kernels.laws.gauss_sum import GaussSum
from .._types import Array, Values
from .measured import sample_weights
from .pdf import FromPdf
from .rebuilt import public

# The first panels, in bandwidths from the data: short where the mass is, and out to underflow.
_NEAR, _OUTER = np.arange(-9.0, 10), np.arange(10.0, 41)
_LEAST_DOUBLES = 1024  # in a bandwidth, for a bell to be smooth
_EVALUATIONS_A_PANEL = 1024  # of the budget: far more than a sum of bells can need
_FAR_LOG = -600.0  # a sum with a smaller log is near underflow, and is taken term by term
_MOST_TERMS = 2**20  # that are held at once


@public
def from_kde(
    data: Values, bandwidth: float | None = None, *, weights: Values | None = None
) -> "Kde":
    """Return the Gaussian kernel density estimate: the law of an observation plus normal noise.

    Parameters
    ----------
    data : array_like
        One dimension of observations.
    bandwidth : float, optional
        The standard deviation of the noise, in the units of the data. The default is Scott's
        rule, as in ``scipy.stats.gaussian_kde``.
    weights : array_like, optional
        One for each observation. They need not be normalised.

    Examples
    --------
    >>> X = fi.from_kde([0, 10], bandwidth=1)
    >>> round(float(X.ppf(0.75)), 9)
    10.0
    """
    x = finite_vector(data, "data")
    given = sample_weights(weights, x.size)
    shares = np.ones(x.size) if given is None else given / given.max()
    order = np.argsort(x, kind="stable") if given is not None else slice(None)
    centres, shares = np.sort(x), shares[order] / shares.sum()
    centres, shares = centres[shares > 0], shares[shares > 0]
    with Progress("from_kde"), np.errstate(all="ignore"):
        law = Kde(centres, shares, _checked_bandwidth(bandwidth, centres, shares))
    law._call = partial(from_kde, x, law.bandwidth, weights=given)
    return law


def _spread(centres: Array, shares: Array) -> float:
    """Return the standard deviation, with no square that overflows."""
    distances = centres - shares @ centres
    unit = float(abs(distances).max())
    return unit and unit * math.sqrt(shares @ (distances / unit) ** 2)


def _checked_bandwidth(bandwidth: float | None, centres: Array, shares: Array) -> float:
    if bandwidth is None:
        if centres[0] == centres[-1]:
            raise ValueError(f"data must vary, or have a bandwidth, but all are {centres[0]}")
        concentration = float(shares @ shares)  # 1 / n, or 1 / the effective number of points
        width = _spread(centres, shares) / np.sqrt(1 - concentration) * concentration**0.2
    else:
        given = as_floats(bandwidth, "bandwidth")
        if given.ndim:
            raise ValueError(f"bandwidth must be one number, but has shape {given.shape}")
        width = given[()]
    size = abs(centres[[0, -1]]).max()
    least, most = _LEAST_DOUBLES * np.spacing(size), (LARGEST - size) / (2 * _OUTER[-1])
    rule = f"from {least:.2g} to {most:.2g}, for data that reach {size}"
    require(least <= width <= most, width, "bandwidth", rule)
    return float(width)


class Kde(FromPdf):
    def __init__(self, centres: Array, shares: Array, bandwidth: float) -> None:
        self._centres, self._shares, self._bandwidth = centres, shares, bandwidth
        source = UserFunction(GaussSum(centres, shares, bandwidth), "the estimate")
        density = Density(source, (-np.inf, np.inf))
        # There is nothing to search for: all mass lies around the data.
        occupied = np.unique(np.rint(centres / bandwidth))
        steps = [occupied[:, None] + _NEAR, occupied[0] - _OUTER, occupied[-1] + _OUTER, [0]]
        x = np.unique(np.concatenate(steps, axis=None)) * bandwidth
        raw = density.raw(x)
        density.choose_scale(x, raw)
        effort = Effort(budget=Effort().budget + _EVALUATIONS_A_PANEL * x.size)
        super().__init__(density, Scan(x, density.scaled(raw), x), effort)
        self._total = 1.0

    @property
    def bandwidth(self) -> float:
        """The standard deviation of each bell."""
        return self._bandwidth

    def _support(self) -> tuple[float, float]:
        return -np.inf, np.inf

    def _mean(self) -> float:
        return float(self._shares @ self._centres)

    def _std(self) -> float:
        return math.hypot(_spread(self._centres, self._shares), self._bandwidth)

    def _logpdf(self, x: Array) -> Array:
        logs: Array = np.asarray(np.log(self._density.anywhere(x)))
        far = np.flatnonzero((logs < _FAR_LOG) & np.isfinite(x))
        for some in np.array_split(far, 1 + far.size * self._centres.size // _MOST_TERMS):
            distances = (x.flat[some][:, None] - self._centres) / self._bandwidth
            logs.flat[some] = np.logaddexp.reduce(np.log(self._shares) - distances**2 / 2, axis=1)
        return logs - math.log(self._bandwidth) - math.log(2 * math.pi) / 2
