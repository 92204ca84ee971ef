"""The truncated normal law.

Most quantiles are the normal quantile of a weighted mean of Phi(low) and Phi(high). That fails
where Phi underflows, where the interval is narrow, and where loc + scale z cancels, as it does
beside a bound at zero. Those values are solved for their offset from a bound or from the mode.
"""

from libc.math cimport INFINITY, NAN, nextafter

from ..engines.curve cimport solve_missed_with
from ..engines.formula cimport (
    apply, apply_to_output, apply_twice, is_upper, lower_probability, parameter, smaller_tail,
    upper_probability,
)
from ..engines.law cimport Law
from ..engines.normal cimport normal_quantiles
from ..special.elementary cimport (
    absolute, flip_sign, log_of_sum, mills_ratio, vexp, vexpm1, vlog, vlog1p,
)
from ..special.mills cimport mills_pair
from ..vector.intrinsics cimport trailing_zeros
from ..vector.kernel cimport BLOCK, MAX_PARAMETERS, Block, Kernel, pad, real_parameter
from ..vector.simd cimport (
    WIDTH, any_of, at_most, less, load, mask_bits, maximum, minimum, splat, square_root, store, vd,
    vmask, where,
)

from ..engines import normal
from ..vector.kernel import FINITE, FINITE_NON_NEGATIVE, FINITE_POSITIVE, Domain, Parameter

cdef Kernel NORMAL_TAIL = normal.NORMAL_TAIL
BOUND = Domain("a number", -INFINITY, INFINITY)
PARAMETERS = (
    Parameter("low", BOUND), Parameter("high", BOUND),
    Parameter("loc", FINITE), Parameter("scale", FINITE_POSITIVE, FINITE_NON_NEGATIVE),
)


cdef inline vd distance(vd a, vd b, vd scale) noexcept nogil:
    # The cap keeps infinite bounds out of the arithmetic.
    return minimum(absolute(a - b) / scale, splat(1e300))


cdef inline vd fall(vd z, vd offset) noexcept nogil:
    # log(phi(z) / phi(z + offset))
    return offset * (z + 0.5 * offset)


cdef inline vd mass_beyond(vd z, vd width) noexcept nogil:
    # The mass from z >= 0 to z + width, over phi(z), as a sum of two positive terms.
    cdef vd drop
    width = minimum(width, splat(50))
    cdef vd ratio = mills_pair(z, z + width, &drop)
    return width * drop - ratio * vexpm1(-fall(z, width))


cdef inline vd clipped(vd x, const vd* p) noexcept nogil:
    return minimum(p[1], maximum(p[0], x))


cdef inline vd mass_between(vd low, vd high, vd unit, const vd* p) noexcept nogil:
    # The mass of a part of the support, over `unit` times the density at the mode.
    cdef vd mode = clipped(p[2], p), peak = minimum(high, maximum(low, p[2]))
    cdef vd z = distance(peak, p[2], p[3])
    cdef vd mass = (
        mass_beyond(z, distance(low, peak, p[3])) + mass_beyond(z, distance(high, peak, p[3]))
    )
    mass = where(less(mass, splat(1e-300)), (high - low) / (unit * p[3]), mass / unit)  # underflow
    return mass * vexp(-fall(distance(mode, p[2], p[3]), distance(peak, mode, p[3])))


cdef inline vd offset_for(vd z, vd first_ratio, vd hazard) noexcept nogil:
    # Solve log(Phi(-z) / Phi(-z - offset)) = hazard. The left side is nearly a parabola, so each
    # step solves the osculating one.
    cdef vd ratio = first_ratio, excess = hazard
    cdef vd offset = splat(0), drop, square, curvature, step
    cdef vmask active = at_most(offset, offset)
    cdef int _
    for _ in range(5):
        square = ratio * ratio
        curvature = minimum(square, maximum(1.0 - (z + offset) * ratio, 0.6 * square))
        step = maximum(1.0 + 2.0 * excess * curvature, splat(0))
        step = 2.0 * excess * ratio / (1.0 + square_root(step))
        offset = where(active, offset + step, offset)
        # The error that remains is below |step|**3 ratio**4 / 3.
        square = square * step
        active = active & less(3e-16 * absolute(offset), absolute(step) * square * square)
        if not any_of(active):
            break
        ratio = mills_pair(z, z + offset, &drop)
        excess = hazard - fall(z, offset) + vlog1p(-offset * drop / first_ratio)
    return offset


cdef inline vd exact_quantile(vd t, const vd* p) noexcept nogil:
    # `end` is the bound at which the tail starts. Masses are over the normal tail at the mode.
    cdef vd end = where(is_upper(t), p[1], p[0]), other = where(is_upper(t), p[0], p[1])
    cdef vd scale = p[3], mode = clipped(p[2], p)
    cdef vd z = distance(mode, p[2], scale), width = distance(end, mode, scale)
    cdef vd ratio = mills_ratio(z), end_ratio = mills_ratio(z + width), unit = splat(1) / ratio
    cdef vd near = mass_beyond(z, width) * unit
    cdef vd total = near + mass_beyond(z, distance(other, mode, scale)) * unit
    cdef vd mass = absolute(t) * total, past_mode = mass - near
    cdef vd end_density = vexp(-fall(z, width)), cut_off = end_density * (end_ratio * unit)
    # The cumulative hazards from the mode to x, and from x to the end. x is measured from the
    # end if that is near, where cut_off still has its digits.
    cdef vmask central = less(splat(-0.5), past_mode)
    cdef vd from_mode = -log_of_sum(
        where(central, splat(1), splat(0)), where(central, -absolute(past_mode), mass + cut_off)
    )
    cdef vd to_end = vlog1p(mass / cut_off)
    cdef vmask by_end = less(past_mode, splat(0)) & less(to_end, minimum(from_mode, splat(10)))
    cdef vd offset = offset_for(
        where(by_end, z + width, z), where(by_end, end_ratio, ratio),
        where(by_end, -to_end, from_mode),
    )
    cdef vd x = where(by_end, end, mode) + flip_sign(flip_sign(scale * offset, past_mode), t)
    # Right beside the end the density is constant, and `mass` may have underflowed.
    offset = t / end_density * (total * ratio * scale)
    return clipped(where(less(to_end, splat(1e-20)), end + offset, x), p)


cdef int solve_exactly(const Block* block, double* no_slopes) except -1 nogil:
    return apply(exact_quantile, block)


cdef class ExactQuantile(Kernel):
    cdef int map(self, const Block* block) except -1 nogil:
        return solve_exactly(block, NULL)


cdef inline vd standard_low(vd x, const vd* p) noexcept nogil:
    return (p[0] - p[2]) / p[3]


cdef inline vd standard_high(vd x, const vd* p) noexcept nogil:
    return (p[1] - p[2]) / p[3]


cdef inline vd cdf_of(vd z, vd tail) noexcept nogil:
    return where(less(splat(0), z), 1.0 - absolute(tail), absolute(tail))


cdef int standardise(const Block* block, int which, double* z, double* tail) except -1 nogil:
    """Fill z with a bound in standard units, and tail with its signed tail."""
    cdef Block stage = block[0]
    cdef Py_ssize_t i
    if not (block.array[which] or block.array[2] or block.array[3]):
        stage.n = 1
    stage.out = z
    if which:
        apply(standard_high, &stage)
    else:
        apply(standard_low, &stage)
    stage.x, stage.out = z, tail
    stage.array[0] = stage.array[1] = stage.array[2] = stage.array[3] = NULL
    NORMAL_TAIL.map(&stage)
    if stage.n < block.n:
        for i from WIDTH <= i < block.n by WIDTH:
            store(z + i, load(z))
            store(tail + i, load(tail))
    return 0


cdef int clip(const Block* block) noexcept nogil:
    return apply_to_output(clipped, block)


cdef inline vd truncated_tail(vd x, const vd* p) noexcept nogil:
    cdef vd total = mass_between(p[0], p[1], splat(1), p)
    x = clipped(x, p)
    cdef vd tail = smaller_tail(mass_between(p[0], x, total, p), mass_between(x, p[1], total, p))
    return where(less(p[0], x), where(less(x, p[1]), tail, splat(-0.0)), splat(0))


cdef inline vd truncated_log_density(vd x, const vd* p) noexcept nogil:
    cdef vd mode = clipped(p[2], p), total = mass_between(p[0], p[1], splat(1), p)
    cdef vd exponent = fall(distance(mode, p[2], p[3]), distance(x, mode, p[3]))
    cdef vmask inside = at_most(p[0], x) & at_most(x, p[1])
    return where(inside, -exponent - (vlog(total) + vlog(p[3])), splat(-INFINITY))


cdef inline vd low_end(vd x, const vd* p) noexcept nogil:
    return p[0]


cdef inline vd high_end(vd x, const vd* p) noexcept nogil:
    return p[1]


cdef class TruncatedNormal(Law):
    cdef int map(self, const Block* block) except -1 nogil:
        cdef double[BLOCK] low, high, low_tail, high_tail, tails, normals
        cdef Py_ssize_t i
        cdef vd t, u, q, a, b, below, above, z, x, room
        cdef vd[MAX_PARAMETERS] p
        cdef vmask unsure, missed = less(splat(1), splat(0))
        cdef int which
        standardise(block, 0, low, low_tail)
        standardise(block, 1, high, high_tail)
        for i from 0 <= i < block.n by WIDTH:
            t, a, b = load(block.x + i), load(low + i), load(high + i)
            u, q = lower_probability(t), upper_probability(t)
            below = q * cdf_of(a, load(low_tail + i)) + u * cdf_of(b, load(high_tail + i))
            above = q * cdf_of(-a, load(low_tail + i)) + u * cdf_of(-b, load(high_tail + i))
            t = maximum(minimum(minimum(below, above), splat(0.5)), splat(1e-19))  # z > 9
            store(tails + i, flip_sign(t, above - below))
        pad(tails, block.n)
        normal_quantiles(tails, normals, block.n)
        for i from 0 <= i < block.n by WIDTH:
            for which in range(MAX_PARAMETERS):
                p[which] = parameter(block, which, i)
            z = load(normals + i)
            x = p[2] + p[3] * z
            # z is good to about 1e-15 (|z| + 1/2).
            room = minimum(128.0 * absolute(x), 1e5 * (p[1] - p[0]))
            unsure = less(room, p[3] * (absolute(z) + 0.5)) | less(splat(9), absolute(z))
            unsure = unsure & less(splat(0), p[3])  # or else x is the point nearest to loc
            store(block.out + i, where(unsure, splat(NAN), clipped(x, p)))
            missed = missed | unsure
        return solve_missed_with(solve_exactly, block) if any_of(missed) else 0

    cdef int tail(self, const Block* block) except -1 nogil:
        return apply(truncated_tail, block)

    cdef int log_density(self, const Block* block) except -1 nogil:
        return apply(truncated_log_density, block)

    cdef int ends(self, const Block* block, double* high) except -1 nogil:
        return apply_twice(low_end, high_end, block, high)

    cdef Py_ssize_t first_conflict(self, const Block* block, bint strict) noexcept nogil:
        cdef Py_ssize_t i
        cdef vd low, high, loc, scale
        cdef unsigned lanes
        for i from 0 <= i < block.n by WIDTH:
            low, high = parameter(block, 0, i), parameter(block, 1, i)
            loc, scale = parameter(block, 2, i), parameter(block, 3, i)
            lanes = mask_bits(
                ~less(low, high)
                | ~at_most(scale, 1e280 * (high - low))
                | (less(1e280 * scale, maximum(low - loc, loc - high)) & less(splat(0), scale))
            )
            if lanes:
                return i + trailing_zeros(lanes)
        return -1

    cdef tuple conflict(self, const Block* block, Py_ssize_t i, bint strict):
        if real_parameter(block, 0, i) < real_parameter(block, 1, i):
            return ValueError, (
                "in units of scale, high - low must be >= 1e-280 and loc at most 1e280 outside"
            )
        return ValueError, "low must be < high"


cdef Law law = TruncatedNormal(*PARAMETERS, cost=3.0, has_joint_rule=True, plan_from=100_000)
law.exact, law.finish = ExactQuantile(), clip
law.steep, law.gentle[0] = 3, nextafter(0, 1)  # a scale of 0 needs no table
TRUNCATED_NORMAL = law
