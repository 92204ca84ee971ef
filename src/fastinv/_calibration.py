"""The probability integral transform, and a test of forecasts that rests on it."""

from dataclasses import dataclass, field
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from ._distribution import Distribution
from ._driver.conversion import as_reals
from ._driver.errors import require
from ._driver.public import Public
from ._generator import default_rng
from ._kernels.float_mode import in_default_mode
from ._types import Array, Result, Seed, Values


@in_default_mode
def pit(X: Distribution, observations: Values, rng: Seed = None) -> Result:
    """Return X.cdf(observations), which is uniform if the observations follow X.

    Parameters
    ----------
    X : Distribution
        The forecast. Array parameters give each observation a law of its own.
    observations : array_like
        What happened.
    rng : seed or Generator, optional
        At an atom the value is drawn from within the jump of the CDF, so that it is uniform for
        discrete and mixed laws too.

    Examples
    --------
    >>> print(fi.pit(fi.Uniform(0, 4), [1, 3]))
    [0.25 0.75]
    """
    if not isinstance(X, Distribution):
        raise TypeError(f"X must be a fastinv distribution, but is {X!r}; see fastinv.from_scipy")
    observations = as_reals(observations, "observations")
    at = X.cdf(observations)
    if not X._has_atoms:
        return at
    before = X.cdf(X._left_of(observations))
    generator = default_rng(rng)
    if isinstance(rng, Integral):  # the same seed may well have drawn the observations
        (generator,) = generator.spawn(1)
    return before + generator.random(np.shape(at)) * (at - before)


@dataclass(frozen=True, eq=False)
class Calibration(metaclass=Public):
    """A Kolmogorov-Smirnov test that the PIT `values` are uniform, and their histogram.

    Attributes
    ----------
    statistic, pvalue : float
        The largest gap between their empirical CDF and the uniform one, and its p-value.
    counts, edges : ndarray
        Their histogram on [0, 1].
    values : ndarray
        The values themselves, in the shape of the observations.

    Examples
    --------
    >>> X = fi.Gamma(2.5)
    >>> print(fi.calibration(X, X.sample(1000, rng=0)).counts.sum())
    1000
    """

    statistic: float
    pvalue: float
    counts: NDArray[np.intp]
    edges: Array = field(repr=False)
    values: Array = field(repr=False)


@in_default_mode
def calibration(
    X: Distribution, observations: Values, rng: Seed = None, *, bins: int = 10
) -> Calibration:
    """Test whether independent observations follow X, by the uniformity of their `pit`.

    Parameters
    ----------
    X, observations, rng
        As for `pit`.
    bins : int
        The number of bins of the histogram.

    Examples
    --------
    >>> x = fi.Normal(0, 2).sample(1000, rng=0)
    >>> fi.calibration(fi.Normal(0, 1), x).pvalue < 1e-6
    True
    """
    from scipy.stats import ks_1samp, uniform

    if not isinstance(bins, Integral) or bins < 1:
        raise ValueError(f"bins must be a whole number >= 1, but is {bins!r}")
    x = as_reals(observations, "observations")
    if x.size == 0:
        raise ValueError("observations must not be empty")
    require(x == x, x, "observations", "numbers")
    shape = getattr(X, "shape", ())
    if np.broadcast_shapes(x.shape, shape) != x.shape:
        raise ValueError(f"parameters of shape {shape} do not fit observations of shape {x.shape}")
    values = np.asarray(pit(X, observations, rng))
    test = ks_1samp(values.ravel(), uniform.cdf)
    counts, edges = np.histogram(values, bins, (0, 1))
    return Calibration(float(test.statistic), float(test.pvalue), counts, edges, values)
