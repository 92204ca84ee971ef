# Signed tails from the two words that a WORD_PAIRS kernel gets for each value.

from libc.stdint cimport uint64_t

from ..bits.xoshiro cimport convert, rotate
from ..vector.kernel cimport TAILS, Block
from ..vector.simd cimport WIDTH, load_pairs, store_bits, vu


cdef inline void split_words(
    const Block* block, double* first, double* second, double* third
) noexcept nogil:
    # `third` may be NULL. It leads with the bits that the others end with, so any two are
    # independent, and all three in their leading 42 bits.
    cdef vu[2] words
    cdef Py_ssize_t i
    for i from 0 <= i < block.n by WIDTH:
        load_pairs(<const uint64_t*>block.x + 2 * i, words)
        store_bits(first + i, convert(words[0], TAILS))
        store_bits(second + i, convert(words[1], TAILS))
        if third:
            store_bits(third + i, convert(rotate(words[0], 43) ^ rotate(words[1], 21), TAILS))
