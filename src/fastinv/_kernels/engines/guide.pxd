from libc.stdint cimport int64_t, uint32_t


cdef enum:
    LINE = 8  # keys in a cache line. An array of keys starts on one, and is padded to fill its last


# The high bits of entries[c] count the edges before cell c. The low `place_bits` are the place of
# the cell's first edge, if it has one.
cdef struct Guide:
    const uint32_t* entries
    Py_ssize_t cells
    int place_bits


cdef Py_ssize_t best_cells(Py_ssize_t edges) noexcept nogil
cdef void set_no_guide(Guide* guide, uint32_t* entries, Py_ssize_t edges) noexcept nogil
cdef void fill_guide(
    Guide* guide, uint32_t* entries, Py_ssize_t cells, const int64_t* keys, Py_ssize_t edges
) noexcept nogil
cdef void find_items(
    const Guide* guide, const int64_t* keys, const double* tails, int64_t* items, Py_ssize_t n
) noexcept nogil
