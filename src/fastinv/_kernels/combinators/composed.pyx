"""What every combinator shares: its values, its frames, its ladder and the search of its CDF."""

cimport cython
cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport PyObject
from libc.math cimport INFINITY, NAN, fabs
from libc.stdint cimport int64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy, memset

from ..engines.cell_tree cimport Tolerance
from ..engines.formula cimport STEP_SLACK, lower_probability, upper_probability
from ..engines.inverter cimport (
    GUESS, HIGH, LANE, LOW, RESIDUAL, SLACK, TARGET, TRIAL, Searches, begin_searches,
    close_searches, new_rows, open_searches, propose, record, row_of,
)
from ..engines.lanes cimport Subset, gather_missed, new_subset, scatter
from ..engines.law cimport DIRECT, MOST_SHARED_SIZE, STEPS, TABLE, Engine, Law, fill_ends
from ..engines.operands cimport Operand, Shape, attach, count, read_at, widen_shape
from ..engines.steps cimport Steps
from ..engines.table cimport Table, lazy_bounded_table
from ..special.elementary cimport absolute, vlog
from ..special.ordinals cimport following, previous
from ..vector.intrinsics cimport as_int64
from ..vector.kernel cimport BLOCK, MAX_PARAMETERS, PADDING, Block, Kernel, pad, position_of
from ..vector.simd cimport (
    WIDTH, all_of, any_of, equal, lane, less, load, maximum, minimum, splat, store, store_bits,
    to_integer, vd, vmask,
)
from .cell_nodes cimport cell_nodes

import numpy as np

from .atoms import steps_for

cnp.import_array()

cdef enum:
    MOST_DEPTH = 128  # so that a small thread stack and Python's recursion limit have room
    MOST_LEAVES = 1 << 17  # from here on a new table takes minutes
    SHALLOW = 2  # so many operations on one value take about as long as a call does
    SOLVER_ROUNDS = 8  # a rough number, for `cost`
    SNAP_ROUND = 6  # by now a search among atoms has only a few left

# A call of each size pays for listing so many atoms, of an integer law from the first size on.
cdef Py_ssize_t[3] STEPS_SIZES = [64, 1024, 1 << 19]
cdef Py_ssize_t[3] LISTED_ATOMS = [1 << 8, 1 << 12, 1 << 17]

cdef double CHEAP = 20  # ns a value: one vector of these takes no longer than a call's overhead
# A search ends this near its target, relative to the tail. It is above the noise of most CDFs, and
# below STEP_SLACK, so that no search ends inside a gap.
cdef double SOLVER_SLACK = 2.0 ** -46


cdef class Composed(Law):
    def __dealloc__(self):
        free(self.values)

    cdef int combine(self, tuple parts, values) except -1:
        """Take the parts and the float64 values, and give each trait its usual meaning."""
        cdef Composed part
        cdef Py_ssize_t which
        shapes = set()
        self.engines, self.solver = {}, Borrowed.__new__(Borrowed)
        (<Borrowed>self.solver).law = <PyObject*>self
        self.parameters, self.parts, self.sources, self.arrays = (), parts, parts, []
        self.count, self.cost, self.leaves = len(values), 1, 0 if parts else 1
        self.shape, self.is_direct, self.low, self.high = (), True, -INFINITY, INFINITY
        self.values = <Value*>calloc(self.count + 1, sizeof(Value))
        if not self.values:
            raise MemoryError
        for which, value in enumerate(values):
            if isinstance(value, cnp.ndarray):
                self.arrays.append(value)
                self.values[which].array = <PyObject*>value
                shapes.add(value.shape)
            else:
                self.values[which].scalar = value
        for part in parts:
            self.has_density |= part.has_density
            self.has_atoms |= part.has_atoms
            self.has_gaps |= part.has_gaps
            self.has_rough_density |= part.has_rough_density
            self.calls_python |= part.calls_python
            self.is_stepped |= part.is_stepped
            self.is_direct &= part.is_direct
            self.depth = max(self.depth, part.depth + 1)
            self.leaves += part.leaves
            self.cost += part.cost
            if part.shape:
                shapes.add(part.shape)
        if shapes:
            self.widen(shapes)
        return 0

    def widen(self, shapes):
        """Broadcast its shape with others, before it is finished."""
        shapes = {self.shape, *shapes} - {()}
        self.shape = np.broadcast_shapes(*shapes) if len(shapes) != 1 else shapes.pop()
        if self.shape:
            self.extent = np.empty(self.shape, [])

    def finish(self):
        """Refuse a law past the limits, and work out the ends of one with scalar parameters."""
        if self.depth > MOST_DEPTH:
            raise ValueError(f"a law may nest at most {MOST_DEPTH} operations")
        if self.leaves > MOST_LEAVES:
            raise ValueError(
                f"a law may have at most {MOST_LEAVES} components, counted twice for each fold "
                f"over them, but has {self.leaves:.0f}"
            )
        if not self.is_direct:
            self.cost = max(self.cost, 3 * SOLVER_ROUNDS * self.leaves)
        if not self.shape:
            self.find_hull()
        self.solver.cost = self.cost
        self.drawn = AsIntegers(self.solver) if self.integer else self.solver
        return self

    cdef int sweep(self, Ask ask) except -1:
        """Ask for the ENDS or the PREPARATION of every element, a block at a time."""
        cdef double[2][BLOCK] ends
        cdef double low = INFINITY, high = -INFINITY
        cdef Shape shape
        cdef Block block
        memset(&block, 0, sizeof(block))
        shape.ndim, block.out, block.x = 0, ends[0], ends[0]
        if self.shape:
            widen_shape(&shape, self.extent)
            block.place.shape = &shape
        cdef Py_ssize_t size = count(&shape)
        while block.place.first < size:
            PyErr_CheckSignals()
            block.n = min(size - block.place.first, <Py_ssize_t>BLOCK)
            self.ask(ask, &block, ends[1], NULL)
            if ask == ENDS:
                self.has_atoms |= widen_hull(ends[0], ends[1], block.n, &low, &high)
            block.place.first += block.n
        if ask == ENDS:
            self.low, self.high, self.has_hull = low, high, True
        return 0

    cdef int find_hull(self) except -1:
        return 0 if self.has_hull else self.sweep(ENDS)

    @property
    def hull(self):
        """The least and the greatest end of any element's support."""
        self.find_hull()
        return self.low, self.high

    cdef int keep(self, Py_ssize_t which, const Block* block, const double* found) except -1 nogil:
        """Set a value during PREPARATION. It stays a scalar while all its elements agree."""
        cdef Value* value = self.values + which
        cdef Py_ssize_t i
        cdef int64_t differs = 0
        if not value.array:
            if block.place.first == 0:
                value.scalar = found[0]
            for i in range(block.n):
                differs |= as_int64(found[i]) ^ as_int64(value.scalar)
            if not differs:
                return 0
            with gil:
                array = np.empty(self.shape)
                array.reshape(-1)[:block.place.first] = value.scalar
                self.arrays.append(array)
                value.array = <PyObject*>array
        cdef double* elements = <double*>cnp.PyArray_DATA(<cnp.ndarray>value.array)
        memcpy(elements + block.place.first, found, block.n * sizeof(double))
        return 0

    def value(self, Py_ssize_t which):
        if self.values[which].array:
            return <object>self.values[which].array
        return self.values[which].scalar

    cdef void bind(
        self, Py_ssize_t which, Block* block, int parameter, double* buffer
    ) noexcept nogil:
        """Make one of the values a parameter of the block."""
        cdef const Value* value = self.values + which
        block.scalar[parameter], block.array[parameter] = value.scalar, NULL
        if value.array:
            block.array[parameter] = read_value(<cnp.ndarray>value.array, block, buffer)

    cdef int ask(
        self, Ask ask, const Block* block, double* extra, PyObject** sources
    ) except -1 nogil:
        cdef Frame frame
        cdef int which
        if ask == ENDS and self.has_hull and self.extent is None:
            return fill_ends(block, extra, self.low, self.high)
        frame.block, frame.extra = block[0], extra
        frame.sources = sources if sources else items_of(self.sources)
        frame.stride = (block.n + PADDING - 1) & -PADDING
        cdef double* memory = new_rows(FRAME_ROWS + MAX_PARAMETERS, frame.stride, &frame.rows)
        for which in range(MAX_PARAMETERS):
            self.bind(min(which, self.count), &frame.block, which, row(&frame, FRAME_ROWS + which))
        try:
            answer(self, ask, &frame)
        finally:
            free(memory)
        return 0

    cdef int map(self, const Block* block) except -1 nogil:
        return self.ask(QUANTILE, block, NULL, NULL)

    cdef int tail(self, const Block* block) except -1 nogil:
        return self.ask(TAIL, block, NULL, NULL)

    cdef int log_density(self, const Block* block) except -1 nogil:
        return self.ask(LOG_PDF, block, NULL, NULL)

    cdef int log_mass(self, const Block* block) except -1 nogil:
        return self.ask(LOG_ATOMS, block, <double*>block.x, NULL)

    cdef int ends(self, const Block* block, double* high) except -1 nogil:
        return self.ask(ENDS, block, high, NULL)

    cdef int find_quantiles(self, Frame* frame) except -1 nogil:
        return solve(self, frame)

    cdef int find_tail(self, Frame* frame) except -1 nogil:
        return Law.tail(self, &frame.block)

    cdef int find_log_density(self, Frame* frame) except -1 nogil:
        return Law.tail(self, &frame.block)

    cdef int find_log_atoms(self, Frame* frame) except -1 nogil:
        return Law.tail(self, &frame.block)

    cdef int find_mass(self, Frame* frame) except -1 nogil:
        return Law.tail(self, &frame.block)

    cdef int find_nearest(self, Frame* frame, bint upward) except -1 nogil:
        return Law.tail(self, &frame.block)

    cdef int find_ends(self, Frame* frame) except -1 nogil:
        fill_ends(&frame.block, frame.extra, -INFINITY, INFINITY)
        memcpy(row(frame, 0), frame.block.out, frame.stride * sizeof(double))
        memcpy(row(frame, 1), frame.extra, frame.stride * sizeof(double))
        ask_at(self, ABOVE, &frame.block, row(frame, 0), frame.block.out)
        return ask_at(self, BELOW, &frame.block, row(frame, 1), frame.extra)

    cdef int bracket(self, Frame* frame, double* low, double* high, double* guess) except -1 nogil:
        """Enclose the quantiles, for a search. `guess` holds NaN, and may be left so."""
        cdef Block ends = at(&frame.block, low, low)
        return self.ends(&ends, high)

    cdef int prepare(self, Frame* frame) except -1 nogil:
        return 0

    cdef Tolerance noise(self) except *:
        """Return the error of its quantiles, which a table need not beat. It has no arrays."""
        cdef Tolerance total, own
        cdef Composed part
        total.rtol, total.atol, total.tail_rtol = 2.0 ** -49, INFINITY, 4 * SOLVER_SLACK
        total.tail_atol[0] = total.tail_atol[1] = 0
        for part in self.parts:
            own = part.noise()
            total.rtol, total.tail_rtol = (
                max(total.rtol, own.rtol), max(total.tail_rtol, own.tail_rtol)
            )
            total.atol = min(total.atol, own.atol) if part.has_density else total.atol
            for side in range(2):
                total.tail_atol[side] = max(total.tail_atol[side], own.tail_atol[side])
        total.atol = total.atol if total.atol < INFINITY else 0
        return total

    # Planning. The engines stay with the law, so new laws do not crowd the cache of the families.

    cdef Engine ladder(self, const Block* block, Py_ssize_t size, double* key) noexcept:
        if self.shape or not self.parts:
            return DIRECT
        cdef bint is_smooth = self.has_density and not self.is_stepped
        if self.is_direct and self.is_stepped:
            return DIRECT
        if not self.is_direct or self.cost > CHEAP:
            return TABLE
        if size <= PADDING:
            return DIRECT if self.depth <= SHALLOW else TABLE
        return TABLE if is_smooth else DIRECT

    cdef Kernel build(self, Engine engine, const Block* block):
        if engine == STEPS:
            return steps_for(self, self.drawn, LISTED_ATOMS[rung_of(block.n)])
        cdef Table table = lazy_bounded_table(
            self.solver, self.has_density, self.low, self.high, self.noise(), self.calls_python
        )
        if self.has_density and not (self.is_direct or self.is_stepped):
            table.nodes = cell_nodes(self)
        return Snapped(table, self.solver) if self.is_stepped else table

    cdef Kernel engine_for(self, Engine engine, const Block* block, const double* key):
        # A dict publishes once, though several threads may build at a time.
        name = rung_of(block.n) if engine == STEPS else None
        return self.engines.get(name) or self.engines.setdefault(name, self.build(engine, block))

    cdef tuple plan_parts(self, const Block* block, Py_ssize_t size):
        cdef Composed part
        if len(self.parts) > 1:  # each of many may serve too few values to pay for an engine
            size = min(size // len(self.parts), <Py_ssize_t>MOST_SHARED_SIZE)
        return tuple([part.plan_reals(block, size) for part in self.parts])

    cdef Kernel plan_reals(self, const Block* block, Py_ssize_t size):
        cdef Engine engine = self.ladder(block, size, NULL)
        if engine != DIRECT:
            return self.engine_for(engine, block, NULL).plan(block, size)
        return planned(self, self.plan_parts(block, size)) if size > PADDING else self.solver

    cdef Kernel plan(self, const Block* block, Py_ssize_t size):
        cdef Kernel steps
        cdef Block whole
        cdef bint is_listed = size >= STEPS_SIZES[not self.integer] and not self.has_density
        if is_listed and self.parts and not self.shape:
            whole.n = size
            steps = self.engine_for(STEPS, &whole, NULL)
            if isinstance(steps, Steps):
                return steps.plan(block, size)
        cdef Kernel reals = self.plan_reals(block, size)
        return self.drawn if reals is self.solver else AsIntegers(reals) if self.integer else reals

    def quantiles(self, tails):
        """Return the quantiles at a vector of signed tails, with no table. It has no arrays."""
        return on_vector(self, QUANTILE, np.copysign(np.fmax(np.abs(tails), 5e-324), tails))

    def tails(self, x):
        return on_vector(self, TAIL, x)

    def log_masses(self, x):
        return on_vector(self, LOG_ATOMS, x)

    @property
    def tail_noise(self):
        """The absolute error of the lower and of the upper tail."""
        return tuple(self.noise().tail_atol)

    @property
    def unfit_mass(self):
        """The probability of the cells of its table that have failed so far."""
        return self.engines[None].unfit_mass()


cdef inline int rung_of(Py_ssize_t size) noexcept:
    return <int>(size >= STEPS_SIZES[1]) + <int>(size >= STEPS_SIZES[2])


cdef const double* read_value(cnp.ndarray array, const Block* block, double* buffer) noexcept nogil:
    cdef Operand operand
    attach(&operand, array, False, <const Shape*>block.place.shape)
    return read_at(&operand, &block.place, block.n, buffer)


cdef bint widen_hull(
    double* lows, double* highs, Py_ssize_t n, double* low, double* high
) noexcept nogil:
    """Return whether any of these supports is one point."""
    cdef vd least = splat(low[0]), most = splat(high[0])
    cdef vmask point = less(least, least)
    cdef Py_ssize_t i
    pad(lows, n)
    pad(highs, n)
    for i from 0 <= i < n by WIDTH:
        least, most = minimum(load(lows + i), least), maximum(load(highs + i), most)
        point = point | equal(load(lows + i), load(highs + i))
    for i in range(WIDTH):
        low[0], high[0] = min(low[0], lane(least, i)), max(high[0], lane(most, i))
    return any_of(point)


cdef inline int answer(Composed law, Ask ask, Frame* frame) except -1 nogil:
    if ask == QUANTILE:
        law.find_quantiles(frame)
    elif ask == SOLUTION:
        solve(law, frame)
    elif ask == TAIL:
        law.find_tail(frame)
    elif (ask == LOG_PDF and not law.has_density) or (ask == LOG_ATOMS and not law.has_atoms):
        fill_row(frame.block.out, -INFINITY, frame.block.n)
    elif ask == LOG_PDF:
        law.find_log_density(frame)
    elif ask == LOG_ATOMS:
        law.find_log_atoms(frame)
    elif ask == MASS:
        law.find_mass(frame)
    elif ask == ENDS:
        law.find_ends(frame)
        pad(frame.extra, frame.block.n)
    elif ask == PREPARATION:
        return law.prepare(frame)
    else:
        law.find_nearest(frame, ask == ABOVE)
    pad(frame.block.out, frame.block.n)
    return 0


cdef on_vector(Composed law, Ask ask, given):
    cdef const double[::1] x = np.ascontiguousarray(given, np.float64)
    cdef double[::1] result = np.empty(x.shape[0])
    cdef double[2][BLOCK] buffers
    cdef Block block
    cdef Py_ssize_t start
    memset(&block, 0, sizeof(block))
    block.x, block.out = buffers[0], buffers[1]
    for start from 0 <= start < x.shape[0] by BLOCK:
        PyErr_CheckSignals()
        block.n = min(x.shape[0] - start, <Py_ssize_t>BLOCK)
        memcpy(buffers[0], &x[start], block.n * sizeof(double))
        pad(buffers[0], block.n)
        law.ask(ask, &block, buffers[0], NULL)
        memcpy(&result[start], buffers[1], block.n * sizeof(double))
    return result.base


cdef int ask_missed(
    Composed law, Ask ask, const Block* block, const double* marks, PyObject** sources
) except -1 nogil:
    """Replace the results in the lanes that are marked NaN."""
    cdef Subset* few = new_subset()
    try:
        if gather_missed(block, marks, few):
            law.ask(ask, &few.block, NULL, sources)
            scatter(few, block)
    finally:
        free(few)
    return 0


cdef int solve(Composed law, Frame* frame) except -1 nogil:
    """Find the quantiles by inverting the law's own tail."""
    cdef Searches s
    cdef Block points = frame.block
    cdef Py_ssize_t i, n = points.n
    cdef vd t, level
    open_searches(&s, n, frame.block.out)
    try:
        s.on_integers, s.has_jumps, s.is_costly = law.integer, law.has_atoms, law.calls_python
        s.has_jumps &= not law.integer
        s.aim = STEP_SLACK if law.has_atoms or law.has_gaps else 0
        memcpy(row_of(&s, TARGET), points.x, n * sizeof(double))
        fill_row(row_of(&s, SLACK), SOLVER_SLACK if law.has_density else 0, n)
        fill_row(row_of(&s, GUESS), NAN, n)
        law.bracket(frame, row_of(&s, LOW), row_of(&s, HIGH), row_of(&s, GUESS))
        begin_searches(&s)
        points.x, points.out = row_of(&s, TRIAL), row_of(&s, RESIDUAL)
        while s.n:
            follow_searches(&s, frame, &points)
            if s.rounds >= SNAP_ROUND and s.has_jumps and not law.has_density:
                snap_to_atoms(law, &s, &points)
            propose(&s)
            law.tail(&points)
            for i from 0 <= i < s.n by WIDTH:  # the log of the odds, over those of the target
                t, level = load(row_of(&s, TARGET) + i), load(points.out + i)
                store(points.out + i, s.aim + vlog(
                    lower_probability(level) * upper_probability(t)
                    / (upper_probability(level) * lower_probability(t))
                ))
            record(&s)
    finally:
        close_searches(&s)
    return 0


cdef void follow_searches(const Searches* s, const Frame* frame, Block* points) noexcept nogil:
    """Give a block the lanes of the searches that are left. It takes the frame's last row."""
    cdef int64_t* positions = <int64_t*>row(frame, FRAME_ROWS - 1)
    cdef const int64_t* lanes = <const int64_t*>row_of(s, LANE)
    cdef Py_ssize_t i
    if s.n < points.n and points.place.shape:
        for i in range(s.n):
            positions[i] = position_of(&frame.block.place, lanes[i])
        points.place.positions = positions
    points.n = s.n


cdef int snap_to_atoms(Composed law, Searches* s, const Block* points) except -1 nogil:
    """Narrow the brackets over the gaps at their ends, where the CDF does not change."""
    cdef double* low = row_of(s, LOW)
    cdef double* high = row_of(s, HIGH)
    cdef double* x = row_of(s, TRIAL)
    cdef Py_ssize_t i
    ask_at(law, BELOW, points, high, points.out)
    for i from 0 <= i < s.n by WIDTH:
        store(x + i, following(load(low + i)))
        store(high + i, minimum(load(high + i), maximum(load(points.out + i), load(x + i))))
    pad(x, s.n)
    ask_at(law, ABOVE, points, x, points.out)
    for i from 0 <= i < s.n by WIDTH:
        store(
            low + i, maximum(previous(minimum(load(points.out + i), load(high + i))), load(low + i))
        )
    return 0


@cython.final
@cython.no_gc
cdef class Planned(Kernel):
    """A law's quantiles as doubles, with an engine for each of its parts."""

    cdef Composed law
    cdef tuple sources

    cdef int map(self, const Block* block) except -1 nogil:
        return self.law.ask(QUANTILE, block, NULL, items_of(self.sources))


cdef Kernel planned(Composed law, tuple sources):
    cdef Planned kernel = Planned.__new__(Planned)
    kernel.law, kernel.sources, kernel.cost = law, sources, law.cost
    return kernel


@cython.final
cdef class Borrowed(Kernel):
    """The solver behind a law's own engines. A reference back would leave the table to the
    garbage collector, so whoever runs an engine keeps its law alive."""

    cdef PyObject* law

    cdef int map(self, const Block* block) except -1 nogil:
        return (<Composed>self.law).ask(QUANTILE, block, NULL, NULL)


@cython.final
cdef class Snapped(Kernel):
    """Quantiles from a table, moved onto the fine steps that it has smoothed over."""

    cdef Kernel table
    cdef Borrowed owner

    def __init__(self, Kernel table, Borrowed owner):
        self.table, self.owner, self.cost = table, owner, 1000

    cdef int map(self, const Block* block) except -1 nogil:
        cdef double[BLOCK] smooth
        map_at(<PyObject*>self.table, block, block.x, smooth)
        pad(smooth, block.n)
        return ask_at(<Composed>self.owner.law, ABOVE, block, smooth, block.out)


@cython.final
@cython.no_gc
cdef class AsIntegers(Kernel):
    cdef Kernel reals

    def __init__(self, Kernel reals):
        self.reals, self.cost, self.integer = reals, reals.cost, True

    cdef int map(self, const Block* block) except -1 nogil:
        cdef double* out = block.out
        cdef Py_ssize_t i
        self.reals.map(block)
        pad(out, block.n)
        for i from 0 <= i < block.n by WIDTH:
            if not all_of(less(absolute(load(out + i)), splat(2.0 ** 63))):
                refuse_overflow(out + i)
            store_bits(out + i, to_integer(load(out + i)))
        return 0


cdef int refuse_overflow(const double* x) except -1 with gil:
    cdef int i = 0
    while fabs(x[i]) < 2.0 ** 63:
        i += 1
    raise OverflowError(f"a draw of {x[i]} does not fit int64")
