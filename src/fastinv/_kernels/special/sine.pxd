# Sines from one polynomial.

from libc.math cimport M_1_PI, M_PI, M_PI_2

from ..vector.simd cimport round_down, vd
from .elementary cimport absolute
from .special_polynomials cimport sine_series


cdef inline vd sine_less_angle(vd x) noexcept nogil:
    # sin(x) - x, for |x| <= pi / 2.
    cdef vd z = x * x
    return x * z * sine_series(z)


cdef inline vd sine(vd x) noexcept nogil:
    # For |x| <= pi / 2.
    return x + sine_less_angle(x)


cdef inline vd sine_and_cosine(vd x, vd* cosine) noexcept nogil:
    # For any x, with an absolute error of about an ulp of x or of 1.
    cdef vd turns = round_down(x * M_1_PI + 0.5), rest = x - turns * M_PI
    cdef vd sign = 1.0 - 2.0 * (turns - 2.0 * round_down(0.5 * turns))
    cosine[0] = sign * sine(M_PI_2 - absolute(rest))
    return sign * sine(rest)
