cimport numpy as cnp
from libc.stdint cimport int64_t

from .._kernels.tokens.logits cimport Format, View


# An array of one row, which then serves every row, or of several.
cdef struct Rows:
    View first
    Py_ssize_t count, stride

# Lists of token ids, end to end. List i is ids[starts[i]:starts[i + 1]].
cdef struct Lists:
    const int64_t* ids
    const int64_t* starts


cdef inline View row_of(const Rows* rows, Py_ssize_t i) noexcept nogil:
    cdef View view = rows.first
    view.data += i * rows.stride
    return view


cpdef bint holds_reals(cnp.ndarray array) except -1
cdef cnp.ndarray as_reals(value, str name, Format* format)
cdef cnp.ndarray as_mask(value, Py_ssize_t tokens, Format* format)
cdef Rows rows_of(cnp.ndarray array, Format format) noexcept
cdef cnp.ndarray join_histories(history, bint is_batch, Py_ssize_t rows, Py_ssize_t tokens,
                                Lists* lists)
