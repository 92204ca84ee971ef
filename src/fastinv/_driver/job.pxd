from cpython.object cimport PyObject
from numpy.random cimport bitgen_t

from .._kernels.bits.stream cimport Stream
from .._kernels.engines.blocks cimport Side
from .._kernels.engines.operands cimport Arguments, Operand


# Where a kernel's input comes from.
cdef enum Feed:
    OWN_STREAM
    OTHER_BITS
    PROBABILITIES
    VALUES

cdef struct Job:
    PyObject* kernel
    Arguments arguments
    Py_ssize_t size
    Py_ssize_t offset  # of the first value, in the arrays of parameters
    # The input.
    Feed feed
    Stream* stream
    bitgen_t* bits
    Operand values
    Side side
    PyObject* law  # whose ends are the quantiles at 0 and 1, or NULL
    # The output, which is contiguous.
    char* out
    int type_number
    size_t item_size


cdef int run_range(Job* job, Stream* stream, Py_ssize_t start, Py_ssize_t stop) except -1 nogil
cdef int run_lightly(Job* job) except -1 nogil
cdef int run(Job* job, owners, int threads) except -1
