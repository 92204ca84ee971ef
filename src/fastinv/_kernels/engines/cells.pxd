# Polynomials of degree 7, each lane from its own row of coefficients.

from libc.stdint cimport uint64_t

from ..vector.simd cimport from_bits, load_columns, mul_add, splat, vd, vu


cdef inline vd argument(vu bits) noexcept nogil:
    # The bits below the cell's prefix, as a number in [-1/32, 1/32).
    return from_bits((bits & 0x0000FFFFFFFFFFFFULL) | 0x3FF0000000000000ULL) - 1.03125


cdef inline vd polynomial(const vd* c, vd s) noexcept nogil:
    # Explicit mul_add: every path must round alike.
    cdef vd square = s * s
    cdef vd high = mul_add(mul_add(c[7], s, c[6]), square, mul_add(c[5], s, c[4]))
    cdef vd middle = mul_add(high, square, mul_add(c[3], s, c[2]))
    return mul_add(mul_add(middle, s, c[1]), s, c[0])


cdef inline vd evaluate(const uint64_t* rows, vd s) noexcept nogil:
    cdef vd[8] c
    load_columns(rows, 0, c)
    load_columns(rows, 4, c + 4)
    return polynomial(c, s)


cdef inline vd evaluate_row(const double* row, vd s) noexcept nogil:
    cdef vd[8] c
    cdef int k
    for k in range(8):
        c[k] = splat(row[k])
    return polynomial(c, s)
