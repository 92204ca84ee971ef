"""Arrays that hold few sets of parameters for many draws: each set gets the plan of a scalar call.

`gamma([1, 2, 3], size=(n, 3))` so uses three tables once n is large, and takes the same words as
without them.
"""

cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from .._kernels.engines.law cimport LEAST_TABLE_SIZE, MOST_SHARED_SIZE
from .._kernels.engines.operands cimport Arguments, Operand, read
from .._kernels.vector.intrinsics cimport as_int64
from .._kernels.vector.kernel cimport (
    BLOCK, MAX_PARAMETERS, PADDING, WORD_PAIRS, Block, Kernel, all_scalar, pad,
)


cdef enum:
    MOST_SETS = 16  # whose tables stay in the cache together, and share a block at a profit
    LEAST_RUN = 32  # of draws from one set, where it is not 1; shorter runs count as several sets
    ROOM = BLOCK + MOST_SETS * PADDING  # a block's lanes, with each set's padded
    FEW_SETS = 8  # with more, a continuous law's short shares gain only from tables
    LEAST_DRAWS_PER_SET = 32  # that pay for its plan

cdef double LEAST_COST = 2  # in ns; a cheaper kernel takes less than sorting the lanes does


# Position i of a call has set number i // run % count.
cdef struct Pattern:
    Py_ssize_t run, count

# The lanes of a block that have one set, and where they lie once sorted.
cdef struct Share:
    Py_ssize_t set, first, stride, n, start


@cython.final
cdef class Sets(Kernel):
    cdef Pattern pattern
    cdef double scalars[MOST_SETS][MAX_PARAMETERS]
    cdef PyObject* kernels[MOST_SETS]
    cdef list owners

    cdef int map(self, const Block* block) except -1 nogil:
        cdef Share[MOST_SETS] shares
        cdef uint64_t[2 * ROOM] inputs
        cdef uint64_t[ROOM] results
        cdef int count = share_out(self.pattern, block.place.first, block.n, shares), k
        cdef int words = 2 if self.input == WORD_PAIRS else 1
        cdef Block inner = block[0]
        inner.place.shape = NULL
        if count == 1:
            return map_set(self, shares[0].set, &inner)
        for k in range(count):
            if words == 1:
                pick(shares[k], <const uint64_t*>block.x, 1, inputs)
            else:
                pick(shares[k], <const uint64_t*>block.x, 2, inputs)
        for k in range(count):
            inner.x = <double*>inputs + words * shares[k].start
            inner.out, inner.n = <double*>results + shares[k].start, shares[k].n
            map_set(self, shares[k].set, &inner)
        for k in range(count):
            put_back(shares[k], results, <uint64_t*>block.out)
        pad(block.out, block.n)
        return 0


cdef inline int map_set(Sets sets, Py_ssize_t set, Block* block) except -1 nogil:
    memcpy(block.scalar, sets.scalars[set], sizeof(block.scalar))
    return (<Kernel>sets.kernels[set]).map(block)


cdef inline Py_ssize_t padded(Py_ssize_t n) noexcept nogil:
    return (n + PADDING - 1) & -PADDING


cdef int share_out(
    Pattern pattern, Py_ssize_t position, Py_ssize_t n, Share* shares
) noexcept nogil:
    """Divide n lanes among the sets, and return the number of shares."""
    cdef Py_ssize_t set = position // pattern.run % pattern.count, lane = 0, start = 0
    cdef Py_ssize_t run = pattern.run - position % pattern.run
    cdef Py_ssize_t each = n // pattern.count, rest = n % pattern.count
    cdef int count = 0
    while lane < (min(n, pattern.count) if pattern.run == 1 else n):
        if pattern.run == 1:
            shares[count] = Share(set, lane, pattern.count, each + (lane < rest), start)
        else:
            shares[count] = Share(set, lane, 1, min(run, n - lane), start)
        start += padded(shares[count].n)
        lane, run, count = lane + run, pattern.run, count + 1
        set = set + 1 if set + 1 < pattern.count else 0
    return count


cdef inline void pick(Share share, const uint64_t* x, int words, uint64_t* out) noexcept nogil:
    cdef Py_ssize_t i, j
    x, out = x + words * share.first, out + words * share.start
    for i from 0 <= i < share.n & -4 by 4:  # in fours, since the compiler does not unroll it
        for j in range(4):
            memcpy(out + words * (i + j), x + words * (i + j) * share.stride, 8 * words)
    for i in range(share.n & -4, padded(share.n)):
        memcpy(out + words * i, x + words * min(i, share.n - 1) * share.stride, 8 * words)


cdef inline void put_back(Share share, const uint64_t* results, uint64_t* out) noexcept nogil:
    cdef Py_ssize_t i
    results, out = results + share.start, out + share.first
    for i from 0 <= i < share.n & -2 by 2:
        out[i * share.stride], out[(i + 1) * share.stride] = results[i], results[i + 1]
    out[(share.n - 1) * share.stride] = results[share.n - 1]


cdef Py_ssize_t period_of(const Operand* operand) noexcept:
    """Return after how many positions the operand repeats itself."""
    cdef Py_ssize_t period = 1, covered = 1
    cdef int axis
    for axis in range(operand.shape.ndim):
        covered *= operand.shape.dims[axis]
        if operand.strides[axis]:
            period = covered
    return period


cdef bint holds_one_value(const Operand* operand, Py_ssize_t period, double* value) noexcept:
    cdef double[BLOCK] buffer
    cdef const double* values
    cdef Py_ssize_t start, n, i
    cdef int64_t differs = 0
    cdef double first = read(operand, 0, 1, buffer)[0]
    if as_int64(read(operand, period - 1, 1, buffer)[0]) != as_int64(first):
        return False
    for start from 0 <= start < period by BLOCK:
        n = min(period - start, <Py_ssize_t>BLOCK)
        values = read(operand, start, n, buffer)
        for i in range(n):
            differs |= as_int64(values[i]) ^ as_int64(first)
        if differs:
            return False
    value[0] = first
    return True


cdef Pattern find_pattern(Arguments* arguments, Py_ssize_t size) noexcept:
    """Turn arrays of one value into scalars, and return the pattern of the others."""
    cdef Py_ssize_t run = size, longest = 1, period
    cdef const Operand* operand
    cdef int which
    for which in range(MAX_PARAMETERS):
        if not arguments.block.array[which]:
            continue
        operand = arguments.operands + which
        period = period_of(operand)
        if holds_one_value(operand, period, arguments.block.scalar + which):
            arguments.block.array[which] = NULL
        else:  # all are products of the call's last axes, so the lesser divides the greater
            run = min(run, 1 if operand.strides[0] else operand.shape.dims[0])
            longest = max(longest, period)
    return Pattern(1, longest) if run < LEAST_RUN else Pattern(run, longest // run)


cdef Kernel plan_sets(Kernel kernel, Arguments* arguments, Py_ssize_t size):
    cdef Block* block = &arguments.block
    if kernel.cost < LEAST_COST or kernel.extent is not None:
        return kernel.plan(block, size)
    cdef Pattern pattern = find_pattern(arguments, size)
    cdef bint needs_tables = pattern.count > FEW_SETS and not kernel.integer
    cdef Py_ssize_t least = LEAST_TABLE_SIZE if needs_tables else LEAST_DRAWS_PER_SET
    if all_scalar(block) or pattern.count > min(size // least, <Py_ssize_t>MOST_SETS):
        return kernel.plan(block, size)
    cdef Sets sets = Sets.__new__(Sets)
    cdef Block one = block[0]
    cdef double[PADDING] buffer
    cdef Kernel planned
    cdef Py_ssize_t set
    cdef int which
    sets.pattern, sets.owners = pattern, []
    sets.input, sets.integer = kernel.input, kernel.integer
    for set in range(pattern.count):
        for which in range(MAX_PARAMETERS):
            if block.array[which]:
                one.array[which] = NULL
                one.scalar[which] = read(
                    arguments.operands + which, set * pattern.run, 1, buffer
                )[0]
        planned = kernel.plan(&one, min(size // pattern.count, <Py_ssize_t>MOST_SHARED_SIZE))
        memcpy(sets.scalars[set], one.scalar, sizeof(one.scalar))
        sets.kernels[set], sets.cost = <PyObject*>planned, max(sets.cost, planned.cost)
        sets.owners.append(planned)
    if needs_tables and all([each is kernel for each in sets.owners]):
        return kernel.plan(block, size)
    block[0] = one
    block.place.shape = &arguments.shape  # asks the driver for each block's position
    return sets
