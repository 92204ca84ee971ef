"""The table engine: a quantile function as piecewise polynomials, found with no search.

The exponent and the top four mantissa bits of the tail probability pick a cell, and the other bits
are the argument of its polynomial. Cells so shrink geometrically toward both ends. Each is fitted
to an exact solver and checked against it. One that fails is split into sixteen, and one that is
too light to split leaves its values to the solver.

A cell depends on nothing but the solver, so it can be fitted on first use, by any thread and
without a lock: a race only writes the same numbers twice. A row holds NaN until it is fitted,
which is how the fast loop notices that it needs the slow one.

A very large call reads *cubics*: cells of 9 or 10 mantissa bits and degree 3, which take half the
loads. They are cut from the cells above with no solver, and leave to those whatever they miss.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, NAN, fabs, isfinite, isnan
from libc.stdint cimport int64_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from ..bits.stream cimport Overlapping, Stream
from ..bits.xoshiro cimport work_and_fill
from ..special.elementary cimport absolute, flip_sign
from ..vector.intrinsics cimport (
    ACQUIRE, RELEASE, as_double, as_int64, atomic_load, atomic_store, compare_and_swap,
)
from ..vector.kernel cimport BLOCK, MAX_PARAMETERS, PADDING, Block, Kernel, pad
from ..vector.memory cimport OutOfLine, allocate_aligned, free_aligned, keep_spare, take_spare
from ..vector.simd cimport (
    WIDTH, any_of, at_most, below, from_bits, is_nan, lane, load, load_bits, load_columns, maximum,
    minimum, mul_add, splat, splat_bits, store, store_bits, to_bits, vd, vmask, vu, where,
)
from .cells cimport argument, evaluate, evaluate_cubic, evaluate_row, nearest_cubic
from .lanes cimport find_missed, solve_missed

import numpy as np

from .callbacks import Callback

cdef enum:
    PART_BITS = 4
    PARTS = 1 << PART_BITS
    MAX_DEPTH = 9  # deeper cells would have nodes between doubles
    CELLS = 2048  # both tails, interleaved, from 1/2 down to 2**-65
    MEDIAN_PREFIX = 0x3FE0  # the top 16 bits of 0.5
    SPARE_ROOTS = 8
    MOST_FAILED_PARTS = 4  # of a light cell that is split: more are noise, not a kink or an edge

# A lighter cell is split only if few of its parts fail. Where fine cells pass nearly everywhere,
# failures are local, and lighter ones are split freely too.
cdef double LIGHT_CELL = 2.0 ** -9, LIGHT_IF_SMOOTH = 2.0 ** -16
cdef double DESCENT_MASS = 0.01  # a descent in the fast loop costs as much as repairing this share

# The tolerances of a family's table. Draws are promised to 1e-12, plus a 2**-49 shift of the tail.
cdef double FIT_RTOL = 2e-13  # leaves room for the solver's error, and for that between the checks
cdef double LOG_RTOL = 6e-16  # a few roundings of a logarithm, which may be in the hundreds
cdef double SUBNORMAL_ATOL = 2e-323  # four steps between subnormals
cdef double TAIL_RTOL = 2.0 ** -50  # half of the promised shift
cdef double LEAST_SPLIT_MASS = 2.0 ** -14  # a lighter cell is hit too seldom to repay sixteen fits

cdef enum:
    CUBIC_TERMS = 4
    DRAWS_PER_SIDE = 500_000  # that pay for cutting one tail's widest cubics, into new pages
    CUBIC_BINADES = 12  # so one block in sixteen has a tail beyond them
    LEAST_CUBIC_BITS = 9  # with fewer, not even a logarithm fits

cdef double CUBIC_SHARE = 0.5  # of the tolerance, by which a cubic may stray from its cell
cdef double MOST_MISSED_MASS = 2.0 ** -8  # one lane a block: mending more would undo the gain
cdef double[PADDING] LANE_NUMBERS = [0, 1, 2, 3, 4, 5, 6, 7]

# A cell's state is one of these, or the address of its Split.
cdef enum:
    EMPTY
    FITTED
    UNFIT

cdef struct Split:
    double rows[PARTS][TERMS]
    size_t states[PARTS]

cdef struct Root:
    double rows[CELLS][TERMS]
    size_t states[CELLS]
    unsigned char touched[CELLS >> 4]  # whether each run of PARTS cells has been used

# Rows run from the median's outward, with the tails interleaved, as in a Root. The first and the
# last, which stands for all deeper tails, hold NaN. So does one that does not fit.
cdef struct Cubics:
    int bits  # of the mantissa, which pick a row
    int sides  # 1 if the lower tail serves both
    double* rows

cdef struct Reading:
    Cubics cubics
    const double* t
    volatile uint32_t* offsets  # of the rows. Volatile, or else they are picked out of a vector
    double* out
    vd loc, scale
    vd total  # NaN if any value is

cdef struct Cell:
    double* row
    size_t* state
    int depth
    double start  # the signed tail nearest to zero

# Chebyshev extrema on [0, 1], rounded so that every node is a double. They include both ends, so
# neighbouring cells meet. The points between them, at which a fit is checked, follow. The last
# five lie off the binary grid, where a staircase of 2**k equal steps would pass for a line.
cdef double[TERMS + MAX_CHECKS] NODES
NODES[:] = [
    k / 512
    for k in (0, 25, 96, 199, 313, 416, 487, 512, 144, 368, 256.13, 56.71, 456.43, 8.29, 504.19)
]

# Cleaned roots, so that a stream of new parameters does not fill 128 KB for each.
cdef size_t[SPARE_ROOTS] spare_roots


cdef inline void descend(
    uint64_t* rows, const uint64_t* bits, uint64_t* shifted, Py_ssize_t n
) noexcept nogil:
    """Where a row is that of a split cell, move on to the row and the argument of its part."""
    cdef vd[4] c
    cdef vu own, link
    cdef vmask split
    cdef Py_ssize_t i
    for i from 0 <= i < n by WIDTH:
        load_columns(rows + i, 0, c)
        own, link = load_bits(bits + i), to_bits(c[0]) & 0x0007FFFFFFFFFFFFULL
        split = is_nan(c[0]) & below(splat_bits(0), link)
        link = link + ((own >> 44 & (PARTS - 1)) << 6)
        store(<double*>rows + i, where(split, from_bits(link), load(<double*>rows + i)))
        store(<double*>shifted + i, where(split, from_bits(own << 4), from_bits(own)))


cdef inline void blank(double* rows, size_t count) noexcept nogil:
    cdef size_t i
    for i in range(count * TERMS):
        rows[i] = NAN


cdef void* allocate(size_t size) except NULL nogil:
    cdef void* memory = allocate_aligned(size)
    if not memory:
        with gil:
            raise MemoryError
    return memset(memory, 0, size)


cdef Root* new_root() except NULL:
    cdef Root* root = <Root*>take_spare(spare_roots, SPARE_ROOTS)
    if root:
        return root
    root = <Root*>allocate(sizeof(Root))
    blank(&root.rows[0][0], CELLS)
    root.states[CELLS - 2] = root.states[CELLS - 1] = UNFIT  # these stand for all deeper tails
    return root


cdef void free_splits(size_t state) noexcept nogil:
    cdef int part
    if state > UNFIT:
        for part in range(PARTS):
            free_splits((<Split*>state).states[part])
        free_aligned(<void*>state)


cdef void release(Root* root) noexcept:
    cdef int group, index
    for group in range(CELLS // PARTS):
        if root.touched[group]:
            root.touched[group] = False
            for index in range(group * PARTS, min((group + 1) * PARTS, CELLS - 2)):
                if root.states[index] != EMPTY:
                    free_splits(root.states[index])
                    root.states[index] = EMPTY
                    blank(root.rows[index], 1)
    if not keep_spare(spare_roots, SPARE_ROOTS, root):
        free_aligned(root)


cdef inline size_t locate(Root* root, double t, Cell* cell) noexcept nogil:
    """Find the deepest cell that holds t, and return its state."""
    cdef uint64_t bits = as_int64(t), prefix = bits >> 48 & 0x7FFF
    cdef size_t index = 2 * min(MEDIAN_PREFIX - prefix, <uint64_t>(CELLS // 2 - 1)) + (bits >> 63)
    cdef int shift = 48
    cell.row, cell.state, cell.depth = root.rows[index], root.states + index, 0
    cdef size_t state = atomic_load(cell.state, ACQUIRE)
    if state == EMPTY:
        root.touched[index // PARTS] = True
    while state > UNFIT:
        shift -= 4
        index = bits >> shift & (PARTS - 1)
        cell.row, cell.state = (<Split*>state).rows[index], (<Split*>state).states + index
        cell.depth += 1
        state = atomic_load(cell.state, ACQUIRE)
    cell.start = as_double(bits >> shift << shift)
    return state


cdef inline double signed_width(const Cell* cell) noexcept nogil:
    if fabs(cell.start) == 0.5:  # the median has a cell to itself
        return 0
    return as_double(as_int64(cell.start) + (1LL << (48 - 4 * cell.depth))) - cell.start


cdef void place_nodes(const Cell* cell, double* t, int count) noexcept nogil:
    cdef double width = signed_width(cell)
    cdef int k
    for k in range(count):
        t[k] = cell.start + width * NODES[k]


# INVERSE_GAPS[order][k] is 1 / (s[k] - s[k - order]), for the polynomial's argument s at the nodes.
cdef double[TERMS + MAX_CHECKS] ARGUMENTS
cdef double[TERMS][TERMS] INVERSE_GAPS
ARGUMENTS[:] = [(node - 0.5) / 16 for node in NODES]
for order in range(1, TERMS):
    for node in range(order, TERMS):
        INVERSE_GAPS[order][node] = 1 / (ARGUMENTS[node] - ARGUMENTS[node - order])


cdef double node_argument(int k) noexcept nogil:
    """Return the argument of node k, or from TERMS on that of a point to check a fit at."""
    return ARGUMENTS[k]


cdef void interpolate(const double* y, double* coefficients) noexcept nogil:
    # Divided differences, then Newton's form multiplied out (Bjorck and Pereyra, 1970).
    # Inner loops of one length are unrolled, which keeps c in registers.
    cdef double[TERMS] c
    cdef int order, k
    for k in range(TERMS):
        c[k] = y[k] - y[3] if y[k] != y[3] else 0  # an atom, even at infinity, stays exact
    for order in range(1, TERMS):
        for k in range(TERMS - 1, 0, -1):
            if k >= order:
                c[k] = (c[k] - c[k - 1]) * INVERSE_GAPS[order][k]
    for order in range(TERMS - 2, -1, -1):
        for k in range(TERMS - 1):
            if k >= order:
                c[k] -= ARGUMENTS[order] * c[k + 1]
    c[0] += y[3]
    for k in range(TERMS):
        coefficients[k] = c[k]


cdef inline double allowed_shift(const Tolerance* tolerance, const Cell* cell) noexcept nogil:
    """Return the tolerance of the tail, in units of the argument of the cell's polynomial."""
    cdef double shift = tolerance.tail_rtol * fabs(cell.start) + tolerance.tail_atol[cell.start < 0]
    return shift / (PARTS * fabs(signed_width(cell)))


cdef bint passes(Table table, const Cell* cell, const double* y, const double* c) noexcept nogil:
    # The least slope between nodes, so that a jump does not excuse the error that it causes.
    cdef double slope = INFINITY, value, allowed
    cdef int k, power
    for k in range(1, TERMS):
        if not isfinite(c[k]):
            return False
        slope = min(slope, fabs(y[k] - y[k - 1]) * INVERSE_GAPS[1][k])
    cdef double slack = table.tolerance.atol
    if 0 < slope < INFINITY:
        slack += slope * allowed_shift(&table.tolerance, cell)
    cdef bint crosses_zero = y[0] < 0 < y[TERMS - 1] or y[TERMS - 1] < 0 < y[0]
    for k in range(TERMS, TERMS + table.checks):
        value = 0
        for power in range(TERMS - 1, -1, -1):
            value = value * ARGUMENTS[k] + c[power]
        allowed = slack if crosses_zero else slack + table.tolerance.rtol * fabs(value)
        if not (value == y[k] or fabs(value - y[k]) <= allowed):
            return False
    return True


cdef bint fits(Table table, const Cell* cell, const double* y, double* c) noexcept nogil:
    interpolate(y, c)
    return y[0] == y[TERMS - 1] if table.flats_only else passes(table, cell, y, c)


cdef int count_failures(Table table, const Cell* cells) except -1 nogil:
    """Try to fit PARTS cells, and keep none of them."""
    cdef double[BLOCK] nodes, values
    cdef double[TERMS] c
    cdef int per_cell = TERMS + table.checks, failures = 0, k
    for k in range(PARTS):
        place_nodes(cells + k, nodes + k * per_cell, per_cell)
    solve(table, nodes, values, PARTS * per_cell)
    for k in range(PARTS):
        failures += not fits(table, cells + k, values + k * per_cell, c)
    return failures


cdef int worth_splitting(Table table, const Cell* cell) except -1 nogil:
    """Bound the memory that noise or countless steps would take. Only the solver has a say."""
    cdef Cell[PARTS] cells
    cdef double width = fabs(signed_width(cell))
    cdef int k
    if not table.splits_deep or width >= LIGHT_CELL:
        return True
    if not table.free_splits:  # a race writes the same number twice
        for k in range(PARTS):  # cells of 2**-18 to 2**-21, all over both tails
            cells[k] = Cell(NULL, NULL, 3, (k // 2 * 4 + 3) / 64.0 * (-1 if k & 1 else 1))
        table.free_splits = LIGHT_CELL if count_failures(table, cells) > 1 else LIGHT_IF_SMOOTH
    if width >= table.free_splits:
        return True
    for k in range(PARTS):
        cells[k] = Cell(NULL, NULL, cell.depth + 1, cell.start + signed_width(cell) * k / PARTS)
    return count_failures(table, cells) <= MOST_FAILED_PARTS


cdef int settle(Table table, const Cell* cell, const double* y) except -1 nogil:
    """Fit, split or give up a cell, given the solver's values at its nodes."""
    cdef double[TERMS] c
    cdef Split* split
    if fits(table, cell, y, c):
        memcpy(cell.row, c, sizeof(c))
        atomic_store(cell.state, FITTED, RELEASE)
    elif (
        fabs(signed_width(cell)) < table.least_split_mass
        or cell.depth == MAX_DEPTH
        or (isnan(y[0]) and isnan(y[TERMS - 1]))  # a NaN parameter would split every cell
        or not worth_splitting(table, cell)
    ):
        atomic_store(cell.state, UNFIT, RELEASE)
    else:
        split = <Split*>allocate(sizeof(Split))
        blank(&split.rows[0][0], PARTS)
        if not compare_and_swap(cell.state, EMPTY, <size_t>split):
            free_aligned(split)
        else:  # still NaN, but its payload tells `descend` where the parts are
            cell.row[0] = as_double(as_int64(NAN) | <size_t>split)
            if cell.depth < MOST_DESCENTS and table.splits_deep:  # a race here costs only speed
                table.split_mass[cell.depth] += fabs(signed_width(cell))
                if table.split_mass[cell.depth] > DESCENT_MASS:
                    table.descents = max(table.descents, cell.depth + 1)
    return 0


cdef int solve(Table table, double* t, double* out, Py_ssize_t n) except -1 nogil:
    cdef Block block = table.arguments
    pad(t, n)
    block.x, block.out, block.n = t, out, n
    return table.solver.map(&block) if table.nodes is None else table.nodes.map(&block)


cdef int fit_cells_for(Table table, const double* t, Py_ssize_t n) except -1 nogil:
    """Settle every cell that these signed tails reach, a block of nodes at a time."""
    cdef double[BLOCK] nodes, values
    cdef Cell[BLOCK >> 3] batch
    cdef int per_cell = TERMS + table.checks, count, k
    cdef Py_ssize_t first = 0, i
    while first < n:
        count = 0
        for i in range(first, n):
            if locate(table.root, t[i], batch + count) != EMPTY:
                first += first == i
                continue
            k = 0
            while batch[k].state != batch[count].state:
                k += 1
            if k == count:
                place_nodes(batch + count, nodes + count * per_cell, per_cell)
                count += 1
                if (count + 1) * per_cell > BLOCK:
                    break
        if count:
            solve(table, nodes, values, count * per_cell)
        for k in range(count):
            settle(table, batch + k, values + k * per_cell)
    return 0


cdef int fit_neighbours(Table table, double t, const Cell* cell) except -1 nogil:
    """Settle the cells that share a binade or a split with this one, in one call of the solver."""
    cdef double[PARTS] tails
    cdef int shift = 48 - 4 * cell.depth, k
    cdef int64_t first = as_int64(t) & ~(<int64_t>(PARTS - 1) << shift)
    for k in range(PARTS):
        tails[k] = t if fabs(t) == 0.5 else as_double(first | <int64_t>k << shift)
    return fit_cells_for(table, tails, PARTS)


cdef OutOfLine read_cells(
    Table table, const double* t, double* out, Py_ssize_t n, bint* any_missed
) noexcept nogil:
    """The fast loop. It leaves NaN where a cell is new, unfit, or split too deep."""
    cdef uint64_t[BLOCK] rows, shifted
    cdef const uint64_t* arguments = <const uint64_t*>t
    cdef vd least = splat(as_double(<uint64_t>(MEDIAN_PREFIX - CELLS // 2 + 1) << 48))
    cdef uint64_t origin = <size_t>table.root.rows + (<uint64_t>MEDIAN_PREFIX << 7)
    cdef vd value
    cdef vu prefix
    cdef vmask missed = is_nan(least)
    cdef Py_ssize_t i, _
    for i from 0 <= i < n by WIDTH:
        value = load(t + i)
        prefix = to_bits(maximum(absolute(value), least)) >> 48
        store_bits(rows + i, origin - (prefix << 7) + (to_bits(value) >> 63 << 6))
    for _ in range(table.descents):
        descend(rows, arguments, shifted, n)
        arguments = shifted
    for i from 0 <= i < n by WIDTH:
        value = evaluate(rows + i, argument(load_bits(arguments + i), PART_BITS))
        missed = missed | is_nan(value)
        store(out + i, value)
    any_missed[0] = any_of(missed)


cdef OutOfLine read_missed(
    Root* root, const Block* block, uint16_t* missed, Py_ssize_t* misses
) noexcept nogil:
    """Fill those of the missed lanes whose cells are fitted, and take them off the count."""
    cdef double[BLOCK] values
    cdef uint64_t[BLOCK] rows, shifted
    cdef Py_ssize_t i, fitted = 0
    cdef Cell cell
    for i in range(misses[0]):
        if locate(root, block.x[missed[i]], &cell) == FITTED:
            rows[fitted] = <size_t>cell.row
            shifted[fitted] = <uint64_t>as_int64(block.x[missed[i]]) << 4 * cell.depth
            missed[fitted] = missed[i]
            fitted += 1
    pad(<double*>rows, fitted)
    pad(<double*>shifted, fitted)
    for i from 0 <= i < fitted by WIDTH:
        store(values + i, evaluate(rows + i, argument(load_bits(shifted + i), PART_BITS)))
    for i in range(fitted):
        block.out[missed[i]] = values[i]
    pad(block.out, block.n)
    misses[0] -= fitted


cdef int repair(Table table, const Block* block) except -1 nogil:
    """Replace each NaN that the fast loop left, from a new or split cell or from the solver."""
    cdef double[BLOCK] tails
    cdef uint16_t[BLOCK] missed
    cdef Py_ssize_t i, misses = find_missed(block.out, block.n, missed)
    cdef Cell cell
    for i in range(misses):
        tails[i] = block.x[missed[i]]
    for i in range(0 if table.frozen else misses):
        while locate(table.root, tails[i], &cell) == EMPTY:
            if table.fits_in_bulk:
                fit_neighbours(table, tails[i], &cell)
            else:
                fit_cells_for(table, tails + i, misses - i)
    read_missed(table.root, block, missed, &misses)
    return solve_missed(table.solver, block, block.out) if misses else 0


cdef class Table(Kernel):
    """A quantile kernel that stands in for a slower, exact one."""

    def __cinit__(self):
        self.root = new_root()
        self.low, self.high = -INFINITY, INFINITY

    def __dealloc__(self):
        cdef int width
        if self.root:
            release(self.root)
        for width in range(CUBIC_WIDTHS):
            if self.cubics[width] > UNFIT:
                free_aligned(<void*>self.cubics[width])

    def __init__(
        self, function, Kernel solver=None, *, rtol=1e-13, atol=0.0, tail_rtol=2.0 ** -50,
        tail_atol=(0.0, 0.0), least_split_mass=2.0 ** -40, least_tail=2.0 ** -55,
        max_cells=20_000,
    ):
        """Tabulate now a Python function that maps an array of signed tails to their quantiles.

        It, or any `solver`, later serves tails below `least_tail` and cells that did not pass.
        Heavier cells come first when `max_cells` runs out. See Tolerance for the rest.
        """
        Kernel.__init__(self)
        self.solver = solver or Callback(function)
        self.tolerance = Tolerance(rtol, atol, tail_rtol, tail_atol)
        self.checks = MAX_CHECKS
        self.least_split_mass = least_split_mass
        self.frozen = True
        prefixes = np.arange(MEDIAN_PREFIX, MEDIAN_PREFIX - CELLS // 2 + 1, -1, dtype=np.uint64)
        starts = (prefixes << 48).view(np.float64)
        starts = np.outer(starts[starts >= least_tail], [1, -1]).ravel()
        while starts.size and max_cells > 0:
            starts = starts[:max_cells]
            max_cells -= starts.size
            starts = fit_cells_at(self, function, starts)

    cdef int look_up(self, const double* t, double* out, Py_ssize_t n) except -1 nogil:
        """Map a padded block of signed tails to the tabulated values, in another buffer."""
        cdef bint any_missed
        cdef Cell cell
        if n == 1 and locate(self.root, t[0], &cell) == FITTED:  # one row needs no transposing
            store(out, evaluate_row(cell.row, argument(load_bits(t) << 4 * cell.depth, PART_BITS)))
            return 0
        read_cells(self, t, out, n, &any_missed)
        if not any_missed:
            return 0
        cdef Block block = self.arguments
        block.x, block.out, block.n = t, out, n
        return repair(self, &block)

    cdef int map(self, const Block* block) except -1 nogil:
        self.look_up(block.x, block.out, block.n)
        return self.finish(block) if self.finish else 0

    cdef Kernel plan(self, const Block* block, Py_ssize_t size):
        return with_cubics(self, self.finish, size) or self

    def cubic_bits(self):
        """Return how many bits of the mantissa pick a cubic, or 0 if it has none."""
        cdef size_t state
        for state in self.cubics:
            if state > UNFIT:
                return (<Cubics*>state).bits
        return 0

    def unfit_mass(self):
        """Return the probability of the cells that are left to the solver."""
        cdef double total = 0
        cdef int index
        for index in range(2, CELLS - 2):
            start = as_double(<uint64_t>(MEDIAN_PREFIX - index // 2) << 48)
            end = as_double(<uint64_t>(MEDIAN_PREFIX - index // 2 + 1) << 48)
            total += (end - start) * unfit_share(self.root.states[index], self.frozen)
        return total


cdef double unfit_share(size_t state, bint frozen) noexcept nogil:
    cdef double total = 0
    cdef int part
    if state <= UNFIT:
        return state == UNFIT or (state == EMPTY and frozen)
    for part in range(PARTS):
        total += unfit_share((<Split*>state).states[part], frozen)
    return total / PARTS


cdef fit_cells_at(Table table, function, const double[::1] starts):
    """Settle these cells with one call of the function; return their parts, heaviest first."""
    cdef Py_ssize_t count = starts.shape[0], per_cell = TERMS + table.checks, i
    cdef double[::1] nodes = np.empty(count * per_cell), widths = np.zeros(count)
    cdef Cell cell
    for i in range(count):
        locate(table.root, starts[i], &cell)
        place_nodes(&cell, &nodes[i * per_cell], per_cell)
    cdef const double[::1] values = np.ascontiguousarray(function(nodes.base), np.float64)
    for i in range(count):
        locate(table.root, starts[i], &cell)
        settle(table, &cell, &values[i * per_cell])
        if cell.state[0] > UNFIT:
            widths[i] = signed_width(&cell)
    table.descents += np.abs(widths).sum() > DESCENT_MASS
    split = np.argsort(-np.abs(widths), kind="stable")[: np.count_nonzero(widths)]
    offsets = np.outer(widths.base[split], np.arange(PARTS) / <double>PARTS)
    return (np.asarray(starts)[split, None] + offsets).ravel()


cdef Table lazy_table(Kernel solver, const double* parameters, Finish finish, bint logarithmic):
    """Return a table of `solver` at these scalar parameters, with cells fitted on first use.

    If `logarithmic`, the solver gives a logarithm, whose absolute error is what counts.
    """
    cdef Table table = Table.__new__(Table)
    table.solver = solver
    memcpy(table.arguments.scalar, parameters, MAX_PARAMETERS * sizeof(double))
    table.finish = finish
    table.cost = 1
    table.tolerance.rtol = LOG_RTOL if logarithmic else FIT_RTOL
    table.tolerance.atol = FIT_RTOL if logarithmic else SUBNORMAL_ATOL
    table.tolerance.tail_rtol = TAIL_RTOL
    table.checks = 2
    table.least_split_mass = LEAST_SPLIT_MASS
    return table


cdef inline uint32_t cubic_offset(double t, int bits, int sides) noexcept nogil:
    """Return where the row of t starts, in doubles. It takes 32 bits, so vectors hold more."""
    cdef uint32_t top = <uint64_t>as_int64(t) >> 32, median = MEDIAN_PREFIX << (bits - PART_BITS)
    cdef uint32_t last = (CUBIC_BINADES << bits) + 1
    cdef uint32_t index = min(<uint32_t>(median - ((top & 0x7FFFFFFFU) >> (20 - bits))), last)
    return CUBIC_TERMS * (index if sides == 1 else 2 * index + (top >> 31))


cdef inline vd allowed_error(
    const Tolerance* tolerance, const Cell* cell, vd size, vd slope
) noexcept nogil:
    return tolerance.rtol * size + tolerance.atol + allowed_shift(tolerance, cell) * absolute(slope)


cdef double cut_cell(Table table, Cubics* cubics, const Cell* cell, bint fitted) noexcept nogil:
    """Write the cubics that lie in a cell, and return the share of them that do not fit."""
    cdef int count = 1 << (cubics.bits - PART_BITS * (cell.depth + 1)), misses = 0, first, k, power
    cdef double radius = 0.5 / (PARTS * count), stretch = 1 << PART_BITS * cell.depth
    # A composed law's tolerance lets the tail shift more than is promised. Its cells fit far
    # better than they must, but cubics would not, so they are held to a family's tolerance too.
    cdef Tolerance promised = table.tolerance
    if not table.frozen:
        promised.rtol, promised.tail_rtol = FIT_RTOL, TAIL_RTOL
    cdef double* row = cubics.rows + cubic_offset(cell.start, cubics.bits, cubics.sides)
    cdef vd[TERMS] c
    cdef vd centre, error, reach, size, allowed
    cdef vmask good
    for first from 0 <= first < count by WIDTH:
        centre = (load(LANE_NUMBERS) + (first + 0.5)) * (2 * radius) - 0.5 / PARTS
        error = nearest_cubic(cell.row, centre, radius, c)
        reach = radius * (absolute(c[1]) + radius * (absolute(c[2]) + radius * absolute(c[3])))
        size = maximum(absolute(c[0]) - reach, splat(0))
        allowed = minimum(
            allowed_error(&table.tolerance, cell, size, c[1]),
            allowed_error(&promised, cell, size, c[1]),
        )
        good = at_most(error, CUBIC_SHARE * allowed)
        # A cubic that stays within the bounds needs no clamping.
        good = good & at_most(splat(table.low), c[0] - reach)
        good = good & at_most(c[0] + reach, splat(table.high))
        c[1], c[2], c[3] = c[1] * stretch, c[2] * stretch ** 2, c[3] * stretch ** 3
        good = good & at_most(absolute(c[1]) + absolute(c[2]) + absolute(c[3]), splat(DBL_MAX))
        c[0] = where(good, c[0], splat(NAN)) if fitted else splat(NAN)
        for k in range(min(count - first, <int>WIDTH)):
            for power in range(CUBIC_TERMS):
                row[power] = lane(c[power], k)
            misses += isnan(row[0]) != 0
            row -= CUBIC_TERMS * cubics.sides
    return misses / <double>count


cdef double cut_parts(
    Table table, Cubics* cubics, double start, double width, int depth
) except -1 nogil:
    """Cut the PARTS cells of a binade or of a split cell, and return the mass that is missed."""
    cdef double[PARTS] starts
    cdef double missed = 0, part_width = width / PARTS
    cdef Cell cell
    cdef bint fitted
    cdef int k
    for k in range(PARTS):
        starts[k] = start + k * part_width
    if not table.frozen:
        fit_cells_for(table, starts, PARTS)
    for k in range(PARTS):
        fitted = locate(table.root, starts[k], &cell) == FITTED and cell.depth == depth
        # The parts of a part are narrower than a cubic.
        if cell.depth and not depth and fabs(part_width) >= LEAST_SPLIT_MASS:
            missed += cut_parts(table, cubics, starts[k], part_width, 1)
        else:
            cell.depth = depth
            missed += fabs(part_width) * cut_cell(table, cubics, &cell, fitted)
    return missed


cdef bint cut_table(Table table, Cubics* cubics) except -1:
    """Write all the cubics, or return False as soon as too many have missed."""
    cdef double start = 0.5, missed = 0
    cdef int _
    for _ in range(CUBIC_BINADES):
        PyErr_CheckSignals()
        start /= 2
        with nogil:
            missed += cut_parts(table, cubics, start, start, 0)
            if cubics.sides == 2:
                missed += cut_parts(table, cubics, -start, -start, 0)
        if missed * 2 / cubics.sides > MOST_MISSED_MASS:
            return False
    return True


cdef Cubics* new_cubics(int bits, int sides) except NULL:
    cdef size_t last = cubic_offset(0, bits, sides), pair = CUBIC_TERMS * sides, k
    cdef Cubics* cubics = <Cubics*>allocate_aligned((TERMS + last + pair) * sizeof(double))
    if not cubics:
        raise MemoryError
    cubics[0] = Cubics(bits, sides, <double*>cubics + TERMS)  # on the next cache line
    for k in range(pair):
        cubics.rows[k] = cubics.rows[last + k] = NAN
    return cubics


cdef size_t cubics_of(Table table, int bits) except 0:
    """Settle the cubics of this width, and return their state. Only the cells have a say."""
    cdef size_t* state = table.cubics + (bits - LEAST_CUBIC_BITS)
    cdef Cubics* cubics
    if atomic_load(state, ACQUIRE) == EMPTY:
        cubics = new_cubics(bits, 1 if table.is_odd else 2)
        try:
            if not cut_table(table, cubics):
                atomic_store(state, UNFIT, RELEASE)
            elif compare_and_swap(state, EMPTY, <size_t>cubics):
                cubics = NULL
        finally:
            free_aligned(cubics)
    return atomic_load(state, ACQUIRE)


cdef inline void read_vector(void* state, Py_ssize_t i) noexcept nogil:
    cdef Reading* reading = <Reading*>state
    cdef uint64_t[PADDING] rows
    cdef int k
    for k in range(WIDTH):
        rows[k] = <size_t>(reading.cubics.rows + reading.offsets[i + k])
    cdef vd t = load(reading.t + i)
    cdef vd value = evaluate_cubic(rows, argument(to_bits(t), reading.cubics.bits))
    reading.total = reading.total + value
    if reading.cubics.sides == 1:
        value = mul_add(value, flip_sign(reading.scale, t), reading.loc)
    store(reading.out + i, value)


cdef inline bint read_sides(
    CubicReader reader, int sides, const Block* block, Stream* stream, double* tails
) noexcept nogil:
    cdef uint32_t[BLOCK] offsets
    cdef Reading reading
    cdef Py_ssize_t i
    reading.cubics, reading.t, reading.out = reader.cubics[0], block.x, block.out
    reading.loc, reading.scale = splat(reader.loc), splat(reader.scale)
    reading.cubics.sides, reading.offsets, reading.total = sides, offsets, splat(0)
    for i in range((block.n + PADDING - 1) & -PADDING):
        offsets[i] = cubic_offset(reading.t[i], reading.cubics.bits, sides)
    work_and_fill(read_vector, &reading, block.n, stream, tails)
    return any_of(is_nan(reading.total))


cdef OutOfLine read_cubics(
    CubicReader reader, const Block* block, Stream* stream, double* tails, bint* any_missed
) noexcept nogil:
    """The fast loop of a large call, compiled for each number of sides."""
    if reader.cubics.sides == 1:
        any_missed[0] = read_sides(reader, 1, block, stream, tails)
    else:
        any_missed[0] = read_sides(reader, 2, block, stream, tails)


cdef int look_up_missed(CubicReader reader, const Block* block) except -1 nogil:
    # Not `solve_missed`, which would run the table's last stage too.
    cdef double[BLOCK] tails, values
    cdef uint16_t[BLOCK] missed
    cdef Py_ssize_t i, misses = find_missed(block.out, block.n, missed)
    for i in range(misses):
        tails[i] = block.x[missed[i]]
    if misses:
        pad(tails, misses)
        reader.table.look_up(tails, values, misses)
    if reader.table.is_odd:
        for i from 0 <= i < misses by WIDTH:
            store(values + i, mul_add(load(values + i), splat(reader.scale), splat(reader.loc)))
    for i in range(misses):
        block.out[missed[i]] = values[i]
    pad(block.out, block.n)
    return 0


@cython.final
@cython.no_gc
cdef class CubicReader(Overlapping):
    cdef Table table
    cdef const Cubics* cubics
    cdef Finish finish
    cdef double loc, scale

    cdef int map_and_fill(self, const Block* block, Stream* stream, double* tails) except -1 nogil:
        cdef bint any_missed
        read_cubics(self, block, stream, tails, &any_missed)
        if any_missed:
            look_up_missed(self, block)
        return self.finish(block) if self.finish else 0


cdef Kernel with_cubics(
    Table table, Finish finish, Py_ssize_t size, double loc=0, double scale=1
):
    cdef Py_ssize_t least_size = DRAWS_PER_SIDE * (1 if table.is_odd else 2)
    cdef CubicReader reader
    cdef size_t state
    cdef int bits = LEAST_CUBIC_BITS
    while size >= least_size and bits < LEAST_CUBIC_BITS + CUBIC_WIDTHS and not table.flats_only:
        state = cubics_of(table, bits)
        if state != UNFIT:
            reader = CubicReader.__new__(CubicReader)
            reader.table, reader.cubics = table, <Cubics*>state
            reader.finish, reader.cost, reader.loc, reader.scale = finish, table.cost, loc, scale
            return reader
        bits += 1
        if not table.frozen:  # beside the set-up of a frozen table, twice the rows cost little
            least_size *= 2
    return None
