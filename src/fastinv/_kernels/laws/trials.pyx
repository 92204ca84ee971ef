"""The Poisson, binomial and negative binomial laws, whose tails are gamma and beta ones."""

cimport cython
from libc.math cimport INFINITY, nextafter, sqrt

from ..engines.formula cimport STEP_SLACK, apply, apply_twice, is_upper, parameter
from ..engines.lanes cimport solve_missed
from ..special.elementary cimport absolute, product_error, vexp, vexpm1, vlog, vlog1p
from ..special.incomplete cimport (
    Point, Shapes, Tail, beta_excess, beta_point, beta_shapes, gamma_point, gamma_shapes,
    lower_tail, tail_at, upper_tail,
)
from ..special.poisson_mass cimport count_deviance, log_peak
from ..special.ordinals cimport choose
from ..vector.kernel cimport BLOCK, Block, Kernel, all_scalar, integer_parameter, real_parameter
from ..vector.simd cimport (
    HAS_FMA, WIDTH, any_of, equal, less, load, load_bits, maximum, minimum, mul_add, round_down,
    splat, square_root, store, store_bits, to_bits, vd, vmask, vu, where,
)
from .count_estimates cimport (
    REACH, Exact, Moments, Walk, count_one, count_zero, exactly, expand, from_gamma,
    is_nearly_normal, largest_count, load_parameters, sift_zeros, upward_walk, walk, within_int64,
)
from .counts cimport CountLaw

from .gamma_beta import GAMMA
from ..vector.kernel import PROBABILITY, Domain, Parameter

# numpy's limit: ten standard deviations short of overflow.
cdef double LARGEST_MEAN = 2.0 ** 63 - 10 * sqrt(2.0 ** 63)
cdef double LEAST_SHAPE = 1e-250  # of the incomplete beta function


cdef void store_tails(
    const Shapes* shapes, const Point* point, double* lower, double* upper
) noexcept nogil:
    cdef Tail tail = tail_at(shapes, point)
    store(lower, lower_tail(&tail))
    store(upper, upper_tail(&tail))


cdef void store_beta_tails(
    vd a, vd b, vd p, vd excess, double* lower, double* upper
) noexcept nogil:
    cdef Shapes shapes = beta_shapes(a, b)
    cdef Point point = beta_point(&shapes, p, 1.0 - p, excess)
    store_tails(&shapes, &point, lower, upper)


cdef void replace_at_zero(vd k, vd log_mass, double* lower, double* upper) noexcept nogil:
    # The first mass is a whole tail, and a law truncated at zero asks for it in every lane.
    cdef vmask is_zero = equal(k, splat(0))
    store(lower, where(is_zero, vexp(log_mass), load(lower)))
    store(upper, where(is_zero, 0.0 - vexpm1(log_mass), load(upper)))


cdef inline bint any_zero(vd k) noexcept nogil:
    return any_of(equal(k, splat(0)))


cdef inline bint any_positive(vd k) noexcept nogil:
    return any_of(less(splat(0), k))


cdef vd log_binomial_mass(vd wins, vd losses, vd p, vd excess) noexcept nogil:
    # excess is the expected number of wins less the actual one.
    cdef vd n = wins + losses
    return (log_peak(wins) + log_peak(losses) - log_peak(n)) - (
        count_deviance(wins, n * p, excess) + count_deviance(losses, n * (1.0 - p), -excess)
    )


cdef inline vd linear_ratio(double step, const vd* c) noexcept nogil:
    return (c[0] + c[1] * step) * (c[2] * (1 / (step + 1)))


cdef inline Moments poisson_moments(const vd* p) noexcept nogil:
    return Moments(round_down(p[0]), p[0] - round_down(p[0]), p[0], splat(1), splat(0))


cdef inline Walk poisson_walk(const vd* p) noexcept nogil:
    return upward_walk(0, vexp(-p[0]), p[0], splat(0), splat(0))


cdef inline vd poisson_ratio(double step, const vd* c) noexcept nogil:
    return c[0] * (1 / (step + 1))


cdef inline vd poisson_last(vd x, const vd* p) noexcept nogil:
    return where(less(splat(0), p[0]), largest_count(x, p), count_zero(x, p))


@cython.final
cdef class Poisson(CountLaw):
    cdef void support(self, const Block* block, double* last) noexcept nogil:
        apply_twice(count_zero, poisson_last, block, last)

    cdef int estimate(self, const Block* block) except -1 nogil:
        if sift_zeros(poisson_moments, block):
            return solve_missed(self, block, block.out)
        expand(poisson_moments, block)
        walk(poisson_walk, poisson_ratio, block)
        return 0

    cdef void count_tails(
        self, const Block* block, const double* rest, double* upper
    ) noexcept nogil:
        cdef Shapes shapes
        cdef Point point
        cdef vd lam, k
        cdef Py_ssize_t i
        for i from 0 <= i < block.n by WIDTH:
            lam, k = parameter(block, 0, i), load(block.x + i)
            if any_positive(k):
                shapes = gamma_shapes(k + 1.0)
                point = gamma_point(&shapes, lam, (lam - k) - (load(rest + i) + 1.0))
                store_tails(&shapes, &point, upper + i, block.out + i)
            if any_zero(k):
                replace_at_zero(k, -lam, block.out + i, upper + i)

    cdef void log_masses(self, const Block* block, const double* rest) noexcept nogil:
        cdef vd lam, k
        cdef Py_ssize_t i
        for i from 0 <= i < block.n by WIDTH:
            lam, k = parameter(block, 0, i), load(block.x + i)
            store(block.out + i, log_peak(k) - count_deviance(k, lam, (lam - k) - load(rest + i)))


POISSON = Poisson(
    Parameter("lam", Domain(f"in [0, {LARGEST_MEAN}]", 0, LARGEST_MEAN)), unbounded=True
)


cdef inline vd binomial_excess(Exact n, vd p, vd k, vd rest) noexcept nogil:
    # n p - (k + rest), without rounding the product.
    cdef vd low = n.rest * p - rest
    if HAS_FMA:
        return mul_add(n.high, p, -k) + low
    return (n.high * p - k) + (product_error(n.high, p) + low)


cdef inline Moments binomial_moments(const vd* p) noexcept nogil:
    cdef Exact n = exactly(p[0])
    cdef vd mean = n.high * p[1], whole = within_int64(round_down(mean))
    cdef vd fraction = binomial_excess(n, p[1], whole, splat(0))
    return Moments(whole, fraction, mean * (1.0 - p[1]), 1.0 - 2.0 * p[1], splat(0))


cdef inline Walk binomial_walk(const vd* p) noexcept nogil:
    cdef vd n = exactly(p[0]).high, rare = minimum(p[1], 1.0 - p[1])
    cdef Walk way = upward_walk(0, vexp(n * vlog1p(-rare)), n, splat(-1), rare / (1.0 - rare))
    way.downward = less(splat(0.5), p[1])
    way.origin = choose(way.downward, to_bits(p[0]), way.origin)
    return way


cdef inline vd binomial_first(vd x, const vd* p) noexcept nogil:
    return where(less(p[1], splat(1)), count_zero(x, p), p[0])


cdef inline vd binomial_last(vd x, const vd* p) noexcept nogil:
    return where(less(splat(0), p[1]), p[0], count_zero(x, p))


cdef inline vd one_trial(vd t, const vd* p) noexcept nogil:
    cdef vd step = where(is_upper(t), -p[1], 1.0 - p[1])
    return where(less(step, t - absolute(t) * STEP_SLACK), count_one(t, p), count_zero(t, p))


@cython.final
cdef class Binomial(CountLaw):
    cdef void support(self, const Block* block, double* last) noexcept nogil:
        apply_twice(binomial_first, binomial_last, block, last)

    cdef int estimate(self, const Block* block) except -1 nogil:
        if not block.array[0] and integer_parameter(block, 0, 0) == 1:
            return apply(one_trial, block)
        if sift_zeros(binomial_moments, block):
            return solve_missed(self, block, block.out)
        expand(binomial_moments, block)
        walk(binomial_walk, linear_ratio, block)
        return 0

    cdef void count_tails(
        self, const Block* block, const double* rest, double* upper
    ) noexcept nogil:
        cdef Exact n
        cdef vd p, k, losses, excess
        cdef Py_ssize_t i
        for i from 0 <= i < block.n by WIDTH:
            n, p, k = exactly(parameter(block, 0, i)), parameter(block, 1, i), load(block.x + i)
            losses = (n.high - k) + (n.rest - load(rest + i))
            excess = binomial_excess(n, p, k, load(rest + i)) - (1.0 - p)
            if any_positive(k):
                store_beta_tails(k + 1.0, losses, p, excess, upper + i, block.out + i)
            if any_zero(k):
                replace_at_zero(k, n.high * vlog1p(-p), block.out + i, upper + i)

    cdef void log_masses(self, const Block* block, const double* rest) noexcept nogil:
        cdef Exact n
        cdef vd p, k, losses, excess
        cdef Py_ssize_t i
        for i from 0 <= i < block.n by WIDTH:
            n, p, k = exactly(parameter(block, 0, i)), parameter(block, 1, i), load(block.x + i)
            losses = (n.high - k) + (n.rest - load(rest + i))
            excess = binomial_excess(n, p, k, load(rest + i))
            store(block.out + i, log_binomial_mass(k, losses, p, excess))


BINOMIAL = Binomial(
    Parameter("n", Domain(">= 0", 0, INFINITY), integer=True), Parameter("p", PROBABILITY)
)


cdef inline vd waiting_excess(vd n, vd p, vd k, vd rest) noexcept nogil:
    # (n + k + rest) p - n, from the smaller of p and 1 - p, which is exact.
    cdef vmask likely = less(splat(0.5), p)
    cdef vd excess = beta_excess(where(likely, k, n), where(likely, n, k), minimum(p, 1.0 - p))
    return where(likely, -excess, excess) + rest * p


cdef inline Moments negative_binomial_moments(const vd* p) noexcept nogil:
    cdef vd per_p = splat(1) / p[1], mean = p[0] * (1.0 - p[1]) * per_p
    cdef vd whole = within_int64(round_down(mean))
    cdef vd fraction = -waiting_excess(p[0], p[1], whole, splat(0)) * per_p
    return Moments(whole, fraction, mean * per_p, 2.0 * per_p - 1.0, splat(0))


cdef inline Walk negative_binomial_walk(const vd* p) noexcept nogil:
    return upward_walk(0, vexp(p[0] * vlog(p[1])), p[0], splat(1), 1.0 - p[1])


cdef inline vmask is_nearly_gamma(const vd* p) noexcept nogil:
    # Too skewed for the normal expansion, and too wide for a walk.
    cdef Moments moments = negative_binomial_moments(p)
    cdef vd top = moments.whole + 3.0 * square_root(moments.variance)
    return less(splat(0.75 * REACH), top) & ~is_nearly_normal(&moments)


cdef inline vd negative_binomial_last(vd x, const vd* p) noexcept nogil:
    return where(less(p[1], splat(1)), largest_count(x, p), count_zero(x, p))


@cython.final
cdef class NegativeBinomial(CountLaw):
    cdef Kernel gamma

    def __init__(self, Kernel gamma, *parameters):
        CountLaw.__init__(self, *parameters, unbounded=True, cost=10.0, has_joint_rule=True)
        self.gamma = gamma

    cdef void support(self, const Block* block, double* last) noexcept nogil:
        apply_twice(count_zero, negative_binomial_last, block, last)

    cdef Kernel plan_wide(self, const Block* block, Py_ssize_t size):
        cdef vd[3] p
        load_parameters(block, 0, p)
        if not any_of(is_nearly_gamma(p)):
            return self
        cdef Block shape = gamma_block(block)
        return NegativeBinomial(self.gamma.plan(&shape, size), *self.parameters)

    cdef int estimate(self, const Block* block) except -1 nogil:
        cdef vd[3] p
        cdef Py_ssize_t i
        if sift_zeros(negative_binomial_moments, block):
            return solve_missed(self, block, block.out)
        expand(negative_binomial_moments, block)
        for i from 0 <= i < (1 if all_scalar(block) else block.n) by WIDTH:
            load_parameters(block, i, p)
            if any_of(is_nearly_gamma(p)):
                self.estimate_from_gamma(block)
                break
        walk(negative_binomial_walk, linear_ratio, block)
        return 0

    cdef int estimate_from_gamma(self, const Block* block) except -1 nogil:
        cdef double[BLOCK] shapes, quantiles
        cdef Block inner = gamma_block(block)
        cdef vd[3] p
        cdef vmask applies
        cdef vd rate
        cdef vu count
        cdef Py_ssize_t i
        inner.out = quantiles
        if block.array[0]:
            inner.array[0] = shapes
            for i in range((block.n + 7) & -8):
                shapes[i] = gamma_shape(block.array[0][i])
        self.gamma.map(&inner)
        for i from 0 <= i < block.n by WIDTH:
            if i == 0 or not all_scalar(block):
                load_parameters(block, i, p)
                applies, rate = is_nearly_gamma(p), -vlog1p(-p[1])
            count = from_gamma(load(quantiles + i), p[0], rate)
            store_bits(block.out + i, choose(applies, count, load_bits(block.out + i)))
        return 0

    cdef void count_tails(
        self, const Block* block, const double* rest, double* upper
    ) noexcept nogil:
        cdef vd n, p, k, excess
        cdef Py_ssize_t i
        for i from 0 <= i < block.n by WIDTH:
            n, p = maximum(parameter(block, 0, i), splat(LEAST_SHAPE)), parameter(block, 1, i)
            k = load(block.x + i)
            excess = waiting_excess(n, p, k, load(rest + i) + 1.0)
            if any_positive(k):
                store_beta_tails(n, k + 1.0, p, excess, block.out + i, upper + i)
            if any_zero(k):
                replace_at_zero(k, n * vlog(p), block.out + i, upper + i)

    cdef void log_masses(self, const Block* block, const double* rest) noexcept nogil:
        cdef vd n, p, k, mass
        cdef Py_ssize_t i
        for i from 0 <= i < block.n by WIDTH:
            n, p = maximum(parameter(block, 0, i), splat(LEAST_SHAPE)), parameter(block, 1, i)
            k = load(block.x + i)
            mass = log_binomial_mass(n, k, p, waiting_excess(n, p, k, load(rest + i)))
            store(block.out + i, mass - vlog1p(k / n))

    cdef Py_ssize_t first_conflict(self, const Block* block, bint strict) noexcept nogil:
        cdef Py_ssize_t i
        cdef double n, p
        for i in range(block.n):
            n, p = real_parameter(block, 0, i), real_parameter(block, 1, i)
            if (1 - p) / p * (n + 10 * sqrt(n)) > LARGEST_MEAN:
                return i
        return -1

    cdef tuple conflict(self, const Block* block, Py_ssize_t i, bint strict):
        return ValueError, (
            f"n too large or p too small: (1 - p) / p * (n + 10 sqrt(n)) must be <= {LARGEST_MEAN}"
        )


cdef inline double gamma_shape(double n) noexcept nogil:
    # Lanes with a larger n are nearly normal or narrow, and do not use their gamma quantile.
    return max(LEAST_SHAPE, min(n, 100.0))


cdef inline Block gamma_block(const Block* block) noexcept nogil:
    cdef Block inner = block[0]
    inner.scalar[0], inner.scalar[1], inner.array[1] = gamma_shape(block.scalar[0]), 1, NULL
    return inner


NEGATIVE_BINOMIAL = NegativeBinomial(
    GAMMA,
    Parameter(
        "n",
        Domain(f"finite and >= {LEAST_SHAPE}", LEAST_SHAPE, nextafter(INFINITY, 0)),
        Domain("> 0", nextafter(0, 1), INFINITY),
    ),
    Parameter("p", Domain("in (0, 1]", nextafter(0, 1), 1)),
)
