"""The one loop that every element-wise call runs: fill a block, map it, store it."""

cimport cython
cimport numpy as cnp
from cpython.object cimport PyObject
from libc.math cimport NAN, fabs, signbit
from libc.stdint cimport uint64_t
from libc.stdlib cimport free

from .._kernels.bits.stream cimport LANES, Overlapping, Stream, can_overlap, fill, seek, tell
from .._kernels.engines.blocks cimport LOWER, SIGNED, fold, narrow, uniforms_to_tails
from .._kernels.engines.law cimport Law, fill_ends
from .._kernels.engines.operands cimport Buffers, read, read_all
from .._kernels.vector.intrinsics cimport uint128
from .._kernels.vector.kernel cimport (
    BLOCK, MAX_PARAMETERS, PADDING, UNIFORMS, WORD_PAIRS, Block, Input, Kernel, pad,
)
from .._kernels.vector.memory cimport allocate
from .parallel cimport Task, Worker, claim

from .._kernels.engines import units

cdef Kernel UNIT = units.UNIT

cdef enum:
    HUGE_PAGE = 1 << 21  # bytes
    NEW_PAGES_FROM = 1 << 25  # bytes, from which malloc never reuses memory
    MOST_PAGED_COST = 4  # ns; beside a slower kernel, clearing pages takes no time

cdef struct Scratch:
    double values[3 * BLOCK + PADDING]  # a block of results and two of input, once it is aligned
    Buffers parameters
    double ends[2][BLOCK]


cdef inline void take_pairs(Job* job, Stream* stream, uint64_t* words, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i
    if job.feed == OWN_STREAM:
        fill(stream, WORD_PAIRS, words, 2 * n)
    else:
        for i in range(2 * n):
            words[i] = job.bits.next_uint64(job.bits.state)
    for i in range(2 * n, 2 * ((n + PADDING - 1) & -PADDING)):
        words[i] = words[i - 2]


cdef inline const double* take_input(
    Job* job, Stream* stream, Py_ssize_t start, Block* block, double* buffer
) noexcept nogil:
    # Return the probabilities if any is not strictly inside (0, 1). `buffer` holds two blocks.
    cdef const double* given
    cdef Py_ssize_t i, n = block.n
    cdef Input kind = (<Kernel>job.kernel).input
    block.x = buffer
    if kind == WORD_PAIRS:
        take_pairs(job, stream, <uint64_t*>buffer, n)
    elif job.feed == OWN_STREAM:
        fill(stream, kind, buffer, n)
        pad(buffer, n)
    elif job.feed == OTHER_BITS:
        for i in range(n):
            buffer[i] = job.bits.next_double(job.bits.state)
        pad(buffer, n)
        if kind != UNIFORMS:
            uniforms_to_tails(buffer, n)
    elif job.feed == VALUES:
        block.x = read(&job.values, start, n, buffer)
    else:
        given = read(&job.values, start, n, buffer + BLOCK)
        if not fold(job.side, given, buffer, n):
            return given
    return NULL


cdef int put_ends(
    Job* job, const Block* block, const double* given, double* out, Scratch* scratch
) except -1 nogil:
    """Replace the quantiles at the probabilities that `fold` did not take."""
    cdef double* ends[2]
    cdef Block support = block[0]
    cdef Py_ssize_t i
    cdef double p
    cdef bint upper
    ends[0] = support.out = scratch.ends[0]
    ends[1] = scratch.ends[1]
    if job.law:
        (<Law>job.law).ends(&support, ends[1])
    else:
        fill_ends(&support, ends[1], NAN, NAN)
    for i in range(block.n):
        p = given[i]
        if p == 0 or (p == 1 and job.side != SIGNED):
            upper = signbit(p) != 0 if job.side == SIGNED else (p == 1) == (job.side == LOWER)
            out[i] = ends[upper][i]
        elif not (fabs(p) <= 0.5 if job.side == SIGNED else 0 < p < 1):
            out[i] = NAN
    return 0


cdef inline double* aligned(double* memory) noexcept nogil:
    return <double*>((<size_t>memory + 63) & ~<size_t>63)


cdef inline bint holds_parameter(const Block* block, const char* out) noexcept nogil:
    cdef int which
    for which in range(MAX_PARAMETERS):
        if <const char*>block.array[which] == out:
            return True
    return False


cdef int run_range(Job* job, Stream* stream, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
    cdef Scratch scratch
    return run_blocks(job, stream, start, stop, &scratch, False)


cdef Scratch* new_scratch() except NULL nogil:
    """Only small draws keep theirs on the stack, of which solvers and callbacks need the most."""
    return <Scratch*>allocate(sizeof(Scratch))


cdef int run_lightly(Job* job) except -1 nogil:
    """Run a small job on this thread. Callbacks nest those, so it spares the stack."""
    cdef Scratch* scratch = new_scratch()
    cdef Stream* stream = job.stream if job.feed == OWN_STREAM else NULL
    try:
        run_blocks(job, stream, 0, job.size, scratch, False)
    finally:
        free(scratch)
    return 0


cdef int run_blocks(
    Job* job, Stream* stream, Py_ssize_t start, Py_ssize_t stop, Scratch* scratch, bint overlaps
) except -1 nogil:
    """If it `overlaps`, the kernel is Overlapping and fed from our own stream."""
    cdef double* results = aligned(scratch.values)
    cdef double* following = NULL  # the next block's tails, if the kernel has made them
    cdef Block block = job.arguments.block
    cdef bint integer = (<Kernel>job.kernel).integer
    cdef bint needs_no_cast = job.item_size == 8 and integer != (job.type_number == cnp.NPY_FLOAT64)
    cdef char* out
    cdef const double* given = NULL
    if job.kernel == <PyObject*>UNIT and job.feed == OWN_STREAM and needs_no_cast:  # nothing to map
        fill(stream, UNIFORMS, job.out + 8 * start, stop - start)
        return 0
    while start < stop:
        block.n = min(stop - start, <Py_ssize_t>BLOCK)
        out = job.out + start * job.item_size
        if following:
            block.x, following = following, NULL
        else:
            if overlaps:  # a short block brings the stream in step with its lanes
                block.n = min(block.n, BLOCK - <Py_ssize_t>(tell(stream) % LANES))
            given = take_input(job, stream, start, &block, results + BLOCK)
        read_all(&job.arguments, job.offset + start, &block, scratch.parameters)
        block.out = results
        if needs_no_cast and block.n % PADDING == 0 and not holds_parameter(&block, out):
            block.out = <double*>out
        if overlaps and block.n == BLOCK and stop - start >= 2 * BLOCK and can_overlap(stream):
            following = results + (2 * BLOCK if block.x == results + BLOCK else BLOCK)
            (<Overlapping>job.kernel).map_and_fill(&block, stream, following)
        else:
            (<Kernel>job.kernel).map(&block)
        if block.out == results:
            narrow(results, integer, job.type_number, job.item_size, out, block.n)
        if given:
            put_ends(job, &block, given, <double*>out, scratch)
        start += block.n
    return 0


@cython.final
@cython.no_gc
cdef class JobTask(Task):
    cdef Job job
    cdef Stream first, last
    cdef object owners
    cdef bint overlaps

    cdef int work(self, Worker* worker) except -1 nogil:
        cdef Stream stream = self.first
        cdef int pairs = (<Kernel>self.job.kernel).input == WORD_PAIRS
        cdef uint128 position
        cdef Scratch* scratch = new_scratch()
        try:
            while claim(worker):
                position = tell(&self.first) + (<uint64_t>worker.start << pairs)
                if tell(&stream) != position:
                    seek(&stream, position)
                run_blocks(&self.job, &stream, worker.start, worker.stop, scratch, self.overlaps)
                if worker.stop == self.job.size:
                    self.last = stream
        finally:
            free(scratch)
        return 0


cdef int run(Job* job, owners, int threads) except -1:
    """Run a whole job, on threads if that pays. `owners` keeps alive all that it points to.

    job.stream is left at the end of the words used.
    """
    cdef Kernel kernel = <Kernel>job.kernel
    cdef JobTask task = JobTask.__new__(JobTask)
    task.job = job[0]
    task.owners = kernel, owners
    if job.feed == OWN_STREAM:
        task.first = job.stream[0]
        task.overlaps = isinstance(kernel, Overlapping)
    cdef Py_ssize_t grain = BLOCK, skipped = 0
    if job.size * job.item_size >= NEW_PAGES_FROM and kernel.cost <= MOST_PAGED_COST:
        # Threads that first touch one page together would each have the system clear a copy.
        grain, skipped = HUGE_PAGE // job.item_size, <size_t>job.out % HUGE_PAGE // job.item_size
    task.run(job.size, kernel.cost, grain, 1 if job.feed == OTHER_BITS else threads, skipped)
    if job.feed == OWN_STREAM:
        job.stream[0] = task.last
    return 0
