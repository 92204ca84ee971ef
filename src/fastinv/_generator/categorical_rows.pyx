"""`Generator.categorical`: draws from one law, or from each row of an array of them."""

cimport cython
cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int64_t
from libc.stdlib cimport free

from .._categorical.laws cimport fill_with_uniforms, given_law, refuse_law
from .._driver.conversion cimport as_readable, as_reals, as_vector
from .._driver.outputs cimport may_overlap, output_array
from .._driver.parallel cimport Task, Worker, claim
from .._driver.source cimport Source
from .._kernels.engines.operands cimport Operand, Shape, attach, read, widen_shape
from .._kernels.engines.weights cimport Slots, draw_in_rows, scratch_size
from .._kernels.vector.intrinsics cimport ACQUIRE, atomic_load, compare_and_swap
from .._kernels.vector.kernel cimport PADDING
from .._kernels.vector.memory cimport allocate

import numpy as np

from .._categorical.laws import steps_of
from .._driver.rewinding import AllOrNothing
from .._kernels.float_mode import in_default_mode

cnp.import_array()

cdef enum:
    TILE = 2048  # items read at once, so that they stay in L1


@cython.final
@cython.no_gc
cdef class RowTask(Task):
    cdef Operand laws
    cdef Py_ssize_t width
    cdef bint logits
    cdef Slots slots
    cdef size_t first_invalid
    cdef object owners

    cdef int work(self, Worker* worker) except -1 nogil:
        # Whole vectors of rows, where they fit, can be read in place.
        cdef Py_ssize_t tile = max(TILE // self.width & -PADDING, 1), row, count, invalid
        cdef Py_ssize_t length = tile * self.width + PADDING
        cdef Py_ssize_t room = length + scratch_size(self.width)
        cdef double* buffer = <double*>allocate(room * sizeof(double))
        cdef Slots slots = self.slots
        try:
            while claim(worker):
                for row from worker.start <= row < worker.stop by tile:
                    count = min(tile, worker.stop - row)
                    slots.first = self.slots.first + row
                    invalid = draw_in_rows(
                        read(&self.laws, row * self.width, count * self.width, buffer),
                        count, self.width, self.logits, slots, buffer + length,
                    )
                    if invalid >= 0:
                        lower_to(&self.first_invalid, row + invalid)
                        return 0
        finally:
            free(buffer)
        return 0


cdef void lower_to(size_t* shared, size_t value) noexcept nogil:
    cdef size_t seen = atomic_load(shared, ACQUIRE)
    while value < seen and not compare_and_swap(shared, seen, value):
        seen = atomic_load(shared, ACQUIRE)


cdef int replace_uniforms(cnp.ndarray laws, bint logits, cnp.ndarray slots, int threads) except -1:
    """Turn uniforms into items. The last axes of `slots`, which is contiguous, are the rows'."""
    cdef RowTask task = RowTask.__new__(RowTask)
    cdef Shape shape
    shape.ndim = 0
    widen_shape(&shape, laws)
    attach(&task.laws, laws, False, &shape)
    task.width, task.logits, task.owners = laws.shape[laws.ndim - 1], logits, (laws, slots)
    cdef Py_ssize_t rows = cnp.PyArray_SIZE(laws) // task.width
    if rows == 0:
        return 0
    # Many draws from each row go in batches, between which Ctrl-C is heard.
    cdef Py_ssize_t repeats = cnp.PyArray_SIZE(slots) // rows, batch = max(task.width, 8192), done
    cdef double cost = task.width * (0.7 if logits else 0.3) + 10.0 * min(repeats, batch)
    cdef int64_t* first = <int64_t*>cnp.PyArray_DATA(slots)
    task.first_invalid = rows
    for done from 0 <= done < max(repeats, 1) by batch:
        PyErr_CheckSignals()
        task.slots = Slots(first + done * rows, min(batch, repeats - done), rows)
        task.run(rows, cost, PADDING if task.width < TILE else 1, threads)
        if task.first_invalid < <size_t>rows:
            index = np.unravel_index(task.first_invalid, np.shape(laws)[:laws.ndim - 1])
            refuse_law(laws[index], logits, tuple(map(int, index)))
    return 0


cdef int draw_rows(Source source, cnp.ndarray laws, bint logits, cnp.ndarray result) except -1:
    cdef int missing = result.ndim - (laws.ndim - 1)
    repeated = [
        axis for axis in range(result.ndim) if axis < missing or laws.shape[axis - missing] == 1
    ]
    # Each row is read once, with the axes that repeat it in front.
    arranged = result.transpose(repeated + [a for a in range(result.ndim) if a not in repeated])
    fill_with_uniforms(source, result)
    slots = np.ascontiguousarray(arranged)
    replace_uniforms(laws, logits, slots, source.threads)
    if slots is not arranged:
        arranged[...] = slots
    return 0


@in_default_mode
def draw_categorical(Source source, weights, logits, size, out, /):
    given, name = given_law(weights, logits)
    cdef cnp.ndarray laws = as_reals(given, name)
    if laws.ndim <= 1:
        steps = steps_of(as_vector(laws, name), logits is not None)
        return source.sample(steps, (), size, None, out)
    if laws.shape[laws.ndim - 1] == 0:
        raise ValueError(f"{name} must not have empty rows, but has shape {np.shape(laws)}")
    cdef Shape shape
    shape.ndim = 0
    widen_shape(&shape, laws)
    shape.ndim -= 1
    cdef cnp.ndarray result = output_array(&shape, size, cnp.NPY_INT64, out, True)
    if cnp.PyArray_TYPE(laws) == cnp.NPY_LONGDOUBLE or may_overlap(result, laws):
        laws = laws.astype(np.float64)
    # Rows are checked as they are drawn from, which reads them once, so an error must rewind.
    with AllOrNothing(source, any_bits=True) as held:
        draw_rows(held, as_readable(laws, False), logits is not None, result)
    return result
