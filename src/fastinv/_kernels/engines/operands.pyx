"""Read broadcast arrays a block at a time, so that no call copies or casts a whole one."""

cimport numpy as cnp
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from ..vector.kernel cimport MAX_PARAMETERS, PADDING, Block, Kernel, Parameter, Place, pad
from .blocks cimport widen

cnp.import_array()

cdef enum:
    SHORT_RUN = 16  # elements, which are copied sooner than a loop for their type is chosen


cdef tuple as_tuple(const Shape* shape):
    return tuple([shape.dims[axis] for axis in range(shape.ndim)])


cdef Py_ssize_t count(const Shape* shape) noexcept:
    cdef Py_ssize_t total = 1
    cdef int axis
    for axis in range(shape.ndim):
        total *= shape.dims[axis]
    return total


cdef int widen_shape(Shape* shape, cnp.ndarray array) except -1:
    """Broadcast `shape` with the array's."""
    cdef int ndim = max(shape.ndim, array.ndim), back
    cdef cnp.npy_intp ours, theirs
    cdef cnp.npy_intp[MAX_DIMS] dims
    for back in range(1, ndim + 1):
        ours = shape.dims[shape.ndim - back] if back <= shape.ndim else 1
        theirs = array.shape[array.ndim - back] if back <= array.ndim else 1
        if ours != theirs and ours != 1 and theirs != 1:
            raise ValueError(
                f"shape mismatch: {as_tuple(shape)} and {(<object>array).shape} do not broadcast"
            )
        dims[ndim - back] = theirs if ours == 1 else ours
    shape.ndim = ndim
    for back in range(ndim):
        shape.dims[back] = dims[back]
    return 0


cdef void attach(
    Operand* operand, cnp.ndarray array, bint integer, const Shape* shape
) noexcept nogil:
    """Store the axes innermost first, merging those that one stride walks."""
    cdef int last = 0, back
    cdef cnp.npy_intp length, stride
    operand.data = cnp.PyArray_BYTES(array)
    operand.type_number, operand.item_size = cnp.PyArray_TYPE(array), cnp.PyArray_ITEMSIZE(array)
    operand.aligned = cnp.PyArray_ISALIGNED(array)
    operand.swapped = cnp.PyArray_ISBYTESWAPPED(array)
    operand.integer = integer
    operand.shape.dims[0], operand.strides[0] = 1, 0
    for back in range(1, shape.ndim + 1):
        length, stride = shape.dims[shape.ndim - back], 0
        if back <= array.ndim and array.shape[array.ndim - back] != 1:
            stride = array.strides[array.ndim - back]
        if operand.shape.dims[last] == 1:
            operand.shape.dims[last], operand.strides[last] = length, stride
        elif stride == operand.strides[last] * operand.shape.dims[last]:
            operand.shape.dims[last] *= length
        elif length != 1:
            last += 1
            operand.shape.dims[last], operand.strides[last] = length, stride
    operand.shape.ndim = last + 1


cdef void attach_all(Arguments* arguments, Kernel kernel, list arrays, const Shape* shape) noexcept:
    """Attach the parameters that are arrays; one with a single element counts as a scalar."""
    cdef int which
    cdef Operand* operand
    if kernel.extent is not None:
        arguments.shape, arguments.block.place.shape = shape[0], &arguments.shape
    for which in range(len(kernel.parameters)):
        if arrays[which] is None:
            continue
        operand = arguments.operands + which
        attach(operand, arrays[which], (<Parameter>kernel.parameters[which]).integer, shape)
        if cnp.PyArray_SIZE(arrays[which]) == 1:
            read_run(operand, operand.data, arguments.block.scalar + which, 1)
        else:
            arguments.block.array[which] = <const double*>operand


cdef void read_run(
    const Operand* operand, const char* source, double* out, Py_ssize_t n
) noexcept nogil:
    """Read n elements along the innermost axis."""
    cdef Py_ssize_t stride = operand.strides[0], i
    cdef int byte, flip = operand.item_size - 1 if operand.swapped else 0
    if operand.swapped or not operand.aligned:  # put each in order where its result will go
        for byte in range(operand.item_size):
            for i in range(n):
                (<char*>(out + i))[byte ^ flip] = source[i * stride + byte]
        source, stride = <const char*>out, 8
    widen(operand.type_number, source, stride, operand.integer, out, n)


cdef const double* read(
    const Operand* operand, Py_ssize_t start, Py_ssize_t n, double* buffer
) noexcept nogil:
    """Return n padded elements: in place if they lie ready, or else in `buffer`."""
    cdef cnp.npy_intp[MAX_DIMS] index
    cdef const cnp.npy_intp* dims = &operand.shape.dims[0]
    cdef const cnp.npy_intp* strides = &operand.strides[0]
    cdef const char* row = operand.data
    cdef int wanted = cnp.NPY_INT64 if operand.integer else cnp.NPY_FLOAT64
    cdef bint ready = operand.type_number == wanted and operand.aligned and not operand.swapped
    cdef int axis, last = operand.shape.ndim - 1
    cdef Py_ssize_t done = 0, run, i
    for axis in range(last):
        start, index[axis] = start // dims[axis], start % dims[axis]
    index[last] = start
    for axis in range(1, last + 1):
        row += index[axis] * strides[axis]
    start = index[0]
    if ready and strides[0] == 8 and n % PADDING == 0 and start + n <= dims[0]:
        return <const double*>row + start
    cdef Py_ssize_t fresh = n  # after these, an array that is broadcast along its rows repeats
    if last == 1 and strides[1] == 0:
        fresh = min(n, dims[0])
    while True:
        run = min(fresh - done, dims[0] - start)
        if ready and run < SHORT_RUN:
            for i in range(run):
                buffer[done + i] = (<const double*>(row + (start + i) * strides[0]))[0]
        else:
            read_run(operand, row + start * strides[0], buffer + done, run)
        done += run
        if done == fresh:
            while done < n:
                memcpy(buffer + done, buffer, min(done, n - done) * sizeof(double))
                done *= 2
            pad(buffer, n)
            return buffer
        start, axis = 0, 1
        while index[axis] + 1 == dims[axis]:
            row -= index[axis] * strides[axis]
            index[axis] = 0
            axis += 1
        index[axis] += 1
        row += strides[axis]


cdef const double* read_at(
    const Operand* operand, const Place* place, Py_ssize_t n, double* buffer
) noexcept nogil:
    """As `read`, for the lanes at a place. The array is aligned, and needs no cast."""
    if not place.positions:
        return read(operand, place.first, n, buffer)
    cdef int axis, last = operand.shape.ndim - 1
    cdef const char* element
    cdef uint64_t rest
    cdef Py_ssize_t i
    for i in range(n):
        element, rest = operand.data, place.positions[i]
        for axis in range(last):
            element += rest % <uint64_t>operand.shape.dims[axis] * operand.strides[axis]
            rest //= <uint64_t>operand.shape.dims[axis]
        buffer[i] = (<const double*>(element + rest * operand.strides[last]))[0]
    pad(buffer, n)
    return buffer


cdef void read_all(
    const Arguments* arguments, Py_ssize_t start, Block* block, Buffers buffers
) noexcept nogil:
    cdef int which
    if block.place.shape:  # a job is copied, so it cannot point into itself
        block.place.shape, block.place.first = &arguments.shape, start
    for which in range(MAX_PARAMETERS):
        if arguments.block.array[which]:
            block.array[which] = read(arguments.operands + which, start, block.n, buffers[which])
