cimport numpy as cnp

from .._kernels.engines.operands cimport Shape


cdef int output_type(bint integer, dtype, out) except -1
cdef cnp.ndarray output_array(Shape* shape, size, int type_number, out, bint has_arrays)
cdef cnp.ndarray output_rows(
    cnp.ndarray laws, size, int type_number, out, cnp.ndarray per_row=*
)
cdef bint may_overlap(cnp.ndarray contiguous, cnp.ndarray other) noexcept
