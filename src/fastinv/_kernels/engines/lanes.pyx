"""Gather the lanes that a quick way has missed, and put their results back."""

from libc.stdint cimport uint16_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcpy

from ..vector.intrinsics cimport trailing_zeros
from ..vector.kernel cimport BLOCK, MAX_PARAMETERS, Block, Kernel, pad, position_of
from ..vector.memory cimport allocate
from ..vector.simd cimport WIDTH, is_nan, load, mask_bits


cdef Py_ssize_t find_missed(const double* marks, Py_ssize_t n, uint16_t* lanes) noexcept nogil:
    """List the missed lanes, and return their number."""
    cdef Py_ssize_t start, i, count = 0
    cdef uint64_t missed
    for start from 0 <= start < n by 64:
        missed = 0
        for i from 0 <= i < min(n - start, 64) by WIDTH:
            missed |= <uint64_t>mask_bits(is_nan(load(marks + start + i))) << i
        while missed and start + trailing_zeros(missed) < n:
            lanes[count] = start + trailing_zeros(missed)
            count += 1
            missed &= missed - 1
    return count


cdef inline const double* picked(
    const double* values, const uint16_t* lanes, double* out, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        out[i] = values[lanes[i]]
    pad(out, count)
    return out


cdef void gather_lanes(const Block* block, Subset* few, Py_ssize_t count) noexcept nogil:
    """Make few.block of the first `count` of few.lanes, which must not be none."""
    cdef Py_ssize_t i
    cdef int which
    few.block = block[0]
    few.block.x, few.block.out = picked(block.x, few.lanes, few.x, count), few.out
    few.block.n = count
    for which in range(MAX_PARAMETERS):
        if block.array[which]:
            few.block.array[which] = picked(block.array[which], few.lanes, few.arrays[which], count)
    if block.place.shape:
        for i in range(count):
            few.positions[i] = position_of(&block.place, few.lanes[i])
        few.block.place.positions = few.positions


cdef Py_ssize_t gather_missed(const Block* block, const double* marks, Subset* few) noexcept nogil:
    cdef Py_ssize_t count = find_missed(marks, block.n, few.lanes)
    if count:
        gather_lanes(block, few, count)
    return count


cdef void scatter(const Subset* few, const Block* block) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(few.block.n):
        block.out[few.lanes[i]] = few.out[i]
    pad(block.out, block.n)


cdef Subset* new_subset() except NULL nogil:
    return <Subset*>allocate(sizeof(Subset))


cdef int with_missed(
    Remedy remedy, const void* context, const Block* block, const double* marks
) except -1 nogil:
    cdef uint16_t[BLOCK] lanes
    cdef Py_ssize_t count = find_missed(marks, block.n, lanes)
    if not count:
        return 0
    cdef Subset* few = new_subset()
    try:
        memcpy(few.lanes, lanes, count * sizeof(uint16_t))
        gather_lanes(block, few, count)
        remedy(context, &few.block)
        scatter(few, block)
    finally:
        free(few)
    return 0


cdef int map_by(const void* kernel, const Block* block) except -1 nogil:
    return (<Kernel>kernel).map(block)


cdef int solve_missed(Kernel solver, const Block* block, const double* marks) except -1 nogil:
    return with_missed(map_by, <void*>solver, block, marks)
