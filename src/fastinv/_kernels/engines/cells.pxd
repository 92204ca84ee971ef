# Polynomials of degree 7 or 3, each lane from its own row of coefficients.

from libc.stdint cimport uint64_t

from ..special.elementary cimport absolute
from ..vector.intrinsics cimport as_double
from ..vector.simd cimport from_bits, load_columns, mul_add, splat, vd, vu


cdef inline vd argument(vu tail, int bits) noexcept nogil:
    # What follows the top `bits` of the mantissa, as a number within 2**-(bits + 1) of zero.
    cdef uint64_t span = 1ULL << (52 - bits), one = 0x3FF0000000000000ULL
    return from_bits((tail & (span - 1)) | one) - as_double(one + span // 2)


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


cdef inline vd evaluate_cubic(const uint64_t* rows, vd s) noexcept nogil:
    cdef vd[4] c
    load_columns(rows, 0, c)
    return mul_add(mul_add(mul_add(c[3], s, c[2]), s, c[1]), s, c[0])


cdef inline vd evaluate_row(const double* row, vd s) noexcept nogil:
    cdef vd[8] c
    cdef int k
    for k in range(8):
        c[k] = splat(row[k])
    return polynomial(c, s)


cdef inline vd nearest_cubic(const double* row, vd centre, double radius, vd* c) noexcept nogil:
    # Set c[:4] to a cubic in s - centre, and return a bound on how far it strays from the row's
    # polynomial within the radius. c has room for 8.
    cdef double square = radius * radius
    cdef int order, k
    for k in range(8):
        c[k] = splat(row[k])
    for order in range(7):  # Taylor's shift, by Horner's rule
        for k in range(6, order - 1, -1):
            c[k] = mul_add(c[k + 1], centre, c[k])
    # On [-1, 1], x**4 is within 1/8 of x**2 - 1/8 (Chebyshev). Higher terms are dropped.
    c[0] = c[0] - c[4] * (square * square / 8)
    c[2] = c[2] + c[4] * square
    cdef vd dropped = absolute(c[5]) + radius * (absolute(c[6]) + radius * absolute(c[7]))
    return (0.125 * absolute(c[4]) + radius * dropped) * (square * square)
