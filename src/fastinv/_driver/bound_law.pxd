# A law with its scalar parameters and its planned kernels: all that a call needs without the GIL.
# numba calls these functions by their addresses, so integrations/numba.py repeats the signatures.

cimport cython
from numpy.random cimport bitgen_t

from .._kernels.engines.blocks cimport Side
from .._kernels.engines.law cimport Law, Quantity
from .._kernels.vector.kernel cimport Block, Kernel


@cython.final
cdef class BoundLaw:
    cdef readonly object distribution
    cdef Law law
    cdef Kernel drawn, reals  # as planned for draws, and for quantiles
    cdef Block block
    cdef size_t serial  # unlike an address, never that of an earlier law


# Draws are int64 if `drawn` is an integer kernel. Arrays are contiguous, and need no padding.
cdef int draw(BoundLaw bound, bitgen_t* bits, double* out) except -1 nogil
cdef int draw_many(BoundLaw bound, bitgen_t* bits, double* out, Py_ssize_t n) except -1 nogil
cdef int quantiles_at(
    BoundLaw bound, Side side, const double* p, double* out, Py_ssize_t n
) except -1 nogil
cdef int quantity_at(
    BoundLaw bound, Quantity quantity, const double* x, double* out, Py_ssize_t n
) except -1 nogil

# What this thread has drawn ahead for the law, or NULL if the bit generator is not ours.
cdef void* slot_of(BoundLaw bound, void* next_double) noexcept nogil
# Move the pending exception to `errors_set_aside`, for a caller that has exceptions of its own.
cdef void set_error_aside() noexcept with gil
