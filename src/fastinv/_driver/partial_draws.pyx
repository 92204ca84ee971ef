"""A part of a large draw, bit for bit, without drawing the rest."""

cimport numpy as cnp
from cpython.object cimport PyObject

from .._kernels.engines.operands cimport Shape, attach_all, count
from .._kernels.float_mode cimport CallersMode, enter_default_mode, restore_mode
from .._kernels.vector.kernel cimport Kernel
from .arguments cimport UNCHECKED, bind, items
from .job cimport Job
from .outputs cimport output_type
from .parameter_sets cimport plan_draws
from .source cimport Source

import math

import numpy as np

cnp.import_array()

cdef enum:
    MOST_WASTE = 4096  # values that are drawn and dropped sooner than skipped
    VALUES_AT_ONCE = 1 << 16  # of which some are dropped


cdef class Part(Source):
    """A source for one call of `sample`, which then gives only one slice of each axis.

    The bit generator stands where the whole draw starts. The parameters must fit `size`.
    """

    cdef tuple slices, size
    cdef Py_ssize_t used  # words
    cdef object owners

    def __init__(self, bit_generator, slices):
        Source.__init__(self, bit_generator, 1)
        self.slices = tuple(slices)

    def sample(self, Kernel kernel, tuple values, size, dtype=None, out=None):
        cdef Job job
        cdef Shape whole
        cdef list arrays = bind(kernel, items(kernel, values), UNCHECKED, &job.arguments, &whole)
        self.size, whole.ndim = tuple(size), len(size)
        for axis, length in enumerate(size):
            whole.dims[axis] = length
        job.type_number = output_type(kernel.integer, dtype, out)
        shape = [part.stop - part.start for part in self.slices]
        result = np.empty(shape, cnp.PyArray_DescrFromType(job.type_number))
        if result.size == 0:
            return result
        cdef CallersMode mode = enter_default_mode()
        try:
            if arrays is not None:
                attach_all(&job.arguments, kernel, arrays, &whole)
            planned = plan_draws(kernel, &job.arguments, count(&whole))
            job.kernel, self.owners = <PyObject*>planned, (kernel, arrays)
            self.fill_slices(&job, result, 0, 0)
        finally:
            restore_mode(mode)
        return result

    cdef int fill_slices(self, Job* job, target, int axis, Py_ssize_t offset) except -1:
        """Fill `target`, which has this axis and those after it, in the draws from `offset` on."""
        cdef tuple inner = self.size[axis + 1:]
        cdef Py_ssize_t row = math.prod(inner), waste = row - target.size // len(target), start
        cdef Py_ssize_t step = max(VALUES_AT_ONCE // row, 1) if waste <= MOST_WASTE else 1
        offset += self.slices[axis].start * row
        if waste == 0:
            return self.fill_run(job, target, offset)
        for start from 0 <= start < len(target) by step:
            if waste > MOST_WASTE:
                self.fill_slices(job, target[start], axis + 1, offset + start * row)
                continue
            rows = np.empty((min(step, len(target) - start), *inner), target.dtype)
            self.fill_run(job, rows, offset + start * row)
            target[start:start + step] = rows[(slice(None), *self.slices[axis + 1:])]
        return 0

    cdef int fill_run(self, Job* job, cnp.ndarray target, Py_ssize_t offset) except -1:
        job.size, job.offset = cnp.PyArray_SIZE(target), offset
        job.out, job.item_size = cnp.PyArray_BYTES(target), cnp.PyArray_ITEMSIZE(target)
        if offset != self.used:
            self.bit_generator.advance(offset - self.used)
        self.used = offset + job.size
        return self.feed(job, (self.owners, target))
