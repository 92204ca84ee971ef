"""The Wald (inverse Gaussian) law.

With y = sqrt(x / mean), r = sqrt(scale / mean), a = r (y - 1 / y) and b = r (y + 1 / y), the lower
tail is phi(a) (R(-a) + R(b)) and the upper phi(a) (R(a) - R(b)), where R is Mills' ratio. Both are
log-concave in log y, which is the variable of the iteration.
"""

from libc.math cimport INFINITY, NAN

from ..engines.formula cimport apply, is_upper, parameter, signed_tail
from ..engines.law cimport Law, fill_ends
from ..engines.normal cimport normal_quantiles
from ..special.elementary cimport LOG_ROOT_TWO_PI, absolute, vexp, vlog
from ..special.householder cimport householder_step
from ..special.mills cimport mills_pair
from ..vector.kernel cimport BLOCK, Block
from ..vector.simd cimport (
    WIDTH, any_of, equal, less, load, maximum, minimum, splat, square_root, store, vd, vmask, where,
)

from ..vector.kernel import FINITE_POSITIVE, POSITIVE, Parameter

PARAMETERS = (
    Parameter("mean", FINITE_POSITIVE, POSITIVE), Parameter("scale", FINITE_POSITIVE, POSITIVE)
)

cdef enum:
    MAX_STEPS = 40
    VECTORS = BLOCK // WIDTH

cdef struct Iterate:
    vd y, r, log_target
    vmask upper, active


cdef inline vd tail_over_density(vd sum, vd gap, vd a, vmask upper) noexcept nogil:
    # sum is b + a and gap is b - a. No term cancels.
    cdef vd drop
    cdef vd ratio = mills_pair(maximum(splat(-1), where(upper, a, -a)), 0.5 * (sum + gap), &drop)
    return where(upper, gap * drop, 2.0 * ratio + sum * drop)


cdef inline vd first_guess(vd t, vd z, vd r) noexcept nogil:
    # a lies below the normal quantile z: by 1 / (2 r) if r is large, and else by a fitted amount.
    cdef vd slack = 1.48 + 1.1 * absolute(z)
    cdef vd a = z - splat(1) / square_root(4.0 * r * r + slack * slack)
    cdef vd reach = absolute(a) + square_root(a * a + 4.0 * r * r)
    cdef vmask low = less(a, splat(0))
    cdef vd y = where(low, 2.0 * r, reach) / where(low, reach, 2.0 * r)
    # The Levy law, which is the limit of a large mean, bounds the upper quantiles.
    return where(is_upper(t), minimum(r / (-t * (1.2533 + 0.38 * t * t)), y), y)


cdef inline void improve(Iterate* lanes) noexcept nogil:
    cdef vd rising = lanes.r * lanes.y, falling = lanes.r / lanes.y
    cdef vd a = rising - falling, b = rising + falling
    cdef vd tail = tail_over_density(2.0 * rising, 2.0 * falling, a, lanes.upper)
    cdef vd excess = vlog(0.3989422804014327 * tail) - (0.5 * a * a + lanes.log_target)
    cdef vd slope = where(lanes.upper, -falling, falling) * 2.0 / tail
    cdef vmask more
    cdef vd step = householder_step(excess, slope, -1.0 - a * b, -(a * a + b * b), &more)
    # The step is NaN where the tail underflows, at a quantile past the largest double.
    step = maximum(splat(-2), minimum(step, splat(2)))
    # A Pade approximant of expm1(step).
    cdef vd growth = step / (1.0 + step * (step * (1 / 12.0) - 0.5))
    lanes.y = where(lanes.active, lanes.y + lanes.y * growth, lanes.y)
    lanes.active = lanes.active & more


cdef inline vd wald_tail(vd x, const vd* p) noexcept nogil:
    cdef vd mean = p[0], half_gap = square_root(p[1]) / square_root(x)
    cdef vd a = half_gap * ((x - mean) / mean)
    cdef vmask upper = less(splat(-0.7), a)
    cdef vd small = tail_over_density(2.0 * half_gap * (x / mean), 2.0 * half_gap, a, upper)
    small = 0.3989422804014327 * vexp(-0.5 * a * a) * small
    small = where(less(absolute(a), splat(40)), small, splat(0))  # beyond that it underflows
    upper = (upper & less(splat(0), x)) | equal(x, splat(INFINITY))
    return signed_tail(small, upper)


cdef inline vd wald_log_density(vd x, const vd* p) noexcept nogil:
    cdef vd z = square_root(p[1]) / square_root(x) * ((x - p[0]) / p[0])
    cdef vd y = 0.5 * (vlog(p[1]) - 3.0 * vlog(x) - z * z) - LOG_ROOT_TWO_PI
    return where(less(splat(0), x) & less(x, splat(INFINITY)), y, splat(-INFINITY))


cdef class Wald(Law):
    cdef int map(self, const Block* block) except -1 nogil:
        cdef Iterate[VECTORS] state
        cdef Iterate* lanes = state
        cdef Iterate* end
        cdef Py_ssize_t i
        cdef vd t, mean
        cdef bint again = True
        cdef int steps = 0
        normal_quantiles(block.x, block.out, block.n)
        for i from 0 <= i < block.n by WIDTH:
            t = load(block.x + i)
            lanes.r = square_root(parameter(block, 1, i)) / square_root(parameter(block, 0, i))
            lanes.r = minimum(splat(1e20), lanes.r)
            lanes.y = first_guess(t, load(block.out + i), lanes.r)
            lanes.log_target, lanes.upper = vlog(absolute(t)), is_upper(t)
            lanes.active = less(lanes.r, splat(1e9))  # beyond that the guess is exact
            lanes += 1
        end = lanes
        # Whole passes over the block let the CPU overlap the long chains of neighbouring vectors.
        while again and steps < MAX_STEPS:
            again, lanes = False, state
            steps += 1
            while lanes < end:
                if any_of(lanes.active):
                    improve(lanes)
                    again = True
                lanes += 1
        lanes = state
        for i from 0 <= i < block.n by WIDTH:
            mean = parameter(block, 0, i)
            mean = where(equal(mean, splat(INFINITY)), splat(NAN), mean)  # as in numpy
            store(block.out + i, mean * lanes.y * lanes.y)
            lanes += 1
        return 0

    cdef int tail(self, const Block* block) except -1 nogil:
        return apply(wald_tail, block)

    cdef int log_density(self, const Block* block) except -1 nogil:
        return apply(wald_log_density, block)

    cdef int ends(self, const Block* block, double* high) except -1 nogil:
        return fill_ends(block, high, 0, INFINITY)


WALD = Wald(*PARAMETERS, cost=10.0, plan_from=8_000)
