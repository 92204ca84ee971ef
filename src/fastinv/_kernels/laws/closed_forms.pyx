"""The other families with closed forms, each written so that neither tail cancels."""

from libc.float cimport DBL_MAX, DBL_MIN
from libc.math cimport INFINITY, isfinite
from libc.stdint cimport int64_t, uint64_t

from ..engines.formula cimport (
    STEP_SLACK, apply, apply_to_output, apply_twice, is_upper, lower_probability, minus_log_lower,
    minus_log_upper, parameter, smaller_tail, tail_of_hazard, upper_probability,
)
from ..engines.law cimport Law, fill_ends
from ..engines.normal cimport normal_quantiles, plan_normal
from ..special.elementary cimport (
    LOG_ROOT_TWO_PI, absolute, normal_tail, vexp, vexpm1, vlog, vlog1p, vpow,
)
from ..vector.kernel cimport Block, Kernel, all_scalar, integer_parameter, real_parameter
from ..vector.simd cimport (
    WIDTH, any_of, at_most, equal, from_bits, from_integer, less, load, maximum, minimum,
    round_down, splat, square_root, store, to_bits, vd, vmask, where,
)
from .count_estimates cimport as_count
from .location_scale cimport times_log

from ..vector.kernel import (
    FINITE, FINITE_POSITIVE, NON_NEGATIVE, POSITIVE, Domain, Parameter, location, spread,
)

SHAPE = Parameter("a", FINITE_POSITIVE, POSITIVE)


cdef inline vd logarithm(vd x, const vd* p) noexcept nogil:
    return vlog(x)


cdef inline vd first(vd x, const vd* p) noexcept nogil:
    return p[0]


cdef inline vd second(vd x, const vd* p) noexcept nogil:
    return p[1]


cdef inline vd third(vd x, const vd* p) noexcept nogil:
    return p[2]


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
    cdef vd x = where(less(root, splat(0.5)), end + (mode - end) * root, from_mode)
    return where(equal(left, splat(-INFINITY)), left + right, x)  # as in numpy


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


cdef class ModeBetween(Law):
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
        low, mode, high = [each.name for each in self.parameters]
        rule = f"{low} <= {mode} <= {high} must hold, with {high} - {low} finite and > 0"
        return ValueError, rule


cdef class Triangular(ModeBetween):
    cdef int map(self, const Block* block) except -1 nogil:
        return apply(triangular, block)

    cdef int tail(self, const Block* block) except -1 nogil:
        return apply(triangular_tail, block)

    cdef int density(self, const Block* block) except -1 nogil:
        return apply(triangular_density, block)

    cdef int log_density(self, const Block* block) except -1 nogil:
        self.density(block)
        return apply_to_output(logarithm, block)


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


cdef int finish_lognormal(const Block* block) noexcept nogil:
    return apply_to_output(lognormal, block)


cdef class LogNormal(Law):
    cdef int map(self, const Block* block) except -1 nogil:
        normal_quantiles(block.x, block.out, block.n)
        return finish_lognormal(block)

    cdef Kernel plan(self, const Block* block, Py_ssize_t size):
        cdef Kernel planned = Law.plan(self, block, size)
        return (plan_normal(0, 1, finish_lognormal, size) or self) if planned is self else planned

    cdef int tail(self, const Block* block) except -1 nogil:
        return apply(lognormal_tail, block)

    cdef int log_density(self, const Block* block) except -1 nogil:
        return apply(lognormal_log_density, block)

    cdef int ends(self, const Block* block, double* high) except -1 nogil:
        return apply_twice(lognormal_low, lognormal_high, block, high)


LOGNORMAL = LogNormal(location("mean"), spread("sigma"), gentle=(1, 0, 4))


cdef inline vd log_quotient(vd large, vd small) noexcept nogil:
    cdef vd y = vlog1p((large - small) / small)
    cdef vmask overflows = equal(y, splat(INFINITY))
    return where(overflows, vlog(large) - vlog(small), y) if any_of(overflows) else y


cdef inline vd log_uniform(vd t, vd low, vd high, vd log_range) noexcept nogil:
    return where(is_upper(t), high, low) * vexp(t * log_range)


cdef inline vd log_uniform_tail(vd x, const vd* p) noexcept nogil:
    x = minimum(maximum(x, p[0]), p[1])
    cdef vd below = log_quotient(x, p[0]), above = log_quotient(p[1], x)
    return smaller_tail(below / (below + above), above / (below + above))


cdef inline vd log_uniform_log_density(vd x, const vd* p) noexcept nogil:
    cdef vd y = -vlog(x) - vlog(log_quotient(p[1], p[0]))
    return where(at_most(p[0], x) & at_most(x, p[1]), y, splat(-INFINITY))


cdef class LogUniform(Law):
    cdef int map(self, const Block* block) except -1 nogil:
        cdef vd low = splat(0), high = low, log_range = low
        cdef Py_ssize_t i
        for i from 0 <= i < block.n by WIDTH:
            if i == 0 or not all_scalar(block):
                low, high = parameter(block, 0, i), parameter(block, 1, i)
                log_range = log_quotient(high, low)
            store(block.out + i, log_uniform(load(block.x + i), low, high, log_range))
        return 0

    cdef int tail(self, const Block* block) except -1 nogil:
        return apply(log_uniform_tail, block)

    cdef int log_density(self, const Block* block) except -1 nogil:
        return apply(log_uniform_log_density, block)

    cdef int ends(self, const Block* block, double* high) except -1 nogil:
        return apply_twice(first, second, block, high)

    cdef Py_ssize_t first_conflict(self, const Block* block, bint strict) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(block.n):
            if real_parameter(block, 0, i) >= real_parameter(block, 1, i):
                return i
        return -1

    cdef tuple conflict(self, const Block* block, Py_ssize_t i, bint strict):
        return ValueError, "low must be < high"


# The square root of a ratio of two of these is in range.
NORMAL_DOUBLES = Domain(f"finite and >= {DBL_MIN}", DBL_MIN, DBL_MAX)
LOG_UNIFORM = LogUniform(
    Parameter("low", NORMAL_DOUBLES), Parameter("high", NORMAL_DOUBLES), has_joint_rule=True
)


# The parameters of the discrete uniform law are int64, and `high` is left out.


cdef inline vd item_count(const vd* p) noexcept nogil:
    return from_bits((to_bits(p[1]) - to_bits(p[0]) - 1) | to_bits(splat(2.0 ** 52))) - (
        2.0 ** 52 - 1
    )


cdef inline vd discrete_uniform(vd t, const vd* p) noexcept nogil:
    # The quantile is `steps` - 1 past low, or in the upper tail past high.
    cdef vd steps = -round_down((absolute(t) * STEP_SLACK - t) * item_count(p))
    return from_bits(to_bits(where(is_upper(t), p[1], p[0])) + (as_count(steps) - 1))


cdef inline vd past_low(vd x, const vd* p) noexcept nogil:
    # x - low, with low in two parts that are doubles.
    return (x - from_integer(to_bits(p[0]) >> 11 << 11)) - from_integer(to_bits(p[0]) & 2047)


cdef inline vd discrete_uniform_tail(vd x, const vd* p) noexcept nogil:
    cdef vd count = item_count(p)
    cdef vd reached = minimum(maximum(past_low(round_down(x), p) + 1.0, splat(0)), count)
    return smaller_tail(reached / count, (count - reached) / count)


cdef inline vd discrete_uniform_log_mass(vd x, const vd* p) noexcept nogil:
    cdef vd count = item_count(p), k = past_low(x, p)
    cdef vmask inside = equal(x, round_down(x)) & at_most(splat(0), k) & less(k, count)
    return where(inside, -vlog(count), splat(-INFINITY))


cdef inline vd first_item(vd x, const vd* p) noexcept nogil:
    return from_integer(to_bits(p[0]))


cdef inline vd last_item(vd x, const vd* p) noexcept nogil:
    return from_integer(to_bits(p[1]) - 1)


cdef uint64_t MOST_ITEMS = 1ULL << 52  # the values that a draw's uniform can take


cdef class DiscreteUniform(Law):
    cdef int map(self, const Block* block) except -1 nogil:
        return apply(discrete_uniform, block)

    cdef int tail(self, const Block* block) except -1 nogil:
        return apply(discrete_uniform_tail, block)

    cdef int log_mass(self, const Block* block) except -1 nogil:
        return apply(discrete_uniform_log_mass, block)

    cdef int ends(self, const Block* block, double* high) except -1 nogil:
        return apply_twice(first_item, last_item, block, high)

    cdef Py_ssize_t first_conflict(self, const Block* block, bint strict) noexcept nogil:
        cdef Py_ssize_t i
        cdef int64_t low, high
        for i in range(block.n):
            low, high = integer_parameter(block, 0, i), integer_parameter(block, 1, i)
            if low >= high or <uint64_t>high - <uint64_t>low > MOST_ITEMS:
                return i
        return -1

    cdef tuple conflict(self, const Block* block, Py_ssize_t i, bint strict):
        if integer_parameter(block, 0, i) >= integer_parameter(block, 1, i):
            return ValueError, "low must be < high"
        return ValueError, "high - low must be <= 2**52 (Generator.integers has no such limit)"


DISCRETE_UNIFORM = DiscreteUniform(
    Parameter("low", FINITE, integer=True), Parameter("high", FINITE, integer=True),
    integer=True, cost=0.4, has_joint_rule=True,
)
