cdef int normal_quantiles(const double* t, double* z, Py_ssize_t n) except -1 nogil
