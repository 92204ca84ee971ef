# The series of a gamma or beta quantile, central or not; see quantile_series.pxd. In the terms of a
# Point, for a Poisson count j whose mean is m, and is `mean` once w is known,
#
#     score = y mean - excess
#     d excess / dw = (a + b) x y
#     d mean / dw = y (m (a + b) x + mean (m x - mean - a + 1))

from ..vector.simd cimport splat, vd, where
from .elementary cimport absolute
from .incomplete cimport Shapes
from .quantile_series cimport ANCHOR_ERROR, MOST_ORDER, Series, add_order


cdef extern from *:
    # An anchor is near enough when its tail is within this share of that at the cell's centre.
    const double NEAR_ENOUGH "0.2"


# The law at the anchor.
cdef struct GammaPoint:
    const Shapes* shapes
    vd x, y, excess, m, mean


cdef inline void sum_series(
    const GammaPoint* start, bint has_counts, Series* series
) noexcept nogil:
    # `pace` is y dw/ds, `drift` the inner bracket of the last equation, and `variance` the outer.
    # A name such as `excess_slope` stands for term k of the product of those two series.
    cdef vd[MOST_ORDER + 1] excess, pace, mean, drift, variance
    cdef const vd* slope = &series.slope[0]
    cdef vd total = start.shapes.a + start.shapes.b, share = splat(1) / total
    cdef vd rate = total * start.x, m = start.m
    cdef vd excess_slope, excess_pace, growth_slope, mean_pace, mean_drift, variance_pace, pull
    cdef double inverse
    cdef int k, i
    excess[0], mean[0] = start.excess, start.mean
    drift[0] = m * start.x - mean[0] - (start.shapes.a - 1.0)
    cdef vd span = slope[0] * series.reach
    # An error in y mean grows at this rate, and `stray` is what each order then adds to that of w.
    cdef vd stiffness = (absolute(drift[0] - mean[0]) * start.y + start.x) * span
    cdef vd stray = absolute(excess[0]) + start.y * absolute(mean[0])
    stray = (0.5 * ANCHOR_ERROR) * stray * span * span
    for k in range(MOST_ORDER):
        excess_slope = excess_pace = growth_slope = splat(0)
        mean_pace = mean_drift = variance_pace = splat(0)
        for i in range(1, k):  # these need nothing of order k, so the CPU runs them early
            excess_slope = excess_slope + excess[i] * slope[k - i]
            excess_pace = excess_pace + excess[i] * pace[k - i]
            growth_slope = growth_slope + series.growth[i] * slope[k - i]
            if has_counts:
                mean_pace = mean_pace + mean[i] * pace[k - i]
                mean_drift = mean_drift + mean[i] * drift[k - i]
                variance_pace = variance_pace + variance[i] * pace[k - i]
        if k:
            excess_slope = excess_slope + excess[k] * slope[0]
            excess_pace = excess_pace + excess[k] * pace[0]
        inverse = 1.0 / (k + 1)
        pace[k] = start.y * slope[k] - share * excess_slope
        if has_counts:
            if k:
                drift[k] = (m * share) * excess[k] - mean[k]
                mean_pace = mean_pace + mean[k] * pace[0]
                mean_drift = mean_drift + mean[k] * drift[0]
                variance_pace = variance_pace + variance[0] * pace[k]
            mean_pace = mean_pace + mean[0] * pace[k]
            variance[k] = (mean_drift + m * (excess[k] if k else rate)) + mean[0] * drift[k]
            mean[k + 1] = (variance_pace + variance[k] * pace[0]) * inverse
            series.error = series.error + where(series.active, stray, splat(0))
            stray = stray * stiffness * (1.0 / (k + 3))
        excess[k + 1] = (excess_pace + rate * pace[k]) * inverse
        pull = (excess_slope - mean_pace) + excess[0] * slope[k]
        if not add_order(series, k, pull, growth_slope):
            return


cdef inline void sum_central(void* start, Series* series) noexcept nogil:
    sum_series(<GammaPoint*>start, False, series)


cdef inline void sum_noncentral(void* start, Series* series) noexcept nogil:
    sum_series(<GammaPoint*>start, True, series)
