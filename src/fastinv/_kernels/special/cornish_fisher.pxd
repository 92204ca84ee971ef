# Written by tools/make_cornish_fisher.py; change that script, not this file.

from ..vector.simd cimport splat, vd


cdef enum:
    TERMS = 7


cdef inline void cornish_fisher(vd a, vd b, vd* c) noexcept nogil:
    # The standardised quantile is z + sum(c[j] z**j), for skewness a and variance 1 / b.
    cdef vd a2 = a * a, b2 = b * b
    cdef vd a3 = a2 * a, a4 = a2 * a2, a5 = a4 * a
    c[0] = (
        splat(-0.0)
        - 1.0 / 6.0 * (a)
        - 1.0 / 45.0 * (a * b)
        + 1.0 / 405.0 * (a3)
        + 1.0 / 756.0 * (a * b2)
        - 37.0 / 17010.0 * (a3 * b)
        + 23.0 / 102060.0 * (a5)
    )
    c[1] = (
        splat(-0.0)
        + 1.0 / 48.0 * (b)
        - 7.0 / 144.0 * (a2)
        + 181.0 / 23040.0 * (b2)
        + 349.0 / 34560.0 * (a2 * b)
        - 433.0 / 622080.0 * (a4)
    )
    c[2] = (
        splat(-0.0)
        + 1.0 / 6.0 * (a)
        + 7.0 / 720.0 * (a * b)
        - 7.0 / 6480.0 * (a3)
        - 493.0 / 48384.0 * (a * b2)
        - 2591.0 / 1088640.0 * (a3 * b)
        - 923.0 / 6531840.0 * (a5)
    )
    c[3] = (
        splat(-0.0)
        - 1.0 / 48.0 * (b)
        + 1.0 / 144.0 * (a2)
        - 1.0 / 1920.0 * (b2)
        - 59.0 / 17280.0 * (a2 * b)
        + 1.0 / 2430.0 * (a4)
    )
    c[4] = (
        splat(-0.0)
        + 1.0 / 240.0 * (a * b)
        - 1.0 / 2160.0 * (a3)
        + 43.0 / 48384.0 * (a * b2)
        + 97.0 / 120960.0 * (a3 * b)
        - 1.0 / 26880.0 * (a5)
    )
    c[5] = (
        splat(-0.0)
        - 13.0 / 23040.0 * (b2)
        - 1.0 / 1280.0 * (a2 * b)
        + 1.0 / 69120.0 * (a4)
    )
    c[6] = (
        splat(-0.0)
        + 5.0 / 12096.0 * (a * b2)
        + 13.0 / 90720.0 * (a3 * b)
        + 1.0 / 544320.0 * (a5)
    )
