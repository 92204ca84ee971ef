"""The logarithm of a law with mass beyond the range of doubles, such as Gamma(0.001)."""

cimport cython
from libc.math cimport fabs, isfinite

from ..engines.formula cimport (
    log_lower_probability, log_upper_probability, mirrored, tail_of_hazard,
)
from ..special.elementary cimport absolute, vlog
from ..vector.kernel cimport PADDING, Block
from ..vector.simd cimport WIDTH, any_of, less, load, minimum, splat, store, vd, vmask, where
from .composed cimport LOG_PDF, QUANTILE, TAIL, Ask, Frame, ask_at, at, fill_row, row
from .formulas cimport VALUE
from .mapped cimport Mapped

# A power tail of X is an exponential tail of log(X). It must already be one at these sizes.
cdef double[3] FAR_OUT = [1e-300, 1e-250, 1e-200]
cdef double MOST_BEND = 1e-9  # of a power tail, from one of those sizes to the next


@cython.final
cdef class Logarithm(Mapped):
    """A logarithm of a law with a density. It follows a power tail past the range of doubles."""

    cdef int find_quantiles(self, Frame* frame) except -1 nogil:
        Mapped.find_quantiles(self, frame)
        return continue_tails(self, frame, QUANTILE)

    cdef int find_tail(self, Frame* frame) except -1 nogil:
        Mapped.find_tail(self, frame)
        return continue_tails(self, frame, TAIL)

    cdef int find_log_density(self, Frame* frame) except -1 nogil:
        Mapped.find_log_density(self, frame)
        return continue_tails(self, frame, LOG_PDF)


cdef int continue_tails(Logarithm law, Frame* frame, Ask ask) except -1 nogil:
    cdef Block* block = &frame.block
    cdef const double* y = <const double*>block.out if ask == QUANTILE else block.x
    cdef double[PADDING] points, levels
    cdef Block few = at(block, points, levels)
    cdef vd far, rate, t, excess, result
    cdef vmask holds
    cdef Py_ssize_t i
    cdef int k, side
    cdef double sign, start
    few.n = 3
    for side in range(law.g.lows[0] < 0, 2):  # log1p has no far lower tail
        if isfinite(law.high if side else law.low):
            continue
        sign = -1 if side else 1
        for k in range(PADDING):
            points[k] = FAR_OUT[min(k, 2)] if side == 0 else 1 / FAR_OUT[min(k, 2)]
        law.g.find(VALUE, 0, &few)
        start, holds = levels[0], less(splat(0), splat(0))
        for i from 0 <= i < block.n by WIDTH:
            holds = holds | less(sign * load(y + i), splat(sign * start))
        if not any_of(holds):
            continue
        for k in range(3):
            fill_row(row(frame, 3), points[k], block.n)
            ask_at(law.part, TAIL, block, row(frame, 3), row(frame, k))
        for i from 0 <= i < block.n by WIDTH:
            far = log_of_tail(load(row(frame, 0) + i), side)
            rate = log_of_tail(load(row(frame, 2) + i), side) - far
            excess = 2.0 * (log_of_tail(load(row(frame, 1) + i), side) - far) / rate - 1.0
            holds = less(absolute(excess), splat(MOST_BEND))
            holds = holds & less(sign * load(y + i), splat(sign * start))
            rate = rate / splat(fabs(levels[2] - start))
            if ask == QUANTILE:
                excess = minimum(log_of_tail(load(block.x + i), side) - far, splat(0))
                result = start + sign * excess / rate
            else:
                excess = far - rate * absolute(load(y + i) - start)
                t = tail_of_hazard(-excess)
                result = excess + vlog(rate) if ask == LOG_PDF else t if side else mirrored(t)
            store(block.out + i, where(holds, result, load(block.out + i)))
    return 0


cdef inline vd log_of_tail(vd t, bint upper) noexcept nogil:
    return log_upper_probability(t) if upper else log_lower_probability(t)
