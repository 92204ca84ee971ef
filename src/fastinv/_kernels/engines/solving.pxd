from ..vector.kernel cimport Kernel
from .table cimport Finish


cdef class Solver(Kernel):
    cdef Kernel exact
    cdef Finish finish
    cdef Py_ssize_t least_size

    cdef void tabulate(self, Kernel exact, Finish finish, Py_ssize_t least_size) noexcept


cdef class Tabled(Solver):
    cdef int which
    cdef double low, high
