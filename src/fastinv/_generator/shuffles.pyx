"""Random orders and subsets from the default bit generator.

The shuffles make the very swaps that numpy's make from the same words, without its unpredictable
branches. So every container gets the same order, whether it is shuffled here or by numpy.
"""

cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from .._driver.arguments cimport PySequence_Fast_ITEMS
from .._driver.source cimport Source
from .._kernels.bits.stream cimport Stream, fill, next_word
from .._kernels.vector.intrinsics cimport leading_zeros, prefetch
from .._kernels.vector.kernel cimport BLOCK, WORDS

import numpy as np

from .integers import draw_integers

cnp.import_array()

cdef enum:
    CACHED = 1 << 19  # bytes that stay near the CPU; a larger array is prefetched
    BYTES_BETWEEN_SIGNALS = 1 << 26

cdef object INT64 = np.int64


cdef inline void swap(char* a, char* b, size_t size) noexcept nogil:
    cdef uint64_t[2] held
    cdef size_t at = 0
    while at + 16 <= size:
        exchange(a + at, b + at, held, 16)
        at += 16
    if size & 8:
        exchange(a + at, b + at, held, 8)
    if size & 4:
        exchange(a + (size & ~7), b + (size & ~7), held, 4)
    if size & 2:
        exchange(a + (size & ~3), b + (size & ~3), held, 2)
    if size & 1:
        exchange(a + size - 1, b + size - 1, held, 1)


cdef inline void exchange(char* a, char* b, uint64_t* held, size_t size) noexcept nogil:
    cdef uint64_t[2] other
    memcpy(held, a, size)
    memcpy(other, b, size)
    memcpy(a, other, size)
    memcpy(b, held, size)


cdef inline Py_ssize_t draw_partners(
    Stream* stream, uint64_t last, uint64_t* partners
) noexcept nogil:
    """Draw the partners of items last, last - 1, ... by masked rejection, and return how many."""
    cdef uint64_t[BLOCK] words
    cdef uint64_t mask = ~0ULL >> leading_zeros(last), item = last, partner
    # Few enough that none is left over, and that the mask holds for all.
    cdef Py_ssize_t count = min(last - (mask >> 1), <uint64_t>BLOCK), i
    fill(stream, WORDS, words, count)
    for i in range(count):
        partner = partners[last - item] = words[i] >> 32 & mask
        item -= partner <= item
    return last - item


cdef inline Py_ssize_t draw_last_partners(
    Stream* stream, uint64_t last, uint64_t* partners
) noexcept nogil:
    """The same for all of the last few items, whose masks change too often for batches."""
    cdef uint64_t item = last, partner
    while item:
        partner = partners[last - item] = next_word(stream) >> 32 & ~0ULL >> leading_zeros(item)
        item -= partner <= item
    return last


cdef Py_ssize_t shuffle_down_to(
    Stream* stream, char* data, Py_ssize_t last, Py_ssize_t stop, Py_ssize_t stride, size_t size
) noexcept nogil:
    """Settle the items from `last` down to `stop` + 1 or further, and return the last one left."""
    cdef uint64_t[BLOCK] partners
    cdef Py_ssize_t drawn, i
    while last > stop:
        if last < 128:
            drawn = draw_last_partners(stream, last, partners)
        else:
            drawn = draw_partners(stream, last, partners)
        if last * max(stride, -stride) > CACHED:
            for i in range(drawn):
                prefetch(data + <Py_ssize_t>partners[i] * stride)
        if size == 8:
            for i in range(drawn):
                swap(data + (last - i) * stride, data + <Py_ssize_t>partners[i] * stride, 8)
        else:
            for i in range(drawn):
                swap(data + (last - i) * stride, data + <Py_ssize_t>partners[i] * stride, size)
        last -= drawn
    return last


cdef int shuffle_items(
    Source source, cnp.ndarray array, char* data, int axis, size_t size, Py_ssize_t stop=0
) except -1:
    cdef Py_ssize_t last = array.shape[axis] - 1, stride = array.strides[axis]
    cdef Py_ssize_t piece = BYTES_BETWEEN_SIGNALS // (size + 8) + 1
    if last * size < CACHED and not source.lock.claims:
        shuffle_down_to(source.stream, data, last, stop, stride, size)
        return 0
    with source.lock:
        if array.dtype.hasobject:
            last = shuffle_down_to(source.stream, data, last, stop, stride, size)
        while last > stop:
            PyErr_CheckSignals()
            with nogil:
                last = shuffle_down_to(
                    source.stream, data, last, max(last - piece, stop), stride, size
                )
    return 0


cdef inline void shuffle_list(Stream* stream, list items) noexcept:
    shuffle_down_to(stream, <char*>PySequence_Fast_ITEMS(items), len(items) - 1, 0, 8, 8)


cpdef bint can_shuffle(Source source, x, axis) except -1:
    """Whether x is a plain, writable array with this axis, and the bits are the default kind."""
    if not (source.is_own and cnp.PyArray_CheckExact(x) and type(axis) is int):
        return False
    cdef cnp.ndarray array = x
    # numpy draws wider partners for 2**32 items or more.
    return (
        cnp.PyArray_ISWRITEABLE(array)
        and -array.ndim <= axis < array.ndim
        and 0 < cnp.PyArray_SIZE(array) < 1LL << 32
    )


def shuffle(Source source, x, axis, /):
    """Shuffle a list, or the slices of an array if each is contiguous. Return whether it did."""
    if source.is_own and type(x) is list and type(axis) is int and axis == 0:
        if source.lock.claims:
            with source.lock:
                shuffle_list(source.stream, x)
        else:
            shuffle_list(source.stream, x)
        return True
    if not can_shuffle(source, x, axis):
        return False
    cdef cnp.ndarray array = x
    cdef int along = axis % array.ndim, other
    cdef Py_ssize_t size = cnp.PyArray_ITEMSIZE(array)
    for other in reversed(range(array.ndim)):
        if other != along and array.shape[other] > 1:
            if array.strides[other] != size:
                return False
            size *= array.shape[other]
    shuffle_items(source, array, cnp.PyArray_BYTES(array), along, size)
    return True


def shuffle_each(Source source, cnp.ndarray array, axis, /):
    """Shuffle each line along the axis on its own. `can_shuffle` must hold."""
    cdef int along = axis % array.ndim
    cdef cnp.flatiter lines = cnp.PyArray_IterAllButAxis(array, &along)
    while cnp.PyArray_ITER_NOTDONE(lines):
        PyErr_CheckSignals()
        line = <char*>cnp.PyArray_ITER_DATA(lines)
        shuffle_items(source, array, line, along, cnp.PyArray_ITEMSIZE(array))
        cnp.PyArray_ITER_NEXT(lines)


cdef int fill_with_distinct(Source source, Py_ssize_t population, cnp.ndarray result) except -1:
    """Fill a contiguous int64 array with distinct integers below `population`, in random order."""
    cdef cnp.npy_intp count = cnp.PyArray_SIZE(result)
    cdef int64_t* drawn = <int64_t*>cnp.PyArray_DATA(result)
    cdef cnp.ndarray everyone
    if count == 0:
        return 0
    if population <= min(3 * count, 0xFFFFFFFFLL):
        everyone = cnp.PyArray_Arange(0, population, 1, cnp.NPY_INT64)
        start = cnp.PyArray_BYTES(everyone)
        shuffle_items(source, everyone, start, 0, 8, max(population - count - 1, 0))
        memcpy(drawn, start + 8 * (population - count), 8 * count)
        return 0
    # Draw with replacement and drop the repeats, which a hash table finds.
    cdef cnp.npy_intp places = 2 * count + 64, kept = 0, place, i
    cdef cnp.ndarray table = cnp.PyArray_ZEROS(1, &places, cnp.NPY_INT64, False)
    cdef int64_t* seen = <int64_t*>cnp.PyArray_DATA(table)  # complemented, so that 0 is vacant
    cdef double spacing = (places - 1) / <double>population  # the draws are uniform already
    flat = cnp.PyArray_Ravel(result, cnp.NPY_ANYORDER)
    while kept < count:
        draw_integers(source, 0, population, None, INT64, False, flat[kept:])
        for i in range(kept, count):
            if i & 63 == 63:  # often, since the first use of each page of the table is slow
                PyErr_CheckSignals()
            prefetch(seen + <Py_ssize_t>(drawn[min(i + 16, count - 1)] * spacing))
            place = <Py_ssize_t>(drawn[i] * spacing)
            while seen[place] and seen[place] != ~drawn[i]:
                place = place + 1 if place + 1 < places else 0
            if not seen[place]:
                seen[place], drawn[kept] = ~drawn[i], drawn[i]
                kept += 1
    return 0
