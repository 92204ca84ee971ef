"""The skew-normal law, and its limit, the half-normal.

Take a shape a >= 0 and h >= 0, and let k = a h. Every tail follows from the thin one,

    L = P(X <= -h) = the integral from a to infinity of exp(-h**2 (1 + t**2) / 2) / (1 + t**2) / pi,

since P(X <= h) is P(|Z| <= h) + L and P(X > h) is P(|Z| > h) - L, where L is at most half of that.
A negative shape mirrors the law.
"""

from libc.math cimport INFINITY, M_1_PI, M_LN2

from ..engines.formula cimport apply, apply_to_output, is_upper, mirrored, parameter, signed_tail
from ..engines.normal cimport normal_quantiles
from ..special.elementary cimport (
    LOG_ROOT_TWO_PI, absolute, flip_sign, mills_ratio, normal_tail, vexp, vlog, vlog1p,
)
from ..special.family_constants cimport LAGUERRE_NODES, LEGENDRE_NODES, laguerre_rule, legendre_rule
from ..special.householder cimport householder_step
from ..special.polynomials cimport arctan_series, normal_centre_series
from ..vector.kernel cimport BLOCK, Block
from ..vector.simd cimport (
    WIDTH, any_of, equal, has_sign_bit, less, load, maximum, minimum, splat, square_root, store, vd,
    vmask, where,
)
from .location_scale cimport VECTORS, LocationScale, ShapedLaw

from ..vector.kernel import FINITE_POSITIVE, Domain, Parameter, location, spread

cdef enum:
    MAX_STEPS = 40

cdef double PEAK = 0.7978845608028654  # the half-normal density at 0
cdef double MEDIAN = 0.6744897501960817  # of the half-normal law
# Up to this k, L is a difference that loses two digits at most. Beyond, Laguerre's rule converges.
cdef double FAR = 2.5
cdef double NO_MASS = 40  # the normal density underflows from here on

cdef double[2][LEGENDRE_NODES] LEGENDRE
cdef double[2][LAGUERRE_NODES] LAGUERRE
legendre_rule(LEGENDRE[0], LEGENDRE[1])
laguerre_rule(LAGUERRE[0], LAGUERRE[1])


cdef inline vd central_mass(vd h) noexcept nogil:
    """Return P(|Z| <= h) for 0 <= h <= MEDIAN, by its Taylor series."""
    cdef vd square = -0.5 * h * h, total = splat(0)
    cdef int n
    for n in range(12, 0, -1):
        total = (total + 1.0 / (2 * n + 1)) * (square * (1.0 / n))
    return (PEAK * h) * total + PEAK * h


cdef inline vd central_quantile(vd u) noexcept nogil:
    """Return the half-normal quantile at u <= 1/2."""
    return u * (0.5 * normal_centre_series(0.25 * u * u))


cdef int half_normal_quantiles(const double* t, double* h, Py_ssize_t n) except -1 nogil:
    cdef double[BLOCK] halves
    cdef vd tail
    cdef Py_ssize_t i
    halves[0] = 0  # or else the compiler warns of an empty block
    for i from 0 <= i < n by WIDTH:  # lower lanes get a value that needs no deep cell
        tail = load(t + i)
        tail = where(is_upper(tail), minimum(0.5 * tail, splat(-5e-324)), splat(-0.25))
        store(halves + i, tail)
    normal_quantiles(halves, h, n)
    for i from 0 <= i < n by WIDTH:
        tail = load(t + i)
        store(h + i, where(is_upper(tail), load(h + i), central_quantile(tail)))
    return 0


cdef inline vd stretched(vd z, const vd* p) noexcept nogil:
    return p[0] * z


cdef inline vd half_normal_tail(vd z, const vd* p) noexcept nogil:
    z = maximum(z, splat(0))
    cdef vmask upper = less(splat(MEDIAN), z)
    return signed_tail(where(upper, 2.0 * normal_tail(-z), central_mass(z)), upper)


cdef inline vd half_normal_log_density(vd z, const vd* p) noexcept nogil:
    return where(less(z, splat(0)), splat(-INFINITY), (M_LN2 - LOG_ROOT_TWO_PI) - 0.5 * z * z)


cdef class HalfNormal(LocationScale):
    cdef int map(self, const Block* block) except -1 nogil:
        half_normal_quantiles(block.x, block.out, block.n)
        return apply_to_output(stretched, block)

    cdef int standard_tail(self, const Block* block) except -1 nogil:
        return apply(half_normal_tail, block)

    cdef int standard_log_density(self, const Block* block) except -1 nogil:
        return apply(half_normal_log_density, block)


HALF_NORMAL = HalfNormal(spread("scale"), support=(0, INFINITY), gentle=(0, 1e-100, 1e100))


cdef inline vd near_wedge(vd reach, vd slope) noexcept nogil:
    """Return 2 T(h, slope) exp(h**2 / 2), for Owen's T, slope <= 1 and reach = slope h."""
    cdef vd total = splat(0), exponent = -0.5 * reach * reach, square = slope * slope
    cdef double weight, node
    cdef int j
    for j in range(LEGENDRE_NODES):
        node, weight = LEGENDRE[0][j], LEGENDRE[1][j]
        total = total + weight * vexp(exponent * (node * node)) / (1.0 + square * (node * node))
    return M_1_PI * slope * total


cdef inline vd far_wedge(vd h, vd k) noexcept nogil:
    """Return L exp((h**2 + k**2) / 2), for k > FAR."""
    cdef vd total = splat(0), square
    cdef int j
    for j in range(LAGUERRE_NODES):
        square = k * k + 2 * LAGUERRE[0][j]
        total = total + splat(LAGUERRE[1][j]) / ((square + h * h) * square_root(square))
    return M_1_PI * h * total


# A tail and the density at its edge, which are both times exp(exponent).
cdef struct Local:
    vd exponent, tail, density
    vd hazard  # phi(a x) / Phi(a x)


cdef void local_at(vd a, vd h, vmask thin, vmask upper, Local* local) noexcept nogil:
    """Take P(X <= -h) where `thin`, else P(X > h) where `upper`, else P(X <= h)."""
    cdef vd k = minimum(a * h, splat(NO_MASS)), one = splat(1)
    cdef vd fall_h = vexp(-0.5 * h * h), fall_k = vexp(-0.5 * k * k)
    # P(|Z| > h) over fall_h, and P(Z > k) over fall_k.
    cdef vd outside = PEAK * mills_ratio(h), beyond_k = (0.5 * PEAK) * mills_ratio(k)
    cdef vmask central = less(h, splat(MEDIAN)), steep = less(one, a)
    cdef vd inside = where(central, central_mass(h), 1.0 - outside * fall_h)
    outside = where(central, (1.0 - inside) / fall_h, outside)
    # L over fall_h. For a steep law, L(h, a) + L(k, 1 / a) = 2 P(Z > h) P(Z > k) gives it.
    cdef vd wedge = near_wedge(minimum(h, k), minimum(a, one / a))
    wedge = where(steep, (wedge - beyond_k * inside) * (fall_k / fall_h), 0.5 * outside - wedge)
    cdef vmask far = less(splat(FAR), where(thin, k, minimum(h, k)))
    cdef vd kept = where(far & thin, one, fall_k)  # what of fall_k is not in the exponent
    if any_of(far):
        wedge = where(far, kept * far_wedge(h, k), wedge)
    cdef vmask lower = ~(thin | upper)
    local.exponent = where(lower, splat(0), -0.5 * (h * h + where(far & thin, k * k, splat(0))))
    local.tail = where(thin, wedge, where(upper, outside - wedge, inside + wedge * fall_h))
    cdef vd weight = where(thin, beyond_k * kept, 1.0 - beyond_k * fall_k)
    local.density = PEAK * where(lower, weight * fall_h, weight)
    local.hazard = (0.5 * PEAK) * kept / weight


cdef struct Iterate:
    vd a, h, target
    vmask thin, upper, active


cdef inline void first_guess(Iterate* lanes, vd t, vd half_normal) noexcept nogil:
    """Start within a few percent of a standard deviation. The constants are fitted."""
    cdef vd a = lanes.a, slope = minimum(a, splat(1) / a), norm = square_root(1.0 + a * a)
    cdef vd turn = slope * arctan_series(slope * slope)
    cdef vd at_zero = where(less(splat(1), a), turn, 0.5 - turn)  # P(X <= 0)
    lanes.target, lanes.upper = absolute(t), is_upper(t)
    lanes.thin = ~lanes.upper & less(t, at_zero)
    # On the thin side, the log of the tail is nearly a parabola in norm * h.
    cdef vd depth = vlog(at_zero) - vlog(lanes.target), rate = splat(0.5 * PEAK) / (norm * at_zero)
    cdef vd bend = 1.2 + 0.8 * depth / (depth + 10.0)
    cdef vd thin = 2.0 * depth / (norm * (rate + square_root(rate * rate + bend * depth)))
    # On the thick side, the quantile closes in on the half-normal one.
    cdef vd start = central_quantile(at_zero), past = half_normal - start
    cdef vd lag = vexp(-(1.2 + 1.15 * a / norm) * a * past) / (1.0 + 0.82 * past)
    lanes.h = maximum(where(lanes.thin, thin, half_normal - start * lag), splat(0))
    lanes.active = equal(a, a)


cdef inline void improve(Iterate* lanes) noexcept nogil:
    cdef Local local
    cdef vmask more
    cdef vd a = lanes.a, x = where(lanes.thin, -lanes.h, lanes.h)
    local_at(a, lanes.h, lanes.thin, lanes.upper, &local)
    # The target may be subnormal.
    cdef vd lift = where(less(lanes.target, splat(1e-290)), splat(2.0 ** 100), splat(1))
    cdef vd excess = vlog(local.tail / (lanes.target * lift)) + local.exponent
    excess = where(less(splat(1), lift), excess + 100 * M_LN2, excess)
    cdef vd slope = where(lanes.upper, -local.density, local.density) / local.tail
    cdef vd pull = a * local.hazard
    x = x + householder_step(excess, slope, pull - x, -1.0 - pull * (a * a * x + pull), &more)
    lanes.h = where(lanes.active, maximum(where(lanes.thin, -x, x), splat(0)), lanes.h)
    lanes.active = lanes.active & more


cdef inline vd skew_normal_tail(vd z, const vd* p) noexcept nogil:
    cdef Local local
    cdef vd h = minimum(absolute(z), splat(NO_MASS))
    cdef vmask mirror = has_sign_bit(p[0]), thin = less(z, splat(0)) ^ mirror
    cdef vmask upper = ~thin & less(splat(MEDIAN), h)
    local_at(absolute(p[0]), h, thin, upper, &local)
    return signed_tail(local.tail * vexp(local.exponent), upper ^ mirror)


cdef inline vd skew_normal_log_density(vd z, const vd* p) noexcept nogil:
    cdef vd k = p[0] * z, ratio = (0.5 * PEAK) * mills_ratio(absolute(k))
    cdef vd log_weight = where(
        less(k, splat(0)), vlog(ratio) - 0.5 * k * k, vlog1p(-ratio * vexp(-0.5 * k * k))
    )
    return (M_LN2 - LOG_ROOT_TWO_PI) - 0.5 * z * z + log_weight


cdef class SkewNormal(ShapedLaw):
    cdef int standard_map(self, const Block* block) except -1 nogil:
        cdef Iterate[VECTORS] state
        cdef double[BLOCK] tails
        cdef Py_ssize_t i, count = (block.n + WIDTH - 1) // WIDTH
        cdef vd t
        cdef bint again = True
        cdef int steps = 0
        for i from 0 <= i < block.n by WIDTH:
            t = load(block.x + i)
            store(tails + i, where(has_sign_bit(parameter(block, 0, i)), mirrored(t), t))
        half_normal_quantiles(tails, block.out, block.n)
        for i in range(count):
            state[i].a = absolute(parameter(block, 0, i * WIDTH))
            first_guess(state + i, load(tails + i * WIDTH), load(block.out + i * WIDTH))
        while again and steps < MAX_STEPS:
            again, steps = False, steps + 1
            for i in range(count):
                if any_of(state[i].active):
                    improve(state + i)
                    again = True
        for i in range(count):
            t = where(state[i].thin, -state[i].h, state[i].h)
            store(block.out + i * WIDTH, flip_sign(t, parameter(block, 0, i * WIDTH)))
        return 0

    cdef int standard_tail(self, const Block* block) except -1 nogil:
        return apply(skew_normal_tail, block)

    cdef int standard_log_density(self, const Block* block) except -1 nogil:
        return apply(skew_normal_log_density, block)


SKEW_NORMAL = SkewNormal(
    Parameter("shape", Domain("in [-1e100, 1e100]", -1e100, 1e100)),  # its cube is in range
    location("loc"), Parameter("scale", FINITE_POSITIVE), cost=20.0,
    plan_from=8_000,  # from here on a new table pays for itself
)
