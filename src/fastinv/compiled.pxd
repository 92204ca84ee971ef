# Distributions for Cython code, without the GIL. docs/cython.md has an example.

cimport cython
from libc.stdint cimport int64_t
from numpy.random cimport bitgen_t


# CompiledLaw(X) takes any distribution with scalar parameters. Threads may share one.
@cython.final
cdef class CompiledLaw:
    cdef object _bound

    cdef double sample(self, bitgen_t* bits) except? -1 nogil
    cdef int64_t sample_integer(self, bitgen_t* bits) except? -1 nogil  # for a law of integers
    cdef double ppf(self, double u) except? -1 nogil
    cdef double isf(self, double q) except? -1 nogil
    cdef double cdf(self, double x) except? -1 nogil
    cdef double sf(self, double x) except? -1 nogil


# The bits of a Generator, a RandomState or a bit generator, valid for as long as that lives.
# One thread at a time may draw from them.
cdef bitgen_t* bits_of(rng) except NULL
