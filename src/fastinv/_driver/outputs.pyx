"""The `size`, `dtype` and `out` arguments of a draw."""

cimport numpy as cnp
from cpython.long cimport PyLong_AsLongAndOverflow, PyLong_CheckExact

from .._kernels.engines.operands cimport MAX_DIMS, Shape, as_tuple, widen_shape
from .conversion cimport as_shape

import numpy as np

cnp.import_array()

cdef object FLOAT64 = np.float64, FLOAT32 = np.float32, INT64 = np.int64


cdef int output_type(bint integer, dtype, out) except -1:
    """Return numpy's type number for the results. A dtype of None follows `out`."""
    if dtype is None:
        if integer:
            return cnp.NPY_INT64
        if cnp.PyArray_Check(out) and cnp.PyArray_TYPE(out) == cnp.NPY_FLOAT32:
            return cnp.NPY_FLOAT32
        return cnp.NPY_FLOAT64
    if not integer and (dtype is FLOAT64 or dtype is FLOAT32):
        return cnp.NPY_FLOAT64 if dtype is FLOAT64 else cnp.NPY_FLOAT32
    cdef cnp.dtype described = np.dtype(dtype)
    if described not in ([INT64] if integer else [FLOAT64, FLOAT32]):
        allowed = "int64" if integer else "float64 or float32"
        raise TypeError(f"Unsupported dtype {described!r}: dtype must be {allowed}")
    return cnp.NPY_INT64 if integer else described.type_num


cdef int check_out(out, size, int type_number, bint has_arrays) except -1:
    if not cnp.PyArray_Check(out):
        raise TypeError(f"out must be a numpy array, but is a {type(out).__name__}")
    # As in numpy, a Fortran array is filled in memory order, which only scalar parameters allow.
    if not (cnp.PyArray_ISCARRAY(out) or (cnp.PyArray_ISFARRAY(out) and not has_arrays)):
        raise ValueError(
            f"Supplied output array must be {'C-' if has_arrays else ''}contiguous, writable, "
            "aligned and in machine byte order"
        )
    if not cnp.PyArray_EquivTypenums(cnp.PyArray_TYPE(out), type_number):
        expected = cnp.PyArray_DescrFromType(type_number)
        raise TypeError(f"Supplied output array must have dtype {expected}, but has {out.dtype}")
    if size is not None and out.shape != as_shape(size):
        raise ValueError(f"size must match out.shape, but {size} is not {out.shape}")
    return 0


def check_output(out, size, cnp.dtype dtype):
    """Raise unless `out` can take draws of this size and dtype."""
    check_out(out, size, dtype.type_num, False)


cdef cnp.ndarray output_array(Shape* shape, size, int type_number, out, bint has_arrays):
    """Return the array to fill, and change `shape` from the parameters' to its."""
    cdef cnp.ndarray result
    cdef cnp.npy_intp length
    cdef Shape parameters
    if out is not None:
        check_out(out, size, type_number, has_arrays)
        result = out
    elif size is None:
        return cnp.PyArray_EMPTY(shape.ndim, shape.dims, type_number, False)
    elif PyLong_CheckExact(size) and fits_intp(size, &length):
        result = cnp.PyArray_EMPTY(1, &length, type_number, False)
    else:
        result = np.empty(size, cnp.PyArray_DescrFromType(type_number))
    if has_arrays:
        parameters = shape[0]
        widen_shape(shape, result)
        if shape.ndim != result.ndim or not cnp.PyArray_CompareLists(
            shape.dims, result.shape, shape.ndim
        ):
            raise ValueError(
                f"Output size {(<object>result).shape} is not compatible with the parameters' "
                f"shape {as_tuple(&parameters)}"
            )
    return result


cdef cnp.ndarray output_rows(
    cnp.ndarray laws, size, int type_number, out, cnp.ndarray per_row=None
):
    """Return the array for vector draws, whose last axis is that of `laws`.

    Its other axes are `size`, to which those of `laws` and all of `per_row` must broadcast.
    """
    cdef Shape shape
    shape.ndim = 0
    widen_shape(&shape, laws)
    shape.ndim -= 1
    if per_row is not None:
        widen_shape(&shape, per_row)
    if shape.ndim == MAX_DIMS:
        raise ValueError(f"the draws must have at most {<int>MAX_DIMS} dimensions")
    cdef cnp.npy_intp width = laws.shape[laws.ndim - 1]
    shape.dims[shape.ndim] = width
    shape.ndim += 1
    if size is not None:
        size = (*as_shape(size), width)
    elif cnp.PyArray_Check(out):
        size = (*out.shape[:cnp.PyArray_NDIM(out) - 1], width)
    return output_array(&shape, size, type_number, out, True)


def rows_like(cnp.ndarray law, size, cnp.dtype dtype, out):
    """Return the C-contiguous array for `size` vectors as long as `law`, or check `out` for it."""
    return output_rows(law, size, dtype.type_num, out)


cdef inline bint fits_intp(size, cnp.npy_intp* length) except -1:
    cdef int overflow
    length[0] = PyLong_AsLongAndOverflow(size, &overflow)
    return not overflow


cdef bint may_overlap(cnp.ndarray contiguous, cnp.ndarray other) noexcept:
    cdef char* low = cnp.PyArray_BYTES(other)
    cdef char* high = low + cnp.PyArray_ITEMSIZE(other)
    cdef char* start = cnp.PyArray_BYTES(contiguous)
    cdef cnp.npy_intp reach
    cdef int axis
    for axis in range(other.ndim):
        reach = (other.shape[axis] - 1) * other.strides[axis]
        low += min(reach, 0)
        high += max(reach, 0)
    return low < start + cnp.PyArray_NBYTES(contiguous) and start < high


def output_dtype(bint integer, dtype, out):
    """Return the dtype of the draws of an integer or real law."""
    return cnp.PyArray_DescrFromType(output_type(integer, dtype, out))
