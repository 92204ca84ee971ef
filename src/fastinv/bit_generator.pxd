cimport cython
from numpy.random cimport BitGenerator

from ._kernels.bits.stream cimport Stream


@cython.final
cdef class StreamLock:
    cdef object lock
    cdef Py_ssize_t claims


cdef class Xoshiro256x16(BitGenerator):
    cdef Stream stream
