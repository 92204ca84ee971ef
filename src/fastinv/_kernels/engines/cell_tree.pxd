from libc.math cimport fabs

from ..vector.intrinsics cimport as_double, as_int64
from ..vector.kernel cimport Block, Kernel


cdef enum:
    TERMS = 8  # of a cell's polynomial
    MOST_DESCENTS = 3
    MAX_CHECKS = 7  # points at which a fit is checked
    PART_BITS = 4
    PARTS = 1 << PART_BITS
    MEDIAN_PREFIX = 0x3FE0  # the top 16 bits of 0.5

cdef extern from *:
    # The tolerances of a family's table. The promise is 1e-12, plus a 2**-49 shift of the tail.
    const double FIT_RTOL "2e-13"  # leaves room for the solver's error, and that between the checks
    const double TAIL_RTOL "0x1p-50"  # half of the promised shift
    const double LEAST_SPLIT_MASS "0x1p-14"  # a lighter cell is too rare to repay sixteen fits


# A cell passes when its error is at most
#     rtol * |y| + atol + |dy/dv| * (tail_rtol * v + tail_atol[side]),
# where y is the tabulated value, v the tail probability and side 0 the lower tail.
cdef struct Tolerance:
    double rtol, atol, tail_rtol
    double tail_atol[2]


cdef struct Root

# A cell's state is one of these, or the address of its Split.
cdef enum:
    EMPTY
    FITTED
    UNFIT

cdef struct Cell:
    double* row
    size_t* state
    int depth
    double start  # the signed tail nearest to zero

# A stage that follows the look-up, in place on block.out, such as scaling or exp.
ctypedef int (*Finish)(const Block* block) noexcept nogil


cdef class CellTree(Kernel):
    cdef readonly Kernel solver
    cdef Block arguments
    cdef Finish finish
    cdef Tolerance tolerance
    cdef int checks
    cdef int descents  # levels of split cells that the fast loop follows
    cdef double least_split_mass
    cdef bint frozen
    cdef Kernel nodes  # serves whole cells of nodes in place of the solver, or None
    cdef bint splits_deep  # whether it is lazy, and yet follows kinks and edges
    cdef double free_splits  # the least mass that is split unasked, or 0 until that is known
    cdef bint flats_only  # whether only constant cells pass, as for a law with no density
    cdef bint fits_in_bulk  # whether a call of the solver costs much, however few its values
    cdef double split_mass[MOST_DESCENTS]  # of the cells that are split, at each level
    cdef Root* root
    cdef bint is_odd  # whether the upper tail's values are minus those of the lower
    cdef double low, high  # which no value may pass

    cdef int look_up(self, const double* t, double* out, Py_ssize_t n) except -1 nogil


cdef size_t locate(Root* root, double t, Cell* cell) noexcept nogil
cdef int fit_cells_for(CellTree tree, const double* t, Py_ssize_t n) except -1 nogil
cdef int fit_in_advance(CellTree tree, function, least_tail, max_cells) except -1
cdef double node_argument(int k) noexcept nogil
cdef void interpolate(const double* y, double* c) noexcept nogil


cdef inline double signed_width(const Cell* cell) noexcept nogil:
    if fabs(cell.start) == 0.5:  # the median has a cell to itself
        return 0
    return as_double(as_int64(cell.start) + (1LL << (48 - 4 * cell.depth))) - cell.start


cdef inline double allowed_shift(const Tolerance* tolerance, const Cell* cell) noexcept nogil:
    # The tolerance of the tail, in units of the argument of the cell's polynomial.
    cdef double shift = tolerance.tail_rtol * fabs(cell.start) + tolerance.tail_atol[cell.start < 0]
    return shift / (PARTS * fabs(signed_width(cell)))
