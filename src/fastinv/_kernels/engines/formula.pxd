# The loop that every vector formula runs in, and the ways to read a signed tail.

from ..special.elementary cimport absolute, log_of_sum
from ..vector.kernel cimport Block, all_scalar
from ..vector.simd cimport WIDTH, less, load, splat, store, vd, vmask, where

# p[0], p[1], ... are the kernel's parameters, in order.
ctypedef vd (*Formula)(vd x, const vd* p) noexcept nogil


cdef inline vd parameter(const Block* block, int which, Py_ssize_t i) noexcept nogil:
    if block.array[which]:
        return load(block.array[which] + i)
    return splat(block.scalar[which])


cdef inline int apply(Formula formula, const Block* shared) noexcept nogil:
    cdef Block block = shared[0]  # a copy that stores cannot alias stays in registers
    cdef vd[4] p
    cdef Py_ssize_t i
    cdef int which
    if all_scalar(&block):
        # A loop of its own, so that the compiler hoists all work on the parameters.
        for which in range(4):
            p[which] = splat(block.scalar[which])
        for i from 0 <= i < block.n by WIDTH:
            store(block.out + i, formula(load(block.x + i), p))
        return 0
    for i from 0 <= i < block.n by WIDTH:
        for which in range(4):
            p[which] = parameter(&block, which, i)
        store(block.out + i, formula(load(block.x + i), p))
    return 0


cdef inline int apply_to_output(Formula formula, const Block* block) noexcept nogil:
    # A second stage. Short stages overlap in the CPU better than one long one.
    cdef Block stage = block[0]
    stage.x = block.out
    return apply(formula, &stage)


cdef inline vmask is_upper(vd t) noexcept nogil:
    return less(t, splat(0))


cdef inline vd lower_probability(vd t) noexcept nogil:
    return where(is_upper(t), 1.0 + t, t)


cdef inline vd upper_probability(vd t) noexcept nogil:
    return where(is_upper(t), absolute(t), 1.0 - t)


cdef inline vd log_lower_probability(vd t) noexcept nogil:
    return log_of_sum(where(is_upper(t), splat(1), splat(0)), t)


cdef inline vd log_upper_probability(vd t) noexcept nogil:
    return log_of_sum(where(is_upper(t), splat(0), splat(1)), -t)
