"""The arguments of Generator.integers, accepted and refused as numpy does."""

cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from cpython.long cimport PyLong_AsLongLongAndOverflow, PyLong_CheckExact
from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint64_t, uint8_t
from libc.string cimport memset

from .._driver.arguments cimport UNCHECKED, bind, items
from .._driver.conversion cimport PyArray_Scalar, to_ndarray
from .._driver.outputs cimport may_overlap, output_array
from .._driver.source cimport Source
from .._kernels.bits.stream cimport Stream, fill
from .._kernels.engines.blocks cimport narrow
from .._kernels.engines.operands cimport (
    Arguments, Buffers, Shape, as_tuple, attach_all, read_all, widen_shape,
)
from .._kernels.vector.kernel cimport BLOCK, WORDS, Block, Kernel, integer_parameter

import numpy as np

from .._driver.rewinding import AllOrNothing
from .._kernels.laws import integers

cnp.import_array()

cdef Kernel INTEGERS = integers.INTEGERS, FEW_INTEGERS = integers.FEW_INTEGERS
cdef uint64_t MOST_FOR_ONE_WORD = integers.MOST_FOR_ONE_WORD
cdef Py_ssize_t FEW_BOUNDS = 4000  # which a plain loop reads sooner than numpy starts to
cdef object INT64 = np.int64
cdef cnp.dtype INT64_DTYPE = np.dtype(np.int64)
cdef dict LIMITS = {
    np.dtype(kind): (np.iinfo(kind).min, np.iinfo(kind).max) for kind in "bhiqBHIQ"
} | {np.dtype(bool): (0, 1)}


cdef inline bint is_int64(value, int64_t* result) except -1:
    cdef int overflow = not (PyLong_CheckExact(value) or type(value) is INT64)
    if not overflow:
        result[0] = PyLong_AsLongLongAndOverflow(value, &overflow)
    return not overflow


cdef draw(Source source, Kernel kernel, low, high, excluded, size, cnp.dtype dtype, out):
    cdef PyObject* values[3]
    values[:] = [<PyObject*>low, <PyObject*>high, <PyObject*>excluded]
    cdef int64_t bits
    result = source.draw_as(kernel, values, UNCHECKED, size, dtype.type_num, out)
    if not PyLong_CheckExact(result):
        return result
    bits = result  # every supported CPU is little-endian, so any narrower type starts here too
    return PyArray_Scalar(&bits, dtype, NULL)


cdef as_bound(value, bint shapes_result):
    """Return a Python integer, or an array of whole numbers. Fractions are cut, as in numpy."""
    array = np.asarray(to_ndarray(value))
    if array.ndim == 0 or (array.size == 1 and not shapes_result):
        return int(array.item())
    if array.dtype.kind in "iub":
        return array
    if array.dtype.kind == "f" and float(np.abs(array).max(initial=0)) < 2**53:
        return array.astype(np.int64)
    exact = value if isinstance(value, (list, tuple)) else array  # numpy may have rounded a list
    return np.frompyfunc(int, 1, 1)(np.asarray(exact, dtype=object))


cdef tuple extremes(bound):
    """Return the least and the greatest value. For no values, any that pass the checks."""
    if isinstance(bound, int):
        return bound, bound
    cdef Py_ssize_t size = cnp.PyArray_SIZE(bound), i
    if size == 0:
        return 1, 0
    if size > FEW_BOUNDS or bound.dtype is not INT64_DTYPE or not cnp.PyArray_ISCARRAY_RO(bound):
        return int(bound.min()), int(bound.max())
    cdef const int64_t* values = <const int64_t*>cnp.PyArray_DATA(bound)
    cdef int64_t least = values[0], most = values[0]
    for i in range(size):
        least, most = min(least, values[i]), max(most, values[i])
    return least, most


cdef modulo_2_to_64(bound):
    if isinstance(bound, int):
        return (bound + 2**63) % 2**64 - 2**63
    if bound.dtype == object:
        return (bound % 2**64).astype(np.uint64).view(np.int64)
    if bound.dtype.kind == "u" and bound.itemsize == 8:
        return bound.view(bound.dtype.str.replace("u", "i"))
    return bound


cdef int refuse_any(wrong, str rule, dict bounds) except -1:
    if not np.any(wrong):
        return 0
    index = np.unravel_index(np.argmax(wrong), np.shape(wrong))
    values = ", ".join([
        f"{name} = {np.broadcast_to(bound, np.shape(wrong))[index]}"
        for name, bound in bounds.items()
    ])
    place = f" at index [{', '.join(map(str, index))}]" if index else ""
    raise ValueError(f"{rule}: {values}{place}")


cdef int widen_by_bounds(Shape* shape, low, high) except -1:
    for bound in (low, high):
        if cnp.PyArray_Check(bound):
            widen_shape(shape, bound)
    return 0


cdef output_for(low, high, size, int type_number, out):
    cdef Shape shape
    shape.ndim = 0
    widen_by_bounds(&shape, low, high)
    return output_array(&shape, size, type_number, out, size is None)


cdef tuple fitted(low, high, cnp.ndarray out):
    """Return bounds that broadcast to `out`. Of larger ones, numpy takes the first in C order."""
    cdef Shape widened
    widened.ndim = 0
    widen_shape(&widened, out)
    widen_by_bounds(&widened, low, high)
    whole, shape = as_tuple(&widened), (<object>out).shape
    if whole == shape:
        return low, high
    return tuple([
        bound if isinstance(bound, int)
        else np.broadcast_to(bound, whole).flat[:cnp.PyArray_SIZE(out)].reshape(shape)
        for bound in (low, high)
    ])


cdef void take_pairs(Stream* stream, const Block* block, uint64_t* pairs) noexcept nogil:
    """Give each lane the one word or two that a call with its bounds alone would take."""
    cdef uint64_t[2 * BLOCK + 1] words
    cdef uint8_t[BLOCK] is_wide
    cdef uint64_t span
    cdef Py_ssize_t count = block.n, i
    for i in range(block.n):
        span = <uint64_t>integer_parameter(block, 1, i) - integer_parameter(block, 0, i)
        span -= integer_parameter(block, 2, i)
        is_wide[i] = (span >= MOST_FOR_ONE_WORD) & (span & (span + 1) != 0)
        count += is_wide[i]
    fill(stream, WORDS, words, count)
    words[count], count = 0, 0
    for i in range(block.n):
        pairs[2 * i], pairs[2 * i + 1] = words[count], words[count + 1] * is_wide[i]
        count += 1 + is_wide[i]


cdef draw_each(Source source, tuple bounds, cnp.ndarray out):
    """Draw in sequence, since arrays of wide bounds need not take the same words for each value."""
    cdef Arguments arguments
    cdef Shape shape
    cdef Buffers buffers
    cdef uint64_t[2 * BLOCK] pairs
    cdef double[BLOCK] results
    cdef Py_ssize_t size = cnp.PyArray_SIZE(out), item_size = cnp.PyArray_ITEMSIZE(out), start
    cdef list arrays = bind(INTEGERS, items(INTEGERS, bounds), UNCHECKED, &arguments, &shape)
    output_array(&shape, None, cnp.PyArray_TYPE(out), out, True)
    arrays = [a if a is None or not may_overlap(out, a) else a.copy() for a in arrays]
    attach_all(&arguments, INTEGERS, arrays, &shape)
    cdef Block block = arguments.block
    block.x, block.out = <double*>pairs, results
    memset(pairs, 0, sizeof(pairs))
    with AllOrNothing(source):
        for start from 0 <= start < size by BLOCK:
            PyErr_CheckSignals()
            block.n = min(size - start, <Py_ssize_t>BLOCK)
            read_all(&arguments, start, &block, buffers)
            take_pairs(source.stream, &block, pairs)
            INTEGERS.map(&block)
            narrow(
                results, True, cnp.PyArray_TYPE(out), item_size,
                cnp.PyArray_BYTES(out) + start * item_size, block.n,
            )
    return out


def draw_integers(Source source, low, high, size, dtype, bint endpoint, out, /):
    cdef int64_t first = 0, last = 0
    excluded = 0 if endpoint else 1
    if high is None:
        low, high = 0, low
    if dtype is INT64 and is_int64(low, &first) and is_int64(high, &last) and first < last:
        return draw(source, INTEGERS, low, high, excluded, size, INT64_DTYPE, out)

    described = np.dtype(dtype)
    if not described.isnative:
        raise ValueError(f"dtype must have native byte order, but is {described!r}")
    if described not in LIMITS:
        raise TypeError(f"Unsupported dtype {described!r} for integers")
    if size is not None and not (all(size) if np.iterable(size) else size):
        # numpy checks no bounds when there is nothing to draw.
        return draw(source, INTEGERS, 0, 1, 1, size, described, out)
    least, most = LIMITS[described]
    low = low if PyLong_CheckExact(low) else as_bound(low, size is None)
    high = high if PyLong_CheckExact(high) else as_bound(high, size is None)
    has_arrays = cnp.PyArray_Check(low) or cnp.PyArray_Check(high)
    if has_arrays:  # first the output: bounds that broadcast beyond memory take hours to check
        out = output_for(low, high, size, described.num, out)
        if size is not None:
            low, high = fitted(low, high, out)
    (lowest, highest_low), (lowest_high, highest) = extremes(low), extremes(high)
    name = described.type.__name__
    if lowest < least:
        refuse_any(low < least, f"low is out of bounds for {name}", {"low": low})
    if highest > most + excluded:
        refuse_any(high > most + excluded, f"high is out of bounds for {name}", {"high": high})
    if highest_low > lowest_high - excluded:
        from_zero = lowest == highest_low == 0
        rules = ("high < 0", "high <= 0") if from_zero else ("low > high", "low >= high")
        bounds = {"low": low, "high": high}
        refuse_any(low >= high if excluded else low > high, rules[excluded], bounds)
    if lowest == highest_low and lowest_high == highest:
        low, high = lowest, highest  # arrays that hold one value draw what that value does
        has_arrays = False
    low, high = modulo_2_to_64(low), modulo_2_to_64(high)
    if highest - excluded - lowest < MOST_FOR_ONE_WORD:
        result = draw(source, FEW_INTEGERS, low, high, excluded, size, described, out)
    elif has_arrays:
        result = draw_each(source, (low, high, excluded), out)
    else:
        result = draw(source, INTEGERS, low, high, excluded, size, described, out)
    return dtype(result) if (dtype is int or dtype is bool) and np.isscalar(result) else result
