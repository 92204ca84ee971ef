"""A weighted choice among laws, as one inversion."""

cimport cython
from cpython.object cimport PyObject
from libc.math cimport INFINITY, NAN, isfinite
from libc.stdlib cimport free
from libc.string cimport memset

from ..engines.formula cimport (
    LARGEST_DIRECT_TAIL, STEP_SLACK, is_upper, lower_probability, parameter, signed_tail,
    smaller_tail, upper_probability,
)
from ..engines.lanes cimport Subset, gather_missed, new_subset, scatter
from ..special.elementary cimport absolute, flip_sign, vlog
from ..vector.kernel cimport Block, Kernel
from ..vector.simd cimport (
    WIDTH, any_of, equal, is_nan, less, load, mask_bits, maximum, minimum, splat, store, vd, vmask,
    where,
)
from ..vector.simd32 cimport count_bits
from .composed cimport (
    ABOVE, BELOW, LOG_ATOMS, LOG_PDF, TAIL, Ask, Composed, Frame, ask_at, at, fill_row, items_of,
    map_at, row,
)
from .masses cimport mass_of_part
from .probabilities cimport log_add

# A part runs on all lanes, which spares gathering them, if it serves this share of them or takes
# under so many ns a value.
cdef double NEARLY_ALL = 0.875, TRIVIAL = 0.5


@cython.final
cdef class Mixed(Composed):
    """Its values are the weights, which add up to 1. The parts are in order of their supports."""

    cdef bint is_ordered  # whether no part reaches past the start of the next
    cdef bint parts_are_direct

    def __init__(self, tuple parts, weights):
        cdef Composed part
        order = sorted(range(len(parts)), key=lambda k: parts[k].hull)
        self.combine(tuple([parts[k] for k in order]), [weights[k] for k in order])
        self.integer = self.is_ordered = self.sums_mass = True
        cdef double reach = (<Composed>self.parts[0]).low
        for part in self.parts:
            self.is_ordered &= part.low >= reach
            self.has_gaps |= part.low > reach
            self.integer &= part.integer
            reach = max(reach, part.high)
        # Parts that overlap as a whole may still leave a gap in some element.
        for part in self.parts if self.shape else ():
            self.has_gaps |= isfinite(part.low) or isfinite(part.high)
        self.parts_are_direct = self.is_direct
        self.is_direct &= self.is_ordered
        if self.is_direct:
            self.cost = max([part.cost for part in parts]) + 0.5 * len(parts)

    cdef int find_quantiles(self, Frame* frame) except -1 nogil:
        if not self.is_ordered:
            return Composed.find_quantiles(self, frame)
        cdef Block* block = &frame.block
        cdef double* chosen = row(frame, 0)
        cdef double* tails = row(frame, 1)
        cdef double* marks = row(frame, 2)
        cdef Subset* few = NULL
        cdef Py_ssize_t k, i, count
        cdef vmask here
        choose_parts(self, frame, chosen, tails)
        try:
            for k in range(self.count):
                count = 0
                for i from 0 <= i < frame.stride by WIDTH:
                    here = equal(load(chosen + i), splat(k))
                    count += count_bits(mask_bits(here))
                    store(marks + i, where(here, splat(NAN), splat(0)))
                if count == 0:
                    continue
                if count > NEARLY_ALL * frame.stride or (<Kernel>frame.sources[k]).cost < TRIVIAL:
                    for i from 0 <= i < frame.stride by WIDTH:
                        here = is_nan(load(marks + i))
                        store(row(frame, 3) + i, where(here, load(tails + i), splat(0.5)))
                    map_at(frame.sources[k], block, row(frame, 3), row(frame, 4))
                    for i from 0 <= i < block.n by WIDTH:
                        here = is_nan(load(marks + i))
                        store(
                            block.out + i, where(here, load(row(frame, 4) + i), load(block.out + i))
                        )
                else:
                    few = few if few else new_subset()
                    map_marked(frame.sources[k], block, tails, marks, few)
        finally:
            free(few)
        return 0

    cdef int bracket(self, Frame* frame, double* low, double* high, double* guess) except -1 nogil:
        # The quantile lies between the parts' own. It lies no further in than where one part
        # alone makes up the tail.
        if not self.parts_are_direct:
            return Composed.bracket(self, frame, low, high, guess)
        cdef Block block = frame.block
        cdef double* x = row(frame, 0)
        cdef double* tails = row(frame, 1)
        cdef double* limit = row(frame, 2)  # times the sign of the tail
        cdef vd t, w, point
        cdef vmask used, any_alone
        cdef Py_ssize_t k, i
        fill_row(low, INFINITY, block.n)
        fill_row(high, -INFINITY, block.n)
        fill_row(limit, INFINITY, block.n)
        for k in range(self.count):
            self.bind(k, &block, 0, row(frame, 3))
            map_at(frame.sources[k], &frame.block, block.x, x)
            any_alone = less(splat(0), splat(0))
            for i from 0 <= i < frame.stride by WIDTH:
                t, w, point = load(block.x + i), parameter(&block, 0, i), load(x + i)
                used = less(splat(0), w)
                store(low + i, where(used, minimum(point, load(low + i)), load(low + i)))
                store(high + i, where(used, maximum(point, load(high + i)), load(high + i)))
                used = less(absolute(t), LARGEST_DIRECT_TAIL * w)
                any_alone = any_alone | used
                store(tails + i, where(used, signed_tail(absolute(t) / w, is_upper(t)), splat(0.5)))
            if not any_of(any_alone):
                continue
            map_at(frame.sources[k], &frame.block, tails, x)
            for i from 0 <= i < block.n by WIDTH:
                t = load(block.x + i)
                used = less(absolute(t), LARGEST_DIRECT_TAIL * parameter(&block, 0, i))
                point = minimum(flip_sign(load(x + i), t), load(limit + i))
                store(limit + i, where(used, point, load(limit + i)))
        for i from 0 <= i < block.n by WIDTH:
            t = load(block.x + i)
            point = minimum(load(high + i), maximum(load(low + i), flip_sign(load(limit + i), t)))
            store(low + i, where(is_upper(t), point, load(low + i)))
            store(high + i, where(is_upper(t), load(high + i), point))
        return 0

    cdef int find_tail(self, Frame* frame) except -1 nogil:
        cdef Block block = frame.block
        cdef double* tails = row(frame, 0)
        cdef double* lower = row(frame, 1)
        cdef double* upper = row(frame, 2)
        cdef vd t, w
        cdef Py_ssize_t k, i
        fill_row(lower, 0, block.n)
        fill_row(upper, 0, block.n)
        for k in range(self.count):
            self.bind(k, &block, 0, row(frame, 3))
            ask_at(<Composed>items_of(self.parts)[k], TAIL, &block, block.x, tails)
            for i from 0 <= i < block.n by WIDTH:
                t, w = load(tails + i), parameter(&block, 0, i)
                store(lower + i, load(lower + i) + w * lower_probability(t))
                store(upper + i, load(upper + i) + w * upper_probability(t))
        for i from 0 <= i < block.n by WIDTH:
            store(block.out + i, smaller_tail(load(lower + i), load(upper + i)))
        return 0

    cdef int find_log_density(self, Frame* frame) except -1 nogil:
        return log_average(self, LOG_PDF, frame)

    cdef int find_log_atoms(self, Frame* frame) except -1 nogil:
        return log_average(self, LOG_ATOMS, frame)

    cdef int find_mass(self, Frame* frame) except -1 nogil:
        cdef Block block = frame.block, inner = at(&block, block.x, row(frame, 0))
        cdef PyObject** parts = items_of(self.parts)
        cdef Py_ssize_t k, i
        fill_row(block.out, 0, block.n)
        for k in range(self.count):
            self.bind(k, &block, 0, row(frame, 1))
            mass_of_part(<Composed>parts[k], &inner, frame.extra, row(frame, 2), row(frame, 3))
            for i from 0 <= i < block.n by WIDTH:
                store(
                    block.out + i,
                    load(block.out + i) + parameter(&block, 0, i) * load(inner.out + i),
                )
        return 0

    cdef int find_nearest(self, Frame* frame, bint upward) except -1 nogil:
        cdef Block block = frame.block
        cdef double sign = 1 if upward else -1
        cdef Ask ask = ABOVE if upward else BELOW
        cdef vd best, found
        cdef Py_ssize_t k, i
        fill_row(block.out, sign * INFINITY, block.n)
        for k in range(self.count):
            self.bind(k, &block, 0, row(frame, 1))
            ask_at(<Composed>items_of(self.parts)[k], ask, &block, block.x, row(frame, 0))
            for i from 0 <= i < block.n by WIDTH:
                best, found = load(block.out + i), load(row(frame, 0) + i)
                found = where(less(sign * found, sign * best), found, best)
                store(block.out + i, where(less(splat(0), parameter(&block, 0, i)), found, best))
        return 0


cdef void choose_parts(Mixed law, const Frame* frame, double* chosen, double* tails) noexcept nogil:
    """Write each lane's part and its tail within that. Weights add up from the nearer end."""
    cdef Block block = frame.block
    cdef double* passed = row(frame, 2)
    cdef double* weights = row(frame, 4)
    cdef vd t, w, before, size, share
    cdef vmask here
    cdef Py_ssize_t step, k, i
    cdef int upper
    for upper in range(2):
        for step in range(law.count):
            k = law.count - 1 - step if upper else step
            law.bind(k, &block, 0, row(frame, 3))
            for i from 0 <= i < frame.stride by WIDTH:
                w, before = parameter(&block, 0, i), load(passed + i) if step else splat(0)
                # On a step, within rounding, the lower part is chosen. The other side is < 0.
                size = load(block.x + i) * (-1 - STEP_SLACK if upper else 1 - STEP_SLACK)
                here = less(before, size) & less(splat(0), w)
                store(chosen + i, where(here, splat(k), load(chosen + i)))
                store(tails + i, where(here, before, load(tails + i)))
                store(weights + i, where(here, w, load(weights + i)))
                store(passed + i, before + w)
    for i from 0 <= i < frame.stride by WIDTH:
        t = load(block.x + i)
        size, w = absolute(t) - load(tails + i), load(weights + i)
        share = maximum(minimum(size, w - size) / w, splat(5e-324))
        store(tails + i, signed_tail(share, is_upper(t) ^ less(w - size, size)))


cdef int map_marked(
    PyObject* source, const Block* block, const double* tails, const double* marks, Subset* few
) except -1 nogil:
    cdef Block inner = at(block, tails, block.out)
    memset(inner.array, 0, sizeof(inner.array))  # a part reads its own parameters
    if gather_missed(&inner, marks, few):
        (<Kernel>source).map(&few.block)
        scatter(few, &inner)
    return 0


cdef int log_average(Mixed law, Ask ask, Frame* frame) except -1 nogil:
    cdef Block block = frame.block, inner = at(&block, block.x, row(frame, 0))
    cdef vd w, term
    cdef Py_ssize_t k, i
    fill_row(block.out, -INFINITY, block.n)
    for k in range(law.count):
        law.bind(k, &block, 0, row(frame, 1))
        (<Composed>items_of(law.parts)[k]).ask(ask, &inner, frame.extra, NULL)
        for i from 0 <= i < block.n by WIDTH:
            w = parameter(&block, 0, i)
            term = where(less(splat(0), w), vlog(w) + load(inner.out + i), splat(-INFINITY))
            store(block.out + i, log_add(load(block.out + i), term))
    return 0
