from ..vector.kernel cimport Block


cdef int solve(const Block* block, double* slopes) except -1 nogil
