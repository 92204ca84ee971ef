"""Many root searches at once, with one call of the function for each round."""

from libc.math cimport fabs, isfinite
from libc.stdint cimport INT64_MIN, int64_t, uint64_t

from .._kernels.vector.intrinsics cimport as_double, as_int64

import numpy as np

cdef enum:
    FREE_ROUNDS = 4  # in which interpolation may land anywhere inside the bracket

cdef struct Search:
    Py_ssize_t index
    double target, slack
    double low, high, low_level, high_level  # low_level < target <= high_level
    double x[3]  # the latest points, newest first
    double residual[3]


class NotMonotone(ValueError):
    """The function is NaN at `x`, or out of order with its neighbours."""

    def __init__(self, x, value):
        super().__init__(x, value)
        self.x, self.value = x, value

    def __str__(self):
        return f"the function must not fall or be NaN, but is {self.value} at x = {self.x}"


cdef inline int64_t ordinal(double x) noexcept:
    cdef int64_t bits = as_int64(x)
    return INT64_MIN - bits if bits < 0 else bits


cdef inline double from_ordinal(int64_t k) noexcept:
    return as_double(INT64_MIN - k if k < 0 else k)


cdef inline uint64_t doubles_inside(const Search* search) noexcept:
    return <uint64_t>ordinal(search.high) - <uint64_t>ordinal(search.low) - 1


cdef double estimate(Search* search) noexcept:
    """Inverse quadratic interpolation, or else the chord, within the bracket."""
    cdef const double* x = search.x
    cdef const double* r = search.residual
    cdef double near = (x[1] - x[0]) / (r[1] - r[0]), far = (x[2] - x[1]) / (r[2] - r[1])
    cdef double root = x[0] - r[0] * (near - (far - near) * (r[1] / (r[2] - r[0])))
    if search.low <= root <= search.high:
        return root
    cdef double share = (search.target - search.low_level) / (search.high_level - search.low_level)
    root = search.low + share * (search.high - search.low)
    return min(root, search.high) if isfinite(root) else search.high


cdef double next_point(Search* search, uint64_t margin) noexcept:
    """Stay `margin` doubles from both ends. As that grows, this turns into bisection."""
    margin = min(margin, (doubles_inside(search) + 1) >> 1)
    cdef int64_t first = ordinal(search.low) + margin, last = ordinal(search.high) - margin
    return from_ordinal(min(max(ordinal(estimate(search)), first), last))


cdef void record(Search* search, double x, double level) noexcept:
    if level >= search.target:
        search.high, search.high_level = x, level
    else:
        search.low, search.low_level = x, level if level == level else search.low_level
    search.x[2], search.residual[2] = search.x[1], search.residual[1]
    search.x[1], search.residual[1] = search.x[0], search.residual[0]
    search.x[0], search.residual[0] = x, level - search.target


cdef double closing_point(const Search* search) noexcept:
    """Choose between two neighbouring doubles. Only a slope, not a jump, allows the lower."""
    cdef double below = search.target - search.low_level, above = search.high_level - search.target
    cdef double slope = 0
    cdef int k
    if search.slack == 0 or above <= below:
        return search.high
    for k in range(1, 3):
        if search.x[k] < search.low:
            slope = max(slope, (search.residual[k] + below) / (search.x[k] - search.low))
        elif search.x[k] > search.high:
            slope = max(slope, (search.residual[k] - above) / (search.x[k] - search.high))
    return search.low if below + above <= 4 * slope * (search.high - search.low) else search.high


def solve(
    function, const double[::1] targets, const double[::1] grid, const double[::1] levels,
    const double[::1] slack, double noise,
):
    """Return for each target the least double x with function(x) >= target.

    `levels`, which must not fall, are the function's values on `grid`, whose ends bound the
    result. The function may fall by `noise`. It is called at most 90 times, and no search affects
    another. A search with `slack` ends on a value that misses its target by less than that, or
    on the nearest double where there is no jump.
    """
    cdef Py_ssize_t count = targets.shape[0], last = grid.shape[0] - 1, active = 0, i, k, third
    cdef double[::1] roots = np.empty(count), points
    cdef const double[::1] values
    cdef Py_ssize_t[::1] above = np.searchsorted(levels, targets)
    cdef unsigned char[::1] memory = np.empty((count + 1) * sizeof(Search), np.uint8)
    cdef Search* searches = <Search*>&memory[0]
    cdef Search* search
    for i in range(count):
        k = above[i]
        roots[i] = grid[min(k, last)]
        if 0 < k <= last:
            search = searches + active
            search.index, search.target, search.slack = i, targets[i], slack[i]
            third = k + 1 if k < last else max(k - 2, 0)
            search.x[0], search.residual[0] = grid[third], levels[third] - targets[i]
            record(search, grid[k - 1], levels[k - 1])
            record(search, grid[k], levels[k])
            active += doubles_inside(search) > 0

    cdef int rounds = 0
    while active:
        rounds += 1
        points = np.empty(active)
        for i in range(active):
            points[i] = next_point(searches + i, 1ULL << min(3 * max(rounds - FREE_ROUNDS, 0), 63))
        values = np.ascontiguousarray(function(np.array(points)), np.float64).reshape(active)
        count, active = active, 0
        for i in range(count):
            search = searches + i
            if not search.low_level - noise <= values[i] <= search.high_level + noise:
                if values[i] == values[i] or search.high_level - search.low_level > noise:
                    raise NotMonotone(points[i], values[i])
            record(search, points[i], values[i])
            if doubles_inside(search) == 0:
                roots[search.index] = closing_point(search)
            elif fabs(search.residual[0]) < search.slack:
                roots[search.index] = estimate(search)
            else:
                searches[active] = search[0]
                active += 1
    return np.asarray(roots)
