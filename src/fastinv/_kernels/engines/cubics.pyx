"""What a very large call reads: cells of 9 or 10 mantissa bits and degree 3, for half the loads.

They are cut from a table's cells with no solver, and leave to those whatever they miss.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.float cimport DBL_MAX
from libc.math cimport NAN, fabs, isnan
from libc.stdint cimport uint16_t, uint32_t, uint64_t

from ..bits.stream cimport Overlapping, Stream
from ..bits.xoshiro cimport work_and_fill
from ..special.elementary cimport absolute, flip_sign
from ..vector.intrinsics cimport (
    ACQUIRE, RELEASE, as_int64, atomic_load, atomic_store, compare_and_swap,
)
from ..vector.kernel cimport BLOCK, PADDING, Block, Kernel, pad
from ..vector.memory cimport OutOfLine, allocate_aligned, fetch_output, free_aligned
from ..vector.simd cimport (
    WIDTH, any_of, at_most, is_nan, lane, load, maximum, minimum, mul_add, splat, store, to_bits,
    vd, vmask, where,
)
from .cell_tree cimport (
    EMPTY, FIT_RTOL, FITTED, LEAST_SPLIT_MASS, MEDIAN_PREFIX, PART_BITS, PARTS, TAIL_RTOL, TERMS,
    UNFIT, Cell, CellTree, Finish, Tolerance, allowed_shift, fit_cells_for, locate,
)
from .cells cimport argument, evaluate_cubic, nearest_cubic
from .lanes cimport find_missed


cdef enum:
    CUBIC_TERMS = 4
    DRAWS_PER_SIDE = 500_000  # that pay for cutting one tail's widest cubics, into new pages
    CUBIC_BINADES = 12  # so one block in sixteen has a tail beyond them
    LEAST_CUBIC_BITS = 9  # with fewer, not even a logarithm fits

cdef double CUBIC_SHARE = 0.5  # of the tolerance, by which a cubic may stray from its cell
cdef double MOST_MISSED_MASS = 2.0 ** -8  # one lane a block: mending more would undo the gain
cdef double[PADDING] LANE_NUMBERS = [0, 1, 2, 3, 4, 5, 6, 7]

# Rows run inward to the median's, with the tails interleaved. The first, which stands for all
# deeper tails, and the last hold NaN. So does one that does not fit.
cdef struct Cubics:
    int bits  # of the mantissa, which pick a row
    int sides  # 1 if the lower tail serves both
    size_t origin  # the address at which the row of a tail of 0 would lie

cdef struct Reading:
    Cubics cubics
    const double* t
    volatile uint32_t* offsets  # of the rows. Volatile, or else they are picked out of a vector
    double* out
    vd loc, scale
    vd total  # NaN if any value is


cdef inline uint32_t cubic_offset(double t, int bits, int sides) noexcept nogil:
    """Return a row's distance from the origin, in doubles: 32 bits, so vectors hold more."""
    cdef uint32_t top = <uint64_t>as_int64(t) >> 32
    cdef uint32_t shift = 19 - bits - sides, step = CUBIC_TERMS * sides
    cdef uint32_t least = (((MEDIAN_PREFIX << 16) - (CUBIC_BINADES << 20)) >> shift) - step
    cdef uint32_t offset = max(top >> shift & ((0x80000000U >> shift) - step), least)
    return offset | top >> 29 & <uint32_t>(step - CUBIC_TERMS)


cdef inline double* row_of(const Cubics* cubics, double t) noexcept nogil:
    return <double*>(cubics.origin + sizeof(double) * cubic_offset(t, cubics.bits, cubics.sides))


cdef inline vd allowed_error(
    const Tolerance* tolerance, const Cell* cell, vd size, vd slope
) noexcept nogil:
    return tolerance.rtol * size + tolerance.atol + allowed_shift(tolerance, cell) * absolute(slope)


cdef double cut_cell(CellTree table, Cubics* cubics, const Cell* cell, bint fitted) noexcept nogil:
    """Write the cubics that lie in a cell, and return the share of them that do not fit."""
    cdef int count = 1 << (cubics.bits - PART_BITS * (cell.depth + 1)), misses = 0, first, k, power
    cdef double radius = 0.5 / (PARTS * count), stretch = 1 << PART_BITS * cell.depth
    # A composed law's tolerance lets the tail shift more than is promised. Its cells fit far
    # better than they must, but cubics would not, so they are held to a family's tolerance too.
    cdef Tolerance promised = table.tolerance
    if not table.frozen:
        promised.rtol, promised.tail_rtol = FIT_RTOL, TAIL_RTOL
    cdef double* row = row_of(cubics, cell.start)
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
            row += CUBIC_TERMS * cubics.sides
    return misses / <double>count


cdef double cut_parts(
    CellTree table, Cubics* cubics, double start, double width, int depth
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


cdef bint cut_table(CellTree table, Cubics* cubics) except -1:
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
    cdef size_t first = cubic_offset(0, bits, sides), pair = CUBIC_TERMS * sides, k
    cdef size_t last = cubic_offset(0.5, bits, sides) - first
    cdef Cubics* cubics = <Cubics*>allocate_aligned((TERMS + last + pair) * sizeof(double))
    if not cubics:
        raise MemoryError
    cdef double* rows = <double*>cubics + TERMS  # on the next cache line
    cubics[0] = Cubics(bits, sides, <size_t>rows - first * sizeof(double))
    for k in range(pair):
        rows[k] = rows[last + k] = NAN
    return cubics


cdef size_t cubics_of(CellTree table, size_t* state, int bits) except 0:
    """Settle the cubics of this width, and return their state. Only the cells have a say."""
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
        rows[k] = reading.cubics.origin + sizeof(double) * reading.offsets[i + k]
    cdef vd t = load(reading.t + i)
    cdef vd value = evaluate_cubic(rows, argument(to_bits(t), reading.cubics.bits))
    reading.total = reading.total + value
    if reading.cubics.sides == 1:
        value = mul_add(value, flip_sign(reading.scale, t), reading.loc)
    store(reading.out + i, value)
    fetch_output(reading.out + i)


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
    cdef CellTree table
    cdef const Cubics* cubics
    cdef Finish finish
    cdef double loc, scale

    cdef int map_and_fill(self, const Block* block, Stream* stream, double* tails) except -1 nogil:
        cdef bint any_missed
        read_cubics(self, block, stream, tails, &any_missed)
        if any_missed:
            look_up_missed(self, block)
        return self.finish(block) if self.finish else 0


cdef int bits_of(const size_t* states) noexcept:
    cdef int width
    for width in range(CUBIC_WIDTHS):
        if states[width] > UNFIT:
            return LEAST_CUBIC_BITS + width
    return 0


cdef Kernel cubic_reader(
    CellTree table, size_t* states, Finish finish, Py_ssize_t size, double loc, double scale
):
    cdef Py_ssize_t least_size = DRAWS_PER_SIDE * (1 if table.is_odd else 2)
    cdef CubicReader reader
    cdef size_t state
    cdef int bits = LEAST_CUBIC_BITS
    while size >= least_size and bits < LEAST_CUBIC_BITS + CUBIC_WIDTHS and not table.flats_only:
        state = cubics_of(table, states + (bits - LEAST_CUBIC_BITS), bits)
        if state != UNFIT:
            reader = CubicReader.__new__(CubicReader)
            reader.table, reader.cubics = table, <Cubics*>state
            reader.finish, reader.cost, reader.loc, reader.scale = finish, table.cost, loc, scale
            return reader
        bits += 1
        if not table.frozen:  # beside the set-up of a frozen table, twice the rows cost little
            least_size *= 2
    return None
