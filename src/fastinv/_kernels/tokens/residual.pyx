"""The passes of speculative decoding over rows of probabilities."""

from libc.math cimport NAN

from ..vector.simd cimport WIDTH, any_of, less, load, maximum, minimum, splat, store, vd
from ..vector.simd32 cimport sum_of_lanes
from .logits cimport Row, read_block
from .shortlist cimport add_up, search
from .text cimport SPAN


cdef inline void read_probabilities(const Row* row, Py_ssize_t block, double* out) noexcept nogil:
    cdef Py_ssize_t i
    read_block(row, block, out)
    for i in range(row.size - block * SPAN, SPAN):
        out[i] = 0


cdef double total_probability(const Row* row) noexcept nogil:
    """Return the sum of a row, or NaN if an entry is negative."""
    cdef double[SPAN] p
    cdef vd total = splat(0), least = splat(0), part, lowest
    cdef Py_ssize_t block, i
    for block in range(row.blocks):
        read_probabilities(row, block, p)
        part = lowest = load(p)
        for i from WIDTH <= i < SPAN by WIDTH:
            part, lowest = part + load(p + i), minimum(load(p + i), lowest)
        total, least = total + part, minimum(lowest, least)
    return NAN if any_of(less(least, splat(0))) else sum_of_lanes(total)


cdef inline double read_excess(Excess excess, Py_ssize_t block, double* out) noexcept nogil:
    cdef double[SPAN] q
    cdef Py_ssize_t i
    read_probabilities(excess.target, block, out)
    if excess.draft and block < excess.draft.blocks:
        read_probabilities(excess.draft, block, q)
        for i from 0 <= i < SPAN by WIDTH:
            store(out + i, maximum(load(out + i) - excess.factor * load(q + i), splat(0)))
    if 0 <= excess.rejected - block * SPAN < SPAN:
        out[excess.rejected % SPAN] = 0
    return add_up(out, SPAN)


cdef Py_ssize_t draw_excess(Excess excess, double u, double* masses) noexcept nogil:
    """Draw in proportion to the excess. `masses` is room for each block's."""
    cdef double[SPAN] weights
    cdef Py_ssize_t blocks = excess.target.blocks, block
    for block in range(blocks):
        masses[block] = read_excess(excess, block, weights)
    cdef double mass = add_up(masses, blocks)
    if mass == 0 and excess.rejected >= 0:  # the two laws differ only by rounding
        return draw_excess(Excess(excess.target, NULL, 0, -1), u, masses)
    mass *= u
    block = search(masses, blocks, &mass)
    read_excess(excess, block, weights)
    return block * SPAN + search(weights, SPAN, &mass)
