"""The cells of a table: a quantile function as piecewise polynomials, found with no search.

The exponent and the top four mantissa bits of the tail probability pick a cell, and the other bits
are the argument of its polynomial. Cells so shrink geometrically toward both ends. Each is fitted
to an exact solver and checked against it. One that fails is split into sixteen, and one that is
too light to split leaves its values to the solver.

A cell depends on nothing but the solver, so it can be fitted on first use, by any thread and
without a lock: a race only writes the same numbers twice. A row holds NaN until it is fitted,
which is how the fast loop notices that it needs the slow one.
"""

from libc.math cimport INFINITY, NAN, fabs, isfinite, isnan
from libc.stdint cimport int64_t, uint16_t, uint64_t
from libc.string cimport memcpy, memset

from ..special.elementary cimport absolute
from ..vector.intrinsics cimport (
    ACQUIRE, RELEASE, as_double, as_int64, atomic_load, atomic_store, compare_and_swap,
)
from ..vector.kernel cimport BLOCK, Block, Kernel, pad
from ..vector.memory cimport OutOfLine, allocate_aligned, free_aligned, keep_spare, take_spare
from ..vector.simd cimport (
    WIDTH, any_of, below, from_bits, is_nan, load, load_bits, load_columns, maximum, splat,
    splat_bits, store, store_bits, to_bits, vd, vmask, vu, where,
)
from .cells cimport argument, evaluate, evaluate_row
from .lanes cimport find_missed, solve_missed

import numpy as np

cdef enum:
    MAX_DEPTH = 9  # deeper cells would have nodes between doubles
    CELLS = 2048  # both tails, interleaved, from 1/2 down to 2**-65
    SPARE_ROOTS = 8
    MOST_FAILED_PARTS = 4  # of a light cell that is split: more are noise, not a kink or an edge

# A lighter cell is split only if few of its parts fail. Where fine cells pass nearly everywhere,
# failures are local, and lighter ones are split freely too.
cdef double LIGHT_CELL = 2.0 ** -9, LIGHT_IF_SMOOTH = 2.0 ** -16
cdef double DESCENT_MASS = 0.01  # a descent in the fast loop costs as much as repairing this share


cdef struct Split:
    double rows[PARTS][TERMS]
    size_t states[PARTS]

cdef struct Root:
    double rows[CELLS][TERMS]
    size_t states[CELLS]
    unsigned char touched[CELLS >> 4]  # whether each run of PARTS cells has been used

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


cdef void* allocate_zeros(size_t size) except NULL nogil:
    cdef void* memory = allocate_aligned(size)
    if not memory:
        with gil:
            raise MemoryError
    return memset(memory, 0, size)


cdef Root* new_root() except NULL:
    cdef Root* root = <Root*>take_spare(spare_roots, SPARE_ROOTS)
    if root:
        return root
    root = <Root*>allocate_zeros(sizeof(Root))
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


cdef size_t locate(Root* root, double t, Cell* cell) noexcept nogil:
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


cdef bint passes(CellTree tree, const Cell* cell, const double* y, const double* c) noexcept nogil:
    # The least slope between nodes, so that a jump does not excuse the error that it causes.
    cdef double slope = INFINITY, value, allowed
    cdef int k, power
    for k in range(1, TERMS):
        if not isfinite(c[k]):
            return False
        slope = min(slope, fabs(y[k] - y[k - 1]) * INVERSE_GAPS[1][k])
    cdef double slack = tree.tolerance.atol
    if 0 < slope < INFINITY:
        slack += slope * allowed_shift(&tree.tolerance, cell)
    cdef bint crosses_zero = y[0] < 0 < y[TERMS - 1] or y[TERMS - 1] < 0 < y[0]
    for k in range(TERMS, TERMS + tree.checks):
        value = 0
        for power in range(TERMS - 1, -1, -1):
            value = value * ARGUMENTS[k] + c[power]
        allowed = slack if crosses_zero else slack + tree.tolerance.rtol * fabs(value)
        if not (value == y[k] or fabs(value - y[k]) <= allowed):
            return False
    return True


cdef bint fits(CellTree tree, const Cell* cell, const double* y, double* c) noexcept nogil:
    interpolate(y, c)
    return y[0] == y[TERMS - 1] if tree.flats_only else passes(tree, cell, y, c)


cdef int count_failures(CellTree tree, const Cell* cells) except -1 nogil:
    """Try to fit PARTS cells, and keep none of them."""
    cdef double[BLOCK] nodes, values
    cdef double[TERMS] c
    cdef int per_cell = TERMS + tree.checks, failures = 0, k
    for k in range(PARTS):
        place_nodes(cells + k, nodes + k * per_cell, per_cell)
    solve(tree, nodes, values, PARTS * per_cell)
    for k in range(PARTS):
        failures += not fits(tree, cells + k, values + k * per_cell, c)
    return failures


cdef int worth_splitting(CellTree tree, const Cell* cell) except -1 nogil:
    """Bound the memory that noise or countless steps would take. Only the solver has a say."""
    cdef Cell[PARTS] cells
    cdef double width = fabs(signed_width(cell))
    cdef int k
    if not tree.splits_deep or width >= LIGHT_CELL:
        return True
    if not tree.free_splits:  # a race writes the same number twice
        for k in range(PARTS):  # cells of 2**-18 to 2**-21, all over both tails
            cells[k] = Cell(NULL, NULL, 3, (k // 2 * 4 + 3) / 64.0 * (-1 if k & 1 else 1))
        tree.free_splits = LIGHT_CELL if count_failures(tree, cells) > 1 else LIGHT_IF_SMOOTH
    if width >= tree.free_splits:
        return True
    for k in range(PARTS):
        cells[k] = Cell(NULL, NULL, cell.depth + 1, cell.start + signed_width(cell) * k / PARTS)
    return count_failures(tree, cells) <= MOST_FAILED_PARTS


cdef int settle(CellTree tree, const Cell* cell, const double* y) except -1 nogil:
    """Fit, split or give up a cell, given the solver's values at its nodes."""
    cdef double[TERMS] c
    cdef Split* split
    if fits(tree, cell, y, c):
        memcpy(cell.row, c, sizeof(c))
        atomic_store(cell.state, FITTED, RELEASE)
    elif (
        fabs(signed_width(cell)) < tree.least_split_mass
        or cell.depth == MAX_DEPTH
        or (isnan(y[0]) and isnan(y[TERMS - 1]))  # a NaN parameter would split every cell
        or not worth_splitting(tree, cell)
    ):
        atomic_store(cell.state, UNFIT, RELEASE)
    else:
        split = <Split*>allocate_zeros(sizeof(Split))
        blank(&split.rows[0][0], PARTS)
        if not compare_and_swap(cell.state, EMPTY, <size_t>split):
            free_aligned(split)
        else:  # still NaN, but its payload tells `descend` where the parts are
            cell.row[0] = as_double(as_int64(NAN) | <size_t>split)
            if cell.depth < MOST_DESCENTS and tree.splits_deep:  # a race here costs only speed
                tree.split_mass[cell.depth] += fabs(signed_width(cell))
                if tree.split_mass[cell.depth] > DESCENT_MASS:
                    tree.descents = max(tree.descents, cell.depth + 1)
    return 0


cdef int solve(CellTree tree, double* t, double* out, Py_ssize_t n) except -1 nogil:
    cdef Block block = tree.arguments
    pad(t, n)
    block.x, block.out, block.n = t, out, n
    return tree.solver.map(&block) if tree.nodes is None else tree.nodes.map(&block)


cdef int fit_cells_for(CellTree tree, const double* t, Py_ssize_t n) except -1 nogil:
    """Settle every cell that these signed tails reach, a block of nodes at a time."""
    cdef double[BLOCK] nodes, values
    cdef Cell[BLOCK >> 3] batch
    cdef int per_cell = TERMS + tree.checks, count, k
    cdef Py_ssize_t first = 0, i
    while first < n:
        count = 0
        for i in range(first, n):
            if locate(tree.root, t[i], batch + count) != EMPTY:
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
            solve(tree, nodes, values, count * per_cell)
        for k in range(count):
            settle(tree, batch + k, values + k * per_cell)
    return 0


cdef int fit_neighbours(CellTree tree, double t, const Cell* cell) except -1 nogil:
    """Settle the cells that share a binade or a split with this one, in one call of the solver."""
    cdef double[PARTS] tails
    cdef int shift = 48 - 4 * cell.depth, k
    cdef int64_t first = as_int64(t) & ~(<int64_t>(PARTS - 1) << shift)
    for k in range(PARTS):
        tails[k] = t if fabs(t) == 0.5 else as_double(first | <int64_t>k << shift)
    return fit_cells_for(tree, tails, PARTS)


cdef OutOfLine read_cells(
    CellTree tree, const double* t, double* out, Py_ssize_t n, bint* any_missed
) noexcept nogil:
    """The fast loop. It leaves NaN where a cell is new, unfit, or split too deep."""
    cdef uint64_t[BLOCK] rows, shifted
    cdef const uint64_t* arguments = <const uint64_t*>t
    cdef vd least = splat(as_double(<uint64_t>(MEDIAN_PREFIX - CELLS // 2 + 1) << 48))
    cdef uint64_t origin = <size_t>tree.root.rows + (<uint64_t>MEDIAN_PREFIX << 7)
    cdef vd value, total = least  # NaN if any value is
    cdef vu prefix
    cdef Py_ssize_t i, _
    for i from 0 <= i < n by WIDTH:
        value = load(t + i)
        prefix = to_bits(maximum(absolute(value), least)) >> 48
        store_bits(rows + i, origin - (prefix << 7) + (to_bits(value) >> 63 << 6))
    for _ in range(tree.descents):
        descend(rows, arguments, shifted, n)
        arguments = shifted
    for i from 0 <= i < n by WIDTH:
        value = evaluate(rows + i, argument(load_bits(arguments + i), PART_BITS))
        total = total + value
        store(out + i, value)
    any_missed[0] = any_of(is_nan(total))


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


cdef int repair(CellTree tree, const Block* block) except -1 nogil:
    """Replace each NaN that the fast loop left, from a new or split cell or from the solver."""
    cdef double[BLOCK] tails
    cdef uint16_t[BLOCK] missed
    cdef Py_ssize_t i, misses = find_missed(block.out, block.n, missed)
    cdef Cell cell
    for i in range(misses):
        tails[i] = block.x[missed[i]]
    for i in range(0 if tree.frozen else misses):
        while locate(tree.root, tails[i], &cell) == EMPTY:
            if tree.fits_in_bulk:
                fit_neighbours(tree, tails[i], &cell)
            else:
                fit_cells_for(tree, tails + i, misses - i)
    read_missed(tree.root, block, missed, &misses)
    return solve_missed(tree.solver, block, block.out) if misses else 0


cdef class CellTree(Kernel):
    def __cinit__(self):
        self.root = new_root()
        self.low, self.high = -INFINITY, INFINITY

    def __dealloc__(self):
        if self.root:
            release(self.root)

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


cdef fit_cells_at(CellTree tree, function, const double[::1] starts):
    """Settle these cells with one call of the function; return their parts, heaviest first."""
    cdef Py_ssize_t count = starts.shape[0], per_cell = TERMS + tree.checks, i
    cdef double[::1] nodes = np.empty(count * per_cell), widths = np.zeros(count)
    cdef Cell cell
    for i in range(count):
        locate(tree.root, starts[i], &cell)
        place_nodes(&cell, &nodes[i * per_cell], per_cell)
    cdef const double[::1] values = np.ascontiguousarray(function(nodes.base), np.float64)
    for i in range(count):
        locate(tree.root, starts[i], &cell)
        settle(tree, &cell, &values[i * per_cell])
        if cell.state[0] > UNFIT:
            widths[i] = signed_width(&cell)
    tree.descents += np.abs(widths).sum() > DESCENT_MASS
    split = np.argsort(-np.abs(widths), kind="stable")[: np.count_nonzero(widths)]
    offsets = np.outer(widths.base[split], np.arange(PARTS) / <double>PARTS)
    return (np.asarray(starts)[split, None] + offsets).ravel()


cdef int fit_in_advance(CellTree tree, function, least_tail, max_cells) except -1:
    """Settle the cells down to `least_tail`, the heaviest first, with few calls of the function."""
    prefixes = np.arange(MEDIAN_PREFIX, MEDIAN_PREFIX - CELLS // 2 + 1, -1, dtype=np.uint64)
    starts = (prefixes << 48).view(np.float64)
    starts = np.outer(starts[starts >= least_tail], [1, -1]).ravel()
    while starts.size and max_cells > 0:
        starts = starts[:max_cells]
        max_cells -= starts.size
        starts = fit_cells_at(tree, function, starts)
    return 0
