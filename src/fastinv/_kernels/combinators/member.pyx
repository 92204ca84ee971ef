"""The leaves of a composed law: a family with its parameters, a point, or a law in Python."""

cimport cython
from cpython.object cimport PyObject
from libc.math cimport INFINITY, NAN
from libc.stdlib cimport free
from libc.string cimport memset

from ..engines.cell_tree cimport Tolerance
from ..engines.formula cimport STEP_SLACK, apply, apply_twice, is_upper, signed_tail
from ..engines.inverter cimport (
    GUESS, HIGH, LOW, RESIDUAL, SLACK, TARGET, TRIAL, Searches, begin_searches, close_searches,
    open_searches, propose, record, row_of,
)
from ..engines.lanes cimport Subset, gather_missed, new_subset, scatter
from ..engines.law cimport Law
from ..special.elementary cimport absolute, flip_sign, vlog
from ..special.ordinals cimport following, previous
from ..vector.kernel cimport MAX_PARAMETERS, Block, Kernel, Parameter, pad
from ..vector.simd cimport (
    WIDTH, any_of, at_most, equal, from_integer, less, load, load_bits, maximum, minimum,
    round_down, splat, store, vd, vmask, where,
)
from .composed cimport (
    LOG_PDF, PYTHON_COST, QUANTILE, TAIL, Ask, Composed, Frame, ask_at, at, fill_row, items_of, row,
)
from .probabilities cimport mass_of_tails

from ..vector.kernel import location

# Of the rise of a user's CDF over a few doubles, only more than this share of its tail is an atom.
cdef double LEAST_JUMP = 1e-9
cdef double LEAST_TABLED = 2.0 ** -53  # the least tail that a user's table reaches on both sides


cdef class Member(Composed):
    """`traits` are (density, atoms, gaps, integer), where the law does not declare them itself.

    `tail_noise` is what a numeric law cannot know: its relative error, and each tail's absolute.
    """

    cdef Law law
    cdef Tolerance known_noise

    def __init__(self, Law law, tuple values, traits=None, tail_noise=None):
        cdef int which
        self.combine((), [
            as_bits(value) if (<Parameter>law.parameters[which]).integer else value
            for which, value in enumerate(values)
        ])
        self.law, self.cost, self.calls_python = law, law.cost, tail_noise is not None
        self.has_density, self.has_atoms, self.has_gaps, self.integer = traits or [
            law.has_density, law.has_atoms, law.has_gaps, law.integer
        ]
        self.cost += PYTHON_COST * self.calls_python
        self.known_noise = Composed.noise(self)
        if tail_noise is not None:
            self.known_noise.tail_rtol = max(self.known_noise.tail_rtol, <double>tail_noise[0])
            self.known_noise.tail_atol = tail_noise[1]
        # Only an integer law's own `map` can fail where a double would hold the quantile.
        self.sources = self.plan_parts(NULL, 1) if law.integer or self.calls_python else (law,)
        self.find_hull()  # which also tells whether a scale of 0 has left an atom

    cdef tuple plan_parts(self, const Block* block, Py_ssize_t size):
        cdef Block parameters
        cdef int which
        memset(&parameters, 0, sizeof(parameters))
        for which in range(self.count):
            parameters.scalar[which] = self.values[which].scalar
            parameters.array[which] = <const double*>self.values[which].array
        return (self.law.plan_reals(&parameters, size),)

    cdef Tolerance noise(self) except *:
        return self.known_noise

    cdef int ask(
        self, Ask ask, const Block* block, double* extra, PyObject** sources
    ) except -1 nogil:
        # These two are asked for often and on few lanes, so scalars spare them the frame.
        cdef Block own
        cdef int which
        if (ask != TAIL and ask != QUANTILE) or self.extent is not None or self.calls_python:
            return Composed.ask(self, ask, block, extra, sources)
        own = block[0]
        for which in range(MAX_PARAMETERS):
            own.scalar[which], own.array[which] = self.values[min(which, self.count)].scalar, NULL
        if ask == TAIL:
            return self.law.tail(&own)
        return map_as_reals((sources if sources else items_of(self.sources))[0], &own)

    cdef int find_quantiles(self, Frame* frame) except -1 nogil:
        return map_as_reals(frame.sources[0], &frame.block)

    cdef int find_tail(self, Frame* frame) except -1 nogil:
        return self.law.tail(&frame.block)

    cdef int find_log_density(self, Frame* frame) except -1 nogil:
        return self.law.log_density(&frame.block)

    cdef int find_ends(self, Frame* frame) except -1 nogil:
        return self.law.ends(&frame.block, frame.extra)

    cdef int find_log_atoms(self, Frame* frame) except -1 nogil:
        # One atom's own mass is more accurate than a difference, and does not underflow.
        cdef Block* block = &frame.block
        cdef double* first = row(frame, 0)
        cdef double* last = row(frame, 1)
        cdef vd low, high, mass, tail
        cdef vmask single, any_range = less(splat(0), splat(0))
        cdef Py_ssize_t i
        for i from 0 <= i < frame.stride by WIDTH:
            low, high = load(block.x + i), load(frame.extra + i)
            if self.integer:
                low, high = -round_down(-low), round_down(high)
            store(first + i, low)
            store(last + i, high)
            store(row(frame, 2) + i, previous(low))
            any_range = any_range | less(low, high)
        cdef Block inner = at(block, first, block.out)
        if not self.has_density:
            self.law.log_mass(&inner)
        if self.has_density or any_of(any_range):
            ask_at(self, TAIL, block, row(frame, 2), row(frame, 3))
            ask_at(self, TAIL, block, last, row(frame, 4))
        for i from 0 <= i < block.n by WIDTH:
            low, high = load(first + i), load(last + i)
            mass = load(block.out + i)
            if self.has_density or any_of(less(low, high)):
                tail = load(row(frame, 3) + i)
                mass = mass_of_tails(tail, load(row(frame, 4) + i))
                if self.has_density:
                    mass = vlog(where(less(LEAST_JUMP * absolute(tail), mass), mass, splat(0)))
                else:
                    single = equal(low, high)
                    mass = where(single, load(block.out + i), vlog(mass))
            store(block.out + i, where(at_most(low, high), mass, splat(-INFINITY)))
        return 0

    cdef int find_nearest(self, Frame* frame, bint upward) except -1 nogil:
        cdef Block* block = &frame.block
        cdef Block ends = at(block, row(frame, 0), row(frame, 0))
        cdef vd x, low, high
        cdef vmask inside = less(splat(0), splat(0))
        cdef Py_ssize_t i
        self.ends(&ends, row(frame, 1))
        for i from 0 <= i < frame.stride by WIDTH:
            x, low, high = load(block.x + i), load(row(frame, 0) + i), load(row(frame, 1) + i)
            if self.integer:
                x = 0.0 - round_down(-x) if upward else round_down(x)
            inside = inside | (less(low, x) & less(x, high))
            if upward:
                store(block.out + i, where(less(high, x), splat(INFINITY), maximum(x, low)))
            else:
                store(block.out + i, where(less(x, low), splat(-INFINITY), minimum(x, high)))
        if self.calls_python and self.has_gaps and any_of(inside):
            cross_gaps(self, frame, upward)
        return 0


cdef inline int map_as_reals(PyObject* source, const Block* block) except -1 nogil:
    cdef Py_ssize_t i
    (<Kernel>source).map(block)
    for i from 0 <= i < (block.n if (<Kernel>source).integer else 0) by WIDTH:
        store(block.out + i, from_integer(load_bits(block.out + i)))
    return 0


@cython.final
cdef class InvertedMember(Member):
    """A user's quantile function. Searching its table is far quicker than searching it."""

    cdef double median

    def __init__(self, Law law, traits, tail_noise):
        Member.__init__(self, law, (), traits, tail_noise)
        self.has_rough_density = True
        self.median = self.quantiles([0.5])[0]

    cdef int find_tail(self, Frame* frame) except -1 nogil:
        # The last tail before the quantile passes x.
        cdef Block* block = &frame.block
        cdef Block points = block[0]
        cdef Searches s
        cdef Subset* few = new_subset()
        cdef vd x, t
        cdef vmask upper, beyond
        cdef Py_ssize_t i
        s.memory = NULL
        try:
            open_searches(&s, block.n, block.out)
            for i from 0 <= i < block.n by WIDTH:
                x = load(block.x + i)
                upper = at_most(splat(self.median), x)
                store(row_of(&s, TARGET) + i, following(x))
                store(row_of(&s, LOW) + i, where(upper, splat(-0.5), splat(LEAST_TABLED)))
                store(row_of(&s, HIGH) + i, where(upper, splat(-LEAST_TABLED), splat(0.5)))
                store(row_of(&s, GUESS) + i, where(upper, splat(-0.2), splat(0.2)))
            fill_row(row_of(&s, SLACK), 0, s.n)
            begin_searches(&s)
            points.x, points.out = row_of(&s, TRIAL), row_of(&s, RESIDUAL)
            while s.n:
                propose(&s)
                points.n = s.n
                (<Kernel>frame.sources[0]).map(&points)
                for i from 0 <= i < s.n by WIDTH:
                    store(points.out + i, load(points.out + i) - load(row_of(&s, TARGET) + i))
                record(&s)
            for i from 0 <= i < block.n by WIDTH:
                x, t = load(block.x + i), load(block.out + i)
                beyond = at_most(absolute(t), splat(LEAST_TABLED))
                t = where(beyond, splat(NAN), maximum(previous(t), splat(-0.5)))
                t = where(less(x, splat(self.low)) | equal(x, splat(-INFINITY)), splat(0), t)
                store(block.out + i, where(less(x, splat(self.high)), t, splat(-0.0)))
            if gather_missed(block, block.out, few):
                self.law.tail(&few.block)
                scatter(few, block)
        finally:
            close_searches(&s)
            free(few)
        return 0


cdef int cross_gaps(Member member, Frame* frame, bint upward) except -1 nogil:
    """Move each point of block.out that has no mass to the next quantile that way."""
    cdef Block* block = &frame.block
    cdef double* x = block.out
    cdef double* tails = row(frame, 3)
    cdef vd t, point, found
    cdef vmask has_mass
    cdef Py_ssize_t i
    pad(x, block.n)
    for i from 0 <= i < frame.stride by WIDTH:
        store(row(frame, 2) + i, previous(load(x + i)) if upward else load(x + i))
    ask_at(member, TAIL, block, row(frame, 2), tails)
    for i from 0 <= i < frame.stride by WIDTH:
        t = load(tails + i)
        # Just past the level of the gap, and the slack that a step has there.
        t = t + absolute(t) * (4 * STEP_SLACK if upward else -STEP_SLACK)
        t = flip_sign(maximum(absolute(t), splat(5e-324)), t)
        store(tails + i, signed_tail(absolute(t), is_upper(t)))
    ask_at(member, QUANTILE, block, tails, row(frame, 4))
    ask_at(member, LOG_PDF, block, x, row(frame, 5))
    cdef Block points = at(block, x, row(frame, 6))
    member.log_mass(&points)
    for i from 0 <= i < block.n by WIDTH:
        point, found = load(x + i), load(row(frame, 4) + i)
        has_mass = less(splat(-INFINITY), maximum(load(row(frame, 5) + i), load(row(frame, 6) + i)))
        found = maximum(found, point) if upward else minimum(found, point)
        store(x + i, where(has_mass | equal(absolute(point), splat(INFINITY)), point, found))
    return 0


cdef as_bits(count):
    """An integer parameter travels as the bits of an int64."""
    return count.view("f8")


cdef inline vd value(vd x, const vd* p) noexcept nogil:
    return p[0]


cdef inline vd point_tail(vd x, const vd* p) noexcept nogil:
    return where(less(x, p[0]), splat(0), splat(-0.0))


cdef inline vd point_log_mass(vd x, const vd* p) noexcept nogil:
    return where(equal(x, p[0]), splat(0), splat(-INFINITY))


cdef class Point(Law):
    cdef int map(self, const Block* block) except -1 nogil:
        return apply(value, block)

    cdef int tail(self, const Block* block) except -1 nogil:
        return apply(point_tail, block)

    cdef int log_mass(self, const Block* block) except -1 nogil:
        return apply(point_log_mass, block)

    cdef int ends(self, const Block* block, double* high) except -1 nogil:
        return apply_twice(value, value, block, high)


POINT = Point(location("value"), cost=0.1)
