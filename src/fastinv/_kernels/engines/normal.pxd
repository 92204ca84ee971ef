from ..vector.kernel cimport Kernel
from .cell_tree cimport Finish


cdef int normal_quantiles(const double* t, double* z, Py_ssize_t n) except -1 nogil
# Return a quicker kernel for normal quantiles and then `finish`, or None at a size that has none.
cdef Kernel plan_normal(double loc, double scale, Finish finish, Py_ssize_t size)
