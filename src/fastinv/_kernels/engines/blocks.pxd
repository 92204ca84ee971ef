from ..vector.kernel cimport Domain


# How the probabilities of a quantile call are given.
cpdef enum Side:
    LOWER  # u, as for ppf
    UPPER  # 1 - u, as for isf
    SIGNED  # signed tails, with 0.0 and -0.0 for the two ends


cdef bint fold(Side side, const double* p, double* t, Py_ssize_t n) noexcept nogil
cdef void uniforms_to_tails(double* values, Py_ssize_t n) noexcept nogil
cdef void broadcast(double value, double* padded) noexcept nogil
cdef bint surely_inside(Domain domain, const double* values, Py_ssize_t n) noexcept nogil
cdef void widen(int type_number, const char* source, Py_ssize_t stride, bint integer,
                double* out, Py_ssize_t n) noexcept nogil
cdef void narrow(const double* values, bint integer, int type_number, size_t item_size,
                 char* out, Py_ssize_t n) noexcept nogil
