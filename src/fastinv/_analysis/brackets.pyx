"""Many root searches at once, with one call of the function for each round."""

from libc.math cimport INFINITY, NAN, nextafter
from libc.string cimport memcpy

from .._kernels.engines.inverter cimport (
    GUESS, HIGH, HIGH_RESIDUAL, LOW, LOW_RESIDUAL, R0, R1, RESIDUAL, ROOT, SLACK, TARGET, TRIAL, X0,
    Row, Searches, begin_searches, close_searches, narrow, open_searches, propose, retire, row_of,
    skip_ends,
)
from .._kernels.vector.kernel cimport pad

import numpy as np

# Between adjacent doubles, a rise of up to so many times the slope beside them is no jump.
cdef double MOST_STEEPENING = 4


class NotMonotone(ValueError):
    """The function is NaN at `x`, or out of order with its neighbours."""

    def __init__(self, x, value):
        super().__init__(x, value)
        self.x, self.value = x, value

    def __str__(self):
        return f"the function must not fall or be NaN, but is {self.value} at x = {self.x}"


cdef inline double* at(Searches* s, Row row, Py_ssize_t i) noexcept:
    return row_of(s, row) + i


cdef void take_nearer_double(Searches* s, Py_ssize_t i) noexcept:
    """Choose between two neighbouring doubles. Only a slope, not a jump, allows the lower."""
    cdef double low = at(s, LOW, i)[0], high = at(s, HIGH, i)[0], slope = 0, x, residual
    cdef double below = -at(s, LOW_RESIDUAL, i)[0], above = at(s, HIGH_RESIDUAL, i)[0]
    cdef int k
    if at(s, ROOT, i)[0] != high or nextafter(low, INFINITY) < high or above <= below:
        return
    for k in range(1, 3):
        x, residual = at(s, <Row>(X0 + k), i)[0], at(s, <Row>(R0 + k), i)[0]
        if x < low:
            slope = max(slope, (residual + below) / (x - low))
        elif x > high:
            slope = max(slope, (residual - above) / (x - high))
    if below + above <= MOST_STEEPENING * slope * (high - low):
        at(s, ROOT, i)[0] = low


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
    cdef Py_ssize_t count = targets.shape[0], last = grid.shape[0] - 1, i, k, known
    cdef double[::1] roots = np.empty(count + 1)
    cdef Py_ssize_t[::1] above = np.searchsorted(levels, targets)
    cdef Searches s
    cdef int back
    open_searches(&s, count, &roots[0])
    try:
        for i in range(count):
            k = above[i]
            at(&s, TARGET, i)[0], at(&s, SLACK, i)[0] = targets[i], slack[i]
            at(&s, GUESS, i)[0] = NAN
            at(&s, HIGH, i)[0] = grid[min(k, last)]
            at(&s, LOW, i)[0] = grid[k - 1] if 0 < k <= last else grid[min(k, last)]
        s.is_costly, s.near = True, INFINITY
        begin_searches(&s)
        for i in range(count):  # the grid gives the first three points
            k = max(1, min(above[i], last))
            for back in range(3 if last else 0):
                known = k - back if back < 2 else k + 1 if k < last else max(k - 2, 0)
                at(&s, <Row>(X0 + back), i)[0] = grid[known]
                at(&s, <Row>(R0 + back), i)[0] = levels[known] - targets[i]
            at(&s, HIGH_RESIDUAL, i)[0] = at(&s, R0, i)[0]
            at(&s, LOW_RESIDUAL, i)[0] = at(&s, R1, i)[0]
        skip_ends(&s)
        while s.n:
            take_round(&s, function, noise)
    finally:
        close_searches(&s)
    return np.asarray(roots)[:count]


cdef int take_round(Searches* s, function, double noise) except -1:
    cdef double[::1] points = np.empty(s.n)
    cdef double residual, low, high
    cdef Py_ssize_t i
    propose(s)
    memcpy(&points[0], row_of(s, TRIAL), s.n * sizeof(double))
    found = function(np.array(points))
    cdef const double[::1] values = np.ascontiguousarray(found, np.float64).reshape(s.n)
    for i in range(s.n):
        residual = 0 if values[i] == at(s, TARGET, i)[0] else values[i] - at(s, TARGET, i)[0]
        low, high = at(s, LOW_RESIDUAL, i)[0], at(s, HIGH_RESIDUAL, i)[0]
        if noise < INFINITY and not low - noise <= residual <= high + noise:
            if residual == residual or high - low > noise:
                raise NotMonotone(points[i], values[i])
        at(s, RESIDUAL, i)[0] = residual if residual == residual else low
    pad(row_of(s, RESIDUAL), s.n)
    narrow(s)
    for i in range(s.n):
        if at(s, SLACK, i)[0]:
            take_nearer_double(s, i)
    retire(s)
    return 0
