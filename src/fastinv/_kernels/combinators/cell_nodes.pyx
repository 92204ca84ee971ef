"""The nodes of a table's cells from two searches a cell, where one for each would take fifteen.

Between the quantiles at a cell's ends, the CDF is read at evenly placed x, and a polynomial goes
through those pairs. It gives the values at the table's own nodes. At each check point its miss is
added back, so the table judges it as it judges any fit.
"""

cimport cython
from cpython.object cimport PyObject
from libc.float cimport DBL_MIN
from libc.math cimport NAN, fabs, isfinite
from libc.stdint cimport uint64_t

from ..engines.cell_tree cimport MAX_CHECKS, TERMS, node_argument
from ..engines.formula cimport is_upper, lower_probability, upper_probability
from ..engines.lanes cimport solve_missed
from ..engines.law cimport Law
from ..special.elementary cimport absolute
from ..vector.kernel cimport BLOCK, PADDING, Block, Kernel, pad
from ..vector.simd cimport WIDTH, equal, gather, lane, less, load_bits, splat, vd, vmask, vu, where


cdef enum:
    POINTS = TERMS + MAX_CHECKS
    # Ends this few doubles apart leave the points between them too coarse to place.
    LEAST_DOUBLES = 1 << 12

# Points whose tails lie further than this share of a cell from the nodes would leave part of it
# unchecked. No cell that is so skewed could pass.
cdef double MOST_SKEW = 0.04


cdef inline double node_share(int k) noexcept nogil:
    return 16 * node_argument(k) + 0.5


@cython.final
cdef class CellNodes(Kernel):
    """A block holds the signed tails at the POINTS of one cell after another."""

    cdef PyObject* law

    cdef int map(self, const Block* block) except -1 nogil:
        cdef double[BLOCK] x, tails
        cdef Block inner = block[0]
        cdef Py_ssize_t cells = block.n // POINTS, cell, i
        cdef double* out = block.out
        cdef double first, last
        cdef bint is_coarse
        cdef int k
        for cell in range(cells):
            tails[2 * cell] = block.x[cell * POINTS]
            tails[2 * cell + 1] = block.x[cell * POINTS + TERMS - 1]
        pad(tails, 2 * cells)
        inner.x, inner.out, inner.n = tails, x, 2 * cells
        (<Law>self.law).map(&inner)
        for cell in range(cells):
            first, last = x[2 * cell], x[2 * cell + 1]
            for k in range(POINTS):
                out[cell * POINTS + k] = first + (last - first) * node_share(k)
            out[cell * POINTS], out[cell * POINTS + TERMS - 1] = first, last
        pad(out, block.n)
        inner.x, inner.out, inner.n = out, tails, block.n
        (<Law>self.law).tail(&inner)
        for i from 0 <= i < cells by WIDTH:
            interpolate_cells(block, tails, i, min(cells - i, WIDTH))
        for cell in range(cells):
            first, last = x[2 * cell], x[2 * cell + 1]
            is_coarse = not fabs(last - first) > LEAST_DOUBLES * 2.0 ** -52 * fabs(first) + DBL_MIN
            for i in range(cell * POINTS, (cell + 1) * POINTS):
                out[i] = first if first == last else out[i]
                tails[i] = NAN if first != last and (is_coarse or not isfinite(last - first)) else 0
        return solve_missed(<Law>self.law, block, tails)


cdef void interpolate_cells(
    const Block* block, const double* found, Py_ssize_t first, int count
) noexcept nogil:
    """Replace the x of some cells, whose tails were `found`, by the values at the wanted tails."""
    cdef uint64_t[PADDING] starts
    cdef vd[POINTS] t, x
    cdef vd[TERMS] c
    cdef vd wanted, value
    cdef int j, k, order
    for j in range(WIDTH):
        starts[j] = (first + min(j, count - 1)) * POINTS
    cdef vu rows = load_bits(starts)
    cdef vd start = gather(block.x, rows), width = gather(block.x + TERMS - 1, rows) - start
    cdef vmask is_even = equal(start, start)
    for k in range(POINTS):  # t runs from 0 to 1 over the cell
        value = gather(found + k, rows)
        value = where(is_upper(start), -upper_probability(value), lower_probability(value))
        t[k], x[k] = (value - start) / width, gather(block.out + k, rows)
    t[0], t[TERMS - 1] = splat(0), splat(1)  # an atom at an end must show as a misfit
    for k in range(TERMS):
        c[k] = x[k] - x[0]
    for k in range(1, POINTS):
        is_even = is_even & less(absolute(t[k] - node_share(k)), splat(MOST_SKEW))
    for order in range(1, TERMS):
        for k in range(TERMS - 1, order - 1, -1):
            c[k] = (c[k] - c[k - 1]) / (t[k] - t[k - order])
    for k in range(1, POINTS):
        wanted = splat(node_share(k))
        value = newton_form(c, t, wanted)
        if k >= TERMS:
            value = value + ((x[k] - x[0]) - newton_form(c, t, t[k]))
        value = where(is_even, x[0] + value, splat(NAN))
        for j in range(count if k != TERMS - 1 else 0):
            block.out[starts[j] + k] = lane(value, j)


cdef inline vd newton_form(const vd* c, const vd* nodes, vd t) noexcept nogil:
    cdef vd value = c[TERMS - 1]
    cdef int k
    for k in range(TERMS - 2, -1, -1):
        value = value * (t - nodes[k]) + c[k]
    return value


cdef Kernel cell_nodes(Law law):
    cdef CellNodes kernel = CellNodes.__new__(CellNodes)
    kernel.law = <PyObject*>law
    return kernel
