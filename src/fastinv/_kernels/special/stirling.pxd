# The gamma function, in the pieces that do not cancel when its argument is large.
#
# The Poisson mass at k is exp(-stirling_remainder(k) - deviance(k, mean, mean - k)) / sqrt(2 pi k).

from libc.float cimport DBL_MAX

from ..vector.simd cimport any_of, less, minimum, splat, vd, vmask, where
from .elementary cimport absolute, log_of_sum, vlog, vlog1p
from .gamma_polynomials cimport stirling_series, wide_log_series


cdef inline vd stirling_remainder(vd a) noexcept nogil:
    # log Gamma(a) - (a - 1/2) log a + a - log(2 pi) / 2, for a >= 1e-300.
    # Below 8 the absolute error is about 3e-15; from there on it is right to rounding.
    cdef vmask small = less(a, splat(8))
    cdef vd r = splat(1) / where(small, a + 8.0, a)
    cdef vd remainder = r * stirling_series(r * r)
    if not any_of(small):
        return remainder
    # Gamma(a + 8) / Gamma(a + 1), with its factors paired around a + 4.
    cdef vd m = (a + 1.0) * (a + 7.0), r2 = r * r
    cdef vd rising = (m * (m + 5.0)) * ((m + 8.0) * (a + 4.0)) * ((r2 * r2) * (r2 * r))
    cdef vd shift = ((a + 0.5) * vlog1p(splat(8) / a) - 8.0) - vlog(rising)
    return where(small, remainder + shift, remainder)


cdef inline vd log_gamma_step(vd c, vd a) noexcept nogil:
    # log(Gamma(c + a) / Gamma(c)) - a log(c + a + 8) for c >= 1 >= a, to a few ulp of a.
    cdef vd r = splat(1) / (c + 8.0), s = splat(1) / (c + a + 8.0)
    # The product of c + k over k < 8, and what adding a to each factor adds to it, both scaled.
    cdef vd product = splat(1), growth = splat(0), factor
    cdef int k
    for k in range(8):
        factor = (c + <double>k) * r
        growth = growth * (factor + a * r) + product * (a * r)
        product = product * factor
    # The divided difference of Stirling's series, between c + 8 and c + a + 8.
    cdef double[8] series = [
        -3617.0 / 122400, 1.0 / 156, -691.0 / 360360, 1.0 / 1188, -1.0 / 1680, 1.0 / 1260,
        -1.0 / 360, 1.0 / 12,
    ]
    cdef vd value = splat(0), slope = splat(0)
    for k in range(8):
        slope = slope * (s * s) + value
        value = value * (r * r) + series[k]
    cdef vd remainders = -a * r * s * (value + slope * s * (r + s))
    return ((c + 7.5) * vlog1p(a * r) - a) + remainders - vlog1p(growth / product)


cdef inline vd log_of_ratio(vd ratio, vd ratio_less_one) noexcept nogil:
    # Each form of the argument is used where it holds more digits.
    cdef vmask small = less(ratio, splat(0.5))
    cdef vd x = minimum(splat(DBL_MAX), where(small, ratio, ratio_less_one))
    return log_of_sum(where(small, splat(0), splat(1)), x)


cdef inline vd deviance_given_log(vd a, vd excess, vd log_ratio) noexcept nogil:
    # `deviance`, for a caller that has log(x / a).
    cdef vd s = excess / (2.0 * a + excess), z = s * s
    cdef vd near = s * (excess - a * z * wide_log_series(z))
    return where(less(absolute(s), splat(1.0 / 3)), near, excess - a * log_ratio)


cdef inline vd deviance(vd a, vd x, vd excess) noexcept nogil:
    # x - a - a log(x / a), to a few ulp, for a > 0 and finite x >= 0, where excess = x - a.
    # With a = 1 it is t - log1p(t) at t = excess.
    return deviance_given_log(a, excess, log_of_ratio(x / a, excess / a))
