from .._kernels.tokens.token_law cimport Law


cdef struct Workspace:
    Law law
    Py_ssize_t blocks  # in the longest row that fits


cdef Workspace* borrow(Py_ssize_t tokens) except NULL nogil
cdef void give_back(Workspace* workspace) noexcept nogil
