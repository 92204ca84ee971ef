"""Kernels and laws whose values come from Python."""

cimport cython
cimport numpy as cnp
from libc.string cimport memcpy

from ..vector.kernel cimport Block, Kernel, pad
from .law cimport Law, fill_ends

import numpy as np

cnp.import_array()


cdef int call_on_block(function, const Block* block) except -1:
    """Fill block.out from a function of a float64 array."""
    cdef cnp.npy_intp n = block.n
    cdef cnp.ndarray x = cnp.PyArray_EMPTY(1, &n, cnp.NPY_FLOAT64, False)
    memcpy(cnp.PyArray_DATA(x), block.x, 8 * n)
    with np.errstate(all="ignore"):
        values = function(x)
    cdef cnp.ndarray y = np.ascontiguousarray(values, np.float64).reshape(n)
    memcpy(block.out, cnp.PyArray_DATA(y), 8 * n)
    pad(block.out, n)
    return 0


@cython.final
cdef class Callback(Kernel):
    """A kernel that calls `function` with a float64 array."""

    def __init__(self, function, *, cost=1000.0):
        Kernel.__init__(self, cost=cost)
        self.function = function

    cdef int map(self, const Block* block) except -1 nogil:
        with gil:
            return call_on_block(self.function, block)


@cython.final
cdef class CallbackLaw(Law):
    """The contract for a law with no parameters that is written in Python.

    Its quantiles come from a kernel, such as a table, and the rest from the owner's methods.
    """

    cdef object owner
    cdef Kernel drawn, reals

    def __init__(self, owner, Kernel drawn, Kernel reals):
        self.owner, self.drawn, self.reals = owner, drawn, reals
        self.parameters, self.integer, self.cost = (), drawn.integer, drawn.cost

    cdef int map(self, const Block* block) except -1 nogil:
        return self.drawn.map(block)

    cdef Kernel plan(self, const Block* block, Py_ssize_t size):
        return self.drawn.plan(block, size)

    cdef Kernel plan_reals(self, const Block* block, Py_ssize_t size):
        return self.reals.plan(block, size)

    cdef int tail(self, const Block* block) except -1 nogil:
        with gil:
            return call_on_block(self.owner._tail, block)

    cdef int log_density(self, const Block* block) except -1 nogil:
        with gil:
            return call_on_block(self.owner._logpdf, block)

    cdef int log_mass(self, const Block* block) except -1 nogil:
        with gil:
            return call_on_block(self.owner._logpmf, block)

    cdef int ends(self, const Block* block, double* high) except -1 nogil:
        cdef double least, most
        with gil:
            least, most = self.owner.support()
        return fill_ends(block, high, least, most)
