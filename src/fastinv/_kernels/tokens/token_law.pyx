"""Turn a row of logits into the law of the next token, and draw from it.

Block peaks and block masses give a floor that no kept logit is below. Only the tokens above it
are listed, and each filter then cuts that list. With no filter, nothing is listed.
"""

from libc.float cimport DBL_MAX, DBL_MIN
from libc.math cimport INFINITY, M_LN2, M_LOG2E, log, log2, nextafter
from libc.stdint cimport int64_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy, memset

from ..special.elementary cimport absolute
from ..special.polynomials cimport exp2_series
from ..vector.simd cimport (
    WIDTH, at_most, from_bits, less, load, mask_bits, maximum, minimum, mul_add, splat, store,
    to_bits, vd, where,
)
from ..vector.simd32 cimport largest_lane, store_chosen, sum_of_lanes
from .logits cimport SPAN, read_block
from .shortlist cimport (
    GROUP, Cut, add_up, close_gaps, find_cut, keep, search, set_size, weigh_equally,
)


cdef enum:
    ZERO_EXPONENT = -1023  # its biased form is the bits of 0.0, the weight of NaN and -inf too

# A mass or a ratio this close to its threshold counts as reaching it, so that rounding does not
# decide cases such as top_p = 0.07 with 100 equal logits.
cdef double SLACK = 1e-13
cdef double[8] LANE_NUMBERS = [0, 1, 2, 3, 4, 5, 6, 7]


cdef inline double weigh(
    const Law* law, const double* logits, Py_ssize_t n, double* out
) noexcept nogil:
    """Return the weight of n padded logits, and write each one's unless `out` is NULL."""
    cdef double top = law.top, scale = law.scale
    # Adding this rounds an exponent, and leaves it in the low bits with the bias of a double.
    cdef double shift = 1.5 * 2.0 ** 52 + 1023
    cdef vd[GROUP] shifted, r, series
    cdef vd total = splat(0), exponent, power
    cdef Py_ssize_t i, j
    for i from 0 <= i < n by GROUP * WIDTH:
        for j in range(GROUP):
            exponent = maximum((load(logits + i + j * WIDTH) - top) * scale, splat(ZERO_EXPONENT))
            shifted[j] = exponent + shift
            r[j] = exponent - (shifted[j] - shift)
        exp2_series(r, series, GROUP)
        for j in range(GROUP):
            power = from_bits(to_bits(shifted[j]) << 52)
            total = mul_add(series[j], power, total)
            if out:
                store(out + i + j * WIDTH, series[j] * power)
    return sum_of_lanes(total)


cdef void weigh_blocks(Law* law) noexcept nogil:
    cdef double[SPAN] logits
    cdef Py_ssize_t block
    for block in range(law.row.blocks):
        law.masses[block] = 0
        if (law.row.peaks[block] - law.top) * law.scale > ZERO_EXPONENT:
            read_block(&law.row, block, logits)
            law.masses[block] = weigh(law, logits, SPAN, NULL)
    law.total = add_up(law.masses, law.row.blocks)


cdef void weigh_kept(Law* law) noexcept nogil:
    law.kept.total = weigh(law, law.kept.logits, law.kept.size, law.kept.weights)


cdef inline void set_temperature(Law* law, double temperature) noexcept nogil:
    law.scale = min(M_LOG2E / temperature, DBL_MAX)


cdef double floor_for_ratio(const Law* law, double ratio) noexcept nogil:
    """Return the least logit that weighs `ratio` or more."""
    cdef double gap = (log2(ratio) - SLACK) / law.scale
    cdef double floor = law.top + gap
    return max(nextafter(floor, INFINITY) if floor - law.top < gap else floor, -DBL_MAX)


cdef double floor_for_count(Law* law, Py_ssize_t count) noexcept nogil:
    # If the row is split into parts, `count` logits reach the peak of that rank among the parts.
    # The parts are the blocks or, if those are too few, sixteen interleaved parts of each.
    cdef double[SPAN] logits
    cdef double* peaks = law.kept.logits
    cdef Py_ssize_t parts = 1 if 3 * count <= 2 * law.row.blocks else 16, block, first, i
    cdef vd peak
    if count > parts * law.row.blocks:
        return -DBL_MAX
    if parts == 1:
        for block from 0 <= block < law.row.blocks by WIDTH:
            store(peaks + block, maximum(load(law.row.peaks + block), splat(-DBL_MAX)))
    else:
        for block in range(law.row.blocks):
            read_block(&law.row, block, logits)
            for first from 0 <= first < 16 by WIDTH:
                peak = splat(-DBL_MAX)
                for i from first <= i < SPAN by 16:
                    peak = maximum(load(logits + i), peak)
                store(peaks + 16 * block + first, peak)
    law.kept.size = parts * law.row.blocks
    weigh_equally(&law.kept)
    return find_cut(&law.kept, law.kept.logits, count).key


cdef double floor_for_mass(Law* law, double share) noexcept nogil:
    # The tokens that are lighter than level / SPAN weigh at most min(level, mass) in each block.
    # That bound is concave in the level, so scaling the level up to the budget never overshoots.
    cdef double budget = 0.999 * (1 - share) * law.total, level = budget / law.row.blocks
    cdef vd bound
    cdef Py_ssize_t block
    store(law.masses + law.row.blocks, splat(0))
    for _ in range(3):
        bound = splat(0)
        for block from 0 <= block < law.row.blocks by WIDTH:
            bound += minimum(load(law.masses + block), splat(level))
        level *= budget / sum_of_lanes(bound)
    return floor_for_ratio(law, level / SPAN)


cdef void list_tokens(Law* law, double floor, Py_ssize_t count) noexcept nogil:
    """List the tokens whose logits reach the floor, of which only the best `count` matter."""
    cdef double[SPAN] buffer
    cdef double* ids = law.kept.ids
    cdef double* logits = law.kept.logits
    cdef vd numbers
    cdef unsigned chosen
    cdef Py_ssize_t size = 0, block, i
    for block in range(law.row.blocks):
        if law.row.peaks[block] > floor or (law.row.peaks[block] == floor and size < count):
            read_block(&law.row, block, buffer)
            numbers = load(LANE_NUMBERS) + <double>(block * SPAN)
            for i from 0 <= i < SPAN by WIDTH:
                chosen = mask_bits(at_most(splat(floor), load(buffer + i)))
                store_chosen(ids + size, numbers + <double>i, chosen)
                size += store_chosen(logits + size, load(buffer + i), chosen)
    set_size(&law.kept, size)


cdef void keep_count(Law* law, Py_ssize_t count) noexcept nogil:
    close_gaps(&law.kept)
    if count < law.kept.size:
        weigh_equally(&law.kept)
        keep(&law.kept, law.kept.logits, find_cut(&law.kept, law.kept.logits, count))
        close_gaps(&law.kept)


cdef void keep_mass(Law* law, const double* keys, double mass) noexcept nogil:
    close_gaps(&law.kept)
    keep(&law.kept, keys, find_cut(&law.kept, keys, max(mass * (1 - SLACK), DBL_MIN)))


cdef void keep_typical(Law* law, double share) noexcept nogil:
    # Surprise less entropy is the mean log-weight less the token's own.
    cdef vd moment = splat(0), top = splat(-INFINITY), exponent, each
    cdef Py_ssize_t i
    close_gaps(&law.kept)
    for i from 0 <= i < law.kept.size by WIDTH:
        exponent = maximum(splat(-2000), (load(law.kept.logits + i) - law.top) * law.scale)
        each = load(law.kept.weights + i)
        moment += where(less(splat(0), each), each * exponent, splat(0))
        store(law.keys + i, exponent)
    cdef double mean = sum_of_lanes(moment) / law.kept.total
    for i from 0 <= i < law.kept.size by WIDTH:
        store(law.keys + i, -absolute(load(law.keys + i) - mean))
    keep_mass(law, law.keys, share * law.kept.total)
    # The likeliest token may be gone.
    for i from 0 <= i < law.kept.size by WIDTH:
        top = maximum(load(law.kept.logits + i), top)
    if largest_lane(top) != law.top:
        law.top = largest_lane(top)
        weigh_kept(law)


cdef void apply_filters(Law* law, double top, Filters filters) noexcept nogil:
    """Make the law of a row whose peaks are settled, and whose largest logit is `top`."""
    if filters.temperature == 0:
        filters = Filters(filters.order, 1, 1, 1, 0, 1)
    cdef bint by_count = 0 < filters.top_k < law.row.size
    cdef bint by_mass = filters.top_p < 1, by_ratio = filters.min_p > 0
    cdef bint by_surprise = filters.typical_p < 1
    cdef bint heats_last = filters.order == LLAMA_CPP and filters.temperature != 1
    cdef bint surprise_first = filters.order == LLAMA_CPP and by_surprise
    law.top = top
    law.keeps_all = not (by_count or by_mass or by_ratio or by_surprise)
    set_temperature(law, 1 if heats_last and not law.keeps_all else filters.temperature)
    if law.keeps_all:
        weigh_blocks(law)
        return

    # Top-k and min-p commute, so min-p can act at once unless a filter by mass comes before it.
    cdef bint ratio_first = (
        by_ratio and not surprise_first and (filters.order == VLLM or not by_mass)
    )
    cdef bint mass_first = by_mass and not (by_count or ratio_first or surprise_first)
    cdef double whole, floor = floor_for_count(law, filters.top_k) if by_count else -DBL_MAX
    if mass_first:
        weigh_blocks(law)
        floor = floor_for_mass(law, filters.top_p)
    if ratio_first or (by_ratio and mass_first):
        floor = max(floor, floor_for_ratio(law, filters.min_p))
    list_tokens(law, floor, filters.top_k if by_count else law.row.size)

    if by_count:
        keep_count(law, filters.top_k)
    weigh_kept(law)
    if surprise_first:
        keep_typical(law, filters.typical_p)
    if by_mass:
        whole = law.total if mass_first else law.kept.total
        keep_mass(law, law.kept.logits, filters.top_p * whole)
    if by_ratio and not (ratio_first or mass_first):
        keep(&law.kept, law.kept.logits, Cut(floor_for_ratio(law, filters.min_p), INFINITY))
    if by_surprise and not surprise_first:
        keep_typical(law, filters.typical_p)
    if heats_last:
        set_temperature(law, filters.temperature)
        weigh_kept(law)


cdef inline double total_weight(const Law* law) noexcept nogil:
    return law.total if law.keeps_all else law.kept.total


cdef inline double log_weight(const Law* law, double logit) noexcept nogil:
    return (logit - law.top) * law.scale * M_LN2


cdef Py_ssize_t draw(const Law* law, double u, double* logprob) noexcept nogil:
    """Return the token at u, and set its log-probability unless that is NULL."""
    cdef double[SPAN] logits, weights
    cdef double mass = u * total_weight(law) if u < 1 else INFINITY, logit
    cdef Py_ssize_t token, block, i
    if law.keeps_all:
        block = search(law.masses, law.row.blocks, &mass)
        read_block(&law.row, block, logits)
        weigh(law, logits, SPAN, weights)
        i = search(weights, SPAN, &mass)
        token, logit = block * SPAN + i, logits[i]
    else:
        i = search(law.kept.weights, law.kept.size, &mass)
        token, logit = <Py_ssize_t>law.kept.ids[i], law.kept.logits[i]
    if logprob:
        logprob[0] = log_weight(law, logit) - log(total_weight(law))
    return token


cdef void write_probabilities(const Law* law, double* out) noexcept nogil:
    cdef double[SPAN] values
    cdef double total = total_weight(law)
    cdef Py_ssize_t block, i
    if not law.keeps_all:
        memset(out, 0, 8 * law.row.size)
        for i in range(law.kept.size):
            out[<Py_ssize_t>law.kept.ids[i]] = law.kept.weights[i] / total
        return
    for block in range(law.row.blocks):
        read_block(&law.row, block, values)
        weigh(law, values, SPAN, values)
        for i from 0 <= i < SPAN by WIDTH:
            store(values + i, load(values + i) / splat(total))
        memcpy(out + block * SPAN, values, 8 * min(law.row.size - block * SPAN, <Py_ssize_t>SPAN))


cdef int likelier_first(const void* first, const void* second) noexcept nogil:
    # Each points to the address of a listed logit, and those addresses rise with the id.
    cdef const double* a = (<const double**>first)[0]
    cdef const double* b = (<const double**>second)[0]
    return -1 if a[0] > b[0] or (a[0] == b[0] and a < b) else a != b


cdef void write_likeliest(Law* law, Py_ssize_t n, int64_t* ids, double* logprobs) noexcept nogil:
    """Write the n likeliest tokens in order, then -1 and -inf if too few are kept.

    This spoils the law for further draws.
    """
    cdef const double** ranked = <const double**>law.keys
    cdef Py_ssize_t i
    cdef double log_total = log(total_weight(law))
    if law.keeps_all:
        list_tokens(law, floor_for_count(law, n), n)
    keep_count(law, n)
    for i in range(law.kept.size):
        ranked[i] = law.kept.logits + i
    qsort(ranked, law.kept.size, sizeof(double*), likelier_first)
    for i in range(n):
        ids[i], logprobs[i] = -1, -INFINITY
        if i < law.kept.size:
            ids[i] = <int64_t>law.kept.ids[ranked[i] - law.kept.logits]
            logprobs[i] = log_weight(law, ranked[i][0]) - log_total
