"""Families that shift and stretch one standard law. Each formula keeps both tails accurate."""

from libc.math cimport INFINITY, M_LN2, M_PI
from libc.string cimport memcpy

from ..engines.formula cimport (
    apply, apply_to_output, is_upper, log_upper_probability, minus_log_lower, minus_log_upper,
    mirrored, parameter, signed_tail, tail_of_hazard,
)
from ..engines.law cimport DIRECT, TABLE, Engine, Law
from ..engines.normal cimport normal_quantiles, plan_normal
from ..engines.table cimport lazy_table
from ..special.elementary cimport (
    LOG_ROOT_TWO_PI, absolute, flip_sign, normal_tail, vexp, vlog, vlog1p,
)
from ..special.polynomials cimport arctan_series, tan_series
from ..vector.kernel cimport BLOCK, MAX_PARAMETERS, Block, Kernel, all_scalar
from ..vector.simd cimport (
    WIDTH, equal, is_nan, less, load, maximum, minimum, splat, square_root, store, vd, vmask, where,
)

from ..vector.kernel import location, spread

LOC = location("loc")
SCALE = spread("scale")


cdef inline vd location_of(LocationScale law, const Block* block, Py_ssize_t i) noexcept nogil:
    return parameter(block, law.loc, i) if law.loc >= 0 else splat(0)


cdef class LocationScale(Law):
    def __init__(self, *parameters, support=(-INFINITY, INFINITY), **options):
        Law.__init__(self, *parameters, **options)
        self.scale = len(parameters) - 1
        self.loc = self.scale - 1 if self.scale and parameters[self.scale - 1].name == "loc" else -1
        self.standard_low, self.standard_high = support

    cdef int standard_tail(self, const Block* block) except -1 nogil:
        return Law.tail(self, block)

    cdef int standard_log_density(self, const Block* block) except -1 nogil:
        return Law.tail(self, block)

    cdef Block standardise(self, const Block* block, double* z) noexcept nogil:
        cdef Block standard = block[0]
        cdef Py_ssize_t i
        cdef vd x
        for i from 0 <= i < standard.n by WIDTH:
            x = load(standard.x + i) - location_of(self, &standard, i)
            x = x / parameter(&standard, self.scale, i)
            store(z + i, where(is_nan(x), splat(INFINITY), x))  # 0 / 0, on a point mass
        standard.x = z
        return standard

    cdef int tail(self, const Block* block) except -1 nogil:
        cdef double[BLOCK] z
        cdef Block standard = self.standardise(block, z)
        return self.standard_tail(&standard)

    cdef int log_density(self, const Block* block) except -1 nogil:
        cdef double[BLOCK] z
        cdef Block standard = self.standardise(block, z)
        cdef vd scale = splat(1), log_scale = splat(0), y
        cdef vmask on_point
        cdef Py_ssize_t i
        self.standard_log_density(&standard)
        for i from 0 <= i < standard.n by WIDTH:
            if i == 0 or standard.array[self.scale]:
                scale = parameter(&standard, self.scale, i)
                log_scale = vlog(scale)
            y = load(standard.out + i) - log_scale
            y = where(less(absolute(load(z + i)), splat(INFINITY)), y, splat(-INFINITY))
            on_point = equal(load(block.x + i), location_of(self, block, i))
            on_point = on_point & equal(scale, splat(0))
            store(standard.out + i, where(on_point, splat(INFINITY), y))
        return 0

    cdef int ends(self, const Block* block, double* high) except -1 nogil:
        cdef vd loc, scale
        cdef Py_ssize_t i
        for i from 0 <= i < block.n by WIDTH:
            loc, scale = location_of(self, block, i), parameter(block, self.scale, i)
            store(block.out + i, where(less(splat(0), scale), loc + scale * self.standard_low, loc))
            store(high + i, where(less(splat(0), scale), loc + scale * self.standard_high, loc))
        return 0


cdef int place(const Block* block) noexcept nogil:
    return apply_to_output(placed, block)


cdef class ShapedLaw(LocationScale):
    cdef int standard_map(self, const Block* block) except -1 nogil:
        return Law.tail(self, block)

    cdef int map(self, const Block* block) except -1 nogil:
        self.standard_map(block)
        return place(block)

    cdef Engine ladder(self, const Block* block, Py_ssize_t size, double* key) noexcept:
        key[1], key[2] = 0, 0
        return DIRECT if block.array[0] or not self.gentle[0] <= key[0] <= self.gentle[1] else TABLE

    cdef Kernel build(self, Engine engine, const Block* block):
        cdef double[MAX_PARAMETERS] standard
        memcpy(standard, block.scalar, sizeof(standard))
        standard[1], standard[2] = 0, 1
        return lazy_table(self, standard, place, False)


cdef inline vd normal(vd z, const vd* p) noexcept nogil:
    return p[0] + p[1] * z


cdef inline vd gaussian_tail(vd z, const vd* p) noexcept nogil:
    return normal_tail(z)


cdef inline vd normal_log_density(vd z, const vd* p) noexcept nogil:
    return -0.5 * z * z - LOG_ROOT_TWO_PI


cdef int finish_normal(const Block* block) noexcept nogil:
    if block.array[0] or block.array[1] or block.scalar[0] != 0 or block.scalar[1] != 1:
        apply_to_output(normal, block)
    return 0


cdef class Normal(LocationScale):
    cdef int map(self, const Block* block) except -1 nogil:
        normal_quantiles(block.x, block.out, block.n)
        return finish_normal(block)

    cdef Kernel plan(self, const Block* block, Py_ssize_t size):
        if all_scalar(block):
            return plan_normal(block.scalar[0], block.scalar[1], NULL, size) or self
        return plan_normal(0, 1, finish_normal, size) or self

    cdef int standard_tail(self, const Block* block) except -1 nogil:
        return apply(gaussian_tail, block)

    cdef int standard_log_density(self, const Block* block) except -1 nogil:
        return apply(normal_log_density, block)


NORMAL = Normal(LOC, SCALE)


cdef inline vd exponential(vd t, const vd* p) noexcept nogil:
    return -p[0] * log_upper_probability(t)


cdef inline vd exponential_tail(vd z, const vd* p) noexcept nogil:
    return tail_of_hazard(maximum(z, splat(0)))


cdef inline vd exponential_log_density(vd z, const vd* p) noexcept nogil:
    return where(less(z, splat(0)), splat(-INFINITY), -z)


cdef class Exponential(LocationScale):
    cdef int map(self, const Block* block) except -1 nogil:
        return apply(exponential, block)

    cdef int standard_tail(self, const Block* block) except -1 nogil:
        return apply(exponential_tail, block)

    cdef int standard_log_density(self, const Block* block) except -1 nogil:
        return apply(exponential_log_density, block)


EXPONENTIAL = Exponential(SCALE, support=(0, INFINITY))


cdef inline vd logistic(vd t, const vd* p) noexcept nogil:
    return p[0] + p[1] * logit(t)


cdef inline vd logistic_tail(vd z, const vd* p) noexcept nogil:
    cdef vd odds = vexp(-absolute(z))
    return signed_tail(odds / (1.0 + odds), less(splat(0), z))


cdef inline vd logistic_log_density(vd z, const vd* p) noexcept nogil:
    return -absolute(z) - 2.0 * vlog1p(vexp(-absolute(z)))


cdef class Logistic(LocationScale):
    cdef int map(self, const Block* block) except -1 nogil:
        return apply(logistic, block)

    cdef int standard_tail(self, const Block* block) except -1 nogil:
        return apply(logistic_tail, block)

    cdef int standard_log_density(self, const Block* block) except -1 nogil:
        return apply(logistic_log_density, block)


LOGISTIC = Logistic(LOC, SCALE)


cdef inline vd laplace(vd t, const vd* p) noexcept nogil:
    return p[0] + p[1] * flip_sign(vlog(2.0 * absolute(t)), t)


cdef inline vd laplace_tail(vd z, const vd* p) noexcept nogil:
    return signed_tail(0.5 * vexp(-absolute(z)), less(splat(0), z))


cdef inline vd laplace_log_density(vd z, const vd* p) noexcept nogil:
    return -absolute(z) - M_LN2


cdef class Laplace(LocationScale):
    cdef int map(self, const Block* block) except -1 nogil:
        return apply(laplace, block)

    cdef int standard_tail(self, const Block* block) except -1 nogil:
        return apply(laplace_tail, block)

    cdef int standard_log_density(self, const Block* block) except -1 nogil:
        return apply(laplace_log_density, block)


LAPLACE = Laplace(LOC, SCALE)


cdef inline vd gumbel(vd minus_log_u, const vd* p) noexcept nogil:
    return p[0] - p[1] * vlog(minus_log_u)


cdef inline vd gumbel_tail(vd z, const vd* p) noexcept nogil:
    return mirrored(tail_of_hazard(vexp(-z)))


cdef inline vd gumbel_log_density(vd z, const vd* p) noexcept nogil:
    return -z - vexp(-z)


cdef class Gumbel(LocationScale):
    cdef int map(self, const Block* block) except -1 nogil:
        apply(minus_log_lower, block)
        return apply_to_output(gumbel, block)

    cdef int standard_tail(self, const Block* block) except -1 nogil:
        return apply(gumbel_tail, block)

    cdef int standard_log_density(self, const Block* block) except -1 nogil:
        return apply(gumbel_log_density, block)


GUMBEL = Gumbel(LOC, SCALE, gentle=(1, 1e-100, 1e100))


cdef inline vd cauchy(vd t, const vd* p) noexcept nogil:
    # cot(pi v) is 1 / tan(pi v) in the tail and tan(pi (1/2 - v)) near the median.
    cdef vd v = absolute(t)
    cdef vd y = minimum(v, 0.5 - v)
    cdef vd top = y * tan_series(y * y), bottom = 0.25 - y * y
    cdef vmask tail = less(v, splat(0.25))
    return p[0] - flip_sign(p[1] * where(tail, bottom, top) / where(tail, top, bottom), t)


cdef inline vd cauchy_tail(vd z, const vd* p) noexcept nogil:
    cdef vmask far = less(splat(1), absolute(z))
    cdef vd y = where(far, splat(1) / absolute(z), absolute(z)), turn = y * arctan_series(y * y)
    return signed_tail(where(far, turn, 0.5 - turn), less(splat(0), z))


cdef inline vd cauchy_log_density(vd z, const vd* p) noexcept nogil:
    # log(1 + z**2), without the square that would overflow.
    cdef vd large = maximum(absolute(z), splat(1)), y = minimum(absolute(z), splat(1) / large)
    return -2.0 * vlog(large) - vlog(M_PI + M_PI * (y * y))


cdef class Cauchy(LocationScale):
    cdef int map(self, const Block* block) except -1 nogil:
        return apply(cauchy, block)

    cdef int standard_tail(self, const Block* block) except -1 nogil:
        return apply(cauchy_tail, block)

    cdef int standard_log_density(self, const Block* block) except -1 nogil:
        return apply(cauchy_log_density, block)


CAUCHY = Cauchy(LOC, SCALE)


cdef inline vd half_cauchy(vd t, const vd* p) noexcept nogil:
    # tan(pi v / 2), or its reciprocal in the upper tail.
    cdef vd v = absolute(t), square = 0.25 * v * v
    cdef vd top = v * tan_series(square), bottom = 0.5 - 2.0 * square
    return p[0] * where(is_upper(t), bottom, top) / where(is_upper(t), top, bottom)


cdef inline vd half_cauchy_tail(vd z, const vd* p) noexcept nogil:
    cdef vmask far = less(splat(1), z)
    cdef vd y = where(far, splat(1) / z, maximum(z, splat(0)))
    return signed_tail(2.0 * y * arctan_series(y * y), far)


cdef inline vd half_cauchy_log_density(vd z, const vd* p) noexcept nogil:
    return where(less(z, splat(0)), splat(-INFINITY), cauchy_log_density(z, p) + M_LN2)


cdef class HalfCauchy(LocationScale):
    cdef int map(self, const Block* block) except -1 nogil:
        return apply(half_cauchy, block)

    cdef int standard_tail(self, const Block* block) except -1 nogil:
        return apply(half_cauchy_tail, block)

    cdef int standard_log_density(self, const Block* block) except -1 nogil:
        return apply(half_cauchy_log_density, block)


HALF_CAUCHY = HalfCauchy(SCALE, support=(0, INFINITY))


cdef inline vd rayleigh(vd t, const vd* p) noexcept nogil:
    return p[0] * square_root(2.0 * minus_log_upper(t, p))


cdef inline vd rayleigh_tail(vd z, const vd* p) noexcept nogil:
    z = maximum(z, splat(0))
    return tail_of_hazard(0.5 * z * z)


cdef inline vd rayleigh_log_density(vd z, const vd* p) noexcept nogil:
    return vlog(maximum(z, splat(0))) - 0.5 * z * z


cdef class Rayleigh(LocationScale):
    cdef int map(self, const Block* block) except -1 nogil:
        return apply(rayleigh, block)

    cdef int standard_tail(self, const Block* block) except -1 nogil:
        return apply(rayleigh_tail, block)

    cdef int standard_log_density(self, const Block* block) except -1 nogil:
        return apply(rayleigh_log_density, block)


RAYLEIGH = Rayleigh(SCALE, support=(0, INFINITY))
