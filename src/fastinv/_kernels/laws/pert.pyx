"""The PERT law: a beta law whose shapes add up to 6, measured from the nearer of its two ends.

With such small shapes, a continued fraction of fixed length gives either tail up to a share of 1/2.
"""

from libc.math cimport INFINITY

from ..engines.formula cimport apply, apply_to_output, is_upper, parameter, signed_tail
from ..engines.law cimport Law
from ..special.elementary cimport absolute, vexp, vexpm1, vlog, vlog1p, vpow
from ..special.householder cimport householder_step
from ..vector.kernel cimport BLOCK, Block
from ..vector.simd cimport (
    WIDTH, at_most, less, load, maximum, minimum, splat, store, vd, vmask, where,
)
from .closed_forms cimport ModeBetween
from .location_scale cimport times_log

from ..vector.kernel import location

cdef enum:
    DEPTH = 11  # pairs of terms. Each pair gains a factor of 34 or more.
    STEPS = 2  # the first guess is within 1%, and each step raises the error to the fourth power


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


cdef inline vd tail_ratio(vd a, vd b, vd x) noexcept nogil:
    """Return the integral of s**(a - 1) (1 - s)**(b - 1) up to x <= 1/2, over x**a (1 - x)**b."""
    # DLMF 8.17.22, from the bottom up, as a quotient that is divided once.
    cdef vd top = a + <double>(2 * DEPTH), bottom = splat(1)
    cdef double m
    cdef int k
    for k in range(DEPTH - 1, -1, -1):
        m = k
        top, bottom = (a + (2 * m + 1)) * top + (m + 1) * (b - (m + 1)) * x * bottom, top
        top, bottom = (a + 2 * m) * top - (a + m) * (6 + m) * x * bottom, top
    return bottom / top


cdef inline vd beta_function(const Sides* sides) noexcept nogil:
    cdef vd half = splat(0.5)
    return (tail_ratio(sides.a, sides.b, half) + tail_ratio(sides.b, sides.a, half)) * (1.0 / 64)


cdef inline vd first_guess(const Sides* sides, vd t, vd beta) noexcept nogil:
    """Return the share of the width between the quantile and the end of its tail."""
    # Two terms of the inverted series, and a fitted third.
    cdef vd x = vexp((vlog(absolute(t)) + vlog(sides.a * beta)) / sides.a)
    return x / (1.0 - (sides.b - 1.0) / (sides.a + 1.0) * x * (1.0 + 1.15 * x))


cdef inline vd improved(vd x, vd t, const vd* p, vd beta) noexcept nogil:
    cdef Sides sides = sides_of(p, is_upper(t))
    cdef vmask far = less(splat(0.5), x), more
    cdef vd a = sides.a, b = sides.b, y = 1.0 - x, odds = x / y
    cdef vd ratio = tail_ratio(where(far, b, a), where(far, a, b), minimum(x, y))
    # The kernel x**a y**b / beta, over the target.
    cdef vd kernel = vexp(a * vlog(x) + b * vlog1p(-x) - vlog(absolute(t))) / beta
    cdef vd tail = where(far, splat(1) / absolute(t) - kernel * ratio, kernel * ratio)
    cdef vd score = a - (b - 1.0) * odds, bend = (1.0 - b) * odds / y
    cdef vd step = householder_step(vlog(tail), kernel / (y * tail), score, bend, &more)
    return where(less(splat(0), x), x + x * vexpm1(step), x)


cdef inline vd pert_tail(vd x, const vd* p) noexcept nogil:
    cdef vmask upper = less(p[2] - x, x - p[0])
    cdef Sides sides = sides_of(p, upper)
    cdef vd share = maximum(where(upper, p[2] - x, x - p[0]), splat(0)) / sides.width
    cdef vd kernel = vpow(share, sides.a) * vexp(sides.b * vlog1p(-share))
    return signed_tail(kernel * tail_ratio(sides.a, sides.b, share) / beta_function(&sides), upper)


cdef inline vd pert_log_density(vd x, const vd* p) noexcept nogil:
    cdef Sides sides = sides_of(p, less(x, x))
    cdef vd y = times_log(sides.a - 1.0, (x - p[0]) / sides.width)
    y = y + times_log(sides.b - 1.0, (p[2] - x) / sides.width)
    y = y - vlog(beta_function(&sides)) - vlog(sides.width)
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
        cdef double[BLOCK] betas
        cdef vd[3] p
        cdef Sides sides
        cdef vd t, x
        cdef Py_ssize_t i
        cdef int _
        for i from 0 <= i < block.n by WIDTH:
            read_parameters(block, i, p)
            t = load(block.x + i)
            sides = sides_of(p, is_upper(t))
            store(betas + i, beta_function(&sides))
            store(block.out + i, first_guess(&sides, t, load(betas + i)))
        for _ in range(STEPS):
            for i from 0 <= i < block.n by WIDTH:
                read_parameters(block, i, p)
                x = improved(load(block.out + i), load(block.x + i), p, load(betas + i))
                store(block.out + i, x)
        for i from 0 <= i < block.n by WIDTH:
            read_parameters(block, i, p)
            x = load(block.out + i) * (p[2] - p[0])
            store(block.out + i, where(is_upper(load(block.x + i)), p[2] - x, p[0] + x))
        return 0

    cdef int tail(self, const Block* block) except -1 nogil:
        return apply(pert_tail, block)

    cdef int log_density(self, const Block* block) except -1 nogil:
        return apply(pert_log_density, block)


cdef Law law = Pert(
    location("low"), location("mode"), location("high"), cost=15.0, has_joint_rule=True,
    plan_from=16_000,  # from here on a new table pays for itself
)
law.finish = clamp  # a table may round past an end
PERT = law
