"""Cut a list of weighted tokens down to its best by some key, without sorting, and draw from it."""

from libc.float cimport DBL_MIN
from libc.math cimport INFINITY, NAN, nextafter

from ..vector.simd cimport (
    WIDTH, at_most, equal, is_nan, less, load, mask_bits, maximum, minimum, splat, store, vd, vmask,
    where,
)
from ..vector.simd32 cimport largest_lane, mask_from_bits, store_chosen, sum_of_lanes


cdef enum:
    CHUNK = 32  # weights that a search steps over at once
    SAMPLE = 256  # tokens that stand for a long list
    MARGIN = 20  # ranks in the sample; the error of an estimated rank has a deviation of about 8
    LONG = 3000  # from this size on, a sample saves time


cdef void set_size(Shortlist* tokens, Py_ssize_t size) noexcept nogil:
    cdef int i
    tokens.size, tokens.has_gaps = size, False
    for i in range(GROUP):
        store(tokens.logits + size + i * WIDTH, splat(NAN))
        store(tokens.weights + size + i * WIDTH, splat(0))


cdef void weigh_equally(Shortlist* tokens) noexcept nogil:
    """Make mass mean a count of tokens."""
    cdef Py_ssize_t i
    for i from 0 <= i < tokens.size by WIDTH:
        store(tokens.weights + i, splat(1))
    set_size(tokens, tokens.size)
    tokens.total = tokens.size


cdef void close_gaps(Shortlist* tokens) noexcept nogil:
    cdef Shortlist kept = tokens[0]
    cdef unsigned chosen
    cdef Py_ssize_t size = 0, i
    if not kept.has_gaps:
        return
    for i from 0 <= i < kept.size by WIDTH:
        chosen = mask_bits(~is_nan(load(kept.logits + i)))
        store_chosen(kept.ids + size, load(kept.ids + i), chosen)
        store_chosen(kept.weights + size, load(kept.weights + i), chosen)
        size += store_chosen(kept.logits + size, load(kept.logits + i), chosen)
    set_size(tokens, size)


# The tokens among which a cut still lies. Their keys span [low, high], and NaN pads them.
cdef struct Undecided:
    const double* keys
    const double* weights
    Py_ssize_t size
    double low, high


cdef inline void find_range(Undecided* rest) noexcept nogil:
    cdef vd low = splat(INFINITY), high = splat(-INFINITY)
    cdef Py_ssize_t i
    for i from 0 <= i < rest.size by WIDTH:
        low, high = minimum(load(rest.keys + i), low), maximum(load(rest.keys + i), high)
    rest.low, rest.high = -largest_lane(-low), largest_lane(high)


cdef inline double choose_pivot(const Undecided* rest) noexcept nogil:
    # The mean of a few keys splits typical tokens evenly. Staying clear of the ends of the range
    # shrinks it by an eighth or more, which bounds the number of rounds for any keys.
    cdef double pivot = 0, margin = rest.high / 8 - rest.low / 8
    cdef Py_ssize_t i
    for i in range(1, 8, 2):
        pivot += rest.keys[rest.size * i >> 3] / 4
    pivot = min(max(pivot, rest.low + margin), rest.high - margin)
    return pivot if pivot < rest.high else rest.low


cdef inline double mass_above(const Undecided* rest, double pivot) noexcept nogil:
    cdef vd mass = splat(0)
    cdef Py_ssize_t i
    for i from 0 <= i < rest.size by WIDTH:
        mass += where(less(splat(pivot), load(rest.keys + i)), load(rest.weights + i), splat(0))
    return sum_of_lanes(mass)


cdef inline void take_side(
    Undecided* rest, double pivot, bint upper, double* keys, double* weights
) noexcept nogil:
    cdef vd key
    cdef unsigned chosen
    cdef Py_ssize_t size = 0, i
    for i from 0 <= i < rest.size by WIDTH:
        key = load(rest.keys + i)
        chosen = mask_bits(less(splat(pivot), key) if upper else at_most(key, splat(pivot)))
        store_chosen(weights + size, load(rest.weights + i), chosen)
        size += store_chosen(keys + size, key, chosen)
    store(keys + size, splat(NAN))
    rest.keys, rest.weights, rest.size = keys, weights, size


cdef Cut select(Undecided rest, double mass, const Shortlist* room) noexcept nogil:
    # Quickselect with weights.
    cdef double pivot, above
    while True:
        find_range(&rest)
        if not rest.low < rest.high:
            return Cut(rest.low, mass)
        pivot = choose_pivot(&rest)
        above = mass_above(&rest, pivot)
        take_side(&rest, pivot, above >= mass, room.spare_keys, room.spare_weights)
        if above < mass:
            mass -= above


cdef void guess_range(Undecided* rest, double dropped, const Shortlist* room) noexcept nogil:
    """Set a range that probably holds the cut past which the tokens weigh `dropped`."""
    # A sample misses the few heavy tokens, so it is read from the light end, with negated keys.
    cdef double[SAMPLE + 8] keys, weights, ones
    cdef Undecided sample = Undecided(&keys[0], &weights[0], SAMPLE, 0, 0)
    cdef Py_ssize_t gap = rest.size // SAMPLE, at, i
    for i in range(SAMPLE):
        at = rest.size * i // SAMPLE + (gap * (157 * i % SAMPLE)) // SAMPLE  # follows no period
        keys[i], weights[i], ones[i] = -rest.keys[at], rest.weights[at], 1
    store(keys + <int>SAMPLE, splat(NAN))
    cdef double key = select(sample, max(dropped * SAMPLE / rest.size, DBL_MIN), room).key
    sample.weights = ones
    cdef double rank = mass_above(&sample, key)
    if mass_above(&sample, nextafter(key, -INFINITY)) - rank > 2 * MARGIN:  # a large tie
        rest.low = rest.high = -key
        return
    rest.low = -select(sample, rank - MARGIN, room).key if rank > MARGIN else -INFINITY
    rest.high = -select(sample, rank + MARGIN, room).key if rank + MARGIN < SAMPLE else INFINITY


cdef void try_range(Undecided* rest, double* mass, const Shortlist* room) noexcept nogil:
    """If the cut lies in the guessed range, leave only the tokens there undecided."""
    cdef Undecided every = rest[0]
    cdef double* keys = room.spare_keys
    cdef double* weights = room.spare_weights
    cdef vd above = splat(0), key
    cdef vmask higher
    cdef unsigned chosen
    cdef Py_ssize_t size = 0, i
    for i from 0 <= i < every.size by WIDTH:
        key = load(every.keys + i)
        higher = less(splat(every.high), key)
        above += where(higher, load(every.weights + i), splat(0))
        chosen = mask_bits(at_most(splat(every.low), key) & ~higher)
        store_chosen(weights + size, load(every.weights + i), chosen)
        size += store_chosen(keys + size, key, chosen)
    store(keys + size, splat(NAN))
    cdef double left = mass[0] - sum_of_lanes(above)
    if 0 < left <= add_up(weights, size):
        rest.keys, rest.weights, rest.size, mass[0] = keys, weights, size, left


cdef Cut find_cut(const Shortlist* tokens, const double* keys, double mass) noexcept nogil:
    """Find the shortest prefix that reaches a positive `mass`, or else all the tokens.

    The list has no gaps. `keys` has one for each token, and is padded with NaN.
    """
    cdef Undecided rest = Undecided(keys, tokens.weights, tokens.size, 0, 0)
    cdef double above
    if rest.size >= LONG:  # Floyd and Rivest's idea
        guess_range(&rest, tokens.total - mass, tokens)
        if rest.low < rest.high:
            try_range(&rest, &mass, tokens)
        else:
            above = mass_above(&rest, rest.high)
            if above < mass <= mass_above(&rest, nextafter(rest.low, -INFINITY)):
                return Cut(rest.low, mass - above)
    return select(rest, mass, tokens)


cdef Py_ssize_t size_of_cut(const Shortlist* tokens, const double* keys, Cut cut) noexcept nogil:
    """Return how many tokens `keep` would leave."""
    cdef Py_ssize_t size = 0, i
    for i in range(tokens.size):
        size += keys[i] > cut.key
        if keys[i] == cut.key and cut.for_ties > 0:
            size += 1
            cut.for_ties -= tokens.weights[i]
    return size


cdef inline unsigned admit_ties(vmask tied, const double* weights, double* room) noexcept nogil:
    cdef double mass = sum_of_lanes(where(tied, load(weights), splat(0)))
    cdef unsigned admitted = 0
    cdef int i
    if mass < room[0]:
        room[0] -= mass
        return mask_bits(tied)
    for i in range(WIDTH):
        if mask_bits(tied) >> i & 1 and room[0] > 0:
            admitted |= 1 << i
            room[0] -= weights[i]
    return admitted


cdef void keep(Shortlist* tokens, const double* keys, Cut cut) noexcept nogil:
    """Drop the tokens past the cut."""
    cdef Shortlist kept = tokens[0]
    cdef vmask chosen, tied
    cdef vd total = splat(0), weight
    cdef Py_ssize_t i
    for i from 0 <= i < kept.size by WIDTH:
        chosen, tied = less(splat(cut.key), load(keys + i)), equal(splat(cut.key), load(keys + i))
        if mask_bits(tied) and cut.for_ties > 0:
            chosen = chosen | mask_from_bits(admit_ties(tied, kept.weights + i, &cut.for_ties))
        weight = where(chosen, load(kept.weights + i), splat(0))
        total += weight
        store(kept.weights + i, weight)
        store(kept.logits + i, where(chosen, load(kept.logits + i), splat(NAN)))
    tokens.total, tokens.has_gaps = sum_of_lanes(total), True


cdef inline double sum_of(const double* weights, Py_ssize_t n) noexcept nogil:
    cdef vd even = splat(0), odd = splat(0)
    cdef double rest = 0
    cdef Py_ssize_t whole = n - n % (2 * WIDTH), i
    for i from 0 <= i < whole by 2 * WIDTH:
        even, odd = even + load(weights + i), odd + load(weights + i + WIDTH)
    for i in range(whole, n):
        rest += weights[i]
    return sum_of_lanes(even + odd) + rest


cdef double add_up(const double* weights, Py_ssize_t n) noexcept nogil:
    return sum_of(weights, n)


cdef Py_ssize_t search(const double* weights, Py_ssize_t n, double* mass) noexcept nogil:
    """Return the first item whose cumulative weight exceeds `mass`, or else the last with weight.

    `mass` becomes the part of it that falls within that item, for a search among the item's parts.
    """
    cdef double left = mass[0], chunk
    cdef Py_ssize_t start = 0, i
    while start + CHUNK < n:
        chunk = sum_of(weights + start, CHUNK)
        if chunk > left:
            break
        left -= chunk
        start += CHUNK
    for i in range(start, n):
        if weights[i] > left:
            mass[0] = left
            return i
        left -= weights[i]
    mass[0] = INFINITY
    while n > 1 and weights[n - 1] == 0:
        n -= 1
    return n - 1
