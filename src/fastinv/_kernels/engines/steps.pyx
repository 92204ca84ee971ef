"""Inversion of a discrete law: cumulative sums, and the search in guide.pyx over them.

Each edge is summed from its nearer end, so a step in either tail keeps its relative precision.
"""

cimport cython
cimport numpy as cnp
from libc.math cimport INFINITY, copysign, isfinite
from libc.stdint cimport int64_t, uint32_t, uint64_t

from ..special.elementary cimport flip_sign
from ..special.sums cimport RUN, Total, add, add_up
from ..vector.intrinsics cimport ACQUIRE, RELEASE, as_int64, atomic_load, atomic_store
from ..vector.kernel cimport BLOCK, Block, Kernel, pad
from ..vector.simd cimport (
    WIDTH, any_of, below as is_less, from_bits, less, load, load_bits, maximum, minimum, splat,
    splat_bits, store_bits, to_bits, vd, vmask, vu, where,
)
from .formula cimport STEP_SLACK
from .guide cimport LINE, best_cells, fill_guide, find_items, set_no_guide
from .keys cimport key_of, tail_of_key
from .lanes cimport solve_missed
from .shortcut cimport Items, take_values, with_shortcut

import numpy as np

cnp.import_array()

cdef enum:
    MOST_ITEMS = 0x7FFFFFFF
    CELLS_PER_DRAW = 32  # filling so many costs about as much as one search without a guide


@cython.final
cdef class Steps(Kernel):
    """The quantile kernel of masses that need not add up to 1. See `new_steps` in steps.pxd.

    With `values`, a float64 or int64 array that is kept, item i gives values[i].
    The masses are checked, and errors call them `name`.
    """

    def __cinit__(self):
        self.owners = []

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
            self.owners.append(np.require(values, requirements=["C", "A"]))
            self.values = <const int64_t*>cnp.PyArray_DATA(self.owners[0])
            self.integer = values.dtype == np.int64
        build(self, <const double*>cnp.PyArray_DATA(array), len(array), below, above, draws, name)

    def mass_before(self, items):
        """Return the probability of all before each item, which is clipped to [0, count]."""
        return probabilities(self, items, False)

    def mass_from(self, items):
        """Return 1 - mass_before(items), accurately where it is small."""
        return probabilities(self, items, True)

    cdef void search(self, const double* tails, int64_t* items, Py_ssize_t n) noexcept nogil:
        find_items(self.guides + atomic_load(&self.is_guided, ACQUIRE), self.keys, tails, items, n)

    cdef Kernel plan(self, const Block* block, Py_ssize_t size):
        expect_draws(self, size)
        cdef Items items = Items(
            self.keys, self.count, 0 if self.values else self.offset, self.values,
            self.rule == CHOICE,
        )
        return with_shortcut(self, items, size)

    cdef int map(self, const Block* block) except -1 nogil:
        cdef int64_t[BLOCK] found
        cdef int64_t* out = <int64_t*>block.out
        cdef const int64_t* values = self.values
        cdef uint64_t offset = self.offset
        cdef vu top = splat_bits(self.count - 1)
        cdef vmask outside = is_less(top, top)
        cdef Py_ssize_t i, n = block.n
        if self.beyond is None and values == NULL and offset == 0:
            self.search(block.x, out, n)
            return 0
        self.search(block.x, found, n)
        for i from 0 <= i < n by WIDTH:
            outside = outside | is_less(top, load_bits(found + i))
            store_bits(out + i, load_bits(found + i) + offset)
        if values:
            take_values(values, found, self.count - 1, out, n)
        return map_beyond(self, block, found) if any_of(outside) else 0


cdef int map_beyond(Steps steps, const Block* block, int64_t* found) except -1 nogil:
    cdef Py_ssize_t i
    for i in range(block.n):
        found[i] = -1 if found[i] >= steps.count else found[i]
    return solve_missed(steps.beyond, block, <double*>found)


cdef probabilities(Steps steps, items, bint upper):
    cdef cnp.ndarray index = cnp.PyArray_FROM_OTF(items, cnp.NPY_INT64, cnp.NPY_ARRAY_IN_ARRAY)
    cdef cnp.ndarray result = cnp.PyArray_EMPTY(index.ndim, index.shape, cnp.NPY_FLOAT64, False)
    cdef const int64_t* wanted = <const int64_t*>cnp.PyArray_DATA(index)
    cdef double* out = <double*>cnp.PyArray_DATA(result)
    cdef double tail
    cdef int64_t key
    cdef Py_ssize_t i
    for i in range(cnp.PyArray_SIZE(index)):
        key = steps.keys[max(0, min(wanted[i], steps.count))] + (steps.rule == CHOICE)
        if 0 < key < 2 * as_int64(0.5):
            key -= steps.slack
        tail = tail_of_key(key)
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
    cdef double total = below + add_up(masses, n) + above
    cdef Py_ssize_t i, split
    if not isfinite(total):
        for i in range(n):
            if not 0 <= masses[i] < INFINITY:
                raise ValueError(f"{name} must be finite and >= 0, but {name}[{i}] is {masses[i]}")
    if total == 0:
        raise ValueError(f"{name} must not all be zero")
    steps.total = total if isfinite(total) else INFINITY
    steps.count, steps.keys = n, new_lines(n + 1, steps.owners)
    cdef double* sums = <double*>steps.keys
    cdef double* scaled
    cdef list scratch = []
    if steps.total > 2.0 ** 1023:
        scaled = <double*>new_lines(n, scratch)
        for i in range(n):
            scaled[i] = masses[i] * 2.0 ** -32
        masses, below, above = scaled, below * 2.0 ** -32, above * 2.0 ** -32
        total = below + add_up(masses, n) + above
    if steps.rule == CHOICE:
        total = sum_as_numpy(masses, n, sums)
    else:
        split = sum_inward(masses, 1, n, below, total / 2, sums)
        sum_inward(masses + n - 1, -1, n - split, above, INFINITY, sums + n)
    sums_to_keys(steps, total)
    steps.parameters, steps.cost = (), 0.7 if n < 100_000 else 2.0
    set_no_guide(steps.guides, steps.whole_range, n + 1)
    return expect_draws(steps, draws)


cdef inline int64_t* new_lines(Py_ssize_t words, list owners) except NULL:
    # From a numpy array, for the huge pages that numpy asks for. One spare line follows.
    cdef cnp.npy_intp length = words + 2 * LINE
    owners.append(cnp.PyArray_EMPTY(1, &length, cnp.NPY_INT64, False))
    return <int64_t*>((<size_t>cnp.PyArray_DATA(owners[len(owners) - 1]) + 63) & ~<size_t>63)


cdef int expect_draws(Steps steps, Py_ssize_t draws) except -1:
    """Build the guide once the draws so far pay for it. It changes no result."""
    if steps.is_guided:
        return 0
    cdef Py_ssize_t cells = best_cells(steps.count + 1)
    cdef uint32_t* entries
    steps.drawn += draws
    if draws < 0 or steps.drawn > cells // CELLS_PER_DRAW:
        entries = <uint32_t*>new_lines(cells // 2 + 2, steps.owners)
        fill_guide(steps.guides + 1, entries, cells, steps.keys, steps.count + 1)
        atomic_store(&steps.is_guided, 1, RELEASE)  # other threads may be searching
    return 0


cdef inline Py_ssize_t sum_inward(
    const double* masses, Py_ssize_t step, Py_ssize_t n, double first, double limit, double* sums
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
            run += masses[i * step]
            sums[(i + 1) * step] = step * (total.high + (run + total.low))
        add(&total, run)
        if total.high > limit:
            break
    while stop >= 0 and sums[stop * step] > limit:
        stop -= 1
    return stop + 1


cdef double sum_as_numpy(
    const double* masses, Py_ssize_t n, double* sums
) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t i
    sums[0] = 0
    for i in range(n):
        total += masses[i]
        sums[i + 1] = total
    return total


cdef inline vu key_of_sum(vd sum, vd total, Rule rule, uint64_t slack) noexcept nogil:
    # Upper sums are negative, down to the -0.0 of the top edge.
    cdef vd tail = maximum(splat(-0.5), sum / total), far = splat(-2.0 ** -11), rounded
    if rule == CHOICE:
        return key_of(where(less(splat(0.5), tail), flip_sign(1.0 - tail, far), tail)) - 1
    if rule == BINS:
        return key_of(tail)
    # Take in the CDF as it rounds from either sum: 0.93 as well as 1 - 0.07.
    rounded = maximum((total + sum) / total, 1.0 + tail) - 1.0
    tail = where(less(tail, far), minimum(far, maximum(tail, rounded)), tail)
    # Keys compare as doubles too.
    cdef vd key = from_bits(key_of(tail)), top = from_bits(splat_bits(2 * as_int64(0.5)))
    cdef vd raised = minimum(from_bits(to_bits(key) + slack), top)
    return to_bits(where(less(splat(0), key), raised, key))


cdef void sums_to_keys(Steps steps, double total) noexcept nogil:
    cdef int64_t* keys = steps.keys
    cdef Py_ssize_t edges = steps.count + 1, i
    cdef Rule rule = steps.rule
    # In units of the last place, so that it can be taken off again exactly.
    cdef uint64_t slack = <uint64_t>(STEP_SLACK * 2.0 ** 52) if rule == ATOMS else 0
    steps.slack = slack
    pad(<double*>keys, edges)
    for i from 0 <= i < edges by WIDTH:
        store_bits(keys + i, key_of_sum(load(<double*>keys + i), splat(total), rule, slack))
    for i in range(edges, edges + LINE):
        keys[i] = 2 * as_int64(0.5)
