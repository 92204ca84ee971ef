from ..vector.kernel cimport Block, Kernel


cdef enum:
    TERMS = 8  # of a cell's polynomial
    MOST_DESCENTS = 3
    MAX_CHECKS = 7  # points at which a fit is checked
    CUBIC_WIDTHS = 2  # yet narrower cubics would crowd the L2 cache


# A cell passes when its error is at most
#     rtol * |y| + atol + |dy/dv| * (tail_rtol * v + tail_atol[side]),
# where y is the tabulated value, v the tail probability and side 0 the lower tail.
cdef struct Tolerance:
    double rtol, atol, tail_rtol
    double tail_atol[2]


cdef struct Root

# A stage that follows the look-up, in place on block.out, such as scaling or exp.
ctypedef int (*Finish)(const Block* block) noexcept nogil


cdef class Table(Kernel):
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
    cdef size_t cubics[CUBIC_WIDTHS]  # widest first: EMPTY, UNFIT, or their address
    cdef bint is_odd  # whether the upper tail's values are minus those of the lower
    cdef double low, high  # which no value may pass

    cdef int look_up(self, const double* t, double* out, Py_ssize_t n) except -1 nogil


cdef Table lazy_table(Kernel solver, const double* parameters, Finish finish, bint logarithmic)
# Return a kernel that reads the table's cubics and then runs `finish`, or None if a call of this
# size does not pay for them, or too few of them fit. A table that `is_odd` is a standard law, and
# its values are first moved to `loc` and `scale`, which saves a pass.
cdef Kernel with_cubics(Table table, Finish finish, Py_ssize_t size, double loc=*, double scale=*)
cdef double node_argument(int k) noexcept nogil
cdef void interpolate(const double* y, double* c) noexcept nogil
cdef void* allocate(size_t size) except NULL nogil
