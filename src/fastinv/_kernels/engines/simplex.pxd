# Each takes `size` contiguous values, in rows of `width`.

# Return the least positive sum of a row, or infinity.
cdef double least_row_total(const double* x, Py_ssize_t size, Py_ssize_t width) noexcept nogil
# Divide each row by its sum. A row of zeros stays as it is.
cdef void normalise_rows(double* x, Py_ssize_t size, Py_ssize_t width) noexcept nogil
# Replace logs by their exponentials, scaled so that the largest in each row is 1.
cdef void exponentiate_rows(double* x, Py_ssize_t size, Py_ssize_t width) noexcept nogil
