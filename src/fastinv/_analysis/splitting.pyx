"""Which panels to split, and where. In NumPy this would cost more than a cheap density does.

Points are *readable* if they are whole, on a lattice, and otherwise if they are not subnormal.
"""

cimport numpy as cnp
from libc.float cimport DBL_MIN
from libc.math cimport M_PI, copysign, cos, fabs, rint
from libc.stdint cimport INT64_MIN, int64_t
from libc.string cimport memcpy

from .._kernels.engines.panels cimport NODES, Panel
from .._kernels.vector.intrinsics cimport as_double, as_int64

import numpy as np

cnp.import_array()

cdef enum:
    PARTS = 4

cdef double MOST_OF_TAIL = 32  # rounding within a heavier panel would swamp the tail beyond it
cdef double DRAWN_TAIL = 1e-18  # smaller tails are hardly ever drawn, and may be worse
cdef double FAR_SLACK = 500  # by this factor
cdef double LEAST_BY_A_GAP = 1e-30  # the mass that may spill over the edge of a gap
cdef double MOST_NOISE = 1e-6  # a larger misfit is never taken for noise
cdef double SAME_SIZE = 16  # numbers within this factor of each other

cdef double[NODES] CHEBYSHEV
CHEBYSHEV[:] = [(1 - cos(M_PI * node / (NODES - 1))) / 2 for node in range(NODES)]


cdef inline int64_t flipped(int64_t bits) noexcept:
    # Turns a double's bits into its place among all doubles, and back.
    return INT64_MIN - bits if bits < 0 else bits


cdef inline double readable(double x, double low, double high, bint lattice) noexcept:
    if lattice:
        x = rint(x)
    elif 0 < fabs(x) < DBL_MIN:
        x = copysign(DBL_MIN, x)
    return min(max(x, low), high)


cdef double cut(double low, double high, int k, int parts, bint evenly, bint lattice) noexcept:
    """Cut into parts of equal width, or else of equally many doubles. Zero is not inside."""
    if evenly or (lattice and (low == 0 or high == 0)):  # no tiny integers crowd in beside zero
        return readable(low + (high - low) / parts * k, low, high, lattice)
    cdef int64_t first = flipped(as_int64(low)), count = flipped(as_int64(high)) - first
    cdef int64_t place = first + count // parts * k + count % parts * k // parts
    return readable(as_double(flipped(place)), low, high, lattice)


cdef bint is_indivisible(double low, double high, bint lattice) noexcept:
    if high - low <= 1 if lattice else max(fabs(low), fabs(high)) <= DBL_MIN:
        return True
    return flipped(as_int64(high)) <= flipped(as_int64(low)) + 1


cdef void place_nodes(double low, double high, bint lattice, double* x) noexcept:
    cdef int k
    for k in range(NODES - 1):
        x[k] = readable(low + (high - low) * CHEBYSHEV[k], low, high, lattice)
    x[NODES - 1] = high


cdef inline void* items(cnp.ndarray array) except NULL:
    if not cnp.PyArray_ISCARRAY_RO(array):
        raise TypeError("expected a contiguous array")
    return cnp.PyArray_DATA(array)


def cuts(const double[:] low, const double[:] high, int parts, bint lattice):
    """Return rows of sorted, readable points within intervals, of which some may coincide."""
    cdef double[:, ::1] x = np.empty((low.shape[0], parts - 1))
    cdef Py_ssize_t i
    cdef int k
    for i in range(low.shape[0]):
        for k in range(1, parts):
            x[i, k - 1] = cut(low[i], high[i], k, parts, False, lattice)
    return x.base


def nodes(const double[:] low, const double[:] high, bint lattice):
    """Return a row of readable Chebyshev points for each interval. They include its ends."""
    x = np.empty((low.shape[0], NODES))
    cdef Py_ssize_t i
    for i in range(low.shape[0]):
        place_nodes(low[i], high[i], lattice, <double*>items(x) + i * NODES)
    return x


def are_indivisible(const double[:] low, const double[:] high, bint lattice):
    """Return which intervals have no readable point inside."""
    result = np.empty(low.shape[0], np.bool_)
    cdef char* flags = <char*>items(result)
    cdef Py_ssize_t i
    for i in range(low.shape[0]):
        flags[i] = is_indivisible(low[i], high[i], lattice)
    return result


def urgencies(panels, double least, double tolerance, bint lattice):
    """Return the share of the mass in doubt for each panel that should be split, and else 0.

    A panel's error may be `tolerance` times the tail beyond it, plus `least` of the total.
    """
    cdef const Panel* first = <Panel*>items(panels)
    cdef const Panel* panel
    cdef Py_ssize_t count = len(panels), i
    result = np.empty(count)
    cdef double* out = <double*>items(result)
    cdef double total = 0, before = 0, beyond, error, bound, allowed
    cdef bint splits
    for i in range(count - 1, -1, -1):
        out[i] = total
        total += first[i].mass
    total = max(total, DBL_MIN)
    for i in range(count):
        panel, beyond = first + i, min(before, out[i]) / total
        before += panel.mass
        error = panel.error / total
        bound = max(panel.most * (panel.high - panel.low), panel.missed) / total
        allowed = tolerance * beyond * (1 if beyond > DRAWN_TAIL else FAR_SLACK) + least
        splits = (
            (error > allowed and not panel.is_noisy)
            or panel.mass / total > MOST_OF_TAIL * beyond
            or (panel.least == 0 and bound > LEAST_BY_A_GAP)
            or panel.missed > 0
            or (lattice and panel.misfit == 1)
        )
        out[i] = 0
        if splits and bound > least and not is_indivisible(panel.low, panel.high, lattice):
            out[i] = max(error + panel.missed / total, DBL_MIN)
    return result


def nodes_of_parts(panels, const Py_ssize_t[::1] chosen, bint lattice):
    """Return a row of nodes for each part of the chosen panels."""
    x = np.empty((PARTS * chosen.shape[0], NODES))
    cdef double* rows = <double*>items(x)
    cdef const Panel* panel
    cdef Py_ssize_t count = 0, i
    cdef double start, stop
    cdef bint is_smooth
    cdef int k
    for i in range(chosen.shape[0]):
        panel = <Panel*>items(panels) + chosen[i]
        # Only a panel that has something to find at a smaller scale needs cuts that seek it.
        is_smooth = panel.misfit < 1 and not panel.missed and panel.most < SAME_SIZE * panel.least
        start = panel.low
        for k in range(1, PARTS + 1):
            stop = panel.high
            if k < PARTS:
                stop = cut(panel.low, panel.high, k, PARTS, is_smooth, lattice)
            if start < stop:
                place_nodes(start, stop, lattice, rows + count * NODES)
                count, start = count + 1, stop
    return x[:count]


def with_parts(panels, const Py_ssize_t[::1] chosen, parts):
    """Return the panels with the chosen ones, which are in order, replaced by their parts."""
    result = np.empty(len(panels) - chosen.shape[0] + len(parts), panels.dtype)
    cdef const Panel* old = <Panel*>items(panels)
    cdef const Panel* part = <Panel*>items(parts)
    cdef Panel* out = <Panel*>items(result)
    cdef Py_ssize_t done = 0, i, count
    for i in range(chosen.shape[0]):
        memcpy(out, old + done, (chosen[i] - done) * sizeof(Panel))
        out, done, count = out + chosen[i] - done, chosen[i] + 1, 1
        while part[count - 1].high < old[chosen[i]].high:
            count += 1
        memcpy(out, part, count * sizeof(Panel))
        mark_noise(out, count, old[chosen[i]].misfit)
        out, part = out + count, part + count
    memcpy(out, old + done, (len(panels) - done) * sizeof(Panel))
    return result


cdef void mark_noise(Panel* parts, Py_ssize_t count, double before) noexcept:
    """Splitting mends a kink in all parts but one, and anything smooth in all. Noise it leaves."""
    cdef Py_ssize_t stuck = 0, i
    for i in range(count):
        parts[i].is_noisy = (
            before / SAME_SIZE < parts[i].misfit < min(SAME_SIZE * before, MOST_NOISE)
            and parts[i].most < SAME_SIZE * parts[i].least  # a power of x fits alike at any scale
        )
        stuck += parts[i].is_noisy != 0
    for i in range(count):
        parts[i].is_noisy *= stuck >= PARTS - 1


def merged(x, y, const double[::1] new_x, const double[::1] new_y):
    """Return sorted points and their values, with those of the sorted new points that are new."""
    cdef const Py_ssize_t[::1] places = np.searchsorted(x, new_x)
    cdef const double* old_x = <double*>items(x)
    cdef const double* old_y = <double*>items(y)
    cdef Py_ssize_t size = len(x), done = 0, count = 0, i, stop
    all_x, all_y = np.empty(size + new_x.shape[0]), np.empty(size + new_x.shape[0])
    cdef double* out_x = <double*>items(all_x)
    cdef double* out_y = <double*>items(all_y)
    for i in range(new_x.shape[0] + 1):
        stop = places[i] if i < new_x.shape[0] else size
        memcpy(out_x + count, old_x + done, (stop - done) * sizeof(double))
        memcpy(out_y + count, old_y + done, (stop - done) * sizeof(double))
        count, done = count + stop - done, stop
        if i < new_x.shape[0] and (stop == size or old_x[stop] != new_x[i]):
            out_x[count], out_y[count] = new_x[i], new_y[i]
            count += 1
    return all_x[:count], all_y[:count]
