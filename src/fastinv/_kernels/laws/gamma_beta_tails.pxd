# The tails and log-densities of the gamma, beta, F and t laws, from one incomplete beta function.

from libc.float cimport DBL_MAX, DBL_MIN
from libc.math cimport INFINITY

from ..engines.formula cimport signed_tail
from ..special.elementary cimport absolute, vexp, vlog
from ..special.incomplete cimport (
    Point, Shapes, Tail, beta_excess, beta_point, beta_shapes, gamma_point_by, gamma_shapes,
    odds_point, product_less, tail_at,
)
from ..special.stirling cimport deviance_given_log
from ..vector.simd cimport any_of, equal, less, maximum, minimum, splat, vd, vmask, where


cdef extern from *:
    const double FEW_ULP "1e-15"  # a larger correction comes from an overflow or an underflow
    const double LEAST_RATIO "1e-300"  # below this, a quotient may have lost digits

# What x is. The first two parameters are the shapes, which for F and t are half the degrees of
# freedom.
cdef enum Variable:
    GAMMA_VARIABLE  # its second parameter is the scale
    BETA_VARIABLE
    F_VARIABLE
    T_VARIABLE  # the root of F, with a = 1/2 and either sign


# The scale of a gamma law, with reciprocals that spare each value four divisions.
cdef struct Scale:
    vd value, inverse, per_shape
    vmask extreme  # where `inverse` is out of range


cdef inline Scale scale_for(vd shape, vd value) noexcept nogil:
    cdef Scale scale
    scale.value, scale.inverse, scale.per_shape = value, splat(1) / value, splat(1) / shape
    scale.extreme = less(value, splat(DBL_MIN)) | less(splat(1 / DBL_MIN), value)
    return scale


cdef inline vd scaled_down(vd x, const Scale* scale) noexcept nogil:
    if any_of(scale.extreme):
        return where(scale.extreme, x / scale.value, x * scale.inverse)
    return x * scale.inverse


cdef inline Point scaled_gamma_point(const Shapes* shapes, vd x, const Scale* scale) noexcept nogil:
    cdef vd standard = where(equal(scale.value, splat(0)), splat(INFINITY), scaled_down(x, scale))
    # With a large shape, what the product has rounded away is many standard deviations.
    cdef vd lost = scaled_down(-product_less(standard, scale.value, x), scale)
    lost = where(less(absolute(lost), FEW_ULP * standard), lost, splat(0))
    cdef vd excess = (standard - shapes.a) + lost
    cdef Point point = gamma_point_by(shapes, scale.per_shape, standard, excess)
    cdef vmask underflows = less(minimum(standard, standard * scale.per_shape), splat(LEAST_RATIO))
    if any_of(underflows):
        point.log_x = where(underflows, vlog(x) - vlog(scale.value) - vlog(shapes.a), point.log_x)
        point.deviance = deviance_given_log(shapes.a, point.excess, point.log_x)
    return point


cdef inline Point point_at(
    Variable variable, const Shapes* shapes, vd x, const Scale* scale
) noexcept nogil:
    x = absolute(x)
    if variable == GAMMA_VARIABLE:
        return scaled_gamma_point(shapes, x, scale)
    if variable == BETA_VARIABLE:
        x = minimum(splat(1), x)
        return beta_point(shapes, x, 1.0 - x, beta_excess(shapes.a, shapes.b, x))
    cdef vd w = vlog(x), odds = minimum(x, splat(1) / x)
    cdef vd gap = -absolute(x - 1.0) / maximum(splat(1), x)
    gap = where(less(odds, splat(0.5)), odds - 1.0, gap)
    if variable == T_VARIABLE:
        w, odds, gap = 2.0 * w, odds * odds, gap * (1.0 + odds)
    return odds_point(shapes, w, odds, gap)


cdef inline vd lowered(vd a, vd excess, vd log_ratio, double power) noexcept nogil:
    # deviance + power * log_ratio, which far from the mean would cancel if a is near the power.
    cdef vd far = excess - where(equal(a, splat(power)), splat(0), (a - power) * log_ratio)
    cdef vd near = deviance_given_log(a, excess, log_ratio) + power * log_ratio
    return where(less(log_ratio, splat(-1)), far, near)


cdef inline vd log_height(Variable variable, const Shapes* shapes, vd scale) noexcept nogil:
    # The part of the log-density that x does not change.
    if variable == GAMMA_VARIABLE:
        return shapes.log_peak + (vlog(shapes.peak / shapes.a) - vlog(scale))
    if variable == BETA_VARIABLE:
        return shapes.log_peak + vlog(shapes.peak / shapes.p / shapes.q)
    return shapes.log_peak + vlog(shapes.peak)


cdef inline vd log_density_at(
    Variable variable, const Shapes* shapes, vd height, vd x, const Scale* scale
) noexcept nogil:
    # The kernel, times dw/dx.
    cdef Point point = point_at(variable, shapes, x, scale)
    cdef double power = 0.5 if variable == T_VARIABLE else 1
    cdef vd y = height - lowered(shapes.a, point.excess, point.log_x, power)
    cdef vmask outside = less(x, splat(0)) | equal(x, splat(INFINITY))
    if variable == GAMMA_VARIABLE:
        y = where(less(DBL_MAX * scale.value, x), splat(-INFINITY), y)
        y = where(equal(scale.value, splat(0)) & equal(x, splat(0)), splat(INFINITY), y)
    elif variable == BETA_VARIABLE:
        y = y - lowered(shapes.b, -point.excess, point.log_y, 1)
        outside = outside | less(splat(1), x)
    else:
        y = y - lowered(shapes.b, -point.excess, point.log_y, -power)
    return y if variable == T_VARIABLE else where(outside, splat(-INFINITY), y)


cdef inline vd signed_tail_at(
    Variable variable, const Shapes* shapes, vd x, const Scale* scale
) noexcept nogil:
    cdef Point point = point_at(variable, shapes, x, scale)
    cdef Tail tail = tail_at(shapes, &point)
    cdef vd direct = tail.factor * vexp(tail.exponent)
    if variable == T_VARIABLE:
        return signed_tail(0.5 * where(tail.upper, direct, 1.0 - direct), less(splat(0), x))
    return where(less(x, splat(0)), splat(0), signed_tail(direct, tail.upper))


cdef inline Shapes shapes_for(Variable variable, vd a, vd b) noexcept nogil:
    return gamma_shapes(a) if variable == GAMMA_VARIABLE else beta_shapes(a, b)
