# Numbers of about 75 bits. A head has 26, so products of heads are exact with or without FMA.

from ..vector.simd cimport from_bits, splat, to_bits, vd


cdef struct Extended:
    vd head, tail


cdef inline vd head_of(vd x) noexcept nogil:
    return from_bits(to_bits(x) & 0xFFFFFFFFF8000000ULL)


cdef inline Extended extend(vd x, vd rest) noexcept nogil:
    cdef vd head = head_of(x)
    return Extended(head, (x - head) + rest)


cdef inline Extended reciprocal(int n) noexcept nogil:
    # n has at most 26 bits.
    cdef vd head = head_of(splat(1.0 / n))
    return Extended(head, (1.0 - head * splat(n)) * (1.0 / n))


cdef inline Extended multiply_add(Extended a, Extended b, double c) noexcept nogil:
    # c is 0, or has at most 26 bits and is about as large as the result.
    cdef vd exact = a.head * b.head, rest = a.head * b.tail + a.tail * (b.head + b.tail)
    cdef vd head = head_of(exact + c)
    return Extended(head, ((c - head) + exact) + rest)


cdef inline Extended multiply(Extended a, Extended b) noexcept nogil:
    return multiply_add(a, b, 0)
