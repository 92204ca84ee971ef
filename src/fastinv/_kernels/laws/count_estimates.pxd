# Three ways to estimate the quantiles of an integer law; see CountLaw.estimate.
#
# `expand` and `from_gamma` round a smooth approximation, and are sure where it lies further from a
# step than a bound on its error. The bounds are over three times the largest errors found against
# exact tails. `walk` then takes up the small counts that are left, by adding up masses.

from libc.math cimport NAN
from libc.stdint cimport INT64_MAX, uint64_t

from ..engines.formula cimport lower_probability, parameter, upper_probability
from ..engines.normal cimport normal_quantiles
from ..special.cornish_fisher cimport TERMS, cornish_fisher
from ..special.elementary cimport absolute
from ..special.ordinals cimport choose
from ..vector.kernel cimport BLOCK, Block, all_scalar
from ..vector.simd cimport (
    WIDTH, all_of, any_of, at_most, below, from_bits, from_integer, less, load, load_bits,
    mask_bits, maximum, minimum, round_down, splat, splat_bits, square_root, store, store_bits,
    to_bits, to_integer, vd, vmask, vu, where,
)
from ..vector.simd32 cimport count_bits


cdef enum:
    REACH = 128  # the most steps of a walk
    SAMPLED = 16  # lanes, by which a block is judged to be mostly zeros

cdef extern from *:
    const double MARGIN "(1 + 0x1p-38)"  # far more than the rounding of a mean, and STEP_SLACK


cdef inline vu as_count(vd whole) noexcept nogil:
    # Only AVX-512 converts a vector to int64 in one instruction.
    if WIDTH < 8 and all_of(less(absolute(whole), splat(2.0 ** 51))):
        return to_bits(whole + 1.5 * 2.0 ** 52) - 0x4338000000000000ULL
    return to_integer(whole)


cdef inline vd within_int64(vd x) noexcept nogil:
    # NaN becomes 0.
    return minimum(maximum(x, splat(0)), splat(2.0 ** 63 - 1024))


# A count is their sum, since one double cannot hold every int64.
cdef struct Exact:
    vd high, rest


cdef inline Exact exactly(vd bits) noexcept nogil:
    cdef vu n = to_bits(bits)
    if all_of(below(n, splat_bits(1ULL << 52))):
        return Exact(from_bits(n | 0x4330000000000000ULL) - 2.0 ** 52, splat(0))
    cdef vd top = from_integer(n >> 11 << 11), bottom = from_integer(n & 2047)
    return Exact(top + bottom, bottom - ((top + bottom) - top))


# Formulas for the ends of a support, which give the bits of an int64.
cdef inline vd count_zero(vd x, const vd* p) noexcept nogil:
    return from_bits(splat_bits(0))


cdef inline vd count_one(vd x, const vd* p) noexcept nogil:
    return from_bits(splat_bits(1))


cdef inline vd largest_count(vd x, const vd* p) noexcept nogil:
    return from_bits(splat_bits(INT64_MAX))


cdef inline vu answer(vu count, vmask sure) noexcept nogil:
    return choose(sure, count, count | 0x8000000000000000ULL)


cdef inline vmask clear_of_steps(vd x, vd error) noexcept nogil:
    return less(absolute(x - round_down(x) - 0.5), 0.5 - error)


cdef inline void load_parameters(const Block* block, Py_ssize_t i, vd* p) noexcept nogil:
    cdef int which
    for which in range(3):
        p[which] = parameter(block, which, i)


cdef struct Moments:
    vd whole, fraction  # the mean is their sum; `whole` fits int64
    vd variance
    vd slope  # the third cumulant over the variance
    vd surplus  # the fourth over the variance, less the (3 slope**2 - 1) / 2 of a binomial law

ctypedef Moments (*GetMoments)(const vd* p) noexcept nogil

cdef struct Expansion:
    vmask applies
    vu whole
    vd least, z_limit
    vd c[TERMS]
    vd error, error_per_z8


cdef inline vmask is_nearly_normal(const Moments* moments) noexcept nogil:
    return at_most(8.0 * maximum(moments.slope * moments.slope, splat(1)), moments.variance)


cdef inline vmask is_surely_zero(const Moments* moments, vd t) noexcept nogil:
    # Markov's inequality: P(X > 0) is at most the mean. It settles most rare events.
    return less((moments.whole + moments.fraction) * MARGIN, upper_probability(t))


cdef inline bint sift_zeros(GetMoments get_moments, const Block* shared) noexcept nogil:
    # If the first lanes are mostly zeros, write all sure zeros, mark the rest as missed and return
    # True. Gathering those few is quicker than to meet them one in a vector.
    cdef Block block = shared[0]
    cdef vd[3] p
    cdef Moments moments
    cdef vmask zero
    cdef Py_ssize_t i, zeros = 0
    if block.n <= 2 * SAMPLED or all_scalar(&block):
        return False
    for i from 0 <= i < block.n by WIDTH:
        load_parameters(&block, i, p)
        moments = get_moments(p)
        zero = is_surely_zero(&moments, load(block.x + i))
        store(block.out + i, where(zero, splat(0), splat(NAN)))
        if i < SAMPLED:
            zeros += count_bits(mask_bits(zero))
        elif 2 * zeros < SAMPLED:
            return False
    return True


cdef inline void prepare(const Moments* moments, Expansion* e) noexcept nogil:
    cdef vd sigma = square_root(moments.variance), b = splat(1) / moments.variance
    cdef vd skew = moments.slope * sigma * b, small = maximum(skew * skew, b)
    cdef vd kurtosis = moments.surplus * sigma * b * (1.0 / 24)
    cdef int j
    cornish_fisher(skew, b, e.c)
    for j in range(TERMS):
        e.c[j] = e.c[j] * sigma
    e.c[0] = e.c[0] + (moments.fraction + 0.5)
    e.c[1] = e.c[1] + (sigma - 3.0 * kurtosis)
    e.c[3] = e.c[3] + kurtosis
    e.least = -moments.whole
    # The series fails beyond this z, where the error bound has already passed 1/2.
    e.z_limit = 1.2 * moments.variance / (sigma * maximum(absolute(moments.slope), splat(1)))
    cdef vd omitted = 0.006 * sigma * (small * small * small)
    cdef vd unmatched = 0.025 * absolute(moments.surplus) * b
    e.error = 10.0 * omitted + 7.0 * unmatched + 1e-12 * sigma
    e.error_per_z8 = omitted + unmatched + 1e-17 * sigma


cdef inline vu expanded(const Expansion* e, vd z) noexcept nogil:
    z = maximum(-e.z_limit, minimum(z, e.z_limit))
    cdef vd z2 = z * z, z4 = z2 * z2
    cdef vd x = (e.c[6] * z2 + (e.c[5] * z + e.c[4])) * z4 + (
        (e.c[3] * z + e.c[2]) * z2 + (e.c[1] * z + e.c[0])
    )
    x = maximum(x, e.least)
    cdef vmask sure = clear_of_steps(x, e.error + e.error_per_z8 * (z4 * z4))
    return answer(e.whole + as_count(round_down(x)), sure)


cdef inline int expand(GetMoments get_moments, const Block* shared) except -1 nogil:
    # The Cornish-Fisher expansion in the normal quantile, as in Giles (2016) for the Poisson law.
    # Where the law is far from normal, the guess is the mean.
    cdef Block block = shared[0]
    cdef double[BLOCK] z
    cdef vd[3] p
    cdef Moments moments
    cdef Expansion e
    cdef vu result
    cdef bint has_z = False
    cdef Py_ssize_t i
    for i from 0 <= i < block.n by WIDTH:
        load_parameters(&block, i, p)
        moments = get_moments(p)
        e.applies, e.whole = is_nearly_normal(&moments), as_count(moments.whole)
        result = e.whole | 0x8000000000000000ULL
        result = choose(is_surely_zero(&moments, load(block.x + i)), splat_bits(0), result)
        if any_of(e.applies):
            if not has_z:
                normal_quantiles(block.x, z, block.n)
                has_z = True
            prepare(&moments, &e)
            if all_scalar(&block):
                for i from 0 <= i < block.n by WIDTH:
                    store_bits(block.out + i, expanded(&e, load(z + i)))
                return 0
            result = choose(e.applies, expanded(&e, load(z + i)), result)
        store_bits(block.out + i, result)
    return 0


cdef inline vu from_gamma(vd quantile, vd shape, vd rate) noexcept nogil:
    # For a negative binomial law with rate = -log(1 - p), given the gamma quantile of that shape.
    # It inverts the first two terms of DiDonato and Morris (1992), formula 9.
    cdef vd centre = quantile / rate
    cdef vd small = minimum((shape + 1.0 + quantile) / centre, splat(1))
    cdef vd x = within_int64(centre + (shape - 1.0) * (small * (1.0 / 24) - 0.5))
    cdef vd error = 0.015 * absolute(shape - 1.0) * (small * small * small) + 4e-13 * centre
    # Steps less than 1e-12 of their tail apart need not be told apart.
    cdef vmask sure = (clear_of_steps(x, error) & less(small, splat(1))) | less(small, splat(1e-12))
    return answer(as_count(round_down(x)), sure & less(x, splat(9e18)))


cdef struct Walk:
    vu origin  # the count at which it starts
    vmask downward
    vd mass  # at the origin
    vd c[3]  # for the Ratio

ctypedef Walk (*GetWalk)(const vd* p) noexcept nogil
# The mass after step + 1 steps, over the one before.
ctypedef vd (*Ratio)(double step, const vd* c) noexcept nogil


cdef inline Walk upward_walk(uint64_t origin, vd mass, vd c0, vd c1, vd c2) noexcept nogil:
    cdef Walk way
    way.origin, way.downward, way.mass = splat_bits(origin), less(splat(0), splat(0)), mass
    way.c[0], way.c[1], way.c[2] = c0, c1, c2
    return way


cdef inline vu walked(Ratio ratio, const Walk* way, vd t, vu guess, vmask active) noexcept nogil:
    cdef vd u = lower_probability(where(way.downward, -t, t))
    cdef vd mass = way.mass, left = u - mass, gap = absolute(left), zero = splat(0)
    cdef vu passed = splat_bits(0)
    cdef double step = 0
    cdef int _
    while any_of(active & less(zero, left)) and step < REACH:
        for _ in range(4):
            passed = passed + (to_bits(-left) >> 63)
            mass = mass * ratio(step, way.c)
            left = left - mass
            gap = minimum(gap, absolute(left))
            step += 1
    cdef vu count = choose(way.downward, way.origin - passed, way.origin + passed)
    return choose(active & at_most(left, zero), answer(count, less(2.0 ** -38 * u, gap)), guess)


cdef inline void walk(GetWalk get_walk, Ratio ratio, const Block* shared) noexcept nogil:
    cdef Block block = shared[0]
    cdef vd[3] p
    cdef Walk way
    cdef vu guess, count
    cdef vmask active
    cdef bint is_stale = True
    cdef Py_ssize_t i
    for i from 0 <= i < block.n by WIDTH:
        guess = load_bits(block.out + i)
        active = below(splat_bits(INT64_MAX), guess)
        if not any_of(active):
            continue
        if is_stale:
            load_parameters(&block, i, p)
            way, is_stale = get_walk(p), not all_scalar(&block)
        count = guess & <uint64_t>INT64_MAX
        count = choose(way.downward, way.origin - count, count - way.origin)
        # A guess may lie a little before the origin. A smaller first mass would lose digits.
        active = active & below(count + REACH, splat_bits(2 * REACH)) & less(splat(1e-30), way.mass)
        store_bits(block.out + i, walked(ratio, &way, load(block.x + i), guess, active))
