"""Turn the rows of a C-contiguous float64 array into proportions, in place."""

cimport numpy as cnp
from libc.math cimport INFINITY

from ..special.elementary cimport vexp
from ..vector.simd cimport WIDTH, lane, load, splat, store

cnp.import_array()


def normalise_rows(cnp.ndarray x):
    """Divide each row by its sum. A row of zeros stays as it is."""
    cdef double* data = <double*>cnp.PyArray_DATA(x)
    cdef Py_ssize_t length = x.shape[x.ndim - 1], size = cnp.PyArray_SIZE(x), start, i
    cdef double total
    for start from 0 <= start < size by length:
        total = 0
        for i in range(start, start + length):
            total += data[i]
        total = 1 / total if total else 0
        for i in range(start, start + length):
            data[i] *= total


def exponentiate_rows(cnp.ndarray x):
    """Replace logs by their exponentials, scaled so that the largest in each row is 1."""
    cdef double* data = <double*>cnp.PyArray_DATA(x)
    cdef Py_ssize_t length = x.shape[x.ndim - 1], size = cnp.PyArray_SIZE(x), start, i
    cdef double largest
    for start from 0 <= start < size by length:
        largest = -INFINITY
        for i in range(start, start + length):
            largest = max(largest, data[i])
        for i in range(start, start + length):
            data[i] -= largest
    cdef Py_ssize_t whole = size - size % WIDTH
    for i from 0 <= i < whole by WIDTH:
        store(data + i, vexp(load(data + i)))
    for i in range(whole, size):
        data[i] = lane(vexp(splat(data[i])), 0)
