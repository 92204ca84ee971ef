"""One part of a mixture may lie wholly where the formula fails, and leave no mass at the edge.

A Poisson term of mean 500 overflows at k = 115, long before it has any. Two signs give it away.
"""

import numpy as np
from numpy.typing import NDArray

from .._types import Array
from .density import Density
from .held_numbers import LARGEST_CHEAP_INT, held_counts, held_numbers

_FLANK = np.arange(-7, 3)  # steps from the edge at which the density is read; 0 is the edge
_STEP = 2.0**-9  # relative to the edge's distance from zero
_LEAST_POWER = 2  # a pole of finite mass rises more slowly than this power of x
_LEAST_WEIGHT = 1e-6
_SAME_WEIGHT = 1e-9  # relative; the error of a total is far less
_MOST_WEIGHTS = 16


def check_flanks(density: Density, edge: Array, undefined: Array) -> None:
    """Refuse a density that climbs steeply up to an `edge`, and is `undefined` from there on."""
    if not edge.size:
        return
    step = np.sign(undefined - edge) * np.maximum(abs(edge) * _STEP, density.lattice)
    x = density.snapped(edge[:, None] + step[:, None] * _FLANK)
    inside = ((density.low <= x) & (x <= min(density.high, density.domain[1]))).all(axis=1)
    if not inside.any():
        return
    raw = density.raw(x[inside])
    logs = raw[:, _FLANK <= 0] if density.log else np.log(raw[:, _FLANK <= 0])
    least_rise = _LEAST_POWER * np.log1p(abs(step / edge))[inside, None]
    climbs = (np.diff(logs) > least_rise).all(axis=1) & ~(raw[:, _FLANK > 0] < np.inf).any(axis=1)
    if climbs.any():
        density.refuse_undefined(float(undefined[inside][climbs.argmax()]))


@np.errstate(all="ignore")
def check_weights(density: Density, total: float) -> None:
    """Refuse a total that is only some of the weights, if the formula fails at a held number."""
    if not _LEAST_WEIGHT < total < np.inf or abs(total - 1) < _LEAST_WEIGHT:
        return
    function = density.source.function
    weights = held = abs(held_numbers(function))  # above 1, they are numbers of events
    if total < 1:  # they are shares, and a mean of n parts gives each 1 / n
        weights = np.where((held > 1) & (held % 1 == 0), 1 / held, held)
    few = weights[(weights > 0) & ((weights < 1) == (total < 1))][:_MOST_WEIGHTS]
    if not _is_share(np.append(few, np.add.outer(few, few)), total).any():
        return
    x = held[~_is_share(weights, total)]
    if density.lattice:
        x = np.append(x, held_counts(function) if total < 1 else [])
        x = x[x <= LARGEST_CHEAP_INT]
    x = np.unique(density.snapped(np.append(x, -x)))
    beside = density.snapped(x + np.maximum(abs(x) * _STEP, density.lattice))  # not a lone 0 / 0
    pairs = np.column_stack([x, beside])
    pairs = pairs[(density.low < x) & (x != 0) & (beside < min(density.high, density.domain[1]))]
    fails = ~(density.raw(pairs) < np.inf).any(axis=1)
    if fails.any():
        density.refuse_lost_part(float(max(pairs[fails, 0], key=abs)), total)


def _is_share(weights: Array, total: float) -> NDArray[np.bool_]:
    return np.minimum(abs(weights - total), abs(1 - weights - total)) < _SAME_WEIGHT * total
