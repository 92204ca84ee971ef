"""Draws: a kernel fed from a bit generator, safely beside other threads."""

cimport numpy as cnp
from cpython.object cimport PyObject
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.string cimport memcmp

from ..bit_generator cimport Xoshiro256x16
from .._kernels.bits.stream cimport Stream, next_word, seek, tell, word_to_uniform
from .._kernels.engines.blocks cimport broadcast
from .._kernels.engines.operands cimport Shape, attach_all
from .._kernels.vector.intrinsics cimport as_double, as_int64, uint128
from .._kernels.vector.kernel cimport (
    BLOCK, MAX_PARAMETERS, PADDING, TAILS, UNIFORMS, WORD_PAIRS, Block, Kernel,
)
from .arguments cimport LENIENT, STRICT, UNCHECKED, Checking, bind, check_arrays, items
from .job cimport OTHER_BITS, OWN_STREAM, Job, run, run_range
from .outputs cimport may_overlap, output_array, output_type

from .threads import checked_threads

cnp.import_array()


cdef class Source:
    """A bit generator and a thread limit: what a Generator draws with."""

    def __init__(self, bit_generator, threads=None):
        self.threads = checked_threads(threads)
        self.bit_generator = bit_generator
        self.bits = <bitgen_t*>PyCapsule_GetPointer(bit_generator.capsule, "BitGenerator")
        self.is_own = isinstance(bit_generator, Xoshiro256x16)
        if self.is_own:
            self.stream = &(<Xoshiro256x16>bit_generator).stream
            self.lock = bit_generator.lock

    def draw(self, Kernel kernel, size, dtype, out, a=None, b=None, c=None, d=None, /):
        """Draw with numpy's checks on the parameters a, b, c and d."""
        cdef PyObject* values[MAX_PARAMETERS]
        values[:] = [<PyObject*>a, <PyObject*>b, <PyObject*>c, <PyObject*>d]
        cdef int type_number = output_type(kernel.integer, dtype, out)
        return self.draw_as(kernel, values, LENIENT, size, type_number, out)

    def sample(self, Kernel kernel, tuple values, size=None, dtype=None, out=None, *, check=False):
        """Draw with parameters that are known to be valid, or with the strict checks."""
        cdef int type_number = output_type(kernel.integer, dtype, out)
        cdef Checking checking = STRICT if check else UNCHECKED
        return self.draw_as(kernel, items(kernel, values), checking, size, type_number, out)

    cdef draw_as(
        self, Kernel kernel, PyObject** values, Checking checking, size, int type_number, out
    ):
        cdef Job job
        cdef Shape shape, of_parameters
        cdef list arrays = bind(kernel, values, checking, &job.arguments, &shape)
        if size is None and out is None and shape.ndim == 0:
            if arrays is not None:
                check_arrays(kernel, arrays, checking, &job.arguments, &shape)
            return draw_one(self, kernel.plan(&job.arguments.block, 1), &job, type_number)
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
        planned = kernel.plan(&job.arguments.block, job.size)
        job.kernel = <PyObject*>planned
        job.out = cnp.PyArray_BYTES(result)
        job.type_number, job.item_size = type_number, cnp.PyArray_ITEMSIZE(result)
        self.feed(&job, None if job.size <= BLOCK else (kernel, result, arrays))
        return result

    cdef int feed(self, Job* job, owners) except -1:
        """Run a job on the next words. An error in it hands them back."""
        if not self.is_own:
            return feed_from_other(self, job, owners)
        job.feed = OWN_STREAM
        cdef Stream reserved
        cdef uint128 start, words = job.size << ((<Kernel>job.kernel).input == WORD_PAIRS)
        if job.size <= BLOCK and not self.lock.claims:
            start = tell(self.stream)
            try:
                return run_range(job, self.stream, 0, job.size)
            except BaseException:
                hand_back(self, start, words)
                raise
        # The lock is held only to reserve the words, so other threads can draw meanwhile.
        if self.lock.claims:
            with self.lock:
                reserve(self.stream, &reserved, words)
        else:
            reserve(self.stream, &reserved, words)
        start, job.stream = tell(&reserved), &reserved
        try:
            if job.size <= BLOCK:
                run_range(job, &reserved, 0, job.size)
            else:
                run(job, owners, self.threads)
        except BaseException:
            hand_back(self, start, words)
            raise
        if not self.lock.claims and same_place(self.stream, &reserved):
            self.stream[0] = reserved  # its lanes are already there
        return 0

    cpdef double uniform(self) except -1:
        """Return what `random()` would."""
        if self.is_own and not self.lock.claims:
            return word_to_uniform(next_word(self.stream))
        with self.bit_generator.lock:
            return self.bits.next_double(self.bits.state)


cdef cnp.ndarray safe_from(cnp.ndarray out, cnp.ndarray array):
    """Copy an array that writing to `out` could change before it is read."""
    cdef bint in_step = (
        cnp.PyArray_DATA(array) == cnp.PyArray_DATA(out)
        and cnp.PyArray_IS_C_CONTIGUOUS(array)
        and cnp.PyArray_SIZE(array) == cnp.PyArray_SIZE(out)
        and cnp.PyArray_ITEMSIZE(array) == cnp.PyArray_ITEMSIZE(out)
    )
    return array if in_step or not may_overlap(out, array) else array.copy()


cdef inline void reserve(Stream* stream, Stream* reserved, uint128 words) noexcept:
    reserved[0] = stream[0]
    seek(stream, tell(stream) + words)


cdef inline bint same_place(const Stream* a, const Stream* b) noexcept:
    return tell(a) == tell(b) and memcmp(a.key, b.key, sizeof(a.key)) == 0


cdef int hand_back(Source source, uint128 start, uint128 words) except -1:
    with source.lock:
        if tell(source.stream) == start + words:  # or else another thread has drawn since
            seek(source.stream, start)
    return 0


cdef int feed_from_other(Source source, Job* job, owners) except -1:
    job.feed, job.bits = OTHER_BITS, source.bits
    with source.bit_generator.lock:
        return run_range(job, NULL, 0, job.size) if job.size <= BLOCK else run(job, owners, 1)


cdef inline draw_one(Source source, Kernel kernel, Job* job, int type_number):
    cdef double[PADDING] x, result
    cdef Block* block = &job.arguments.block
    cdef double u
    cdef uint128 start
    if source.is_own and not source.lock.claims and kernel.input != WORD_PAIRS:
        start = tell(source.stream)
        if kernel.input == TAILS or kernel.input == UNIFORMS:
            u = word_to_uniform(next_word(source.stream))
            broadcast(u - <double>((kernel.input == TAILS) & (u > 0.5)), x)
        else:
            broadcast(as_double(next_word(source.stream)), x)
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
