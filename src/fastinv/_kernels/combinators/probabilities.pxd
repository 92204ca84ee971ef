# Arithmetic on probabilities that keeps the small ones accurate.

from ..engines.formula cimport is_upper
from ..special.elementary cimport absolute, vexp, vlog1p
from ..vector.simd cimport equal, maximum, splat, vd, where


cdef extern from *:
    # A tail that has been worked out is moved by this share, toward the value that a tie should
    # give. It covers its own rounding where the part has no STEP_SLACK, as a user's CDF has not.
    const double ROUNDING_SLACK "0x1p-47"


cdef inline vd mass_of_tails(vd low, vd high) noexcept nogil:
    # The probability between two signed tails, which is 0 if they are out of order.
    cdef vd mass = where(is_upper(high) & ~is_upper(low), (0.5 - low) + (0.5 + high), high - low)
    return where(is_upper(high) | ~is_upper(low), maximum(mass, splat(0)), splat(0))


cdef inline vd log_add(vd a, vd b) noexcept nogil:
    # log(exp(a) + exp(b)). NaN in either gives NaN.
    cdef vd gap = where(equal(a, b), splat(0), absolute(a - b))
    return maximum(a, b) + vlog1p(vexp(-gap))
