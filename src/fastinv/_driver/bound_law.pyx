"""Draws, quantiles and CDFs for compiled callers, which ask for one value at a time.

A kernel is several times as quick on a block as on one lane. So once a law is taking a good share
of a stream's words, it maps all that the stream has buffered, and its next draws look theirs up.
The stream moves by one word a draw all the same. A value is found by its word, so it is right
whoever else draws from the stream, reseeds it or moves it.
"""

cimport cython
cimport numpy as cnp
from cpython.exc cimport PyErr_Clear, PyErr_ExceptionMatches
from cpython.object cimport PyObject
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.math cimport NAN
from libc.stdint cimport uint64_t
from libc.string cimport memcpy
from numpy.random cimport bitgen_t

from .._kernels.bits.stream cimport BUFFERED, Stream, refill, seek, tell
from .._kernels.engines.blocks cimport LOWER, Side, broadcast, fold, uniforms_to_tails
from .._kernels.engines.law cimport LOWER_END, UPPER_END, Quantity, find_quantity
from .._kernels.engines.operands cimport Arguments, Shape, as_tuple
from .._kernels.float_mode cimport CallersMode, enter_default_mode, restore_mode
from .._kernels.vector.intrinsics cimport as_int64, expect, fetch_and_add, uint128
from .._kernels.vector.kernel cimport BLOCK, PADDING, TAILS, WORD_PAIRS, Block, Kernel, pad
from .arguments cimport UNCHECKED, bind, items
from .job cimport OTHER_BITS, OWN_STREAM, Job, run_range

import threading

from ..bit_generator import Xoshiro256x16

cnp.import_array()

cdef enum:
    PLANNED_SIZE = 300_000  # a loop is planned as a call this large, at which every table pays
    SLOTS = 16  # laws that one thread can draw ahead for
    LEAST_DRAWS = 4  # before a law draws ahead, so that a lone draw pays for no others
    MOST_WORDS_A_DRAW = 6  # one lane costs about as much as this many of a block

# What one law has drawn ahead. values[k] belongs to words[k], which was at first + k in the buffer.
cdef struct Ahead "Ahead":
    size_t serial
    size_t first, count
    size_t draws  # since the stream was at `since`
    uint128 since
    uint64_t words[BUFFERED]
    double values[BUFFERED]

cdef extern from "Python.h" nogil:
    void* PyGILState_GetThisThreadState()
    int PyGILState_Ensure()
    void* PyEval_SaveThread()

cdef extern from *:
    # A type's qualifier cannot be written in Cython, but it can be part of the type's C name.
    ctypedef Ahead PerThread "__thread struct Ahead"

cdef PerThread[SLOTS] slots

# `draw_many`, called so that its exception is left pending.
ctypedef int (*Unchecked)(BoundLaw, bitgen_t*, double*, Py_ssize_t) noexcept nogil

errors_set_aside = {}  # by thread

cdef size_t next_serial = 1  # an unused slot has 0
cdef bitgen_t OWN_BITS
own = Xoshiro256x16(0)
OWN_BITS = (<bitgen_t*>PyCapsule_GetPointer(own.capsule, "BitGenerator"))[0]


@cython.final
cdef class BoundLaw:
    """Keeps a distribution alive, with all that its kernels point to."""

    def __init__(self, distribution):
        cdef Arguments arguments
        cdef Shape shape
        cdef Kernel kernel = distribution._kernel
        cdef tuple values = distribution._values
        bind(kernel, items(kernel, values), UNCHECKED, &arguments, &shape)
        if shape.ndim:
            raise ValueError(
                "compiled code takes laws with scalar parameters, "
                f"but these have shape {as_tuple(&shape)}"
            )
        self.distribution, self.law, self.block = distribution, distribution._law, arguments.block
        cdef CallersMode mode = enter_default_mode()
        try:
            self.drawn = kernel.plan(&self.block, PLANNED_SIZE)
            self.reals = self.law.plan_reals(&self.block, PLANNED_SIZE)
        finally:
            restore_mode(mode)
        self.serial = fetch_and_add(&next_serial, 1)


cdef inline CallersMode enter() noexcept nogil:
    """Get ready to run a kernel. `restore_mode` must follow."""
    # A thread that Python did not start gets a state for good, in which an exception can wait.
    if PyGILState_GetThisThreadState() == NULL:
        PyGILState_Ensure()
        PyEval_SaveThread()
    return enter_default_mode()


cdef int raise_pending() except -1:
    return -1


cdef void set_error_aside() noexcept with gil:
    try:
        raise_pending()
    except BaseException as error:
        errors_set_aside[threading.get_ident()] = error


cdef inline bint is_own(const bitgen_t* bits) noexcept nogil:
    return bits.next_double == OWN_BITS.next_double


cdef void* slot_of(BoundLaw bound, void* next_double) noexcept nogil:
    if next_double != <void*>OWN_BITS.next_double:
        return NULL
    return <void*>&slots[bound.serial % SLOTS]


def layout():
    """Return where each field that `draw` reads lies in its struct, in words."""
    cdef Stream stream
    cdef Ahead ahead
    cdef BoundLaw bound = BoundLaw.__new__(BoundLaw)
    return {
        "bound.serial": <uint64_t*>&bound.serial - <uint64_t*><PyObject*>bound,
        "stream.used": <uint64_t*>&stream.used - <uint64_t*>&stream,
        "stream.filled": <uint64_t*>&stream.filled - <uint64_t*>&stream,
        "stream.buffer": &stream.buffer[0] - <uint64_t*>&stream,
        "ahead.serial": <uint64_t*>&ahead.serial - <uint64_t*>&ahead,
        "ahead.first": <uint64_t*>&ahead.first - <uint64_t*>&ahead,
        "ahead.count": <uint64_t*>&ahead.count - <uint64_t*>&ahead,
        "ahead.draws": <uint64_t*>&ahead.draws - <uint64_t*>&ahead,
        "ahead.words": &ahead.words[0] - <uint64_t*>&ahead,
        "ahead.values": <uint64_t*>&ahead.values[0] - <uint64_t*>&ahead,
    }


cdef int draw(BoundLaw bound, bitgen_t* bits, double* out) except -1 nogil:
    # integrations/numba.py puts this look-up in line, and calls here only when it fails.
    if not is_own(bits):
        return draw_alone(bound, bits, out)
    cdef Stream* stream = <Stream*>bits.state
    cdef Ahead* ahead = <Ahead*>slot_of(bound, <void*>bits.next_double)
    cdef size_t used = stream.used, k = used - ahead.first
    if expect(
        ahead.serial == bound.serial
        and k < ahead.count
        and used < stream.filled
        and ahead.words[k] == stream.buffer[used],
        True,
    ):
        stream.used, out[0] = used + 1, ahead.values[k]
        ahead.draws += 1
        return 0
    return draw_anew(bound, bits, ahead, out)


cdef int draw_anew(BoundLaw bound, bitgen_t* bits, Ahead* ahead, double* out) except -1 nogil:
    cdef Stream* stream = <Stream*>bits.state
    cdef uint128 position = tell(stream), words = position - ahead.since
    cdef bint is_busy = LEAST_DRAWS <= ahead.draws and words <= MOST_WORDS_A_DRAW * ahead.draws
    if ahead.serial != bound.serial:
        ahead.serial, ahead.count, ahead.draws, ahead.since = bound.serial, 0, 0, position
    elif is_busy or words > BUFFERED:
        ahead.draws, ahead.since = 0, position
        if is_busy and bound.drawn.input != WORD_PAIRS and draw_ahead(bound, bits, ahead):
            return draw(bound, bits, out)
    ahead.draws += 1
    return draw_alone(bound, bits, out)


cdef int draw_ahead(BoundLaw bound, bitgen_t* bits, Ahead* ahead) except -1 nogil:
    """Map the buffered words and leave them in the stream. Return whether that worked."""
    cdef Stream* stream = <Stream*>bits.state
    cdef double[BUFFERED] values  # not the slot's, which a callback's own draws could take
    if stream.used == stream.filled:
        refill(stream)
    cdef size_t first = stream.used, count = stream.filled - first
    if (<Unchecked>draw_many)(bound, bits, values, count):
        with gil:
            if not PyErr_ExceptionMatches(Exception):  # such as Ctrl-C
                raise_pending()
            PyErr_Clear()  # the word at fault may never be drawn
        return False
    stream.used = first
    ahead.serial, ahead.first, ahead.count = bound.serial, first, count
    memcpy(ahead.words, stream.buffer + first, 8 * count)
    memcpy(ahead.values, values, 8 * count)
    return True


cdef int draw_alone(BoundLaw bound, bitgen_t* bits, double* out) except -1 nogil:
    if bound.drawn.input != TAILS:
        return draw_many(bound, bits, out, 1)
    cdef double[PADDING] tail, result
    cdef Block block = bound.block
    cdef bint failed = True
    cdef CallersMode mode = enter()
    broadcast(bits.next_double(bits.state), tail)
    uniforms_to_tails(tail, PADDING)
    block.x, block.out, block.n = tail, result, 1
    try:
        bound.drawn.map(&block)
        out[0], failed = result[0], False
    finally:
        restore_mode(mode)
        if failed and is_own(bits):  # as outside compiled code, an error hands the word back
            seek(<Stream*>bits.state, tell(<Stream*>bits.state) - 1)
    return 0


cdef int draw_many(BoundLaw bound, bitgen_t* bits, double* out, Py_ssize_t n) except -1 nogil:
    cdef Job job
    cdef Stream* stream = <Stream*>bits.state if is_own(bits) else NULL
    cdef uint128 start = tell(stream) if stream else 0
    cdef bint failed = True
    cdef CallersMode mode = enter()
    job.kernel, job.arguments.block = <PyObject*>bound.drawn, bound.block
    job.feed, job.bits, job.size, job.offset = OWN_STREAM if stream else OTHER_BITS, bits, n, 0
    job.type_number = cnp.NPY_INT64 if bound.drawn.integer else cnp.NPY_FLOAT64
    job.out, job.item_size = <char*>out, 8
    try:
        run_range(&job, stream, 0, n)
        failed = False
    finally:
        restore_mode(mode)
        if failed and stream:
            seek(stream, start)
    return 0


cdef inline void take(const double* values, Py_ssize_t n, double* padded) noexcept nogil:
    if n == 1:
        broadcast(values[0], padded)
    else:
        memcpy(padded, values, 8 * n)
        pad(padded, n)


cdef int quantiles_at(
    BoundLaw bound, Side side, const double* p, double* out, Py_ssize_t n
) except -1 nogil:
    cdef double[BLOCK] given, tails, found
    cdef Block block = bound.block
    cdef Py_ssize_t start, i
    cdef bint all_inside
    cdef CallersMode mode = enter()
    try:
        for start from 0 <= start < n by BLOCK:
            block.x, block.out, block.n = tails, found, min(n - start, <Py_ssize_t>BLOCK)
            take(p + start, block.n, given)
            all_inside = fold(side, given, tails, block.n)
            bound.reals.map(&block)
            for i in range(block.n):
                out[start + i] = <double>as_int64(found[i]) if bound.reals.integer else found[i]
                if not (all_inside or 0 < given[i] < 1):
                    out[start + i] = end_at(bound, side, given[i])
    finally:
        restore_mode(mode)
    return 0


cdef double end_at(BoundLaw bound, Side side, double p) except? -1 nogil:
    cdef double end = NAN
    if p == 0 or p == 1:
        quantity_at(bound, UPPER_END if (p == 1) == (side == LOWER) else LOWER_END, &p, &end, 1)
    return end


cdef int quantity_at(
    BoundLaw bound, Quantity quantity, const double* x, double* out, Py_ssize_t n
) except -1 nogil:
    cdef double[BLOCK] given, results
    cdef Block block = bound.block
    cdef Py_ssize_t start, i
    cdef CallersMode mode = enter()
    try:
        for start from 0 <= start < n by BLOCK:
            block.x, block.out, block.n = given, results, min(n - start, <Py_ssize_t>BLOCK)
            take(x + start, block.n, given)
            find_quantity(bound.law, quantity, &block)
            for i in range(block.n):
                out[start + i] = results[i]
    finally:
        restore_mode(mode)
    return 0
