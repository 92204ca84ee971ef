from libc.stdint cimport int64_t

from .candidates cimport Candidates


cdef Py_ssize_t draw(Candidates* c, double u) noexcept nogil
cdef double log_probability(Candidates* c, Py_ssize_t token) noexcept nogil
cdef Py_ssize_t rank(Candidates* c, Py_ssize_t token) noexcept nogil
cdef void add_probabilities(Candidates* c, double factor, double* out) noexcept nogil
cdef void write_likeliest(
    Candidates* c, Py_ssize_t n, int64_t* ids, double* logprobs
) noexcept nogil
cdef Py_ssize_t draw_replacement(Candidates* target, Candidates* draft, double u) noexcept nogil
