"""The default random stream: 16 interleaved xoshiro256++ lanes, seeded anew for each segment.

Word n comes from lane n % 16. At the start of a segment, lane i takes as its state
Threefry-4x64-20 of the counter (i, segment number), so any position is reached in bounded time.
"""

from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from ..vector.intrinsics cimport uint128
from ..vector.kernel cimport TAILS, UNIFORMS, WORDS, Block, Input, Kernel
from ..vector.simd cimport WIDTH, load_bits, splat_bits, store_bits, vu
from .xoshiro cimport convert, fill_from_lanes, rotate, skip_words


cdef inline void mix(vu* x, int a, int b, int first, int second) noexcept nogil:
    x[0] = x[0] + x[a]
    x[a] = rotate(x[a], first) ^ x[0]
    x[2] = x[2] + x[b]
    x[b] = rotate(x[b], second) ^ x[2]


cdef inline void encrypt(const uint64_t* key, vu* x) noexcept nogil:
    # Threefry-4x64-20: Salmon, Moraes, Dror and Shaw, "Parallel random numbers", 2011.
    cdef uint64_t[5] schedule
    cdef uint64_t group, i
    memcpy(schedule, key, 32)
    schedule[4] = 0x1BD11BDAA9FC1A22ULL ^ key[0] ^ key[1] ^ key[2] ^ key[3]
    for group in range(6):
        if group % 2:
            mix(x, 1, 3, 14, 16)
            mix(x, 3, 1, 52, 57)
            mix(x, 1, 3, 23, 40)
            mix(x, 3, 1, 5, 37)
        elif group:
            mix(x, 1, 3, 25, 33)
            mix(x, 3, 1, 46, 12)
            mix(x, 1, 3, 58, 22)
            mix(x, 3, 1, 32, 32)
        for i in range(4):
            x[i] = x[i] + schedule[(group + i) % 5]
        x[3] = x[3] + group


cdef void threefry(const uint64_t* key, const uint64_t* counter, uint64_t* out) noexcept nogil:
    """Four words that are a pure function of a four-word key and a four-word counter."""
    cdef vu[4] x
    cdef int i
    for i in range(4):
        x[i] = splat_bits(counter[i])
    encrypt(key, x)
    for i in range(4):
        memcpy(out + i, &x[i], 8)


cdef void seed_lanes(Stream* stream, uint128 segment) noexcept nogil:
    cdef vu[4] x
    cdef int first, i
    for i in range(LANES):
        stream.lanes[0][i] = i
    for first from 0 <= first < LANES by WIDTH:
        x[0] = load_bits(&stream.lanes[0][first])
        x[1] = splat_bits(<uint64_t>segment)
        x[2] = splat_bits(<uint64_t>(segment >> 64))
        x[3] = splat_bits(0)
        encrypt(stream.key, x)
        for i in range(4):
            store_bits(&stream.lanes[i][first], x[i])
    stream.lanes_at = segment * SEGMENT
    stream.seeded = True


cdef void generate(
    Stream* stream, uint128 start, Input kind, uint64_t* out, size_t words
) noexcept nogil:
    # `start` and `words` are multiples of LANES.
    cdef size_t offset, count
    while words:
        offset = <size_t>(start % SEGMENT)
        if not stream.seeded or start - stream.lanes_at >= offset:
            seed_lanes(stream, start // SEGMENT)
        if stream.lanes_at != start:
            skip_words(stream, <size_t>(start - stream.lanes_at))
        # Narrow targets pass over the output several times, so keep it in L1.
        count = min(words, SEGMENT - offset, <size_t>512)
        if kind == TAILS:
            fill_from_lanes(stream, TAILS, out, count)
        elif kind == UNIFORMS:
            fill_from_lanes(stream, UNIFORMS, out, count)
        else:
            fill_from_lanes(stream, WORDS, out, count)
        start += count
        out += count
        words -= count


cdef inline void buffer_next(Stream* stream, size_t words) noexcept nogil:
    cdef uint128 position = tell(stream)
    stream.used = <size_t>(position % LANES)
    stream.buffer_start = position - stream.used
    stream.filled = words
    generate(stream, stream.buffer_start, WORDS, stream.buffer, words)


cdef void refill(Stream* stream) noexcept nogil:
    buffer_next(stream, BUFFERED)


cdef inline size_t drain(Stream* stream, Input kind, uint64_t* out, size_t words) noexcept nogil:
    cdef size_t count = min(words, stream.filled - stream.used), i
    cdef const uint64_t* source = stream.buffer + stream.used
    cdef vu word
    for i from 0 <= i < count - count % WIDTH by WIDTH:
        store_bits(out + i, convert(load_bits(source + i), kind))
    for i in range(count - count % WIDTH, count):
        word = convert(splat_bits(source[i]), kind)
        memcpy(out + i, &word, 8)
    stream.used += count
    return count


cdef void fill(Stream* stream, Input kind, void* out, size_t words) noexcept nogil:
    """Write the next words, or the uniform or signed tail that each stands for."""
    cdef uint64_t* cursor = <uint64_t*>out
    cdef size_t count
    while words:
        if stream.used < stream.filled:
            count = drain(stream, kind, cursor, words)
        elif words < LANES or tell(stream) % LANES:
            buffer_next(stream, LANES)
            continue
        else:
            count = words - words % LANES
            generate(stream, tell(stream), kind, cursor, count)
            seek(stream, tell(stream) + count)
        cursor += count
        words -= count


cdef class Overlapping(Kernel):
    """A kernel that waits on loads, and so has time to generate the tails of the next block."""

    cdef int map_and_fill(self, const Block* block, Stream* stream, double* tails) except -1 nogil:
        """Map a block. Given a stream that `can_overlap`, write its next BLOCK tails too."""
        with gil:
            raise NotImplementedError

    cdef int map(self, const Block* block) except -1 nogil:
        return self.map_and_fill(block, NULL, NULL)
