"""Inversion of a discrete law: cumulative sums, a guide table, and a short binary search.

Each edge is summed from its nearer end and kept as the *key* of its signed tail: an integer that
rises with u. The guide cuts [0, 1] into equal cells. Most hold no edge and give the item outright;
the rest bound a binary search, which a whole block takes in rounds so that no lane waits on memory.
"""

cimport cython
cimport numpy as cnp
from libc.math cimport INFINITY, copysign, isfinite
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memset

from .elementary cimport absolute, flip_sign
from .formula cimport lower_probability
from .intrinsics cimport as_int64, prefetch
from .kernel cimport BLOCK, PADDING, Block, Kernel, pad
from .simd cimport (
    WIDTH, any_of, below as unsigned_less, from_bits, less, load, load_bits, maximum,
    minimum, mul_add, splat, splat_bits, store_bits, to_bits, vd, vmask, vu, where,
)
from .sums cimport RUN, Total, add, add_up

import numpy as np

cnp.import_array()

cdef enum:
    MOST_ITEMS = 0x7FFFFFFF
    SMALL_GUIDE = 16384  # cells that any law may have, however few its items
    CACHED_CELLS = 65536  # a larger guide is prefetched


cdef inline vmask has_sign(vd x) noexcept nogil:
    return less(flip_sign(splat(1), x), splat(0))


cdef inline vu key_of(vd tail) noexcept nogil:
    cdef vu mirrored = 2 * <uint64_t>as_int64(0.5) - to_bits(absolute(tail))
    return to_bits(where(has_sign(tail), from_bits(mirrored), tail))


cdef inline vu cell_of(vd u, double cells) noexcept nogil:
    # From 0 to `cells`, inclusive.
    return to_bits(mul_add(u, splat(cells), splat(2.0 ** 52))) & 0xFFFFFFFFULL


@cython.final
cdef class Steps(Kernel):
    """The quantile kernel of masses that need not add up to 1. See `new_steps` in steps.pxd.

    With `values`, a float64 or int64 array that is kept, item i gives values[i].
    The masses are checked, and errors call them `name`.
    """

    def __init__(
        self, masses, *, double below=0, double above=0, int64_t offset=0, values=None,
        Kernel beyond=None, Py_ssize_t draws=-1, Rule rule=ATOMS, name="weights",
    ):
        cdef cnp.ndarray array = cnp.PyArray_FROM_OTF(
            masses, cnp.NPY_FLOAT64, cnp.NPY_ARRAY_IN_ARRAY
        )
        if array.ndim != 1:
            raise ValueError(f"{name} must be 1-dimensional, but has shape {np.shape(array)}")
        self.offset, self.beyond, self.rule, self.integer = offset, beyond, rule, True
        if values is not None:
            if values.dtype not in (np.float64, np.int64) or values.shape != (len(array),):
                raise ValueError("values must be one float64 or int64 for each mass")
            self.values_array = np.require(values, requirements="CA")
            self.values = <const int64_t*>cnp.PyArray_DATA(self.values_array)
            self.integer = values.dtype == np.int64
        build(self, <const double*>cnp.PyArray_DATA(array), len(array), below, above, draws, name)

    def mass_before(self, items):
        """Return the probability of all before each item, which is clipped to [0, count]."""
        return probabilities(self, items, False)

    def mass_from(self, items):
        """Return 1 - mass_before(items), accurately where it is small."""
        return probabilities(self, items, True)

    cdef void search(self, const double* tails, int64_t* items, Py_ssize_t n) noexcept nogil:
        cdef int64_t[BLOCK] wanted, cells, last
        cdef int[BLOCK] unsettled
        cdef const uint32_t* guide = self.guide
        cdef const int64_t* keys = self.keys + 1  # keys[i] ends item i
        cdef double cell_count = self.cells
        cdef bint is_large = self.cells > CACHED_CELLS
        cdef Py_ssize_t i, k, left = 0, searched
        cdef int64_t low, high, middle, passed
        cdef vd tail
        for i from 0 <= i < n by WIDTH:
            tail = load(tails + i)
            store_bits(wanted + i, key_of(tail))
            store_bits(cells + i, cell_of(lower_probability(tail), cell_count))
        if is_large:
            for i in range(n):
                prefetch(guide + cells[i])
        for i in range(n):
            low, high = <int64_t>guide[cells[i]] - 1, <int64_t>guide[cells[i] + 1] - 1
            items[i], last[i], unsettled[left] = low, high, i
            left += low != high
        while left:
            searched, left = left, 0
            if is_large:
                for k in range(searched):
                    prefetch(keys + ((items[unsettled[k]] + last[unsettled[k]]) >> 1))
            for k in range(searched):
                i = unsettled[k]
                low, high = items[i], last[i]
                middle = (low + high) >> 1
                passed = (keys[middle] - wanted[i]) >> 63  # a mask, as a branch would be a toss-up
                low += (middle + 1 - low) & passed
                high = middle + ((high - middle) & passed)
                items[i], last[i], unsettled[left] = low, high, i
                left += low != high
        pad(<double*>items, n)

    cdef int map(self, const Block* block) except -1 nogil:
        cdef int64_t[BLOCK] found
        cdef int64_t* out = <int64_t*>block.out
        cdef const int64_t* values = self.values
        cdef uint64_t offset = self.offset
        cdef vu top = splat_bits(self.count - 1)
        cdef vmask outside = unsigned_less(top, top)
        cdef Py_ssize_t i, n = block.n
        if self.beyond is None and values == NULL and offset == 0:
            self.search(block.x, out, n)
            return 0
        self.search(block.x, found, n)
        for i from 0 <= i < n by WIDTH:
            outside = outside | unsigned_less(top, load_bits(found + i))
            store_bits(out + i, load_bits(found + i) + offset)
        if values:
            for i in range(n):
                out[i] = values[min(<size_t>found[i], <size_t>self.count - 1)]
        return map_beyond(self, block, found) if any_of(outside) else 0


cdef int map_beyond(Steps steps, const Block* block, const int64_t* found) except -1 nogil:
    cdef double[BLOCK] tails, results
    cdef int[BLOCK] lanes
    cdef Block rest = block[0]
    cdef Py_ssize_t i
    rest.x, rest.out, rest.n = tails, results, 0
    for i in range(block.n):
        tails[rest.n], lanes[rest.n] = block.x[i], i
        rest.n += <size_t>found[i] >= <size_t>steps.count
    pad(tails, rest.n)
    steps.beyond.map(&rest)
    for i in range(rest.n):
        block.out[lanes[i]] = results[i]
    return 0


cdef probabilities(Steps steps, items, bint upper):
    cdef cnp.ndarray index = cnp.PyArray_FROM_OTF(items, cnp.NPY_INT64, cnp.NPY_ARRAY_IN_ARRAY)
    cdef cnp.ndarray result = cnp.PyArray_EMPTY(index.ndim, index.shape, cnp.NPY_FLOAT64, False)
    cdef const int64_t* wanted = <const int64_t*>cnp.PyArray_DATA(index)
    cdef double* out = <double*>cnp.PyArray_DATA(result)
    cdef double tail
    cdef Py_ssize_t i
    for i in range(cnp.PyArray_SIZE(index)):
        tail = edge(steps, max(0, min(wanted[i], steps.count)))
        out[i] = abs(tail) if (as_int64(tail) < 0) == upper else 1 - abs(tail)
    return result


cdef Steps new_steps(
    const double* masses, Py_ssize_t n, double below=0, double above=0, int64_t offset=0,
    Kernel beyond=None, Py_ssize_t draws=-1, Rule rule=ATOMS,
):
    cdef Steps steps = Steps.__new__(Steps)
    steps.offset, steps.beyond, steps.rule, steps.integer = offset, beyond, rule, True
    build(steps, masses, n, below, above, draws, "masses")
    return steps


cdef int build(
    Steps steps, const double* masses, Py_ssize_t n, double below, double above,
    Py_ssize_t draws, name,
) except -1:
    if not 0 < n <= MOST_ITEMS:
        raise ValueError(f"{name} must have from 1 to 2**31 - 1 items, but has {n}")
    if not (0 <= below < INFINITY and 0 <= above < INFINITY):
        raise ValueError(f"below and above must be finite and >= 0, but are {below} and {above}")
    if (below or above) and steps.beyond is None:
        raise ValueError("mass outside the table needs a kernel for the tails beyond it")
    cdef double scale = 1, total = below + add_up(masses, n, 1) + above
    cdef Py_ssize_t i, split
    if not isfinite(total):
        for i in range(n):
            if not 0 <= masses[i] < INFINITY:
                raise ValueError(f"{name} must be finite and >= 0, but {name}[{i}] is {masses[i]}")
    if total == 0:
        raise ValueError(f"{name} must not all be zero")
    steps.total = total if isfinite(total) else INFINITY
    if steps.total > 2.0 ** 1023:
        scale = 2.0 ** -32
        total = below * scale + add_up(masses, n, scale) + above * scale
    allocate(steps, n, draws)
    cdef double* sums = <double*>steps.keys
    if steps.rule == CHOICE:
        total = sum_as_numpy(masses, n, scale, sums)
    else:
        split = sum_inward(masses, 1, n, below * scale, scale, total / 2, sums)
        sum_inward(masses + n - 1, -1, n - split, above * scale, scale, INFINITY, sums + n)
    index_edges(steps, total)
    return 0


cdef int allocate(Steps steps, Py_ssize_t n, Py_ssize_t draws) except -1:
    steps.count, steps.cells = n, max(2 * n, min(64 * n, <Py_ssize_t>SMALL_GUIDE))
    if draws >= 0:
        steps.cells = min(steps.cells, draws + 1)
    steps.parameters, steps.cost = (), 1.0 if steps.cells <= CACHED_CELLS else 4.0
    # A numpy array, for the huge pages that numpy asks for.
    cdef cnp.npy_intp words = (n + PADDING) + (steps.cells + 3) // 2
    steps.memory = cnp.PyArray_EMPTY(1, &words, cnp.NPY_INT64, False)
    steps.keys = <int64_t*>cnp.PyArray_DATA(steps.memory)
    steps.guide = <uint32_t*>(steps.keys + n + PADDING)
    return 0


cdef inline Py_ssize_t sum_inward(
    const double* masses, Py_ssize_t step, Py_ssize_t n, double first, double scale, double limit,
    double* sums,
) noexcept nogil:
    # Write up to n + 1 running sums with the sign of `step`, and return how many are at most
    # `limit`. A mass of zero repeats the sum before it exactly, so its item is never found.
    cdef Total total = Total(abs(first), 0)
    cdef double run
    cdef Py_ssize_t start, i, stop = 0
    if n < 0:
        return 0
    sums[0] = copysign(first, step)
    for start from 0 <= start < n by RUN:
        run, stop = 0, min(start + RUN, n)
        for i in range(start, stop):
            run += masses[i * step] * scale
            sums[(i + 1) * step] = step * (total.high + (run + total.low))
        add(&total, run)
        if total.high > limit:
            break
    while stop >= 0 and sums[stop * step] > limit:
        stop -= 1
    return stop + 1


cdef double sum_as_numpy(
    const double* masses, Py_ssize_t n, double scale, double* sums
) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t i
    sums[0] = 0
    for i in range(n):
        total += masses[i] * scale
        sums[i + 1] = total
    return total


cdef inline vu key_of_sum(vd sum, double total, Rule rule, vd* u) noexcept nogil:
    # Upper sums are negative, down to the -0.0 of the top edge.
    cdef vd tail = maximum(splat(-0.5), sum / splat(total)), far = splat(-2.0 ** -11), rounded
    if rule == CHOICE:
        u[0] = tail
        return key_of(where(less(splat(0.5), tail), flip_sign(1.0 - tail, splat(-1)), tail)) - 1
    if rule == ATOMS:
        # Take in the CDF as it rounds from either sum: 0.93 as well as 1 - 0.07.
        rounded = maximum((total + sum) / splat(total), 1.0 + tail) - 1.0
        tail = where(less(tail, far), minimum(far, maximum(tail, rounded)), tail)
    u[0] = where(has_sign(tail), 1.0 + tail, tail)
    return key_of(tail)


cdef void index_edges(Steps steps, double total) noexcept nogil:
    """Turn the sums into keys, in place, and fill the guide."""
    cdef int64_t[BLOCK] cells
    cdef int64_t* keys = steps.keys
    cdef uint32_t* guide = steps.guide
    cdef double cell_count = steps.cells
    cdef Rule rule = steps.rule
    cdef Py_ssize_t start, i, n
    cdef uint32_t passed = 0
    cdef vd u
    pad(<double*>keys, steps.count + 1)
    memset(guide, 0, (steps.cells + 2) * sizeof(uint32_t))
    for start from 0 <= start <= steps.count by BLOCK:
        n = min(steps.count + 1 - start, <Py_ssize_t>BLOCK)
        for i from 0 <= i < n by WIDTH:
            store_bits(
                keys + start + i, key_of_sum(load(<double*>keys + start + i), total, rule, &u)
            )
            store_bits(cells + i, cell_of(u, cell_count))
        for i in range(n):
            guide[cells[i] + 1] = start + i + 1
    for i in range(steps.cells + 2):
        passed = max(passed, guide[i])
        guide[i] = passed
