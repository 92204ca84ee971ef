"""Quantiles of a density in pieces: find the piece by its mass, then invert within it."""

cimport cython
cimport numpy as cnp
from libc.math cimport ceil, fabs, fmax
from libc.stdint cimport int64_t, uint64_t

from ..special.elementary cimport absolute
from ..vector.intrinsics cimport as_int64
from ..vector.kernel cimport BLOCK, Block, Kernel, pad
from ..vector.simd cimport (
    WIDTH, all_of, at_most, from_bits, gather, less, load, load_bits, maximum, minimum, mul_add,
    splat, square_root, store, to_bits, vd, vmask, vu, where,
)
from .formula cimport STEP_SLACK, is_upper
from .keys cimport mirrored
from .steps cimport Steps

import numpy as np

cnp.import_array()

cdef enum:
    TERMS = 14  # of a polynomial piece's CDF
    MOST_STEPS = 64
    LEAST_FOR_A_TABLE = 1 << 15  # values that take as long to solve as a table takes to build

cdef double LEAST_DIVISOR = 1e-300
cdef double BRACKET_SLACK = 1e-14  # rounding may put a root this far outside its bracket
cdef double LAST_STEP = 1e-8  # Newton's error is then about its square

# The fractions of a piece's mass, or of its width, that lie before and after a point. Each is
# accurate where it is small.
cdef struct Parts:
    vd before, after

ctypedef Parts (*Shape)(const double* data, vu piece, Parts mass) noexcept nogil


cdef inline vd level(vd key, uint64_t slack, vmask upper) noexcept nogil:
    """An edge of Steps, without its slack, as a signed tail on the given side."""
    # The bottom has no slack, and turns into a NaN that `maximum` drops. The top moves by 3e-321.
    key = maximum(from_bits(to_bits(key) - slack), splat(0))
    cdef vd rest = mirrored(key)
    cdef vmask high = less(splat(0.5), key)
    return where(upper, where(high, -rest, key - 1.0), where(high, 1.0 - rest, key))


cdef inline Parts flat(const double* data, vu piece, Parts mass) noexcept nogil:
    return mass


cdef inline Parts sloped(const double* heights, vu piece, Parts mass) noexcept nogil:
    # The root of a quadratic, in a form that has no subtraction.
    cdef vd left = gather(heights, piece), right = gather(heights + 1, piece)
    cdef vd scale = splat(1) / (left + right)
    left, right = left * scale, right * scale
    cdef vd height = square_root(left * left * mass.after + right * right * mass.before)
    mass.before = mass.before / maximum(left + height, splat(LEAST_DIVISOR))
    mass.after = mass.after / maximum(right + height, splat(LEAST_DIVISOR))
    return mass


cdef inline Parts curved(const double* rows, vu piece, Parts mass) noexcept nogil:
    # Newton's method on [-1, 1], which bisects when it leaves its bracket.
    cdef vd[TERMS] c
    cdef vd s = mass.before - mass.after, low = splat(-1), high = splat(1), value, slope, step
    cdef vmask done = less(high, low), inside
    cdef int k, _
    for k in range(TERMS):
        c[k] = gather(rows + k, piece * <uint64_t>TERMS)
    for _ in range(MOST_STEPS):
        value, slope = c[TERMS - 1], splat(0)
        for k in range(TERMS - 2, -1, -1):
            slope = mul_add(slope, s, value)
            value = mul_add(value, s, c[k])
        low = where(less(value, mass.before), s, low)
        high = where(less(value, mass.before), high, s)
        step = (mass.before - value) / maximum(slope, splat(LEAST_DIVISOR))
        inside = at_most(low - BRACKET_SLACK, s + step) & at_most(s + step, high + BRACKET_SLACK)
        s = where(done, s, where(inside, s + step, 0.5 * (low + high)))
        done = done | (inside & less(absolute(step), splat(LAST_STEP)))
        if all_of(done):
            break
    s = maximum(splat(-1), minimum(s, splat(1)))
    mass.before, mass.after = 0.5 + 0.5 * s, 0.5 - 0.5 * s
    return mass


cdef inline int invert(
    Pieces pieces, Shape shape, const double* t, int64_t* found, double* out, Py_ssize_t n
) noexcept nogil:
    cdef const double* keys = <const double*>pieces.steps.keys
    cdef const double* edges = pieces.edges
    cdef const double* data = pieces.data
    cdef uint64_t slack = pieces.steps.slack
    cdef vd tail, start, end, scale, low, high
    cdef vu piece
    cdef Parts parts
    cdef Py_ssize_t i
    pieces.steps.search(t, found, n)
    for i from 0 <= i < n by WIDTH:
        tail, piece = load(t + i), load_bits(found + i)
        start = level(gather(keys, piece), slack, is_upper(tail))
        end = level(gather(keys + 1, piece), slack, is_upper(tail))
        low, high = gather(edges, piece), gather(edges + 1, piece)
        tail = minimum(tail, end)  # it may lie within the slack beyond
        scale = maximum(end - start, splat(5e-324))
        parts.before, parts.after = (tail - start) / scale, (end - tail) / scale
        parts = shape(data, piece, parts)
        scale = high - low
        if pieces.gives_offsets:
            low = high = -splat(0)
        store(out + i, where(
            less(parts.before, parts.after),
            mul_add(parts.before, scale, low),
            mul_add(parts.after, -scale, high),
        ))
    return 0


cdef class Pieces(Kernel):
    """Piece i has item i's mass in `steps`, spread evenly from edges[i] to edges[i + 1]."""

    cdef Steps steps
    cdef tuple arrays
    cdef const double* edges
    cdef const double* data
    cdef bint gives_offsets  # from the nearer edge, with the sign bit set for the upper one

    def __init__(self, Steps steps, edges, data=()):
        Kernel.__init__(self, cost=5.0)
        self.steps = steps
        self.arrays = tuple(np.require(a, np.float64, ["C", "A"]) for a in (edges, data))
        self.edges = <const double*>cnp.PyArray_DATA(self.arrays[0])
        self.data = <const double*>cnp.PyArray_DATA(self.arrays[1])

    cdef int map(self, const Block* block) except -1 nogil:
        cdef int64_t[BLOCK] found
        return invert(self, flat, block.x, found, block.out, block.n)


cdef class SlopedPieces(Pieces):
    """The density is linear between edges, where it is proportional to `data`."""

    cdef int map(self, const Block* block) except -1 nogil:
        cdef int64_t[BLOCK] found
        return invert(self, sloped, block.x, found, block.out, block.n)


cdef class CurvedPieces(Pieces):
    """Row i of `data` is a polynomial that rises from 0 to 1 as piece i goes from -1 to 1."""

    cdef int solve(self, const double* t, int64_t* found, double* out, Py_ssize_t n) noexcept nogil:
        return invert(self, curved, t, found, out, n)

    cdef int map(self, const Block* block) except -1 nogil:
        cdef int64_t[BLOCK] found
        return self.solve(block.x, found, block.out, block.n)


cdef class DeferredTable(CurvedPieces):
    """Small calls are solved. The first large one gets a table from `tabulate`, for all such."""

    cdef object tabulate
    cdef Kernel table

    def __init__(self, Steps steps, edges, data, tabulate):
        Pieces.__init__(self, steps, edges, data)
        self.tabulate = tabulate

    cdef Kernel plan(self, const Block* block, Py_ssize_t size):
        if size < LEAST_FOR_A_TABLE:
            return self
        with cython.critical_section(self):
            table = self.table
        if table is None:
            table = self.tabulate()
            with cython.critical_section(self):
                if self.table is None:  # another thread may have been quicker
                    self.table = table
                table = self.table
        return table


cdef class LatticePieces(CurvedPieces):
    """The integer k has the mass between k and k + 1. It is an int64 if `integer`."""

    def __init__(self, Steps steps, edges, data, *, bint integer):
        Pieces.__init__(self, steps, edges, data)
        self.integer = integer
        self.gives_offsets = True  # adding a large edge would round the fraction away

    cdef int map(self, const Block* block) except -1 nogil:
        cdef int64_t[BLOCK] found
        cdef double[BLOCK] tails
        cdef double k
        cdef Py_ssize_t i
        for i from 0 <= i < block.n by WIDTH:
            # A little low, so that rounding does not take cdf(k) past k.
            store(tails + i, load(block.x + i) - absolute(load(block.x + i)) * STEP_SLACK)
            store(tails + i, maximum(load(tails + i), splat(-0.5)))
        pad(tails, block.n)
        self.solve(tails, found, block.out, block.n)
        for i in range(block.n):
            k = self.edges[found[i] + (as_int64(block.out[i]) < 0)] + (ceil(block.out[i]) - 1)
            block.out[i] = k = fmax(k, self.edges[found[i]])
            if self.integer:
                if fabs(k) >= 2.0 ** 63:
                    with gil:
                        raise OverflowError(f"the draw {k} does not fit int64")
                (<int64_t*>block.out)[i] = <int64_t>k
        pad(block.out, block.n)
        return 0
