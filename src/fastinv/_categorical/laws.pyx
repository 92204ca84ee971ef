"""What the categorical draws share. A *law* is a float64 vector of weights or of logits."""

cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY

from .._driver.conversion cimport as_shape
from .._driver.outputs cimport output_array
from .._driver.source cimport Source
from .._kernels.bits.stream cimport fill
from .._kernels.engines.operands cimport Shape
from .._kernels.engines.weights cimport to_masses
from .._kernels.vector.kernel cimport PADDING, UNIFORMS

import math

import numpy as np

from .._driver.errors import refusal
from .._kernels.engines.steps import Steps

cnp.import_array()

cdef Py_ssize_t UNIFORMS_BETWEEN_SIGNALS = 1 << 20


cpdef tuple given_law(weights, logits):
    """Return whichever argument was given, and its name."""
    if (weights is None) == (logits is None):
        raise TypeError("give either weights or logits")
    return (weights, "weights") if logits is None else (logits, "logits")


cdef int refuse_law(cnp.ndarray row, bint logits, tuple index) except -1:
    """Say why the row at this index is not a law."""
    name, rule = ("logits", "finite or -inf") if logits else ("weights", "finite and >= 0")
    valid = (row >= (-INFINITY if logits else 0)) & (row < INFINITY)
    if not valid.all():
        item = int(valid.argmin())
        raise ValueError(refusal(name, rule, (*index, item), row[item]))
    culprit = f", but row {list(index)} is" if index else ""
    raise ValueError(f"{name} must not all be {'-inf' if logits else 'zero'}{culprit}")


cpdef cnp.ndarray masses_of(cnp.ndarray law, bint logits):
    """Check a law, and return masses in proportion to it whose sum cannot overflow."""
    cdef cnp.npy_intp count = law.shape[0], length = count + PADDING
    cdef cnp.ndarray masses = cnp.PyArray_EMPTY(1, &length, cnp.NPY_FLOAT64, False)
    if not to_masses(doubles(law), count, logits, doubles(masses)):
        refuse_law(law, logits, ())
    return masses[:count]


def steps_of(cnp.ndarray law, bint logits, values=None):
    """Check a law, and return its kernel."""
    cdef cnp.ndarray masses = masses_of(law, True) if logits else law
    return Steps(masses, values=values, draws=0)


cdef Py_ssize_t draw_count(size, out) except? -1:
    """Return how many values a call asks for, before any memory is taken for them."""
    if size is None:
        return 1 if out is None else np.size(out)
    return size if type(size) is int and 0 <= size < 2**63 else math.prod(as_shape(size))


cdef cnp.ndarray new_draws(size, out):
    """Return the int64 array to draw in, which has no axes if there is no `size` or `out`."""
    cdef Shape shape
    shape.ndim = 0
    return output_array(&shape, size, cnp.NPY_INT64, out, False)


cdef int fill_with_uniforms(Source source, cnp.ndarray slots) except -1:
    """Write the next uniforms, as float64, in a contiguous array. The caller holds the lock."""
    cdef double* u = doubles(slots)
    cdef Py_ssize_t n = cnp.PyArray_SIZE(slots), start, stop, i
    for start from 0 <= start < n by UNIFORMS_BETWEEN_SIGNALS:
        PyErr_CheckSignals()
        stop = min(start + UNIFORMS_BETWEEN_SIGNALS, n)
        if source.is_own:
            fill(source.stream, UNIFORMS, u + start, stop - start)
        else:
            for i in range(start, stop):
                u[i] = source.bits.next_double(source.bits.state) or 2.0 ** -54
    return 0
