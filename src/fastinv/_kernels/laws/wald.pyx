"""The Wald (inverse Gaussian) law.

With y = sqrt(x / mean), r = sqrt(scale / mean), a = r (y - 1 / y) and b = r (y + 1 / y), the lower
tail is phi(a) (R(-a) + R(b)) and the upper phi(a) (R(a) - R(b)), where R is Mills' ratio. Both are
log-concave in log y, which is the variable of the iteration. It has one shape, r, so a surface
serves it.
"""

from libc.math cimport INFINITY, NAN
from libc.stdint cimport int64_t

from ..engines.formula cimport apply, apply_to_output, is_upper, parameter, signed_tail
from ..engines.lanes cimport solve_missed
from ..engines.law cimport Law, fill_ends
from ..engines.normal cimport normal_quantiles
from ..special.elementary cimport LOG_ROOT_TWO_PI, absolute, vexp, vlog
from ..special.householder cimport householder_step
from ..special.mills cimport mills_pair
from ..special.quantile_series cimport Score, Series, product_term, sum_by_score
from ..vector.kernel cimport BLOCK, Block, Kernel, all_scalar
from ..vector.simd cimport (
    WIDTH, any_of, equal, less, load, maximum, minimum, splat, square_root, store, vd, vmask, where,
)
from .series_cells cimport expand_solutions
from .surface cimport BULK_SIZE, LEAST_SHAPE, Surface, new_surface

from ..vector.kernel import FINITE_POSITIVE, POSITIVE, Parameter

PARAMETERS = (
    Parameter("mean", FINITE_POSITIVE, POSITIVE), Parameter("scale", FINITE_POSITIVE, POSITIVE)
)

cdef enum:
    MAX_STEPS = 40
    VECTORS = BLOCK // WIDTH
    TABLE_SIZE = 16_000  # from here on a new table pays for itself

cdef double NORMAL_R = 1e9  # from here on, the first guess is exact
cdef double LARGEST_R = 1e20  # beyond this, x is the mean to rounding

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


cdef int solve_roots(const Block* block, const double* r) except -1 nogil:
    """Map signed tails to y."""
    cdef Iterate[VECTORS] state
    cdef Iterate* lanes = state
    cdef Iterate* end
    cdef Py_ssize_t i
    cdef vd t
    cdef bint again = True
    cdef int steps = 0
    normal_quantiles(block.x, block.out, block.n)
    for i from 0 <= i < block.n by WIDTH:
        t, lanes.r = load(block.x + i), minimum(splat(LARGEST_R), load(r + i))
        lanes.y = first_guess(t, load(block.out + i), lanes.r)
        lanes.log_target, lanes.upper = vlog(absolute(t)), is_upper(t)
        lanes.active = less(lanes.r, splat(NORMAL_R))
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
    for i from 0 <= i < block.n by WIDTH:
        store(block.out + i, state[i // WIDTH].y)
    return 0


cdef class Solver(Kernel):
    cdef int map(self, const Block* block) except -1 nogil:
        cdef double[BLOCK] r
        cdef Py_ssize_t i
        cdef vd mean
        for i from 0 <= i < block.n by WIDTH:
            store(r + i, square_root(parameter(block, 1, i)) / square_root(parameter(block, 0, i)))
        solve_roots(block, r)
        for i from 0 <= i < block.n by WIDTH:
            mean = parameter(block, 0, i)
            mean = where(equal(mean, splat(INFINITY)), splat(NAN), mean)  # as in numpy
            store(block.out + i, mean * load(block.out + i) * load(block.out + i))
        return 0


cdef int solve_surface(const Block* block, double* slopes) except -1 nogil:
    """Solve for w = log(x / mean), given r."""
    cdef double[BLOCK] r
    cdef Py_ssize_t i
    cdef vd y, a
    for i from 0 <= i < block.n by WIDTH:
        store(r + i, parameter(block, 0, i))
    solve_roots(block, r)
    for i from 0 <= i < block.n by WIDTH:
        y = load(block.out + i)
        store(block.out + i, 2.0 * vlog(y))
        if slopes:
            a = load(r + i) * (y - splat(1) / y)
            store(slopes + i, vexp(0.5 * a * a + LOG_ROOT_TWO_PI) * y / load(r + i))
    return 0


cdef inline vd score_term(Score* score, const vd* slope, int k) noexcept nogil:
    # Minus the score of w is 1/2 + r**2 sinh(w).
    cdef vd* sinh = score.terms[0]
    cdef vd* cosh = score.terms[1]
    cdef vd half = 0.5 * score.shape * score.shape, rising, falling
    if k:
        sinh[k] = product_term(cosh, slope, k - 1) * (1.0 / k)
        cosh[k] = product_term(sinh, slope, k - 1) * (1.0 / k)
        return sinh[k]
    rising, falling = half * vexp(score.w), half * vexp(-score.w)
    sinh[0], cosh[0] = rising - falling, rising + falling
    return sinh[0] + 0.5


cdef inline void sum_series(void* score, Series* series) noexcept nogil:
    sum_by_score(score_term, <Score*>score, series)


cdef int64_t expand(
    const Block* block, const double* centres, double radius, double** rows
) except -1 nogil:
    return expand_solutions(solve_surface, sum_series, block, centres, radius, rows)


cdef inline vmask is_on_surface(const vd* p) noexcept nogil:
    return less((LEAST_SHAPE * LEAST_SHAPE) * p[0], p[1]) & less(p[1], (NORMAL_R * NORMAL_R) * p[0])


cdef inline vd shape_of(vd t, const vd* p) noexcept nogil:
    return where(is_on_surface(p), square_root(p[1] / p[0]), splat(1))


cdef inline vd value_of(vd w, const vd* p) noexcept nogil:
    return where(is_on_surface(p), p[0] * vexp(w), splat(NAN))


cdef class Wald(Law):
    cdef Kernel surface

    def __init__(self, Kernel surface):
        Law.__init__(self, *PARAMETERS, cost=6.0, plan_from=TABLE_SIZE)
        self.surface, self.exact = surface, Solver()

    cdef Kernel plan(self, const Block* block, Py_ssize_t size):
        if size >= BULK_SIZE and not all_scalar(block):
            return IN_BULK
        return Law.plan(self, block, size)

    cdef int map(self, const Block* block) except -1 nogil:
        cdef double[BLOCK] shapes
        cdef Block inner = block[0]
        cdef vd[2] p = [splat(block.scalar[0]), splat(block.scalar[1])]
        if all_scalar(block) and not any_of(is_on_surface(p)):
            return self.exact.map(block)
        inner.out, shapes[0] = shapes, 1
        apply(shape_of, &inner)
        inner.out, inner.scalar[0], inner.array[1] = block.out, shapes[0], NULL
        inner.array[0] = NULL if all_scalar(block) else &shapes[0]
        self.surface.map(&inner)
        apply_to_output(value_of, block)
        return solve_missed(self.exact, block, block.out)

    cdef int tail(self, const Block* block) except -1 nogil:
        return apply(wald_tail, block)

    cdef int log_density(self, const Block* block) except -1 nogil:
        return apply(wald_log_density, block)

    cdef int ends(self, const Block* block, double* high) except -1 nogil:
        return fill_ends(block, high, 0, INFINITY)


cdef Surface SURFACE = new_surface(solve_surface, expand)
cdef Kernel IN_BULK = Wald(SURFACE.in_bulk)
WALD = Wald(SURFACE)
