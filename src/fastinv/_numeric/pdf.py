"""A law from its density."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._analysis.callbacks import UserFunction, checked_domain
from .._analysis.density import Density
from .._analysis.differences import Noise
from .._analysis.integrated import Integral
from .._analysis.quadrature import Effort
from .._analysis.search import checked_points, scan
from .._distribution import Continuous
from .._driver.evaluate import quantiles
from .._kernels.engines.blocks import Side
from .._kernels.engines.pieces import CurvedPieces
from .._types import Array, Result, Values
from .rebuilt import Rebuilt, public
from .tabulated import Normalised, Tabulated


@public
def from_pdf(
    pdf: Callable[..., Any],
    domain: tuple[float, float] = (-np.inf, np.inf),
    *,
    points: Values = (),
    log: bool = False,
) -> "FromPdf":
    """Return the law whose density is proportional to `pdf`, or to its exponential if `log`.

    The whole domain is searched for mass, but a feature narrower than 1/256 of its distance from
    zero can hide: name it in `points`. `pdf` may be vectorised or take one float.
    """
    low, high = checked_domain(domain)
    hints = checked_points(points, (low, high))
    law = FromPdf(Density(UserFunction(pdf, "pdf"), (low, high), log=bool(log)), hints, Effort())
    law._call = partial(from_pdf, pdf, (low, high), points=hints, log=log)
    return law


class FromPdf(Rebuilt, Normalised, Tabulated, Continuous):
    def __init__(self, density: Density, points: Array, effort: Effort) -> None:
        with np.errstate(all="ignore"):
            integral = Integral(density, scan(density, points, dense=effort.dense), effort)
            exact = CurvedPieces(integral.steps, integral.edges, integral.polynomials)

            def invert(tails: Array) -> Result:
                return quantiles(exact, tails, Side.SIGNED)

            self._density, self._integral = density, integral
            self._total = density.unscaled(integral.total)
            self._tabulate(invert, integral.support(invert), exact)
            self._noise = Noise(absolute=integral.tail_noise)  # for moments; `invert` has none
            self._error_of_cdf = integral.error

    def _cdf(self, x: Array) -> Array:
        return self._integral.below(x)

    def _sf(self, x: Array) -> Array:
        return self._integral.above(x)

    def _pdf(self, x: Array) -> Array:
        return self._density.share(x, self._integral.total)

    def _logpdf(self, x: Array) -> Array:
        return self._density.log_share(x, self._integral.total)
