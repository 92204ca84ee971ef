from libc.stdint cimport int64_t

from ..vector.kernel cimport Kernel


# What a shortcut reads of a Steps.
cdef struct Items:
    const int64_t* keys
    Py_ssize_t count
    int64_t offset
    int64_t lowered  # by how much a key lies below that of its edge

# Return `steps`, or a kernel with the same results that is quicker for a call of this size.
cdef Kernel with_shortcut(Kernel steps, Items items, Py_ssize_t size)
