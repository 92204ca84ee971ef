from ..vector.kernel cimport Block, Kernel


cdef enum:
    MAX_DENSITY = 8  # cells to a unit of z

# Fills block.out with w at the signed tails and, unless `slopes` is NULL, that with dw/du.
ctypedef int (*Solve)(const Block* block, double* slopes) except -1 nogil

cdef Kernel new_curve(Solve solve, int density=*)
cdef int solve_missed_with(Solve solve, const Block* block) except -1 nogil
