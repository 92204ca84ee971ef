"""A table built in advance, whose values never leave the support."""

from ..vector.kernel cimport Block, Kernel
from ..vector.simd cimport WIDTH, load, maximum, minimum, splat, store, vd
from .table cimport Table


cdef class BoundedTable(Table):
    """Cells are fitted to the function `rough`, and `exact` serves the tails that have none."""

    cdef double low, high

    def __init__(self, rough, Kernel exact, low, high, **options):
        Table.__init__(self, rough, exact, **options)
        self.low = low
        self.high = high

    cdef int map(self, const Block* block) except -1 nogil:
        cdef vd low = splat(self.low), high = splat(self.high)
        cdef double* out = block.out
        cdef Py_ssize_t i, n = block.n
        self.look_up(block.x, out, n)
        for i from 0 <= i < n by WIDTH:
            store(out + i, minimum(high, maximum(low, load(out + i))))
        return 0
