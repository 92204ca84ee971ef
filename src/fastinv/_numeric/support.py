"""Whether a law ends where its function does. Rounding ends every tail somewhere."""

import numpy as np

from .doubles import Function, roundest


def support_end(quantiles: Function, edge: float, sign: int, bound: float, doubt: float) -> float:
    """Return the lower (sign 1) or the upper end, given the `edge` of the mass that was seen.

    A true end is one that the quantiles close in on. Otherwise the law only fades, and reaches
    the `bound` of its domain. The edge may fall short by as far as a tail of `doubt` spans.
    """
    nearest, near, far = quantiles(sign * np.array([doubt or 0.5, 2.0**-44, 2.0**-22]))
    if doubt and sign * bound <= 0 <= sign * edge < 1e-3 * sign * nearest:
        return 0.0
    if abs(near - edge) > 0.05 * abs(far - edge) or abs(edge) > 1e300:
        return bound
    if not doubt:
        return edge
    beyond = float(np.nextafter(edge + (edge - nearest), -sign * np.inf))
    return bound if sign * (beyond - bound) <= 0 else roundest(edge, beyond)
