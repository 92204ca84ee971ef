"""The passes of speculative decoding over rows of probabilities."""

from libc.math cimport NAN

from ..vector.simd cimport WIDTH, any_of, less, load, maximum, minimum, splat, store, vd
from ..vector.simd32 cimport sum_of_lanes
from .logits cimport SPAN, Row, read_block
from .shortlist cimport add_up, search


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


cdef inline double read_excess(
    const Row* target, const Row* draft, double factor, Py_ssize_t block, double* out
) noexcept nogil:
    cdef double[SPAN] q
    cdef Py_ssize_t i
    read_probabilities(target, block, out)
    if factor:
        read_probabilities(draft, block, q)
        for i from 0 <= i < SPAN by WIDTH:
            store(out + i, maximum(load(out + i) - factor * load(q + i), splat(0)))
    return add_up(out, SPAN)


cdef Py_ssize_t draw_excess(
    const Row* target, const Row* draft, double factor, double u, double* masses
) noexcept nogil:
    """Draw with weights max(target - factor * draft, 0). `masses` is room for each block's."""
    cdef double[SPAN] excess
    cdef Py_ssize_t block
    for block in range(target.blocks):
        masses[block] = read_excess(target, draft, factor, block, excess)
    cdef double mass = add_up(masses, target.blocks)
    if mass == 0 and factor:  # the two laws differ only by rounding
        return draw_excess(target, draft, 0, u, masses)
    mass *= u
    block = search(masses, target.blocks, &mass)
    read_excess(target, draft, factor, block, excess)
    return block * SPAN + search(excess, SPAN, &mass)
