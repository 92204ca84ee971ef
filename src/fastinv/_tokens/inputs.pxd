cimport numpy as cnp
from libc.stdint cimport int32_t

from .._kernels.tokens.logits cimport Format, View
from .._kernels.tokens.text cimport Ids


cdef enum:
    MOST_TOKENS = 2147483647

# An array of one row, which then serves every row, or of several.
cdef struct Rows:
    View first
    Py_ssize_t count, stride


cdef inline View row_of(const Rows* rows, Py_ssize_t i) noexcept nogil:
    cdef View view = rows.first
    view.data += i * rows.stride
    return view


cdef inline Ids ids_of(cnp.ndarray ids) noexcept:
    return Ids(<const int32_t*>cnp.PyArray_DATA(ids), cnp.PyArray_DIM(ids, 0))


cdef class Masks:
    cdef object owner
    cdef Rows rows
    cdef View* views  # one for each row, in place of `rows`

    cdef View at(self, Py_ssize_t row) noexcept nogil


cdef class IdLists:
    cdef list owner
    cdef Ids* lists
    cdef Ids shared  # in place of `lists`

    cdef Ids at(self, Py_ssize_t row) noexcept nogil


cdef cnp.ndarray as_rows(value, str name, Format* format)
cdef Rows rows_of(cnp.ndarray array, Format format) noexcept
cdef int check_rows(str name, Py_ssize_t given, Py_ssize_t rows) except -1
cdef with_rows(error, list rows)
cpdef cnp.ndarray as_ids(value, str name, Py_ssize_t tokens=*)
cdef Masks as_masks(value, str name, Py_ssize_t rows, Py_ssize_t tokens)
cdef IdLists as_id_lists(value, str name, Py_ssize_t rows, Py_ssize_t tokens, bint may_share)
