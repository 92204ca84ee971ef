from ..vector.kernel cimport Block
from .composed cimport Composed, Frame
from .formulas cimport Function


cdef class Mapped(Composed):
    cdef Composed part
    cdef Function g

    cdef int add_density(self, int piece, const Block* block, const Frame* frame) except -1 nogil
