"""Quantiles with a closed form, each written so that neither tail cancels."""

from libc.math cimport isfinite

from ..engines.formula cimport (
    apply, apply_to_output, is_upper, log_lower_probability, log_upper_probability,
    lower_probability, upper_probability,
)
from ..engines.solving cimport Tabled
from ..special.elementary cimport absolute, flip_sign, log_of_sum, vexp, vexpm1, vlog
from ..special.polynomials cimport tan_series
from ..vector.kernel cimport Block, Kernel, real_parameter
from ..vector.simd cimport equal, less, minimum, splat, square_root, vd, vmask, where

from ..vector.kernel import FINITE_POSITIVE, NON_NEGATIVE, POSITIVE, Parameter, location, spread

LOC = location("loc")
SCALE = spread("scale")
SHAPE = Parameter("a", FINITE_POSITIVE, POSITIVE)


cdef inline vd uniform(vd t, const vd* p) noexcept nogil:
    cdef vd low = p[0], high = p[1]
    return where(is_upper(t), high, low) + t * (high - low)


cdef class Uniform(Kernel):
    cdef int map(self, const Block* block) except -1 nogil:
        return apply(uniform, block)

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


cdef inline vd exponential(vd t, const vd* p) noexcept nogil:
    return -p[0] * log_upper_probability(t)


cdef class Exponential(Kernel):
    cdef int map(self, const Block* block) except -1 nogil:
        return apply(exponential, block)


EXPONENTIAL = Exponential(SCALE)


cdef inline vd logistic(vd t, const vd* p) noexcept nogil:
    # log(v / (1 - v)). Near the median the odds are formed as 1 + (2 v - 1) / (1 - v).
    cdef vd v = absolute(t)
    cdef vmask central = less(splat(0.25), v)
    cdef vd base = where(central, splat(1), splat(0))
    cdef vd log_odds = log_of_sum(base, where(central, 2.0 * v - 1.0, v) / (1.0 - v))
    return p[0] + p[1] * flip_sign(log_odds, t)


cdef class Logistic(Kernel):
    cdef int map(self, const Block* block) except -1 nogil:
        return apply(logistic, block)


LOGISTIC = Logistic(LOC, SCALE)


cdef inline vd laplace(vd t, const vd* p) noexcept nogil:
    return p[0] + p[1] * flip_sign(vlog(2.0 * absolute(t)), t)


cdef class Laplace(Kernel):
    cdef int map(self, const Block* block) except -1 nogil:
        return apply(laplace, block)


LAPLACE = Laplace(LOC, SCALE)


cdef inline vd minus_log_lower(vd t, const vd* p) noexcept nogil:
    return -log_lower_probability(t)


cdef inline vd minus_log_upper(vd t, const vd* p) noexcept nogil:
    return -log_upper_probability(t)


cdef inline vd gumbel(vd minus_log_u, const vd* p) noexcept nogil:
    return p[0] - p[1] * vlog(minus_log_u)


cdef class Gumbel(Tabled):
    cdef int map(self, const Block* block) except -1 nogil:
        apply(minus_log_lower, block)
        return apply_to_output(gumbel, block)


GUMBEL = Gumbel(LOC, SCALE, gentle=(1, 1e-100, 1e100))


cdef inline vd cauchy(vd t, const vd* p) noexcept nogil:
    # cot(pi v) is 1 / tan(pi v) in the tail and tan(pi (1/2 - v)) near the median.
    cdef vd v = absolute(t)
    cdef vd y = minimum(v, 0.5 - v)
    cdef vd top = y * tan_series(y * y), bottom = 0.25 - y * y
    cdef vmask tail = less(v, splat(0.25))
    return p[0] - flip_sign(p[1] * where(tail, bottom, top) / where(tail, top, bottom), t)


cdef class Cauchy(Kernel):
    cdef int map(self, const Block* block) except -1 nogil:
        return apply(cauchy, block)


CAUCHY = Cauchy(LOC, SCALE)


cdef inline vd rayleigh(vd exponential, const vd* p) noexcept nogil:
    return p[0] * square_root(2.0 * exponential)


cdef class Rayleigh(Kernel):
    cdef int map(self, const Block* block) except -1 nogil:
        apply(minus_log_upper, block)
        return apply_to_output(rayleigh, block)


RAYLEIGH = Rayleigh(SCALE)


cdef inline vd logarithm(vd x, const vd* p) noexcept nogil:
    return vlog(x)


cdef inline vd over_shape(vd x, vd a) noexcept nogil:
    # The reciprocal is hoisted when a is a scalar. Clamping keeps 0 / a at 0 for a tiny a.
    return x * minimum(splat(1.7976931348623157e308), splat(1) / a)


cdef inline vd weibull(vd log_exponential, const vd* p) noexcept nogil:
    # numpy defines weibull(0) as 0.
    return where(equal(p[0], splat(0)), splat(0), vexp(over_shape(log_exponential, p[0])))


cdef class Weibull(Tabled):
    cdef int map(self, const Block* block) except -1 nogil:
        apply(minus_log_upper, block)
        apply_to_output(logarithm, block)
        return apply_to_output(weibull, block)


WEIBULL = Weibull(Parameter("a", FINITE_POSITIVE, NON_NEGATIVE), gentle=(0, 0.2, 1e6))


cdef inline vd pareto(vd exponential, const vd* p) noexcept nogil:
    return vexpm1(over_shape(exponential, p[0]))


cdef class Pareto(Tabled):
    cdef int map(self, const Block* block) except -1 nogil:
        apply(minus_log_upper, block)
        return apply_to_output(pareto, block)


PARETO = Pareto(SHAPE, gentle=(0, 0.6, 1e6))


cdef inline vd power(vd minus_log_u, const vd* p) noexcept nogil:
    return vexp(-over_shape(minus_log_u, p[0]))


cdef class Power(Tabled):
    cdef int map(self, const Block* block) except -1 nogil:
        apply(minus_log_lower, block)
        return apply_to_output(power, block)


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


cdef class Triangular(Kernel):
    cdef int map(self, const Block* block) except -1 nogil:
        return apply(triangular, block)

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
