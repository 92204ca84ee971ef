# A family that shifts and stretches a standard law. Its scale is its last parameter, and 0 gives
# a point mass. The two `standard_` methods read z in block.x.
from ..engines.law cimport Law
from ..special.elementary cimport absolute, flip_sign, log_of_sum, vlog
from ..vector.kernel cimport Block
from ..vector.simd cimport equal, less, mul_add, splat, vd, vmask, where


cdef extern from *:
    enum: VECTORS "(256 / WIDTH)"  # in a block


cdef class LocationScale(Law):
    cdef int loc, scale  # which parameters those are; loc is -1 if there is none
    cdef double standard_low, standard_high

    cdef int standard_tail(self, const Block* block) except -1 nogil
    cdef int standard_log_density(self, const Block* block) except -1 nogil
    cdef Block standardise(self, const Block* block, double* z) noexcept nogil


# One whose parameters are a shape, `loc` and `scale`. One table serves every loc and scale.
cdef class ShapedLaw(LocationScale):
    cdef int standard_map(self, const Block* block) except -1 nogil


cdef inline vd placed(vd z, const vd* p) noexcept nogil:
    return mul_add(p[2], z, p[1])


cdef inline vd logit(vd t) noexcept nogil:
    # log(v / (1 - v)). Near the median the odds are formed as 1 + (2 v - 1) / (1 - v).
    cdef vd v = absolute(t)
    cdef vmask central = less(splat(0.25), v)
    cdef vd base = where(central, splat(1), splat(0))
    return flip_sign(log_of_sum(base, where(central, 2.0 * v - 1.0, v) / (1.0 - v)), t)


cdef inline vd times_log(vd factor, vd x) noexcept nogil:
    return where(equal(factor, splat(0)), factor, factor * vlog(x))  # 0 log 0 is 0
