"""What the named integer laws share: exact quantiles from estimates, and tables for large calls.

A law estimates its quantiles quickly, and says which it is sure of. The few that lie too near a
step, or too far out, are settled here against its exact tails.
"""

cimport cython
from libc.math cimport INFINITY, NAN, ceil, fabs, log
from libc.stdint cimport INT64_MAX, int64_t, uint64_t
from libc.stdlib cimport free

from ..engines.formula cimport STEP_SLACK, apply_to_output, apply_twice, smaller_tail
from ..engines.lanes cimport Subset, gather_lanes
from ..engines.law cimport DIRECT, LEAST_TABLE_SIZE, STEPS, Engine, Law
from ..engines.steps cimport Steps, new_steps
from ..special.elementary cimport vexp
from ..vector.intrinsics cimport as_double, as_int64
from ..vector.kernel cimport BLOCK, PADDING, Block, Kernel, all_scalar, pad
from ..vector.memory cimport allocate
from ..vector.simd cimport (
    WIDTH, any_of, at_most, below, equal, from_integer, is_nan, less, load, load_bits, round_down,
    splat, splat_bits, store, vd, vmask, vu, where,
)
from .count_estimates cimport Exact, as_count, count_zero, exactly, largest_count, within_int64


cdef enum:
    PAIRS = 32  # searches that run side by side
    SECANT_ROUNDS = 8
    DRAWS_PER_ITEM = 16  # that pay for building it
    MOST_ITEMS = 16384

cdef double TABLE_TAIL = 2.0 ** -14  # the mass that a table leaves out on either side

cdef struct Span:
    int64_t first, last


cdef class CountLaw(Law):
    def __init__(
        self, *parameters, unbounded=False, reach=1e250, cost=3.0, has_joint_rule=False
    ):
        Law.__init__(
            self, *parameters, integer=True, cost=cost, has_joint_rule=has_joint_rule,
            plan_from=LEAST_TABLE_SIZE,
        )
        self.unbounded, self.reach = unbounded, reach

    cdef void support(self, const Block* block, double* last) noexcept nogil:
        apply_twice(count_zero, largest_count, block, last)

    cdef int estimate(self, const Block* block) except -1 nogil:
        with gil:
            raise NotImplementedError

    cdef void count_tails(
        self, const Block* block, const double* rest, double* upper
    ) noexcept nogil:
        pass

    cdef void log_masses(self, const Block* block, const double* rest) noexcept nogil:
        pass

    cdef int map(self, const Block* block) except -1 nogil:
        cdef vu signs = splat_bits(0)
        cdef Py_ssize_t i
        self.estimate(block)
        for i from 0 <= i < block.n by WIDTH:
            signs = signs | load_bits(block.out + i)
        return settle(self, block) if any_of(below(splat_bits(INT64_MAX), signs)) else 0

    cdef int tail(self, const Block* block) except -1 nogil:
        return at_counts(self, block, False)

    cdef int log_mass(self, const Block* block) except -1 nogil:
        return at_counts(self, block, True)

    cdef int ends(self, const Block* block, double* high) except -1 nogil:
        cdef Block inner = block[0]
        cdef Py_ssize_t i
        cdef vu last
        inner.x = block.out
        self.support(&inner, high)
        for i from 0 <= i < block.n by WIDTH:
            last = load_bits(high + i)
            store(block.out + i, exactly(load(block.out + i)).high)
            store(high + i, where(is_endless(self, last), splat(INFINITY), from_integer(last)))
        return 0

    cdef Engine ladder(self, const Block* block, Py_ssize_t size, double* key) noexcept:
        return STEPS if all_scalar(block) else DIRECT

    cdef Kernel build(self, Engine engine, const Block* block):
        cdef Bulk bulk = Bulk.__new__(Bulk)
        bulk.law, bulk.built = self, {}
        find_bulk(self, block, &bulk.span)
        return bulk

    cdef Kernel plan_wide(self, const Block* block, Py_ssize_t size):
        return self


@cython.final
cdef class Bulk(Kernel):
    """The counts that hold nearly all the mass, and their steps once a call has paid for them."""

    cdef CountLaw law
    cdef Span span
    cdef dict built  # whose `setdefault` publishes the steps once, with or without the GIL

    cdef Kernel plan(self, const Block* block, Py_ssize_t size):
        if self.span.last - self.span.first >= min(size // DRAWS_PER_ITEM, <Py_ssize_t>MOST_ITEMS):
            return self.law.plan_wide(block, size)
        steps = self.built.get("steps")
        if steps is None:
            steps = self.built.setdefault("steps", tabulate(self.law, block, self.span))
        return (<Steps>steps).plan(block, size)


cdef inline vmask is_endless(CountLaw law, vu last) noexcept nogil:
    return below(splat_bits(INT64_MAX - 1 if law.unbounded else INT64_MAX), last)


cdef Span only_support(CountLaw law, const Block* parameters) noexcept nogil:
    """Return the support at scalar parameters."""
    cdef double[PADDING] first, last
    cdef Block block = parameters[0]
    block.x, block.out, block.n = first, first, 1
    law.support(&block, last)
    return Span(as_int64(first[0]), as_int64(last[0]))


cdef inline void split(int64_t count, double* high, double* rest) noexcept nogil:
    high[0] = count
    rest[0] = <int64_t>(<uint64_t>count - <uint64_t>high[0])


cdef inline int64_t guess_within(Span span, double estimate) noexcept nogil:
    return max(span.first, min(as_int64(estimate) & INT64_MAX, span.last))


# The quantile of lane `lane` lies in (low, high]. Each round tries both `count` and the one below.
cdef struct Search:
    Py_ssize_t lane
    Span support
    int64_t low, high, count


cdef int settle(CountLaw law, const Block* block) except -1 nogil:
    """Replace every guess in block.out by the exact quantile."""
    cdef Search[PAIRS] searches
    cdef double[BLOCK] first, last
    cdef Block ends = block[0]
    cdef Span span
    cdef Py_ssize_t i
    cdef int n = 0
    ends.out = first
    law.support(&ends, last)
    for i in range(block.n):
        if as_int64(block.out[i]) >= 0:
            continue
        span = Span(as_int64(first[i]), as_int64(last[i]))
        if span.first == span.last:
            block.out[i] = as_double(span.first)
            continue
        searches[n].lane, searches[n].support = i, span
        searches[n].low, searches[n].high = span.first - 1, span.last
        searches[n].count = guess_within(span, block.out[i])
        n += 1
        if n == PAIRS:
            run_searches(law, block, searches, n)
            n = 0
    run_searches(law, block, searches, n)
    pad(block.out, block.n)
    return 0


cdef int run_searches(CountLaw law, const Block* block, Search* searches, int n) except -1 nogil:
    cdef double[2 * PAIRS] rest, upper
    cdef Subset trial
    cdef double* counts = trial.x
    cdef double* lower = trial.out
    cdef Search* search
    cdef double t, stride = 1
    cdef int i, left, rounds = 0
    while n:
        for i in range(2 * n):
            trial.lanes[i] = searches[i >> 1].lane
        gather_lanes(block, &trial, 2 * n)
        for i in range(2 * n):
            search = searches + (i >> 1)
            search.count = max(search.support.first + 1, search.count)
            split(min(search.count - 1 + (i & 1), search.support.last - 1), counts + i, rest + i)
        pad(counts, 2 * n)
        pad(rest, 2 * n)
        law.count_tails(&trial.block, rest, upper)
        left, rounds = 0, rounds + 1
        for i in range(n):
            search = searches + i
            t = block.x[search.lane]
            if advance(search, t, &upper[2 * i] if t < 0 else &lower[2 * i], stride, rounds):
                searches[left] = search[0]
                left += 1
            elif search.high == INT64_MAX and law.unbounded:
                refuse_overflow(law, block, search.lane)
            else:
                block.out[search.lane] = as_double(search.high)
        n, stride = left, 4 * stride
    return 0


cdef bint advance(
    Search* search, double t, const double* tails, double stride, int rounds
) noexcept nogil:
    """Narrow the search, given the tails at its two counts. Return whether it must go on."""
    cdef double target = t - fabs(t) * STEP_SLACK, sign = -1 if t < 0 else 1
    cdef int64_t count = search.count
    if sign * tails[0] >= target:
        search.high = min(search.high, count - 1)
    elif sign * tails[1] >= target or count == search.support.last:
        search.high = count
        return False
    else:
        search.low = count
    if search.low + 1 >= search.high:
        return False
    # A secant step on the log of the tail. Failing that, ever longer strides, and then bisection.
    cdef double step = ceil(log(fabs(target) / tails[1]) / log(tails[1] / tails[0]))
    cdef bint rising = search.low == count
    if rounds > SECANT_ROUNDS or not (fabs(step) < INFINITY and (step > 0) == rising):
        step = stride if rising else -stride
    if <double>(search.low - count) < step <= min(<double>(search.high - count), 2.0 ** 62):
        search.count += max(search.low + 1 - count, min(<int64_t>step, search.high - count))
    else:
        search.count = search.high - ((<uint64_t>search.high - search.low) >> 1)
    return True


cdef int refuse_overflow(CountLaw law, const Block* block, Py_ssize_t i) except -1 with gil:
    values = ", ".join([
        f"{parameter.name} = {block.array[which][i] if block.array[which] else block.scalar[which]}"
        for which, parameter in enumerate(law.parameters)
    ])
    raise OverflowError(f"a quantile does not fit int64, with {values}")


cdef int find_bulk(CountLaw law, const Block* parameters, Span* bulk) except -1:
    """Find the counts that a table should hold."""
    cdef double[PADDING] tails, guesses
    cdef Block block = parameters[0]
    tails[0], tails[1] = TABLE_TAIL, -TABLE_TAIL
    pad(tails, 2)
    block.x, block.out, block.n = tails, guesses, 2
    law.estimate(&block)
    cdef Span support = only_support(law, &block)
    cdef int64_t first = guess_within(support, guesses[0]), last = guess_within(support, guesses[1])
    bulk.first, bulk.last = min(first, last), max(first, last)
    if bulk.last == INT64_MAX and law.unbounded:
        bulk[0] = support  # too wide for a table, which could not report an overflow
    return 0


cdef inline vd exponential(vd x, const vd* p) noexcept nogil:
    return vexp(x)


cdef Steps tabulate(CountLaw law, const Block* parameters, Span span):
    cdef double[BLOCK] counts, rest
    cdef double[PADDING] lower, upper
    cdef Block block = parameters[0]
    cdef Span support = only_support(law, &block)
    cdef Py_ssize_t n = span.last - span.first + 1, start, i
    block.x, block.out, block.n = counts, lower, 2
    for i in range(PADDING):
        split(max(support.first, min(span.last if i else span.first - 1, support.last - 1)),
              counts + i, rest + i)
    if support.first < support.last:
        law.count_tails(&block, rest, upper)
    # masses[0] and masses[n + 1] are those below and above the table.
    cdef double* masses = <double*>allocate((n + 2 + PADDING) * sizeof(double))
    masses[1] = 1
    for start from 0 <= start < (n if support.first < support.last else 0) by BLOCK:
        block.out, block.n = masses + 1 + start, min(n - start, <Py_ssize_t>BLOCK)
        for i in range(block.n):
            split(span.first + start + i, counts + i, rest + i)
        pad(counts, block.n)
        pad(rest, block.n)
        law.log_masses(&block, rest)
        apply_to_output(exponential, &block)
    masses[0] = lower[0] if span.first > support.first else 0
    masses[n + 1] = upper[1] if span.last < support.last else 0
    raise_steps(masses, n + 2)
    try:
        return new_steps(masses + 1, n, masses[0], masses[n + 1], span.first, law)
    finally:
        free(masses)


cdef void raise_steps(double* masses, Py_ssize_t n) noexcept nogil:
    """Add STEP_SLACK below the median and take it away above. The median makes up the total."""
    cdef double before = 0
    cdef Py_ssize_t median = 0, i
    while median < n - 1 and before + masses[median] < 0.5:
        before += masses[median]
        median += 1
    masses[median] += STEP_SLACK * (1 - masses[median] - 2 * before)
    for i in range(n):
        masses[i] *= 1 + STEP_SLACK * (<int>(i < median) - <int>(i > median))


cdef int at_counts(CountLaw law, const Block* block, bint masses) except -1 nogil:
    """Write the signed tail, or else the log of the mass, at any real x."""
    cdef double[BLOCK] counts, rest, lower, upper
    cdef Block inner = block[0]
    cdef Exact first
    cdef Py_ssize_t i
    cdef vd x, k, y
    cdef vu count, last
    cdef vmask huge, under, inside, served, any_served = is_nan(splat(0))
    inner.out = lower
    law.support(&inner, upper)
    for i from 0 <= i < block.n by WIDTH:  # NaN marks the lanes that the law's own formulas serve
        x, last = load(block.x + i), load_bits(upper + i)
        k = round_down(x)
        count, huge = as_count(within_int64(k)), at_most(splat(2.0 ** 63), k)
        under = ~at_most(splat(0), k) | (~huge & below(count, load_bits(lower + i)))
        inside = huge & is_endless(law, last) & less(k, splat(law.reach))
        inside = ~under & (inside | (~huge & below(count, last + masses)))
        if masses:
            inside = inside & equal(k, x)
            served = inside & below(load_bits(lower + i), last)
            y = where(inside, splat(0), splat(-INFINITY))
        else:
            served, y = inside, where(under, splat(0), splat(-0.0))
        first = exactly(load(lower + i))
        any_served = any_served | served
        store(block.out + i, where(served, splat(NAN), y))
        store(counts + i, where(served, k, first.high))
        store(rest + i, where(served, splat(0), first.rest))
    if not any_of(any_served):
        return 0
    inner.x, inner.out = counts, lower
    if masses:
        law.log_masses(&inner, rest)
    else:
        law.count_tails(&inner, rest, upper)
    for i from 0 <= i < block.n by WIDTH:
        y = load(lower + i) if masses else smaller_tail(load(lower + i), load(upper + i))
        store(block.out + i, where(is_nan(load(block.out + i)), y, load(block.out + i)))
    return 0
