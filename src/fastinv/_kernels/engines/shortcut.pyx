"""Very many draws from a short table of counts: one load each, and a search only beside a step.

[0, 1] is cut into equal cells, so many that few of them hold a step.
"""

cimport cython
from libc.math cimport rint, signbit
from libc.stdint cimport int16_t, int64_t, uint64_t
from libc.stdlib cimport free, malloc
from libc.string cimport memset

from ..vector.kernel cimport BLOCK, PADDING, Block, Kernel
from ..vector.simd cimport WIDTH, load, load_bits, store, store_bits, to_bits
from .lanes cimport solve_missed
from .steps cimport Steps, edge


cdef enum:
    MOST_CELLS = 1 << 18
    MOST_CELLS_PER_ITEM = 2048
    LEAST_CELLS_PER_ITEM = 96  # so an item's number fits int16
    DRAWS_PER_CELL = 2  # that pay for filling it


cdef Kernel with_shortcut(Steps steps, Py_ssize_t size):
    cdef Py_ssize_t cells = MOST_CELLS
    while cells > min(MOST_CELLS_PER_ITEM * steps.count, size // DRAWS_PER_CELL):
        cells //= 2
    return Shortcut(steps, cells) if cells >= LEAST_CELLS_PER_ITEM * steps.count else steps


@cython.final
cdef class Shortcut(Kernel):
    cdef Steps steps
    cdef Py_ssize_t cells  # a power of two
    # Entry i is the item of every u that rounds to i / cells, or -1 if they may differ.
    cdef int16_t* entries

    def __init__(self, Steps steps, Py_ssize_t cells):
        Kernel.__init__(self, integer=True, cost=0.5)
        cdef int16_t* entries = <int16_t*>malloc(cells * sizeof(int16_t))
        if not entries:
            raise MemoryError
        self.steps, self.cells, self.entries = steps, cells, entries
        memset(entries, -1, cells * sizeof(int16_t))
        cdef Py_ssize_t item, i
        for item in range(steps.count):
            for i in range(cell_of(edge(steps, item), cells) + 1,
                           cell_of(edge(steps, item + 1), cells)):
                entries[i] = item

    def __dealloc__(self):
        free(self.entries)

    cdef int map(self, const Block* block) except -1 nogil:
        cdef uint64_t[BLOCK] places
        cdef const int16_t* entries = self.entries
        cdef volatile int64_t* out = <int64_t*>block.out  # or else the loads become a slow gather
        cdef const double* x = block.x
        cdef double cells = self.cells
        cdef uint64_t wrap = self.cells - 1  # adds 1 to an upper tail, which is negative
        cdef Py_ssize_t n = (block.n + PADDING - 1) & -PADDING, start, i
        for i from 0 <= i < n by WIDTH:
            store_bits(places + i, to_bits(load(x + i) * cells + 1.5 * 2.0 ** 52) & wrap)
        for start from 0 <= start < n by PADDING:
            for i in range(PADDING):
                out[start + i] = entries[places[start + i]]
        return finish(self.steps, block)


cdef inline Py_ssize_t cell_of(double tail, Py_ssize_t cells) noexcept:
    return <Py_ssize_t>rint(tail * cells) + (cells if signbit(tail) else 0)


cdef inline int finish(Steps steps, const Block* block) except -1 nogil:
    """Turn the items in block.out into counts, searching for those that are -1."""
    cdef double[BLOCK] items
    cdef double* out = block.out
    cdef uint64_t offset = steps.offset
    cdef Py_ssize_t i, n = block.n
    for i from 0 <= i < n by WIDTH:
        store(items + i, load(out + i))
        store_bits(out + i, load_bits(items + i) + offset)
    return solve_missed(steps, block, items)
