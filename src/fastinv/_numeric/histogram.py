"""A law from a histogram, in the forms in which users hold one."""

import gc
from functools import partial
from typing import Any

import numpy as np

from .._driver.conversion import as_array
from .._types import Array, Values
from .measured import Piecewise, checked_positions, checked_weights
from .rebuilt import public

_EXACT = 1e-6  # a total this near to 1 is 1, also in float32
_ROUNDED = 0.02  # and one this near may be 1, from values that were printed with few digits


@public
def from_histogram(counts: Values, edges: Any, *, density: bool | None = None) -> Piecewise:
    """Return the law that spreads counts[i] evenly from edges[i] to edges[i + 1].

    Parameters
    ----------
    counts : array_like
        They need not be whole, and may be zero.
    edges : array_like or pandas.IntervalIndex
        One more than the counts, and increasing; or one interval for each count, in any order.
    density : bool, optional
        Whether `counts` holds the heights of the bars, and not their areas. It matters only for
        uneven bins. By default they are heights if the bars then have a total area of 1.

    Examples
    --------
    >>> float(fi.from_histogram([1, 3], [0, 1, 2]).cdf(1))
    0.25
    """
    values, corners = checked_weights(counts, "counts", 1), as_array(edges, "edges")
    if corners.dtype == object and corners.size and hasattr(corners.flat[0], "left"):
        values, corners = _from_intervals(values, corners)
    corners = checked_positions(corners, "edges", repeats=False)
    if corners.size != values.size + 1:
        raise ValueError(
            f"edges must have one item more than the {values.size} counts, but has {corners.size}"
        )
    widths = np.diff(corners)
    if density is None:
        density = _are_heights(values, widths, counts)
    law = Piecewise(corners, values / values.max() * widths if density else values, None)
    law._call = partial(from_histogram, values, corners, density=bool(density))
    return law


def _from_intervals(values: Array, intervals: Any) -> tuple[Array, Array]:
    """Return counts and edges in order, with an empty bin in each gap."""
    if intervals.shape != values.shape:
        raise ValueError(
            f"edges must have one interval for each of the {values.size} counts, "
            f"but has shape {intervals.shape}"
        )
    bins = as_array([(each.left, each.right) for each in intervals], "edges")
    order = np.argsort(bins[:, 0])
    corners = checked_positions(bins[order].ravel(), "edges", repeats=True)
    values = np.column_stack([values[order], np.zeros(values.size)]).ravel()[:-1]
    kept = (np.diff(corners) > 0) | (values > 0)
    return values[kept], corners[np.append(True, kept)]


def _are_heights(values: Array, widths: Array, given: Any) -> bool:
    with np.errstate(over="ignore"):
        area, total = values @ widths, values.sum()
    is_even = np.ptp(widths) <= _EXACT * widths.max()
    if is_even or abs(area - 1) > _ROUNDED or _is_being_loaded(given):
        return False
    may_be_counts = abs(total - 1) <= _EXACT or not np.any(values % 1)
    if may_be_counts != (abs(area - 1) <= _EXACT):
        return not may_be_counts
    raise ValueError(
        f"the bins are uneven, and the counts may be densities, as they integrate to {area:.4g}; "
        "pass density=True or density=False"
    )


def _is_being_loaded(counts: Any) -> bool:
    """Return whether this call comes from a pickle of 0.1.0, for which values were always counts.

    It stored partial(from_histogram, counts, edges). Only unpickling copies a plain dtype.
    """
    if not isinstance(counts, np.ndarray) or counts.dtype.isbuiltin:
        return False
    calls = (each for each in gc.get_referrers(from_histogram) if isinstance(each, partial))
    return any(call.args and call.args[0] is counts for call in calls)
