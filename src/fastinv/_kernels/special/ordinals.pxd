# The doubles, numbered in order. Zero, of either sign, is number 2**63.

from libc.math cimport INFINITY

from ..vector.simd cimport from_bits, has_sign_bit, less, splat, to_bits, vd, vmask, vu, where
from .elementary cimport absolute


cdef inline vu choose(vmask mask, vu a, vu b) noexcept nogil:
    return to_bits(where(mask, from_bits(a), from_bits(b)))


cdef inline vu ordinal(vd x) noexcept nogil:
    cdef vu size = to_bits(absolute(x))
    return choose(has_sign_bit(x), 0x8000000000000000ULL - size, 0x8000000000000000ULL + size)


cdef inline vd from_ordinal(vu k) noexcept nogil:
    return where(
        has_sign_bit(from_bits(k)),
        from_bits(k - 0x8000000000000000ULL),
        -from_bits(0x8000000000000000ULL - k),
    )


cdef inline vd previous(vd x) noexcept nogil:
    # The next double down. -inf and NaN stay as they are.
    return where(less(splat(-INFINITY), x), from_ordinal(ordinal(x) - 1), x)


cdef inline vd following(vd x) noexcept nogil:
    return where(less(x, splat(INFINITY)), from_ordinal(ordinal(x) + 1), x)


cdef inline vd roundest(vd low, vd high) noexcept nogil:
    # The double in (low, high] whose bits end in the most zeros.
    cdef vu top = ordinal(high), differing = ordinal(low) ^ top
    cdef int k
    for k in range(6):
        differing = differing | (differing >> (1 << k))
    return from_ordinal(top & ~(differing >> 1))
