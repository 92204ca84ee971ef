from ..vector.kernel cimport Block
from ..vector.simd cimport at_most, splat, vd, where
from .formulas cimport Function


cdef int values_on(
    Function g, int piece, const Block* block, double* x, double* out, bint as_numpy
) except -1 nogil
cdef int settle_crossings(
    Function g, int piece, const Block* block, bint on_integers
) except -1 nogil


cdef inline vd within(Function g, int piece, vd x) noexcept nogil:
    # This keeps the sign of a zero, which is the side of a pole.
    cdef vd low = splat(g.lows[piece]), high = splat(g.highs[piece])
    return where(at_most(x, low), low, where(at_most(high, x), high, x))
