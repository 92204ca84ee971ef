"""Root searches in lanes: interpolation while it gains ground, and bisection of the doubles."""

from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, NAN, isnan
from libc.stdint cimport int64_t
from libc.stdlib cimport free
from libc.string cimport memset

from ..special.elementary cimport absolute, flip_sign, vexp, vlog
from ..special.ordinals cimport choose, following, from_ordinal, ordinal, previous, roundest
from ..vector.kernel cimport PADDING, pad
from ..vector.memory cimport allocate
from ..vector.simd cimport (
    WIDTH, all_of, any_of, at_most, below, equal, from_bits, has_sign_bit, is_nan, less, load,
    load_bits, mask_bits, maximum, minimum, round_down, splat, splat_bits, store, vd, vmask, vu,
    where,
)
from ..vector.simd32 cimport count_bits


cdef enum:
    END_ROUNDS = 2  # the first two try the ends of the bracket
    LAST_FREE_ROUND = 24  # later ones only bisect, which takes at most 64 more
    JUMP_CHECK = 4  # every so many rounds, ask whether the function jumps at HIGH
    MARGIN_GROWTH = 3  # bits, each time that a step falls short of the margin

# A step that is not below this share of the one before last has not gained enough (Brent, 1973).
cdef double LEAST_GAIN = 0.5
cdef double NEAR = 2.0 ** -6  # in the log of the odds
cdef double FAR_APART = 4  # points further apart than this factor are interpolated in log x
cdef double OTHER_SCALE = 256  # and at this factor, their distance means nothing


cdef double* new_rows(int count, Py_ssize_t stride, double** rows) except NULL nogil:
    """Set `rows` to that many, and return the memory to free."""
    # A row that straddles cache lines halves the speed, but one vector is not worth aligning.
    cdef size_t extra = 63 if stride > PADDING else 0
    cdef double* memory = <double*>allocate(count * max(stride, 1) * sizeof(double) + extra)
    rows[0] = <double*>((<size_t>memory + extra) & ~extra)
    return memory


cdef int open_searches(Searches* s, Py_ssize_t n, double* roots) except -1 nogil:
    memset(s, 0, sizeof(Searches))
    s.n, s.stride, s.roots = n, (n + PADDING - 1) & -PADDING, roots
    s.near = NEAR
    s.memory = new_rows(ROWS, s.stride, &s.rows)
    return 0


cdef void close_searches(Searches* s) noexcept nogil:
    free(s.memory)


cdef inline vd get(const Searches* s, Row row, Py_ssize_t i) noexcept nogil:
    return load(row_of(s, row) + i)


cdef inline void put(const Searches* s, Row row, Py_ssize_t i, vd value) noexcept nogil:
    store(row_of(s, row) + i, value)


cdef void begin_searches(Searches* s) noexcept nogil:
    cdef Py_ssize_t i
    cdef int row
    for i in range(s.n):
        (<int64_t*>row_of(s, LANE))[i] = i
    for row in range(<int>LOW_RESIDUAL):
        pad(row_of(s, <Row>row), s.n)
    for i from 0 <= i < s.stride by WIDTH:
        for row in range(<int>X0, <int>MARGIN):
            put(s, <Row>row, i, splat(NAN))
        put(s, ROOT, i, splat(NAN))
        put(s, LOW_RESIDUAL, i, splat(-INFINITY))
        put(s, HIGH_RESIDUAL, i, splat(INFINITY))
        put(s, MARGIN, i, from_bits(splat_bits(1)))


cdef inline vd after(const Searches* s, vd x) noexcept nogil:
    return maximum(following(x), x + 1.0) if s.on_integers else following(x)


cdef inline vd before(const Searches* s, vd x) noexcept nogil:
    return minimum(previous(x), x - 1.0) if s.on_integers else previous(x)


cdef inline vmask is_finite(vd x) noexcept nogil:
    return less(absolute(x), splat(INFINITY))


cdef inline vmask are_far_apart(vd a, vd b, double factor) noexcept nogil:
    cdef vd small = minimum(absolute(a), absolute(b))
    cdef vmask one_side = less(splat(0), small) & ~(has_sign_bit(a) ^ has_sign_bit(b))
    return one_side & less(factor * small, maximum(absolute(a), absolute(b)))


cdef inline vd estimate(const Searches* s, Py_ssize_t i, vd low, vd high) noexcept nogil:
    # Inverse interpolation through the last three points, or else two. It may fall outside.
    cdef vd x0 = get(s, X0, i), x1 = get(s, X1, i), x2 = get(s, X2, i)
    cdef vd r0 = get(s, R0, i), r1 = get(s, R1, i), r2 = get(s, R2, i)
    cdef vd near = (x1 - x0) / (r1 - r0), far = (x2 - x1) / (r2 - r1)
    cdef vd root = x0 - r0 * (near - (far - near) * (r1 / (r2 - r0)))
    cdef vmask inside = at_most(low, root) & at_most(root, high) & is_finite(r2)
    inside = inside & less(absolute(x2), OTHER_SCALE * (absolute(x0) + absolute(x1)))
    root = where(inside, root, x0 - r0 * near)
    cdef vmask in_logs = are_far_apart(x0, x1, FAR_APART)
    if any_of(in_logs):  # a power tail is straight there
        far = x0 * vexp((vlog(absolute(x1)) - vlog(absolute(x0))) * (r0 / (r0 - r1)))
        root = where(in_logs, far, root)
    # A lone point gets a neighbour, on the side of the root.
    cdef vd stride = flip_sign(where(equal(x0, splat(0)), splat(1), 0.25 * absolute(x0)), -r0)
    return where(is_finite(r0), where(is_finite(r1), root, x0 + stride), splat(NAN))


cdef inline vd middle(const Searches* s, Py_ssize_t i, vd low, vd high) noexcept nogil:
    # Halve the doubles between the ends, or at first, if they are of one scale, their distance.
    cdef vd quarter = 0.25 * high - 0.25 * low
    cdef vmask plain = is_finite(get(s, HIGH_RESIDUAL, i) - get(s, LOW_RESIDUAL, i))
    plain = plain & ~are_far_apart(low, high, OTHER_SCALE) & less(low, low + quarter)
    if s.rounds > LAST_FREE_ROUND:
        return roundest(low, previous(high))
    if s.has_jumps:
        return where(plain, roundest(low + quarter, high - quarter), roundest(low, previous(high)))
    return where(plain, 0.5 * low + 0.5 * high, roundest(low, previous(high)))


cdef inline vd next_point(const Searches* s, Py_ssize_t i, vd low, vd high) noexcept nogil:
    cdef vd x = estimate(s, i, low, high), x0 = get(s, X0, i), guess = get(s, GUESS, i)
    cdef vd older = absolute(get(s, X1, i) - get(s, X2, i))
    cdef vmask stalls = (
        less(LEAST_GAIN * older, absolute(x - x0)) & ~are_far_apart(x, x0, FAR_APART)
    )
    if s.rounds == END_ROUNDS:
        x = where(less(low, guess) & less(guess, high), guess, x)
    cdef vmask inside = at_most(low, x) & at_most(x, high)
    # Keep a growing margin from both ends, which crosses flats and rounding noise.
    cdef vu margin = load_bits(row_of(s, MARGIN) + i), room = (ordinal(high) - ordinal(low)) >> 1
    margin = choose(below(margin, room), margin, room)
    cdef vd first = from_ordinal(ordinal(low) + margin), last = from_ordinal(ordinal(high) - margin)
    cdef vmask short = inside & (less(x, first) | less(last, x))
    cdef vmask grows = short & below(margin, splat_bits(1ULL << 60))
    put(s, MARGIN, i, from_bits(choose(grows, margin << MARGIN_GROWTH, margin)))
    cdef vmask good = short | (inside & ~stalls)
    x = minimum(last, maximum(first, x))
    if s.rounds > LAST_FREE_ROUND:
        return middle(s, i, low, high)
    if s.has_jumps and s.rounds > JUMP_CHECK and s.rounds % JUMP_CHECK == 0:
        return high
    return x if all_of(good) else where(good, x, middle(s, i, low, high))


cdef void propose(Searches* shared) noexcept nogil:
    cdef Searches s = shared[0]
    cdef Py_ssize_t i
    cdef vd low, high, x
    for i from 0 <= i < s.n by WIDTH:
        low, high = get(&s, LOW, i), get(&s, HIGH, i)
        if s.rounds == 0:
            x = maximum(low, splat(-DBL_MAX))
        else:
            x = high if s.rounds < END_ROUNDS else next_point(&s, i, low, high)
            x = round_down(x) if s.on_integers else x
            x = maximum(minimum(x, before(&s, high)), after(&s, low))
        put(&s, TRIAL, i, x)
    pad(row_of(&s, TRIAL), s.n)


cdef void skip_ends(Searches* s) noexcept nogil:
    cdef Py_ssize_t i
    cdef vd high
    for i from 0 <= i < s.n by WIDTH:
        high = get(s, HIGH, i)
        put(s, ROOT, i, where(less(after(s, get(s, LOW, i)), high), splat(NAN), high))
    s.rounds = END_ROUNDS
    pack(s)


cdef void record(Searches* s) noexcept nogil:
    narrow(s)
    retire(s)


cdef void narrow(Searches* shared) noexcept nogil:
    cdef Searches s = shared[0]
    cdef Py_ssize_t i
    cdef vd x, r, low, high, root, older, step
    cdef vmask reached, close, is_near
    for i from 0 <= i < s.n by WIDTH:
        x, r, root = get(&s, TRIAL, i), get(&s, RESIDUAL, i), get(&s, ROOT, i)
        reached = at_most(splat(0), r)
        low, high = get(&s, LOW, i), get(&s, HIGH, i)
        if s.rounds == 0:
            root = where(reached, low, root)
        low, high = where(reached, low, x), where(reached, x, high)
        put(&s, LOW, i, low)
        put(&s, HIGH, i, high)
        put(&s, LOW_RESIDUAL, i, where(reached, get(&s, LOW_RESIDUAL, i), r))
        put(&s, HIGH_RESIDUAL, i, where(reached, r, get(&s, HIGH_RESIDUAL, i)))
        put(&s, X2, i, get(&s, X1, i))
        put(&s, R2, i, get(&s, R1, i))
        put(&s, X1, i, get(&s, X0, i))
        put(&s, R1, i, get(&s, R0, i))
        put(&s, X0, i, x)
        put(&s, R0, i, r)
        root = where(is_nan(root) & ~less(after(&s, low), high), high, root)
        close = is_nan(root) & less(absolute(r), get(&s, SLACK, i))
        if any_of(close):  # one more secant step, if the point before is near too
            older = get(&s, R1, i)
            step = (x - get(&s, X1, i)) * ((r - s.aim) / (r - older))
            is_near = (
                less(2.0 * absolute(r), absolute(older)) & less(absolute(older), splat(s.near))
            )
            x = where(is_near & ~are_far_apart(x, get(&s, X1, i), FAR_APART), x - step, x)
            x = x if s.aim else minimum(high, maximum(low, x))  # an aim lies past the target
            root = where(close, x, root)
        # With a NaN for an end there is no root, and the search must still be over.
        root = where(is_nan(low) | is_nan(high), splat(INFINITY), root)
        put(&s, ROOT, i, root)
    shared.rounds += 1


cdef void retire(Searches* s) noexcept nogil:
    cdef Py_ssize_t i, left = 0
    for i from 0 <= i < s.n by WIDTH:
        left += count_bits(mask_bits(is_nan(get(s, ROOT, i))) & ((1U << min(s.n - i, WIDTH)) - 1))
    if 2 * left <= s.n or (s.is_costly and left < s.n):
        pack(s)


cdef void pack(Searches* s) noexcept nogil:
    """Hand over the roots that are found, and move the other searches to the front."""
    cdef const double* found = row_of(s, ROOT)
    cdef const int64_t* lanes = <const int64_t*>row_of(s, LANE)
    cdef int64_t* kept = <int64_t*>row_of(s, TRIAL)
    cdef Py_ssize_t i, count = 0
    cdef double* values
    cdef int row
    for i in range(s.n):
        s.roots[lanes[i]], kept[count] = found[i], i
        count += isnan(found[i]) != 0
    for row in range(TRIAL if count else 0):
        values = row_of(s, <Row>row)
        for i in range(count):
            values[i] = values[kept[i]]
        pad(values, count)
    s.n = count
