from ..vector.kernel cimport Kernel
from .table cimport Finish


cdef int normal_quantiles(const double* t, double* z, Py_ssize_t n) except -1 nogil
# Return a quicker kernel for `normal_quantiles` and then `finish`, or None at a size that has none.
cdef Kernel plan_normal(Finish finish, Py_ssize_t size)
