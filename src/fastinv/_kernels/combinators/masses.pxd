from ..vector.kernel cimport Block
from .composed cimport Composed


cdef int mass_between(
    Composed law, const Block* block, const double* high, const double* low_tails,
    const double* high_tails,
) except -1 nogil
