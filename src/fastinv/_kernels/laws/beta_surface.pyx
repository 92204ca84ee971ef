"""The solver's w for every a at one b, as polynomials in 1 / sqrt(a) and the normal quantile z.

Two surfaces serve the gamma and the t law at any shape, with no set-up for a new one. Cells are
fitted and checked on first use, by any thread, and are kept: 7 MB if all are ever needed.
"""

cimport cython
from libc.math cimport M_SQRT1_2, NAN, erfc, fabs
from libc.stdint cimport uint64_t
from libc.stdlib cimport free

from ..engines.cells cimport argument, evaluate
from ..engines.curve cimport solve_missed_with
from ..engines.formula cimport parameter
from ..engines.normal cimport normal_quantiles
from ..engines.table cimport TERMS, allocate, interpolate, node_argument
from ..special.elementary cimport absolute
from ..vector.intrinsics cimport ACQUIRE, as_double, atomic_load, compare_and_swap
from ..vector.kernel cimport BLOCK, Block, Kernel, pad
from ..vector.simd cimport (
    WIDTH, any_of, is_nan, load, maximum, minimum, splat, square_root, store, store_bits, to_bits,
    vd, vmask, vu,
)
from .beta_solver cimport solve


cdef enum:
    # A band is a sixteenth of a binade of 1/4 + 1 / sqrt(a). They end near a = 0.004.
    FIRST_PREFIX = 0x3FD0
    BANDS = 96
    # A band has eight cells to a unit of z, centred on the multiples of 1/8.
    REACH = 75
    STEPS = 2 * REACH + 1
    SIDE = TERMS + 2  # the nodes of a cell, and two points to check, along each axis

# Row i holds the coefficients, in z, of power i of the band's argument.
ctypedef double Cell[TERMS][TERMS]

cdef Cell UNFIT
UNFIT[0][0] = NAN


cdef inline void collapse(const double* cell, double r, double* row) noexcept nogil:
    """Fix the band's argument, which leaves a polynomial in z."""
    cdef vd total
    cdef int i, j
    for j from 0 <= j < TERMS by WIDTH:
        total = load(cell + (TERMS - 1) * TERMS + j)
        for i in range(TERMS - 2, -1, -1):
            total = total * r + load(cell + i * TERMS + j)
        store(row + j, total)


cdef int solve_grid(double b, int band, int step, double* w) except -1 nogil:
    cdef double[BLOCK] tails, shapes
    cdef double start = as_double(<uint64_t>(FIRST_PREFIX + band) << 48), z, root
    cdef double width = as_double(<uint64_t>(FIRST_PREFIX + band + 1) << 48) - start
    cdef int i, j
    for j in range(SIDE):
        z = (step - REACH) / 8.0 + 2 * node_argument(j)
        tails[j] = (0.5 if z < 0 else -0.5) * erfc(fabs(z) * M_SQRT1_2)
    for i in range(SIDE):
        root = (start - 0.25) + width * (16 * node_argument(i) + 0.5)
        for j in range(SIDE):
            tails[i * SIDE + j], shapes[i * SIDE + j] = tails[j], 1 / (root * root)
    pad(tails, SIDE * SIDE)
    pad(shapes, SIDE * SIDE)
    cdef Block block
    block.x, block.out, block.n = tails, w, SIDE * SIDE
    block.array[0], block.array[1], block.scalar[1] = shapes, NULL, b
    return solve(&block, NULL)


cdef bint passes(const double* cell, const double* w) noexcept nogil:
    # Where w is large, so is the effect of rounding z and the band's argument.
    cdef double[TERMS] row
    cdef double value
    cdef int i, j, k
    for i in range(SIDE):
        collapse(cell, node_argument(i), row)
        for j in range(SIDE):
            value = 0
            for k in range(TERMS - 1, -1, -1):
                value = value * node_argument(j) + row[k]
            if not (fabs(value - w[i * SIDE + j]) < 2e-13 and fabs(value) < 200):
                return False
    return True


cdef int fit(double b, int band, int step, size_t* slot) except -1 nogil:
    cdef double[BLOCK] w
    cdef double[TERMS] column, powers
    cdef int i, j
    if band == BANDS or step == 0 or step == STEPS - 1:
        return compare_and_swap(slot, 0, <size_t>UNFIT)
    solve_grid(b, band, step, w)
    cdef double* cell = <double*>allocate(sizeof(Cell))
    for i in range(TERMS):
        interpolate(w + i * SIDE, cell + i * TERMS)
    for j in range(TERMS):
        for i in range(TERMS):
            column[i] = cell[i * TERMS + j]
        interpolate(column, powers)
        for i in range(TERMS):
            cell[i * TERMS + j] = powers[i]
    if not (passes(cell, w) and compare_and_swap(slot, 0, <size_t>cell)):
        free(cell)
        compare_and_swap(slot, 0, <size_t>UNFIT)
    return 0


@cython.final
cdef class Surface(Kernel):
    """Every block must hold the same scalar b."""

    cdef size_t[(BANDS + 1) * 256] cells  # addresses, 0 until first use

    cdef int map(self, const Block* block) except -1 nogil:
        cdef double[BLOCK] z, r
        cdef double[(BLOCK + 1) * TERMS] memory
        cdef uint64_t[BLOCK] rows
        cdef double* collapsed = <double*>((<size_t>memory + 63) & ~<size_t>63)
        cdef vd s, centre, w
        cdef vu bits
        cdef vmask missed = is_nan(splat(0))
        cdef Py_ssize_t i
        cdef size_t cell
        normal_quantiles(block.x, z, block.n)
        for i from 0 <= i < block.n by WIDTH:
            s = 0.25 + splat(1) / square_root(absolute(parameter(block, 0, i)))  # of -0.0 too
            bits = to_bits(minimum(s, splat(16)))
            s = minimum(maximum(8.0 * load(z + i), splat(-REACH)), splat(REACH))
            centre = s + (2.0 ** 52 + REACH)
            store_bits(rows + i, (((bits >> 48) - FIRST_PREFIX) << 8) + (to_bits(centre) & 255))
            store(r + i, argument(bits))
            store(z + i, 0.0625 * (s - (centre - (2.0 ** 52 + REACH))))
        for i in range(block.n):
            cell = atomic_load(self.cells + rows[i], ACQUIRE)
            if not cell:
                fit(block.scalar[1], rows[i] >> 8, rows[i] & 255, self.cells + rows[i])
                cell = atomic_load(self.cells + rows[i], ACQUIRE)
            collapse(<double*>cell, r[i], collapsed + i * TERMS)
            rows[i] = <size_t>(collapsed + i * TERMS)
        pad(<double*>rows, block.n)
        for i from 0 <= i < block.n by WIDTH:
            w = evaluate(rows + i, load(z + i))
            missed = missed | is_nan(w)
            store(block.out + i, w)
        return solve_missed_with(solve, block) if any_of(missed) else 0
