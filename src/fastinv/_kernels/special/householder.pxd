# A fourth-order step toward the point where a tail probability takes a given value.

from ..vector.simd cimport less, maximum, minimum, splat, vd, vmask, where
from .elementary cimport absolute


cdef inline vd householder_step(vd excess, vd slope, vd score, vd bend, vmask* more) noexcept nogil:
    # excess is log(tail / target), and slope its derivative. score and bend are the first two
    # derivatives of the log-density. `more` is cleared where this step ends within rounding.
    cdef vd newton = -excess / slope
    cdef vd second = (score - slope) * newton
    cdef vd third = ((score - slope) * (score - 2.0 * slope) + bend) * newton * newton
    cdef vd size = second * second + absolute(third)
    more[0] = less(splat(1e-7), size + newton * newton)
    cdef vd factor = (6.0 + 3.0 * second) / (6.0 + 6.0 * second + third)
    cdef vd damped = splat(1) / minimum(splat(2), maximum(splat(0.5), 1.0 + 0.5 * second))
    return newton * where(less(size, splat(0.5)), factor, damped)
