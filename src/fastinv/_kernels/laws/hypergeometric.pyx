"""The hypergeometric law: the count in one cell of a two-by-two table with fixed margins."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int64_t

from ..engines.formula cimport apply_twice
from ..special.elementary cimport vexp
from ..special.poisson_mass cimport count_deviance, log_peak
from ..vector.kernel cimport Block, integer_parameter
from ..vector.simd cimport (
    WIDTH, all_of, any_of, at_most, below, from_bits, from_integer, less, load, maximum, minimum,
    multiply_low_halves, round_down, splat, store, to_bits, vd, vmask, vu, where,
)
from .count_estimates cimport Moments, Walk, as_count, expand, load_parameters, upward_walk, walk
from .counts cimport CountLaw

from ..vector.kernel import Domain, Parameter


cdef enum:
    MOST_FACTORS = 32  # below 2e9 each, whose product is a double and quicker than a log_mass

cdef struct Urn:
    vd good, bad, drawn, total


cdef inline Urn urn_of(const vd* p) noexcept nogil:
    cdef vd good = from_integer(to_bits(p[0])), bad = from_integer(to_bits(p[1]))
    return Urn(good, bad, from_integer(to_bits(p[2])), good + bad)


cdef inline vd excess_over(const Urn* urn, vd k) noexcept nogil:
    # The mean less k. The products are exact as integers.
    return from_integer(
        multiply_low_halves(as_count(urn.good), as_count(urn.drawn))
        - multiply_low_halves(as_count(k), as_count(urn.total))
    ) / maximum(urn.total, splat(1))


cdef vd log_mass(const Urn* urn, vd k) noexcept nogil:
    cdef vd[2] rows = [urn.good, urn.bad], columns = [urn.drawn, urn.total - urn.drawn]
    cdef vd[4] cells = [k, urn.good - k, urn.drawn - k, urn.bad - urn.drawn + k]
    cdef vd excess = excess_over(urn, k), per_total = splat(1) / maximum(urn.total, splat(1))
    cdef vd peaks = log_peak(urn.total), deviance = splat(0), mean
    cdef int i
    for i in range(4):
        mean = rows[i >> 1] * columns[i & 1] * per_total
        peaks = peaks + (log_peak(cells[i]) - log_peak(rows[i] if i < 2 else columns[i - 2]))
        deviance = deviance + count_deviance(cells[i], mean, -excess if 0 < i < 3 else excess)
    return minimum(peaks - deviance, splat(0))


cdef inline Moments moments(const vd* p) noexcept nogil:
    cdef Urn urn = urn_of(p)
    cdef vd total = maximum(urn.total, splat(1))
    cdef vd colours = urn.good * urn.bad, places = urn.drawn * (total - urn.drawn)
    cdef vd variance = colours * places / (total * total * (total - 1.0))
    cdef vd slope = (urn.bad - urn.good) * (total - 2.0 * urn.drawn) / (total * (total - 2.0))
    cdef vd fourth = (
        total * (total + 1.0) - 6.0 * (colours + places) + 6.0 * variance * (5.0 * total - 6.0)
    ) / ((total - 2.0) * (total - 3.0))
    cdef vd whole = round_down(urn.good * urn.drawn / total)
    cdef vd surplus = fourth - (1.5 * slope * slope - 0.5)
    return Moments(whole, excess_over(&urn, whole), variance, slope, surplus)


cdef inline vd mass_of_none(vd total, vd few, vd others) noexcept nogil:
    # The chance that `few` items all miss the `others`: one factor for each.
    cdef vd top = splat(1), bottom = splat(1)
    cdef vmask active = less(splat(0), few)
    cdef double step = 0
    while any_of(active):
        top = where(active, top * (total - others - step), top)
        bottom = where(active, bottom * (total - step), bottom)
        step += 1
        active = less(splat(step), few)
    return top / bottom


cdef inline Walk start_walk(const vd* p) noexcept nogil:
    # Count the cell with the least mean, from 0 up.
    cdef Urn urn = urn_of(p)
    cdef vd kept = urn.total - urn.drawn
    cdef vmask most_good = less(urn.bad, urn.good), most_drawn = less(kept, urn.drawn)
    cdef vmask downward = most_good ^ most_drawn
    cdef vd row = minimum(urn.good, urn.bad), column = minimum(urn.drawn, kept)
    cdef vd origin = where(
        downward, minimum(urn.good, urn.drawn), maximum(urn.drawn - urn.bad, splat(0))
    )
    cdef vd few = minimum(row, column), mass
    if all_of(at_most(few, splat(MOST_FACTORS))):
        mass = mass_of_none(urn.total, few, maximum(row, column))
    else:
        mass = vexp(log_mass(&urn, origin))
    cdef Walk way = upward_walk(0, mass, row, column, urn.total - row - column)
    way.origin, way.downward = as_count(origin), downward
    return way


cdef inline vd ratio(double step, const vd* c) noexcept nogil:
    return (c[0] - step) * (c[1] - step) / ((c[2] + (step + 1)) * (step + 1))


cdef vd tail_from(const Urn* urn, vd k, vmask upward) noexcept nogil:
    """Add up the masses from k outward. Two cells of the table shrink, and two grow."""
    cdef vd last = urn.bad - urn.drawn + k
    cdef vd a = where(upward, urn.good - k, k), b = where(upward, urn.drawn - k, last)
    cdef vd c = where(upward, k, urn.good - k), d = where(upward, last, urn.drawn - k)
    cdef vd term = splat(1), total = splat(1), run
    cdef vmask active = less(splat(0), a * b)
    cdef int _
    while any_of(active):
        run = splat(0)  # short runs, so that the many small terms are not rounded away
        for _ in range(16):
            c, d = c + 1.0, d + 1.0
            term = term * (a * b / (c * d))
            a, b, run = a - 1.0, b - 1.0, run + term
        total = where(active, total + run, total)
        active = active & less(1e-17 * total, term)
        term = where(active, term, splat(0))
    return total * vexp(log_mass(urn, k))


cdef inline vd first_count(vd x, const vd* p) noexcept nogil:
    cdef vu bad = to_bits(p[1]), drawn = to_bits(p[2])
    return where(below(bad, drawn), from_bits(drawn - bad), splat(0))


cdef inline vd last_count(vd x, const vd* p) noexcept nogil:
    return where(below(to_bits(p[0]), to_bits(p[2])), p[0], p[2])


@cython.final
cdef class Hypergeometric(CountLaw):
    cdef void support(self, const Block* block, double* last) noexcept nogil:
        apply_twice(first_count, last_count, block, last)

    cdef int estimate(self, const Block* block) except -1 nogil:
        expand(moments, block)
        walk(start_walk, ratio, block)
        return 0

    cdef void count_tails(
        self, const Block* block, const double* rest, double* upper
    ) noexcept nogil:
        cdef vd[3] p
        cdef Urn urn
        cdef vd k, tail
        cdef vmask upward
        cdef Py_ssize_t i
        for i from 0 <= i < block.n by WIDTH:
            load_parameters(block, i, p)
            urn, k = urn_of(p), load(block.x + i)
            upward = less(excess_over(&urn, k), splat(0.5)) & less(k, minimum(urn.good, urn.drawn))
            tail = tail_from(&urn, where(upward, k + 1.0, k), upward)
            store(block.out + i, where(upward, 1.0 - tail, tail))
            store(upper + i, where(upward, tail, 1.0 - tail))

    cdef void log_masses(self, const Block* block, const double* rest) noexcept nogil:
        cdef vd[3] p
        cdef Urn urn
        cdef Py_ssize_t i
        for i from 0 <= i < block.n by WIDTH:
            load_parameters(block, i, p)
            urn = urn_of(p)
            store(block.out + i, log_mass(&urn, load(block.x + i)))

    cdef Py_ssize_t first_conflict(self, const Block* block, bint strict) noexcept nogil:
        cdef Py_ssize_t i
        cdef int64_t total
        for i in range(block.n):
            total = integer_parameter(block, 0, i) + integer_parameter(block, 1, i)
            if total < integer_parameter(block, 2, i):
                return i
        return -1

    cdef tuple conflict(self, const Block* block, Py_ssize_t i, bint strict):
        return ValueError, "nsample must be <= ngood + nbad"


COLOUR = Domain("in [0, 10**9)", 0, 10 ** 9 - 1)  # numpy's limit
HYPERGEOMETRIC = Hypergeometric(
    Parameter("ngood", COLOUR, integer=True),
    Parameter("nbad", COLOUR, integer=True),
    Parameter("nsample", Domain(">= 0", 0, INFINITY), integer=True),
    cost=20.0,
    has_joint_rule=True,
)
