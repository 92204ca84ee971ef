# A cell of a quantile function, from one exact point and Taylor's series.
#
# As a function of the normal quantile z, w obeys w'' = w' (-score w' - z), where the score is the
# slope of its log-density (Steinbrecher and Shaw, "Quantile mechanics", 2008). Where the score is
# made of products of simple series, each order is a few sums of products of lower ones.

from libc.stdint cimport int64_t

from ..engines.curve cimport LARGEST_W, MOST_EXPANDED, NODES, STEEPEST, TOLERANCE, Solve
from ..engines.formula cimport parameter
from ..engines.normal cimport normal_quantiles
from ..special.elementary cimport absolute, mills_ratio, vexp
from ..vector.kernel cimport PADDING, Block
from ..vector.simd cimport (
    WIDTH, any_of, less, load, mask_bits, maximum, mul_add, splat, store, vd, vmask, where,
)
from ..vector.simd32 cimport largest_lane


cdef enum:
    TERMS = 2 * NODES
    MOST_ORDER = 26  # a series that needs more would not fit TERMS either

cdef extern from *:
    const double LAST_TERM "5e-15"  # of w: the series ends there
    const double ANCHOR_ERROR "2e-15"  # of its ratio and of its mean, relatively


# The law at one w, which need not be a solution of anything.
cdef struct Anchor:
    vd w, tail  # a signed one
    vd ratio  # of that tail to the density of w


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
    Sum sum, void* law, const Anchor* anchor, vd centre, double radius, double** rows,
    Py_ssize_t count,
) except -1 nogil:
    # Write the rows of the first `count` lanes that pass, and return a bit for each of those.
    cdef double[PADDING] tails, normals
    cdef vd[TERMS] c
    cdef Series series
    cdef vmask known = less(splat(0), absolute(anchor.tail))
    store(tails, where(known, anchor.tail, splat(0.5)))
    normal_quantiles(tails, normals, min(count, <Py_ssize_t>WIDTH))
    cdef vd z = load(normals), offset = (centre - z) * (1 / radius)
    series.z, series.radius, series.reach = z, radius, 1.0 + absolute(offset)
    series.slope[0] = radius * anchor.ratio / mills_ratio(absolute(z))
    series.order, series.error, series.active = splat(0), splat(0), less(splat(0), series.reach)
    series.last_term, series.power = splat(1), series.reach
    sum(law, &series)
    cdef vd error = where(series.active, splat(1), series.error) + recentre(&series, offset, c)
    c[0] = c[0] + anchor.w
    # Outward, the tail shrinks and the error that the anchor brings to it does not.
    cdef vd shrinkage = vexp(absolute(z) * radius * series.reach)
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


cdef inline int64_t expand_solutions(
    Solve solve, Sum sum, const Block* block, const double* centres, double radius, double** rows
) except -1 nogil:
    # Serve as the Expand of a law with one shape, whose `sum` is given a Score.
    cdef double[MOST_EXPANDED] w, slopes
    cdef Block solved = block[0]
    cdef Anchor anchor
    cdef Score score
    cdef int64_t passed = 0
    cdef Py_ssize_t i
    solved.out = w
    solve(&solved, slopes)
    for i from 0 <= i < block.n by WIDTH:
        score.shape, score.w = parameter(block, 0, i), load(w + i)
        anchor = Anchor(score.w, load(block.x + i), absolute(load(block.x + i)) * load(slopes + i))
        passed |= expand_cells(
            sum, &score, &anchor, load(centres + i), radius, rows + i, block.n - i
        ) << i
    return passed
