# Signed tails from the two words that a WORD_PAIRS kernel gets for each value.

from libc.stdint cimport uint64_t

from ..vector.kernel cimport Block
from ..vector.simd cimport WIDTH, from_bits, less, load_pairs, splat, store, vd, vu, where


cdef inline vd word_to_tail(vu word) noexcept nogil:
    cdef vd u = from_bits(word >> 12 | 0x3FF0000000000000ULL) - (1.0 - 2.0 ** -53)
    return where(less(splat(0.5), u), u - 1.0, u)


cdef inline vu rotated(vu word, int left) noexcept nogil:
    return word << left | word >> (64 - left)


cdef inline void split_words(
    const Block* block, double* first, double* second, double* third
) noexcept nogil:
    # `third` may be NULL. It leads with the bits that the others end with, so any two are
    # independent, and all three in their leading 42 bits.
    cdef vu[2] words
    cdef Py_ssize_t i
    for i from 0 <= i < block.n by WIDTH:
        load_pairs(<const uint64_t*>block.x + 2 * i, words)
        store(first + i, word_to_tail(words[0]))
        store(second + i, word_to_tail(words[1]))
        if third:
            store(third + i, word_to_tail(rotated(words[0], 43) ^ rotated(words[1], 21)))
