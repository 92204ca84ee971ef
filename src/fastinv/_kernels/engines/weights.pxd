from libc.stdint cimport int64_t


# Where a row's draws go. Each slot holds a uniform, which the index of the item drawn replaces.
cdef struct Slots:
    int64_t* first
    Py_ssize_t count, stride


cdef double total_mass(const double* masses, Py_ssize_t n) noexcept nogil
cdef bint to_masses(const double* row, Py_ssize_t n, bint logits, double* masses) noexcept nogil
cdef Py_ssize_t scratch_size(Py_ssize_t width) noexcept nogil
cdef Py_ssize_t draw_in_rows(
    const double* rows, Py_ssize_t count, Py_ssize_t width, bint logits, Slots slots,
    double* scratch,
) noexcept nogil
