"""Search sorted edges for many signed tails at once.

Edges and tails are compared by *key*: an integer that rises with u. The guide cuts [0, 1] into
equal cells, and says how many edges lie before each cell and where in it the first one lies. That
settles most searches. The rest are bisected a cache line at a time, in rounds over the whole block,
so that no lane waits for memory and the worst case is O(log K).
"""

from libc.stdint cimport int64_t, uint32_t, uint64_t, uint8_t
from libc.string cimport memcpy

from ..vector.intrinsics cimport as_double, leading_zeros, prefetch, trailing_zeros
from ..vector.kernel cimport BLOCK, PADDING, pad
from ..vector.simd cimport (
    WIDTH, at_most, below as is_less, from_bits, load, load_bits, mask_bits, mul_add, splat,
    store_bits, to_bits, vd, vmask, vu, where,
)
from .formula cimport lower_probability
from .keys cimport key_of, probability_of


cdef enum:
    CACHED_CELLS = 1 << 21  # a larger guide is prefetched

# For each byte, how many of its bits are set, and their positions, one to a byte.
cdef uint8_t[256] BIT_COUNT
cdef uint64_t[256] SET_BITS
BIT_COUNT = [bin(byte).count("1") for byte in range(256)]
SET_BITS = [
    int.from_bytes([bit for bit in range(8) if byte >> bit & 1], "little") for byte in range(256)
]


cdef void find_items(
    const Guide* guide, const int64_t* keys, const double* tails, int64_t* items, Py_ssize_t n
) noexcept nogil:
    """Write, for each tail, the number of keys below its own, less 1."""
    cdef int64_t[BLOCK] wanted, last  # lane i's item lies from items[i] to last[i]
    cdef uint8_t[BLOCK + 8] unsettled
    cdef const int64_t* ends = keys + 1  # of each item
    cdef Py_ssize_t padded = (n + PADDING - 1) & -PADDING, searched, i, k
    cdef Py_ssize_t left = consult_guide(guide, tails, padded, wanted, items, last, unsettled)
    cdef int64_t low, high, line, passed
    while left and unsettled[left - 1] >= n:
        left -= 1
    while left:
        searched, left = left, 0
        for k in range(searched):
            # The ends too, so that a range of up to three lines waits for memory only once.
            low, high = items[unsettled[k]], last[unsettled[k]]
            prefetch(ends + middle_line(low, high))
            prefetch(ends + low)
            prefetch(ends + high - 1)
        for k in range(searched):
            i = unsettled[k]
            line = middle_line(items[i], last[i])
            passed = count_below(ends + line, wanted[i])
            # Masks, as a branch would be a toss-up.
            low = items[i] + ((line + passed - items[i]) & -<int64_t>(passed != 0))
            high = last[i] + ((line + passed - last[i]) & -<int64_t>(passed != LINE))
            items[i], last[i], unsettled[left] = low, high, i
            left += low < high
    pad(<double*>items, n)


cdef inline Py_ssize_t consult_guide(
    const Guide* guide, const double* tails, Py_ssize_t n, int64_t* wanted, int64_t* first,
    int64_t* last, uint8_t* unsettled,
) noexcept nogil:
    # Set each lane's key and its range of items. List the lanes whose range is more than one item,
    # and return how many they are.
    cdef uint64_t[BLOCK] places
    cdef volatile int64_t* pairs = last  # or else the compiler makes a slow gather of the loads
    cdef const uint32_t* entries = guide.entries
    cdef uint64_t bits = guide.place_bits, fraction = (1ULL << bits) - 1, lanes
    cdef double scale = guide.cells << bits
    cdef Py_ssize_t start, i, left = 0
    cdef unsigned mask
    cdef vu entry, place, low, high
    for i from 0 <= i < n by WIDTH:
        place = place_of(lower_probability(load(tails + i)), scale)
        store_bits(wanted + i, key_of(load(tails + i)))
        store_bits(places + i, place & fraction)
        store_bits(last + i, place >> bits)
    if guide.cells > CACHED_CELLS:
        for i in range(n):
            prefetch(entries + last[i])
    for start from 0 <= start < n by 8:
        for i in range(8):
            pairs[start + i] = load_pair(entries + pairs[start + i])
    for start from 0 <= start < n by 8:
        mask = 0
        for i from 0 <= i < 8 by WIDTH:
            entry = load_bits(last + start + i)
            place = load_bits(places + start + i)
            low = (entry & 0xFFFFFFFFULL) >> bits
            high = entry >> (32 + bits)
            # Before the cell's first edge, that edge's item; after it, a later one.
            high = choose(is_less(place, entry & fraction), low, high)
            low = choose(is_less(entry & fraction, place) & is_less(low, high), low + 1, low)
            store_bits(first + start + i, low - 1)
            store_bits(last + start + i, high - 1)
            mask |= mask_bits(is_less(low, high)) << i
        lanes = SET_BITS[mask] + start * 0x0101010101010101ULL
        memcpy(unsettled + left, &lanes, 8)
        left += BIT_COUNT[mask]
    return left


cdef inline int64_t load_pair(const uint32_t* p) noexcept nogil:
    cdef int64_t pair
    memcpy(&pair, p, 8)
    return pair


cdef inline vu choose(vmask mask, vu a, vu b) noexcept nogil:
    return to_bits(where(mask, from_bits(a), from_bits(b)))


cdef inline int64_t middle_line(int64_t first, int64_t last) noexcept nogil:
    # The item whose key starts the cache line in the middle of this range. Edge 0 starts a line.
    return ((first + last + 1) >> 1 & -LINE) - 1


cdef inline int64_t count_below(const int64_t* line, int64_t key) noexcept nogil:
    # Keys compare as doubles too, which every target does quickly; the key -1 is then a NaN.
    cdef unsigned reached = 1 << LINE
    cdef int i
    for i from 0 <= i < LINE by WIDTH:
        reached |= mask_bits(at_most(splat(as_double(key)), load(<const double*>line + i))) << i
    return trailing_zeros(reached)


cdef inline vu place_of(vd u, double scale) noexcept nogil:
    # The rounded u * scale: a cell's number, followed by `place_bits` of the way through it.
    return to_bits(mul_add(u, splat(scale), splat(2.0 ** 52))) & 0xFFFFFFFFFFFFFULL


cdef Py_ssize_t best_cells(Py_ssize_t edges) noexcept nogil:
    """More cells settle more searches, until they fall out of a cache."""
    return max(edges, min(2 * edges, <Py_ssize_t>CACHED_CELLS), min(16 * edges, <Py_ssize_t>65536))


cdef void set_no_guide(Guide* guide, uint32_t* entries, Py_ssize_t edges) noexcept nogil:
    """Make two entries the guide that sends every search over all edges."""
    entries[0], entries[1] = 0, edges
    guide[0] = Guide(entries, 0, 0)


cdef void fill_guide(
    Guide* guide, uint32_t* entries, Py_ssize_t cells, const int64_t* keys, Py_ssize_t edges
) noexcept nogil:
    """`entries` has room for cells + 2 * LINE."""
    cdef uint64_t[BLOCK] places
    cdef uint64_t bits = leading_zeros(edges) - 32, fraction = (1ULL << bits) - 1
    cdef double scale = cells << bits
    cdef Py_ssize_t start, i, n, cell = 0
    for start from 0 <= start < edges by BLOCK:
        n = min(edges - start, <Py_ssize_t>BLOCK)
        for i from 0 <= i < n by WIDTH:
            store_bits(places + i, place_of(probability_of(load_bits(keys + start + i)), scale))
        for i in range(n):
            fill_cells(entries, cell, places[i] >> bits, (start + i) << bits | places[i] & fraction)
            cell = (places[i] >> bits) + 1
    fill_cells(entries, cell, cells + 1, edges << bits)
    guide[0] = Guide(entries, cells, bits)


cdef inline void fill_cells(
    uint32_t* entries, Py_ssize_t first, Py_ssize_t last, uint32_t entry
) noexcept nogil:
    # Writes eight cells at a time, so that it seldom loops. The next call overwrites the excess.
    cdef uint32_t[8] copies
    cdef int i
    for i in range(8):
        copies[i] = entry
    while True:
        memcpy(entries + first, copies, sizeof(copies))
        first += 8
        if first > last:
            return
