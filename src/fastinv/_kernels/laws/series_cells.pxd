# A cell of a curve or a surface, from one exact point and the quantile's series there.

from libc.stdint cimport int64_t

from ..engines.curve cimport LARGEST_W, MOST_EXPANDED, NODES, STEEPEST, TOLERANCE, Solve
from ..engines.formula cimport parameter
from ..engines.normal cimport normal_quantiles
from ..special.elementary cimport absolute, mills_ratio, vexp
from ..special.quantile_series cimport ANCHOR_ERROR, Score, Series, Sum
from ..vector.kernel cimport PADDING, Block
from ..vector.simd cimport (
    WIDTH, less, load, mask_bits, maximum, mul_add, splat, store, vd, vmask, where,
)
from ..vector.simd32 cimport largest_lane


cdef enum:
    TERMS = 2 * NODES


# The law at one w, which need not be a solution of anything.
cdef struct Anchor:
    vd w, tail  # a signed one
    vd ratio  # of that tail to the density of w


cdef inline vd horner_step(const Series* series, int k, vd offset, vd* c, int terms) noexcept nogil:
    # Add term k of the series to c[:terms], multiply by s, and return the term that overflows.
    cdef vd top = c[terms - 1]
    cdef int j
    cdef vmask is_used = less(splat(k - 1), series.order)
    c[0] = c[0] + where(is_used, series.slope[k - 1] * (1.0 / k), splat(0))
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
