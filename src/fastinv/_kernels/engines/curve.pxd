from ..vector.kernel cimport Block, Kernel


cdef enum:
    MAX_DENSITY = 8  # cells to a unit of z
    NODES = 8  # of a cell, each with a value and a slope

cdef extern from *:
    const double TOLERANCE "2e-13"  # of w: a fifth of the promised relative error
    const double LARGEST_W "200.0"  # beyond this, the rounding of w and of its arguments shows

# Fills block.out with w at the signed tails and, unless `slopes` is NULL, that with dw/du.
ctypedef int (*Solve)(const Block* block, double* slopes) except -1 nogil

cdef Kernel new_curve(Solve solve, int density=*)
cdef int solve_missed_with(Solve solve, const Block* block) except -1 nogil

# The steps of fitting a polynomial of degree 15, whose argument runs from -1 to 1.
cdef void place_nodes(double centre, double width, double* tails, double* du_ds) noexcept nogil
cdef bint fit(
    const double* w, const double* dw_du, const double* du_ds, double centre, int density,
    double* row
) noexcept nogil
cdef double value_node(int k) noexcept nogil
cdef void fit_values(const double* values, int stride, double* powers) noexcept nogil
