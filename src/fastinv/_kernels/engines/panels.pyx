"""A polynomial through a density's values on each panel: its integral, and how well it fits."""

cimport numpy as cnp
from libc.math cimport M_E, fabs, sqrt
from libc.stdint cimport uint64_t

from ..special.elementary cimport absolute
from ..vector.simd cimport (
    WIDTH, gather, lane, load, load_bits, maximum, mul_add, splat, store, vd, vu,
)

import numpy as np

cnp.import_array()

PANEL = np.dtype([
    ("low", "f8"),
    ("high", "f8"),
    ("mass", "f8"),
    ("error", "f8"),  # of the mass before any point in it
    ("misfit", "f8"),  # the last two Chebyshev terms, relative to the density; 1: no fit
    ("missed", "f8"),  # width times the excess at a scanned point that the nodes did not predict
    ("is_noisy", "f8"),  # 1 if splitting its parent did not lower the misfit
    ("least", "f8"),  # the least and the greatest value at a node
    ("most", "f8"),
    ("share", "f8", NODES + 1),  # the fraction of the mass before s in [-1, 1], in powers of s
])

cdef double MOST_MISFIT = 1e-4  # a worse polynomial might not even be positive
# A scanned value is missed if it is off by this many misfits, and by more than rounding.
cdef double MISFITS_TO_MISS = 16, ROUNDING = 1e-12

# Bernoulli's numbers over their factorials, which turn an integral into a sum (Euler-Maclaurin).
cdef double[8] BERNOULLI
BERNOULLI[:] = [1, -1.0 / 2, 1.0 / 12, 0, -1.0 / 720, 0, 1.0 / 30240, 0]


cdef inline double value_at(const double* c, int terms, double s) noexcept:
    cdef double value = 0
    cdef int k
    for k in range(terms - 1, -1, -1):
        value = value * s + c[k]
    return value


cdef inline const double* doubles(cnp.ndarray array) except NULL:
    if array.dtype != np.float64 or not cnp.PyArray_ISCARRAY_RO(array):
        raise TypeError("expected a contiguous float64 array")
    return <const double*>cnp.PyArray_DATA(array)


cdef inline vu lanes_from(Py_ssize_t first, Py_ssize_t count, Py_ssize_t stride) noexcept:
    # The offsets of WIDTH consecutive items, with the last repeated past the end.
    cdef uint64_t[8] offsets
    cdef int j
    for j in range(WIDTH):
        offsets[j] = min(first + j, count - 1) * stride
    return load_bits(offsets)


cdef void interpolate(const double* x, const double* y, vu rows, double* coefficients) noexcept:
    """Fit y over its greatest value, on WIDTH panels. Lane j's term k goes to k * WIDTH + j."""
    # Through the nodes as they were rounded, which matters where doubles are sparse.
    cdef vd[NODES] s, c
    cdef vd low = gather(x, rows), high = gather(x + NODES - 1, rows), most = splat(0), node
    cdef int order, k
    for k in range(NODES):
        node, c[k] = gather(x + k, rows), gather(y + k, rows)
        s[k], most = ((node - low) - (high - node)) / (high - low), maximum(most, c[k])
    for k in range(NODES):
        c[k] = c[k] / most
    for order in range(1, NODES):
        for k in range(NODES - 1, order - 1, -1):
            c[k] = (c[k] - c[k - 1]) / (s[k] - s[k - order])
    for order in range(NODES - 2, -1, -1):
        for k in range(order, NODES - 1):
            c[k] = c[k] - s[order] * c[k + 1]
    for k in range(NODES):
        store(coefficients + k * WIDTH, c[k])


cdef void integrate(Panel* panel, const double* c, double step) noexcept:
    """Set the mass and its shares. Unless `step` is 0, add up values that far apart in s."""
    cdef double* share = panel.share
    cdef double term
    cdef int k, order
    for k in range(NODES):
        term = share[k + 1] = c[k] / (k + 1)
        for order in range(1, min(k + 1, 8) if step else 1):
            term *= step * (k + 2 - order)
            share[k + 1 - order] += BERNOULLI[order] * term
    share[0] -= value_at(share, NODES + 1, -1)
    cdef double area = value_at(share, NODES + 1, 1)
    term = 1 / area
    for k in range(NODES + 1):
        share[k] *= term
    panel.mass = panel.most * (panel.high - panel.low) * (area / 2)


cdef void spread_evenly(Panel* panel, const double* x, const double* y, bint lattice) noexcept:
    cdef int k
    panel.mass = 0
    for k in range(NODES - 1):
        if lattice:
            panel.mass += y[k] * (x[k + 1] - x[k])
        elif y[k] and y[k + 1]:  # so a gap gets no mass
            panel.mass += (y[k] / 2 + y[k + 1] / 2) * (x[k + 1] - x[k])
    for k in range(NODES + 1):
        panel.share[k] = 0.5 * (k < 2)
    panel.error = (panel.most - panel.least) * (panel.high - panel.low)
    panel.misfit = 1


cdef double worst_miss(
    const Panel* panel, const double* c, const double* x, const double* y, Py_ssize_t count
) noexcept:
    cdef double half = (panel.high - panel.low) / 2, worst = 0
    cdef vd misses = splat(0), points, values, s, fitted
    cdef Py_ssize_t i
    cdef int k
    for i from 0 <= i < count by WIDTH:
        if i + WIDTH <= count:
            points, values = load(x + i), load(y + i)
        else:
            points, values = gather(x, lanes_from(i, count, 1)), gather(y, lanes_from(i, count, 1))
        s, fitted = (points - panel.low) / splat(half) - 1.0, splat(0)
        for k in range(NODES - 1, -1, -1):
            fitted = mul_add(fitted, s, splat(c[k]))
        misses = maximum(misses, absolute(fitted * panel.most - values))
    for k in range(WIDTH):
        worst = max(worst, lane(misses, k))
    return worst


cdef void assess(
    Panel* panel, const double* x, const double* y, double* c, double least_value, bint lattice
) noexcept:
    """Fill in a panel from its nodes and polynomial c, which is zeroed if it is no use."""
    cdef bint distinct = True
    cdef int k
    panel.low, panel.high, panel.least, panel.most = x[0], x[NODES - 1], y[0], y[0]
    for k in range(1, NODES):
        panel.least, panel.most = min(panel.least, y[k]), max(panel.most, y[k])
        distinct &= x[k] > x[k - 1]
    cdef double width = panel.high - panel.low
    panel.misfit = fabs(c[NODES - 1]) / 2048 + fabs(c[NODES - 2]) / 1024
    if distinct and panel.misfit < MOST_MISFIT:
        integrate(panel, c, 2 / width if lattice else 0)
        # The terms that were left out are smaller still, the more so the faster they fall.
        panel.error = max(panel.misfit * panel.most - 4 * least_value, 0) * width
        panel.error *= sqrt(sqrt(sqrt(panel.misfit)))
    else:
        spread_evenly(panel, x, y, lattice)
        for k in range(NODES):
            c[k] = 0


def fit(x, y, scan_x, scan_y, double least_value, bint lattice):
    """Return a PANEL for each row of nodes x, with finite values y >= 0 in steps of `least_value`.

    Each is compared with the scanned points inside it. On a `lattice` its mass is the sum over
    the integers from `low` up to but not including `high`.
    """
    cdef Py_ssize_t count = len(x), i, k, first, inside
    cdef cnp.ndarray result = np.zeros(count, PANEL)
    cdef cnp.ndarray bounds = np.searchsorted(scan_x, x[:, ::NODES - 1].ravel())
    cdef const Py_ssize_t* bound = <const Py_ssize_t*>cnp.PyArray_DATA(bounds)
    cdef const double* nodes = doubles(x)
    cdef const double* values = doubles(y)
    cdef const double* scanned_points = doubles(scan_x)
    cdef const double* scanned_values = doubles(scan_y)
    cdef double[NODES * 8] coefficients
    cdef double[NODES] c
    cdef double miss, allowed
    cdef Panel* panel
    for i in range(count):
        panel = <Panel*>cnp.PyArray_DATA(result) + i
        if i % WIDTH == 0:
            interpolate(nodes, values, lanes_from(i, count, NODES), coefficients)
        for k in range(NODES):
            c[k] = coefficients[k * WIDTH + i % WIDTH]
        assess(panel, nodes + i * NODES, values + i * NODES, c, least_value, lattice)
        first, inside = bound[2 * i], bound[2 * i + 1] - bound[2 * i]
        miss = worst_miss(panel, c, scanned_points + first, scanned_values + first, inside)
        allowed = (MISFITS_TO_MISS * panel.misfit + ROUNDING) * panel.most
        if miss > allowed + 64 * least_value * (panel.most > 0):
            panel.missed = miss * (panel.high - panel.low)
    return result


def tail_cuts(x, y, double least_tail):
    """Return the indices of scanned points at which either tail has grown by a factor of e."""
    cdef const double* points = doubles(x)
    cdef const double* values = doubles(y)
    cdef Py_ssize_t[2] at = [0, len(x) - 1]
    cdef double[2] mass = [0, 0], level = [least_tail, least_tail]
    cdef Py_ssize_t i, step, side
    cdef double total, goal
    cdef list cuts = []
    while at[0] < at[1]:  # the lighter tail moves on, so the two meet near the median
        side = mass[1] < mass[0]
        i, step, total, goal = at[side], 1 - 2 * side, mass[side], level[side]
        while i != at[1 - side] and total < goal:
            total += (values[i] + values[i + step]) * fabs(points[i + step] - points[i])
            i += step
        cuts.append(i)
        at[side], mass[side], level[side] = i, total, M_E * total
        if not total < 1e300:  # the next goal would overflow
            break
    return cuts
