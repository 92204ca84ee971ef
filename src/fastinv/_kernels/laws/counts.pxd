from ..engines.law cimport Law
from ..vector.kernel cimport Block, Kernel


# A law on the integers from 0 up. Where a method takes counts, count i is exactly
# block.x[i] + rest[i], since a double alone cannot hold every int64.
cdef class CountLaw(Law):
    cdef bint unbounded  # whether a support that ends at INT64_MAX really goes on
    cdef double reach  # from which count on no mass is left, and its formulas need not hold

    # Write the ends of the support as int64, the first to block.out. block.x may be any buffer.
    cdef void support(self, const Block* block, double* last) noexcept nogil
    # Write each quantile to block.out, or else a guess at it with the sign bit set.
    cdef int estimate(self, const Block* block) except -1 nogil
    # Write the CDF to block.out and its complement to `upper`, for first <= count < last.
    cdef void count_tails(
        self, const Block* block, const double* rest, double* upper
    ) noexcept nogil
    # Write log P(X = count) to block.out, for counts in the support.
    cdef void log_masses(self, const Block* block, const double* rest) noexcept nogil
    # Return what serves a large call in which there are too many counts for steps.
    cdef Kernel plan_wide(self, const Block* block, Py_ssize_t size)
