# Tails of the non-central chi-square and F laws: gamma or beta tails with first shape a + j,
# averaged over a Poisson count j with mean m.
#
# Few terms are summed by recurrence. Many terms form a smooth bell in j, which the
# trapezoid rule sums to rounding from a fixed number of them, so the time is bounded. Most laws
# with many terms have a far shorter way: Hankel's series or a contour integral for a chi-square,
# and for F a series in the moments of its numerator.

from libc.float cimport DBL_MAX, DBL_MIN
from libc.math cimport M_1_PI, M_PI, M_PI_2

from ..vector.kernel cimport PADDING
from ..vector.simd cimport (
    WIDTH, all_of, any_of, less, load, maximum, minimum, mul_add, round_down, splat, square_root,
    store, vd, vmask, where,
)
from .elementary cimport absolute, is_first, mills_ratio, vexp, vlog, vlog1p
from .incomplete cimport (
    Point, Shapes, Tail, beta_shapes, gamma_point, gamma_shapes, is_tiny, odds_point, set_deviance,
    tail_at,
)
from .poisson_mass cimport count_deviance, log_peak
from .sine cimport sine, sine_and_cosine, sine_less_angle
from .stirling cimport deviance, log_of_ratio, stirling_remainder


cdef enum:
    LONGEST_CLIMB = 300  # the recurrence grows by up to exp(2 j) on its way to the largest term
    MOST_STEPS = 4000
    STRIDE = 4  # steps between two looks at whether to stop
    LEAST_SKIP = 200  # the m from which skipping saves more steps than it costs
    MOST_SKIP = 16_000  # beyond this, the trapezoid rule is quicker
    STEADY_B = 4  # with a smaller b, quantiles magnify the rounding of a tail
    HALF_NODES = 25
    MOST_MOMENTS = 72

cdef extern from *:
    const double NEGLIGIBLE "2e-17"  # a term, as a share of its sum
    const double DEPTH "38.0"  # about minus its log
    const double FADING_X "0.6"  # the drops fade as its powers: in 75 steps, the cost of a tail
    const double LARGEST_CONTOUR "1e9"  # beyond this, the variance of j would cancel


cdef struct Mixture:
    bint is_f
    vd m
    vd unit  # x * unit is half the chi-square, or for F the odds times b
    Shapes first


# Sums over j. The tail and the kernel, which is the density of log x, are times exp(exponent).
cdef struct Sums:
    vd exponent, tail, kernel
    vd origin, first, second  # the kernel's terms, times j - origin and its square


cdef inline Shapes shapes_of(bint is_f, vd a, vd b) noexcept nogil:
    if is_f:
        return beta_shapes(a, b)
    return gamma_shapes(a)


cdef inline Mixture mixture_of(bint is_f, vd dfnum, vd dfden, vd nonc) noexcept nogil:
    cdef Mixture mixture
    cdef vd a = maximum(splat(1e-250), 0.5 * dfnum), m = 0.5 * nonc, mean = a + m
    cdef vd b = maximum(splat(1e-250), minimum(splat(1e50), 0.5 * dfden))
    # So narrow a numerator is, to rounding, the gamma law with its mean and variance.
    cdef vmask narrow = less(splat(1e18), m) | less(splat(1e50), a)
    cdef vd matched = minimum(splat(1e50), mean / (1.0 + m / mean))
    mixture.is_f, mixture.m = is_f, where(narrow, splat(0), m)
    mixture.unit = a if is_f else splat(0.5)
    mixture.unit = where(narrow, mixture.unit / mean * matched, mixture.unit)
    mixture.first = shapes_of(is_f, where(narrow, matched, a), b)
    return mixture


cdef inline vmask is_flat_far_out(const Mixture* mixture) noexcept nogil:
    # Near a lower tail of exp(-m), its quantiles would magnify the rounding of so large a log.
    return is_tiny(mixture.first.a) & less(splat(LONGEST_CLIMB), mixture.m)


cdef inline Point point_of(const Mixture* mixture, const Shapes* shapes, vd x) noexcept nogil:
    if not mixture.is_f:
        return gamma_point(shapes, x * mixture.unit, x * mixture.unit - shapes.a)
    cdef vd share = mixture.unit / shapes.a, ratio = x * share, w = vlog(ratio)
    cdef vmask lost = less(ratio, splat(DBL_MIN)) | less(splat(DBL_MAX), ratio)
    if any_of(lost):
        w = where(lost, vlog(x) + vlog(share), w)
    cdef vd odds = minimum(ratio, splat(1) / ratio)
    cdef vd gap = -absolute(ratio - 1.0) / maximum(splat(1), ratio)
    cdef Point point = odds_point(shapes, w, odds, where(less(odds, splat(0.5)), odds - 1.0, gap))
    # Beside a tiny shape, that gets a small log(y / q) from two logs as large as w.
    cdef vmask cancels = is_tiny(shapes.a) & less(splat(0), w) & less(splat(DBL_MIN), point.y)
    if any_of(cancels):
        w = log_of_ratio(point.y / shapes.q, -point.excess / shapes.b)
        point.log_y = where(cancels, w, point.log_y)
        set_deviance(shapes, &point)
    return point


cdef inline vd rate_at(
    const Mixture* mixture, const Shapes* shapes, const Point* point, vd x
) noexcept nogil:
    return point.x * (shapes.a + shapes.b) if mixture.is_f else x * mixture.unit


cdef inline void component(
    const Shapes* shapes, const Point* point, vmask upper, Sums* sums
) noexcept nogil:
    cdef Tail tail = tail_at(shapes, point)
    cdef vmask other = tail.upper ^ upper
    cdef vd scale = vexp(tail.exponent)
    sums.exponent = where(other, splat(0), maximum(splat(-DBL_MAX), tail.exponent))
    sums.tail = where(other, 1.0 - tail.factor * scale, tail.factor)
    sums.kernel = where(other, tail.kernel * scale, tail.kernel)


cdef inline void rescale(Sums* sums, vd exponent) noexcept nogil:
    cdef vd factor = vexp(sums.exponent - exponent)
    sums.exponent, sums.tail, sums.kernel = exponent, sums.tail * factor, sums.kernel * factor
    sums.first, sums.second = sums.first * factor, sums.second * factor


cdef inline void replace(Sums* sums, vmask lanes, Sums new) noexcept nogil:
    sums.exponent = where(lanes, new.exponent, sums.exponent)
    sums.tail = where(lanes, new.tail, sums.tail)
    sums.kernel = where(lanes, new.kernel, sums.kernel)
    sums.origin = where(lanes, new.origin, sums.origin)
    sums.first = where(lanes, new.first, sums.first)
    sums.second = where(lanes, new.second, sums.second)


cdef inline vd log_first_drop(const Shapes* shapes, const Point* point, vd* factor) noexcept nogil:
    # The lower tail falls by factor * exp(this) from j = 0 to 1.
    cdef vd exponent = maximum(splat(-DBL_MAX), shapes.log_peak - point.deviance)
    cdef vmask low = less(point.x, splat(0.5))
    cdef vmask tiny = is_tiny(shapes.a) & (low | is_tiny(shapes.b))
    factor[0] = shapes.peak / shapes.a
    if not any_of(tiny):
        return exponent
    # Quantiles magnify an error here by 1 / a, and this form's error is in proportion to a.
    factor[0] = where(tiny, shapes.q, factor[0])
    cdef vd log_y = vlog1p(-point.x)
    if any_of(tiny & ~low):
        log_y = where(low, log_y, point.log_y + vlog(shapes.q))
    return where(tiny, shapes.a * point.log_x + shapes.lead_a + shapes.b * log_y, exponent)


# Drop j + 1 over drop j is one + (top + rise j) / (a + j + 1).
cdef struct DropRatio:
    vd one, top, rise


cdef inline DropRatio drop_ratio(bint is_f, vd a, const Point* point, vd rate, vd j) noexcept nogil:
    # For STRIDE steps from j. Beta drops stay near 1 for long, where a bias would add up.
    if not is_f:
        return DropRatio(splat(0), rate, splat(0))
    cdef vd room = 2.0 * (rate + point.x * j) - (a + (j + 1.0))
    cdef vmask near = less(splat(0), minimum(room, room + (STRIDE - 1) * (point.x - point.y)))
    return DropRatio(
        where(near, splat(1), splat(0)), where(near, point.excess - 1.0, rate),
        where(near, -point.y, point.x),
    )


cdef inline void invert_steps(vd start, vd j, bint is_shared, vd* inverses) noexcept nogil:
    # Write 1 / (start + j + k) for k from 1 to STRIDE. Divisions would take longer than all the
    # rest of the steps, so lanes that have the same start share them out.
    cdef double[PADDING] numbers = [1, 2, 3, 4, 5, 6, 7, 8]
    cdef double[PADDING] shared
    cdef int k
    if is_shared:
        for k from 0 <= k < STRIDE by WIDTH:
            store(shared + k, splat(1) / (start + (j + load(numbers + k))))
    for k in range(STRIDE):
        inverses[k] = splat(shared[k]) if is_shared else splat(1) / (start + (j + numbers[k]))


cdef inline Sums by_recurrence(
    const Mixture* mixture, vd x, const Point* start_point, vd skipped, vmask upper, vmask active
) noexcept nogil:
    # With weights w and drops d, the lower tail is the sum of d[j] (w[0] + ... + w[j]), and the
    # upper is that at j = 0 plus the sum of w[j] (d[0] + ... + d[j - 1]). `partial` is such a term,
    # and `term` is w[j] d[j]. Nothing is subtracted. Here j counts from `skipped`.
    cdef Sums sums, rest
    cdef Shapes shapes = mixture.first
    cdef Point point = start_point[0]
    cdef vd m = mixture.m, depth = m, zero = splat(0), start  # the first weight is exp(-depth)
    if any_of(less(zero, skipped)):
        shapes = shapes_of(mixture.is_f, shapes.a + skipped, shapes.b)
        point = point_of(mixture, &shapes, x)
        depth = count_deviance(skipped, m, m - skipped) - log_peak(skipped)
    cdef vd a = shapes.a, rate = rate_at(mixture, &shapes, &point, x)
    cdef vd exponent = log_first_drop(&shapes, &point, &start)
    cdef vd term = splat(1), partial = where(upper, zero, term), j = zero
    cdef vd total = zero, kernel = zero, first = zero, second = zero, count = zero, left = zero
    cdef vd part, drop, weight, following
    cdef vd[STRIDE] per_shape, per_count
    cdef DropRatio ratio
    cdef vmask wanted = active
    # Where the drops fade slowly, a lower sum stops with the weights and then adds what is left.
    cdef vmask whole = upper | (less(a, splat(300)) & less(point.x, splat(FADING_X)))
    cdef bint is_shared = all_of(is_first(a) & is_first(skipped))
    cdef int steps = 0, k
    sums = Sums(zero, zero, zero, zero, zero, zero)
    while any_of(active) and steps < MOST_STEPS:
        invert_steps(a, j, is_shared, per_shape)
        invert_steps(skipped, j, is_shared, per_count)
        ratio = drop_ratio(mixture.is_f, a, &point, rate, j)
        for k in range(STRIDE):
            part = term * (a + j)
            total, kernel, first = total + partial, kernel + part, mul_add(part, j, first)
            second = mul_add(part * j, j, second)
            drop = mul_add(mul_add(ratio.rise, j, ratio.top), per_shape[k], ratio.one)
            weight = m * per_count[k]
            following = term * (drop * weight)
            partial = mul_add(
                partial, where(upper, weight, drop), where(upper, term * weight, following)
            )
            term, j = following, j + 1.0
        steps += STRIDE
        # A lane that is done runs on unheeded: to stop it would put the test in the chain of steps.
        count, left = where(active, j, count), where(active, partial, left)
        replace(&sums, active, Sums(zero, total, kernel, zero, first, second))
        active = active & (
            less(NEGLIGIBLE * kernel, term * (a + j)) | (whole & less(NEGLIGIBLE * total, partial))
        )
    weight = minimum(depth, splat(LONGEST_CLIMB))
    cdef vmask flat = is_flat_far_out(mixture) & is_tiny(a) & less(splat(-LONGEST_CLIMB), exponent)
    if any_of(flat):  # the exponent of the sums stays exact
        start, exponent = where(flat, start * vexp(exponent), start), where(flat, zero, exponent)
    sums.exponent, sums.origin = exponent - (depth - weight), skipped
    weight = vexp(-weight)
    sums.tail, sums.kernel = sums.tail * weight * start, sums.kernel * weight * start
    sums.first, sums.second = sums.first * weight * start, sums.second * weight * start
    cdef vmask unfinished = wanted & ~whole
    if not any_of(unfinished | (wanted & upper)):
        return sums
    if any_of(unfinished):
        shapes = shapes_of(mixture.is_f, where(unfinished, a + count, a), shapes.b)
        point = point_of(mixture, &shapes, x)
    component(&shapes, &point, upper, &rest)
    # Where they do not fade at all, the weights have added up to 1, which spares `left`'s rounding.
    cdef vmask steady = unfinished & is_tiny(shapes.b) & less(point.y * shapes.a, splat(1))
    left = left * weight * start * shapes.a * (rest.tail / rest.kernel)
    sums.tail = sums.tail + where(unfinished & ~steady, left, zero)
    exponent = where(upper, maximum(sums.exponent, rest.exponent), sums.exponent)
    rescale(&sums, where(steady, rest.exponent, exponent))
    left = rest.tail * vexp(rest.exponent - sums.exponent)
    sums.tail = sums.tail + where(upper | steady, left, zero)
    return sums


cdef inline Sums by_trapezoids(const Mixture* mixture, vd x, vd centre, vmask upper) noexcept nogil:
    # The bell's width is between sqrt(centre / 2) and sqrt(centre).
    cdef Sums sums, node
    cdef Shapes shapes
    cdef Point point
    cdef vd stride = 0.45 * square_root(centre), j, offset, weight
    cdef int k
    # Whole nodes add to a whole shape with no rounding, however large that is.
    stride, centre = round_down(stride), round_down(centre)
    sums.exponent, sums.origin = splat(-DBL_MAX), centre
    sums.tail = sums.kernel = sums.first = sums.second = splat(0)
    # On a grid this coarse every node is a double, so the nodes are evenly spaced.
    stride = (stride + 2.0 * centre) - 2.0 * centre
    stride = maximum(stride, 1e-15 * centre)
    centre = (centre + 2.0 * centre) - 2.0 * centre
    for k in range(-HALF_NODES, HALF_NODES + 1):
        offset = stride * <double>k
        j = centre + offset
        shapes = shapes_of(mixture.is_f, mixture.first.a + j, mixture.first.b)
        point = point_of(mixture, &shapes, x)
        component(&shapes, &point, upper, &node)
        weight = stirling_remainder(j) + deviance(j, mixture.m, mixture.m - j)
        node.exponent = maximum(splat(-DBL_MAX), node.exponent - weight)
        rescale(&sums, maximum(sums.exponent, node.exponent))
        weight = vexp(node.exponent - sums.exponent) * stride / square_root(6.283185307179586 * j)
        sums.tail = sums.tail + weight * node.tail
        weight = weight * node.kernel
        sums.kernel, sums.first = sums.kernel + weight, sums.first + weight * offset
        sums.second = sums.second + weight * offset * offset
    return sums


cdef inline vmask suits_hankel(const Mixture* mixture, vd y) noexcept nogil:
    # Where the series below reaches rounding, and loses under two digits to cancellation.
    cdef vd a = mixture.first.a, m = mixture.m, least = maximum(splat(10), 0.25 * a * a)
    cdef vd spread = absolute(y - m) * maximum(splat(0.25), 0.125 * a)
    return less(least * least, m * y) & less(spread, minimum(y, m))


cdef inline Sums by_hankel(const Mixture* mixture, vd y, vmask active) noexcept nogil:
    # The chi-square tail beyond 2 y that leads away from 2 m. Its density holds the Bessel function
    # I[a - 1](xi), whose series in 1 / xi is integrated term by term (Temme, 1993).
    cdef Sums sums
    cdef vd a = mixture.first.a, m = mixture.m, zero = splat(0)
    cdef vd root_m = square_root(m), root_y = square_root(y), xi = 2.0 * root_m * root_y
    cdef vd gap = (y - m) / (root_y + root_m), z = 1.4142135623730951 * absolute(gap)
    cdef vd ratio = mills_ratio(z), slant = root_m / root_y, over_xi = splat(1) / xi
    # `own` and `other` are the terms for I[a - 1] and I[a].
    cdef vd own = splat(1), other = own, total = zero, series = own, difference = zero
    cdef vd carried = z * ratio, integral, factor
    cdef double n = 0.5
    while any_of(active) and n < 40:
        factor = where(active, over_xi * (0.5 / (n + 0.5)), zero)
        own = own * (((n + 1) - a) * ((n - 1) + a) * factor)
        other = other * ((n - a) * (n + a) * factor)
        integral = (1.0 - carried) * (1 / n)
        carried = where(active, gap * gap, zero) * integral
        total = total + (own - other * slant) * integral
        series, difference = series + own, difference + (other - own)
        active = active & less(splat(NEGLIGIBLE), absolute(own) + absolute(other))
        n += 1
    factor = 0.19947114020071635 * square_root(xi)
    sums.exponent = a * vlog1p(gap / root_m) - gap * gap
    sums.tail = 0.3989422804014327 * square_root(slant) * ratio
    sums.tail = sums.tail + where(less(m, y), factor, -factor) * total
    sums.kernel, sums.origin = factor * series, 0.5 * xi
    sums.first = factor * difference * sums.origin
    sums.second = (1.0 - a) * (sums.origin * sums.kernel + sums.first) - xi * sums.first
    return sums


cdef inline vd contour_curvature(const Mixture* mixture, vd y) noexcept nogil:
    return square_root(mixture.first.a * mixture.first.a + 4.0 * mixture.m * y)


cdef inline vmask suits_contour(const Mixture* mixture, vd y) noexcept nogil:
    # Where the integrand below has faded within a quarter of the circle.
    cdef vd kappa = contour_curvature(mixture, y)
    cdef vmask inside = less(splat(1 / LARGEST_CONTOUR), y) & less(y, splat(LARGEST_CONTOUR))
    return inside & less(splat(DEPTH), kappa) & less(kappa, splat(LARGEST_CONTOUR))


cdef inline vd beyond_mean_by(const Mixture* mixture, vd y) noexcept nogil:
    return (y - maximum(mixture.first.a, mixture.m)) - minimum(mixture.first.a, mixture.m)


cdef inline Sums by_contour(const Mixture* mixture, vd y, vmask active) noexcept nogil:
    # The chi-square tail beyond 2 y that leads away from the mean. It is the integral of
    # z**-a exp(m / z + y z - m - y) / (2 pi i (z - 1)) on the circle z = exp(i theta) / q through
    # the saddle, where the integrand is a bell. The midpoint rule takes about 15 nodes, since
    # what the pole at z = 1 adds to its error is known.
    cdef Sums sums
    cdef vd a = mixture.first.a, m = mixture.m, zero = splat(0), excess = beyond_mean_by(mixture, y)
    cdef vd kappa = contour_curvature(mixture, y), q = 2.0 * y / (a + kappa)
    cdef vd e = 2.0 * excess / (a + 2.0 * m + kappa)  # q - 1
    # The rule folds in what lies `period` away in y. Bennett's bound puts that below exp(-DEPTH).
    cdef vd period = 8.8 * square_root(kappa) + 14.0, step = splat(2 * M_PI) / period
    cdef vd tail = zero, plain = zero, shifted = zero, theta, lag, versine, size, real, imaginary
    cdef double k = 0.5
    while any_of(active):
        theta = minimum(step * k, splat(M_PI_2))
        lag, versine = sine_less_angle(theta), sine(0.5 * theta)
        versine = 2.0 * versine * versine
        size = where(active, vexp(-kappa * versine), zero)
        imaginary = size * sine_and_cosine(a * lag, &real) * (theta + lag)
        real = size * real
        tail = tail + (real * (q * versine - e) + imaginary * q) / (e * e + 2.0 * q * versine)
        plain, shifted = plain + real, shifted + (real * (1.0 - versine) - imaginary)
        k += 1
        active = active & less(kappa * versine, splat(DEPTH - 4))  # the next is e**4 smaller
    sums.exponent = -(m * e * e + deviance(a, a * q, a * e))
    cdef vd distance = period * absolute(log_of_ratio(q, e))
    cdef vd pole = vexp(-distance - sums.exponent) / (1.0 + vexp(-distance))
    tail = where(less(zero, excess), -tail, tail) * (step * M_1_PI)
    sums.tail = tail + where(less(absolute(excess), period), pole, zero)
    sums.kernel = y / q * shifted * (step * M_1_PI)
    # The mean of j, and from Bessel's equation its variance.
    sums.origin, sums.first = m * q * plain / shifted, zero
    sums.second = sums.kernel * (m * y - sums.origin * (sums.origin + (a - 1.0)))
    return sums


# The law at one point. The tail and the density of log x are times exp(exponent).
cdef struct Local:
    vd exponent, tail, kernel
    vd score, bend  # the first two derivatives of the log of that density


cdef inline void replace_local(Local* local, vmask lanes, const Local* new) noexcept nogil:
    local.exponent = where(lanes, new.exponent, local.exponent)
    local.tail = where(lanes, new.tail, local.tail)
    local.kernel = where(lanes, new.kernel, local.kernel)
    local.score = where(lanes, new.score, local.score)
    local.bend = where(lanes, new.bend, local.bend)


cdef inline vmask by_moments(
    const Mixture* mixture, vd x, vmask upper, vmask wanted, Local* local
) noexcept nogil:
    # An F law whose numerator is its mean times 1 + spread t, for a small spread. Its tail is the
    # gamma tail of the denominator at v (1 + spread t), which is averaged as a Taylor series in t.
    # Return the lanes in which that converges.
    cdef vd b = mixture.first.b, mean = mixture.first.a + mixture.m, zero = splat(0)
    cdef vd deviation = square_root(mean + mixture.m), spread = deviation / mean
    cdef vd v = b * mean / (x * mixture.unit), tilt = (b - 1.0 - v) * spread
    # Elsewhere it diverges too soon, needs too many terms, or cancels.
    cdef vmask active = wanted & less(spread, splat(0.11)) & less(b * spread * spread, splat(0.25))
    active = active & less(absolute(tilt), splat(2)) & less(splat(DBL_MIN), v)
    active = active & less(b, splat(1e6))  # or the rounding of v shows
    if not any_of(active):
        return active
    wanted = active
    # d[k] are the coefficients of the gamma density over its value at v, and n[k] the moments of t.
    cdef vd per = splat(1) / deviation, curve = v * spread * spread, skew = per * per / spread
    cdef vd d = splat(1), d_before = zero, n0 = d, n1 = zero, n2 = d, n3, term, size = d
    cdef vd total = zero, s0 = zero, s1 = zero, s2 = zero, s3 = zero
    cdef double k = 0
    while any_of(active) and k < MOST_MOMENTS:
        n3 = (k + 2) * (2.0 * per * n2 + (n1 - (k + 1) * (per * per * n1 + skew * n0)))
        term = where(active, d, zero)
        total = total + term * n1 * (1 / (k + 1))
        s0, s1, s2, s3 = s0 + term * n0, s1 + term * n1, s2 + term * n2, s3 + term * n3
        term = absolute(d) * (n0 + n1)
        active = active & ~less(term + size, splat(NEGLIGIBLE))
        d, d_before = ((tilt - k * spread) * d - curve * d_before) * (1 / (k + 1)), d
        n0, n1, n2, size = n1, n2, n3, term
        k += 1
    cdef Sums sums
    cdef Shapes shapes = gamma_shapes(b)
    v = where(wanted, v, b)
    cdef Point point = gamma_point(&shapes, v, v - b)
    component(&shapes, &point, ~upper, &sums)
    cdef vd weight = s0 + spread * s1, shift = spread * (s1 + spread * s2) / weight
    local.exponent, local.kernel = sums.exponent, sums.kernel * weight
    local.tail = sums.tail + sums.kernel * spread * where(upper, total, -total)
    local.score = (v - b) + v * shift
    local.bend = v * (curve * (s2 + spread * s3) / weight - v * shift * shift - (1.0 + shift))
    return wanted & ~active


cdef inline Local local_at(const Mixture* mixture, vd x, vmask upper, vmask wanted) noexcept nogil:
    cdef Local quick = Local(x, x, x, x, x)  # replaced in the lanes that are done
    cdef vmask done = less(x, x)
    if mixture.is_f:
        done = by_moments(mixture, x, upper, wanted, &quick)
    if not any_of(wanted & ~done):
        return quick
    cdef Local local = by_counts(mixture, x, upper, wanted & ~done)
    replace_local(&local, done, &quick)
    return local


cdef inline Local by_counts(const Mixture* mixture, vd x, vmask upper, vmask wanted) noexcept nogil:
    cdef Local local
    cdef Sums sums = Sums(x, x, x, x, x, x)  # replaced in the lanes that are wanted
    cdef Point point = point_of(mixture, &mixture.first, x)
    cdef vd a = mixture.first.a, b = mixture.first.b, m = mixture.m
    # Sum the tail that leads away from the mean, unless tiny shapes make the other one small.
    cdef vd turn = a + m
    # A lower tail whose drops fade is the cheaper, and at first leaves a fair complement.
    cdef vmask modest = less(splat(1), turn) & less(turn, splat(20))
    modest = modest & less(point.x, splat(FADING_X)) & less(splat(STEADY_B), b)
    turn = where(modest, turn + 2.5 * square_root(turn + m), turn)
    cdef vmask above = less(turn, x * mixture.unit)
    above = (above | (upper & less(a + m, splat(1)))) & (upper | ~less(b, splat(1)))
    # The largest term is where m times `drop_ratio` is j.
    cdef vd rate = rate_at(mixture, &mixture.first, &point, x)
    cdef vd lean = 0.5 * (a - m * point.x), product = minimum(splat(1e300), m * rate)
    cdef vd root = square_root(lean * lean + product)
    cdef vd peak = where(less(splat(0), lean), product / (lean + root), root - lean)
    cdef vd centre = where(above, maximum(peak, m), peak)
    cdef vmask brief = less(m, m), circled = brief
    if not mixture.is_f:
        brief = wanted & suits_hankel(mixture, rate)
        circled = wanted & ~brief & suits_contour(mixture, rate)
    cdef vmask distant = wanted & ~(brief | circled) & less(splat(LONGEST_CLIMB), centre)
    # Where the bell lies near m, the counts well below it can be skipped.
    cdef vd width = square_root(m), skipped = splat(0)
    cdef vmask skips = wanted & ~(brief | circled) & less(splat(LEAST_SKIP), m)
    skips = skips & less(m, splat(MOST_SKIP)) & less(splat(STEADY_B), b)
    if any_of(skips):
        skips = skips & less(m - 2.0 * width, peak) & less(peak, m + 8.0 * width)
        skipped = where(skips, round_down(m - 11.0 * width), skipped)
        distant = distant & ~skips
    cdef vmask near = wanted & ~(brief | circled | distant)
    if any_of(near):
        sums = by_recurrence(mixture, x, &point, skipped, above, near)
    if any_of(circled):
        above = (circled & less(splat(0), beyond_mean_by(mixture, rate))) | (above & ~circled)
        replace(&sums, circled, by_contour(mixture, rate, circled))
    if any_of(distant):
        centre = where(distant, centre, splat(LONGEST_CLIMB))
        replace(&sums, distant, by_trapezoids(mixture, x, centre, above))
    if any_of(brief):
        above = (brief & less(m, rate)) | (above & ~brief)
        replace(&sums, brief, by_hankel(mixture, rate, brief))
    cdef vd mean = sums.first / sums.kernel, variance = sums.second / sums.kernel - mean * mean
    mean = mean + sums.origin
    local.score = point.y * mean - point.excess
    local.bend = point.y * (point.y * variance - (rate + point.x * mean))
    local.exponent, local.tail, local.kernel = sums.exponent, sums.tail, sums.kernel
    cdef vmask other = above ^ upper
    if any_of(other):
        root = vexp(0.5 * sums.exponent)
        local.exponent = where(other, splat(0), sums.exponent)
        local.tail = where(other, 1.0 - sums.tail * root * root, sums.tail)
        local.kernel = where(other, sums.kernel * root * root, sums.kernel)
    return local
