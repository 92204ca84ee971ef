from .logits cimport Row


# The weights max(target - factor * draft, 0), and none for the rejected token.
cdef struct Excess:
    const Row* target
    const Row* draft  # or NULL; it may be the shorter
    double factor
    Py_ssize_t rejected  # or -1


cdef double total_probability(const Row* row) noexcept nogil
cdef Py_ssize_t draw_excess(Excess excess, double u, double* masses) noexcept nogil
