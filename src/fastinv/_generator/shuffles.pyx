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
from .._driver.rewinding import AllOrNothing

cnp.import_array()

cdef enum:
    CACHED = 1 << 19  # bytes that stay near the CPU; a larger array is prefetched
    BYTES_BETWEEN_SIGNALS = 1 << 27
    ITEMS_BETWEEN_SIGNALS = 256  # of short lines, beside which each look would take long
    CACHE_LINE = 64  # bytes that a swap far apart moves, however small the item
    SHORT_LOOP = 16  # over lines or over swaps; the other one is then the inner loop
    LINES_AT_ONCE = 128  # that get one swap after another
    CLOSE = 256  # bytes between lines, up to which so many stay in the first cache
    LEAST_BATCHED = 128  # items left; below this, the mask changes too often for batches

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


cdef inline Py_ssize_t next_partners(
    Stream* stream, Py_ssize_t last, uint64_t* partners
) noexcept nogil:
    if last < LEAST_BATCHED:
        return draw_last_partners(stream, last, partners)
    return draw_partners(stream, last, partners)


cdef inline void swap_all(
    char* data, Py_ssize_t last, const uint64_t* partners, Py_ssize_t count, Py_ssize_t stride,
    size_t size,
) noexcept nogil:
    cdef Py_ssize_t i
    if last * max(stride, -stride) > CACHED:
        for i in range(count):
            prefetch(data + <Py_ssize_t>partners[i] * stride)
    if size == 8:
        for i in range(count):
            swap(data + (last - i) * stride, data + <Py_ssize_t>partners[i] * stride, 8)
    else:
        for i in range(count):
            swap(data + (last - i) * stride, data + <Py_ssize_t>partners[i] * stride, size)


cdef Py_ssize_t shuffle_down_to(
    Stream* stream, char* data, Py_ssize_t last, Py_ssize_t stop, Py_ssize_t stride, size_t size
) noexcept nogil:
    """Settle the items from `last` down to `stop` + 1 or further, and return the last one left."""
    cdef uint64_t[BLOCK] partners
    cdef Py_ssize_t drawn
    while last > stop:
        drawn = next_partners(stream, last, partners)
        swap_all(data, last, partners, drawn, stride, size)
        last -= drawn
    return last


cdef inline Py_ssize_t next_stop(Py_ssize_t last, Py_ssize_t stop, size_t size) noexcept nogil:
    return max(last - <Py_ssize_t>(BYTES_BETWEEN_SIGNALS // (size + CACHE_LINE)) - 1, stop)


cdef inline bint is_brief(Source source, size_t size) noexcept:
    # Whether a shuffle of so many bytes can keep the GIL, and so do without the lock.
    return size < CACHED and not source.lock.claims


cdef inline int shuffle_line(
    Stream* stream, cnp.ndarray array, char* data, int axis, size_t size, Py_ssize_t stop=0
) except -1:
    cdef Py_ssize_t last = array.shape[axis] - 1, stride = array.strides[axis]
    if last * size < CACHED:
        last = shuffle_down_to(stream, data, last, stop, stride, size)
    while last > stop:
        PyErr_CheckSignals()
        if array.dtype.hasobject:
            last = shuffle_down_to(stream, data, last, next_stop(last, stop, size), stride, size)
            continue
        with nogil:
            last = shuffle_down_to(stream, data, last, next_stop(last, stop, size), stride, size)
    return 0


cdef inline void swap_across(
    char* a, char* b, Py_ssize_t lines, Py_ssize_t stride, size_t size
) noexcept nogil:
    cdef Py_ssize_t line
    for line in range(lines if a != b else 0):
        swap(a + line * stride, b + line * stride, size)


cdef void swap_in_lines(
    cnp.ndarray array, char* data, int axis, int across, Py_ssize_t last,
    const uint64_t* partners, Py_ssize_t count,
) noexcept:
    """Make the swaps in the lines that start at `data` and follow each other along `across`."""
    cdef Py_ssize_t stride = array.strides[axis], apart = array.strides[across]
    cdef Py_ssize_t lines = array.shape[across], line, i, n
    cdef size_t size = cnp.PyArray_ITEMSIZE(array)
    cdef char* a
    cdef char* b
    if lines < SHORT_LOOP or (count >= SHORT_LOOP and max(apart, -apart) > CLOSE):
        for line in range(lines):
            swap_all(data + line * apart, last, partners, count, stride, size)
        return
    for line from 0 <= line < lines by LINES_AT_ONCE:
        n = min(lines - line, <Py_ssize_t>LINES_AT_ONCE)
        for i in range(count):
            a = data + line * apart + (last - i) * stride
            b = data + line * apart + <Py_ssize_t>partners[i] * stride
            if size == 8:  # the usual sizes each get a loop of their own
                swap_across(a, b, n, apart, 8)
            elif size == 4:
                swap_across(a, b, n, apart, 4)
            elif size == 1:
                swap_across(a, b, n, apart, 1)
            else:
                swap_across(a, b, n, apart, size)


cdef int shuffle_lines_alike(Stream* stream, cnp.ndarray array, int axis) except -1:
    """Make the same swaps in every line. Ctrl-C is heard only while all slices are whole."""
    cdef uint64_t[BLOCK] partners
    cdef int across = axis == 0, other  # the longest other axis, which needs no iterator
    for other in range(array.ndim):
        if other != axis and array.shape[other] >= array.shape[across]:
            across = other
    first_lines = array[(slice(None),) * across + (slice(1),)]
    cdef cnp.flatiter starts = cnp.PyArray_IterAllButAxis(first_lines, &axis)
    cdef Py_ssize_t last = array.shape[axis] - 1, drawn, done
    cdef Py_ssize_t slice_size = cnp.PyArray_SIZE(array) // array.shape[axis]
    cdef Py_ssize_t batch = BYTES_BETWEEN_SIGNALS // (CACHE_LINE * slice_size) + 1
    while last > 0:
        drawn = next_partners(stream, last, partners)
        for done from 0 <= done < drawn by batch:
            PyErr_CheckSignals()
            cnp.PyArray_ITER_RESET(starts)
            while cnp.PyArray_ITER_NOTDONE(starts):
                swap_in_lines(
                    array, <char*>cnp.PyArray_ITER_DATA(starts), axis, across, last - done,
                    partners + done, min(batch, drawn - done),
                )
                cnp.PyArray_ITER_NEXT(starts)
        last -= drawn
    return 0


cdef int shuffle_list(Stream* stream, list items) except -1:
    cdef Py_ssize_t last = len(items) - 1
    while last > 0:
        last = shuffle_down_to(
            stream, <char*>PySequence_Fast_ITEMS(items), last, next_stop(last, 0, 8), 8, 8
        )
        if last > 0:
            PyErr_CheckSignals()
            last = min(last, len(items) - 1)  # a handler may have changed the list
    return 0


cdef int shuffle_slices(Stream* stream, cnp.ndarray array, int axis) except -1:
    cdef Py_ssize_t size = cnp.PyArray_ITEMSIZE(array)
    cdef int other
    for other in reversed(range(array.ndim)):
        if other != axis and array.shape[other] > 1:
            if array.strides[other] != size:
                return shuffle_lines_alike(stream, array, axis)
            size *= array.shape[other]
    return shuffle_line(stream, array, cnp.PyArray_BYTES(array), axis, size)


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
    """Shuffle a list, or the slices of a plain array. Return whether it did."""
    if source.is_own and type(x) is list and type(axis) is int and axis == 0:
        if is_brief(source, 8 * len(x)):
            shuffle_list(source.stream, x)
        else:
            with AllOrNothing(source):
                shuffle_list(source.stream, x)
        return True
    if not can_shuffle(source, x, axis):
        return False
    cdef cnp.ndarray array = x
    if array.ndim == 1 and is_brief(source, cnp.PyArray_NBYTES(array)):
        shuffle_slices(source.stream, array, 0)
    else:
        with AllOrNothing(source):
            shuffle_slices(source.stream, array, axis % array.ndim)
    return True


def shuffle_each(Source source, cnp.ndarray array, axis, /):
    """Shuffle each line along the axis on its own. `can_shuffle` must hold."""
    cdef int along = axis % array.ndim
    cdef cnp.flatiter lines = cnp.PyArray_IterAllButAxis(array, &along)
    cdef Py_ssize_t length = array.shape[along], unheeded = 0
    with AllOrNothing(source):
        while cnp.PyArray_ITER_NOTDONE(lines):
            unheeded += length
            if unheeded > ITEMS_BETWEEN_SIGNALS:
                PyErr_CheckSignals()
                unheeded = 0
            line = <char*>cnp.PyArray_ITER_DATA(lines)
            shuffle_line(source.stream, array, line, along, cnp.PyArray_ITEMSIZE(array))
            cnp.PyArray_ITER_NEXT(lines)


cdef int fill_with_distinct(Source source, Py_ssize_t population, cnp.ndarray result) except -1:
    """Fill a contiguous int64 array with distinct integers below `population`, in random order.

    The caller holds the lock.
    """
    cdef cnp.npy_intp count = cnp.PyArray_SIZE(result)
    cdef int64_t* drawn = <int64_t*>cnp.PyArray_DATA(result)
    cdef cnp.ndarray everyone
    if count == 0:
        return 0
    if population <= min(3 * count, 0xFFFFFFFFLL):
        everyone = cnp.PyArray_Arange(0, population, 1, cnp.NPY_INT64)
        start = cnp.PyArray_BYTES(everyone)
        shuffle_line(source.stream, everyone, start, 0, 8, max(population - count - 1, 0))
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
