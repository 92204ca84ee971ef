"""A solver's w for every shape a, as polynomials in 1 / sqrt(a) and the normal quantile z.

Surfaces serve the gamma, t, Wald and von Mises laws with no set-up for a new shape. Coarse cells of
degree 15 are few, so a new process soon has all that it needs. Fine cells of degree 7 are quicker
to read, and are cut from the coarse ones. Either kind serves where the other fails its check.

Cells are fitted on first use, by any thread, and are kept: 9 MB if all are ever needed.
"""

cimport cython
from libc.math cimport M_SQRT1_2, NAN, erfc, fabs
from libc.stdint cimport uint64_t

from ..engines.cell_tree cimport TERMS, interpolate, node_argument
from ..engines.cells cimport evaluate
from ..engines.curve cimport (
    LARGEST_W, NODES, TOLERANCE, Expand, Solve, fit, fit_columns, place_nodes, solve_missed_with,
    value_node,
)
from ..engines.formula cimport parameter
from ..engines.lanes cimport with_missed
from ..engines.normal cimport normal_quantiles
from ..special.elementary cimport absolute
from ..special.long_rows cimport evaluate_long
from ..vector.intrinsics cimport (
    ACQUIRE, as_double, atomic_load, compare_and_swap, prefetch, trailing_zeros,
)
from ..vector.kernel cimport BLOCK, MAX_PARAMETERS, Block, Kernel, pad
from ..vector.memory cimport allocate_aligned, free_aligned
from ..vector.simd cimport (
    WIDTH, any_of, below, from_bits, is_nan, load, load_bits, maximum, minimum, mul_add, splat,
    splat_bits, square_root, store, store_bits, to_bits, vd, vmask, vu, where,
)


cdef enum:
    # A band is a part of a binade of 1/4 + 1 / sqrt(a), which runs up to 16, near a = 0.004.
    FINE_SHIFT = 48  # a sixteenth
    COARSE_SHIFT = 51  # a half
    # A band's cells are centred on the multiples of 1 / density in z. The outermost stay unfit.
    FINE_DENSITY = 8
    FINE_REACH = 75
    COARSE_REACH = 18
    FIRST_BENT_BAND = 6  # coarse cells have a density of 1, and from here on 2: small shapes bend w
    COARSE_TERMS = 2 * TERMS
    SIDE = TERMS + 2  # the nodes of a fine cell, and two points to check, along each axis
    AHEAD = 8  # lanes, by which a fine cell is fetched early: many of them outgrow the L2 cache
    CHUNK = 64  # lanes whose rows are held at once

cdef extern from *:
    const uint64_t FIRST_BAND "0x3FD0000000000000ULL"  # the bits of 1/4

# Extrema of the Chebyshev polynomial that is 0 at the nodes of a coarse band.
cdef double[4] CHECK_POINTS = [-1, -0.3826834323650898, 0.3826834323650898, 1]

cdef double COARSE_SHARE = 0.75  # of the tolerance, since a fine cell may add its own error

# Row i of a cell holds the coefficients, in z, of power i of the band's argument.
cdef double[COARSE_TERMS * COARSE_TERMS] UNFIT
UNFIT[0] = NAN


cdef inline void collapse(const double* cell, int terms, double r, double* row) noexcept nogil:
    """Fix the band's argument, which leaves a polynomial in z."""
    cdef vd even, odd, square = splat(r * r)
    cdef int i, j
    for j from 0 <= j < terms by WIDTH:
        even, odd = load(cell + (terms - 2) * terms + j), load(cell + (terms - 1) * terms + j)
        for i in range(terms - 4, -1, -2):
            even = mul_add(even, square, load(cell + i * terms + j))
            odd = mul_add(odd, square, load(cell + (i + 1) * terms + j))
        store(row + j, mul_add(odd, splat(r), even))


cdef inline double horner(const double* powers, int terms, double x) noexcept nogil:
    cdef double value = 0
    cdef int k
    for k in range(terms - 1, -1, -1):
        value = value * x + powers[k]
    return value


cdef double shape_in(uint64_t band, int shift, double share) noexcept nogil:
    """Return the shape that lies this share of the way across a band."""
    cdef double start = as_double(FIRST_BAND + (band << shift))
    cdef double width = as_double(FIRST_BAND + ((band + 1) << shift)) - start
    cdef double root = (start - 0.25) + width * share
    return 1 / (root * root)


cdef Block nodes_like(
    const Block* block, double* tails, double* shapes, Py_ssize_t n, double* w
) noexcept nogil:
    cdef Block nodes = block[0]
    cdef int which
    for which in range(MAX_PARAMETERS):
        nodes.array[which] = NULL
    pad(tails, n)
    pad(shapes, n)
    nodes.x, nodes.array[0], nodes.out, nodes.n, nodes.place.shape = tails, shapes, w, n, NULL
    return nodes


cdef inline double tail_at(double z) noexcept nogil:
    return (0.5 if z <= 0 else -0.5) * erfc(fabs(z) * M_SQRT1_2)


cdef int expand_curves(
    Surface surface, const Block* block, double* shapes, double middle, int density, double* cell
) except -1 nogil:
    """Write a row for each shape, and return whether all pass."""
    cdef double[COARSE_TERMS] tails, centres
    cdef double* rows[COARSE_TERMS]
    cdef double tail = tail_at(middle)
    cdef int i
    for i in range(COARSE_TERMS):
        tails[i], centres[i], rows[i] = tail, middle, cell + i * COARSE_TERMS
    cdef Block anchors = nodes_like(block, tails, shapes, COARSE_TERMS, NULL)
    return surface.expand(&anchors, centres, 0.5 / density, rows) == (1 << COARSE_TERMS) - 1


cdef int interpolate_curves(
    Surface surface, const Block* block, double* shapes, double middle, int density, double* cell
) except -1 nogil:
    """The same, from the solver."""
    cdef double[COARSE_TERMS * NODES] tails, repeated, w, dw_du
    cdef double[NODES] du_ds
    cdef int i, j
    place_nodes(middle, 1.0 / density, tails, du_ds)
    for i in range(COARSE_TERMS):
        for j in range(NODES):
            tails[i * NODES + j], repeated[i * NODES + j] = tails[j], shapes[i]
    cdef Block nodes = nodes_like(block, tails, repeated, COARSE_TERMS * NODES, w)
    surface.solve(&nodes, dw_du)
    for i in range(COARSE_TERMS):
        j = i * NODES
        if not fit(w + j, dw_du + j, du_ds, middle, density, cell + i * COARSE_TERMS):
            return False
    return True


cdef int fit_coarse(
    Surface surface, const Block* block, int band, int centre, double* cell
) except -1 nogil:
    """Interpolate the cells of sixteen curves, and return whether the result passes."""
    cdef double[COARSE_TERMS] shapes, tails, w, row
    cdef int density = 1 if band < FIRST_BENT_BAND else 2, i
    cdef double middle = centre / <double>density
    for i in range(COARSE_TERMS):
        shapes[i] = shape_in(band, COARSE_SHIFT, 0.5 + 0.5 * value_node(i))
    if not (
        expand_curves(surface, block, shapes, middle, density, cell)
        or interpolate_curves(surface, block, shapes, middle, density, cell)
    ):
        return False
    fit_columns(cell)
    for i in range(8):  # the checks lie between the band's nodes, at both ends of the cell
        tails[i] = tails[i - 2] if i > 1 else tail_at(middle + (i - 0.5) / density)
        shapes[i] = shape_in(band, COARSE_SHIFT, 0.5 + 0.5 * CHECK_POINTS[i // 2])
    cdef Block checks = nodes_like(block, tails, shapes, 8, w)
    surface.solve(&checks, NULL)
    for i in range(8):
        if i % 2 == 0:
            collapse(cell, COARSE_TERMS, CHECK_POINTS[i // 2], row)
        if not fabs(horner(row, COARSE_TERMS, i % 2 * 2 - 1) - w[i]) < COARSE_SHARE * TOLERANCE:
            return False
    return True


cdef bint passes(const double* cell, const double* w) noexcept nogil:
    cdef double[TERMS] row
    cdef double value
    cdef int i, j
    for i in range(SIDE):
        collapse(cell, TERMS, node_argument(i), row)
        for j in range(TERMS if i < TERMS else 0, SIDE):
            value = horner(row, TERMS, node_argument(j))
            if not (fabs(value - w[i * SIDE + j]) < TOLERANCE and fabs(value) < LARGEST_W):
                return False
    return True


cdef int fit_fine(
    Surface surface, const Block* block, int band, int centre, double* cell
) except -1 nogil:
    """Interpolate a grid of values, and return whether the result passes."""
    cdef double[BLOCK >> 1] tails, shapes, w
    cdef double[TERMS] column, powers
    cdef double shape
    cdef int i, j
    for j in range(SIDE):
        tails[j] = tail_at((centre + 16 * node_argument(j)) / <double>FINE_DENSITY)
    for i in range(SIDE):
        shape = shape_in(band, FINE_SHIFT, 16 * node_argument(i) + 0.5)
        for j in range(SIDE):
            tails[i * SIDE + j], shapes[i * SIDE + j] = tails[j], shape
    cdef Block nodes = nodes_like(block, tails, shapes, SIDE * SIDE, w)
    if read_coarse(surface, &nodes):
        surface.solve(&nodes, NULL)
    for i in range(TERMS):
        interpolate(w + i * SIDE, cell + i * TERMS)
    for j in range(TERMS):
        for i in range(TERMS):
            column[i] = cell[i * TERMS + j]
        interpolate(column, powers)
        for i in range(TERMS):
            cell[i * TERMS + j] = powers[i]
    return passes(cell, w)


cdef size_t settle(Surface surface, bint fine, const Block* block, size_t index) except 0 nogil:
    """Fit a cell, publish it unless another thread was first, and return its address."""
    cdef size_t* slot = &surface.fine[index] if fine else &surface.coarse[index]
    cdef int reach = FINE_REACH if fine else COARSE_REACH, terms = TERMS if fine else COARSE_TERMS
    cdef int band = index // BAND_SLOTS, centre = <int>(index % BAND_SLOTS) - reach
    cdef double* cell = NULL
    cdef bint passed = False
    if band < (<int>FINE_BANDS if fine else <int>COARSE_BANDS) and -reach < centre < reach:
        cell = <double*>allocate_aligned(terms * terms * sizeof(double))
        if cell == NULL:
            raise MemoryError
        if fine:
            passed = fit_fine(surface, block, band, centre, cell)
        else:
            passed = fit_coarse(surface, block, band, centre, cell)
    if not (passed and compare_and_swap(slot, 0, <size_t>cell)):
        free_aligned(cell)
        compare_and_swap(slot, 0, <size_t>UNFIT)
    return atomic_load(slot, ACQUIRE)


cdef inline void locate(
    bint fine, const Block* block, double* z, double* r, uint64_t* indices
) noexcept nogil:
    """Find each lane's cell and its arguments there. `z` holds the normal quantiles at first."""
    cdef int shift = FINE_SHIFT if fine else COARSE_SHIFT
    cdef double reach = FINE_REACH if fine else COARSE_REACH
    cdef vu first_bent = splat_bits(FIRST_BENT_BAND * BAND_SLOTS)
    # The arguments of a fine cell run to 1/32 either way, and those of a coarse one to 1.
    cdef double width = 2.0 ** (shift - 52), span = 1.0 / 16 if fine else 2
    cdef vd s, centre, across = splat(0), density = splat(FINE_DENSITY)
    cdef vu bits, first = to_bits(across)
    cdef Py_ssize_t i
    for i from 0 <= i < block.n by WIDTH:
        if i == 0 or block.array[0]:
            s = 0.25 + splat(1) / square_root(absolute(parameter(block, 0, i)))  # of -0.0 too
            bits = to_bits(minimum(s, splat(16)))
            first = ((bits - FIRST_BAND) >> shift) * <uint64_t>BAND_SLOTS
            across = from_bits((bits & splat_bits((1ULL << shift) - 1)) | to_bits(splat(1)))
            across = (across - (1 + 0.5 * width)) * (span / width)
            if not fine:
                density = where(below(first, first_bent), splat(1), splat(2))
        s = minimum(maximum(density * load(z + i), splat(-reach)), splat(reach))
        centre = s + (2.0 ** 52 + reach)
        store_bits(indices + i, first + (to_bits(centre) & (BAND_SLOTS - 1)))
        store(r + i, across)
        store(z + i, span * (s - (centre - (2.0 ** 52 + reach))))


cdef inline const double* cell_at(
    Surface surface, bint fine, const Block* block, size_t index
) except NULL nogil:
    cdef size_t* slot = &surface.fine[index] if fine else &surface.coarse[index]
    cdef size_t cell = atomic_load(slot, ACQUIRE)
    return <const double*>(cell or settle(surface, fine, block, index))


cdef inline void fetch_cell(size_t cell) noexcept nogil:
    cdef int i
    for i in range(TERMS):
        prefetch(<double*>cell + i * TERMS)


cdef inline int share_rows(
    Surface surface, const Block* block, double r, uint64_t* indices, double* collapsed
) except -1 nogil:
    """For one shape, collapse each coarse cell once, and turn the indices into their rows."""
    cdef uint64_t[WIDTH] by_lane
    cdef uint64_t reached = 0, band = indices[0] - indices[0] % BAND_SLOTS
    cdef vu step, bits = splat_bits(0)
    cdef Py_ssize_t i
    for i from 0 <= i < block.n by WIDTH:
        step = load_bits(indices + i) - band
        bits = bits | (splat_bits(1) << step)
        store_bits(indices + i, <size_t>collapsed + step * (COARSE_TERMS * sizeof(double)))
    store_bits(by_lane, bits)
    for i in range(WIDTH):
        reached |= by_lane[i]
    while reached:
        i = trailing_zeros(reached)
        collapse(
            cell_at(surface, False, block, band + i), COARSE_TERMS, r, collapsed + i * COARSE_TERMS
        )
        reached &= reached - 1
    return 0


cdef inline int read_cells(Surface surface, bint fine, const Block* block) except -1 nogil:
    """Fill block.out, and return whether any lane is missed."""
    cdef double[BLOCK] z, r
    cdef uint64_t[BLOCK] rows  # at first the indices of the cells
    cdef double[(CHUNK + 1) * COARSE_TERMS] memory
    cdef double* collapsed = <double*>((<size_t>memory + 63) & ~<size_t>63)
    cdef double* row = NULL
    cdef uint64_t index = 0
    cdef int terms = TERMS if fine else COARSE_TERMS
    cdef bint shares_rows = not fine and not block.array[0] and block.n > 1
    cdef Py_ssize_t start, stop, i
    cdef vmask missed = is_nan(splat(0))
    cdef vd w
    normal_quantiles(block.x, z, block.n)
    locate(fine, block, z, r, rows)
    if shares_rows:
        share_rows(surface, block, r[0], rows, collapsed)
    for start from 0 <= start < block.n by CHUNK:
        stop = min(block.n, start + CHUNK)
        if not shares_rows:
            for i in range(start, stop):
                if fine and i + AHEAD < block.n:
                    fetch_cell(surface.fine[rows[i + AHEAD]])
                # The grid of a fine cell reads each row of a coarse one many times running.
                if fine or i == start or r[i] != r[i - 1] or rows[i] != index:
                    row, index = collapsed + (i - start) * terms, rows[i]
                    collapse(cell_at(surface, fine, block, index), terms, r[i], row)
                rows[i] = <size_t>row
            pad(<double*>rows, stop)
        for i from start <= i < stop by WIDTH:
            w = evaluate(rows + i, load(z + i)) if fine else evaluate_long(rows + i, load(z + i))
            missed = missed | is_nan(w)
            store(block.out + i, w)
    return any_of(missed)


cdef int read_coarse(Surface surface, const Block* block) except -1 nogil:
    return read_cells(surface, False, block)


cdef int read_fine(Surface surface, const Block* block) except -1 nogil:
    return read_cells(surface, True, block)


cdef int read_coarse_or_solve(const void* surface, const Block* block) except -1 nogil:
    if read_coarse(<Surface>surface, block):
        solve_missed_with((<Surface>surface).solve, block)
    return 0


cdef int read_fine_or_solve(const void* surface, const Block* block) except -1 nogil:
    if read_fine(<Surface>surface, block):
        solve_missed_with((<Surface>surface).solve, block)
    return 0


@cython.final
cdef class Surface(Kernel):
    cdef int map(self, const Block* block) except -1 nogil:
        if read_coarse(self, block):
            with_missed(read_fine_or_solve, <void*>self, block, block.out)
        return 0


@cython.final
cdef class FineFirst(Kernel):
    cdef Surface surface

    cdef int map(self, const Block* block) except -1 nogil:
        if read_fine(self.surface, block):
            with_missed(read_coarse_or_solve, <void*>self.surface, block, block.out)
        return 0


cdef Surface new_surface(Solve solve, Expand expand):
    cdef Surface surface = Surface()
    cdef FineFirst in_bulk = FineFirst()
    surface.solve, surface.expand = solve, expand
    surface.in_bulk, in_bulk.surface = in_bulk, surface
    return surface
