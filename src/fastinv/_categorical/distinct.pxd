cimport numpy as cnp

from .._kernels.engines.tree cimport SumTree


cdef int require_items(Py_ssize_t wanted, cnp.ndarray law, bint logits, str name) except -1
cdef int remove_drawn(
    SumTree tree, cnp.ndarray slots, Py_ssize_t* done, double floor, double* removed
) except -1
