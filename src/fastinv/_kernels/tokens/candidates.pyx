"""The tokens that may still be drawn: their weights, their statistics and their list.

Block peaks and block masses give a floor that no kept logit is below. Only the tokens above it
are listed, and each filter then cuts that list. With no filter, nothing is listed.
"""

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, M_LN2, M_LOG2E, isfinite, log, log2, nextafter, sqrt

from ..special.polynomials cimport exp2_series
from ..vector.simd cimport (
    WIDTH, from_bits, less, load, mask_bits, maximum, minimum, mul_add, splat, store, to_bits, vd,
    vmask, where,
)
from ..vector.simd32 cimport count_bits, largest_lane, load_widened, sum_of_lanes
from .logits cimport (
    BOUND, PLAIN, View, count_logits, estimate_masses, find_peaks, find_top, first_outside,
    list_logits, open_row, plain_floats, read_block, settle_peak,
)
from .shortlist cimport GROUP, add_up, close_gaps, find_cut, keep, set_size, weigh_equally
from .text cimport SPAN


cdef enum:
    ZERO_EXPONENT = -1023  # its biased form is the bits of 0.0, the weight of NaN and -inf too
    WIDE_GROUP = 8  # as GROUP, for a whole block, which needs no padding
    PARTS = 16  # of a block, when the blocks are too few to give a floor

# A rough total leaves out the blocks whose peaks weigh less: 3e-8 in all, for a million tokens.
cdef double FAINT = 2.0 ** -45


cdef bint open_candidates(Candidates* c, View logits) noexcept nogil:
    """Start with every token, and return False if a logit is NaN or +inf. `top` is not set yet."""
    open_row(&c.row, logits)
    restart(c)
    return find_peaks(&c.row) or first_outside(&c.row, -INFINITY) < 0


cdef void restart(Candidates* c) noexcept nogil:
    c.is_listed, c.floor = False, -DBL_MAX
    set_temperature(c, 1)


cdef bint is_whole(const Candidates* c) noexcept nogil:
    """Say whether the candidates are all the tokens that the row does not ban."""
    return not c.is_listed and c.floor == -DBL_MAX


cdef void update_top(Candidates* c) noexcept nogil:
    cdef vd top = splat(-INFINITY)
    cdef Py_ssize_t i
    if c.is_listed:
        for i from 0 <= i < c.kept.size by WIDTH:
            top = maximum(load(c.kept.logits + i), top)
        c.is_weighed &= largest_lane(top) == c.top
        c.top = largest_lane(top)
    else:
        c.is_weighed, c.top = False, find_top(&c.row)


cdef void set_temperature(Candidates* c, double temperature) noexcept nogil:
    c.temperature, c.scale, c.is_weighed = temperature, min(M_LOG2E / temperature, DBL_MAX), False


cdef inline double weigh(
    const Candidates* c, const void* logits, bint is_narrow, Py_ssize_t n, double* out, vd* moment
) noexcept nogil:
    """Return the weight of n padded logits, which are float32 if narrow.

    Unless NULL, `out` gets each one's weight, and `moment` grows by each weight times its log2.
    """
    cdef double top = c.top, scale = c.scale
    # Adding this rounds an exponent, and leaves it in the low bits with the bias of a double.
    cdef double shift = 1.5 * 2.0 ** 52 + 1023
    cdef int group = WIDE_GROUP if is_narrow else GROUP
    cdef vd[WIDE_GROUP] exponents, shifted, r, series
    cdef vd total = splat(0), weighted = splat(0), x, power, weight
    cdef Py_ssize_t i, j, at
    for i from 0 <= i < n by group * WIDTH:
        for j in range(group):
            at = i + j * WIDTH
            if is_narrow:
                x = load_widened(<const float*>logits + at)
            else:
                x = load(<const double*>logits + at)
            exponents[j] = maximum((x - top) * scale, splat(ZERO_EXPONENT))
            shifted[j] = exponents[j] + shift
            r[j] = exponents[j] - (shifted[j] - shift)
        exp2_series(r, series, group)
        for j in range(group):
            power = from_bits(to_bits(shifted[j]) << 52)
            if not (out or moment):
                total = mul_add(series[j], power, total)
                continue
            weight = series[j] * power
            total += weight
            if out:
                store(out + i + j * WIDTH, weight)
            if moment:
                weighted = mul_add(weight, exponents[j], weighted)
    if moment:
        moment[0] = moment[0] + weighted
    return sum_of_lanes(total)


cdef void weigh_logits(
    const Candidates* c, const double* logits, Py_ssize_t n, double* out
) noexcept nogil:
    weigh(c, logits, False, n, out, NULL)


cdef inline double weigh_block(const Candidates* c, Py_ssize_t block, vd* moment) noexcept nogil:
    cdef double[SPAN] logits
    cdef const char* floats = plain_floats(&c.row, block)
    if not (c.row.peaks[block] - c.top) * c.scale > ZERO_EXPONENT:
        return 0
    if floats:
        return weigh(c, floats, True, SPAN, NULL, moment)
    read_block(&c.row, block, logits)
    return weigh(c, logits, False, SPAN, NULL, moment)


cdef inline double weigh_all(Candidates* c, vd* moment) noexcept nogil:
    cdef Py_ssize_t block
    if not is_whole(c):
        list_tokens(c, -DBL_MAX, c.row.size)
        c.is_weighed, c.error = True, 0
        c.kept.total = weigh(c, c.kept.logits, False, c.kept.size, c.kept.weights, moment)
        return c.kept.total
    for block in range(c.row.blocks):
        c.masses[block] = weigh_block(c, block, moment)
    c.is_weighed, c.total, c.error = True, add_up(c.masses, c.row.blocks), 0
    return c.total


cdef double weigh_exactly(Candidates* c) noexcept nogil:
    """Return the total weight. The candidates are then whole or listed."""
    if c.is_weighed and not c.error:
        return c.kept.total if c.is_listed else c.total
    return weigh_all(c, NULL)


cdef double weigh_roughly(Candidates* c) noexcept nogil:
    """As `weigh_exactly`, but several times quicker for a whole row, within `doubt`."""
    cdef double floor = max(c.top + log2(FAINT) / c.scale, -DBL_MAX)
    cdef Py_ssize_t block, i
    if not is_whole(c):
        return weigh_exactly(c)
    if c.is_weighed:
        return c.total
    c.error = estimate_masses(&c.row, c.scale, floor, c.masses)
    if not c.error:
        return weigh_exactly(c)
    for i in range(GROUP):
        store(c.row.peaks + c.row.blocks + i * WIDTH, splat(-INFINITY))
    weigh_logits(c, c.row.peaks, c.row.blocks, c.keys)
    for block from 0 <= block < c.row.blocks by WIDTH:
        store(c.masses + block, load(c.masses + block) * load(c.keys + block))
    for block in range(c.row.blocks if c.row.is_changed else 0):
        if c.row.states[block] != PLAIN and c.row.peaks[block] >= floor:
            c.masses[block] = weigh_block(c, block, NULL)
    c.is_weighed, c.total = True, add_up(c.masses, c.row.blocks)
    return c.total


cdef double doubt(const Candidates* c, double mass) noexcept nogil:
    """Bound the error of a sum of rough masses."""
    return c.error * mass + FAINT * c.row.size


cdef double entropy(Candidates* c) noexcept nogil:
    """Return it in nats."""
    cdef vd moment = splat(0)
    cdef double total = weigh_all(c, &moment)
    return log(total) - M_LN2 * sum_of_lanes(moment) / total


cdef inline const double* read_part(
    const Candidates* c, Py_ssize_t block, double* room, Py_ssize_t* size
) noexcept nogil:
    """Return a block of logits of a whole row, or else the list, which counts as one block."""
    if c.is_listed:
        size[0] = c.kept.size
        return c.kept.logits
    read_block(&c.row, block, room)
    size[0] = SPAN
    return room


cdef double deviation_in(const Candidates* c, double unit) noexcept nogil:
    cdef double[SPAN] room
    cdef const double* x
    cdef vd[GROUP] sums, squares
    cdef vd top = splat(c.top * unit), depth
    cdef vmask is_kept
    cdef Py_ssize_t n = 0, block, size, i, j
    for j in range(GROUP):
        sums[j] = squares[j] = splat(0)
    for block in range(1 if c.is_listed else c.row.blocks):
        x = read_part(c, block, room, &size)
        for i from 0 <= i < size by GROUP * WIDTH:
            for j in range(GROUP):
                is_kept = less(splat(-INFINITY), load(x + i + j * WIDTH))
                depth = where(is_kept, top - load(x + i + j * WIDTH) * unit, splat(0))
                sums[j], squares[j] = sums[j] + depth, squares[j] + depth * depth
                n += count_bits(mask_bits(is_kept))
    for j in range(1, GROUP):
        sums[0], squares[0] = sums[0] + sums[j], squares[0] + squares[j]
    cdef double mean = sum_of_lanes(sums[0]) / n
    return sqrt(sum_of_lanes(squares[0]) / n - mean * mean) / unit


cdef double deviation(Candidates* c) noexcept nogil:
    """Return the population deviation of the logits."""
    if not is_whole(c):
        list_all(c)
    cdef double found = deviation_in(c, 1)
    return found if isfinite(found) else deviation_in(c, 2.0 ** -600)  # the squares overflowed


cdef Py_ssize_t count_above(Candidates* c, double logit, Py_ssize_t ties_before) noexcept nogil:
    """Count the larger logits, and the equal ones of the ids below `ties_before`."""
    cdef double[SPAN] x
    cdef double above = nextafter(logit, INFINITY)
    cdef Py_ssize_t block = ties_before // SPAN, count = 0, i
    if not is_whole(c):
        list_all(c)
        for i in range(c.kept.size):
            count += c.kept.logits[i] >= (logit if c.kept.ids[i] < ties_before else above)
        return count
    read_block(&c.row, block, x)
    for i in range(ties_before % SPAN):
        count += x[i] == logit
    count += count_logits(&c.row, logit, 0, block)
    return count + count_logits(&c.row, above, block, c.row.blocks)


cdef double floor_for_ratio(const Candidates* c, double ratio) noexcept nogil:
    """Return the least logit that weighs `ratio` or more."""
    cdef double gap = (log2(ratio) - slack()) / c.scale
    cdef double floor = c.top + gap
    return max(nextafter(floor, INFINITY) if floor - c.top < gap else floor, -DBL_MAX)


cdef double nth_largest(Candidates* c, Py_ssize_t size, Py_ssize_t rank) noexcept nogil:
    """Select among numbers that stand in the place of the list's logits."""
    c.kept.size = size
    weigh_equally(&c.kept)
    return find_cut(&c.kept, c.kept.logits, rank).key


cdef double nth_peak(Candidates* c, Py_ssize_t rank) noexcept nogil:
    cdef Py_ssize_t block
    for block from 0 <= block < c.row.blocks by WIDTH:
        store(c.kept.logits + block, maximum(load(c.row.peaks + block), splat(-DBL_MAX)))
    return nth_largest(c, c.row.blocks, rank)


cdef double floor_from_blocks(Candidates* c, Py_ssize_t count) noexcept nogil:
    cdef double* peaks = c.kept.logits
    cdef Py_ssize_t blocks = c.row.blocks, block
    if not c.row.is_changed:
        return nth_peak(c, count)
    # A bound gives no floor. Settle the highest, and a few more, since some of them will fall.
    cdef double floor = nth_peak(c, count + count // 4)
    for block in range(blocks):
        if peaks[block] >= floor:
            settle_peak(&c.row, block)
        peaks[block] = -DBL_MAX
        if c.row.states[block] != BOUND:
            peaks[block] = max(c.row.peaks[block], -DBL_MAX)
    return nth_largest(c, blocks, count)


cdef double floor_for_count(Candidates* c, Py_ssize_t count) noexcept nogil:
    """Return a floor that the best `count` logits reach. The candidates are not listed yet."""
    # If the row is split into parts, `count` logits reach the peak of that rank among the parts.
    # The parts are the blocks or, if those are too few, interleaved parts of each.
    cdef double[SPAN] logits
    cdef Py_ssize_t block, first, i
    cdef vd peak
    if count == 1:
        return c.top
    if 3 * count <= 2 * c.row.blocks:
        return floor_from_blocks(c, count)
    if count > PARTS * c.row.blocks:
        return -DBL_MAX
    for block in range(c.row.blocks):
        read_block(&c.row, block, logits)
        for first from 0 <= first < PARTS by WIDTH:
            peak = splat(-DBL_MAX)
            for i from first <= i < SPAN by PARTS:
                peak = maximum(load(logits + i), peak)
            store(c.kept.logits + PARTS * block + first, peak)
    return nth_largest(c, PARTS * c.row.blocks, count)


cdef double floor_for_mass(Candidates* c, double share) noexcept nogil:
    """Return a floor above which a weighed, whole row has at least this share of its mass."""
    # The tokens that are lighter than level / SPAN weigh at most min(level, mass) in each block.
    # That bound is concave in the level, so scaling the level up to the budget never overshoots.
    cdef double budget = 0.999 * (1 - share) * c.total - (doubt(c, 0) if c.error else 0)
    cdef double level = budget / c.row.blocks
    cdef vd bound
    cdef Py_ssize_t block
    if budget <= 0:
        return -DBL_MAX
    store(c.masses + c.row.blocks, splat(0))
    for _ in range(3):
        bound = splat(0)
        for block from 0 <= block < c.row.blocks by WIDTH:
            bound += minimum(load(c.masses + block), splat(level))
        level *= budget / sum_of_lanes(bound)
    return floor_for_ratio(c, level / SPAN)


cdef void list_tokens(Candidates* c, double floor, Py_ssize_t count) noexcept nogil:
    """Unless they are listed, list those that reach the floor. Only the best `count` matter."""
    if not c.is_listed:
        floor = max(floor, c.floor)
        set_size(&c.kept, list_logits(&c.row, floor, count, c.kept.ids, c.kept.logits))
        c.is_listed, c.is_weighed = True, False


cdef void list_all(Candidates* c) noexcept nogil:
    """List the candidates, with no gaps."""
    list_tokens(c, -DBL_MAX, c.row.size)
    close_gaps(&c.kept)


cdef void keep_count(Candidates* c, const double* keys, Py_ssize_t count) noexcept nogil:
    """Keep those with the largest keys, of a list that has no gaps."""
    if count < c.kept.size:
        weigh_equally(&c.kept)
        keep(&c.kept, keys, find_cut(&c.kept, keys, count))
        close_gaps(&c.kept)
        c.is_weighed = False


cdef void try_listing(Candidates* c, Py_ssize_t count) noexcept nogil:
    """List the best `count` tokens if a guessed floor holds them, which spares settling peaks."""
    cdef Py_ssize_t rank = 2 * count
    while rank <= c.row.blocks and not c.is_listed:
        list_tokens(c, nth_peak(c, rank), count)
        c.is_listed, rank = c.kept.size >= count, 2 * rank


cdef void keep_best(Candidates* c, Py_ssize_t count) noexcept nogil:
    if is_whole(c) and c.row.penalised and count > 1:
        try_listing(c, count)
    if not c.is_listed:
        list_tokens(c, floor_for_count(c, count), count)
    close_gaps(&c.kept)
    keep_count(c, c.kept.logits, count)
