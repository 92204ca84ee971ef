"""A polynomial through a density's values on each panel: its integral, and how well it fits."""

from libc.math cimport fabs, sqrt

import numpy as np

cdef enum:
    NODES = 13

PANEL = np.dtype([
    ("low", "f8"),
    ("high", "f8"),
    ("mass", "f8"),
    ("error", "f8"),  # of the mass before any point in it
    ("roughness", "f8"),  # the size of the last two Chebyshev terms, relative to the density
    ("surprise", "f8"),  # width times the excess at a scanned point that the nodes did not predict
    ("least", "f8"),  # the least and the greatest value at a node
    ("most", "f8"),
    ("share", "f8", NODES + 1),  # the fraction of the mass before s in [-1, 1], in powers of s
])

cdef struct Panel:
    double low, high, mass, error, roughness, surprise, least, most
    double share[NODES + 1]

# Bernoulli's numbers over their factorials, which turn an integral into a sum (Euler-Maclaurin).
cdef double[8] BERNOULLI
BERNOULLI[:] = [1, -1.0 / 2, 1.0 / 12, 0, -1.0 / 720, 0, 1.0 / 30240, 0]


cdef inline double value_at(const double* c, int terms, double s) noexcept:
    cdef double value = 0
    cdef int k
    for k in range(terms - 1, -1, -1):
        value = value * s + c[k]
    return value


cdef inline double position(const Panel* panel, double x) noexcept:
    return ((x - panel.low) - (panel.high - x)) / (panel.high - panel.low)


cdef void interpolate(const Panel* panel, const double* x, const double* y, double* c) noexcept:
    # Through the nodes as they were rounded, which matters where doubles are sparse.
    cdef double[NODES] s
    cdef int order, k
    for k in range(NODES):
        s[k], c[k] = position(panel, x[k]), y[k] / panel.most
    for order in range(1, NODES):
        for k in range(NODES - 1, order - 1, -1):
            c[k] = (c[k] - c[k - 1]) / (s[k] - s[k - order])
    for order in range(NODES - 2, -1, -1):
        for k in range(order, NODES - 1):
            c[k] -= s[order] * c[k + 1]


cdef void integrate(Panel* panel, const double* c, double step) noexcept:
    """Set the mass and its shares. Unless `step` is 0, add up values that far apart in s."""
    cdef double* share = panel.share
    cdef double term
    cdef int k, order
    for k in range(NODES + 1):
        share[k] = 0
    for k in range(NODES):
        term = c[k] / (k + 1)
        for order in range(min(k + 1, 8) if step else 1):
            share[k + 1 - order] += BERNOULLI[order] * term
            term *= step * (k + 1 - order)
    share[0] = -value_at(share, NODES + 1, -1)
    cdef double area = value_at(share, NODES + 1, 1)
    for k in range(NODES + 1):
        share[k] /= area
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
    panel.roughness = 1


cdef double worst_miss(
    const Panel* panel, const double* c, const double* x, const double* y, Py_ssize_t count
) noexcept:
    # Four points at a time, so that their chains of multiplications overlap.
    cdef double[4] s, value
    cdef double worst = 0
    cdef Py_ssize_t start
    cdef int j, k
    for start from 0 <= start < count by 4:
        for j in range(4):
            s[j], value[j] = position(panel, x[min(start + j, count - 1)]), 0
        for k in range(NODES - 1, -1, -1):
            for j in range(4):
                value[j] = value[j] * s[j] + c[k]
        for j in range(4):
            worst = max(worst, fabs(value[j] * panel.most - y[min(start + j, count - 1)]))
    return worst


def fit(
    const double[:, ::1] x, const double[:, ::1] y, const double[::1] scan_x,
    const double[::1] scan_y, double quantum, bint lattice,
):
    """Return a PANEL for each row of nodes x, with finite values y >= 0 in units of `quantum`.

    Each is compared with the scanned points inside it. On a `lattice` its mass is the sum over
    the integers from `low` up to but not including `high`.
    """
    result = np.zeros(x.shape[0], PANEL)
    cdef unsigned char[::1] memory = result.view(np.uint8)
    cdef Py_ssize_t[::1] first = np.searchsorted(scan_x, x[:, 0], "right")
    cdef Py_ssize_t[::1] stop = np.searchsorted(scan_x, x[:, NODES - 1])
    cdef double[NODES] c
    cdef double width, miss
    cdef Panel* panel
    cdef Py_ssize_t i
    cdef int k
    cdef bint distinct
    for i in range(x.shape[0]):
        panel = <Panel*>&memory[0] + i
        panel.low, panel.high = x[i, 0], x[i, NODES - 1]
        panel.least = panel.most = y[i, 0]
        width, distinct = panel.high - panel.low, True
        for k in range(1, NODES):
            panel.least, panel.most = min(panel.least, y[i, k]), max(panel.most, y[i, k])
            distinct &= x[i, k] > x[i, k - 1]
        panel.roughness = 1
        if distinct and panel.most > 0:
            interpolate(panel, &x[i, 0], &y[i, 0], c)
            panel.roughness = fabs(c[NODES - 1]) / 2048 + fabs(c[NODES - 2]) / 1024
        if panel.roughness < 1e-4:
            integrate(panel, c, 2 / width if lattice else 0)
            # The terms that were left out are smaller still, the more so the faster they fall.
            panel.error = max(panel.roughness * panel.most - 4 * quantum, 0) * width
            panel.error *= sqrt(sqrt(sqrt(panel.roughness)))
        else:
            spread_evenly(panel, &x[i, 0], &y[i, 0], lattice)
            for k in range(NODES):
                c[k] = 0
        if first[i] < stop[i]:
            miss = worst_miss(panel, c, &scan_x[first[i]], &scan_y[first[i]], stop[i] - first[i])
            if miss > (16 * panel.roughness + 1e-12) * panel.most + 64 * quantum * (panel.most > 0):
                panel.surprise = miss * width
    return result
