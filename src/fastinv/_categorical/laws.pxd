cimport numpy as cnp

from .._driver.source cimport Source


cpdef tuple given_law(weights, logits)
cdef int refuse_law(cnp.ndarray row, bint logits, tuple index) except -1
cpdef cnp.ndarray masses_of(cnp.ndarray law, bint logits)
cdef Py_ssize_t draw_count(size, out) except? -1
cdef cnp.ndarray new_draws(size, out)
cdef int fill_with_uniforms(Source source, cnp.ndarray slots) except -1


cdef inline double* doubles(cnp.ndarray array) noexcept:
    return <double*>cnp.PyArray_DATA(array)
