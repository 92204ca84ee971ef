"""Very many draws from a short table of steps: one load each, and a search only beside a step.

[0, 1] is cut into equal cells, so many that few of them hold a step.
"""

cimport cython
from libc.math cimport rint, signbit
from libc.stdint cimport int16_t, int64_t, uint32_t, uint64_t, uint8_t
from libc.stdlib cimport free
from libc.string cimport memset

from ..bits.stream cimport Overlapping, Stream
from ..bits.xoshiro cimport work_and_fill
from ..vector.intrinsics cimport as_int64, trailing_zeros
from ..vector.kernel cimport BLOCK, PADDING, Block, Kernel
from ..vector.memory cimport allocate, fetch_output
from ..vector.simd cimport (
    WIDTH, from_bits, gather_int16, has_sign_bit, lane, mask_bits, splat, store_bits, vu,
)
from .keys cimport key_of, tail_of_key
from .lanes cimport Subset, gather_lanes, scatter


cdef enum:
    MOST_CELLS = 1 << 18
    MOST_CELLS_PER_ITEM = 1024  # more would cost more in misses of the cache than they save
    LEAST_CELLS_PER_ITEM = 16  # so few lanes meet a step, and an item's number fits int16
    LEAST_SIZE = 2048  # of a call; in a smaller one, making the kernel costs more than it saves
    DRAWS_PER_CELL = 2  # that pay for filling it
    CROWDED = -1  # the entry of a cell with several steps, or with an end of the table

cdef struct Reading:
    const int16_t* entries
    const uint32_t* places
    double* out
    uint64_t offset
    uint8_t* marks  # for each vector, a bit for each lane whose cell holds a step


cdef Kernel with_shortcut(Kernel steps, Items items, Py_ssize_t size):
    if size < LEAST_SIZE:
        return steps
    cdef Py_ssize_t cells = MOST_CELLS
    while cells > min(MOST_CELLS_PER_ITEM * items.count, size // DRAWS_PER_CELL):
        cells //= 2
    if cells < LEAST_CELLS_PER_ITEM * items.count:
        return steps
    cdef Shortcut shortcut = Shortcut(integer=steps.integer, cost=0.5)
    shortcut.steps, shortcut.items, shortcut.cells = steps, items, cells
    shortcut.entries = new_entries(&items, cells)
    return shortcut


cdef int16_t* new_entries(const Items* items, Py_ssize_t cells) except NULL:
    cdef int16_t* entries = <int16_t*>allocate(cells * sizeof(int16_t))
    memset(entries, CROWDED, cells * sizeof(int16_t))
    cdef Py_ssize_t item, i, start = cell_of(items, 0, cells), before = start, end
    for item in range(items.count):
        end = cell_of(items, item + 1, cells)
        if before < start < end:
            entries[start] = ~item
        for i in range(start + 1, end):
            entries[i] = item
        before, start = start, end
    return entries


@cython.final
cdef class Shortcut(Overlapping):
    cdef Kernel steps
    cdef Items items
    cdef Py_ssize_t cells  # a power of two
    # Entry i is the item of every u that rounds to i / cells. If they may differ, it is CROWDED,
    # or ~e where only edge e lies among them.
    cdef int16_t* entries

    def __dealloc__(self):
        free(self.entries)

    cdef int map_and_fill(self, const Block* block, Stream* stream, double* tails) except -1 nogil:
        cdef uint32_t[BLOCK] places
        cdef uint64_t[BLOCK >> 3] marks
        cdef const double* x = block.x
        cdef double cells = self.cells
        cdef uint32_t wrap = self.cells - 1  # adds 1 to an upper tail, which is negative
        cdef Reading reading
        cdef uint64_t words = 0
        cdef Py_ssize_t i
        reading.entries, reading.places, reading.out = self.entries, places, block.out
        reading.offset, reading.marks = self.items.offset, <uint8_t*>marks
        for i in range(BLOCK // WIDTH // 8):
            marks[i] = 0
        for i in range((block.n + PADDING - 1) & -PADDING):
            places[i] = <uint32_t>as_int64(x[i] * cells + 1.5 * 2.0 ** 52) & wrap
        work_and_fill(read_vector, &reading, block.n, stream, tails)
        for i in range(BLOCK // WIDTH // 8):
            words |= <uint64_t>(marks[i] != 0) << i
        return settle_marked(self, block, marks, words) if words or self.items.values else 0


cdef inline void read_vector(void* state, Py_ssize_t i) noexcept nogil:
    cdef Reading* reading = <Reading*>state
    cdef vu entries = gather_int16(reading.entries, reading.places + i)
    reading.marks[<size_t>i // WIDTH] = mask_bits(has_sign_bit(from_bits(entries)))
    store_bits(reading.out + i, entries + reading.offset)
    fetch_output(reading.out + i)


cdef inline Py_ssize_t cell_of(const Items* items, Py_ssize_t edge, Py_ssize_t cells) noexcept:
    cdef double tail = tail_of_key(items.keys[edge] + items.lowered)
    return <Py_ssize_t>rint(tail * cells) + (cells if signbit(tail) else 0)


cdef int settle_marked(
    Shortcut shortcut, const Block* block, uint64_t* marks, uint64_t words
) except -1 nogil:
    """Find the marked lanes' items, and then any values. A bit of `words` stands for a mark."""
    cdef Subset few
    cdef Items items = shortcut.items
    cdef int64_t* out = <int64_t*>block.out
    cdef int64_t entry, key
    cdef Py_ssize_t word, bit, i, crowded = 0
    while words:
        word = trailing_zeros(words)
        bit = trailing_zeros(marks[word])
        marks[word] &= marks[word] - 1
        words ^= <uint64_t>(marks[word] == 0) << word
        i = (8 * word + (bit >> 3)) * WIDTH + (bit & 7)
        entry = <uint64_t>out[i] - <uint64_t>items.offset
        if entry != CROWDED:
            key = as_int64(lane(from_bits(key_of(splat(block.x[i]))), 0))
            out[i] = items.offset + (~entry - (key <= items.keys[~entry]))
        elif i < block.n:
            few.lanes[crowded] = i
            crowded += 1
    if items.values:
        take_values(items.values, out, items.count - 1, out, block.n)
    if crowded:
        gather_lanes(block, &few, crowded)
        shortcut.steps.map(&few.block)
        scatter(&few, block)
    return 0
