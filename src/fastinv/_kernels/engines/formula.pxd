# The loop that every vector formula runs in, and the ways to read a signed tail.

from ..special.elementary cimport absolute, log_of_sum, reduced_expm1
from ..vector.kernel cimport Block, all_scalar
from ..vector.simd cimport (
    WIDTH, equal, has_sign_bit, less, load, minimum, splat, store, times_power_of_two, vd, vmask,
    where,
)


cdef extern from *:
    # The complement of a tail up to this size loses under one digit.
    const double LARGEST_DIRECT_TAIL "0.875"
    # Each step of a CDF is raised by this share of its tail. That is more than most rounding
    # errors, so a u that is meant to lie on a step, as 1/2 does for a coin, gives the lower value.
    const double STEP_SLACK "0x1p-43"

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


cdef inline int apply_twice(
    Formula first, Formula second, const Block* block, double* other
) noexcept nogil:
    cdef Block stage = block[0]
    stage.out = other
    apply(first, block)
    return apply(second, &stage)


cdef inline int apply_to_output(Formula formula, const Block* block) noexcept nogil:
    # A second stage. Short stages overlap in the CPU better than one long one.
    cdef Block stage = block[0]
    stage.x = block.out
    return apply(formula, &stage)


cdef inline vmask is_upper(vd t) noexcept nogil:
    return has_sign_bit(t)  # the tail of a CDF that has reached 1 is -0.0


cdef inline vd signed_tail(vd probability, vmask upper) noexcept nogil:
    # From the probability of either tail, which should not be close to 1.
    cdef vmask large = less(splat(0.5), probability)
    probability = absolute(where(large, 1.0 - probability, probability))
    return where((upper ^ large) & less(probability, splat(0.5)), -probability, probability)


cdef inline vd smaller_tail(vd lower, vd upper) noexcept nogil:
    return signed_tail(minimum(splat(0.5), minimum(lower, upper)), less(upper, lower))


cdef inline vd lower_probability(vd t) noexcept nogil:
    return where(is_upper(t), 1.0 + t, t)


cdef inline vd upper_probability(vd t) noexcept nogil:
    return where(is_upper(t), absolute(t), 1.0 - t)


cdef inline vd log_lower_probability(vd t) noexcept nogil:
    return log_of_sum(where(is_upper(t), splat(1), splat(0)), t)


cdef inline vd log_upper_probability(vd t) noexcept nogil:
    return log_of_sum(where(is_upper(t), splat(0), splat(1)), -t)


cdef inline vd minus_log_lower(vd t, const vd* p) noexcept nogil:
    return -log_lower_probability(t)


cdef inline vd minus_log_upper(vd t, const vd* p) noexcept nogil:
    return -log_upper_probability(t)


cdef inline vd mirrored(vd t) noexcept nogil:
    # The signed tail of 1 - u.
    return where(equal(t, splat(0.5)), t, -t)


cdef inline vd tail_of_hazard(vd hazard) noexcept nogil:
    # The signed tail at which the upper probability is exp(-hazard).
    cdef vd n, p = reduced_expm1(-hazard, &n)
    cdef vd upper = times_power_of_two(p + 1.0, n)
    cdef vd lower = where(equal(n, splat(0)), absolute(p), 1.0 - upper)
    return where(less(upper, splat(0.5)), -upper, lower)
