# The Poisson mass as peak * exp(-deviance), from which Loader (2000) builds the binomial one.
# Binomial and hypergeometric masses are quotients of these, and neither part cancels badly.

from ..vector.simd cimport less, splat, vd, vmask, where
from .elementary cimport vlog
from .stirling cimport deviance, stirling_remainder


cdef inline vd log_peak(vd k) noexcept nogil:
    # The log of the mass at k when the mean is k too.
    cdef vmask positive = less(splat(0), k)
    k = where(positive, k, splat(8))
    return where(positive, -0.5 * vlog(6.283185307179586 * k) - stirling_remainder(k), splat(0))


cdef inline vd count_deviance(vd k, vd mean, vd excess) noexcept nogil:
    # excess is mean - k, right to a few ulp of itself.
    return where(less(splat(0), k), deviance(k, mean, excess), mean)
