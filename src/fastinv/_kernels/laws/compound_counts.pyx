"""The beta-binomial and Skellam laws, which are each built from two simpler variables."""

cimport cython
from libc.math cimport INFINITY, M_LN2, log, log1p, sqrt
from libc.stdint cimport INT64_MAX, int64_t
from libc.stdlib cimport free

from ..engines.formula cimport (
    LARGEST_DIRECT_TAIL, Formula, apply, apply_to_output, apply_twice, lower_probability, mirrored,
    parameter, upper_probability,
)
from ..engines.law cimport Law
from ..engines.steps cimport new_steps
from ..special.elementary cimport absolute, product_error, vexp, vexpm1, vlog
from ..special.incomplete cimport (
    Point, Shapes, Tail, beta_shapes, lower_tail, odds_point, product_less, tail_at, upper_tail,
)
from ..special.ordinals cimport choose
from ..special.poisson_mass cimport count_deviance, log_peak
from ..special.stirling cimport deviance
from ..special.sums cimport lane_sum
from ..vector.kernel cimport BLOCK, PADDING, Block, Kernel, integer_parameter, real_parameter
from ..vector.memory cimport allocate
from ..vector.simd cimport (
    WIDTH, all_of, any_of, at_most, below, equal, from_bits, from_integer, lane, less, load,
    load_bits, maximum, minimum, round_down, splat, splat_bits, store, store_bits, to_bits, vd,
    vmask, vu, where,
)
from .count_estimates cimport Moments, answer, as_count, count_zero, expand
from .counts cimport CountLaw

from ..vector.kernel import Domain, Parameter
from .gamma_beta import BETA
from .noncentral import NONCENTRAL_CHI_SQUARE

cdef enum:
    LONGEST_SUM = 1024  # masses of a tail, whose rounding errors then stay below the slack
    LONGEST_WALK = 8192  # steps that take about as long as a search
    MOST_STEPS = 1 << 19  # of a table that one call builds for itself
    STEPS_PER_DRAW = 256  # that cost what solving for one draw does
    LONGEST_RECURRENCE = 140

cdef double NEGLIGIBLE = 1e-17  # a term that is this share of a sum ends it
cdef double WALK_ERROR = 2.0 ** -35  # bounds the error of a CDF that an estimate adds up
cdef double LEAST_FIRST_MASS = 1e-280  # of a walk, which must not underflow

cdef Law BETA_LAW = BETA, CHI_SQUARE_LAW = NONCENTRAL_CHI_SQUARE
cdef double[8] LANE_NUMBERS = [0, 1, 2, 3, 4, 5, 6, 7]


cdef struct Urn:
    vd n, a, b


cdef inline Urn urn_at(const Block* block, Py_ssize_t i) noexcept nogil:
    cdef vd n = from_integer(to_bits(parameter(block, 0, i)))
    return Urn(n, parameter(block, 1, i), parameter(block, 2, i))


cdef inline vd cross(vd a, vd b, vd c, vd d) noexcept nogil:
    """Return a b - c d, to a few ulp of itself."""
    return product_less(a, b, c * d) - product_error(c, d)


cdef vd log_split(vd a, vd b) noexcept nogil:
    return log_peak(a) + log_peak(b) - log_peak(a + b)


cdef vd urn_log_mass(const Urn* urn, vd k) noexcept nogil:
    # By Bayes' rule it is likelihood times prior over posterior, at any p. At the posterior's
    # mean, each is a peak less some deviances, and nothing cancels.
    cdef vd a = urn.a, b = urn.b, rest = urn.n - k, total = a + b + urn.n
    cdef vd p = (a + k) / total, q = (b + rest) / total, excess = cross(rest, a, k, b) / total
    cdef vd y = log_split(k, rest) + log_split(a, b) - log_split(a + k, b + rest)
    y = y + vlog(a / (a + b) / p * (b / (b + rest)))
    y = y - (count_deviance(k, urn.n * p, excess) + count_deviance(rest, urn.n * q, -excess))
    y = y - (deviance(a, (a + b) * p, -excess) + deviance(b, (a + b) * q, excess))
    return minimum(y, splat(0))


cdef inline vd urn_ratio(vd k, vd left, vd a, vd b) noexcept nogil:
    """Return the mass at k + 1 over that at k, where `left` is n - k."""
    return left * (a + k) / ((k + 1.0) * (b + (left - 1.0)))


cdef vd masses_above(vd k, vd n, vd a, vd b, vmask active) noexcept nogil:
    """Return P(X > k) / P(X = k)."""
    cdef vd term = splat(1), total = splat(0)
    active = active & less(k, n)
    while any_of(active):
        term = term * urn_ratio(k, n - k, a, b)
        total, k = where(active, total + term, total), k + 1.0
        active = active & less(k, n)
    return total


cdef inline Point point_at(const Shapes* shapes, vd w) noexcept nogil:
    return odds_point(shapes, w, vexp(-absolute(w)), vexpm1(-absolute(w)))


cdef double overlap(
    const Shapes* narrow, const Shapes* wide, double gap, double start, double step, bint upper
) noexcept nogil:
    """Return P(W <= N), or P(W > N) if `upper`, for two beta variables whose logits of the mean
    lie `gap` apart. The integrand is log-concave, so the trapezoid rule runs outward from `start`.
    """
    cdef Point point
    cdef Tail tail
    cdef vd w, terms
    cdef double total = 0, first, last
    cdef int sign
    for sign in range(-1, 2, 2):
        first = 0.5
        while True:
            w = start + (sign * step) * (first + load(LANE_NUMBERS))
            point = point_at(wide, w + gap)
            tail = tail_at(wide, &point)
            terms = upper_tail(&tail) if upper else lower_tail(&tail)
            terms = terms * vexp(narrow.log_peak - point_at(narrow, w).deviance)
            total, last, first = total + lane_sum(terms), lane(terms, WIDTH - 1), first + WIDTH
            if not last > NEGLIGIBLE * total:
                break
    return total * (step * lane(narrow.peak, 0))


cdef void integrate_tails(
    double k, double n, double a, double b, double* lower, double* upper
) noexcept nogil:
    # X <= k if the chance of success lies below the (k + 1)th least of n uniforms, a Beta(c, d).
    cdef double c = k + 1, d = n - k, total = a + b + c + d
    if a * b / (a + b) > c * d / (c + d):  # integrate over the narrower of the two
        a, b, c, d, lower, upper = c, d, a, b, upper, lower
    cdef Shapes wide = beta_shapes(splat(a), splat(b)), narrow = beta_shapes(splat(c), splat(d))
    cdef double lead = lane(cross(splat(b), splat(c), splat(a), splat(d)), 0)
    cdef double gap = log_odds_ratio(lead, b * c, a * d)
    # The small tail's integrand peaks near the pooled mean. This step is good to 1e-17.
    cdef double start = log_odds_ratio(-lead, (a + c) * d, (b + d) * c)
    cdef double step = 0.7 / sqrt((a + c) * (b + d) / total + 12)
    cdef bint is_upper_tail = gap > 0
    cdef double small = overlap(&narrow, &wide, gap, start, step, is_upper_tail)
    if small > LARGEST_DIRECT_TAIL:
        is_upper_tail = not is_upper_tail
        small = overlap(&narrow, &wide, gap, 0, step, is_upper_tail)
    lower[0], upper[0] = (1 - small, small) if is_upper_tail else (small, 1 - small)


cdef inline double log_odds_ratio(double difference, double top, double bottom) noexcept nogil:
    return log1p(difference / bottom) if 2 * top > bottom else log(top / bottom)


cdef inline vu walk_urn(Urn urn, vd t) noexcept nogil:
    """Add up masses from the nearer end. Lanes that are too far get the guess -1."""
    cdef vmask downward = less(urn.b, urn.a)
    urn.a, urn.b = minimum(urn.a, urn.b), maximum(urn.a, urn.b)
    cdef vmask near = less(urn.n * urn.a, (0.25 * LONGEST_WALK) * (urn.a + urn.b))
    if not any_of(near):
        return splat_bits(-1)
    cdef vd zero = splat(0), mass = vexp(urn_log_mass(&urn, zero)), k = zero, passed = zero
    cdef vd u = lower_probability(where(downward, -t, t)), left = u - mass, gap = absolute(left)
    cdef int _
    near = near & less(splat(LEAST_FIRST_MASS), mass)
    while any_of(near & less(zero, left) & less(k, urn.n)) and lane(k, 0) < LONGEST_WALK:
        for _ in range(4):
            passed = where(less(zero, left), passed + 1.0, passed)
            mass = where(less(k, urn.n), mass * urn_ratio(k, urn.n - k, urn.a, urn.b), zero)
            left, k = left - mass, k + 1.0
            gap = minimum(gap, absolute(left))
    cdef vu count = as_count(where(downward, urn.n - passed, passed))
    count = answer(count, less(WALK_ERROR * u, gap))
    return choose(near & at_most(left, zero), count, splat_bits(-1))


cdef int guess_from_beta(const Block* block) except -1 nogil:
    """Where no walk has ended, guess from the beta law that has the mean and variance of X / n."""
    cdef double[2][BLOCK] shapes
    cdef double[BLOCK] shares
    cdef Block beta = block[0]
    cdef Urn urn
    cdef vd shrink
    cdef vu guess, walked
    cdef Py_ssize_t i
    for i from 0 <= i < block.n by WIDTH:
        urn = urn_at(block, i)
        shrink = maximum(urn.n - 1.0, splat(1)) / (urn.a + urn.b + urn.n)
        store(shapes[0] + i, urn.a * shrink)
        store(shapes[1] + i, urn.b * shrink)
    beta.array[0], beta.array[1], beta.array[2], beta.out = shapes[0], shapes[1], NULL, shares
    BETA_LAW.map(&beta)
    for i from 0 <= i < block.n by WIDTH:
        guess = as_count(round_down(urn_at(block, i).n * load(shares + i) + 0.5))
        walked = load_bits(block.out + i)
        store_bits(block.out + i, choose(below(walked, splat_bits(-1)), walked, guess | 1ULL << 63))
    return 0


cdef inline vd all_trials(vd x, const vd* p) noexcept nogil:
    return p[0]


@cython.final
cdef class BetaBinomial(CountLaw):
    cdef void support(self, const Block* block, double* last) noexcept nogil:
        apply_twice(count_zero, all_trials, block, last)

    cdef int estimate(self, const Block* block) except -1 nogil:
        cdef bint all_walked = True
        cdef vu counts
        cdef Py_ssize_t i
        for i from 0 <= i < block.n by WIDTH:
            counts = walk_urn(urn_at(block, i), load(block.x + i))
            all_walked &= all_of(below(counts, splat_bits(-1)))
            store_bits(block.out + i, counts)
        return 0 if all_walked else guess_from_beta(block)

    cdef void count_tails(
        self, const Block* block, const double* rest, double* upper
    ) noexcept nogil:
        cdef Urn urn
        cdef vd k, under, over
        cdef vmask is_short
        cdef Py_ssize_t i
        cdef int64_t n
        for i from 0 <= i < block.n by WIDTH:
            urn, k = urn_at(block, i), load(block.x + i)
            is_short = at_most(urn.n, splat(LONGEST_SUM))
            under = 1.0 + masses_above(urn.n - k, urn.n, urn.b, urn.a, is_short)
            over = masses_above(k, urn.n, urn.a, urn.b, is_short)
            store(block.out + i, splat(1) / (1.0 + over / under))
            store(upper + i, splat(1) / (1.0 + under / over))
        for i in range(block.n):
            n = integer_parameter(block, 0, i)
            if n > LONGEST_SUM:
                integrate_tails(
                    block.x[i], n, real_parameter(block, 1, i), real_parameter(block, 2, i),
                    block.out + i, upper + i,
                )

    cdef void log_masses(self, const Block* block, const double* rest) noexcept nogil:
        cdef Urn urn
        cdef Py_ssize_t i
        for i from 0 <= i < block.n by WIDTH:
            urn = urn_at(block, i)
            store(block.out + i, urn_log_mass(&urn, load(block.x + i)))

    cdef Kernel plan_wide(self, const Block* block, Py_ssize_t size):
        cdef int64_t count = integer_parameter(block, 0, 0) + 1, i
        if count > MOST_STEPS or count > STEPS_PER_DRAW * size:
            return self
        cdef Urn urn = urn_at(block, 0)
        cdef double* masses = <double*>allocate((count + PADDING) * sizeof(double))
        for i from 0 <= i < count by WIDTH:
            store(masses + i, vexp(urn_log_mass(&urn, <double>i + load(LANE_NUMBERS))))
        try:
            return new_steps(masses, count, 0, 0, 0, None, size).plan(block, size)
        finally:
            free(masses)


SHAPES = Domain("in [1e-100, 1e100]", 1e-100, 1e100)  # so that products of three are in range
BETA_BINOMIAL = BetaBinomial(
    Parameter("n", Domain("in [0, 10**15]", 0, 1e15), integer=True),  # every count is a double
    Parameter("a", SHAPES), Parameter("b", SHAPES), cost=30.0,
)


# A CountLaw starts at 0, so the Skellam law is one that is raised by this. Its counts are doubles.
cdef int64_t RAISED = 1LL << 50
cdef double LARGEST_RECURRENCE_MEAN = 64  # its powers up to LONGEST_RECURRENCE are in range


cdef inline Moments skellam_moments(const vd* p) noexcept nogil:
    cdef vd whole = round_down(p[0] - p[1]), slope = (p[0] - p[1]) / (p[0] + p[1])
    cdef vd fraction = where(less(p[0], p[1]), p[0] - (p[1] + whole), (p[0] - whole) - p[1])
    return Moments(whole + <double>RAISED, fraction, p[0] + p[1], slope, 1.5 - 1.5 * slope * slope)


cdef inline vu by_recurrence(vd first, vd second, vd t, vu guess) noexcept nogil:
    """Improve on `guess` where both means are small.

    The masses at k and -k are in proportion to first**k g(k) and second**k g(k), where g is a
    scaled Bessel function. Miller's recurrence gives it, from an index with no mass left.
    """
    cdef vd zero = splat(0), larger = maximum(first, second)
    cdef vmask small = less(larger, splat(LARGEST_RECURRENCE_MEAN))
    cdef double most = 0
    cdef int k, count
    if not any_of(small):
        return guess
    for k in range(WIDTH):
        most = max(most, lane(where(small, larger, zero), k))
    count = <int>(most + 7 * sqrt(most) + 12)
    # above[k] first**(k + 1) is the mass above k, and under[k] the like below -k.
    cdef vd[LONGEST_RECURRENCE] above, under
    cdef vd g = splat(1e-280), later = zero, up = zero, down = zero, product = first * second
    for k in range(count - 1, -1, -1):
        up, down = g + first * up, g + second * down
        above[k], under[k] = up, down
        g, later = (k + 1.0) * g + product * later, g
    cdef vd total = g + first * up + second * down, u = lower_probability(t)
    # Only one side can hold the quantile. It is as far out as that side has tails above `target`.
    cdef vmask negative = at_most(u * total, second * down)
    cdef vd mean = where(negative, second, first), target = where(negative, u, 1.0 - u) * total
    cdef vd power = splat(1), passed = zero, gap = absolute(u * total - second * down), left
    for k in range(count):
        power = power * mean
        left = power * where(negative, under[k], above[k]) - target
        passed = where(less(zero, left), passed + 1.0, passed)
        gap = minimum(gap, absolute(left))
        if not any_of(small & less(zero, left)):
            break
    cdef vu counted = as_count(where(negative, -passed, passed)) + RAISED
    return choose(small, answer(counted, less(WALK_ERROR * total, gap)), guess)


cdef void as_chi_square(const Block* block, bint masses) noexcept nogil:
    """Write the signed tail or the log-density of the non-central chi-square law that is tied to
    each difference k in block.x. Its CDF is P(X > k) if k >= 0, and else P(X <= k).
    """
    cdef double[3][BLOCK] buffers
    cdef Block tied = block[0]
    cdef vd k, first, second
    cdef vmask negative
    cdef Py_ssize_t i
    for i from 0 <= i < block.n by WIDTH:
        k, first, second = load(block.x + i), parameter(block, 0, i), parameter(block, 1, i)
        negative = less(k, splat(0))
        store(buffers[0] + i, 2.0 * where(negative, <double>masses - k, k + 1.0))
        store(buffers[1] + i, 2.0 * where(negative, first, second))
        store(buffers[2] + i, 2.0 * where(negative, second, first))
    tied.array[0], tied.array[1], tied.x = buffers[0], buffers[1], buffers[2]
    if masses:
        CHI_SQUARE_LAW.log_density(&tied)
    else:
        CHI_SQUARE_LAW.tail(&tied)


cdef inline Block through(Formula formula, const Block* block, double* buffer) noexcept nogil:
    """Return the block with the formula applied to its x."""
    cdef Block inner = block[0]
    inner.out = buffer
    apply(formula, &inner)
    inner.x, inner.out = buffer, block.out
    return inner


cdef inline vd difference(vd count, const vd* p) noexcept nogil:
    return count - <double>RAISED


cdef inline vd first_raised(vd x, const vd* p) noexcept nogil:
    return where(less(splat(0), p[1]), count_zero(x, p), from_bits(splat_bits(RAISED)))


cdef inline vd last_raised(vd x, const vd* p) noexcept nogil:
    return from_bits(choose(less(splat(0), p[0]), splat_bits(2 * RAISED), splat_bits(RAISED)))


@cython.final
cdef class RaisedSkellam(CountLaw):
    cdef void support(self, const Block* block, double* last) noexcept nogil:
        apply_twice(first_raised, last_raised, block, last)

    cdef int estimate(self, const Block* block) except -1 nogil:
        cdef vu guess
        cdef Py_ssize_t i
        expand(skellam_moments, block)
        for i from 0 <= i < block.n by WIDTH:
            guess = load_bits(block.out + i)
            if any_of(below(splat_bits(INT64_MAX), guess)):
                store_bits(block.out + i, by_recurrence(
                    parameter(block, 0, i), parameter(block, 1, i), load(block.x + i), guess
                ))
        return 0

    cdef void count_tails(
        self, const Block* block, const double* rest, double* upper
    ) noexcept nogil:
        cdef double[BLOCK] k
        cdef Block inner = through(difference, block, k)
        cdef Py_ssize_t i
        cdef vd t
        as_chi_square(&inner, False)
        for i from 0 <= i < block.n by WIDTH:
            t = load(block.out + i)
            t = where(less(load(k + i), splat(0)), t, mirrored(t))
            store(block.out + i, lower_probability(t))
            store(upper + i, upper_probability(t))

    cdef void log_masses(self, const Block* block, const double* rest) noexcept nogil:
        cdef double[BLOCK] k
        cdef Block inner = through(difference, block, k)
        as_chi_square(&inner, True)
        apply_to_output(twice_in_logs, block)


cdef inline vd twice_in_logs(vd y, const vd* p) noexcept nogil:
    return y + M_LN2


cdef inline vd lowered(vd count, const vd* p) noexcept nogil:
    return from_bits(to_bits(count) - RAISED)


cdef inline vd raised_floor(vd x, const vd* p) noexcept nogil:
    return round_down(x) + <double>RAISED


cdef inline vd raised_if_whole(vd x, const vd* p) noexcept nogil:
    return where(equal(x, round_down(x)), x + <double>RAISED, splat(-1))


cdef inline vd least_difference(vd x, const vd* p) noexcept nogil:
    return where(less(splat(0), p[1]), splat(-INFINITY), splat(0))


cdef inline vd greatest_difference(vd x, const vd* p) noexcept nogil:
    return where(less(splat(0), p[0]), splat(INFINITY), splat(0))


MEANS = Domain("in [0, 1e14]", 0, 1e14)  # far enough below RAISED to leave no mass beyond it
SKELLAM_PARAMETERS = Parameter("mu1", MEANS), Parameter("mu2", MEANS)
cdef Law RAISED_SKELLAM = RaisedSkellam(*SKELLAM_PARAMETERS)


@cython.final
cdef class Skellam(Law):
    cdef Kernel raised  # its quantiles: the raised law, or an engine of it

    def __init__(self, Kernel raised):
        Law.__init__(self, *SKELLAM_PARAMETERS, integer=True, cost=raised.cost)
        self.raised = raised

    cdef Kernel plan(self, const Block* block, Py_ssize_t size):
        cdef Kernel engine = self.raised.plan(block, size)
        return self if engine is self.raised else Skellam(engine)

    cdef int map(self, const Block* block) except -1 nogil:
        self.raised.map(block)
        return apply_to_output(lowered, block)

    cdef int tail(self, const Block* block) except -1 nogil:
        cdef double[BLOCK] counts
        cdef Block inner = through(raised_floor, block, counts)
        return RAISED_SKELLAM.tail(&inner)

    cdef int log_mass(self, const Block* block) except -1 nogil:
        cdef double[BLOCK] counts
        cdef Block inner = through(raised_if_whole, block, counts)
        return RAISED_SKELLAM.log_mass(&inner)

    cdef int ends(self, const Block* block, double* high) except -1 nogil:
        return apply_twice(least_difference, greatest_difference, block, high)


SKELLAM = Skellam(RAISED_SKELLAM)
