"""The exact quantile of w = log((G_a / a) / (G_b / b)), for gamma variables of shapes a and b.

The gamma (b infinite), beta, F and t laws are all functions of w. Its density is log-concave, so
Newton's method on the log of a tail converges from anywhere. One evaluation usually suffices.
"""

from libc.math cimport NAN
from libc.stdint cimport int64_t

from ..engines.formula cimport (
    is_upper, log_lower_probability, log_upper_probability, lower_probability, parameter,
    signed_tail, upper_probability,
)
from ..engines.normal cimport normal_quantiles
from ..special.elementary cimport absolute, reduced_expm1, vexp, vexpm1, vlog, vlog1p
from ..special.gamma_series cimport NEAR_ENOUGH, GammaPoint, sum_central
from ..special.incomplete cimport Point, Shapes, Tail, beta_shapes, is_tiny, odds_point, tail_at
from ..special.stirling cimport log_of_ratio
from ..vector.kernel cimport BLOCK, Block, Kernel
from ..vector.simd cimport (
    WIDTH, any_of, is_nan, less, load, maximum, minimum, splat, square_root, store,
    times_power_of_two, vd, vmask, where,
)
from .series_cells cimport Anchor, expand_cells


cdef enum:
    MAX_STEPS = 60
    MAX_ANCHOR_STEPS = 6  # a cell that needs more is too steep anyway

# Near the end of shape a, the density is a power law, with which that tail has a closed form.
cdef struct End:
    vd per_shape
    vd offset  # the power law has tail p at w = offset + log(p) / a, and bounds the true one
    vd reach  # it is off by about reach * exp(w)

cdef struct Problem:
    Shapes shapes
    End lower, upper

# What is known at one w, about whichever tail could be computed directly there.
cdef struct State:
    vd w, x, y, excess  # as in a Point
    vd target  # the value that this tail has at the root
    vd h, rounding  # log(target / tail), and a bound on its error
    vd ratio  # dw / d(log tail)


cdef inline End end_of(vd a, vd b, vd p, vd q, vd log_peak, vd lead) noexcept nogil:
    cdef End end
    cdef vd log_q = log_of_ratio(q, -p)
    end.per_shape, end.reach = splat(1) / a, a / (q * (a + 1.0))
    cdef vd usual = 0.5 * (vlog(6.283185307179586 * a) - log_q) - log_peak + b * log_q
    end.offset = where(is_tiny(a), -(lead + log_q), usual) * end.per_shape + log_q
    return end


cdef inline Problem problem_of(vd a, vd b) noexcept nogil:
    # Shapes beyond these limits give the same doubles as the limits do.
    a = minimum(splat(1e50), maximum(a, splat(1e-250)))
    b = minimum(splat(1e50), maximum(b, splat(1e-250)))
    cdef Problem problem
    problem.shapes = beta_shapes(a, b)
    cdef const Shapes* shapes = &problem.shapes
    problem.lower = end_of(a, b, shapes.p, shapes.q, shapes.log_peak, shapes.lead_a)
    problem.upper = end_of(b, a, shapes.q, shapes.p, shapes.log_peak, shapes.lead_b)
    return problem


cdef inline vd cube_root_guess(const Problem* problem, vd z) noexcept nogil:
    # Paulson (1942): the cube roots of both gamma variables are nearly normal. NaN where it fails.
    cdef vmask above = less(splat(0), z)
    cdef vd top = where(above, problem.lower.per_shape, problem.upper.per_shape) * (1.0 / 9)
    cdef vd bottom = where(above, problem.upper.per_shape, problem.lower.per_shape) * (1.0 / 9)
    cdef vd m = 1.0 - top, n = 1.0 - bottom, room = n * n - z * z * bottom
    cdef vd spread = absolute(z) * square_root(m * m * bottom + room * top)
    cdef vd w = 3.0 * vlog1p((n * (bottom - top) + z * z * bottom + spread) / room)
    return where(less(splat(0), minimum(n, room)), where(above, w, -w), splat(NAN))


cdef inline vd first_guess(
    const Problem* problem, vd z, vd low, vd high, vmask* inexact
) noexcept nogil:
    cdef vd from_low = problem.lower.reach * vexp(low)
    cdef vd from_high = problem.upper.reach * vexp(-high)
    cdef vmask lower = less(from_low, from_high)
    cdef vd error = minimum(splat(1), minimum(from_low, from_high))
    cdef vd shift = error * (1.0 + 0.5 * error), central = cube_root_guess(problem, z)
    cdef vd shape = where(lower, problem.shapes.a, problem.shapes.b)
    cdef vmask power_law = less(error * error * (shape + 1.0), splat(0.15)) | is_nan(central)
    # With a small q, the rounding of its log would show in the power law.
    cdef vd q = where(lower, problem.shapes.q, problem.shapes.p)
    inexact[0] = less(splat(1e-17), error) | less(q, splat(0.01)) | ~power_law
    return where(power_law, where(lower, low + shift, high - shift), central)


cdef inline vd distance(const State* state) noexcept nogil:
    # How far the state is from the root, on the scale that the series below converge on.
    cdef vd d = state.ratio * state.h
    return absolute(state.h) + absolute(state.h + d * state.excess) + absolute(d)


cdef inline vd series_step(vd total, const State* state, vd* stretch) noexcept nogil:
    # Taylor's series of w in the log of the tail, to h**5, from d(ratio)/dw = 1 + ratio excess.
    # `total` is a + b, and `stretch` is set to the factor by which the step changes the ratio.
    cdef vd h = state.h, d = state.ratio * h, xy = state.x * state.y, k = h + d * state.excess
    cdef vd e1 = (total * xy * d) * d  # the derivatives of the excess, scaled
    cdef vd e2 = e1 * d * (state.y - state.x), e3 = (e1 * d) * d * (1.0 - 6.0 * xy)
    cdef vd e1_slope = 2.0 * k * e1 + e2, twice = 2.0 * k - h
    cdef vd k1 = k * (k - h) + e1, k2 = k1 * twice + e1_slope
    cdef vd k3 = k2 * twice + 2.0 * (k1 * (k1 + e1) + k * e1_slope) + (3.0 * k * e2 + e3)
    cdef vd r2 = k * k + k1, r3 = k * (r2 + 2.0 * k1) + k2
    cdef vd r4 = k * (r3 + 3.0 * (k * k1 + k2)) + (3.0 * k1 * k1 + k3)
    stretch[0] = 1.0 + (k + (0.5 * r2 + (r3 * (1.0 / 6) + r4 * (1.0 / 24))))
    return d + d * (0.5 * k + (r2 * (1.0 / 6) + (r3 * (1.0 / 24) + r4 * (1.0 / 120))))


cdef inline vd long_step(const State* state) noexcept nogil:
    # Exact if the slope of the log tail grows exponentially, as in the gamma law's upper tail.
    cdef vd d = state.ratio * state.h, k = maximum(-(state.h + d * state.excess), splat(-0.9))
    return where(less(absolute(k), splat(1e-6)), d, d * vlog1p(k) / k)


cdef inline void advance(vd total, State* state, vd step, vmask wanted) noexcept nogil:
    # Take a short step by integrating the density, which is much cheaper than a new tail.
    # In s, where x moves by x y s, it is (1 + y s)**(a - 1) (1 - x s)**(b - 1): a short series.
    cdef vd growth = vexpm1(step), s = growth / (1.0 + state.x * growth)
    cdef vd xy = state.x * state.y, skew = (state.x - state.y) * s, square = xy * s * s
    cdef vd pull = -state.excess * s, curve = total * square
    cdef vd older = splat(0), term = splat(1), density = term, area = term
    cdef vmask active = wanted
    cdef double n = 1
    while any_of(active):
        older, term = term, (pull * (1 / n) + skew) * term + (square - curve * (1 / n)) * older
        density = where(active, density + term, density)
        area = where(active, area + term * (1 / (n + 1)), area)
        active = active & less(splat(1e-16), absolute(term) + absolute(older))
        n += 1
    cdef vd tail = state.ratio + area * s, rise = 1.0 + state.y * s, fall = 1.0 - state.x * s
    cdef vd gap = (state.ratio * vexpm1(state.h) - area * s) / tail
    state.w = where(wanted, state.w + step, state.w)
    cdef vd h = gap * (1.0 - gap * (0.5 - gap * (1.0 / 3 - gap * (0.25 - 0.2 * gap))))  # log1p
    state.h = where(wanted, h, state.h)
    state.ratio = where(wanted, tail / (density * rise * fall), state.ratio)
    state.excess = where(wanted, state.excess + total * xy * s, state.excess)
    state.x = where(wanted, state.x * rise, state.x)
    state.y = where(wanted, state.y * fall, state.y)


cdef inline State state_at(const Shapes* shapes, vd w, vd t) noexcept nogil:
    cdef vd n
    cdef vd growth = reduced_expm1(-absolute(w), &n), power = times_power_of_two(splat(1), n)
    cdef Point point = odds_point(shapes, w, power * growth + power, power * growth + (power - 1.0))
    cdef Tail tail = tail_at(shapes, &point)
    cdef State state
    state.w, state.x, state.y, state.excess = w, point.x, point.y, point.excess
    state.target = where(tail.upper ^ is_upper(t), 1.0 - absolute(t), absolute(t))
    state.h = vlog(state.target / tail.factor) - tail.exponent
    state.rounding = 4e-15 * (4.0 + absolute(tail.exponent))
    state.ratio = where(tail.upper, -tail.factor, tail.factor) / tail.kernel
    return state


cdef inline void enclose(const Problem* problem, vd t, vd* low, vd* high) noexcept nogil:
    low[0] = problem.lower.offset + log_lower_probability(t) * problem.lower.per_shape
    high[0] = -(problem.upper.offset + log_upper_probability(t) * problem.upper.per_shape)


cdef inline vd quantile(const Problem* problem, vd t, vd z, vd* slope) noexcept nogil:
    cdef vd low, high
    cdef vmask active, near, far
    enclose(problem, t, &low, &high)
    cdef vd w = first_guess(problem, z, low, high, &active)
    cdef vd total = problem.shapes.a + problem.shapes.b
    cdef vd step, stretch, later
    cdef State state
    cdef int _
    slope[0] = where(
        less(w - low, high - w),
        problem.lower.per_shape / lower_probability(t),
        problem.upper.per_shape / upper_probability(t),
    )
    for _ in range(MAX_STEPS):
        if not any_of(active):
            break
        state = state_at(&problem.shapes, minimum(maximum(w, low), high), t)
        step = series_step(total, &state, &stretch)
        near = active & less(distance(&state), splat(0.4)) & less(splat(3e-3), distance(&state))
        if any_of(near):
            advance(total, &state, step, near)
            step = where(near, series_step(total, &state, &later), step)
            stretch = where(near, later, stretch)
        far = ~less(distance(&state), splat(1))
        if any_of(far):
            step = where(far, long_step(&state), step)
        w = where(active, state.w + step, w)
        slope[0] = where(active, absolute(state.ratio) * stretch / state.target, slope[0])
        # With minute shapes, the rounding of h alone can be a long way in w.
        active = active & less(splat(3e-3), distance(&state))
        active = active & less(state.rounding, absolute(state.h))
    return w


cdef int solve(const Block* block, double* slopes) except -1 nogil:
    """Map a block of signed tails to w. Unless `slopes` is NULL, it gets dw/du."""
    cdef double[BLOCK] z
    cdef Problem problem
    cdef vd slope
    cdef Py_ssize_t i
    normal_quantiles(block.x, z, block.n)
    for i from 0 <= i < block.n by WIDTH:
        if i == 0 or block.array[0] or block.array[1]:
            problem = problem_of(parameter(block, 0, i), parameter(block, 1, i))
        store(block.out + i, quantile(&problem, load(block.x + i), load(z + i), &slope))
        if slopes:
            store(slopes + i, slope)
    return 0


cdef inline Anchor anchor_near(
    const Problem* problem, vd t, vd z, GammaPoint* point
) noexcept nogil:
    cdef vd low, high, step, unused
    cdef vmask far
    cdef State state
    cdef int _
    enclose(problem, t, &low, &high)
    cdef vd w = first_guess(problem, z, low, high, &far)
    for _ in range(MAX_ANCHOR_STEPS):  # a lane that stays gets the same state again
        state = state_at(&problem.shapes, minimum(maximum(w, low), high), t)
        far = less(NEAR_ENOUGH * absolute(t), absolute(state.h) * state.target)
        if not any_of(far):
            break
        step = series_step(problem.shapes.a + problem.shapes.b, &state, &unused)
        step = where(less(distance(&state), splat(1)), step, long_step(&state))
        w = where(far, state.w + step, w)
    cdef vd direct = state.target * vexp(-state.h)
    t = signed_tail(direct, less(state.ratio, splat(0)))
    point[0] = GammaPoint(&problem.shapes, state.x, state.y, state.excess, splat(0), splat(0))
    return Anchor(state.w, t, absolute(state.ratio * (t / direct)))


cdef int64_t expand(
    const Block* block, const double* centres, double radius, double** rows
) except -1 nogil:
    cdef Problem problem
    cdef Anchor anchor
    cdef GammaPoint point
    cdef int64_t passed = 0
    cdef Py_ssize_t i
    for i from 0 <= i < block.n by WIDTH:
        if i == 0 or block.array[0] or block.array[1]:
            problem = problem_of(parameter(block, 0, i), parameter(block, 1, i))
        anchor = anchor_near(&problem, load(block.x + i), load(centres + i), &point)
        passed |= expand_cells(
            sum_central, &point, &anchor, load(centres + i), radius, rows + i, block.n - i
        ) << i
    return passed


cdef class Solver(Kernel):
    cdef int map(self, const Block* block) except -1 nogil:
        return solve(block, NULL)


SOLVER = Solver()
