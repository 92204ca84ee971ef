from ..vector.kernel cimport Kernel
from .steps cimport Steps


# Return a kernel with the results of `steps`, which has no `values`, that is quickest for `size`.
cdef Kernel with_shortcut(Steps steps, Py_ssize_t size)
