"""Kernels fed from an array: quantiles at given probabilities, and other element-wise functions."""

cimport numpy as cnp
from cpython.object cimport PyObject

from .._kernels.engines.blocks cimport Side
from .._kernels.vector.kernel cimport BLOCK, Kernel
from .arguments cimport UNCHECKED, bind, items
from .job cimport PROBABILITIES, VALUES, Job, run, run_range
from .operands cimport Shape, as_readable, attach, attach_all, widen_shape

cnp.import_array()


cdef cnp.ndarray map_array(Job* job, Kernel kernel, x, tuple values, int type_number):
    cdef Shape shape
    cdef list arrays = bind(kernel, items(kernel, values), UNCHECKED, &job.arguments, &shape)
    cdef cnp.ndarray inputs = as_readable(x, False)
    widen_shape(&shape, inputs)
    cdef cnp.ndarray result = cnp.PyArray_EMPTY(shape.ndim, shape.dims, type_number, False)
    job.size, job.offset, job.saw_end = cnp.PyArray_SIZE(result), 0, False
    if job.size == 0:
        return result
    attach(&job.values, inputs, False, &shape)
    if arrays is not None:
        attach_all(&job.arguments, kernel, arrays, &shape)
    kernel = kernel.plan(&job.arguments.block, job.size)
    job.kernel = <PyObject*>kernel
    job.out, job.type_number, job.item_size = cnp.PyArray_BYTES(result), type_number, 8
    if job.size <= BLOCK:
        run_range(job, NULL, 0, job.size)
    else:
        run(job, (result, inputs, arrays), 0)
    return result


def evaluate(Kernel kernel, x, tuple values=()):
    """Return the kernel at each x as a float64 array, broadcast with its parameters' values."""
    cdef Job job
    job.feed = VALUES
    return map_array(&job, kernel, x, values, cnp.NPY_FLOAT64)


def quantiles(Kernel kernel, p, Side side, tuple values=(), *, bint as_drawn=False):
    """Return the quantiles as an array, and whether any p was not strictly inside (0, 1).

    The caller replaces the results for those. An integer law gives int64 only if `as_drawn`.
    """
    cdef Job job
    job.feed, job.side = PROBABILITIES, side
    cdef int type_number = cnp.NPY_INT64 if as_drawn and kernel.integer else cnp.NPY_FLOAT64
    return map_array(&job, kernel, p, values, type_number), job.saw_end
