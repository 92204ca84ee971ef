# cython: binding=True
"""Kernels fed from an array: quantiles at given probabilities, and other element-wise functions."""

cimport cython
cimport numpy as cnp
from cpython.object cimport PyObject

from .._kernels.engines.blocks cimport LOWER, UPPER, Side, broadcast
from .._kernels.engines.law cimport Law, Quantity, find_quantity
from .._kernels.engines.operands cimport Shape, attach, attach_all, widen_shape
from .._kernels.float_mode cimport CallersMode, enter_default_mode, restore_mode
from .._kernels.vector.intrinsics cimport as_int64
from .._kernels.vector.kernel cimport BLOCK, PADDING, Block, Kernel
from .arguments cimport UNCHECKED, bind, items
from .conversion cimport as_readable, as_reals, real_scalar
from .job cimport PROBABILITIES, VALUES, Job, run, run_lightly

import functools

cnp.import_array()


@cython.final
cdef class Finder(Kernel):
    """A quantity of a law, as a kernel."""

    cdef Law law
    cdef Quantity quantity

    cdef int map(self, const Block* block) except -1 nogil:
        return find_quantity(self.law, self.quantity, block)


cdef Kernel finder(Law law, Quantity quantity):
    cdef Finder kernel = Finder.__new__(Finder)
    kernel.law, kernel.quantity, kernel.cost = law, quantity, 3 * law.cost
    return kernel


cdef inline Kernel planned(Kernel kernel, const Block* block, Py_ssize_t size, bint as_drawn):
    if as_drawn or not isinstance(kernel, Law):
        return kernel.plan(block, size)
    return (<Law>kernel).plan_reals(block, size)


cdef map_array(
    Job* job, Kernel kernel, Kernel runner, list arrays, Shape* shape, x, str name, bint as_drawn
):
    """Finish a job that `bind` began for `kernel`. With no `runner`, the kernel plans one."""
    cdef cnp.ndarray inputs = as_readable(as_reals(x, name), False)
    widen_shape(shape, inputs)
    job.type_number = cnp.NPY_INT64 if as_drawn and kernel.integer else cnp.NPY_FLOAT64
    cdef cnp.ndarray result = cnp.PyArray_EMPTY(shape.ndim, shape.dims, job.type_number, False)
    job.size, job.offset = cnp.PyArray_SIZE(result), 0
    if job.size == 0:
        return result
    attach(&job.values, inputs, False, shape)
    if arrays is not None:
        attach_all(&job.arguments, kernel, arrays, shape)
    if runner is None:
        runner = planned(kernel, &job.arguments.block, job.size, as_drawn)
    job.kernel, job.out, job.item_size = <PyObject*>runner, cnp.PyArray_BYTES(result), 8
    if job.size <= BLOCK:
        run_lightly(job)
    else:
        run(job, (kernel, result, inputs, arrays), 0)
    return result if result.ndim else result[()]


cdef inline bint is_number(x):
    return isinstance(x, float) or type(x) is int


def evaluate(Kernel kernel, x, tuple values=()):
    """Return the kernel at each x, broadcast with its parameters' values."""
    cdef Job job
    cdef Shape shape
    cdef list arrays
    cdef CallersMode mode = enter_default_mode()
    try:
        arrays = bind(kernel, items(kernel, values), UNCHECKED, &job.arguments, &shape)
        job.feed = VALUES
        return map_array(&job, kernel, None, arrays, &shape, x, "x", False)
    finally:
        restore_mode(mode)


cpdef find(Law law, tuple values, Quantity quantity, x):
    """Return a quantity of the law at each x, broadcast with its parameters' values."""
    cdef Job job
    cdef Shape shape
    cdef double[PADDING] point, result
    cdef Block* block = &job.arguments.block
    cdef list arrays
    cdef CallersMode mode = enter_default_mode()
    try:
        arrays = bind(law, items(law, values), UNCHECKED, &job.arguments, &shape)
        if arrays is None and is_number(x):
            broadcast(x, point)
            block.x, block.out, block.n = point, result, 1
            find_quantity(law, quantity, block)
            return real_scalar(result[0])
        job.feed = VALUES
        return map_array(&job, law, finder(law, quantity), arrays, &shape, x, "x", False)
    finally:
        restore_mode(mode)


def quick_for_floats(method, Quantity quantity):
    """Wrap a method so that one float spares the interpreter, which is a third of its time."""

    def quick(self, x):
        if isinstance(x, float):
            return find(self._law, self._values, quantity, x)
        return method(self, x)

    return functools.update_wrapper(quick, method)


def quantiles(Kernel kernel, p, Side side, tuple values=(), bint as_drawn=False):
    """Return the quantiles at p. At 0 and 1 a Law gives its ends, and all else outside is NaN.

    An integer law gives int64 only if `as_drawn`, and p must then lie strictly inside.
    """
    cdef Job job
    cdef Shape shape
    cdef double[PADDING] tail, result
    cdef Block* block = &job.arguments.block
    cdef list arrays
    cdef double u = p if isinstance(p, float) else 0
    cdef CallersMode mode = enter_default_mode()
    try:
        arrays = bind(kernel, items(kernel, values), UNCHECKED, &job.arguments, &shape)
        if arrays is None and 0 < u < 1 and not as_drawn and (side == LOWER or side == UPPER):
            if side == LOWER:
                broadcast(u - 1 if u > 0.5 else u, tail)
            else:
                broadcast(-u if u < 0.5 else 1 - u, tail)
            block.x, block.out, block.n = tail, result, 1
            runner = planned(kernel, block, 1, False)
            runner.map(block)
            return real_scalar(<double>as_int64(result[0]) if runner.integer else result[0])
        job.feed, job.side = PROBABILITIES, side
        job.law = <PyObject*>kernel if isinstance(kernel, Law) else NULL
        return map_array(&job, kernel, None, arrays, &shape, p, "the probability", as_drawn)
    finally:
        restore_mode(mode)
