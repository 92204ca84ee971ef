"""Draws: a kernel fed from a bit generator, safely beside other threads."""

cimport numpy as cnp
from cpython.object cimport PyObject
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdint cimport uint64_t
from libc.string cimport memcmp

from ..bit_generator cimport Xoshiro256x16
from .._kernels.bits.stream cimport Stream, next_word, seek, tell, word_to_uniform
from .._kernels.engines.blocks cimport broadcast
from .._kernels.engines.operands cimport Shape, attach_all
from .._kernels.float_mode cimport CallersMode, enter_default_mode, restore_mode
from .._kernels.vector.intrinsics cimport as_double, as_int64, uint128
from .._kernels.vector.kernel cimport (
    BLOCK, MAX_PARAMETERS, PADDING, TAILS, UNIFORMS, WORD_PAIRS, Block, Kernel,
)
from .arguments cimport LENIENT, UNCHECKED, Checking, bind, check_arrays, items
from .job cimport OTHER_BITS, OWN_STREAM, Job, run, run_lightly, run_range
from .outputs cimport may_overlap, output_array, output_type
from .parameter_sets cimport plan_draws

from .threads import checked_threads

cnp.import_array()

cdef double LONGEST_LIGHT_JOB = 4000  # ns; giving up the GIL for less would add a tenth or more


cdef class Source:
    """A bit generator and a thread limit: what a Generator draws with."""

    def __init__(self, bit_generator, threads=None):
        self.threads = checked_threads(threads)
        self.bit_generator, self.bits_lock = bit_generator, bit_generator.lock
        self.bits = <bitgen_t*>PyCapsule_GetPointer(bit_generator.capsule, "BitGenerator")
        self.is_own = isinstance(bit_generator, Xoshiro256x16)
        if self.is_own:
            self.stream = &(<Xoshiro256x16>bit_generator).stream
            self.lock = bit_generator.lock

    cpdef draw(self, Kernel kernel, size, dtype, out, a=None, b=None, c=None, d=None):
        """Draw with numpy's checks on the parameters a, b, c and d."""
        cdef PyObject* values[MAX_PARAMETERS]
        values[:] = [<PyObject*>a, <PyObject*>b, <PyObject*>c, <PyObject*>d]
        cdef int type_number = output_type(kernel.integer, dtype, out)
        return self.draw_as(kernel, values, LENIENT, size, type_number, out)

    def sample(self, Kernel kernel, tuple values, size=None, dtype=None, out=None):
        """Draw with parameters that are known to be valid."""
        cdef int type_number = output_type(kernel.integer, dtype, out)
        return self.draw_as(kernel, items(kernel, values), UNCHECKED, size, type_number, out)

    cdef draw_as(
        self, Kernel kernel, PyObject** values, Checking checking, size, int type_number, out
    ):
        cdef CallersMode mode = enter_default_mode()
        try:
            return draw_values(self, kernel, values, checking, size, type_number, out)
        finally:
            restore_mode(mode)

    cdef int feed(self, Job* job, owners) except -1:
        """Run a job on the next words. An error in it hands them back."""
        if not self.is_own:
            return feed_from_other(self, job, owners)
        job.feed = OWN_STREAM
        return feed_one_block(self, job) if job.size <= BLOCK else feed_blocks(self, job, owners)

    cpdef double uniform(self) except -1:
        """Return what `random()` would."""
        cdef uint128 start
        if self.is_own:  # exact, so in any floating-point mode
            return word_to_uniform(take_word(self, &start))
        with self.bits_lock:
            return self.bits.next_double(self.bits.state)


cdef inline draw_values(
    Source source, Kernel kernel, PyObject** values, Checking checking, size, int type_number, out
):
    cdef Job job
    cdef Shape shape, of_parameters
    cdef list arrays = bind(kernel, values, checking, &job.arguments, &shape)
    if size is None and out is None and shape.ndim == 0:
        if arrays is not None:
            check_arrays(kernel, arrays, checking, &job.arguments, &shape)
        return draw_one(source, kernel.plan(&job.arguments.block, 1), &job, type_number)
    if arrays is not None:
        of_parameters = shape
    # First the output: parameters that broadcast beyond memory would take hours to check.
    cdef cnp.ndarray result = output_array(&shape, size, type_number, out, shape.ndim > 0)
    job.size, job.offset = cnp.PyArray_SIZE(result), 0
    if arrays is not None:
        check_arrays(kernel, arrays, checking, &job.arguments, &of_parameters)
        if out is not None:
            arrays = [a if a is None else safe_from(result, a) for a in arrays]
        attach_all(&job.arguments, kernel, arrays, &shape)
    if job.size == 0:
        return result
    planned = plan_draws(kernel, &job.arguments, job.size)
    job.kernel = <PyObject*>planned
    job.out = cnp.PyArray_BYTES(result)
    job.type_number, job.item_size = type_number, cnp.PyArray_ITEMSIZE(result)
    source.feed(&job, None if job.size <= BLOCK else (kernel, result, arrays))
    return result


cdef cnp.ndarray safe_from(cnp.ndarray out, cnp.ndarray array):
    """Copy an array that writing to `out` could change before it is read."""
    cdef bint in_step = (
        cnp.PyArray_DATA(array) == cnp.PyArray_DATA(out)
        and cnp.PyArray_IS_C_CONTIGUOUS(array)
        and cnp.PyArray_SIZE(array) == cnp.PyArray_SIZE(out)
        and cnp.PyArray_ITEMSIZE(array) == cnp.PyArray_ITEMSIZE(out)
    )
    return array if in_step or not may_overlap(out, array) else array.copy()


cdef inline bint lock_stream(Source source) except -1:
    """Take the stream's lock unless the GIL will do, and return whether it was taken."""
    if not source.lock.claims:
        return False
    source.lock.take()
    return True


cdef inline int unlock_stream(Source source, bint locked) except -1:
    return source.lock.drop() if locked else 0


cdef inline uint64_t take_word(Source source, uint128* position) except? 0:
    cdef bint locked = lock_stream(source)
    position[0] = tell(source.stream)
    cdef uint64_t word = next_word(source.stream)
    unlock_stream(source, locked)
    return word


cdef inline uint128 words_of(const Job* job) noexcept:
    return job.size << ((<Kernel>job.kernel).input == WORD_PAIRS)


cdef int feed_one_block(Source source, Job* job) except -1:
    # A block takes all its words before its kernel runs, which may give up the GIL.
    cdef bint locked = lock_stream(source)
    cdef uint128 start = tell(source.stream)
    try:
        return run_range(job, source.stream, 0, job.size)
    except BaseException:
        hand_back(source, start, words_of(job))
        raise
    finally:
        unlock_stream(source, locked)


cdef int feed_blocks(Source source, Job* job, owners) except -1:
    # The lock is held only to reserve the words, so other threads can draw meanwhile.
    cdef Stream reserved
    cdef bint locked = lock_stream(source)
    reserved = source.stream[0]
    cdef uint128 start = tell(&reserved)
    seek(source.stream, start + words_of(job))
    unlock_stream(source, locked)
    job.stream = &reserved
    try:
        if job.size * (<Kernel>job.kernel).cost <= LONGEST_LIGHT_JOB:
            run_lightly(job)
        else:
            run(job, owners, source.threads)
    except BaseException:
        hand_back(source, start, words_of(job))
        raise
    locked = lock_stream(source)
    if same_place(source.stream, &reserved):
        source.stream[0] = reserved  # its lanes are already there
    unlock_stream(source, locked)
    return 0


cdef inline bint same_place(const Stream* a, const Stream* b) noexcept:
    return tell(a) == tell(b) and memcmp(a.key, b.key, sizeof(a.key)) == 0


cdef int hand_back(Source source, uint128 start, uint128 words) except -1:
    with source.lock:
        if tell(source.stream) == start + words:  # or else another thread has drawn since
            seek(source.stream, start)
    return 0


cdef int feed_from_other(Source source, Job* job, owners) except -1:
    job.feed, job.bits = OTHER_BITS, source.bits
    with source.bits_lock:
        return run_range(job, NULL, 0, job.size) if job.size <= BLOCK else run(job, owners, 1)


cdef inline draw_one(Source source, Kernel kernel, Job* job, int type_number):
    cdef double[PADDING] x, result
    cdef Block* block = &job.arguments.block
    cdef double u
    cdef uint128 start = 0
    cdef uint64_t word
    if source.is_own and kernel.input != WORD_PAIRS:
        word = take_word(source, &start)
        if kernel.input == TAILS or kernel.input == UNIFORMS:
            u = word_to_uniform(word)
            broadcast(u - <double>((kernel.input == TAILS) & (u > 0.5)), x)
        else:
            broadcast(as_double(word), x)
        block.x, block.out, block.n = x, result, 1
        try:
            kernel.map(block)
        except BaseException:
            hand_back(source, start, 1)
            raise
    else:
        job.kernel, job.size, job.offset, job.out = <PyObject*>kernel, 1, 0, <char*>result
        job.type_number, job.item_size = cnp.NPY_INT64 if kernel.integer else cnp.NPY_FLOAT64, 8
        source.feed(job, None)
    if kernel.integer:
        return as_int64(result[0])
    if type_number == cnp.NPY_FLOAT32:
        return <float>result[0]
    return result[0]
