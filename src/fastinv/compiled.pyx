"""Distributions for Cython code: `from fastinv.compiled cimport CompiledLaw, bits_of`."""

cimport cython
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdint cimport int64_t
from numpy.random cimport bitgen_t

from ._driver.bound_law cimport BoundLaw, draw, quantiles_at, quantity_at
from ._kernels.engines.blocks cimport LOWER, UPPER
from ._kernels.engines.law cimport CDF, SF
from ._kernels.vector.intrinsics cimport as_int64

import numpy as np

from ._distribution import Distribution
from ._driver.seeds import bit_generator_for


@cython.final
cdef class CompiledLaw:
    """A distribution whose methods Cython code can call without the GIL.

    Parameters
    ----------
    distribution : Distribution
        Any law with scalar parameters.

    Examples
    --------
    >>> cdef CompiledLaw X = CompiledLaw(fi.Gamma(2.5))  # doctest: +SKIP
    >>> cdef double x = X.sample(bits_of(rng))  # doctest: +SKIP
    """

    def __cinit__(self, distribution):
        if not isinstance(distribution, Distribution):
            raise TypeError(f"expected a fastinv distribution, but got {type(distribution)}")
        self._bound = BoundLaw(distribution)

    def __reduce__(self):
        return CompiledLaw, (self._bound.distribution,)

    cdef double sample(self, bitgen_t* bits) except? -1 nogil:
        cdef double x
        draw(<BoundLaw>self._bound, bits, &x)
        return <double>as_int64(x) if (<BoundLaw>self._bound).drawn.integer else x

    cdef int64_t sample_integer(self, bitgen_t* bits) except? -1 nogil:
        cdef double x
        if not (<BoundLaw>self._bound).drawn.integer:
            with gil:
                raise TypeError(f"{self._bound.distribution!r} is not a law of integers")
        draw(<BoundLaw>self._bound, bits, &x)
        return as_int64(x)

    cdef double ppf(self, double u) except? -1 nogil:
        quantiles_at(<BoundLaw>self._bound, LOWER, &u, &u, 1)
        return u

    cdef double isf(self, double q) except? -1 nogil:
        quantiles_at(<BoundLaw>self._bound, UPPER, &q, &q, 1)
        return q

    cdef double cdf(self, double x) except? -1 nogil:
        quantity_at(<BoundLaw>self._bound, CDF, &x, &x, 1)
        return x

    cdef double sf(self, double x) except? -1 nogil:
        quantity_at(<BoundLaw>self._bound, SF, &x, &x, 1)
        return x


cdef bitgen_t* bits_of(rng) except NULL:
    # A seed will not do: nothing would keep its bit generator alive.
    if not isinstance(rng, (np.random.Generator, np.random.RandomState, np.random.BitGenerator)):
        raise TypeError(f"rng must be a Generator or a bit generator, but is {rng!r}")
    return <bitgen_t*>PyCapsule_GetPointer(bit_generator_for(rng).capsule, "BitGenerator")
