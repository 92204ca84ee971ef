# Polynomials of degree 15, each lane from its own row of coefficients.

from libc.stdint cimport uint64_t

from ..vector.simd cimport load_columns, mul_add, splat, vd


cdef inline vd evaluate_long(const uint64_t* rows, vd s) noexcept nogil:
    cdef vd[4] c
    cdef vd square = s * s, total = splat(0)
    cdef int first
    for first in range(12, -1, -4):
        load_columns(rows, first, c)
        total = mul_add(
            total, square * square, mul_add(mul_add(c[3], s, c[2]), square, mul_add(c[1], s, c[0]))
        )
    return total
