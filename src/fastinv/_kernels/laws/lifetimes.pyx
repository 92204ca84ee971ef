"""Laws of lifetimes and of extremes: closed forms with one shape, then any `loc`, then `scale`."""

from libc.math cimport INFINITY

from ..engines.formula cimport (
    apply, apply_to_output, apply_twice, minus_log_lower, minus_log_upper, mirrored, parameter,
    signed_tail, tail_of_hazard,
)
from ..special.elementary cimport absolute, vexp, vexpm1, vlog, vlog1p, vpow
from ..vector.kernel cimport Block
from ..vector.simd cimport WIDTH, any_of, equal, less, load, maximum, splat, store, vd, vmask, where
from .location_scale cimport LocationScale, ShapedLaw, logit, placed, times_log

from ..vector.kernel import FINITE_POSITIVE, Domain, Parameter, location

# These limits keep a product or quotient of the shape and a logarithm in range.
SHAPE = Parameter("shape", Domain("in [1e-150, 1e150]", 1e-150, 1e150))
XI = Parameter("xi", Domain("in [-1e150, 1e150]", -1e150, 1e150))
SCALE = Parameter("scale", FINITE_POSITIVE)

cdef double LINEAR = 1e-17  # below this, expm1 and log1p return their argument


cdef inline vd log_odds(vd t, const vd* p) noexcept nogil:
    return logit(t)


cdef inline vd log_logistic(vd log_odds, const vd* p) noexcept nogil:
    return p[1] * vexp(log_odds * (splat(1) / p[0]))


cdef inline vd smaller_odds(vd z, vd shape) noexcept nogil:
    return vpow(maximum(z, splat(0)), where(less(splat(1), z), -shape, shape))


cdef inline vd log_logistic_tail(vd z, const vd* p) noexcept nogil:
    cdef vd odds = smaller_odds(z, p[0])
    return signed_tail(odds / (1.0 + odds), less(splat(1), z))


cdef inline vd log_logistic_log_density(vd z, const vd* p) noexcept nogil:
    cdef vd power = where(less(splat(1), z), -p[0], p[0]) - 1.0
    cdef vd y = vlog(p[0]) + times_log(power, z) - 2.0 * vlog1p(smaller_odds(z, p[0]))
    return where(less(z, splat(0)), splat(-INFINITY), y)


cdef class LogLogistic(LocationScale):
    cdef int map(self, const Block* block) except -1 nogil:
        apply(log_odds, block)
        return apply_to_output(log_logistic, block)

    cdef int standard_tail(self, const Block* block) except -1 nogil:
        return apply(log_logistic_tail, block)

    cdef int standard_log_density(self, const Block* block) except -1 nogil:
        return apply(log_logistic_log_density, block)


LOG_LOGISTIC = LogLogistic(SHAPE, SCALE, support=(0, INFINITY), gentle=(0, 0.6, 1e6))


cdef inline vd gompertz(vd hazard, const vd* p) noexcept nogil:
    return p[1] * vlog1p(hazard * (splat(1) / p[0]))


cdef inline vd gompertz_tail(vd z, const vd* p) noexcept nogil:
    return tail_of_hazard(p[0] * vexpm1(maximum(z, splat(0))))


cdef inline vd gompertz_log_density(vd z, const vd* p) noexcept nogil:
    return where(less(z, splat(0)), splat(-INFINITY), vlog(p[0]) + z - p[0] * vexpm1(z))


cdef class Gompertz(LocationScale):
    cdef int map(self, const Block* block) except -1 nogil:
        apply(minus_log_upper, block)
        return apply_to_output(gompertz, block)

    cdef int standard_tail(self, const Block* block) except -1 nogil:
        return apply(gompertz_tail, block)

    cdef int standard_log_density(self, const Block* block) except -1 nogil:
        return apply(gompertz_log_density, block)


GOMPERTZ = Gompertz(SHAPE, SCALE, support=(0, INFINITY), gentle=(0, 1e-6, 1e6))


# The last two laws are z = expm1(xi y) / xi, for y exponential or Gumbel. xi = 0 leaves y as it is.


cdef inline vd bent(vd y, const vd* p) noexcept nogil:
    cdef vd power = p[0] * y
    return where(less(absolute(power), splat(LINEAR)), y, vexpm1(power) * (splat(1) / p[0]))


cdef inline vd straightened(vd z, vd xi) noexcept nogil:
    """Return y, which is infinite at the end of the support and beyond."""
    cdef vd product = maximum(splat(-1), xi * z), logarithm = vlog1p(product)
    cdef vmask overflows = equal(product, splat(INFINITY))
    if any_of(overflows):
        logarithm = where(overflows, vlog(absolute(xi)) + vlog(absolute(z)), logarithm)
    return where(less(absolute(product), splat(LINEAR)) | equal(xi, splat(0)), z, logarithm / xi)


cdef inline vd log_slope(vd z, vd y, vd xi) noexcept nogil:
    """Return log(exp(-y) dy/dz). At xi = -1 that is 0 up to the very end."""
    cdef vd slope = where(equal(xi, splat(-1)), splat(0), -(1.0 + xi) * y)
    return where(less(xi * z, splat(-1)), splat(-INFINITY), slope)


cdef inline vd pole(const vd* p) noexcept nogil:
    return placed(-(splat(1) / p[0]), p)  # rounded as a quantile is, so that none lies beyond it


cdef inline vd upper_end(vd x, const vd* p) noexcept nogil:
    return where(less(p[0], splat(0)), pole(p), splat(INFINITY))


cdef inline vd tail_at_upper_end(vd t, vd x, const vd* p) noexcept nogil:
    return where(less(x, upper_end(x, p)), t, splat(-0.0))


cdef class Bent(ShapedLaw):
    cdef int tail(self, const Block* block) except -1 nogil:
        # With xi < -1, much mass lies within rounding of the end.
        cdef vd[3] p
        cdef Py_ssize_t i
        cdef int which
        LocationScale.tail(self, block)
        for i from 0 <= i < block.n by WIDTH:
            for which in range(3):
                p[which] = parameter(block, which, i)
            store(block.out + i, tail_at_upper_end(load(block.out + i), load(block.x + i), p))
        return 0


cdef inline vd pareto_tail(vd z, const vd* p) noexcept nogil:
    return tail_of_hazard(straightened(maximum(z, splat(0)), p[0]))


cdef inline vd pareto_log_density(vd z, const vd* p) noexcept nogil:
    return where(less(z, splat(0)), splat(-INFINITY), log_slope(z, straightened(z, p[0]), p[0]))


cdef inline vd pareto_lower_end(vd x, const vd* p) noexcept nogil:
    return p[1]


cdef class GeneralizedPareto(Bent):
    cdef int standard_map(self, const Block* block) except -1 nogil:
        apply(minus_log_upper, block)
        return apply_to_output(bent, block)

    cdef int standard_tail(self, const Block* block) except -1 nogil:
        return apply(pareto_tail, block)

    cdef int standard_log_density(self, const Block* block) except -1 nogil:
        return apply(pareto_log_density, block)

    cdef int ends(self, const Block* block, double* high) except -1 nogil:
        return apply_twice(pareto_lower_end, upper_end, block, high)


# Below these, a table could round past the upper end. Above, its cells would be split.
GENTLE_XI = 0, -0.5, 1.6
GENERALIZED_PARETO = GeneralizedPareto(XI, location("loc"), SCALE, gentle=GENTLE_XI)


cdef inline vd minus_log(vd x, const vd* p) noexcept nogil:
    return -vlog(x)


cdef inline vd extreme_tail(vd z, const vd* p) noexcept nogil:
    return mirrored(tail_of_hazard(vexp(-straightened(z, p[0]))))


cdef inline vd extreme_log_density(vd z, const vd* p) noexcept nogil:
    cdef vd y = straightened(z, p[0])
    return where(less(splat(-INFINITY), y), log_slope(z, y, p[0]) - vexp(-y), y)


cdef inline vd extreme_lower_end(vd x, const vd* p) noexcept nogil:
    return where(less(splat(0), p[0]), pole(p), splat(-INFINITY))


cdef class ExtremeValue(Bent):
    cdef int standard_map(self, const Block* block) except -1 nogil:
        apply(minus_log_lower, block)
        apply_to_output(minus_log, block)
        return apply_to_output(bent, block)

    cdef int standard_tail(self, const Block* block) except -1 nogil:
        return apply(extreme_tail, block)

    cdef int standard_log_density(self, const Block* block) except -1 nogil:
        return apply(extreme_log_density, block)

    cdef int ends(self, const Block* block, double* high) except -1 nogil:
        return apply_twice(extreme_lower_end, upper_end, block, high)


EXTREME_VALUE = ExtremeValue(XI, location("loc"), SCALE, gentle=GENTLE_XI)
