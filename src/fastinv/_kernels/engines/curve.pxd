from libc.stdint cimport int64_t

from ..vector.kernel cimport Block, Kernel
from .cell_tree cimport Finish


cdef enum:
    MAX_DENSITY = 8  # cells to a unit of z
    MOST_EXPANDED = 32  # cells at once
    NODES = 8  # of a cell, each with a value and a slope

cdef extern from *:
    const double TOLERANCE "2e-13"  # of w: a fifth of the promised relative error
    const double LARGEST_W "200.0"  # beyond this, the rounding of w and of its arguments shows
    # The most that dw/dz may be, times |z| + 1, before the rounding of z shows.
    const double STEEPEST "500.0"

# Fills block.out with w at the signed tails and, unless `slopes` is NULL, that with dw/du.
ctypedef int (*Solve)(const Block* block, double* slopes) except -1 nogil
# A quicker way to whole cells, one in each lane of a block. They are centred on these z, whose
# signed tails are block.x. It writes the rows that it can, and returns a bit for each of them.
ctypedef int64_t (*Expand)(
    const Block* block, const double* centres, double radius, double** rows
) except -1 nogil

cdef Kernel new_curve(Solve solve, Expand expand, int density, Finish finish)
cdef int solve_missed_with(Solve solve, const Block* block) except -1 nogil

# The steps of fitting a polynomial of degree 15, whose argument runs from -1 to 1.
cdef void place_nodes(double centre, double width, double* tails, double* du_ds) noexcept nogil
cdef bint fit(
    const double* w, const double* dw_du, const double* du_ds, double centre, int density,
    double* row
) noexcept nogil
cdef double value_node(int k) noexcept nogil
cdef void fit_columns(double* values) noexcept nogil
