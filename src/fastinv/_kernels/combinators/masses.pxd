from ..vector.kernel cimport Block
from .composed cimport Composed


cdef int mass_between(
    Composed law, const Block* block, const double* high, const double* low_tails,
    const double* high_tails,
) except -1 nogil
cdef int mass_of_part(
    Composed law, const Block* block, const double* high, double* low_tails, double* high_tails
) except -1 nogil
