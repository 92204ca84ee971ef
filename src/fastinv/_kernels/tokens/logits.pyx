"""Read a row of logits in blocks of float64, with its mask, biases and penalties applied.

Only this module knows the dtypes. It also keeps each block's peak, so that others can skip blocks.
"""

from libc.float cimport DBL_EPSILON, DBL_MAX, FLT_MAX
from libc.math cimport INFINITY, fabs, isnan, nextafterf
from libc.stdint cimport uint32_t, uint64_t, uint8_t
from libc.string cimport memcpy, memset

from ..vector.intrinsics cimport trailing_zeros
from ..vector.simd cimport (
    WIDTH, at_most, lane, less, load, mask_bits, maximum, mul_add, splat, store, vd, where,
)
from ..vector.simd32 cimport (
    FLOATS, count_bits, floats_reaching, larger_floats, largest_float, largest_lane, load_bfloat16,
    load_float16, load_float32, load_int32, load_widened, low_bits_to_exponent, mask_from_bits,
    splat_float, store_chosen, store_widened, sum_of_floats, sum_of_lanes, vf, where_floats,
)
from .text cimport PAGE, SPAN, Branch, Ids, Page, Text, page_of, seen_in


cdef enum:
    FEW = 24  # up to this many tokens of a block are quicker to list one by one than by vectors
    MOST_CHAINS = 8  # vectors that the float32 series works on at once, to hide their latency

# A penalty that lowers a peak by less leaves it a fair bound, which is not worth a pass to improve.
cdef double DEEP_DROP = 2
cdef double[8] LANE_NUMBERS = [0, 1, 2, 3, 4, 5, 6, 7]
# 2**r on [-0.5, 0.5], highest power first: numpy's Chebyshev.interpolate(exp2, 5), rounded.
cdef float[6] EXP2 = [0.0013390863, 0.009676032, 0.05550357, 0.24022107, 0.6931472, 1.0000001]


cdef inline Py_ssize_t item_size(Format format) noexcept nogil:
    return 8 if format == FLOAT64 else 4 if format == FLOAT32 else 2


cdef inline uint64_t minus_infinity(Format format) noexcept nogil:
    # Eight bytes of it.
    if format == FLOAT64:
        return 0xFFF0000000000000ULL
    if format == FLOAT32:
        return 0xFF800000FF800000ULL
    return 0xFC00FC00FC00FC00ULL if format == FLOAT16 else 0xFF80FF80FF80FF80ULL


cdef inline void copy_items(View view, size_t size, char* out) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(view.size):
        memcpy(out + i * size, view.data + i * view.stride, size)


cdef void open_row(Row* row, View logits) noexcept nogil:
    cdef Py_ssize_t size = item_size(logits.format), i
    row.data, row.format, row.size = logits.data, logits.format, logits.size
    row.blocks = (logits.size + SPAN - 1) // SPAN
    row.is_changed = row.is_raised = row.is_masked = False
    row.is_edited[0] = row.is_edited[1] = False
    row.penalised = NULL
    memset(row.states, PLAIN, row.blocks)
    if logits.stride != size:
        row.data = row.packed
        if size == 8:  # a constant size makes each copy one move
            copy_items(logits, 8, row.packed)
        elif size == 4:
            copy_items(logits, 4, row.packed)
        else:
            copy_items(logits, 2, row.packed)
    for i in range(SPAN):
        (<uint64_t*>row.last_block)[i] = minus_infinity(row.format)
    i = (row.blocks - 1) * SPAN
    memcpy(row.last_block, row.data + i * size, (row.size - i) * size)


cdef inline const char* address(const Row* row, Format format, Py_ssize_t block) noexcept nogil:
    if block == row.blocks - 1:
        return row.last_block
    return row.data + block * SPAN * item_size(format)


cdef inline vf load_floats(Format format, const char* data, Py_ssize_t i) noexcept nogil:
    if format == FLOAT32:
        return load_float32(data + 4 * i)
    return load_float16(data + 2 * i) if format == FLOAT16 else load_bfloat16(data + 2 * i)


cdef inline void widen(Format format, const char* data, Py_ssize_t n, double* out) noexcept nogil:
    cdef Py_ssize_t i
    if format == FLOAT64:
        for i from 0 <= i < n by WIDTH:
            store(out + i, load(<const double*>data + i))
    elif format == FLOAT32:
        for i from 0 <= i < n by WIDTH:
            store(out + i, load_widened(data + 4 * i))
    else:
        for i from 0 <= i < n by FLOATS:
            store_widened(out + i, load_floats(format, data, i))


cdef inline void read_edits(
    const Row* row, int layer, Py_ssize_t block, double* out
) noexcept nogil:
    cdef uint64_t bits
    cdef Py_ssize_t word, i
    for word in range(SPAN_WORDS if row.is_edited[layer] else 0):
        bits = row.edited[layer][block * SPAN_WORDS + word]
        while bits:
            i = 64 * word + trailing_zeros(bits)
            out[i] = row.edits[block * SPAN + i]
            bits &= bits - 1


cdef inline vd after_penalties(const Row* row, vd x, vd latest, vd counts) noexcept nogil:
    cdef vd repetition = splat(row.penalties.repetition)
    cdef vd repeated = where(less(splat(0), x), x / repetition, x * repetition)
    x = where(less(splat(row.penalised.window_start), latest), repeated, x)
    # Fused by hand: a token must get the same bits alone as in its block, or it misses its own
    # peak, and the compiler would fuse only one of the two.
    cdef vd counted = mul_add(counts, splat(-row.penalties.frequency), x) - row.penalties.presence
    x = where(less(splat(0), counts), counted, x)
    return maximum(x, splat(-INFINITY))  # NaN comes from a banned token, which stays so


cdef inline void read_penalties(const Row* row, Py_ssize_t block, double* out) noexcept nogil:
    cdef Branch branch = row.penalised.branches[block]
    cdef uint32_t pages = branch.pages
    cdef const Page* page
    cdef vd latest, counts
    cdef double* x
    cdef int i
    while pages:
        page = page_of(row.penalised, branch, trailing_zeros(pages))
        x = out + PAGE * trailing_zeros(pages)
        pages &= pages - 1
        for i from 0 <= i < PAGE by WIDTH:
            latest, counts = load_int32(&page.latest[i]), load_int32(&page.counts[i])
            store(x + i, after_penalties(row, load(x + i), latest, counts))


cdef void read_block(const Row* row, Py_ssize_t block, double* out) noexcept nogil:
    """Write SPAN logits. Banned tokens, and those past the end of the row, are -inf."""
    cdef uint64_t bits
    cdef Py_ssize_t word, i
    widen(row.format, address(row, row.format, block), SPAN, out)
    if row.states[block] == PLAIN:
        return
    read_edits(row, 0, block, out)
    if row.penalised:
        read_penalties(row, block, out)
        read_edits(row, 1, block, out)
    for word in range(block * SPAN_WORDS, (block + 1) * SPAN_WORDS):
        if row.is_masked and ~row.allowed[word]:
            bits = row.allowed[word]
            for i from 0 <= i < 64 by WIDTH:
                store(out + i, where(mask_from_bits(bits >> i), load(out + i), splat(-INFINITY)))
        out += 64


cdef inline double given_logit(const Row* row, Py_ssize_t token) noexcept nogil:
    cdef double[16] lanes
    cdef float single
    if row.format == FLOAT32:  # the usual case, at half the cost
        memcpy(&single, row.data + 4 * token, 4)
        return single
    cdef Py_ssize_t first = token % SPAN - token % FLOATS
    cdef const char* data = address(row, row.format, token // SPAN)
    widen(row.format, data + first * item_size(row.format), FLOATS, lanes)
    return lanes[token % FLOATS]


cdef double read_logit(const Row* row, Py_ssize_t token) noexcept nogil:
    """Return the caller's own value, before any mask or edit."""
    return given_logit(row, token)


cdef inline bint has_bit(const uint64_t* bits, size_t token) noexcept nogil:
    return bits[token >> 6] >> (token & 63) & 1


cdef inline double after_changes(const Row* row, size_t token, double logit) noexcept nogil:
    cdef int number = token % SPAN // PAGE, i = token % PAGE
    cdef const Page* page
    if row.is_masked and not has_bit(row.allowed, token):
        return -INFINITY
    if row.is_edited[1] and has_bit(row.edited[1], token):
        return row.edits[token]
    if row.is_edited[0] and has_bit(row.edited[0], token):
        logit = row.edits[token]
    if not (row.penalised and row.penalised.branches[token // SPAN].pages >> number & 1):
        return logit
    page = page_of(row.penalised, row.penalised.branches[token // SPAN], number)
    return lane(after_penalties(row, splat(logit), splat(page.latest[i]), splat(page.counts[i])), 0)


cdef double read_token(const Row* row, Py_ssize_t token) noexcept nogil:
    """Return one logit as `read_block` gives it."""
    return after_changes(row, token, read_logit(row, token))


# A maximum may drop NaN, so the two scans below also add the logits up: a sum keeps it.

cdef inline double peak_of_doubles(const double* x, vd* total) noexcept nogil:
    cdef vd peak = splat(-INFINITY), part = splat(0), a, b
    cdef Py_ssize_t i
    for i from 0 <= i < SPAN by 2 * WIDTH:
        a, b = load(x + i), load(x + i + WIDTH)
        peak, part = maximum(peak, maximum(a, b)), part + (a + b)
    total[0] = total[0] + part
    return largest_lane(peak)


cdef inline vd scan_floats(Row* row, Format format) noexcept nogil:
    cdef const char* data
    cdef vf total = load_floats(format, row.last_block, 0), peak, part, a, b
    cdef double[16] lanes
    cdef float half = 0.5  # moves the sums to the multiply-add units, which are idle here
    cdef Py_ssize_t block, i
    for block in range(row.blocks):
        data = address(row, format, block)
        a, b = load_floats(format, data, 0), load_floats(format, data, FLOATS)
        peak, part = larger_floats(a, b), a * half + b
        for i from 2 * FLOATS <= i < SPAN by 2 * FLOATS:
            a, b = load_floats(format, data, i), load_floats(format, data, i + FLOATS)
            peak, part = larger_floats(peak, larger_floats(a, b)), part * half + (a * half + b)
        total = total + part
        row.peaks[block] = largest_float(peak)
    store_widened(lanes, total)
    return load(lanes) + load(lanes + (FLOATS - WIDTH))


cdef bint find_peaks(Row* row) noexcept nogil:
    """Set the peaks of a row just opened. Return True if it is surely free of NaN and +inf."""
    cdef vd total = splat(0)
    cdef Py_ssize_t block
    if row.format == FLOAT32:  # a constant format compiles to a loop of its own
        total = scan_floats(row, FLOAT32)
    elif row.format == FLOAT16:
        total = scan_floats(row, FLOAT16)
    elif row.format == BFLOAT16:
        total = scan_floats(row, BFLOAT16)
    else:
        for block in range(row.blocks):
            row.peaks[block] = peak_of_doubles(<const double*>address(row, FLOAT64, block), &total)
    return sum_of_lanes(total) < INFINITY


cdef Py_ssize_t first_outside(const Row* row, double least) noexcept nogil:
    """Return the first token whose value is not in [least, inf), or -1."""
    cdef double[SPAN] x
    cdef Py_ssize_t token
    for token in range(row.size):
        if token % SPAN == 0:
            read_block(row, token // SPAN, x)
        if not least <= x[token % SPAN] < INFINITY:
            return token
    return -1


cdef inline float narrowed(double floor) noexcept nogil:
    """Return the least float32 that reaches a finite floor."""
    cdef float narrow = min(max(floor, -FLT_MAX), FLT_MAX)
    return nextafterf(narrow, INFINITY) if narrow < floor else narrow


cdef inline void mark_as(
    Format format, const char* data, float floor, uint64_t* marks
) noexcept nogil:
    cdef uint64_t bits
    cdef int word, i
    for word in range(SPAN_WORDS):
        marks[word] = 0
        for i from 0 <= i < 64 by FLOATS:
            bits = floats_reaching(load_floats(format, data, 64 * word + i), splat_float(floor))
            marks[word] |= bits << i


cdef inline void mark(
    const Row* row, Py_ssize_t block, float floor, uint64_t* marks
) noexcept nogil:
    """Set a bit for each of a block's values that reaches the floor as given. None is float64."""
    if row.format == FLOAT32:
        mark_as(FLOAT32, address(row, FLOAT32, block), floor, marks)
    elif row.format == FLOAT16:
        mark_as(FLOAT16, address(row, FLOAT16, block), floor, marks)
    else:
        mark_as(BFLOAT16, address(row, BFLOAT16, block), floor, marks)


cdef inline double floor_for_seen(const Row* row, double floor) noexcept nogil:
    """Return what a token of the text must reach, to reach the floor after the penalties."""
    if not row.penalised or row.penalised.window_start:  # then not all of them are penalised
        return floor
    cdef double repetition = row.penalties.repetition
    cdef double raised = min(floor * repetition, DBL_MAX) if floor > 0 else floor / repetition
    return raised - 2 * DBL_EPSILON * fabs(raised)


cdef inline Py_ssize_t list_few(
    const Row* row, Py_ssize_t block, float floor, float seen_floor, double* ids, double* logits
) noexcept nogil:
    """List a block's values that reach their floor as given, or return -1 if many do."""
    cdef uint64_t[SPAN_WORDS] marks, higher
    cdef const uint64_t* seen
    cdef uint64_t bits
    cdef Py_ssize_t size = 0, word, token
    mark(row, block, floor, marks)
    if seen_floor > floor and row.penalised.branches[block].pages:
        mark(row, block, seen_floor, higher)
        seen = seen_in(row.penalised, row.penalised.branches[block])
        for word in range(SPAN_WORDS):
            marks[word] &= higher[word] | ~seen[word]
    if count_bits(marks[0]) + count_bits(marks[1]) > FEW:
        return -1
    for word in range(SPAN_WORDS):
        bits = marks[word]
        while bits:
            token = block * SPAN + 64 * word + trailing_zeros(bits)
            ids[size], logits[size] = token, given_logit(row, token)
            size += 1
            bits &= bits - 1
    return size


cdef inline Py_ssize_t keep_changed(
    const Row* row, Py_ssize_t found, double floor, double* ids, double* logits
) noexcept nogil:
    """Apply the changes to a result of `list_few`, and keep those that still reach the floor."""
    cdef Py_ssize_t size = 0, i
    for i in range(found):
        ids[size], logits[size] = ids[i], after_changes(row, <Py_ssize_t>ids[i], logits[i])
        size += logits[size] >= floor
    return size


cdef inline Py_ssize_t list_many(
    const Row* row, Py_ssize_t block, double floor, double* ids, double* logits
) noexcept nogil:
    cdef double[SPAN] x
    cdef vd numbers = load(LANE_NUMBERS) + <double>(block * SPAN)
    cdef unsigned chosen
    cdef Py_ssize_t size = 0, i
    read_block(row, block, x)
    for i from 0 <= i < SPAN by WIDTH:
        chosen = mask_bits(at_most(splat(floor), load(x + i)))
        store_chosen(ids + size, numbers + <double>i, chosen)
        size += store_chosen(logits + size, load(x + i), chosen)
    return size


cdef Py_ssize_t list_logits(
    const Row* row, double floor, Py_ssize_t count, double* ids, double* logits
) noexcept nogil:
    """List the tokens that reach a finite floor, of which only the best `count` matter."""
    cdef float narrow_floor = narrowed(floor), seen_floor = narrowed(floor_for_seen(row, floor))
    cdef Py_ssize_t size = 0, block, found
    for block in range(row.blocks):
        if row.peaks[block] >= floor and (size < count or row.peaks[block] > floor):
            found = -1
            if row.format != FLOAT64 and (row.states[block] == PLAIN or not row.is_raised):
                found = list_few(row, block, narrow_floor, seen_floor, ids + size, logits + size)
            if found < 0:
                found = list_many(row, block, floor, ids + size, logits + size)
            elif row.states[block] != PLAIN:
                found = keep_changed(row, found, floor, ids + size, logits + size)
            size += found
    return size


cdef Py_ssize_t count_logits(
    const Row* row, double floor, Py_ssize_t first, Py_ssize_t stop
) noexcept nogil:
    """Count the tokens that reach a floor above -inf, in a range of blocks."""
    cdef double[SPAN] x
    cdef uint64_t[SPAN_WORDS] marks
    cdef float narrow_floor = narrowed(floor)
    cdef Py_ssize_t count = 0, block, i
    for block in range(first, stop):
        if row.peaks[block] < floor:
            continue
        if row.format != FLOAT64 and row.states[block] == PLAIN:
            mark(row, block, narrow_floor, marks)
            count += count_bits(marks[0]) + count_bits(marks[1])
        else:
            read_block(row, block, x)
            for i from 0 <= i < SPAN by WIDTH:
                count += count_bits(mask_bits(at_most(splat(floor), load(x + i))))
    return count


cdef inline void estimate_masses_as(
    const Row* row, Format format, float scale, double floor, double* out
) noexcept nogil:
    # Adding this rounds an exponent, and leaves it in the low bits with the bias of a float.
    cdef vf shift = splat_float(1.5 * 2.0 ** 23 + 127), peak, total
    cdef vf deepest = splat_float(-100 / scale)  # keeps the weights clear of subnormal numbers
    cdef int chains = MOST_CHAINS if FLOATS == 16 else MOST_CHAINS // 2  # as the registers allow
    cdef vf[MOST_CHAINS] shifted, r, series
    cdef vf[6] terms
    cdef const char* data
    cdef Py_ssize_t block, i, j, k
    for k in range(6):
        terms[k] = splat_float(EXP2[k])
    for block in range(row.blocks):
        out[block] = 0
        if row.states[block] != PLAIN or row.peaks[block] < floor:
            continue
        data = address(row, format, block)
        peak, total = splat_float(row.peaks[block]), splat_float(0)
        for i from 0 <= i < SPAN by chains * FLOATS:
            for j in range(chains):
                r[j] = larger_floats(load_floats(format, data, i + j * FLOATS) - peak, deepest)
                shifted[j] = r[j] * scale + shift
                r[j] = r[j] * scale + (shift - shifted[j])
                series[j] = terms[0]
            for k in range(1, 6):
                for j in range(chains):
                    series[j] = series[j] * r[j] + terms[k]
            for j in range(chains):
                total = series[j] * low_bits_to_exponent(shifted[j]) + total
        out[block] = sum_of_floats(total)


cdef double estimate_masses(const Row* row, double scale, double floor, double* out) noexcept nogil:
    """Sum 2**((logit - peak) * scale) in float32, over each plain block that reaches the floor.

    Other blocks get 0. Return a bound on the relative error, or 0 if float32 cannot serve.
    """
    if row.format == FLOAT64 or not 1e-20 < scale < 1e20:  # so that no product leaves its range
        return 0
    if row.format == FLOAT32:
        estimate_masses_as(row, FLOAT32, scale, floor, out)
    elif row.format == FLOAT16:
        estimate_masses_as(row, FLOAT16, scale, floor, out)
    else:
        estimate_masses_as(row, BFLOAT16, scale, floor, out)
    # In roundings of 2**-24. Three in an exponent, whose weighted mean is at most log2(SPAN), cost
    # 15. The series costs 7, the sum across lanes 4, and the sum in a lane one for each term.
    return (26 + SPAN // FLOATS) * 2.0 ** -24


cdef inline uint8_t pack_eight(const char* booleans) noexcept nogil:
    cdef uint64_t word, low = 0x7F7F7F7F7F7F7F7FULL
    memcpy(&word, booleans, 8)
    # Set the top bit of each byte that is not zero; the product lines those bits up.
    return ((((word & low) + low) | word) & ~low) * 0x0002040810204081ULL >> 56


cdef void note_bans(Row* row) noexcept nogil:
    cdef uint64_t first, second
    cdef Py_ssize_t block
    row.is_changed = row.is_masked = True
    for block in range(row.blocks):
        first, second = row.allowed[SPAN_WORDS * block], row.allowed[SPAN_WORDS * block + 1]
        if not first | second:
            row.states[block], row.peaks[block] = EXACT, -INFINITY
        elif ~(first & second):
            row.states[block] = BOUND


cdef void apply_mask(Row* row, View mask) noexcept nogil:
    """Ban the tokens that the mask bans, and those past its end."""
    cdef uint8_t* packed = <uint8_t*>row.allowed
    cdef Py_ssize_t whole, i
    memset(packed, 0, row.blocks * SPAN_WORDS * 8)
    if mask.format == PACKED:
        mask.size = min(mask.size, row.blocks * SPAN_WORDS * 2)
        copy_items(mask, 4, <char*>packed)
    else:
        mask.size = min(mask.size, row.size)
        whole = mask.size // 8 if mask.stride == 1 else 0
        for i in range(whole):
            packed[i] = pack_eight(mask.data + 8 * i)
        for i in range(8 * whole, mask.size):
            packed[i >> 3] |= (mask.data[i * mask.stride] != 0) << (i & 7)
    note_bans(row)


cdef void allow_only(Row* row, Ids ids) noexcept nogil:
    """Ban all other tokens. This comes after any mask, and before any edit."""
    cdef uint64_t* listed = row.edited[0]
    cdef Py_ssize_t i
    memset(listed, 0, row.blocks * SPAN_WORDS * 8)
    for i in range(ids.size):
        if ids.data[i] < row.size:
            listed[ids.data[i] >> 6] |= 1ULL << (ids.data[i] & 63)
    for i in range(row.blocks * SPAN_WORDS):
        row.allowed[i] = listed[i] & row.allowed[i] if row.is_masked else listed[i]
    note_bans(row)


cdef void shift_logit(Row* row, Py_ssize_t token, double change) noexcept nogil:
    """Add to a logit, if the row has it. A change of -inf bans the token."""
    cdef int layer = row.penalised != NULL
    cdef Py_ssize_t block = token // SPAN
    if token >= row.size:
        return
    cdef double logit = read_token(row, token) + change
    if isnan(logit):  # from infinities of both signs: a banned token stays banned
        logit = -INFINITY
    if not row.is_edited[layer]:
        memset(row.edited[layer], 0, row.blocks * SPAN_WORDS * 8)
        row.is_changed = row.is_edited[layer] = True
    row.edited[layer][token >> 6] |= 1ULL << (token & 63)
    row.edits[token], row.is_raised = logit, row.is_raised or change > 0
    row.states[block], row.peaks[block] = BOUND, max(row.peaks[block], logit)


cdef inline void lower_bounds(Row* row, Format format) noexcept nogil:
    """Bound each penalised block by its largest spared logit, or its peak after the penalty."""
    cdef double repetition = row.penalties.repetition, bound
    cdef double shrink = (1 + 4 * DBL_EPSILON) / repetition  # rounded up, as this is a bound
    cdef vf lowest = splat_float(-INFINITY), spared, x
    cdef const uint64_t* seen
    cdef const char* data
    cdef Py_ssize_t block, i
    for block in range(row.blocks):
        bound = min(row.peaks[block] * shrink, row.peaks[block] * repetition)
        if row.peaks[block] - bound > DEEP_DROP and row.penalised.branches[block].pages:
            seen = seen_in(row.penalised, row.penalised.branches[block])
            data, spared = address(row, format, block), lowest
            for i from 0 <= i < SPAN by FLOATS:
                x = where_floats(seen[i >> 6] >> (i & 63), lowest, load_floats(format, data, i))
                spared = larger_floats(spared, x)
            row.peaks[block] = min(row.peaks[block], max(bound, <double>largest_float(spared)))


cdef void penalise(Row* row, const Text* text, Penalties penalties) noexcept nogil:
    """Penalise the tokens of an indexed text. The work waits until a block is read."""
    cdef bint raises = penalties.repetition < 1 or min(penalties.frequency, penalties.presence) < 0
    cdef const Branch* branches = text.branches
    cdef uint8_t* states = row.states
    cdef Py_ssize_t blocks = row.blocks, block
    row.is_changed, row.penalised, row.penalties = True, text, penalties
    row.is_raised |= raises
    for block in range(blocks):
        states[block] = BOUND if branches[block].pages else states[block]
    if raises:
        for block in range(blocks):
            settle_peak(row, block)
    elif penalties.repetition > 1 and not (text.window_start or row.is_raised):
        if row.format == FLOAT32:
            lower_bounds(row, FLOAT32)
        elif row.format != FLOAT64:
            lower_bounds(row, row.format)


cdef void settle_peak(Row* row, Py_ssize_t block) noexcept nogil:
    """Replace a bound by the block's largest logit."""
    cdef double[SPAN] x
    cdef vd unused = splat(0)
    if row.states[block] == BOUND:
        read_block(row, block, x)
        row.states[block], row.peaks[block] = EXACT, peak_of_doubles(x, &unused)


cdef double find_top(Row* row) noexcept nogil:
    """Return the largest logit. No peak is above it afterwards."""
    cdef vd highest = splat(-INFINITY)
    cdef Py_ssize_t block
    store(row.peaks + row.blocks, highest)
    for block from 0 <= block < row.blocks by WIDTH:
        highest = maximum(load(row.peaks + block), highest)
    cdef double top = largest_lane(highest)
    if not row.is_changed:
        return top
    block = 0
    while row.peaks[block] < top:
        block += 1
    settle_peak(row, block)  # the likeliest holder, which spares most of the others
    top = row.peaks[block]
    for block in range(row.blocks):
        if row.peaks[block] > top:
            settle_peak(row, block)
            top = max(top, row.peaks[block])
    return top
