"""The solver's w for one pair of shapes, as polynomials in the normal quantile z.

A cell spans one unit of z and interpolates the values and slopes of one vector of solutions, so a
few cells serve nearly all draws. That is what keeps small calls with new parameters cheap. As in
the table engine, cells are fitted on first use, without a lock, and hold NaN until then.
"""

cimport cython
from libc.math cimport M_PI, M_SQRT1_2, NAN, cos, erfc, exp, fabs, sqrt
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from .beta_solver cimport solve, solve_missed
from .intrinsics cimport ACQUIRE, RELEASE, atomic_load, atomic_store, trailing_zeros
from .kernel cimport BLOCK, Block, Kernel
from .normal cimport normal_quantiles
from .rows cimport evaluate
from .simd cimport (
    WIDTH, any_of, is_nan, load, maximum, minimum, splat, store, store_bits, to_bits, vd, vmask, vu,
)

import numpy as np

cdef enum:
    NODES = 8
    TERMS = 2 * NODES
    REACH = 10  # cells are centred on the whole numbers up to here; the outermost stay empty
    CELLS = 2 * REACH + 1

# Row k of a matrix is what input k adds to each output.
ctypedef double Matrix[TERMS][TERMS]

cdef Matrix TO_CHEBYSHEV, TO_POWERS
cdef double[CELLS][NODES] TAILS, SPEEDS  # the signed tail at each node, and du/ds


cdef int prepare_nodes() except -1:
    # The polynomial's argument is s = 2 (z - centre).
    global TO_CHEBYSHEV, TO_POWERS
    cdef int cell, k
    cdef double z
    for cell in range(CELLS):
        for k in range(NODES):
            z = cell - REACH + 0.5 * cos(M_PI * (k + 0.5) / NODES)
            TAILS[cell][k] = (0.5 if z < 0 else -0.5) * erfc(fabs(z) * M_SQRT1_2)
            SPEEDS[cell][k] = 0.5 * exp(-0.5 * z * z) / sqrt(2 * M_PI)
    angles, orders = np.pi * (np.arange(NODES) + 0.5) / <double>NODES, np.arange(TERMS)[:, None]
    values, slopes = np.cos(orders * angles), orders * np.sin(orders * angles) / np.sin(angles)
    TO_CHEBYSHEV = np.linalg.inv(np.hstack([values, slopes])).tolist()
    powers = np.eye(TERMS)
    for k in range(2, TERMS):
        powers[k] = 2 * np.roll(powers[k - 1], 1) - powers[k - 2]
    TO_POWERS = powers.tolist()
    return 0


prepare_nodes()


cdef inline void multiply(const double* x, Matrix matrix, double* y) noexcept nogil:
    cdef vd even, odd
    cdef int j, k
    for j from 0 <= j < TERMS by WIDTH:
        even = odd = splat(0)
        for k in range(TERMS - 2, -1, -2):
            even = even + x[k] * load(matrix[k] + j)
            odd = odd + x[k + 1] * load(matrix[k + 1] + j)
        store(y + j, even + odd)


cdef void fit(int cell, const double* w, const double* slopes, double* row) noexcept nogil:
    """Fill the row, unless its polynomial would be too coarse."""
    cdef double[TERMS] data, series, powers
    cdef int k
    for k from 0 <= k < NODES by WIDTH:
        store(data + k, load(w + k) - w[3])
        store(data + NODES + k, load(slopes + k) * load(SPEEDS[cell] + k))
    multiply(data, TO_CHEBYSHEV, series)
    # The error is well below the last terms. Where w is large, so is the effect of rounding z.
    cdef double last = fabs(series[TERMS - 1]) + 0.2 * fabs(series[TERMS - 2])
    if last < 1e-13 and fabs(w[0]) < 200 and fabs(w[NODES - 1]) < 200:
        multiply(series, TO_POWERS, powers)
        for k in range(TERMS):
            row[k] = powers[k] + (0 if k else w[3])


cdef int settle(Curve curve, const Block* block, uint64_t wanted) except -1 nogil:
    """Fit the cells whose bits are set, from one call of the solver."""
    cdef double[CELLS * NODES] tails, w, slopes
    cdef int[CELLS] cells
    cdef int count = 0, k
    while wanted:
        cells[count] = trailing_zeros(wanted)
        memcpy(tails + count * NODES, TAILS[cells[count]], sizeof(TAILS[0]))
        count += 1
        wanted &= wanted - 1
    cdef Block nodes = block[0]
    nodes.x, nodes.out, nodes.n = tails, w, count * NODES
    solve(&nodes, slopes)
    for k in range(count):
        fit(cells[k], w + k * NODES, slopes + k * NODES, curve.rows[cells[k]])
        atomic_store(curve.settled + cells[k], True, RELEASE)
    return 0


@cython.final
@cython.no_gc
cdef class Curve(Kernel):
    """Every block must hold the same two scalar shapes."""

    cdef double[CELLS][TERMS] rows
    cdef size_t[CELLS] settled

    cdef int map(self, const Block* block) except -1 nogil:
        cdef double[BLOCK] z
        cdef uint64_t[BLOCK] rows, high_rows
        cdef vd centre, s, s4, w
        cdef vu row
        cdef vmask missed = is_nan(splat(0))
        cdef Py_ssize_t i
        cdef size_t cell, wanted = 0, origin = <size_t>self.rows
        normal_quantiles(block.x, z, block.n)
        for i from 0 <= i < block.n by WIDTH:
            s = minimum(maximum(load(z + i), splat(-REACH)), splat(REACH))
            centre = s + (2.0 ** 52 + REACH)
            row = origin + ((to_bits(centre) & 31) << 7)
            store_bits(rows + i, row)
            store_bits(high_rows + i, row + 64)
            store(z + i, 2.0 * (s - (centre - (2.0 ** 52 + REACH))))
        for i in range(block.n):
            cell = (rows[i] - origin) >> 7
            wanted |= (1 - atomic_load(self.settled + cell, ACQUIRE)) << cell
        if wanted:
            settle(self, block, wanted)
        for i from 0 <= i < block.n by WIDTH:
            s = load(z + i)
            s4 = (s * s) * (s * s)
            w = evaluate(rows + i, s) + (s4 * s4) * evaluate(high_rows + i, s)
            missed = missed | is_nan(w)
            store(block.out + i, w)
        return solve_missed(block) if any_of(missed) else 0


cdef Kernel new_curve():
    cdef Curve curve = Curve.__new__(Curve)
    cdef int k
    for k from 0 <= k < CELLS * TERMS by WIDTH:
        store(<double*>curve.rows + k, splat(NAN))
    curve.settled[0] = curve.settled[CELLS - 1] = True
    return curve
