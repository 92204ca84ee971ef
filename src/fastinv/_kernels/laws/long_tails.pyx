"""The geometric, Zipf and log-series laws, whose masses fall from a peak at 1.

A Zipf or log-series tail is HEAD masses, and the midpoint Euler-Maclaurin formula for the rest.
"""

cimport cython
from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, log1p, nextafter
from libc.stdint cimport INT64_MAX, UINT64_MAX, uint64_t

from ..engines.formula cimport (
    STEP_SLACK, apply, apply_twice, log_upper_probability, parameter, upper_probability,
)
from ..engines.law cimport DIRECT, Engine
from ..engines.table cimport Table, lazy_table
from ..special.elementary cimport absolute, vexp, vexpm1, vlog, vlog1p
from ..special.stirling cimport deviance
from ..special.ordinals cimport choose
from ..vector.kernel cimport BLOCK, MAX_PARAMETERS, Block, Kernel
from ..vector.simd cimport (
    WIDTH, any_of, equal, less, load, maximum, minimum, round_down, splat, splat_bits, square_root,
    store, store_bits, vd, vmask, vu, where,
)
from .count_estimates cimport (
    Walk, answer, as_count, clear_of_steps, count_one, from_gamma, largest_count,
    upward_walk, walk, within_int64,
)
from .counts cimport CountLaw

from ..vector.kernel import Domain, Parameter

cdef enum:
    HEAD = 16
    CORRECTIONS = 6  # after HEAD masses, the next is below 1e-16 of any tail

# The coefficients of s, s**3, ... in 1 / (2 sinh(s / 2)).
cdef double[CORRECTIONS] MIDPOINT = [
    -1.0 / 24, 7.0 / 5760, -31.0 / 967680, 127.0 / 154828800, -73.0 / 3503554560.0,
    1414477.0 / 2678117105664000.0,
]


cdef inline vd log_of_failure(vd t, const vd* p) noexcept nogil:
    return log_upper_probability(t - absolute(t) * STEP_SLACK)


cdef inline int geometric_quantiles(
    const Block* block, bint integer, uint64_t beyond
) noexcept nogil:
    # Write float64, or else int64, with `beyond` for those that do not fit.
    cdef double* out = block.out
    cdef bint varies = block.array[0] != NULL
    cdef double scale = 1 if integer else 2.0 ** 64  # keeps the reciprocal finite for a subnormal p
    cdef vd per_log = splat(0), x
    cdef vmask fits
    cdef Py_ssize_t i, n = block.n
    apply(log_of_failure, block)
    for i from 0 <= i < n by WIDTH:
        if i == 0 or varies:
            per_log = splat(1) / (scale * vlog1p(-parameter(block, 0, i)))
        x = round_down(scale * load(out + i) * per_log)
        if integer:
            fits = less(x, splat(2.0 ** 63))
            store_bits(out + i, choose(fits, as_count(within_int64(x)) + 1, splat_bits(beyond)))
        else:
            store(out + i, x + 1.0)
    return 0


@cython.final
cdef class RealGeometric(Kernel):
    """Geometric quantiles as float64, which need not fit int64."""

    cdef int map(self, const Block* block) except -1 nogil:
        return geometric_quantiles(block, False, 0)


cdef inline vd geometric_last(vd x, const vd* p) noexcept nogil:
    return where(less(p[0], splat(1)), largest_count(x, p), count_one(x, p))


@cython.final
cdef class Geometric(CountLaw):
    cdef void support(self, const Block* block, double* last) noexcept nogil:
        apply_twice(count_one, geometric_last, block, last)

    cdef Engine ladder(self, const Block* block, Py_ssize_t size, double* key) noexcept:
        # Eight logarithms at once beat a table, unless it is short enough for a good shortcut.
        if WIDTH == 8 and block.scalar[0] * min(size, 500_000) < 10_000:
            return DIRECT
        return CountLaw.ladder(self, block, size, key)

    cdef Kernel plan_reals(self, const Block* block, Py_ssize_t size):
        return REAL_GEOMETRIC

    cdef int estimate(self, const Block* block) except -1 nogil:
        return geometric_quantiles(block, True, UINT64_MAX if self.unbounded else INT64_MAX)

    cdef void count_tails(
        self, const Block* block, const double* rest, double* upper
    ) noexcept nogil:
        cdef vd exponent
        cdef Py_ssize_t i
        for i from 0 <= i < block.n by WIDTH:
            exponent = load(block.x + i) * vlog1p(-parameter(block, 0, i))
            store(block.out + i, -vexpm1(exponent))
            store(upper + i, vexp(exponent))

    cdef void log_masses(self, const Block* block, const double* rest) noexcept nogil:
        cdef vd p
        cdef Py_ssize_t i
        for i from 0 <= i < block.n by WIDTH:
            p = parameter(block, 0, i)
            store(block.out + i, vlog(p) + (load(block.x + i) - 1.0) * vlog1p(-p))


SUCCESS = Parameter("p", Domain("in (0, 1]", nextafter(0, 1), 1))
GEOMETRIC = Geometric(SUCCESS, unbounded=True, reach=INFINITY, cost=1.0)
SATURATING_GEOMETRIC = Geometric(SUCCESS, cost=1.0)
cdef Kernel REAL_GEOMETRIC = RealGeometric(SUCCESS)


cdef inline vd bounded(vd a) noexcept nogil:
    # Beyond this, every Zipf mass but the first underflows.
    return minimum(a, splat(2000))


cdef vd power_sum(vd a, vd k, vd rest) noexcept nogil:
    """Return the sum of j**-a over k + rest < j < 2**63, for a > -1."""
    cdef vd x = k + (HEAD + 0.5), total = splat(0), term = a / x
    cdef int j
    for j in range(CORRECTIONS):
        total = total + MIDPOINT[j] * term
        term = term * ((a + (2.0 * j + 1)) * (a + (2.0 * j + 2)) / (x * x))
    cdef vd length = vlog1p(((2.0 ** 63 - k) - (rest + (HEAD + 1.0))) / x)
    cdef vd integral = where(equal(a, splat(1)), length, vexpm1((1.0 - a) * length) / (1.0 - a))
    total = (total / x + integral) * vexp((1.0 - a) * vlog(x))
    for j in range(HEAD, 0, -1):
        total = total + vexp(-a * vlog(k + <double>j))
    return total


cdef inline vd beyond_one(vd a, const vd* p) noexcept nogil:
    return power_sum(bounded(a), splat(1), splat(0))


@cython.final
cdef class PowerSum(Kernel):
    """The sum of j**-x over 1 < j < 2**63."""

    cdef int map(self, const Block* block) except -1 nogil:
        return apply(beyond_one, block)


POWER_SUM = PowerSum(cost=20.0)


cdef inline Walk zipf_walk(const vd* p) noexcept nogil:
    cdef vd mass = splat(1) / (1.0 + beyond_one(p[0], p))
    return upward_walk(1, mass, bounded(p[0]), splat(0), splat(0))


cdef inline vd zipf_ratio(double step, const vd* c) noexcept nogil:
    return vexp(c[0] * log1p(-1 / (step + 2)))


@cython.final
cdef class Zipf(CountLaw):
    cdef void support(self, const Block* block, double* last) noexcept nogil:
        apply_twice(count_one, largest_count, block, last)

    cdef int estimate(self, const Block* block) except -1 nogil:
        # Invert the integral from x to `top`, and correct that once. The top is 2**63, or where
        # the tail has fallen to exp(-690) if that comes first.
        cdef vd a, power, log_top, top, weight, rest, q, x, small, error
        cdef vmask sure, is_one
        cdef Py_ssize_t i
        for i from 0 <= i < block.n by WIDTH:
            if i == 0 or block.array[0]:
                a = bounded(parameter(block, 0, i))
                rest, power = beyond_one(a, NULL), splat(1) / (a - 1.0)
                log_top = minimum(690.0 * power, splat(43.66827237527655))
                top, weight = vexp(log_top), (1.0 + rest) * (a - 1.0) * vexp((a - 1.0) * log_top)
            q = upper_probability(load(block.x + i))
            x = top * vexp(-power * vlog1p(q * weight))
            small = (a + 2.0) / x
            error = 0.01 * (small * small * small) + 1e-13 * x
            x = within_int64(x + (0.5 - a / (24.0 * x)))
            sure = (clear_of_steps(x, error) & less(small, splat(3))) | less(small, splat(1e-12))
            sure = sure & less(splat(1e-280), q) & less(x, splat(9e18))
            is_one = less(rest * (1 + 1e-12), q * (1.0 + rest))
            store_bits(
                block.out + i, choose(is_one, splat_bits(1), answer(as_count(round_down(x)), sure))
            )
        walk(zipf_walk, zipf_ratio, block)
        return 0

    cdef void count_tails(
        self, const Block* block, const double* rest, double* upper
    ) noexcept nogil:
        cdef vd a, total, tail
        cdef Py_ssize_t i
        for i from 0 <= i < block.n by WIDTH:
            if i == 0 or block.array[0]:
                a = bounded(parameter(block, 0, i))
                total = 1.0 + beyond_one(a, NULL)
            tail = power_sum(a, load(block.x + i), load(rest + i)) / total
            store(block.out + i, 1.0 - tail)  # at least 1/45
            store(upper + i, tail)

    cdef void log_masses(self, const Block* block, const double* rest) noexcept nogil:
        cdef vd a, log_total
        cdef Py_ssize_t i
        for i from 0 <= i < block.n by WIDTH:
            if i == 0 or block.array[0]:
                a = minimum(parameter(block, 0, i), splat(DBL_MAX))
                log_total = vlog1p(beyond_one(a, NULL))
            store(block.out + i, -a * vlog(load(block.x + i)) - log_total)


ZIPF = Zipf(
    Parameter(
        "a",
        Domain("finite and > 1", nextafter(1, 2), DBL_MAX),
        Domain("> 1", nextafter(1, 2), INFINITY),
    ),
    cost=10.0,
)


cdef vd scaled_exponential_integral(vd y) noexcept nogil:
    """Return exp(y) E1(y), by Abramowitz and Stegun 5.1.11 and 5.1.22."""
    cdef vd near = minimum(y, splat(2)), far = maximum(y, splat(2))
    cdef vd series = splat(0), top = splat(0), bottom = splat(1)
    cdef double n
    cdef int j
    for j in range(24, 0, -1):
        n = j
        series = near * (1 / n) * (1 / n - series)
    for j in range(56, 0, -1):
        n = j
        top, bottom = n * n * bottom, (far + (2 * n + 1)) * bottom - top
    return where(
        less(y, splat(2)),
        vexp(near) * (series - 0.5772156649015329 - vlog(near)),
        bottom / ((far + 1.0) * bottom - top),
    )


cdef inline vd log_inverse_integral(vd t, const vd* p) noexcept nogil:
    # The log of the y for which E1(y) = 128 t, by Newton's method.
    cdef vd y = vlog1p(splat(0.5615) / vexpm1(128.0 * t)), log_target = vlog(128.0 * t), scaled
    cdef int _
    for _ in range(6):
        scaled = scaled_exponential_integral(y)
        y = y * vexp((vlog(scaled) - y - log_target) * scaled)
    return vlog(y)


cdef class InverseIntegral(Kernel):
    cdef int map(self, const Block* block) except -1 nogil:
        return apply(log_inverse_integral, block)


cdef double[MAX_PARAMETERS] NO_PARAMETERS
cdef Table INVERSE_INTEGRAL = lazy_table(InverseIntegral(), NO_PARAMETERS, NULL, True)
cdef double WIDE = 0.95  # up to this p, walks reach all but 1e-4 of a log-series law


cdef inline Walk log_series_walk(const vd* p) noexcept nogil:
    cdef vd positive = maximum(p[0], splat(1e-300))
    return upward_walk(1, -positive / vlog1p(-positive), p[0], splat(0), splat(0))


cdef inline vd log_series_ratio(double step, const vd* c) noexcept nogil:
    return c[0] * ((step + 1) / (step + 2))


cdef vd log_series_tail(vd p, vd k) noexcept nogil:
    # The rest is the integral of exp(-s x) / (2 sinh(s / 2)) from s = rate, term by term.
    cdef vd rate = -vlog(p), x = k + (HEAD + 0.5), per_x = splat(1) / x
    cdef vd total = scaled_exponential_integral(minimum(rate * x, splat(1e4)))
    cdef vd moment = per_x, power = splat(1)
    cdef int j
    for j in range(1, 2 * CORRECTIONS):
        power = power * rate
        moment = (power + moment * <double>j) * per_x
        if j & 1:
            total = total + MIDPOINT[j >> 1] * moment
    total = total * square_root(p) + splat(1) / (k + <double>HEAD)
    for j in range(HEAD - 1, 0, -1):
        total = total * p + splat(1) / (k + <double>j)
    return total * (-p / vlog1p(-p)) * vexp(-rate * k)


cdef inline vd log_series_last(vd x, const vd* p) noexcept nogil:
    return where(less(splat(0), p[0]), largest_count(x, p), count_one(x, p))


@cython.final
cdef class LogSeries(CountLaw):
    cdef void support(self, const Block* block, double* last) noexcept nogil:
        apply_twice(count_one, log_series_last, block, last)

    cdef int estimate(self, const Block* block) except -1 nogil:
        cdef bint any_wide = False
        cdef Py_ssize_t i
        for i from 0 <= i < block.n by WIDTH:
            any_wide |= any_of(less(splat(WIDE), parameter(block, 0, i)))
            store_bits(block.out + i, splat_bits(0x8000000000000001ULL))
        if any_wide:
            estimate_wide(block)
        walk(log_series_walk, log_series_ratio, block)
        return 0

    cdef void count_tails(
        self, const Block* block, const double* rest, double* upper
    ) noexcept nogil:
        cdef vd tail
        cdef Py_ssize_t i
        for i from 0 <= i < block.n by WIDTH:
            tail = log_series_tail(parameter(block, 0, i), load(block.x + i))
            store(block.out + i, 1.0 - tail)  # at least 1/37
            store(upper + i, tail)

    cdef void log_masses(self, const Block* block, const double* rest) noexcept nogil:
        cdef vd p, k, log_first
        cdef Py_ssize_t i
        for i from 0 <= i < block.n by WIDTH:
            p, k = parameter(block, 0, i), load(block.x + i)
            log_first = -vlog1p(deviance(splat(1), 1.0 - p, -p) / p)
            log_first = where(less(p, splat(1e-100)), -0.5 * p, log_first)
            store(block.out + i, log_first + ((k - 1.0) * vlog(p) - vlog(k)))


cdef int estimate_wide(const Block* block) except -1 nogil:
    # The law is the limit of a negative binomial one as n falls to 0, less its zeros.
    cdef double[BLOCK] targets, log_quantiles
    cdef vd p, total, rate
    cdef vu count
    cdef Py_ssize_t i
    for i from 0 <= i < block.n by WIDTH:
        if i == 0 or block.array[0]:
            total = vlog1p(-maximum(parameter(block, 0, i), splat(WIDE))) * (-1.0 / 128)
        store(targets + i, maximum(upper_probability(load(block.x + i)) * total, splat(1e-305)))
    INVERSE_INTEGRAL.look_up(targets, log_quantiles, block.n)
    for i from 0 <= i < block.n by WIDTH:
        if i == 0 or block.array[0]:
            p = parameter(block, 0, i)
            rate = -vlog(p)
        count = from_gamma(vexp(load(log_quantiles + i)), splat(0), rate)
        count = answer(count, less(splat(1e-305), load(targets + i)))
        store_bits(
            block.out + i, choose(less(splat(WIDE), p), count, splat_bits(0x8000000000000001ULL))
        )
    return 0


LOG_SERIES = LogSeries(Parameter("p", Domain("in [0, 1)", 0, nextafter(1, 0))), unbounded=True)
