cimport cython

from ..vector.kernel cimport Block, Kernel


@cython.final
cdef class Callback(Kernel):
    cdef readonly object function


cdef int call_on_block(function, const Block* block) except -1
