# The contract. A law is a kernel whose `map` is its quantile function, with three more functions
# over the same parameters. A family is one such object, and each call brings its parameters.

from ..vector.kernel cimport Block, Kernel
from .cell_tree cimport Finish


# What serves a call. docs/architecture.md says how each works.
cdef enum Engine:
    DIRECT  # the law's own `map`: a formula, a solver, or a surface that all parameters share
    CURVE
    NARROW_CURVE  # for so few draws that each needs a cell of its own, whose series is then shorter
    TABLE
    LOG_TABLE  # of a logarithm, where the quantile itself is too steep for the cells
    STEPS


cpdef enum Quantity:
    CDF
    SF
    DENSITY
    LOG_DENSITY
    MASS
    LOG_MASS
    LOWER_END
    UPPER_END


cdef enum:
    LEAST_TABLE_SIZE = 1000  # of a call; no law builds a table for fewer draws
    # Laws that share a call are each planned for at most this size. Larger tables for all of them
    # would crowd the cache and pass the bound on memory.
    MOST_SHARED_SIZE = 1 << 19


cdef class Law(Kernel):
    cdef readonly bint has_density, has_atoms, has_gaps
    cdef Py_ssize_t plan_from  # smaller calls are DIRECT
    cdef int steep  # which parameter can make the quantile too steep for a table
    cdef double gentle[2]  # the range in which it does not
    cdef Kernel exact  # what a table is fitted to, if not the law itself
    cdef Finish finish  # what follows a table's look-up

    # These get any x, infinities included. What they give for NaN is ignored.
    cdef int tail(self, const Block* block) except -1 nogil
    cdef int log_density(self, const Block* block) except -1 nogil
    cdef int log_mass(self, const Block* block) except -1 nogil
    cdef int density(self, const Block* block) except -1 nogil
    cdef int ends(self, const Block* block, double* high) except -1 nogil

    cdef Engine ladder(self, const Block* block, Py_ssize_t size, double* key) noexcept
    cdef Kernel build(self, Engine engine, const Block* block)
    cdef Kernel engine_for(self, Engine engine, const Block* block, const double* key)
    cdef Kernel plan_reals(self, const Block* block, Py_ssize_t size)


cdef int fill_ends(const Block* block, double* high, double least, double most) noexcept nogil
cdef int find_quantity(Law law, Quantity quantity, const Block* block) except -1 nogil
