"""The tails and log densities of the gamma, beta, F and t laws."""

cimport cython
from libc.math cimport INFINITY

from ..engines.formula cimport parameter
from ..special.elementary cimport absolute, vlog
from ..special.incomplete cimport (
    Law, Point, Tail, beta_excess, beta_law, beta_point, gamma_law, gamma_point, lower_tail,
    odds_point, product_less, tail_at, upper_tail,
)
from ..special.stirling cimport deviance_given_log
from ..vector.kernel cimport Block, Kernel, all_scalar
from ..vector.simd cimport (
    WIDTH, any_of, equal, less, load, maximum, minimum, splat, store, vd, vmask, where,
)

from ..vector.kernel import location


# The parameters are the two shapes, which for F and t are half the degrees of freedom.
cpdef enum Variable:
    GAMMA  # the parameters are the shape and the scale
    BETA
    F
    STUDENT  # the root of F, with a = 1/2 and either sign


cpdef enum Quantity:
    CDF
    SF
    LOG_DENSITY


cdef inline Point scaled_gamma_point(const Law* law, vd x, vd scale) noexcept nogil:
    cdef vd standard = where(equal(scale, splat(0)), splat(INFINITY), x / scale)
    # With a large shape, what the division has rounded away is many standard deviations.
    cdef vd lost = -product_less(standard, scale, x) / scale
    lost = where(less(absolute(lost), 1e-15 * standard), lost, splat(0))
    cdef Point point = gamma_point(law, standard, (standard - law.a) + lost)
    cdef vmask underflows = less(minimum(standard, standard / law.a), splat(1e-300))
    if any_of(underflows):
        point.log_x = where(underflows, vlog(x) - vlog(scale) - vlog(law.a), point.log_x)
        point.deviance = deviance_given_log(law.a, point.excess, point.log_x)
    return point


cdef inline Point point_at(Variable variable, const Law* law, vd x, vd scale) noexcept nogil:
    x = absolute(x)
    if variable == GAMMA:
        return scaled_gamma_point(law, x, scale)
    if variable == BETA:
        x = minimum(splat(1), x)
        return beta_point(law, x, 1.0 - x, beta_excess(law.a, law.b, x))
    cdef vd w = vlog(x), odds = minimum(x, splat(1) / x)
    cdef vd gap = -absolute(x - 1.0) / maximum(splat(1), x)
    gap = where(less(odds, splat(0.5)), odds - 1.0, gap)
    if variable == STUDENT:
        w, odds, gap = 2.0 * w, odds * odds, gap * (1.0 + odds)
    return odds_point(law, w, odds, gap)


cdef inline vd lowered(vd a, vd excess, vd log_ratio, double power) noexcept nogil:
    # deviance + power * log_ratio, which far from the mean would cancel if a is near the power.
    cdef vd far = excess - where(equal(a, splat(power)), splat(0), (a - power) * log_ratio)
    cdef vd near = deviance_given_log(a, excess, log_ratio) + power * log_ratio
    return where(less(log_ratio, splat(-1)), far, near)


cdef inline vd log_density(
    Variable variable, const Law* law, const Point* point, vd x, vd scale
) noexcept nogil:
    # The kernel, times dw/dx.
    cdef double power = 0.5 if variable == STUDENT else 1
    cdef vd y = law.log_peak - lowered(law.a, point.excess, point.log_x, power)
    cdef vmask outside = less(x, splat(0)) | equal(x, splat(INFINITY))
    if variable == GAMMA:
        y = y + (vlog(law.peak / law.a) - vlog(scale))
        y = where(equal(x / scale, splat(INFINITY)), splat(-INFINITY), y)
    elif variable == BETA:
        y = y + vlog(law.peak / law.p / law.q) - lowered(law.b, -point.excess, point.log_y, 1)
        outside = outside | less(splat(1), x)
    else:
        y = y + vlog(law.peak) - lowered(law.b, -point.excess, point.log_y, -power)
    return y if variable == STUDENT else where(outside, splat(-INFINITY), y)


cdef inline vd probability(Variable variable, bint upper, const Tail* tail, vd x) noexcept nogil:
    if variable == STUDENT:
        x = -x if upper else x
        return 0.5 * where(less(x, splat(0)), upper_tail(tail), 1.0 + lower_tail(tail))
    return where(less(x, splat(0)), splat(upper), upper_tail(tail) if upper else lower_tail(tail))


@cython.final
cdef class Function(Kernel):
    cdef Variable variable
    cdef Quantity quantity

    def __init__(self, Variable variable, Quantity quantity):
        Kernel.__init__(self, location("a"), location("b"), cost=20.0)
        self.variable, self.quantity = variable, quantity

    cdef int map(self, const Block* block) except -1 nogil:
        cdef Law law
        cdef Point point
        cdef Tail tail
        cdef vd a, b, x
        cdef Py_ssize_t i
        for i from 0 <= i < block.n by WIDTH:
            a, b, x = parameter(block, 0, i), parameter(block, 1, i), load(block.x + i)
            if i == 0 or not all_scalar(block):
                law = gamma_law(a) if self.variable == GAMMA else beta_law(a, b)
            point = point_at(self.variable, &law, x, b)
            if self.quantity == LOG_DENSITY:
                store(block.out + i, log_density(self.variable, &law, &point, x, b))
            else:
                tail = tail_at(&law, &point)
                store(block.out + i, probability(self.variable, self.quantity == SF, &tail, x))
        return 0
