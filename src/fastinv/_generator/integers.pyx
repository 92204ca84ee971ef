"""The arguments of Generator.integers, accepted and refused as numpy does."""

cimport numpy as cnp
from cpython.long cimport PyLong_AsLongLongAndOverflow, PyLong_CheckExact
from cpython.object cimport PyObject
from libc.stdint cimport int64_t

from .._driver.arguments cimport UNCHECKED
from .._driver.conversion cimport PyArray_Scalar, to_ndarray
from .._driver.source cimport Source
from .._kernels.vector.kernel cimport Kernel

import numpy as np

from .._kernels.engines import integers

cnp.import_array()

cdef Kernel INTEGERS = integers.INTEGERS, FEW_INTEGERS = integers.FEW_INTEGERS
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
    array = to_ndarray(value)
    if array.ndim == 0 or (array.size == 1 and not shapes_result):
        return int(array.item())
    if array.dtype.kind in "iub":
        return array
    if array.dtype.kind == "f" and float(np.abs(array).max(initial=0)) < 2**53:
        return array.astype(np.int64)
    return np.frompyfunc(int, 1, 1)(np.asarray(value, dtype=object))


cdef tuple extremes(bound):
    """Return the least and the greatest value. For no values, any that pass the checks."""
    if isinstance(bound, int):
        return bound, bound
    return (int(bound.min()), int(bound.max())) if bound.size else (1, 0)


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
    has_arrays = cnp.PyArray_Check(low) or cnp.PyArray_Check(high)
    if has_arrays and lowest == highest_low and lowest_high == highest:
        # Arrays that hold one value draw what that value does.
        shape = np.broadcast(low, high).shape
        size = shape if size is None and out is None else size
        np.broadcast_to(np.empty(shape, []), np.shape(out) if size is None else size)
        low, high = lowest, highest
    kernel = FEW_INTEGERS if highest - excluded - lowest < 2**24 else INTEGERS
    low, high = modulo_2_to_64(low), modulo_2_to_64(high)
    result = draw(source, kernel, low, high, excluded, size, described, out)
    return dtype(result) if (dtype is int or dtype is bool) and np.isscalar(result) else result
