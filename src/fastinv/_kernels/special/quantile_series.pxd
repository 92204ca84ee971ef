# Taylor's series of a quantile function, about one exact point.
#
# As a function of the normal quantile z, w obeys w'' = w' (-score w' - z), where the score is the
# slope of its log-density (Steinbrecher and Shaw, "Quantile mechanics", 2008). Where the score is
# made of products of simple series, each order is a few sums of products of lower ones.

from ..vector.simd cimport any_of, less, splat, vd, vmask, where
from .elementary cimport absolute


cdef enum:
    MOST_ORDER = 26  # a series that needs more would not fit a cell's polynomial either

cdef extern from *:
    const double LAST_TERM "5e-15"  # of w: the series ends there
    const double ANCHOR_ERROR "2e-15"  # of the exact point's ratio and mean, relatively


# Coefficients in s, the distance from the anchor in z over the cell's radius.
cdef struct Series:
    vd z  # at the anchor
    double radius
    vd reach  # the cell lies within this s
    vd slope[MOST_ORDER + 1]  # dw/ds
    vd growth[MOST_ORDER + 1]  # d log(slope) / ds
    vd order  # how many of them each lane uses
    vd error
    vmask active  # the lanes that need more
    vd last_term, power  # of w and of the reach

# Given slope[0], a law calls `add_order` for k = 0, 1, ... until that returns False.
ctypedef void (*Sum)(void* law, Series* series) noexcept nogil

# What a law with one shape keeps while it gives the terms of its score.
cdef struct Score:
    vd shape, w
    vd terms[4][MOST_ORDER + 1]

# Return term k of minus the score. It is called for k = 0, 1, ... in turn.
ctypedef vd (*ScoreTerm)(Score* score, const vd* slope, int k) noexcept nogil


cdef inline bint add_order(Series* series, int k, vd pull, vd middle) noexcept nogil:
    # `pull` is term k of -score * slope, and `middle` that of growth * slope less its two ends.
    cdef vd* slope = &series.slope[0]
    cdef double inverse = 1.0 / (k + 1)
    if k < 2:
        pull = pull - series.radius * (splat(series.radius) if k else series.z)
    if k:
        middle = middle + series.growth[0] * slope[k]
    series.growth[k], slope[k + 1] = pull, (middle + pull * slope[0]) * inverse
    series.order = where(series.active, splat(k + 1), series.order)
    cdef vd term = absolute(slope[k]) * inverse * series.power
    # Terms of exp(w) may be too small to show at first, and grow up to some order.
    cdef vmask grows = less(splat(k + 1), 2.0 * slope[0] * series.reach)
    series.active = series.active & (less(splat(LAST_TERM), term + 0.1 * series.last_term) | grows)
    series.last_term, series.power = term, series.power * series.reach
    return any_of(series.active) and k + 1 < MOST_ORDER


cdef inline vd product_term(const vd* a, const vd* b, int k) noexcept nogil:
    cdef vd total = splat(0)
    cdef int i
    for i in range(k + 1):
        total = total + a[i] * b[k - i]
    return total


cdef inline void sum_by_score(ScoreTerm score_term, Score* score, Series* series) noexcept nogil:
    cdef vd[MOST_ORDER + 1] fall
    cdef vd middle
    cdef int k
    for k in range(MOST_ORDER):
        fall[k] = score_term(score, series.slope, k)
        middle = product_term(series.growth + 1, series.slope + 1, k - 2)
        if not add_order(series, k, product_term(fall, series.slope, k), middle):
            return
