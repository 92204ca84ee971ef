"""Conversions on either side of a kernel, one padded block at a time."""

cimport numpy as cnp
from libc.math cimport INFINITY, NAN
from libc.stdint cimport int16_t, int32_t, int64_t, int8_t, uint16_t, uint32_t, uint64_t, uint8_t
from libc.string cimport memcpy

from ..special.elementary cimport absolute
from ..vector.intrinsics cimport as_double
from ..vector.kernel cimport PADDING, Domain
from ..vector.simd cimport WIDTH, all_of, at_most, equal, less, load, splat, store, vd, vmask, where

ctypedef fused source_t:
    float
    double
    int8_t
    int16_t
    int32_t
    int64_t
    uint8_t
    uint16_t
    uint32_t
    uint64_t

ctypedef fused target_t:
    float
    double
    int8_t
    int16_t
    int32_t
    int64_t


cdef bint fold(Side side, const double* p, double* t, Py_ssize_t n) noexcept nogil:
    """Turn probabilities into signed tails, and return whether all lay strictly inside (0, 1).

    Any that did not becomes 1/2, which every kernel takes.
    """
    cdef vd value, tail, half = splat(0.5), zero = splat(0)
    cdef vmask inside, all_inside = equal(zero, zero)
    cdef Py_ssize_t i
    for i from 0 <= i < (n + PADDING - 1) & -PADDING by WIDTH:
        value = load(p + i)
        if side == SIGNED:
            tail = value
            inside = less(zero, absolute(value)) & at_most(absolute(value), half)
        else:
            if side == LOWER:
                tail = where(less(half, value), value - 1.0, value)
            else:
                tail = where(less(value, half), -value, 1.0 - value)
            inside = less(zero, value) & less(value, splat(1))
        store(t + i, where(inside, tail, half))
        all_inside = all_inside & inside
    return all_of(all_inside)


cdef void uniforms_to_tails(double* values, Py_ssize_t n) noexcept nogil:
    """Fold the uniforms of another bit generator. An exact 0 becomes half of their step."""
    cdef vd u
    cdef Py_ssize_t i
    for i from 0 <= i < (n + PADDING - 1) & -PADDING by WIDTH:
        u = load(values + i)
        u = where(equal(u, splat(0)), splat(2.0 ** -54), u)
        store(values + i, where(less(splat(0.5), u), u - 1.0, u))


cdef void broadcast(double value, double* padded) noexcept nogil:
    # Whole-vector stores, which the kernel's loads can be forwarded from.
    cdef int i
    for i from 0 <= i < PADDING by WIDTH:
        store(padded + i, splat(value))


cdef bint surely_inside(Domain domain, const double* values, Py_ssize_t n) noexcept nogil:
    """A quick test that leaves NaN and the domain's lower end to a closer look."""
    cdef vd low = splat(domain.low), high = splat(domain.high)
    cdef vmask inside = equal(low, low)
    cdef Py_ssize_t i
    for i from 0 <= i < n by WIDTH:
        inside = inside & less(low, load(values + i)) & at_most(load(values + i), high)
    return all_of(inside)


cdef inline void cast(
    const source_t* source, Py_ssize_t stride, target_t* out, Py_ssize_t n
) noexcept nogil:
    cdef Py_ssize_t i
    if stride == sizeof(source_t):
        for i in range(n):
            out[i] = <target_t>source[i]
    else:
        for i in range(n):
            out[i] = <target_t>(<const source_t*>(<const char*>source + i * stride))[0]


cdef inline void widen_integers(
    const source_t* source, Py_ssize_t stride, bint integer, double* out, Py_ssize_t n
) noexcept nogil:
    if integer:
        cast(source, stride, <int64_t*>out, n)
    else:
        cast(source, stride, out, n)


cdef inline double from_half(uint64_t bits) noexcept nogil:
    cdef double size = as_double(((bits & 0x7FFF) + (1008 << 10)) << 42)  # change the bias
    if bits & 0x7C00 == 0:
        size = (bits & 0x3FF) * 2.0 ** -24
    elif bits & 0x7C00 == 0x7C00:
        size = NAN if bits & 0x3FF else INFINITY
    return -size if bits >> 15 else size


cdef inline int by_width(int type_number) noexcept nogil:
    """Give twin types one number: C's long is a long long on Unix, and an int on Windows."""
    if type_number == cnp.NPY_LONGLONG:
        return cnp.NPY_INT64
    if type_number == cnp.NPY_INT:
        return cnp.NPY_INT32
    return cnp.NPY_UINT32 if type_number == cnp.NPY_UINT else type_number


cdef void widen(int type_number, const char* source, Py_ssize_t stride, bint integer,
                double* out, Py_ssize_t n) noexcept nogil:
    """Read numbers of up to 64 bits as float64, or integers as int64 if `integer`."""
    cdef Py_ssize_t i
    type_number = by_width(type_number)
    if type_number == cnp.NPY_FLOAT64:
        cast[double, double](<const double*>source, stride, out, n)
    elif type_number == cnp.NPY_FLOAT32:
        cast[float, double](<const float*>source, stride, out, n)
    elif type_number == cnp.NPY_FLOAT16:
        for i in range(n):
            out[i] = from_half((<const uint16_t*>(source + i * stride))[0])
    elif type_number == cnp.NPY_INT64:
        widen_integers[int64_t](<const int64_t*>source, stride, integer, out, n)
    elif type_number == cnp.NPY_INT32:
        widen_integers[int32_t](<const int32_t*>source, stride, integer, out, n)
    elif type_number == cnp.NPY_INT16:
        widen_integers[int16_t](<const int16_t*>source, stride, integer, out, n)
    elif type_number == cnp.NPY_INT8:
        widen_integers[int8_t](<const int8_t*>source, stride, integer, out, n)
    elif type_number == cnp.NPY_UINT32:
        widen_integers[uint32_t](<const uint32_t*>source, stride, integer, out, n)
    elif type_number == cnp.NPY_UINT16:
        widen_integers[uint16_t](<const uint16_t*>source, stride, integer, out, n)
    elif type_number == cnp.NPY_UINT8 or type_number == cnp.NPY_BOOL:
        widen_integers[uint8_t](<const uint8_t*>source, stride, integer, out, n)
    else:
        cast[uint64_t, double](<const uint64_t*>source, stride, out, n)


cdef void narrow(const double* values, bint integer, int type_number, size_t item_size,
                 char* out, Py_ssize_t n) noexcept nogil:
    """Store a kernel's float64 results, or its int64 ones if `integer`, as the output's type."""
    cdef const int64_t* integers = <const int64_t*>values
    if type_number == cnp.NPY_FLOAT32:
        cast[double, float](values, 8, <float*>out, n)
    elif type_number == cnp.NPY_FLOAT64 and integer:
        cast[int64_t, double](integers, 8, <double*>out, n)
    elif item_size == 8:
        memcpy(out, values, 8 * n)
    elif item_size == 4:
        cast[int64_t, int32_t](integers, 8, <int32_t*>out, n)
    elif item_size == 2:
        cast[int64_t, int16_t](integers, 8, <int16_t*>out, n)
    else:
        cast[int64_t, int8_t](integers, 8, <int8_t*>out, n)
