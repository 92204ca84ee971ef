"""A law, given that its value lies in an interval."""

import math
from functools import partial
from typing import Any

import numpy as np

from .._analysis.differences import MOST_NOISE
from .._distribution import Distribution
from .._driver.errors import at_index, require
from .._families.base import Family
from .._families.location_scale import Normal
from .._families.special import TruncatedNormal
from .._kernels.combinators import truncated
from .._kernels.combinators.composed import Composed
from .._numeric import from_pdf, from_pmf
from .._types import Array, Values
from .derived import Derived, as_real, compiled, constant

LEAST_MASS = 1e-250  # below this, the law's own CDF is of no use
_LITTLE_MASS = 1e-8  # with less kept, tails of 1e-290 lie where those of the law underflow


class Truncated(Derived):
    """Its call is that of `truncate` on a law that is not itself truncated."""


def truncate(law: Distribution, low: Values | None, high: Values | None) -> Distribution:
    low, high = checked_bounds(low, high)
    if isinstance(law, Truncated):  # nesting would multiply the work
        law, first, last = law._call[1]
        low, high = (
            constant(np.maximum(low, first), "low"),
            constant(np.minimum(high, last), "high"),
        )
    if type(law) is Normal and np.all((low < high) & (law._values[1] > 0)):
        return TruncatedNormal(low, high, *law._values)
    part = compiled(law)
    result = truncated.Truncated(part, as_real(low), as_real(high))
    if 0 in result.shape:
        return Truncated(result, ("truncate", (law, low, high)))
    least = result.kept if isinstance(result.kept, float) else result.kept.min()
    if part.calls_python and least > 0:
        _refuse_noise(law, result)
    if least < LEAST_MASS:
        return _far_out(law, *result.inner_ends, result.kept + np.zeros(result.shape))
    is_plain = isinstance(law, Family) or not (part.has_gaps or part.has_atoms)
    if least < _LITTLE_MASS and is_plain and not result.shape:
        result.follow_tails(partial(_deep_tails, law, *result.inner_ends))
    return Truncated(result, ("truncate", (law, low, high)))


def checked_bounds(low: Values | None, high: Values | None) -> tuple[Any, Any]:
    first = -math.inf if low is None else constant(low, "low")
    last = math.inf if high is None else constant(high, "high")
    require(first < math.inf, first, "low", "below inf")
    require(last > -math.inf, last, "high", "above -inf")
    if (ordered := first <= last) is not True:
        require(ordered, first, "low", "at most high" + (f" = {last}" * (not np.ndim(last))))
    return first, last


def _refuse_noise(law: Distribution, result: truncated.Truncated) -> None:
    if max(result.tail_noise) > MOST_NOISE:
        raise ValueError(
            f"{law!r} has probability {np.min(result.kept):.1e} from low to high, which is lost in "
            "the rounding of its CDF; pass an accurate sf, or build it on that domain with from_pdf"
        )


def _deep_tails(law: Distribution, low: Any, high: Any) -> Composed | None:
    try:
        return compiled(_far_out(law, low, high, np.zeros(())))
    except ValueError:  # its mass lies beyond what doubles resolve
        return None


def _far_out(law: Any, start: Any, stop: Any, kept: Array) -> Distribution:
    """Build the law anew from logarithms of the density or the masses, which do not underflow."""
    problem = f"{law!r} has probability {{}} from low to high{at_index(kept >= LEAST_MASS)}"
    if kept.shape or (law._has_atoms and not law._is_integer):
        raise ValueError(
            problem.replace("{}", f"below {LEAST_MASS}") + "; only a continuous or integer law "
            "with scalar parameters can be truncated that far out"
        )
    if law._is_integer:
        if start <= stop and law.logpmf([start, stop]).max() > -np.inf:
            return from_pmf(law.logpmf, (start, stop), log=True)
    elif start < stop and law.logpdf([start, stop]).max() > -np.inf:
        return from_pdf(law.logpdf, (start, stop), log=True)
    is_empty = start > stop or (start == stop and not law._is_integer)
    raise ValueError(problem.replace("{}", "0" if is_empty else f"below {LEAST_MASS}"))


def _scaled_pmf(law: Any, log_scale: float, k: Array) -> Array:
    """Pickles of 0.1.0 name this."""
    return np.asarray(np.exp(law.logpmf(k) - log_scale))
