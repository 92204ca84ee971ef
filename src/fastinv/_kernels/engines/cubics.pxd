from ..vector.kernel cimport Kernel
from .cell_tree cimport CellTree, Finish


cdef enum:
    CUBIC_WIDTHS = 2  # yet narrower cubics would crowd the L2 cache


# `states` has one for each width, the widest first: EMPTY, UNFIT, or an address for `free_aligned`.
cdef int bits_of(const size_t* states) noexcept
cdef Kernel cubic_reader(
    CellTree table, size_t* states, Finish finish, Py_ssize_t size, double loc, double scale
)
