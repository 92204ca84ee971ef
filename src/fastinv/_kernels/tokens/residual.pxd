from .logits cimport Row


cdef double total_probability(const Row* row) noexcept nogil
cdef Py_ssize_t draw_excess(
    const Row* target, const Row* draft, double factor, double u, double* masses
) noexcept nogil
