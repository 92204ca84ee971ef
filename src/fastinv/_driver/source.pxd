from cpython.object cimport PyObject
from numpy.random cimport bitgen_t

from ..bit_generator cimport StreamLock
from .._kernels.bits.stream cimport Stream
from .._kernels.vector.kernel cimport Kernel
from .arguments cimport Checking
from .job cimport Job


cdef class Source:
    cdef readonly object bit_generator
    cdef object bits_lock  # what a draw from one of numpy's takes
    cdef readonly int threads
    cdef readonly bint is_own
    cdef bitgen_t* bits
    cdef Stream* stream
    cdef StreamLock lock

    cpdef draw(self, Kernel kernel, size, dtype, out, a=*, b=*, c=*, d=*)
    cdef draw_as(
        self, Kernel kernel, PyObject** values, Checking checking, size, int type_number, out
    )
    cdef int feed(self, Job* job, owners) except -1
    cpdef double uniform(self) except -1
