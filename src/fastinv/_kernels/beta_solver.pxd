from .kernel cimport Block


cdef int solve(const Block* block) except -1 nogil
cdef void solve_given_normal(const Block* block, const double* z, double* slopes) noexcept nogil
cdef int solve_missed(const Block* block) except -1 nogil
