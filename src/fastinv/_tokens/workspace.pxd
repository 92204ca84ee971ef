from .._kernels.tokens.candidates cimport Candidates
from .._kernels.tokens.text cimport Text


cdef struct Workspace:
    Candidates candidates
    Text text  # for a call that is given its prompt and history
    Py_ssize_t blocks  # in the longest row that fits


cdef Workspace* borrow(Py_ssize_t tokens) except NULL nogil
cdef void give_back(Workspace* workspace) noexcept nogil
