from libc.stdint cimport uint64_t

from ..vector.intrinsics cimport as_double, expect, uint128
from ..vector.kernel cimport BLOCK, Block, Input, Kernel


cdef enum:
    LANES = 16
    SEGMENT = 16384  # words between two seedings of the lanes
    BUFFERED = 64


# The key and the position `buffer_start + used` define the stream. The rest only saves work.
cdef struct Stream:
    uint64_t key[4]
    uint128 buffer_start
    size_t used, filled
    uint64_t buffer[BUFFERED]
    uint128 lanes_at  # the position that the lanes give next
    bint seeded
    uint64_t lanes[4][LANES]


cdef class Overlapping(Kernel):
    cdef int map_and_fill(self, const Block* block, Stream* stream, double* tails) except -1 nogil


cdef void refill(Stream* stream) noexcept nogil
cdef void fill(Stream* stream, Input kind, void* out, size_t words) noexcept nogil
cdef void threefry(const uint64_t* key, const uint64_t* counter, uint64_t* out) noexcept nogil


cdef inline uint128 tell(const Stream* stream) noexcept nogil:
    return stream.buffer_start + stream.used


cdef inline void seek(Stream* stream, uint128 position) noexcept nogil:
    stream.buffer_start = position
    stream.used = stream.filled = 0


cdef inline bint can_overlap(const Stream* stream) noexcept nogil:
    # Whether the lanes, as they stand, give the next BLOCK words.
    cdef size_t offset = <size_t>(tell(stream) % SEGMENT)
    return stream.seeded and stream.lanes_at == tell(stream) and 0 < offset <= SEGMENT - BLOCK


cdef inline uint64_t next_word(Stream* stream) noexcept nogil:
    if expect(stream.used == stream.filled, False):
        refill(stream)
    stream.used += 1
    return stream.buffer[stream.used - 1]


cdef inline double word_to_uniform(uint64_t word) noexcept nogil:
    # (k + 1/2) / 2**52 for the top 52 bits k: never 0 or 1, and 1 - u is exact.
    return as_double(word >> 12 | 0x3FF0000000000000ULL) - (1.0 - 2.0 ** -53)
