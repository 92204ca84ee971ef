"""The von Mises law on [-pi, pi], by Gauss-Legendre quadrature.

An angle y is a distance from the mode, so the density exp(-2 kappa sin(y / 2)**2) falls as y goes
from 0 to pi. Every mass is an integral over such a falling arc, which keeps it relatively accurate.
The quantiles of y have one shape, so a surface serves them.
"""

cimport cython
from libc.math cimport INFINITY, M_PI, atan2, cos, fabs, sin
from libc.stdint cimport int64_t

from ..engines.formula cimport LARGEST_DIRECT_TAIL, apply, apply_to_output, parameter, signed_tail
from ..engines.law cimport Law, fill_ends
from ..engines.normal cimport normal_quantiles
from ..special.elementary cimport absolute, flip_sign, is_first, product_error, vexp, vlog, vlog1p
from ..special.extended cimport Extended, extend, multiply, multiply_add, reciprocal
from ..special.quantile_series cimport Score, Series, product_term, sum_by_score
from ..special.sine cimport sine
from ..special.special_polynomials cimport (
    bessel_high_series, bessel_low_series, coarse_rule, fine_rule,
)
from ..vector.kernel cimport BLOCK, Block, Kernel, all_scalar
from ..vector.simd cimport (
    WIDTH, all_of, any_of, at_most, equal, lane, less, load, maximum, minimum, mul_add, round_down,
    splat, square_root, store, vd, vmask, where,
)
from .series_cells cimport expand_solutions
from .surface cimport Surface, new_surface

from ..vector.kernel import location, spread

PARAMETERS = location("mu"), spread("kappa")
cdef double PI_REST = 1.2246467991473532e-16  # pi less M_PI

cdef enum:
    MAX_STEPS = 40
    VECTORS = BLOCK // WIDTH
    LATE_BULK_SIZE = 32_768  # fine cells pay late, since many must be fitted to the solver
    TABLE_SIZE = 16_000  # from here on a new table pays for itself

# The surface's 1 / sqrt(a) is LAST_ROOT / (1 + kappa / KNEE). That spends most of its bands on
# kappa below 20, where the density opposite the mode shapes the quantiles.
cdef double LAST_ROOT = 15.75, KNEE = 0.25
cdef double NORMAL_KAPPA = 1e30  # from here on, the law is normal to rounding
cdef double LARGEST_KAPPA = 8e307  # twice this is still a double

cdef struct Rule:
    int count
    double depth  # an arc is cut where the log-density has fallen by this much
    double reach  # a step whose square, in local units, is below this leaves no more to gain
    double[32] points, weights  # padded with zeros to whole vectors

cdef Rule new_rule(list points, double depth, double reach):
    cdef Rule rule
    rule.count, rule.depth, rule.reach = len(points) // 2, depth, reach
    padding = [0] * (32 - rule.count)
    rule.points, rule.weights = points[::2] + padding, points[1::2] + padding
    return rule


# Their relative errors are about 3e-5 and 3e-16.
cdef Rule COARSE = new_rule(coarse_rule(), 11, 1e-2), FINE = new_rule(fine_rule(), 36.5, 1e-7)

cdef struct Circle:
    vd mu, kappa
    vd mu_rest  # what was rounded away in reducing mu to [-pi, pi]
    vd total  # the integral of the density above

cdef struct Iterate:
    vd kappa, total
    vd y, target
    vmask inner  # whether `target` is the probability from the mode to y, or from y to pi
    vmask active


cdef inline vd pi_minus(vd x) noexcept nogil:
    return (M_PI - x) + PI_REST


cdef inline vd rough_arcsine(vd s, vd c) noexcept nogil:
    # From a sine and its cosine: Shafer's bound, made right at a right angle. It errs by under 1%.
    return s * (3.0 + 0.1416 * (1.0 - c) * (1.0 - c)) / (2.0 + c)


cdef inline vd density(vd y, vd y_rest, vd kappa) noexcept nogil:
    # Right to rounding, even with an exponent in the hundreds. The sine is Taylor's series times
    # 9!, which makes the leading coefficients whole numbers.
    cdef Extended half = extend(0.5 * y, 0.5 * y_rest), z = multiply(half, half)
    cdef vd rest = splat(1)
    cdef int k
    for k in range(24, 8, -2):
        rest = 1.0 - rest * (y * y * (0.25 / (k * (k + 1))))
    cdef Extended s = multiply_add(multiply_add(extend(rest, splat(0)), z, -72), z, 3024)
    s = multiply_add(multiply_add(s, z, -60480), z, 362880)
    s = multiply(s, multiply(half, reciprocal(362880)))
    s = multiply(s, multiply(s, extend(kappa, splat(0))))
    rest = s.head + s.tail
    return vexp(-2.0 * rest) * (1.0 - 2.0 * ((s.head - rest) + s.tail))


cdef inline vd add_point(vd total, vd weight, vd y, vd angle, vd kappa) noexcept nogil:
    cdef vd s = sine(minimum(y + angle, M_PI - (y + angle)))
    return mul_add(weight, vexp(-2.0 * kappa * sine(angle) * s), total)


cdef vd arc(vd y, vd length, vd kappa, const Rule* rule) noexcept nogil:
    """Integrate the density from y to y + length, in units of its value at y."""
    cdef vd s = sine(0.5 * y), c = sine(0.5 * pi_minus(y)), rise = splat(0.5 * rule.depth) / kappa
    cdef vd far_s = square_root(s * s + rise), far_c = square_root(c * c - rise)
    cdef vd cut = rough_arcsine(rise / (far_s * c + s * far_c), c * far_c + s * far_s)
    cdef vd half = minimum(cut, 0.5 * length), total = splat(0), part = splat(0)  # no cut is NaN
    cdef int j, k
    if all_of(is_first(y) & is_first(half) & is_first(kappa)):
        # One arc, as in a scalar call: the lanes share its points, and add them in the same order.
        for k from 0 <= k < rule.count by WIDTH:
            part = add_point(part, load(&rule.weights[k]), y, half * load(&rule.points[k]), kappa)
        for j in range(WIDTH):
            total = total + lane(part, j)
    else:
        for j in range(WIDTH):
            part = splat(0)
            for k from j <= k < rule.count by WIDTH:
                part = add_point(part, splat(rule.weights[k]), y, half * rule.points[k], kappa)
            total = total + part
    return 2.0 * half * total


cdef vd mass(const Circle* circle, vd y, vd length, vd y_rest) noexcept nogil:
    cdef vmask empty = at_most(length, splat(0))
    if all_of(empty):
        return splat(0)
    cdef vd area = arc(y, length, circle.kappa, &FINE) / circle.total
    return where(empty, splat(0), density(y, y_rest, circle.kappa) * area)


cdef inline vd wrapped_mass(const Circle* circle) noexcept nogil:
    # The probability carried past the cut at pi. The nearly empty gap opposite the mode follows
    # it, where quantiles depend on its last digits.
    cdef vd length = absolute(circle.mu), rough = M_PI - length
    cdef vd rest = ((M_PI - rough) - length) + (PI_REST - flip_sign(circle.mu_rest, circle.mu))
    cdef vd y = maximum(splat(0), rough + rest)
    return mass(circle, y, length, (rough - y) + rest)


cdef inline vd whole_circle(vd kappa) noexcept nogil:
    # The integral of the density, 2 pi I0(kappa) exp(-kappa).
    cdef vd low = bessel_low_series((5.0 * kappa - 12.0) / (2.0 * kappa + 12.0)) / (kappa + 1.0)
    cdef vd high = bessel_high_series(splat(16) / kappa - 1.0) / square_root(kappa)
    return 2.0 * M_PI * where(less(kappa, splat(8)), low, high)


cdef vd reduced(vd mu, vd* rest) noexcept nogil:
    """Return the same angle in [-pi, pi], and set `rest` to its rounding error if |mu| <= 1e9."""
    cdef vmask inside = at_most(absolute(mu), splat(M_PI))
    rest[0] = splat(0)
    if all_of(inside):
        return mu
    cdef vd turns = 2.0 * round_down(mu * (0.5 / M_PI) + 0.5)
    cdef vd whole = maximum(turns * M_PI, splat(-INFINITY))  # rounded, even where FMA exists
    cdef vd excess = product_error(turns, splat(M_PI)) + turns * PI_REST
    cdef vd angle = (mu - whole) - excess
    cdef double[8] given, angles, rests
    cdef int k
    store(rests, where(inside, splat(0), ((mu - whole) - angle) - excess))
    store(given, mu)
    store(angles, where(inside, mu, angle))
    for k in range(WIDTH):
        if fabs(given[k]) > 1e9 or fabs(angles[k]) > M_PI:
            angles[k], rests[k] = atan2(sin(given[k]), cos(given[k])), 0
    rest[0] = load(rests)
    return load(angles)


cdef inline void describe(Circle* circle, vd mu, vd kappa) noexcept nogil:
    circle.mu, circle.kappa = reduced(mu, &circle.mu_rest), minimum(splat(LARGEST_KAPPA), kappa)
    circle.total = whole_circle(circle.kappa)


cdef inline vd pose(vd given_mu, vd wrapped, vd t, vd* origin, vd* direction) noexcept nogil:
    """Return the signed tail of the distance y, for which the quantile is origin + direction y.

    `wrapped` is the probability carried past the cut at pi.
    """
    # An upper tail is a lower one of the mirrored circle.
    cdef vd v = absolute(t), mu = flip_sign(given_mu, t), shift = flip_sign(wrapped, mu)
    cdef vd from_antipode = v - shift
    cdef vmask beyond = less(from_antipode, splat(0))
    cdef vd to_mode = where(beyond, 0.5 + from_antipode, (0.5 - v) + shift)
    cdef vmask past_mode = less(to_mode, splat(0)), inner = less(absolute(to_mode), splat(0.25))
    cdef vd outer = where(past_mode, 0.5 + to_mode, absolute(from_antipode))
    origin[0] = flip_sign(where(beyond, mu - 2.0 * M_PI, mu), t)
    direction[0] = flip_sign(where(beyond | past_mode, splat(1), splat(-1)), t)
    direction[0] = where(equal(to_mode, splat(0)), splat(0), direction[0])
    # The least tail also stands in for NaN, which the normal table refuses.
    cdef vd tail = maximum(2.0 * where(inner, absolute(to_mode), outer), splat(1e-323))
    return where(inner, tail, -minimum(tail, splat(0.5)))


cdef inline vd first_guess(const Iterate* lanes, vd z) noexcept nogil:
    # 2 sqrt(kappa) sin(y / 2) is roughly normal.
    cdef vd s = minimum(-0.5 * z / square_root(lanes.kappa), splat(1))
    cdef vd y = minimum(2.0 * rough_arcsine(s, square_root(1.0 - s * s)), splat(M_PI))
    return where(lanes.inner, lanes.target * lanes.total, y)


cdef inline void improve(Iterate* lanes, const Rule* rule) noexcept nogil:
    cdef vd y = lanes.y, kappa = lanes.kappa
    cdef vd start = where(lanes.inner, splat(0), y)
    cdef vd area = arc(start, where(lanes.inner, y, pi_minus(y)), kappa, rule)
    cdef vd s = sine(0.5 * y), root = vexp(kappa * s * s)  # the density is root**-2
    cdef vd wanted = lanes.target * root * root * lanes.total
    cdef vd linear = where(lanes.inner, wanted - area * root * root, area - wanted)
    # The step is exact for an exponential density, and then allows for the curvature.
    cdef vd rate = 2.0 * kappa * s * sine(0.5 * pi_minus(y))
    cdef vd bend = maximum(splat(-0.9), -rate * linear)
    cdef vd step = linear * where(equal(bend, splat(0)), splat(1), vlog1p(bend) / bend)
    cdef vd square = kappa * step * step
    cdef vd curved = square * (1.0 - 2.0 * s * s) * (1 / 6.0)
    curved = maximum(splat(-0.3), minimum(splat(0.3), curved))
    y = maximum(splat(0), minimum(splat(M_PI), y + (step + step * curved)))
    lanes.y = where(lanes.active, y, lanes.y)
    square = square + step * step + (rate * step) * (rate * step)
    lanes.active = lanes.active & less(splat(rule.reach), square)


cdef void converge(Iterate* state, Py_ssize_t count, const Rule* rule) noexcept nogil:
    cdef Py_ssize_t k
    cdef bint again = True
    cdef int steps = 0
    for k in range(count):
        state[k].active = at_most(splat(0), state[k].kappa)
    while again and steps < MAX_STEPS:
        again = False
        steps += 1
        for k in range(count):
            if any_of(state[k].active):
                improve(state + k, rule)
                again = True


cdef int solve_distances(const Block* block, double* slopes) except -1 nogil:
    """Map signed tails to y, with kappa as parameter 0. Unless `slopes` is NULL, it gets dy/du."""
    cdef Iterate[VECTORS] state
    cdef double[BLOCK] normals
    cdef Py_ssize_t count = (block.n + WIDTH - 1) // WIDTH, k
    cdef vd t, s
    for k in range(count):
        t = load(block.x + k * WIDTH)
        state[k].kappa = minimum(splat(LARGEST_KAPPA), parameter(block, 0, k * WIDTH))
        state[k].total = whole_circle(state[k].kappa)
        state[k].inner, state[k].target = less(splat(0), t), 0.5 * absolute(t)
        store(block.out + k * WIDTH, where(state[k].inner, splat(0.25), state[k].target))
    normal_quantiles(block.out, normals, block.n)
    for k in range(count):
        state[k].y = first_guess(state + k, load(normals + k * WIDTH))
    converge(state, count, &COARSE)
    converge(state, count, &FINE)
    for k in range(count):
        store(block.out + k * WIDTH, state[k].y)
        if slopes:
            s = sine(0.5 * state[k].y)
            store(slopes + k * WIDTH, 0.5 * state[k].total * vexp(2.0 * state[k].kappa * s * s))
    return 0


cdef inline vd shape_of(vd x, const vd* p) noexcept nogil:
    # The margin keeps a kappa of 0 inside the last band.
    cdef vd root = p[0] * (1 / (KNEE * LAST_ROOT)) + (1 + 2.0 ** -51) / LAST_ROOT
    return root * root


cdef inline vd kappa_of(vd x, const vd* p) noexcept nogil:
    cdef vd kappa = KNEE * (LAST_ROOT * square_root(p[0]) - 1.0)
    return minimum(splat(NORMAL_KAPPA), maximum(splat(0), kappa))


cdef int solve_surface(const Block* block, double* slopes) except -1 nogil:
    """Solve for w = log(y sqrt(1 + kappa)), given the surface's shape."""
    cdef double[BLOCK] kappa
    cdef Block inner = block[0]
    cdef Py_ssize_t i
    inner.out = kappa
    apply(kappa_of, &inner)
    inner.array[0], inner.out = kappa, block.out
    solve_distances(&inner, slopes)
    for i from 0 <= i < block.n by WIDTH:
        if slopes:
            store(slopes + i, load(slopes + i) / load(block.out + i))
        store(block.out + i, vlog(load(block.out + i) * square_root(1.0 + load(kappa + i))))
    return 0


cdef inline vd distance_of(vd w, const vd* p) noexcept nogil:
    return vexp(w) / square_root(1.0 + p[0])


cdef inline vd score_term(Score* score, const vd* slope, int k) noexcept nogil:
    # Minus the score of w is kappa y sin(y) - 1. `pace` is the slope of y.
    cdef vd* y = score.terms[0]
    cdef vd* pace = score.terms[1]
    cdef vd* sin_y = score.terms[2]
    cdef vd* cos_y = score.terms[3]
    cdef vd kappa = kappa_of(score.w, &score.shape), s
    if k:
        pace[k - 1] = product_term(y, slope, k - 1)
        y[k] = pace[k - 1] * (1.0 / k)
        sin_y[k] = product_term(cos_y, pace, k - 1) * (1.0 / k)
        cos_y[k] = product_term(sin_y, pace, k - 1) * (-1.0 / k)
        return kappa * product_term(y, sin_y, k)
    y[0] = distance_of(score.w, &kappa)
    s = sine(0.5 * y[0])
    sin_y[0], cos_y[0] = 2.0 * s * sine(0.5 * pi_minus(y[0])), 1.0 - 2.0 * s * s
    return kappa * y[0] * sin_y[0] - 1.0


cdef inline void sum_series(void* score, Series* series) noexcept nogil:
    sum_by_score(score_term, <Score*>score, series)


cdef int64_t expand(
    const Block* block, const double* centres, double radius, double** rows
) except -1 nogil:
    return expand_solutions(solve_surface, sum_series, block, centres, radius, rows)


cdef int read_distances(Kernel surface, const Block* block) except -1 nogil:
    """As `solve_distances`, from a surface."""
    cdef double[BLOCK] shapes
    cdef Block inner = block[0]
    inner.out, shapes[0] = shapes, 0
    apply(shape_of, &inner)
    inner.out, inner.scalar[0] = block.out, shapes[0]
    inner.array[0] = &shapes[0] if block.array[0] else NULL
    surface.map(&inner)
    return apply_to_output(distance_of, block)


cdef inline vd clipped(vd x, const vd* p) noexcept nogil:
    return maximum(splat(-M_PI), minimum(splat(M_PI), x))


cdef int clip(const Block* block) noexcept nogil:
    return apply_to_output(clipped, block)


cdef vd cdf(vd x, vd given_mu, vd kappa) noexcept nogil:
    # The arcs toward the mode, away from it, and across the cut at pi.
    cdef Circle circle
    describe(&circle, given_mu, kappa)
    # With a large kappa, each start must be right to a few ulp of itself, however small it is.
    cdef vd mu = circle.mu, rest = circle.mu_rest, end = clipped(x, NULL), zero = splat(0)
    cdef vd offset = (end - mu) - rest
    cdef vd length = pi_minus(-minimum(end, mu)) - maximum(mu, zero)
    cdef vd total = mass(&circle, maximum(-offset, zero), length, zero)
    total = total + mass(&circle, zero, minimum(offset, splat(M_PI)), zero)
    cdef vmask positive = less(zero, mu)
    cdef vd across = where(positive, minimum(pi_minus(-end), mu), -pi_minus(end - mu))
    cdef vd start = where(positive, pi_minus(mu) - rest, pi_minus(end) + (pi_minus(-mu) + rest))
    total = total + mass(&circle, minimum(maximum(start, zero), splat(M_PI)), across, zero)
    total = minimum(splat(1), total)
    return where(at_most(x, splat(-M_PI)), zero, where(less(x, splat(M_PI)), total, splat(1)))


cdef inline vd von_mises_tail(vd x, const vd* p) noexcept nogil:
    # The upper tail is the lower one of the mirrored law. The side of the mode is a first guess.
    cdef vd rest
    cdef vmask upper = less(reduced(p[0], &rest), x)
    cdef vd tail = cdf(where(upper, -x, x), where(upper, -p[0], p[0]), p[1])
    cdef vmask large = less(splat(LARGEST_DIRECT_TAIL), tail)
    if any_of(large):
        tail = where(large, cdf(where(upper, x, -x), where(upper, p[0], -p[0]), p[1]), tail)
    return signed_tail(tail, upper ^ large)


cdef inline vd von_mises_log_density(vd x, const vd* p) noexcept nogil:
    cdef Circle circle
    describe(&circle, p[0], p[1])
    cdef vd y = absolute((x - circle.mu) - circle.mu_rest)
    cdef vd to_cut = pi_minus(absolute(circle.mu)) - flip_sign(circle.mu_rest, circle.mu)
    cdef vd s = sine(0.5 * minimum(y, to_cut + pi_minus(absolute(x))))
    y = -2.0 * (circle.kappa * s * s) - vlog(circle.total)
    return where(at_most(absolute(x), splat(M_PI)), y, splat(-INFINITY))


cdef class VonMises(Law):
    cdef Kernel surface  # or None, to solve for each value

    cdef Kernel plan(self, const Block* block, Py_ssize_t size):
        if size >= LATE_BULK_SIZE and block.array[1]:
            return IN_BULK
        return Law.plan(self, block, size)

    cdef int map(self, const Block* block) except -1 nogil:
        cdef double[BLOCK] tails, origins, directions
        cdef Circle circle
        cdef Py_ssize_t i
        cdef vd y, kappa, origin, direction, wrapped = splat(0)
        cdef bint is_centred = not block.array[0] and block.scalar[0] == 0
        circle.mu = wrapped
        for i from 0 <= i < block.n by WIDTH:
            if not is_centred and (i == 0 or not all_scalar(block)):
                describe(&circle, parameter(block, 0, i), parameter(block, 1, i))
                wrapped = wrapped_mass(&circle)
            store(tails + i, pose(circle.mu, wrapped, load(block.x + i), &origin, &direction))
            store(origins + i, origin)
            store(directions + i, direction)
        cdef Block inner = block[0]
        inner.x, inner.array[1] = tails, NULL
        inner.array[0], inner.scalar[0] = block.array[1], block.scalar[1]
        if self.surface is None:
            solve_distances(&inner, NULL)
        else:
            read_distances(self.surface, &inner)
        for i from 0 <= i < block.n by WIDTH:
            kappa = parameter(block, 1, i)
            y = where(less(kappa, splat(INFINITY)), load(block.out + i), splat(1) / kappa)
            store(block.out + i, clipped(load(origins + i) + load(directions + i) * y, NULL))
        return 0

    cdef int tail(self, const Block* block) except -1 nogil:
        return apply(von_mises_tail, block)

    cdef int log_density(self, const Block* block) except -1 nogil:
        return apply(von_mises_log_density, block)

    cdef int ends(self, const Block* block, double* high) except -1 nogil:
        return fill_ends(block, high, -M_PI, M_PI)


cdef inline vd turned(vd angle, const vd* p) noexcept nogil:
    cdef vd rest, x = reduced(p[0], &rest) + angle
    return where(less(splat(M_PI), absolute(x)), x - flip_sign(splat(2.0 * M_PI), x), x)


@cython.final
cdef class Turned(Kernel):
    """Draws that add mu to one inversion of the centred law, and wrap the sum."""

    cdef Kernel centred

    def __init__(self, Kernel centred):
        Kernel.__init__(self, *PARAMETERS, cost=centred.cost + 0.5)
        self.centred = centred

    cdef Kernel plan(self, const Block* block, Py_ssize_t size):
        cdef Block inner = without_mu(block)
        cdef Kernel planned = self.centred.plan(&inner, size)
        return self if planned is self.centred else Turned(planned)

    cdef int map(self, const Block* block) except -1 nogil:
        cdef Block inner = without_mu(block)
        self.centred.map(&inner)
        return apply_to_output(turned, block)


cdef inline Block without_mu(const Block* block) noexcept nogil:
    cdef Block centred = block[0]
    centred.array[0], centred.scalar[0] = NULL, 0
    return centred


cdef VonMises new_law(Kernel surface, double cost):
    cdef VonMises law = VonMises(*PARAMETERS, cost=cost, plan_from=TABLE_SIZE)
    law.surface, law.finish = surface, clip
    if surface is not None:
        law.exact = new_law(None, 40)
    return law


cdef Surface SURFACE = new_surface(solve_surface, expand)
cdef Kernel IN_BULK = new_law(SURFACE.in_bulk, 6)
VON_MISES = new_law(SURFACE, 6)
VON_MISES_OF_ARRAYS = Turned(VON_MISES)
