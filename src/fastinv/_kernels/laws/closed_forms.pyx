"""The other families with closed forms, each written so that neither tail cancels."""

from libc.math cimport INFINITY, isfinite

from ..engines.formula cimport (
    apply, apply_to_output, apply_twice, is_upper, lower_probability, minus_log_lower,
    minus_log_upper, smaller_tail, tail_of_hazard, upper_probability,
)
from ..engines.law cimport Law, fill_ends
from ..engines.normal cimport normal_quantiles
from ..special.elementary cimport LOG_ROOT_TWO_PI, normal_tail, vexp, vexpm1, vlog, vlog1p, vpow
from ..vector.kernel cimport Block, real_parameter
from ..vector.simd cimport (
    at_most, equal, less, maximum, minimum, splat, square_root, vd, vmask, where,
)

from ..vector.kernel import FINITE_POSITIVE, NON_NEGATIVE, POSITIVE, Parameter, location, spread

SHAPE = Parameter("a", FINITE_POSITIVE, POSITIVE)


cdef inline vd logarithm(vd x, const vd* p) noexcept nogil:
    return vlog(x)


cdef inline vd first(vd x, const vd* p) noexcept nogil:
    return p[0]


cdef inline vd second(vd x, const vd* p) noexcept nogil:
    return p[1]


cdef inline vd third(vd x, const vd* p) noexcept nogil:
    return p[2]


cdef inline vd times_log(vd factor, vd x) noexcept nogil:
    return where(equal(factor, splat(0)), factor, factor * vlog(x))  # 0 log 0 is 0


cdef inline vd uniform(vd t, const vd* p) noexcept nogil:
    cdef vd low = p[0], high = p[1]
    return where(is_upper(t), high, low) + t * (high - low)


cdef inline vd uniform_tail(vd x, const vd* p) noexcept nogil:
    cdef vd below = maximum(x - p[0], splat(0)), above = maximum(p[1] - x, splat(0))
    cdef vd tail = smaller_tail(below / (p[1] - p[0]), above / (p[1] - p[0]))
    return where(less(x, p[0]), splat(0), where(less(x, p[1]), tail, splat(-0.0)))


cdef inline vd uniform_density(vd x, const vd* p) noexcept nogil:
    return where(at_most(p[0], x) & at_most(x, p[1]), splat(1) / (p[1] - p[0]), splat(0))


cdef class Uniform(Law):
    cdef int map(self, const Block* block) except -1 nogil:
        return apply(uniform, block)

    cdef int tail(self, const Block* block) except -1 nogil:
        return apply(uniform_tail, block)

    cdef int density(self, const Block* block) except -1 nogil:
        return apply(uniform_density, block)

    cdef int log_density(self, const Block* block) except -1 nogil:
        self.density(block)
        return apply_to_output(logarithm, block)

    cdef int ends(self, const Block* block, double* high) except -1 nogil:
        return apply_twice(first, second, block, high)

    cdef Py_ssize_t first_conflict(self, const Block* block, bint strict) noexcept nogil:
        cdef Py_ssize_t i
        cdef double width
        for i in range(block.n):
            width = real_parameter(block, 1, i) - real_parameter(block, 0, i)
            if not (isfinite(width) and width >= 0):
                return i
        return -1

    cdef tuple conflict(self, const Block* block, Py_ssize_t i, bint strict):
        if isfinite(real_parameter(block, 1, i) - real_parameter(block, 0, i)):
            return ValueError, "low must be <= high"
        return ValueError if strict else OverflowError, "high - low must be finite"


UNIFORM = Uniform(location("low"), location("high"), cost=0.3, has_joint_rule=True)


cdef inline vd over_shape(vd x, vd a) noexcept nogil:
    # The reciprocal is hoisted when a is a scalar. Clamping keeps 0 / a at 0 for a tiny a.
    return x * minimum(splat(1.7976931348623157e308), splat(1) / a)


cdef inline vd weibull(vd log_exponential, const vd* p) noexcept nogil:
    # numpy defines weibull(0) as 0.
    return where(equal(p[0], splat(0)), splat(0), vexp(over_shape(log_exponential, p[0])))


cdef inline vd weibull_tail(vd x, const vd* p) noexcept nogil:
    return tail_of_hazard(vpow(maximum(x, splat(0)), p[0]))


cdef inline vd weibull_log_density(vd x, const vd* p) noexcept nogil:
    cdef vd y = vlog(p[0]) + times_log(p[0] - 1.0, x) - vpow(x, p[0])
    return where(at_most(splat(0), x) & less(x, splat(INFINITY)), y, splat(-INFINITY))


cdef class Weibull(Law):
    cdef int map(self, const Block* block) except -1 nogil:
        apply(minus_log_upper, block)
        apply_to_output(logarithm, block)
        return apply_to_output(weibull, block)

    cdef int tail(self, const Block* block) except -1 nogil:
        return apply(weibull_tail, block)

    cdef int log_density(self, const Block* block) except -1 nogil:
        return apply(weibull_log_density, block)

    cdef int ends(self, const Block* block, double* high) except -1 nogil:
        return fill_ends(block, high, 0, INFINITY)


WEIBULL = Weibull(Parameter("a", FINITE_POSITIVE, NON_NEGATIVE), gentle=(0, 0.2, 1e6))


cdef inline vd pareto(vd exponential, const vd* p) noexcept nogil:
    return vexpm1(over_shape(exponential, p[0]))


cdef inline vd pareto_tail(vd x, const vd* p) noexcept nogil:
    return tail_of_hazard(p[0] * vlog1p(maximum(x, splat(0))))


cdef inline vd pareto_log_density(vd x, const vd* p) noexcept nogil:
    return where(less(x, splat(0)), splat(-INFINITY), vlog(p[0]) - (p[0] + 1.0) * vlog1p(x))


cdef class Pareto(Law):
    cdef int map(self, const Block* block) except -1 nogil:
        apply(minus_log_upper, block)
        return apply_to_output(pareto, block)

    cdef int tail(self, const Block* block) except -1 nogil:
        return apply(pareto_tail, block)

    cdef int log_density(self, const Block* block) except -1 nogil:
        return apply(pareto_log_density, block)

    cdef int ends(self, const Block* block, double* high) except -1 nogil:
        return fill_ends(block, high, 0, INFINITY)


PARETO = Pareto(SHAPE, gentle=(0, 0.6, 1e6))


cdef inline vd power(vd minus_log_u, const vd* p) noexcept nogil:
    return vexp(-over_shape(minus_log_u, p[0]))


cdef inline vd power_tail(vd x, const vd* p) noexcept nogil:
    x = minimum(maximum(x, splat(0)), splat(1))
    return smaller_tail(vpow(x, p[0]), -vexpm1(p[0] * vlog(x)))


cdef inline vd power_log_density(vd x, const vd* p) noexcept nogil:
    cdef vd y = vlog(p[0]) + times_log(p[0] - 1.0, x)
    return where(at_most(splat(0), x) & at_most(x, splat(1)), y, splat(-INFINITY))


cdef class Power(Law):
    cdef int map(self, const Block* block) except -1 nogil:
        apply(minus_log_lower, block)
        return apply_to_output(power, block)

    cdef int tail(self, const Block* block) except -1 nogil:
        return apply(power_tail, block)

    cdef int log_density(self, const Block* block) except -1 nogil:
        return apply(power_log_density, block)

    cdef int ends(self, const Block* block, double* high) except -1 nogil:
        return fill_ends(block, high, 0, 1)


POWER = Power(SHAPE, gentle=(0, 0.2, 1e6))


cdef inline vd triangular(vd t, const vd* p) noexcept nogil:
    cdef vd left = p[0], mode = p[1], right = p[2]
    cdef vd left_mass = (mode - left) / (right - left), right_mass = (right - mode) / (right - left)
    # u less F(mode), from the tail that t stands for.
    cdef vd past_mode = where(is_upper(t), right_mass + t, t - left_mass)
    cdef vmask rising = less(past_mode, splat(0))
    cdef vd end = where(rising, left, right)
    cdef vd outside = where(rising, lower_probability(t), upper_probability(t))
    # x lies a share r = sqrt(outside / mass) of the way from the end to the mode. Measure from
    # the nearer of the two, with 1 - r = (1 - r**2) / (1 + r).
    cdef vd per_mass = where(rising, splat(1) / left_mass, splat(1) / right_mass)
    cdef vd root = square_root(outside * per_mass)
    cdef vd from_mode = mode + past_mode * (right - left) / (1.0 + root)
    return where(less(root, splat(0.5)), end + (mode - end) * root, from_mode)


cdef inline vd mass_below(vd x, vd left, vd mode, vd right) noexcept nogil:
    # Shares are multiplied, since a product of minute widths would underflow.
    x = minimum(maximum(x, left), right)
    cdef vd rising = (x - left) / (mode - left) * ((x - left) / (right - left))
    cdef vd falling = (mode - left) + (x - mode) * (1.0 + (right - x) / (right - mode))
    return where(less(x, mode), rising, where(less(x, right), falling / (right - left), splat(1)))


cdef inline vd triangular_tail(vd x, const vd* p) noexcept nogil:
    return smaller_tail(mass_below(x, p[0], p[1], p[2]), mass_below(-x, -p[2], -p[1], -p[0]))


cdef inline vd triangular_density(vd x, const vd* p) noexcept nogil:
    cdef vd left = p[0], mode = p[1], right = p[2]
    cdef vd height = where(less(x, mode), (x - left) / (mode - left), (right - x) / (right - mode))
    return 2.0 * where(equal(x, mode), splat(1), maximum(height, splat(0))) / (right - left)


cdef class Triangular(Law):
    cdef int map(self, const Block* block) except -1 nogil:
        return apply(triangular, block)

    cdef int tail(self, const Block* block) except -1 nogil:
        return apply(triangular_tail, block)

    cdef int density(self, const Block* block) except -1 nogil:
        return apply(triangular_density, block)

    cdef int log_density(self, const Block* block) except -1 nogil:
        self.density(block)
        return apply_to_output(logarithm, block)

    cdef int ends(self, const Block* block, double* high) except -1 nogil:
        return apply_twice(first, third, block, high)

    cdef Py_ssize_t first_conflict(self, const Block* block, bint strict) noexcept nogil:
        cdef Py_ssize_t i
        cdef double left, mode, right
        for i in range(block.n):
            left, mode = real_parameter(block, 0, i), real_parameter(block, 1, i)
            right = real_parameter(block, 2, i)
            if left > mode or mode > right or left == right or (
                strict and not isfinite(right - left)
            ):
                return i
        return -1

    cdef tuple conflict(self, const Block* block, Py_ssize_t i, bint strict):
        return ValueError, "left <= mode <= right must hold, with right - left finite and > 0"


TRIANGULAR = Triangular(location("left"), location("mode"), location("right"), has_joint_rule=True)


cdef inline vd lognormal(vd z, const vd* p) noexcept nogil:
    return vexp(p[0] + p[1] * z)


cdef inline vd lognormal_tail(vd x, const vd* p) noexcept nogil:
    # At a point mass, log(exp(mean)) may round to the wrong side of the mean.
    cdef vd point = where(less(x, vexp(p[0])), splat(0), splat(-0.0))
    cdef vd z = (vlog(maximum(x, splat(0))) - p[0]) / p[1]
    return where(equal(p[1], splat(0)), point, normal_tail(z))


cdef inline vd lognormal_log_density(vd x, const vd* p) noexcept nogil:
    cdef vd log_x = vlog(x), z = (log_x - p[0]) / p[1]
    cdef vd y = -0.5 * z * z - (LOG_ROOT_TWO_PI + vlog(p[1])) - log_x
    cdef vd point = where(equal(x, vexp(p[0])), splat(INFINITY), splat(-INFINITY))
    return where(equal(p[1], splat(0)), point, where(less(splat(0), x), y, splat(-INFINITY)))


cdef inline vd lognormal_low(vd x, const vd* p) noexcept nogil:
    return where(equal(p[1], splat(0)), vexp(p[0]), splat(0))


cdef inline vd lognormal_high(vd x, const vd* p) noexcept nogil:
    return where(equal(p[1], splat(0)), vexp(p[0]), splat(INFINITY))


cdef class LogNormal(Law):
    cdef int map(self, const Block* block) except -1 nogil:
        normal_quantiles(block.x, block.out, block.n)
        return apply_to_output(lognormal, block)

    cdef int tail(self, const Block* block) except -1 nogil:
        return apply(lognormal_tail, block)

    cdef int log_density(self, const Block* block) except -1 nogil:
        return apply(lognormal_log_density, block)

    cdef int ends(self, const Block* block, double* high) except -1 nogil:
        return apply_twice(lognormal_low, lognormal_high, block, high)


LOGNORMAL = LogNormal(location("mean"), spread("sigma"), gentle=(1, 0, 4))
