"""Uniform integers by inversion: low + floor(count * u), with no rejection.

u has 64 bits when count is at most 2**24 or a power of two, and 128 bits otherwise. Each
probability is then within 2**-40 of 1 / count, relatively.
"""

from libc.stdint cimport uint64_t

from ..engines.formula cimport apply, parameter
from ..vector.intrinsics cimport leading_zeros
from ..vector.kernel cimport WORD_PAIRS, WORDS, Block, Input, Kernel, all_scalar
from ..vector.simd cimport (
    WIDTH, below, from_bits, load_pairs, multiply_low_halves, store_bits, to_bits, vd, vu, where,
)

from ..vector.kernel import ANYTHING, Parameter

cdef uint64_t FEW_VALUES = 1 << 24  # one word gives each of so many its share within 2**-40
MOST_FOR_ONE_WORD = FEW_VALUES


cdef inline vu scale_word(vu word, vu count, vu carry) noexcept nogil:
    # (word * count + carry) >> 64, for count and carry below 2**32.
    cdef vu low = multiply_low_halves(word, count) + carry
    return (multiply_low_halves(word >> 32, count) + (low >> 32)) >> 32


cdef inline vu scale_wide_word(vu word, vu count, vu carry) noexcept nogil:
    # (word * count + carry) >> 64, by 32-bit digits. No partial sum overflows.
    cdef vu low = multiply_low_halves(word, count) + (carry & 0xFFFFFFFFULL)
    cdef vu first = multiply_low_halves(word >> 32, count) + (low >> 32) + (carry >> 32)
    cdef vu second = multiply_low_halves(word, count >> 32) + (first & 0xFFFFFFFFULL)
    return multiply_low_halves(word >> 32, count >> 32) + (first >> 32) + (second >> 32)


cdef inline vd few(vd word, const vd* p) noexcept nogil:
    cdef vu low = to_bits(p[0]), count = to_bits(p[1]) - to_bits(p[2]) - low + 1
    return from_bits(low + scale_word(to_bits(word), count, low ^ low))


cdef inline vd leading_bits(vd word, const vd* p) noexcept nogil:
    return from_bits(to_bits(p[0]) + (to_bits(word) >> to_bits(p[3])))


cdef inline int from_pairs(const Block* block, bint wide) noexcept nogil:
    cdef vu[2] words
    cdef vu low, span, count, offset
    cdef Py_ssize_t i
    for i from 0 <= i < block.n by WIDTH:
        load_pairs(<const uint64_t*>block.x + 2 * i, words)
        low = to_bits(parameter(block, 0, i))
        span = to_bits(parameter(block, 1, i)) - to_bits(parameter(block, 2, i)) - low
        count = span + 1
        if wide:
            offset = scale_wide_word(words[0], count, scale_wide_word(words[1], count, low ^ low))
            # The whole range has a count of 0, and takes the word as it is.
            offset = to_bits(where(below(count, span), from_bits(words[0]), from_bits(offset)))
        else:
            offset = scale_word(words[0], count, multiply_low_halves(words[1] >> 32, count) >> 32)
        store_bits(block.out + i, low + offset)
    return 0


cdef class Few(Kernel):
    cdef int map(self, const Block* block) except -1 nogil:
        return apply(few, block)

    cdef Kernel plan(self, const Block* block, Py_ssize_t size):
        # A caller of FEW_INTEGERS comes straight here. A shift gives the same values sooner.
        return POWER_OF_TWO if all_scalar(block) and is_power_of_two(span_of(block)) else self


cdef class PowerOfTwo(Kernel):
    cdef int map(self, const Block* block) except -1 nogil:
        cdef Block shifted = block[0]
        cdef uint64_t span = span_of(block)
        (<uint64_t*>shifted.scalar)[3] = leading_zeros(span)
        return apply(leading_bits, &shifted)


cdef class Many(Kernel):
    cdef int map(self, const Block* block) except -1 nogil:
        return from_pairs(block, False)


cdef class Integers(Kernel):
    """From low to high - excluded, inclusive and modulo 2**64. The caller checks their order."""

    cdef int map(self, const Block* block) except -1 nogil:
        return from_pairs(block, True)

    cdef Kernel plan(self, const Block* block, Py_ssize_t size):
        if block.array[0] or block.array[1]:
            return self
        cdef uint64_t span = span_of(block)
        if is_power_of_two(span):
            return POWER_OF_TWO
        if span < FEW_VALUES:
            return FEW
        return MANY if span >> 32 == 0 else self


cdef inline uint64_t span_of(const Block* block) noexcept nogil:
    cdef const uint64_t* p = <const uint64_t*>block.scalar
    return p[1] - p[2] - p[0]


cdef inline bint is_power_of_two(uint64_t span) noexcept:
    # Of the count, from 2 on.
    return span and span & (span + 1) == 0


cdef Kernel reading(Input words, kind):
    bounds = [Parameter(name, ANYTHING, integer=True) for name in ("low", "high", "excluded")]
    cdef Kernel kernel = kind(*bounds, integer=True, cost=0.4)
    kernel.input = words
    return kernel


cdef Kernel POWER_OF_TWO = reading(WORDS, PowerOfTwo), MANY = reading(WORD_PAIRS, Many)
cdef Kernel FEW = reading(WORDS, Few)
FEW_INTEGERS = FEW  # for a caller who knows that no count exceeds 2**24
INTEGERS = reading(WORD_PAIRS, Integers)
