from libc.stdint cimport int64_t

from ..vector.kernel cimport Block


cdef int solve(const Block* block, double* slopes) except -1 nogil
cdef int64_t expand(
    const Block* block, const double* centres, double radius, double** rows
) except -1 nogil
