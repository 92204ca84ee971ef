from libc.stdint cimport int64_t

from ..vector.kernel cimport PADDING, Kernel


# What a shortcut reads of a Steps.
cdef struct Items:
    const int64_t* keys
    Py_ssize_t count
    int64_t offset
    const int64_t* values  # or NULL
    int64_t lowered  # by how much a key lies below that of its edge

# Return `steps`, or a kernel with the same results that is quicker for a call of this size.
cdef Kernel with_shortcut(Kernel steps, Items items, Py_ssize_t size)


cdef inline void take_values(
    const int64_t* values, const int64_t* items, size_t last, int64_t* out, Py_ssize_t n
) noexcept nogil:
    # An item outside the table gives the last value. `items` may be `out`.
    cdef volatile int64_t* each = out  # or else the compiler makes a slow gather of the loads
    cdef Py_ssize_t start, i
    for start from 0 <= start < n by PADDING:
        for i in range(PADDING):
            each[start + i] = values[min(<size_t>items[start + i], last)]
