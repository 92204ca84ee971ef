"""A solver's w for one set of parameters, as polynomials in the normal quantile z.

A cell usually spans a whole unit of z, so a few serve nearly all draws, which keeps small calls
with new parameters cheap. A law may expand several cells at once, each in a lane. Any other cell
interpolates the values and slopes of one vector of solutions.

Cells are fitted on first use, by any thread: a race writes the same numbers.
"""

cimport cython
from libc.math cimport NAN, fabs
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memset

from ..special.elementary cimport absolute, flip_sign, mills_ratio, normal_tail, product_error, vexp
from ..special.long_rows cimport evaluate_long
from ..vector.intrinsics cimport ACQUIRE, RELEASE, atomic_load, atomic_store
from ..vector.kernel cimport BLOCK, PADDING, Block, Kernel
from ..vector.memory cimport allocate_aligned, free_aligned, keep_spare, take_spare
from ..vector.simd cimport (
    WIDTH, any_of, is_nan, load, maximum, minimum, splat, store, store_bits, to_bits, vd, vmask,
)
from .cell_tree cimport Finish
from .lanes cimport with_missed
from .normal cimport normal_quantiles

import numpy as np

cdef enum:
    TERMS = 2 * NODES
    REACH = 10  # the cells that are centred at this |z| stand for all beyond, and stay unfit
    MAX_CELLS = 2 * REACH * MAX_DENSITY + 1
    SPARES = 4

# Row k of a matrix is what input k adds to each output.
ctypedef double Matrix[TERMS][TERMS]

cdef Matrix TO_CHEBYSHEV, VALUES_TO_CHEBYSHEV, TO_POWERS
cdef double[TERMS] VALUE_NODES  # for a fit with no slopes
cdef double[NODES] ARGUMENTS  # of a polynomial at its nodes; it runs from -1 to 1
# The signed tails at the centres of the cells, by density.
cdef double[MAX_DENSITY + 1][MAX_CELLS + PADDING] CENTRE_TAILS
# Rows of curves that are gone. With new parameters at every call, malloc would add a tenth.
cdef size_t[SPARES] spare_rows


cdef int prepare_matrices() except -1:
    global ARGUMENTS, VALUE_NODES, TO_CHEBYSHEV, VALUES_TO_CHEBYSHEV, TO_POWERS
    angles, orders = np.pi * (np.arange(NODES) + 0.5) / <double>NODES, np.arange(TERMS)[:, None]
    values, slopes = np.cos(orders * angles), orders * np.sin(orders * angles) / np.sin(angles)
    powers = np.eye(TERMS)
    for k in range(2, TERMS):
        powers[k] = 2 * np.roll(powers[k - 1], 1) - powers[k - 2]
    ARGUMENTS, TO_POWERS = values[1].tolist(), powers.tolist()
    TO_CHEBYSHEV = np.linalg.inv(np.hstack([values, slopes])).tolist()
    values = np.cos(orders * np.pi * (np.arange(TERMS) + 0.5) / <double>TERMS)
    VALUE_NODES, VALUES_TO_CHEBYSHEV = values[1].tolist(), np.linalg.inv(values).tolist()
    return 0


cdef void prepare_centres() noexcept:
    cdef double* tails
    cdef int density, count, cell
    for density in range(1, MAX_DENSITY + 1):
        tails, count = CENTRE_TAILS[density], 2 * REACH * density + 1
        for cell in range(count):
            tails[cell] = (cell - REACH * density) * (1.0 / density)
        for cell from 0 <= cell < count by WIDTH:
            store(tails + cell, normal_tail(load(tails + cell)))


prepare_matrices()
prepare_centres()


cdef inline void multiply(const double* x, Matrix matrix, double* y) noexcept nogil:
    cdef vd even, odd
    cdef int j, k
    for j from 0 <= j < TERMS by WIDTH:
        even = odd = splat(0)
        for k in range(TERMS - 2, -1, -2):
            even = even + x[k] * load(matrix[k] + j)
            odd = odd + x[k + 1] * load(matrix[k + 1] + j)
        store(y + j, even + odd)


cdef bint fit(
    const double* w, const double* dw_du, const double* du_ds, double centre, int density,
    double* row
) noexcept nogil:
    """Fill the row from the values and slopes at the nodes, and return whether it passes.

    If not, it starts with NaN.
    """
    cdef double[TERMS] data, series, powers
    cdef int k
    for k from 0 <= k < NODES by WIDTH:
        store(data + k, load(w + k) - w[3])
        store(data + NODES + k, load(dw_du + k) * load(du_ds + k))
    cdef double steepness = fabs(w[0] - w[NODES - 1]) * density * (fabs(centre) + 1)
    multiply(data, TO_CHEBYSHEV, series)
    multiply(series, TO_POWERS, powers)
    # The error is well below the last terms.
    cdef bint passes = fabs(series[TERMS - 1]) + 0.2 * fabs(series[TERMS - 2]) < TOLERANCE
    passes = passes and steepness < STEEPEST and fabs(w[3]) < LARGEST_W
    row[0] = powers[0] + w[3] if passes else NAN
    for k in range(1, TERMS):
        row[k] = powers[k]
    return passes


cdef double value_node(int k) noexcept nogil:
    return VALUE_NODES[k]


cdef inline void transform(vd* x, Matrix matrix) noexcept nogil:
    """As `multiply`, in place and in each lane."""
    cdef vd[TERMS] y
    cdef int j, k
    for j in range(TERMS):
        y[j] = splat(0)
    for k in range(TERMS - 1, -1, -1):
        for j in range(TERMS):
            y[j] = y[j] + x[k] * matrix[k][j]
    for j in range(TERMS):
        x[j] = y[j]


cdef void fit_columns(double* values) noexcept nogil:
    """Turn a Matrix of values, with a row for each `value_node`, into one of coefficients."""
    cdef vd[TERMS] column
    cdef vd middle
    cdef int j, k
    for j from 0 <= j < TERMS by WIDTH:
        middle = load(values + NODES * TERMS + j)
        for k in range(TERMS):
            column[k] = load(values + k * TERMS + j) - middle
        transform(column, VALUES_TO_CHEBYSHEV)
        transform(column, TO_POWERS)
        column[0] = column[0] + middle
        for k in range(TERMS):
            store(values + k * TERMS + j, column[k])


cdef inline vd normal_density(vd z) noexcept nogil:
    return vexp(-0.5 * (z * z)) * (0.3989422804014327 * (1.0 - 0.5 * product_error(z, z)))


cdef void place_nodes(double centre, double width, double* tails, double* du_ds) noexcept nogil:
    """Write the signed tails at the nodes of a cell in z, and their slopes in its argument."""
    cdef vd node, density
    cdef int k
    for k from 0 <= k < NODES by WIDTH:
        node = (0.5 * width) * load(ARGUMENTS + k) + centre
        density = normal_density(node)
        store(tails + k, flip_sign(-density * mills_ratio(absolute(node)), node))
        store(du_ds + k, density * (0.5 * width))


cdef int interpolate_cells(
    Curve curve, const Block* block, const int* cells, int count
) except -1 nogil:
    """Fit these cells, from one call of the solver."""
    cdef double[BLOCK] tails, du_ds, w, dw_du
    cdef int i, k
    for i in range(count):
        k = i * NODES
        place_nodes(centre_of(curve, cells[i]), curve.width, tails + k, du_ds + k)
    cdef Block nodes = block[0]
    nodes.x, nodes.out, nodes.n = tails, w, count * NODES
    curve.solve(&nodes, dw_du)
    for i in range(count):
        k = i * NODES
        fit(w + k, dw_du + k, du_ds + k, centre_of(curve, cells[i]), curve.density,
            curve.rows + cells[i] * TERMS)
        atomic_store(curve.settled + cells[i], True, RELEASE)
    return 0


cdef int expand_cells(Curve curve, const Block* block, int* cells, int count) except -1 nogil:
    """Settle the cells that the law can expand. Keep the others, and return their number."""
    cdef double[MOST_EXPANDED] centres, tails
    cdef double* rows[MOST_EXPANDED]
    cdef int left = 0, cell, i
    for i in range((count + WIDTH - 1) & -WIDTH):
        cell = cells[min(i, count - 1)]
        rows[i], centres[i] = curve.rows + cell * TERMS, centre_of(curve, cell)
        tails[i] = CENTRE_TAILS[curve.density][cell]
    cdef Block anchors = block[0]
    anchors.x, anchors.n = tails, count
    cdef int64_t passed = curve.expand(&anchors, centres, 0.5 * curve.width, rows)
    for i in range(count):
        if passed >> i & 1:
            atomic_store(curve.settled + cells[i], True, RELEASE)
        else:
            cells[left] = cells[i]
            left += 1
    return left


cdef inline double centre_of(Curve curve, int cell) noexcept nogil:
    return (cell - REACH * curve.density) * curve.width


cdef inline size_t cell_of(Curve curve, uint64_t row) noexcept nogil:
    return (row - <size_t>curve.rows) >> 7


cdef int settle_all(Curve curve, const Block* block, const uint64_t* rows) except -1 nogil:
    cdef unsigned char[MAX_CELLS] reached
    cdef int[MOST_EXPANDED] cells
    cdef int count = 0, first = sizeof(reached), last = 0, cell
    cdef Py_ssize_t i
    memset(reached, 0, sizeof(reached))
    for i in range(block.n):
        cell = cell_of(curve, rows[i])
        reached[cell], first, last = True, min(first, cell), max(last, cell)
    for cell in range(first, last + 1):
        cells[count] = cell
        count += reached[cell] & (1 - atomic_load(curve.settled + cell, ACQUIRE))
        if count == MOST_EXPANDED or (count and cell == last):
            if curve.expand:
                count = expand_cells(curve, block, cells, count)
            if count:
                interpolate_cells(curve, block, cells, count)
            count = 0
    return 0


@cython.final
@cython.no_gc
cdef class Curve(Kernel):
    """Every block must hold the same scalar parameters."""

    cdef Solve solve
    cdef Expand expand  # or NULL
    cdef Finish finish  # or NULL
    cdef int density  # cells to a unit of z
    cdef double width  # its reciprocal
    cdef double* rows
    cdef size_t* settled  # for each cell; it follows the rows in their memory

    def __dealloc__(self):
        if not keep_spare(spare_rows, SPARES, self.rows):
            free_aligned(self.rows)

    cdef int map(self, const Block* block) except -1 nogil:
        cdef double[BLOCK] z
        cdef uint64_t[BLOCK] rows
        cdef vd centre, s, w
        cdef vmask missed = is_nan(splat(0))
        cdef Py_ssize_t i
        cdef double density = self.density, shift = 2.0 ** 52 + REACH * density
        normal_quantiles(block.x, z, block.n)
        for i from 0 <= i < block.n by WIDTH:
            s = minimum(maximum(load(z + i), splat(-REACH)), splat(REACH))
            centre = s * density + shift
            store_bits(rows + i, <size_t>self.rows + ((to_bits(centre) & 255) << 7))
            store(z + i, 2.0 * (s * density - (centre - shift)))
        cdef size_t settled = True
        for i in range(block.n):
            settled &= atomic_load(self.settled + cell_of(self, rows[i]), ACQUIRE)
        if not settled:
            settle_all(self, block, rows)
        for i from 0 <= i < block.n by WIDTH:
            w = evaluate_long(rows + i, load(z + i))
            missed = missed | is_nan(w)
            store(block.out + i, w)
        if any_of(missed):
            solve_missed_with(self.solve, block)
        return self.finish(block) if self.finish else 0


cdef Kernel new_curve(Solve solve, Expand expand, int density, Finish finish):
    cdef Curve curve = Curve.__new__(Curve)
    cdef size_t count = 2 * REACH * density + 1, cell
    curve.solve, curve.expand, curve.finish = solve, expand, finish
    curve.density, curve.width, curve.cost = density, 1.0 / density, 2
    curve.rows = <double*>(
        take_spare(spare_rows, SPARES) or allocate_aligned(MAX_CELLS * (TERMS + 1) * sizeof(double))
    )
    if not curve.rows:
        raise MemoryError
    curve.settled = <size_t*>memset(curve.rows + count * TERMS, 0, count * sizeof(size_t))
    for cell from 0 <= cell < count by count - 1:
        memset(curve.rows + cell * TERMS, 255, TERMS * sizeof(double))  # NaN
        curve.settled[cell] = True
    return curve


cdef int solve_by(const void* solve, const Block* block) except -1 nogil:
    return (<Solve>solve)(block, NULL)


cdef int solve_missed_with(Solve solve, const Block* block) except -1 nogil:
    """Solve for the values of block.out that an approximation has left as NaN."""
    return with_missed(solve_by, <void*>solve, block, block.out)
