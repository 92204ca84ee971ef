"""Read a row of logits in blocks of float64, with its mask, biases and penalties applied.

Only this module knows the dtypes. It also keeps each block's peak, so that others can skip blocks.
"""

from libc.math cimport INFINITY, NAN, isnan
from libc.stdint cimport int64_t, uint64_t, uint8_t
from libc.string cimport memcpy, memset

from ..vector.intrinsics cimport trailing_zeros
from ..vector.simd cimport WIDTH, load, maximum, splat, store, vd, where
from ..vector.simd32 cimport (
    FLOATS, larger_floats, largest_float, largest_lane, load_bfloat16, load_float16, load_float32,
    load_widened, mask_from_bits, store_widened, sum_of_lanes, vf,
)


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
    row.is_masked = row.is_edited = False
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


cdef void read_block(const Row* row, Py_ssize_t block, double* out) noexcept nogil:
    """Write SPAN logits. Banned tokens, and those past the end of the row, are -inf."""
    cdef uint64_t bits
    cdef Py_ssize_t word, i
    widen(row.format, address(row, row.format, block), SPAN, out)
    for word in range(block * SPAN_WORDS, (block + 1) * SPAN_WORDS):
        bits = row.edited[word] if row.is_edited else 0
        while bits:
            i = trailing_zeros(bits)
            out[i] = row.edits[64 * word + i]
            bits &= bits - 1
        if row.is_masked and ~row.allowed[word]:
            bits = row.allowed[word]
            for i from 0 <= i < 64 by WIDTH:
                store(out + i, where(mask_from_bits(bits >> i), load(out + i), splat(-INFINITY)))
        out += 64


cdef double read_logit(const Row* row, Py_ssize_t token) noexcept nogil:
    """Return the caller's own value, before any mask or edit."""
    cdef double[16] lanes
    cdef float single
    if row.format == FLOAT32:  # the usual case, at half the cost
        memcpy(&single, row.data + 4 * token, 4)
        return single
    cdef Py_ssize_t first = token % SPAN - token % FLOATS
    cdef const char* data = address(row, row.format, token // SPAN)
    widen(row.format, data + first * item_size(row.format), FLOATS, lanes)
    return lanes[token % FLOATS]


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


# A mask or an edit that may change a peak sets it to NaN, and `settle_peaks` finds it again.

cdef inline uint8_t pack_eight(const char* booleans) noexcept nogil:
    cdef uint64_t word, low = 0x7F7F7F7F7F7F7F7FULL
    memcpy(&word, booleans, 8)
    # Set the top bit of each byte that is not zero; the product lines those bits up.
    return ((((word & low) + low) | word) & ~low) * 0x0002040810204081ULL >> 56


cdef void apply_mask(Row* row, View mask) noexcept nogil:
    """Ban the tokens that the mask bans, and those past its end."""
    cdef uint8_t* packed = <uint8_t*>row.allowed
    cdef Py_ssize_t whole = mask.size // 8 if mask.stride == 1 else 0, block, i
    cdef uint64_t first, second
    memset(packed, 0, row.blocks * SPAN_WORDS * 8)
    if mask.format == PACKED:
        mask.size = min(mask.size, row.blocks * SPAN_WORDS * 2)
        copy_items(mask, 4, <char*>packed)
    else:
        for i in range(whole):
            packed[i] = pack_eight(mask.data + 8 * i)
        for i in range(8 * whole, mask.size):
            packed[i >> 3] |= (mask.data[i * mask.stride] != 0) << (i & 7)
    row.is_masked = True
    for block in range(row.blocks):
        first, second = row.allowed[SPAN_WORDS * block], row.allowed[SPAN_WORDS * block + 1]
        if ~(first & second):
            row.peaks[block] = NAN if first | second else -INFINITY


cdef inline double* start_edit(Row* row, Py_ssize_t token) noexcept nogil:
    cdef uint64_t bit = 1ULL << (token & 63)
    if not row.is_edited:
        memset(row.edited, 0, row.blocks * SPAN_WORDS * 8)
        row.is_edited = True
    if not row.edited[token >> 6] & bit:
        row.edited[token >> 6] |= bit
        row.edits[token] = read_logit(row, token)
    return row.edits + token


cdef inline void finish_edit(Row* row, Py_ssize_t token, double logit) noexcept nogil:
    if isnan(logit):  # from infinities of both signs: a banned token stays banned
        logit = -INFINITY
    if max(logit, row.edits[token]) >= row.peaks[token // SPAN]:
        row.peaks[token // SPAN] = NAN
    row.edits[token] = logit


cdef void add_bias(Row* row, const int64_t* ids, const double* bias, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        finish_edit(row, ids[i], start_edit(row, ids[i])[0] + bias[i])


cdef void penalise(
    Row* row, const int64_t* history, Py_ssize_t n, Penalties penalties, double* counts
) noexcept nogil:
    """Penalise each distinct id once. `counts` is room for a number for each token."""
    cdef double logit
    cdef Py_ssize_t token, i
    if penalties.repetition == 1 and penalties.frequency == 0 and penalties.presence == 0:
        return
    for i in range(n):
        counts[history[i]] = 0
    for i in range(n):
        counts[history[i]] += 1
    for i in range(n):
        token = history[i]
        if counts[token]:
            logit = start_edit(row, token)[0]
            logit = logit / penalties.repetition if logit > 0 else logit * penalties.repetition
            finish_edit(
                row, token, logit - counts[token] * penalties.frequency - penalties.presence
            )
            counts[token] = 0


cdef double settle_peaks(Row* row) noexcept nogil:
    """Bring the peaks up to date, and return the largest."""
    cdef double[SPAN] x
    cdef vd top = splat(-INFINITY), unused = splat(0)
    cdef Py_ssize_t block
    for block in range(row.blocks if row.is_masked or row.is_edited else 0):
        if isnan(row.peaks[block]):
            read_block(row, block, x)
            row.peaks[block] = peak_of_doubles(x, &unused)
    store(row.peaks + row.blocks, top)
    for block from 0 <= block < row.blocks by WIDTH:
        top = maximum(load(row.peaks + block), top)
    return largest_lane(top)
