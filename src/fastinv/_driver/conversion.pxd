cimport numpy as cnp
from cpython.object cimport PyObject


cdef extern from "numpy/arrayobject.h":
    object PyArray_Scalar(void* data, cnp.dtype descr, PyObject* base)


cpdef cnp.ndarray to_ndarray(value)
cpdef cnp.ndarray as_array(value, str name)
cpdef cnp.ndarray as_reals(value, str name)
cpdef cnp.ndarray as_floats(value, str name, bint private=*)
cpdef cnp.ndarray as_vector(value, str name, Py_ssize_t least=*, bint private=*)
cpdef cnp.ndarray as_readable(value, bint integer)
cpdef frozen(value, str name, bint integer=*)
cpdef tuple as_shape(size)
cdef torch_if_tensor(value)


cdef inline real_scalar(double x):
    # Return a numpy.float64. The calling module must have imported numpy's C API.
    return PyArray_Scalar(&x, cnp.PyArray_DescrFromType(cnp.NPY_FLOAT64), NULL)
