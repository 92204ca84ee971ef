from libc.stdint cimport int64_t

from .intrinsics cimport as_int64


cdef enum:
    BLOCK = 256  # values in a block: its buffers stay in L1
    PADDING = 8  # the widest vector
    MAX_PARAMETERS = 4


# Where a block's lanes lie in the call, by which a composed law finds its arrays' elements.
cdef struct Place:
    const void* shape  # the call's Shape, or NULL if no law asks
    Py_ssize_t first  # the position of lane 0, in C order
    const int64_t* positions  # of each lane, or NULL if they follow one another


# One block of work. `x`, `out` and the arrays extend to a multiple of PADDING, where the inputs
# repeat their last element, so a kernel may work in whole vectors.
#
# A quantile kernel reads each x as a *signed tail*: t in (0, 1/2] stands for u = t, and t in
# [-1/2, 0) for u = 1 + t. So both tails keep full precision. It is never given 0 or NaN.
cdef struct Block:
    Py_ssize_t n
    const double* x
    double* out  # an integer kernel writes int64 here
    double scalar[MAX_PARAMETERS]  # an integer parameter is stored as the bits of an int64
    const double* array[MAX_PARAMETERS]  # NULL where the parameter is a scalar
    Place place


# What a kernel reads from a random stream, for each value.
cdef enum Input:
    TAILS
    UNIFORMS
    WORDS
    WORD_PAIRS


cdef class Domain:
    cdef readonly double low, high
    cdef readonly bint takes_nan, takes_negative_zero, takes_all
    cdef readonly str description


cdef class Parameter:
    cdef readonly str name
    cdef readonly Domain strict, lenient
    cdef readonly bint integer


cdef class Kernel:
    cdef readonly tuple parameters
    cdef readonly bint integer, has_joint_rule
    cdef readonly double cost
    cdef Input input
    cdef object extent  # an array of the shape of any parameters that it holds itself, or None

    cdef int map(self, const Block* block) except -1 nogil
    cdef Kernel plan(self, const Block* block, Py_ssize_t size)
    cdef Py_ssize_t first_conflict(self, const Block* block, bint strict) noexcept nogil
    cdef tuple conflict(self, const Block* block, Py_ssize_t i, bint strict)


cdef inline bint admits(Domain domain, double x) noexcept nogil:
    if x != x:
        return domain.takes_nan
    if x == 0 and as_int64(x) < 0 and not domain.takes_negative_zero:
        return False
    return domain.low <= x <= domain.high


cdef inline double real_parameter(const Block* block, int which, Py_ssize_t i) noexcept nogil:
    return block.array[which][i] if block.array[which] else block.scalar[which]


cdef inline int64_t integer_parameter(const Block* block, int which, Py_ssize_t i) noexcept nogil:
    return as_int64(real_parameter(block, which, i))


cdef inline bint all_scalar(const Block* block) noexcept nogil:
    return not (block.array[0] or block.array[1] or block.array[2] or block.array[3])


cdef inline int64_t position_of(const Place* place, Py_ssize_t i) noexcept nogil:
    return place.positions[i] if place.positions else place.first + i


cdef inline void pad(double* values, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n, (n + PADDING - 1) & -PADDING):
        values[i] = values[n - 1]
