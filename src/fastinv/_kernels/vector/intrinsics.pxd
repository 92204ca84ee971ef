# Scalar built-ins that GCC and Clang share.

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy


cdef extern from * nogil:
    ctypedef unsigned long long uint128 "__uint128_t"

    bint expect "__builtin_expect"(bint condition, bint usually)
    int trailing_zeros "__builtin_ctzll"(uint64_t x)
    int leading_zeros "__builtin_clzll"(uint64_t x)
    void prefetch "__builtin_prefetch"(const void* p)

    enum:
        ACQUIRE "__ATOMIC_ACQUIRE"
        RELEASE "__ATOMIC_RELEASE"
    size_t atomic_load "__atomic_load_n"(const size_t* p, int order)
    void atomic_store "__atomic_store_n"(size_t* p, size_t value, int order)
    size_t fetch_and_add "__sync_fetch_and_add"(size_t* p, size_t value)
    bint compare_and_swap "__sync_bool_compare_and_swap"(size_t* p, size_t old, size_t new)


cdef inline int64_t as_int64(double x) noexcept nogil:
    cdef int64_t bits
    memcpy(&bits, &x, 8)
    return bits


cdef inline double as_double(int64_t bits) noexcept nogil:
    cdef double x
    memcpy(&x, &bits, 8)
    return x
