"""Dirichlet draws: one gamma inversion a component, and each row divided by its sum."""

cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport PyObject

from .._driver.arguments cimport LENIENT
from .._driver.outputs cimport may_overlap, output_rows, output_type
from .._driver.source cimport Source
from .._kernels.engines.simplex cimport exponentiate_rows, least_row_total, normalise_rows
from .._kernels.vector.kernel cimport Kernel

import numpy as np

from .._driver.rewinding import AllOrNothing
from .._kernels.float_mode import in_default_mode
from .._kernels.laws.gamma_beta import ALPHA_GAMMA, ALPHA_LOG_GAMMA

cnp.import_array()

# With a smaller total, every gamma variable of a row could underflow, so their logs are drawn.
cdef double LEAST_PLAIN_TOTAL = 0.1
# Only the ratios of such minute alphas matter, and the solver would clamp them away.
cdef double MINUTE_TOTAL = 1e-170, LIFT = 1e120
# Enough for tables and threads to pay, and few enough for a temporary and for Ctrl-C.
cdef Py_ssize_t VALUES_AT_ONCE = 1 << 20


cdef int fill_rows(Source source, cnp.ndarray alpha, bint in_logs, cnp.ndarray out) except -1:
    cdef cnp.ndarray x = out
    if cnp.PyArray_TYPE(out) != cnp.NPY_FLOAT64:
        x = cnp.PyArray_EMPTY(out.ndim, out.shape, cnp.NPY_FLOAT64, False)
    cdef PyObject* values = <PyObject*>alpha
    cdef Kernel kernel = ALPHA_LOG_GAMMA if in_logs else ALPHA_GAMMA
    source.draw_as(kernel, &values, LENIENT, None, cnp.NPY_FLOAT64, x)
    cdef double* data = <double*>cnp.PyArray_DATA(x)
    if in_logs:
        exponentiate_rows(data, cnp.PyArray_SIZE(x), x.shape[x.ndim - 1])
    normalise_rows(data, cnp.PyArray_SIZE(x), x.shape[x.ndim - 1])
    return 0 if x is out else cnp.PyArray_CopyInto(out, x)


cdef int fill_in_batches(Source source, alpha, bint in_logs, cnp.ndarray out) except -1:
    """The first axis of `out` is cut, and `alpha` has the same one unless it is a single law."""
    cdef Py_ssize_t rows = out.shape[0], size = cnp.PyArray_SIZE(out), start
    if out.ndim == 1 or size <= VALUES_AT_ONCE:
        fill_rows(source, alpha, in_logs, out)
        return PyErr_CheckSignals()
    cdef Py_ssize_t batch = VALUES_AT_ONCE // (size // rows)
    for start from 0 <= start < rows by max(batch, 1):
        part = slice(start, start + batch) if batch else start
        fill_in_batches(source, alpha if alpha.ndim == 1 else alpha[part], in_logs, out[part])
    return 0


@in_default_mode
def draw_dirichlet(Source source, cnp.ndarray alpha, size, dtype, out, /):
    """Draw from the law along the last axis of `alpha`, a C-contiguous float64 array.

    Its other axes broadcast with `size`. Alphas must be >= 0, and a row of zeros draws zeros.
    """
    if cnp.PyArray_Check(out) and cnp.PyArray_ISFARRAY(out) and not cnp.PyArray_ISCARRAY(out):
        out[...] = draw_dirichlet(source, alpha, size, dtype, np.empty(out.shape, out.dtype))
        return out
    cdef cnp.ndarray result = output_rows(alpha, size, output_type(False, dtype, out), out)
    cdef double least = least_row_total(
        <double*>cnp.PyArray_DATA(alpha), cnp.PyArray_SIZE(alpha), alpha.shape[alpha.ndim - 1]
    )
    if least < MINUTE_TOTAL:
        alpha = alpha * np.where(abs(alpha).sum(axis=-1, keepdims=True) < MINUTE_TOTAL, LIFT, 1)
    elif out is not None and may_overlap(result, alpha):
        alpha = alpha.copy()
    if alpha.ndim > 1 and cnp.PyArray_SIZE(result) > VALUES_AT_ONCE:
        alpha = np.broadcast_to(alpha, np.shape(result))
    with AllOrNothing(source):
        fill_in_batches(source, alpha, least < LEAST_PLAIN_TOTAL, np.asarray(result))
    return result
