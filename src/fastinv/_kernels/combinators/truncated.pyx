"""A law, given that its value lies in an interval."""

cimport cython
from libc.math cimport INFINITY, NAN, fabs, isfinite

from ..engines.cell_tree cimport Tolerance
from ..engines.formula cimport (
    is_upper, lower_probability, parameter, smaller_tail, upper_probability,
)
from ..special.elementary cimport absolute, flip_sign, vexp, vlog
from ..special.ordinals cimport previous
from ..vector.kernel cimport Block
from ..vector.simd cimport (
    WIDTH, any_of, at_most, less, load, maximum, minimum, splat, store, vd, vmask, where,
)
from .composed cimport (
    ABOVE, BELOW, FRAME_ROWS, LOG_ATOMS, LOG_PDF, PREPARATION, QUANTILE, SOLUTION, TAIL, Ask,
    Composed, Frame, ask_at, ask_missed, at, fill_row, map_at, row,
)
from .masses cimport mass_between, mass_of_part
from .probabilities cimport ROUNDING_SLACK

import numpy as np

# The values: what it works out from the bounds, and then the bounds as they were given.
cdef enum:
    FIRST  # the ends of the support
    LAST
    LOWER_CUT  # the part's signed tail just below FIRST
    UPPER_CUT  # and at LAST
    KEPT  # the mass between them
    GIVEN_LOW
    GIVEN_HIGH

# Rescaling u leaves x with the error of the part's tail. That is too much where it is this many
# times the share of x in which a bound at zero leaves the digits, or where it is this many times
# the mass kept, or where a step of this share of the tail has rounded away.
cdef double MOST_MAGNIFICATION = 64, MOST_NARROWING = 1024, LEAST_STEP = 2.0 ** -40
cdef double LEAST_NORMAL = 1e-305  # a smaller tail of the part has lost digits to underflow


@cython.final
cdef class Truncated(Composed):
    cdef Composed part
    cdef object build_deep
    cdef list deep  # what that has returned

    def __init__(self, Composed part, low, high):
        self.combine((part,), (0.0, 0.0, 0.0, 0.0, 0.0, low, high))
        self.part, self.integer, self.sums_mass = part, part.integer, True
        self.sweep(PREPARATION)

    @property
    def kept(self):
        """The probability of the interval."""
        return self.value(KEPT)

    @property
    def inner_ends(self):
        """The first and the last point of the interval that has mass."""
        return self.value(FIRST), self.value(LAST)

    def follow_tails(self, build):
        """Have the tails that underflow served by `build()`, the same law from its log-density."""
        self.build_deep = build

    cdef int ask_deep(self, Ask ask, const Block* block, const double* marks) except -1:
        if not self.deep:
            built = self.build_deep()
            with cython.critical_section(self):  # another thread may have finished first
                self.deep = self.deep or [built]
        return 0 if self.deep[0] is None else ask_missed(self.deep[0], ask, block, marks, NULL)

    cdef int prepare(self, Frame* frame) except -1 nogil:
        cdef Block given = frame.block
        cdef double* low = row(frame, 0)
        cdef double* high = row(frame, 1)
        cdef double* before = row(frame, 2)
        cdef double* cuts[2]
        cdef Py_ssize_t i
        cdef int side
        cuts[:] = [row(frame, 3), row(frame, 4)]
        self.bind(GIVEN_LOW, &given, 0, row(frame, 5))
        self.bind(GIVEN_HIGH, &given, 1, row(frame, 6))
        for i from 0 <= i < frame.stride by WIDTH:
            store(low + i, parameter(&given, 0, i))
            store(high + i, parameter(&given, 1, i))
            store(before + i, previous(load(low + i)) if self.has_atoms else load(low + i))
        for side in range(2):
            if given.array[side] or isfinite(given.scalar[side]):
                ask_at(self.part, TAIL, &given, high if side else before, cuts[side])
            else:
                fill_row(cuts[side], -0.0 if side else 0.0, given.n)
            self.keep(LOWER_CUT + side, &given, cuts[side])
            ask_at(
                self.part, BELOW if side else ABOVE, &given, high if side else low, row(frame, 7)
            )
            self.keep(FIRST + side, &given, row(frame, 7))
        given = at(&given, before, row(frame, 7))
        mass_between(self.part, &given, high, cuts[0], cuts[1])
        return self.keep(KEPT, &given, given.out)

    cdef int find_ends(self, Frame* frame) except -1 nogil:
        cdef Py_ssize_t i
        for i from 0 <= i < frame.block.n by WIDTH:
            store(frame.block.out + i, parameter(&frame.block, FIRST, i))
            store(frame.extra + i, parameter(&frame.block, LAST, i))
        return 0

    cdef int find_quantiles(self, Frame* frame) except -1 nogil:
        cdef Block* block = &frame.block
        cdef Block kept = with_kept(self, frame)
        cdef double* tails = row(frame, 0)
        cdef double* marks = row(frame, 1)
        cdef vd t, step, cut, x, bound, size
        cdef vmask lost, any_lost = less(splat(0), splat(0))
        cdef Py_ssize_t i
        for i from 0 <= i < frame.stride by WIDTH:
            # Step in from the nearer bound, along whichever tail of the part is the smaller there.
            t = load(block.x + i)
            step = t * parameter(&kept, 0, i)
            cut = where(is_upper(t), parameter(block, UPPER_CUT, i), parameter(block, LOWER_CUT, i))
            t = smaller_tail(lower_probability(cut) + step, upper_probability(cut) - step)
            if self.has_gaps:
                t = maximum(t - ROUNDING_SLACK * absolute(t), splat(-0.5))
            store(tails + i, flip_sign(maximum(absolute(t), splat(5e-324)), t))
        map_at(frame.sources[0], block, tails, block.out)
        for i from 0 <= i < block.n by WIDTH:
            t, size = load(block.x + i), absolute(load(tails + i))
            x = clipped(block, i, load(block.out + i))
            store(block.out + i, x)
            step = absolute(t) * parameter(&kept, 0, i)
            bound = where(is_upper(t), parameter(block, LAST, i), parameter(block, FIRST, i))
            lost = less(MOST_MAGNIFICATION * step, size if self.has_density else splat(0))
            lost = lost & less(MOST_MAGNIFICATION * step * absolute(x), size * absolute(x - bound))
            lost = lost | less(step, LEAST_STEP * size)
            lost = lost | less(MOST_NARROWING * parameter(&kept, 0, i), size)
            any_lost = any_lost | lost
            store(marks + i, where(lost, splat(NAN), splat(0)))
        if any_of(any_lost) and not self.is_stepped:
            ask_missed(self, SOLUTION, block, marks, frame.sources)
        return mend_underflow(self, QUANTILE, frame, tails)

    cdef int bracket(self, Frame* frame, double* low, double* high, double* guess) except -1 nogil:
        # Only values close to a bound are searched for, where the density is nearly constant.
        cdef Block* block = &frame.block
        cdef Py_ssize_t i
        cdef vd t
        Composed.bracket(self, frame, low, high, guess)
        if not self.has_density:
            return 0
        for i from 0 <= i < frame.stride by WIDTH:
            store(
                row(frame, 0) + i, where(is_upper(load(block.x + i)), load(high + i), load(low + i))
            )
        ask_at(self, LOG_PDF, block, row(frame, 0), guess)
        for i from 0 <= i < block.n by WIDTH:
            t = load(block.x + i)
            store(guess + i, load(row(frame, 0) + i) + t * vexp(-load(guess + i)))
        return 0

    cdef int find_tail(self, Frame* frame) except -1 nogil:
        cdef Block* block = &frame.block
        cdef Block kept = with_kept(self, frame), inner
        cdef double* x = row(frame, 0)
        cdef double* tails = row(frame, 1)
        cdef double* bound = row(frame, 2)
        cdef double* cut = row(frame, 3)
        cdef double* lower = row(frame, 4)
        cdef double* upper = row(frame, 5)
        cdef vd point, first, t
        cdef Py_ssize_t i
        for i from 0 <= i < frame.stride by WIDTH:
            first = parameter(block, FIRST, i)
            store(x + i, clipped(block, i, load(block.x + i)))
            store(bound + i, previous(first) if self.has_atoms else first)
            store(cut + i, parameter(block, LOWER_CUT, i))
        ask_at(self.part, TAIL, block, x, tails)
        inner = at(block, bound, lower)
        mass_between(self.part, &inner, x, cut, tails)
        for i from 0 <= i < frame.stride by WIDTH:
            store(bound + i, parameter(block, LAST, i))
            store(cut + i, parameter(block, UPPER_CUT, i))
        inner = at(block, x, upper)
        mass_between(self.part, &inner, bound, tails, cut)
        for i from 0 <= i < block.n by WIDTH:
            point, t = load(block.x + i), parameter(&kept, 0, i)
            t = smaller_tail(load(lower + i) / t, load(upper + i) / t)
            t = where(less(point, parameter(block, LAST, i)), t, splat(-0.0))
            store(block.out + i, where(less(point, parameter(block, FIRST, i)), splat(0), t))
        return mend_underflow(self, TAIL, frame, tails)

    cdef int find_log_density(self, Frame* frame) except -1 nogil:
        self.part.log_density(&frame.block)
        return rescale(self, frame, frame.block.x, frame.block.x)

    cdef int find_log_atoms(self, Frame* frame) except -1 nogil:
        cdef Block inner = at(&frame.block, row(frame, 0), frame.block.out)
        cdef Py_ssize_t i
        for i from 0 <= i < frame.stride by WIDTH:
            store(row(frame, 0) + i, clipped(&inner, i, load(frame.block.x + i)))
            store(row(frame, 1) + i, clipped(&inner, i, load(frame.extra + i)))
        self.part.ask(LOG_ATOMS, &inner, row(frame, 1), NULL)
        return rescale(self, frame, frame.block.x, frame.extra)

    cdef int find_mass(self, Frame* frame) except -1 nogil:
        cdef Block* block = &frame.block
        cdef Block kept = with_kept(self, frame), inner = at(block, row(frame, 0), block.out)
        cdef vd first
        cdef Py_ssize_t i
        for i from 0 <= i < frame.stride by WIDTH:
            first = parameter(block, FIRST, i)
            first = previous(first) if self.has_atoms else first
            store(row(frame, 0) + i, maximum(load(block.x + i), first))
            store(row(frame, 1) + i, minimum(load(frame.extra + i), parameter(block, LAST, i)))
        mass_of_part(self.part, &inner, row(frame, 1), row(frame, 2), row(frame, 3))
        for i from 0 <= i < block.n by WIDTH:
            store(block.out + i, load(block.out + i) / parameter(&kept, 0, i))
        return 0

    cdef int find_nearest(self, Frame* frame, bint upward) except -1 nogil:
        cdef Block* block = &frame.block
        cdef vd x, found
        cdef Py_ssize_t i
        for i from 0 <= i < frame.stride by WIDTH:
            store(row(frame, 0) + i, clipped(block, i, load(block.x + i)))
        ask_at(self.part, ABOVE if upward else BELOW, block, row(frame, 0), block.out)
        for i from 0 <= i < block.n by WIDTH:
            x, found = load(block.x + i), clipped(block, i, load(block.out + i))
            if upward:
                found = where(less(parameter(block, LAST, i), x), splat(INFINITY), found)
            else:
                found = where(less(x, parameter(block, FIRST, i)), splat(-INFINITY), found)
            store(block.out + i, found)
        return 0

    cdef Tolerance noise(self) except *:
        cdef Tolerance total = Composed.noise(self)
        total.rtol = max(total.rtol, MOST_MAGNIFICATION * 2.0 ** -51)
        cdef double[2] given = total.tail_atol
        for side in range(2 if given[0] or given[1] else 0):
            is_upper_cut = np.signbit(self.value(LOWER_CUT + side))
            total.tail_atol[side] = np.max(np.where(is_upper_cut, given[1], given[0]) / self.kept)
        return total


cdef inline vd clipped(const Block* block, Py_ssize_t i, vd x) noexcept nogil:
    return minimum(parameter(block, LAST, i), maximum(parameter(block, FIRST, i), x))


cdef inline Block with_kept(Truncated law, const Frame* frame) noexcept nogil:
    # A block whose first parameter is the mass kept.
    cdef Block kept = frame.block
    law.bind(KEPT, &kept, 0, row(frame, FRAME_ROWS - 2))
    return kept


cdef int rescale(
    Truncated law, const Frame* frame, const double* low, const double* high
) noexcept nogil:
    """Turn logs of the part's masses or densities from low to high into the law's."""
    cdef const Block* block = &frame.block
    cdef Block kept = with_kept(law, frame)
    cdef vmask meets
    cdef Py_ssize_t i
    for i from 0 <= i < block.n by WIDTH:
        meets = at_most(load(low + i), parameter(block, LAST, i))
        meets = meets & at_most(parameter(block, FIRST, i), load(high + i))
        store(block.out + i, where(
            meets, load(block.out + i) - vlog(parameter(&kept, 0, i)), splat(-INFINITY)
        ))
    return 0


cdef int mend_underflow(Truncated law, Ask ask, const Frame* frame, double* tails) except -1 nogil:
    """Answer again where the part's tails, which are overwritten, have underflowed."""
    cdef Py_ssize_t i
    cdef bint underflows = False
    for i in range(0 if law.build_deep is None else frame.block.n):
        underflows |= fabs(tails[i]) < LEAST_NORMAL
        tails[i] = NAN if fabs(tails[i]) < LEAST_NORMAL else 0
    if underflows:
        with gil:
            law.ask_deep(ask, &frame.block, tails)
    return 0
