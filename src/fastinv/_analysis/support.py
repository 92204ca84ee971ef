"""Whether a law ends where its function does. Rounding ends every tail somewhere."""

import numpy as np

from .doubles import Function, roundest

# From a tail in the second row to one in the first, the distance to a true end shrinks this much.
_DEPTHS = np.ldexp(1.0, [[-44, -46, -800], [-22, -36, -400]])
_CLOSING = np.array([0.05, 0.3, 0.05])
_BESIDE_ZERO = 1e-3  # an edge that is this much nearer to zero than the next quantile is zero
_ENDLESS = 1e300  # beyond this, it is the doubles that end


def support_end(
    quantiles: Function, edge: float, sign: int, bound: float, shortfall: float
) -> float:
    """Return the lower (sign 1) or the upper end, given the `edge` of the mass that was seen.

    A true end is one that the quantiles close in on. Otherwise the law only fades, and reaches
    the `bound` of its domain. The edge may fall short by as far as a tail of `shortfall` spans.
    """
    nearest = quantiles(np.array([sign * shortfall or 0.5]))[0]
    near, far = abs(quantiles(sign * _DEPTHS.ravel()) - edge).reshape(2, -1)
    beside_zero = shortfall and sign * edge < max(_BESIDE_ZERO * sign * nearest, 1 / _ENDLESS)
    if beside_zero and sign * bound <= 0 <= sign * edge:
        return 0.0
    if (near > _CLOSING * far).any() or abs(edge) > _ENDLESS:
        return bound
    if not shortfall:
        return edge
    beyond = float(np.nextafter(edge + (edge - nearest), -sign * np.inf))
    return bound if sign * (beyond - bound) <= 0 else roundest(edge, beyond)
