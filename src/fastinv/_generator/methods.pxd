# The helpers of methods.py that are called as C functions.

from .._driver.source cimport Source
from .._kernels.vector.kernel cimport Kernel


cdef _draw(Source source, Kernel kernel, size, dtype, out, a=*, b=*, c=*, d=*)
cdef bint _are_scalars(a, b, c=*) except -1
cdef bint _is_scalar(value) except -1
