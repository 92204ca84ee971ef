# The loop that steps the stream's lanes, inline so that a kernel can run its own work within it.

from libc.stdint cimport uint64_t

from ..vector.kernel cimport BLOCK, TAILS, UNIFORMS, WORDS, Input
from ..vector.simd cimport WIDTH, from_bits, load_bits, store_bits, to_bits, vu
from .stream cimport LANES, Stream, seek

# Handles the vector at position i of a block. Each is visited once, but not in order.
ctypedef void (*Work)(void* state, Py_ssize_t i) noexcept nogil


cdef inline vu rotate(vu x, int by) noexcept nogil:
    return (x << by) | (x >> (64 - by))


cdef inline vu step(vu* s) noexcept nogil:
    # xoshiro256++: Blackman and Vigna, "Scrambled linear pseudorandom number generators", 2021.
    cdef vu word = rotate(s[0] + s[3], 23) + s[0]
    cdef vu shifted = s[1] << 17
    s[2] = s[2] ^ s[0]
    s[3] = s[3] ^ s[1]
    s[1] = s[1] ^ s[2]
    s[0] = s[0] ^ s[3]
    s[2] = s[2] ^ shifted
    s[3] = rotate(s[3], 45)
    return word


cdef inline vu convert(vu word, Input kind) noexcept nogil:
    if kind == UNIFORMS:
        return to_bits(from_bits(word >> 12 | 0x3FF0000000000000ULL) - (1.0 - 2.0 ** -53))
    if kind == TAILS:  # flipping the top bit subtracts 1 from the uniforms above 1/2
        return to_bits((from_bits(word >> 12 ^ 0x3FF8000000000000ULL) - 1.5) + 2.0 ** -53)
    return word


cdef inline void run_vector(
    vu* s, Input kind, uint64_t* out, size_t at, bint keep, Work work, void* state
) noexcept nogil:
    cdef vu word = step(s)
    if keep:
        store_bits(out + at, convert(word, kind))
    if work:
        work(state, at)


cdef inline void run_lanes(
    Stream* stream, Input kind, uint64_t* out, size_t words, bint keep, Work work, void* state
) noexcept nogil:
    # Two vectors at a time hide the latency of a step and still fit in sixteen registers.
    cdef vu[4] a, b
    cdef size_t at
    cdef int first, i
    for first from 0 <= first < LANES by 2 * WIDTH:
        for i in range(4):
            a[i] = load_bits(&stream.lanes[i][first])
            b[i] = load_bits(&stream.lanes[i][first + WIDTH])
        for at from first <= at < words by LANES:
            run_vector(a, kind, out, at, keep, work, state)
            run_vector(b, kind, out, at + WIDTH, keep, work, state)
        for i in range(4):
            store_bits(&stream.lanes[i][first], a[i])
            store_bits(&stream.lanes[i][first + WIDTH], b[i])
    stream.lanes_at += words


cdef inline void skip_words(Stream* stream, size_t words) noexcept nogil:
    run_lanes(stream, WORDS, NULL, words, False, NULL, NULL)


cdef inline void fill_from_lanes(
    Stream* stream, Input kind, uint64_t* out, size_t words
) noexcept nogil:
    run_lanes(stream, kind, out, words, True, NULL, NULL)


cdef inline void work_and_fill(
    Work work, void* state, Py_ssize_t n, Stream* stream, double* tails
) noexcept nogil:
    # Serve `map_and_fill`, for a block of n values. With a stream, n is BLOCK.
    cdef Py_ssize_t i
    if stream:
        run_lanes(stream, TAILS, <uint64_t*>tails, BLOCK, True, work, state)
        seek(stream, stream.lanes_at)
    else:
        for i from 0 <= i < n by WIDTH:
            work(state, i)
