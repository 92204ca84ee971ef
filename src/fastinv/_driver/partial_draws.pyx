"""Some rows of a large draw, bit for bit, without drawing the others."""

cimport numpy as cnp
from cpython.object cimport PyObject

from .._kernels.engines.operands cimport Shape, attach_all, count
from .._kernels.vector.kernel cimport Kernel
from .arguments cimport UNCHECKED, bind, items
from .job cimport Job
from .outputs cimport output_type
from .source cimport Source

import numpy as np

cnp.import_array()


cdef class Rows(Source):
    """A source for one call of `sample`, which then gives only rows `start` to `stop`.

    The bit generator stands where the whole draw starts. The parameters must fit `size`.
    """

    cdef Py_ssize_t start, stop

    def __init__(self, bit_generator, start, stop):
        Source.__init__(self, bit_generator, 1)
        self.start, self.stop = start, stop

    def sample(self, Kernel kernel, tuple values, size, dtype=None, out=None):
        cdef Job job
        cdef Shape whole
        cdef list arrays = bind(kernel, items(kernel, values), UNCHECKED, &job.arguments, &whole)
        whole.ndim = len(size)
        for axis, length in enumerate(size):
            whole.dims[axis] = length
        job.type_number = output_type(kernel.integer, dtype, out)
        cdef cnp.ndarray result = np.empty(
            (self.stop - self.start, *size[1:]), cnp.PyArray_DescrFromType(job.type_number)
        )
        job.size = cnp.PyArray_SIZE(result)
        if job.size == 0:
            return result
        if arrays is not None:
            attach_all(&job.arguments, kernel, arrays, &whole)
        planned = kernel.plan(&job.arguments.block, count(&whole))
        job.kernel, job.offset = <PyObject*>planned, count(&whole) // whole.dims[0] * self.start
        job.out, job.item_size = cnp.PyArray_BYTES(result), cnp.PyArray_ITEMSIZE(result)
        self.bit_generator.advance(job.offset)
        self.feed(&job, (kernel, result, arrays))
        return result
