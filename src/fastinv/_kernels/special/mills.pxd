# Normal masses of short or distant intervals, through Mills' ratio R(z) = Phi(-z) / phi(z).

from ..vector.simd cimport splat, vd
from .special_polynomials cimport mills_with_slope


cdef inline vd mills_pair(vd a, vd b, vd* drop) noexcept nogil:
    # Return R(b), and set drop to (R(a) - R(b)) / (b - a), which keeps its relative precision
    # however close a and b are. Both must be at least -1.
    cdef vd over_a = splat(1) / (a + 6.0), over_b = splat(1) / (b + 6.0), slope
    cdef vd ratio = mills_with_slope(1.0 - 10.0 * over_b, 1.0 - 10.0 * over_a, &slope)
    drop[0] = (ratio - 10.0 * over_a * slope) * over_a * over_b
    return ratio * over_b
