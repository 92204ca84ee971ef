# The one way to hand some lanes of a block to a slower routine. `with_missed` takes all the steps:
# a new Subset, which is too large for the stack of nested engines, `gather_missed` and `scatter`.

from libc.stdint cimport int64_t, uint16_t

from ..vector.kernel cimport BLOCK, MAX_PARAMETERS, Block, Kernel


# Some lanes of a block, as a block of their own.
cdef struct Subset:
    Block block
    uint16_t lanes[BLOCK]  # where each came from
    double x[BLOCK]
    double out[BLOCK]
    double arrays[MAX_PARAMETERS][BLOCK]
    int64_t positions[BLOCK]

ctypedef int (*Remedy)(const void* context, const Block* block) except -1 nogil


# A lane is *missed* if it is marked NaN. The int64 -1 is a NaN too.
cdef Py_ssize_t find_missed(const double* marks, Py_ssize_t n, uint16_t* lanes) noexcept nogil
cdef void gather_lanes(const Block* block, Subset* few, Py_ssize_t count) noexcept nogil
cdef Py_ssize_t gather_missed(const Block* block, const double* marks, Subset* few) noexcept nogil
cdef void scatter(const Subset* few, const Block* block) noexcept nogil
cdef int solve_missed(Kernel solver, const Block* block, const double* marks) except -1 nogil
cdef Subset* new_subset() except NULL nogil  # for `free`
cdef int with_missed(
    Remedy remedy, const void* context, const Block* block, const double* marks
) except -1 nogil
