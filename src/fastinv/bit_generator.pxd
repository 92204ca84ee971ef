cimport cython
from numpy.random cimport BitGenerator

from ._kernels.bits.stream cimport Stream


@cython.final
cdef class StreamLock:
    cdef object acquire_inner, release_inner
    cdef Py_ssize_t claims

    cdef int take(self) except -1
    cdef int drop(self) except -1


cdef class Xoshiro256x16(BitGenerator):
    cdef Stream stream
