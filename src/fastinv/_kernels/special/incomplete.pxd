# The regularised incomplete beta and gamma functions, in both tails and in bounded time.
#
#     cdef Shapes shapes = beta_shapes(a, b)                       # or gamma_shapes(a)
#     cdef Point point = beta_point(&shapes, x, y, excess)   # or gamma_point(&shapes, x, excess)
#     cdef Tail tail = tail_at(&shapes, &point)
#     lower_tail(&tail), upper_tail(&tail)
#
# Shapes run from 1e-250 to 1e280, with a ratio of at most 1e300. The relative error of a tail p is
# about 1e-14 + 5e-16 |log p|. `tail_at` is long: call it from one place in a module.
#
# The gamma law is treated as a beta law with a huge b. The variable w is the logit of x less that
# of the mean; its density, the kernel x**a y**b / B(a, b), is log-concave for all shapes.

from libc.float cimport DBL_MAX

from ..vector.simd cimport (
    HAS_FMA, any_of, at_most, less, maximum, minimum, mul_add, splat, square_root, vd, vmask, where,
)
from .elementary cimport absolute, mills_ratio, product_error, vexp, vexpm1, vlog, vlog1p
from .gamma_polynomials cimport UNIFORM_TERMS, log_gamma_series, uniform_coefficients
from .stirling cimport deviance_given_log, log_gamma_step, log_of_ratio, stirling_remainder


# What depends on the shapes alone.
cdef struct Shapes:
    vd a, b
    vd p, q  # the mean a / (a + b), and 1 - p
    vd size  # a b / (a + b)
    vd peak, log_peak  # the kernel at the mean is peak * exp(log_peak)
    vd lead_a, lead_b  # see `lead`; set only where that shape is tiny


cdef struct Point:
    vd x, y  # y = 1 - x
    vd excess  # (a + b) x - a
    vd log_x, log_y  # log(x / p) and log(y / q), which stay finite where x or y underflows
    vd deviance  # how far the log of the kernel lies below its peak


# The tail that can be computed directly. It is below 0.97, so its complement is accurate too.
cdef struct Tail:
    vmask upper  # which one it is
    vd exponent, factor  # the tail is factor * exp(exponent)
    vd kernel  # the kernel is this * exp(exponent)


cdef inline vmask is_tiny(vd shape) noexcept nogil:
    return less(shape, splat(0.2))


cdef inline vd lead(vd a, vd b, vd p) noexcept nogil:
    # log(p**a / (q a B(a, b))), with an error in proportion to a.
    return a * (vlog(p * (a + b + 9.0)) - log_gamma_series(a)) + log_gamma_step(b + 1.0, a)


cdef inline Shapes shapes_with_peak(vd a, vd b, vd log_peak) noexcept nogil:
    cdef Shapes shapes
    shapes.a, shapes.b, shapes.p, shapes.q = a, b, a / (a + b), b / (a + b)
    shapes.size = minimum(a, b) * maximum(shapes.p, shapes.q)
    shapes.peak, shapes.log_peak = 0.3989422804014327 * square_root(shapes.size), log_peak
    shapes.lead_a = lead(a, b, shapes.p) if any_of(is_tiny(a)) else splat(0)
    shapes.lead_b = lead(b, a, shapes.q) if any_of(is_tiny(b)) else splat(0)
    return shapes


cdef inline Shapes beta_shapes(vd a, vd b) noexcept nogil:
    cdef vd log_peak = stirling_remainder(a + b) - stirling_remainder(a) - stirling_remainder(b)
    return shapes_with_peak(a, b, log_peak)


cdef inline Shapes gamma_shapes(vd a) noexcept nogil:
    return shapes_with_peak(a, maximum(splat(1e50), 1e25 * a), -stirling_remainder(a))


cdef inline vd product_less(vd a, vd b, vd c) noexcept nogil:
    # a b - c, without rounding the product.
    return mul_add(a, b, -c) if HAS_FMA else (a * b - c) + product_error(a, b)


cdef inline vd beta_excess(vd a, vd b, vd x) noexcept nogil:
    # (a + b) x - a, to a few ulp of itself, for exact a, b and x.
    cdef vd total = a + b
    cdef vd lost = minimum(a, b) - (total - maximum(a, b))
    cdef vd from_one = -product_less(total, 1.0 - x, b) - lost * (1.0 - x)
    return where(less(x, splat(0.5)), product_less(total, x, a) + lost * x, from_one)


cdef inline void set_deviance(const Shapes* shapes, Point* point) noexcept nogil:
    point.deviance = (
        deviance_given_log(shapes.a, point.excess, point.log_x)
        + deviance_given_log(shapes.b, -point.excess, point.log_y)
    )


cdef inline Point beta_point(const Shapes* shapes, vd x, vd y, vd excess) noexcept nogil:
    # x in [0, 1], y = 1 - x and excess = (a + b) x - a, each right to a few ulp of itself.
    # Rounding the shapes is then harmless, so counts above 2**53 lose nothing.
    cdef Point point
    point.x, point.y, point.excess = x, y, excess
    point.log_x = log_of_ratio(x / shapes.p, excess / shapes.a)
    point.log_y = log_of_ratio(y / shapes.q, -excess / shapes.b)
    set_deviance(shapes, &point)
    return point


cdef inline Point gamma_point(const Shapes* shapes, vd x, vd excess) noexcept nogil:
    # x in [0, inf] and excess = x - a, each right to a few ulp of itself.
    # Here the kernel is x**a exp(-x) / Gamma(a).
    return gamma_point_by(shapes, splat(1) / shapes.a, x, excess)


cdef inline Point gamma_point_by(const Shapes* shapes, vd per_a, vd x, vd excess) noexcept nogil:
    # The same, for a caller that has 1 / a.
    cdef Point point
    x, excess = minimum(splat(0.5 * DBL_MAX), x), minimum(splat(0.5 * DBL_MAX), excess)
    point.x, point.y, point.excess = x / (x + shapes.b), shapes.b / (x + shapes.b), excess
    point.log_x, point.log_y = log_of_ratio(x * per_a, excess * per_a), splat(0)
    point.deviance = deviance_given_log(shapes.a, excess, point.log_x)
    return point


cdef inline Point odds_point(const Shapes* shapes, vd w, vd odds, vd odds_less_one) noexcept nogil:
    # The point at w, given odds = exp(-|w|) and expm1(-|w|).
    cdef Point point
    cdef vmask above = less(splat(0), w)
    cdef vd near = where(above, shapes.q, shapes.p), far = where(above, shapes.p, shapes.q)
    cdef vd total = far + near * odds, share = splat(1) / total
    cdef vd log_far = -log_of_ratio(total, near * odds_less_one), log_near = log_far - absolute(w)
    near, far = near * share * odds, far * share
    point.x, point.y = where(above, far, near), where(above, near, far)
    point.log_x, point.log_y = where(above, log_far, log_near), where(above, log_near, log_far)
    point.excess = where(above, -shapes.size, shapes.size) * (odds_less_one * share)
    set_deviance(shapes, &point)
    return point


cdef inline vd uniform_expansion(vd size, vd d, vd deviance) noexcept nogil:
    # The upper tail over exp(log_peak - deviance), after Temme. In the variable eta, where
    # deviance = size eta**2 / 2, the density is a normal one times a series, taken term by term.
    cdef vd[UNIFORM_TERMS] f
    uniform_coefficients(d, f)
    cdef vd z = square_root(2.0 * deviance), variance = splat(1) / size
    cdef vd power = square_root(variance), eta = z * power
    cdef vd even = mills_ratio(z), odd = power  # moments of eta beyond the point
    cdef vd first = even, rest = f[1] * odd
    cdef int k
    for k in range(2, UNIFORM_TERMS, 2):
        even = even * (variance * <double>(k - 1)) + power * eta
        power = power * (eta * eta)
        odd = odd * (variance * <double>k) + power
        rest = rest + (f[k] * even + f[k + 1] * odd)
    return 0.3989422804014327 * (first + rest)


cdef inline vd continued_fraction(
    vd a, vd b, vd x, vd y, vd shortfall, vmask active
) noexcept nogil:
    # The lower tail over the kernel, for x < (a + 1) / (a + b + 2) and shortfall = -excess.
    # DiDonato and Morris (1992), formula 40, summed as the differences of its convergents.
    # `scale` keeps the denominators in range without a division in their recurrence.
    cdef vd scale = splat(1) / (shortfall + 30.0), r = splat(1) / (a + 1.0)
    cdef vd base = (shortfall + 1.0) * scale, rise = (1.0 + y) * scale
    cdef vd older = splat(1), newer = base * r, numerator = splat(1), previous = splat(1)
    cdef vd total = splat(0), shared, alpha, beta, term
    cdef double n = 1
    x = x * scale
    while any_of(active) and n < 200:
        shared = (b - n) * x * n * r
        alpha = (previous * r) * ((a + b + (n - 1)) * x) * shared
        previous, r = a + n, splat(1) / (a + (2 * n + 1))
        beta = (scale * n + shared) + (previous * r) * (base + rise * n)
        older, newer = newer, beta * newer + alpha * older
        numerator = -numerator * alpha
        term = numerator / (older * newer)
        # The first convergent has a pole at the edge of the region, so the sum starts after it.
        total = beta / newer if n == 1 else where(active, total + term, total)
        active = active & less(2e-16 * total, absolute(term))
        n += 1
    return total * scale / a


cdef inline void power_series(
    const Shapes* shapes, const Point* point, vmask upper, vmask wanted, Tail* tail
) noexcept nogil:
    # Beside a tiny shape a, the near tail is q exp(exponent) (1 + total) and may be close to 1.
    # Both `exponent` and `total` are in proportion to a, so its complement keeps its digits.
    cdef vd a = where(upper, shapes.b, shapes.a), b = where(upper, shapes.a, shapes.b)
    cdef vd p = where(upper, shapes.q, shapes.p), q = where(upper, shapes.p, shapes.q)
    cdef vd x = where(upper, point.y, point.x), term = splat(1), total = splat(0)
    cdef vmask active = wanted
    cdef double n = 1
    while any_of(active):
        term = term * ((n - b) * x * (1 / n))
        total = where(active, total + term / (a + n), total)
        active = active & less(splat(1e-16), absolute(term) * (1 / n))
        n += 1
    total = a * total
    cdef vd exponent = (
        a * where(upper, point.log_y, point.log_x) + where(upper, shapes.lead_b, shapes.lead_a)
    )
    cdef vd growth = vexpm1(exponent), kernel = a * q * vexp(b * vlog1p(-x))
    cdef vd far = p - q * (growth + (1.0 + growth) * total)
    cdef vmask flip = less(far, splat(0.5))
    tail.upper = (wanted & (upper ^ flip)) | (~wanted & tail.upper)
    tail.exponent = where(wanted, where(flip, splat(0), exponent), tail.exponent)
    tail.factor = where(wanted, where(flip, far, q + q * total), tail.factor)
    tail.kernel = where(wanted, where(flip, kernel * (1.0 + growth), kernel), tail.kernel)


cdef inline Tail tail_at(const Shapes* shapes, const Point* point) noexcept nogil:
    cdef Tail tail
    cdef vmask central = at_most(splat(12), shapes.size) & less(point.deviance, 0.32 * shapes.size)
    cdef vmask upper = less(where(central, splat(0), point.y - point.x), point.excess)
    cdef vd a = where(upper, shapes.b, shapes.a), b = where(upper, shapes.a, shapes.b), ratio
    cdef vmask tiny = is_tiny(a)
    tail.upper, tail.exponent, tail.kernel = upper, shapes.log_peak - point.deviance, shapes.peak
    tail.factor = shapes.peak
    if any_of(~(central | tiny)):
        tail.factor = shapes.peak * continued_fraction(
            a, b, where(upper, point.y, point.x), where(upper, point.x, point.y),
            where(upper, point.excess, -point.excess), ~(central | tiny),
        )
    if any_of(central):
        ratio = uniform_expansion(
            shapes.size, where(upper, shapes.q - shapes.p, shapes.p - shapes.q), point.deviance
        )
        tail.factor = where(central, ratio, tail.factor)
    if any_of(tiny):
        power_series(shapes, point, upper, tiny, &tail)
    return tail


cdef inline vd lower_tail(const Tail* tail) noexcept nogil:
    # I_x(a, b), or P(a, x).
    cdef vd direct = tail.factor * vexp(tail.exponent)
    return where(tail.upper, 1.0 - direct, direct)


cdef inline vd upper_tail(const Tail* tail) noexcept nogil:
    # 1 - I_x(a, b), or Q(a, x).
    cdef vd direct = tail.factor * vexp(tail.exponent)
    return where(tail.upper, direct, 1.0 - direct)
