from cpython.object cimport PyObject

from .._kernels.engines.operands cimport Arguments, Shape
from .._kernels.vector.kernel cimport Kernel


# Which of a parameter's domains to enforce.
cdef enum Checking:
    UNCHECKED
    LENIENT
    STRICT


cdef list bind(
    Kernel kernel, PyObject** values, Checking checking, Arguments* arguments, Shape* shape
)
cdef int check_arrays(
    Kernel kernel, list arrays, Checking checking, const Arguments* arguments, const Shape* shape
) except -1


cdef extern from "Python.h":
    PyObject** PySequence_Fast_ITEMS(object sequence)


cdef inline PyObject** items(Kernel kernel, tuple values) except NULL:
    if len(values) != len(kernel.parameters):
        raise TypeError(f"expected {len(kernel.parameters)} parameters, but got {len(values)}")
    return PySequence_Fast_ITEMS(values)
