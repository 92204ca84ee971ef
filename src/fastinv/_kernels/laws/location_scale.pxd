# A family that shifts and stretches a standard law. Its scale is its last parameter, and 0 gives
# a point mass. The two `standard_` methods read z in block.x.
from ..engines.law cimport Law
from ..vector.kernel cimport Block


cdef class LocationScale(Law):
    cdef int loc, scale  # which parameters those are; loc is -1 if there is none
    cdef double standard_low, standard_high

    cdef int standard_tail(self, const Block* block) except -1 nogil
    cdef int standard_log_density(self, const Block* block) except -1 nogil
    cdef Block standardise(self, const Block* block, double* z) noexcept nogil
