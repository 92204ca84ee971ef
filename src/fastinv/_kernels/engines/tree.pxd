cimport cython

from ..vector.kernel cimport Kernel


cdef enum:
    FAN = 8  # children of a node: one cache line
    MOST_LEVELS = 22


# Level 0 holds the masses, and entry i of each later level is the sum of entries FAN * i to
# FAN * i + FAN - 1 of the one before. The last level is the total. Each is padded with zeros.
@cython.final
cdef class SumTree(Kernel):
    cdef Py_ssize_t count
    cdef int top
    cdef double* levels[MOST_LEVELS]
    cdef object memory

    cdef void add_up_all(self) noexcept nogil
    cdef void add_up_above(self, const Py_ssize_t* items, Py_ssize_t n) noexcept nogil
    cdef Py_ssize_t find(self, double u) noexcept nogil


cdef SumTree new_tree(Py_ssize_t count)


cdef inline double total_of(SumTree tree) noexcept nogil:
    return tree.levels[tree.top][0]
