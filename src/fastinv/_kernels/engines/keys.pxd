# The key of a signed tail: its bits up to u = 1/2, and their mirror image above. It rises with u.

from libc.stdint cimport int64_t, uint64_t

from ..special.elementary cimport absolute, flip_sign
from ..vector.intrinsics cimport as_double, as_int64
from ..vector.simd cimport from_bits, less, maximum, splat, to_bits, vd, vu, where


cdef inline vd mirrored(vd x) noexcept nogil:
    return from_bits(2 * <uint64_t>as_int64(0.5) - to_bits(x))


cdef inline vu key_of(vd tail) noexcept nogil:
    # By the sign bit, since -0.0 is the top.
    return to_bits(where(less(flip_sign(splat(1), tail), splat(0)), mirrored(absolute(tail)), tail))


cdef inline vd probability_of(vu key) noexcept nogil:
    # The key -1, which lies below all others, reads as a NaN that `maximum` drops.
    cdef vd x = from_bits(key)
    return where(less(splat(0.5), x), 1.0 - mirrored(x), maximum(x, splat(0)))


cdef inline double tail_of_key(int64_t key) noexcept nogil:
    cdef int64_t half = as_int64(0.5)
    return as_double(key) if key <= half else -as_double(2 * half - key)
