"""The PERT law: a beta law whose shapes add up to 6, measured from the nearer of its two ends.

With such small shapes, a continued fraction of fixed length gives either tail up to a share of 1/2.
"""

from libc.math cimport INFINITY

from ..engines.formula cimport apply, apply_to_output, is_upper, parameter, signed_tail
from ..engines.law cimport Law
from ..special.elementary cimport absolute, vexp, vlog, vlog1p, vpow
from ..special.family_constants cimport pert_series
from ..special.householder cimport householder_step
from ..vector.kernel cimport Block
from ..vector.simd cimport (
    WIDTH, at_most, less, load, maximum, minimum, splat, store, vd, vmask, where,
)
from .closed_forms cimport ModeBetween
from .location_scale cimport VECTORS, times_log

from ..vector.kernel import location

# Pairs of terms of the fraction. Each gains a factor of 34 or more.
cdef enum:
    DEPTH = 11
    ROUGH_DEPTH = 5  # for the first step


# Seen from one end, `a` is the shape at that end.
cdef struct Sides:
    vd a, b, width


cdef inline Sides sides_of(const vd* p, vmask from_high) noexcept nogil:
    cdef vd width = p[2] - p[0], below = p[1] - p[0], above = p[2] - p[1]
    return Sides(
        1.0 + 4.0 * (where(from_high, above, below) / width),
        1.0 + 4.0 * (where(from_high, below, above) / width),
        width,
    )


cdef inline vd tail_ratio(vd a, vd b, vd x, int depth) noexcept nogil:
    """Return the integral of s**(a - 1) (1 - s)**(b - 1) up to x <= 1/2, over x**a (1 - x)**b."""
    # DLMF 8.17.22, from the bottom up, as a quotient that is divided once.
    cdef vd top = a + <double>(2 * depth), bottom = splat(1)
    cdef double m
    cdef int k
    for k in range(depth - 1, -1, -1):
        m = k
        top, bottom = (a + (2 * m + 1)) * top + (m + 1) * (b - (m + 1)) * x * bottom, top
        top, bottom = (a + 2 * m) * top - (a + m) * (6 + m) * x * bottom, top
    return bottom / top


cdef inline vd normaliser(vd a) noexcept nogil:
    """Return 1 / B(a, 6 - a)."""
    return pert_series(0.5 * (a - 3.0) * (a - 3.0) - 1.0)


# The quantile as a share x of the width from the end of its tail, where the shape is a.
cdef struct Iterate:
    vd a, x, log_target, normaliser


cdef inline void first_guess(Iterate* lanes) noexcept nogil:
    # Two terms of the inverted series and a fitted third, which are within 1%.
    cdef vd a = lanes.a, x = vexp((lanes.log_target + vlog(a / lanes.normaliser)) / a)
    lanes.x = x * (a + 1.0) / ((a + 1.0) - (5.0 - a) * x * (1.0 + 1.15 * x))


cdef inline vd tail_over_target(const Iterate* lanes, vd t, int depth, vd* slope) noexcept nogil:
    """Return the tail over its target, and set the slope of its log against log(x)."""
    cdef vd a = lanes.a, b = 6.0 - a, x = lanes.x, y = 1.0 - x
    cdef vmask far = less(splat(0.5), x)
    cdef vd ratio = tail_ratio(where(far, b, a), where(far, a, b), minimum(x, y), depth)
    cdef vd kernel = vexp(a * vlog(x) + b * vlog1p(-x) - lanes.log_target) * lanes.normaliser
    cdef vd tail = where(far, splat(1) / absolute(t) - kernel * ratio, kernel * ratio)
    slope[0] = kernel / (y * tail)
    return tail


cdef inline void improve(Iterate* state, const Block* block, int depth) noexcept nogil:
    """Raise the error to the fourth power. Two short loops overlap better than one long one."""
    cdef vd[VECTORS] tails, slopes
    cdef vd x, odds, bend, step
    cdef vmask more
    cdef Py_ssize_t i, count = (block.n + WIDTH - 1) // WIDTH
    for i in range(count):
        tails[i] = tail_over_target(state + i, load(block.x + i * WIDTH), depth, slopes + i)
    for i in range(count):
        x = state[i].x
        odds = x / (1.0 - x)
        bend = (state[i].a - 5.0) * odds
        step = householder_step(
            vlog(tails[i]), slopes[i], state[i].a + bend, bend * (1.0 + odds), &more
        )
        # A Pade approximant of expm1(step). A quantile that has underflowed stays 0.
        step = step / (1.0 + step * (step * (1 / 12.0) - 0.5))
        state[i].x = where(less(splat(0), x), x + x * step, x)


cdef inline vd pert_tail(vd x, const vd* p) noexcept nogil:
    cdef vmask upper = less(p[2] - x, x - p[0])
    cdef Sides sides = sides_of(p, upper)
    cdef vd share = maximum(where(upper, p[2] - x, x - p[0]), splat(0)) / sides.width
    cdef vd kernel = vpow(share, sides.a) * vexp(sides.b * vlog1p(-share)) * normaliser(sides.a)
    return signed_tail(kernel * tail_ratio(sides.a, sides.b, share, DEPTH), upper)


cdef inline vd pert_log_density(vd x, const vd* p) noexcept nogil:
    cdef Sides sides = sides_of(p, less(x, x))
    cdef vd y = times_log(sides.a - 1.0, (x - p[0]) / sides.width)
    y = y + times_log(sides.b - 1.0, (p[2] - x) / sides.width)
    y = y + vlog(normaliser(sides.a)) - vlog(sides.width)
    return where(at_most(p[0], x) & at_most(x, p[2]), y, splat(-INFINITY))


cdef inline vd clamped(vd x, const vd* p) noexcept nogil:
    return minimum(maximum(x, p[0]), p[2])


cdef int clamp(const Block* block) noexcept nogil:
    return apply_to_output(clamped, block)


cdef inline void read_parameters(const Block* block, Py_ssize_t i, vd* p) noexcept nogil:
    cdef int which
    for which in range(3):
        p[which] = parameter(block, which, i)


cdef class Pert(ModeBetween):
    cdef int map(self, const Block* block) except -1 nogil:
        cdef Iterate[VECTORS] state
        cdef Iterate* lanes = state
        cdef vd[3] p
        cdef vd x
        cdef Py_ssize_t i
        for i from 0 <= i < block.n by WIDTH:
            read_parameters(block, i, p)
            lanes.a = sides_of(p, is_upper(load(block.x + i))).a
            lanes.log_target = vlog(absolute(load(block.x + i)))
            lanes.normaliser = normaliser(lanes.a)
            lanes += 1
        for i in range(lanes - state):
            first_guess(state + i)
        improve(state, block, ROUGH_DEPTH)
        improve(state, block, DEPTH)
        for i from 0 <= i < block.n by WIDTH:
            read_parameters(block, i, p)
            x = state[i // WIDTH].x * (p[2] - p[0])
            store(block.out + i, where(is_upper(load(block.x + i)), p[2] - x, p[0] + x))
        return 0

    cdef int tail(self, const Block* block) except -1 nogil:
        return apply(pert_tail, block)

    cdef int log_density(self, const Block* block) except -1 nogil:
        return apply(pert_log_density, block)


cdef Law law = Pert(
    location("low"), location("mode"), location("high"), cost=12.0, has_joint_rule=True,
    plan_from=16_000,  # from here on a new table pays for itself
)
law.finish = clamp  # a table may round past an end
PERT = law
