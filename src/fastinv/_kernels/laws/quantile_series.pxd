# A cell of a gamma or beta quantile, central or not, from one exact point and Taylor's series.
#
# As a function of the normal quantile z, w obeys w'' = w' (-score w' - z), where the score is the
# slope of its log-density (Steinbrecher and Shaw, "Quantile mechanics", 2008). In the terms of a
# Point, for a Poisson count j whose mean is m, and is `mean` once w is known,
#
#     score = y mean - excess
#     d excess / dw = (a + b) x y
#     d mean / dw = y (m (a + b) x + mean (m x - mean - a + 1))
#
# All three are polynomials, so each order of the series is a few sums of products of lower ones.

from libc.stdint cimport int64_t

from ..engines.curve cimport LARGEST_W, NODES, STEEPEST, TOLERANCE
from ..engines.normal cimport normal_quantiles
from ..special.elementary cimport absolute, mills_ratio, vexp
from ..special.incomplete cimport Shapes
from ..vector.kernel cimport PADDING
from ..vector.simd cimport (
    WIDTH, any_of, less, load, mask_bits, maximum, mul_add, splat, store, vd, vmask, where,
)
from ..vector.simd32 cimport largest_lane


cdef enum:
    TERMS = 2 * NODES
    MOST_ORDER = 26  # a series that needs more would not fit TERMS either

cdef extern from *:
    # An anchor is near enough when its tail is within this share of that at the cell's centre.
    const double NEAR_ENOUGH "0.2"
    const double LAST_TERM "5e-15"  # of w: the series ends there
    const double ANCHOR_ERROR "2e-15"  # of its ratio and of its mean, relatively


# The law at one w, which need not be a solution of anything.
cdef struct Anchor:
    vd w, tail  # a signed one
    vd ratio  # of that tail to the density of w
    vd x, y, excess, mean


# Coefficients in s, the distance from the anchor in z over the cell's radius.
cdef struct Series:
    vd slope[MOST_ORDER + 1]  # dw/ds
    vd order  # how many of them each lane uses
    vd error


cdef inline void sum_series(
    const Anchor* anchor, const Shapes* shapes, vd m, bint has_counts, vd z, double radius,
    vd reach, Series* series
) noexcept nogil:
    # The cell lies within `reach` of the anchor. `pace` is y dw/ds, and `growth` d log(slope) / ds.
    # `drift` is the inner bracket of the last equation, and `variance` the outer. A name such as
    # `excess_slope` stands for term k of the product of those two series.
    cdef vd[MOST_ORDER + 1] excess, pace, growth, mean, drift, variance
    cdef vd* slope = &series.slope[0]
    cdef vd total = shapes.a + shapes.b, share = splat(1) / total, rate = total * anchor.x
    cdef vd excess_slope, excess_pace, growth_slope, mean_pace, mean_drift, variance_pace
    cdef vd size, before = splat(1), power = reach
    cdef vmask active = less(splat(0), reach)
    cdef double inverse
    cdef int k, i
    slope[0] = radius * anchor.ratio / mills_ratio(absolute(z))
    excess[0], mean[0] = anchor.excess, anchor.mean
    drift[0] = m * anchor.x - mean[0] - (shapes.a - 1.0)
    # Terms of exp(w) may be too small to show at first, and grow up to this order.
    cdef vd span = slope[0] * reach, least_order = 2.0 * span
    # An error in y mean grows at this rate, and `stray` is what each order then adds to that of w.
    cdef vd stiffness = (absolute(drift[0] - mean[0]) * anchor.y + anchor.x) * span
    cdef vd stray = absolute(excess[0]) + anchor.y * absolute(mean[0])
    stray = (0.5 * ANCHOR_ERROR) * stray * span * span
    series.order = series.error = splat(0)
    for k in range(MOST_ORDER):
        excess_slope = excess_pace = growth_slope = splat(0)
        mean_pace = mean_drift = variance_pace = splat(0)
        for i in range(1, k):  # these need nothing of order k, so the CPU runs them early
            excess_slope = excess_slope + excess[i] * slope[k - i]
            excess_pace = excess_pace + excess[i] * pace[k - i]
            growth_slope = growth_slope + growth[i] * slope[k - i]
            if has_counts:
                mean_pace = mean_pace + mean[i] * pace[k - i]
                mean_drift = mean_drift + mean[i] * drift[k - i]
                variance_pace = variance_pace + variance[i] * pace[k - i]
        if k:
            excess_slope = excess_slope + excess[k] * slope[0]
            excess_pace = excess_pace + excess[k] * pace[0]
            growth_slope = growth_slope + growth[0] * slope[k]
        inverse = 1.0 / (k + 1)
        pace[k] = anchor.y * slope[k] - share * excess_slope
        if has_counts:
            if k:
                drift[k] = (m * share) * excess[k] - mean[k]
                mean_pace = mean_pace + mean[k] * pace[0]
                mean_drift = mean_drift + mean[k] * drift[0]
                variance_pace = variance_pace + variance[0] * pace[k]
            mean_pace = mean_pace + mean[0] * pace[k]
            variance[k] = (mean_drift + m * (excess[k] if k else rate)) + mean[0] * drift[k]
            mean[k + 1] = (variance_pace + variance[k] * pace[0]) * inverse
            series.error = series.error + where(active, stray, splat(0))
            stray = stray * stiffness * (1.0 / (k + 3))
        growth[k] = (excess_slope - mean_pace) + excess[0] * slope[k]
        if k < 2:
            growth[k] = growth[k] - radius * (splat(radius) if k else z)
        excess[k + 1] = (excess_pace + rate * pace[k]) * inverse
        slope[k + 1] = (growth_slope + growth[k] * slope[0]) * inverse
        series.order = where(active, splat(k + 1), series.order)
        size = absolute(slope[k]) * inverse * power
        active = active & (
            less(splat(LAST_TERM), size + 0.1 * before) | less(splat(k + 1), least_order)
        )
        before, power = size, power * reach
        if not any_of(active):
            return
    series.error = where(active, splat(1), series.error)


cdef inline vd horner_step(const Series* series, int k, vd offset, vd* c, int terms) noexcept nogil:
    # Add term k of the series to c[:terms], multiply by s, and return the term that overflows.
    cdef vd top = c[terms - 1]
    cdef int j
    c[0] = c[0] + where(less(splat(k - 1), series.order), series.slope[k - 1] * (1.0 / k), splat(0))
    for j in range(terms - 1, 0, -1):
        c[j] = mul_add(c[j], offset, c[j - 1])
    c[0] = c[0] * offset
    return top


cdef inline vd recentre(const Series* series, vd offset, vd* c) noexcept nogil:
    # Set c to the change of w, in powers of s - offset, and return the error of doing so. It is
    # Horner's rule on polynomials, modulo Chebyshev's of degree TERMS, which is within 2**-15.
    cdef double[8] remainder = [
        -2.0 ** -15, 2.0 ** -8, -21.0 / 256, 21.0 / 32, -165.0 / 64, 5.5, -6.5, 4,
    ]
    cdef vd top, dropped = splat(0)
    cdef int order = <int>largest_lane(series.order), k, j
    cdef int short_until = max(order - (NODES - 1), 0)  # so long, half of c stays 0
    for j in range(TERMS):
        c[j] = splat(0)
    for k in range(order, short_until, -1):
        horner_step(series, k, offset, c, NODES)
    for k in range(short_until, 0, -1):
        top = horner_step(series, k, offset, c, TERMS)
        if order - k >= TERMS - 1:
            for j in range(NODES):
                c[2 * j] = c[2 * j] + top * remainder[j]
            dropped = dropped * (1.0 + absolute(offset)) + absolute(top)
    return 2.0 ** -15 * dropped


cdef inline int64_t expand_cells(
    const Anchor* anchor, const Shapes* shapes, vd m, bint has_counts, vd centre, double radius,
    double** rows, Py_ssize_t count
) except -1 nogil:
    # Write the rows of the first `count` lanes that pass, and return a bit for each of those.
    cdef double[PADDING] tails, normals
    cdef vd[TERMS] c
    cdef Series series
    cdef vmask known = less(splat(0), absolute(anchor.tail))
    store(tails, where(known, anchor.tail, splat(0.5)))
    normal_quantiles(tails, normals, min(count, <Py_ssize_t>WIDTH))
    cdef vd z = load(normals), offset = (centre - z) * (1 / radius)
    sum_series(anchor, shapes, m, has_counts, z, radius, 1.0 + absolute(offset), &series)
    cdef vd error = series.error + recentre(&series, offset, c)
    c[0] = c[0] + anchor.w
    # Outward, the tail shrinks and the error that the anchor brings to it does not.
    cdef vd shrinkage = vexp(absolute(z) * radius * (1.0 + absolute(offset)))
    error = maximum(0.5 * ANCHOR_ERROR * anchor.ratio * (shrinkage - 1.0), error)
    cdef vmask passes = known & less(error, splat(0.25 * TOLERANCE))
    passes = passes & less(absolute(c[0]), splat(LARGEST_W))
    passes = passes & less(absolute(c[1]) * (absolute(centre) + 1.0), splat(STEEPEST * radius))
    cdef int64_t passed = mask_bits(passes) & ((1 << min(count, <Py_ssize_t>WIDTH)) - 1)
    cdef int i, j
    for i in range(WIDTH):
        if passed >> i & 1:
            for j in range(TERMS):
                rows[i][j] = (<double*>&c[j])[i]
    return passed
