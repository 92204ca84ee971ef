"""The one way from what users hold to arrays. Each function builds on the one before it."""

cimport numpy as cnp

import sys

import numpy as np

from .errors import first_false, refusal, require

cnp.import_array()

cdef dict MODULES = sys.modules
cdef object FLOAT64 = np.float64


cdef torch_if_tensor(value):
    # Whoever holds a tensor has imported torch already.
    torch = None if cnp.PyArray_Check(value) else MODULES.get("torch")
    return torch if torch is not None and isinstance(value, torch.Tensor) else None


cpdef cnp.ndarray to_ndarray(value):
    """Convert as numpy does, and also tensors of any dtype, on any device, and lists of them."""
    if isinstance(value, (list, tuple)) and value and torch_if_tensor(value[0]) is not None:
        value = [to_ndarray(each) for each in value]
    torch = torch_if_tensor(value)
    if torch is not None:
        is_narrow = value.is_floating_point() and value.element_size() < 4
        if is_narrow and value.dtype is not torch.float16:  # the only one that numpy has
            value = value.float()
        value = value.numpy(force=True)
    return cnp.PyArray_FROM_O(value)


cpdef cnp.ndarray as_array(value, str name):
    """Return a plain array of any dtype, which may share memory. Masked items are refused."""
    if cnp.PyArray_CheckExact(value):
        return value
    if cnp.PyArray_Check(value) and np.ma.is_masked(value):
        raise ValueError(refusal(name, "unmasked", first_false(~value.mask), "masked"))
    return cnp.PyArray_FROM_OF(to_ndarray(value), cnp.NPY_ARRAY_ENSUREARRAY)


cpdef cnp.ndarray as_reals(value, str name):
    """Return an array of numpy's own booleans, integers or floats."""
    cdef cnp.ndarray array = as_array(value, name)
    if cnp.PyArray_ISFLOAT(array) or cnp.PyArray_ISINTEGER(array) or cnp.PyArray_ISBOOL(array):
        return array
    if cnp.PyArray_ISOBJECT(array):
        for index, item in np.ndenumerate(array):
            if item is None or isinstance(item, (str, bytes, complex)):
                raise TypeError(refusal(name, "real", index, repr(item)))
    elif not (cnp.PyArray_ISUSERDEF(array) and np.can_cast(array.dtype, FLOAT64)):  # ml_dtypes
        shown = f"has dtype {array.dtype}" if array.ndim else f"is {value!r}"
        raise TypeError(f"{name} must be real, but {shown}")
    return array.astype(FLOAT64)


cpdef cnp.ndarray as_floats(value, str name, bint private=False):
    """Return a C-contiguous float64 array: a read-only copy, if `private`."""
    cdef int flags = cnp.NPY_ARRAY_IN_ARRAY | cnp.NPY_ARRAY_FORCECAST
    if private:
        flags |= cnp.NPY_ARRAY_ENSURECOPY
    cdef cnp.ndarray array = cnp.PyArray_FROM_OTF(as_reals(value, name), cnp.NPY_FLOAT64, flags)
    if private:
        cnp.PyArray_CLEARFLAGS(array, cnp.NPY_ARRAY_WRITEABLE)
    return array


cpdef cnp.ndarray as_vector(value, str name, Py_ssize_t least=1, bint private=False):
    """As `as_floats`, for one dimension of at least `least` items."""
    array = as_floats(value, name, private)
    check_vector(array, name, least)
    return array


cpdef check_vector(cnp.ndarray array, str name, Py_ssize_t least=1):
    if array.ndim != 1 or array.shape[0] < least:
        length = "not empty" if least == 1 else f"of at least {least} items"
        raise ValueError(
            f"{name} must be 1-dimensional and {length}, but has shape {(<object>array).shape}"
        )


def finite_vector(value, str name, Py_ssize_t least=1):
    """As a private `as_vector`, with no NaN or infinity."""
    array = as_vector(value, name, least, True)
    require(np.isfinite(array), array, name, "finite")
    return array


cpdef frozen(value, str name, bint integer=False):
    """Return a parameter to keep: a numpy scalar or a read-only copy, as float64 or as int64."""
    if not integer and (isinstance(value, float) or type(value) is int):
        return real_scalar(value)
    cdef cnp.ndarray copy
    if integer:
        array = as_reals(value, name)
        with np.errstate(invalid="ignore"):
            copy = array.astype(np.int64, order="C")
        # Some CPUs cast the float 2**63 to an integer that rounds back to it.
        fits = (copy == array) & (array.dtype.kind != "f" or array < np.float64(2**63))
        require(fits, array, name, "a whole number that fits int64")
        cnp.PyArray_CLEARFLAGS(copy, cnp.NPY_ARRAY_WRITEABLE)
    else:
        copy = as_floats(value, name, True)
    return copy if copy.ndim else copy[()]


cdef bint is_foreign_array(value) except -1:
    if isinstance(value, (list, tuple)):
        return len(value) and type(value[0]) is not float and torch_if_tensor(value[0]) is not None
    return hasattr(value, "__array__") and not cnp.PyArray_IsAnyScalar(value)


cpdef cnp.ndarray as_readable(value, bint integer):
    """Convert as numpy's samplers do, but leave alone an array that the driver can cast."""
    cdef int kind, wanted = cnp.NPY_INT64 if integer else cnp.NPY_FLOAT64
    if cnp.PyArray_Check(value):
        if not cnp.PyArray_CheckExact(value) and cnp.PyArray_NDIM(value) == 0:
            value = int(value) if integer else float(value)  # a subclass may have its own rule
    elif is_foreign_array(value):
        value = to_ndarray(value)
        # numpy lets these cast themselves, so a Series of floats will do for counts.
        if cnp.PyArray_ISOBJECT(value) or (integer and not np.can_cast(value.dtype, np.int64)):
            value = value.astype(np.int64 if integer else FLOAT64)
    if cnp.PyArray_Check(value):
        kind = cnp.PyArray_TYPE(value)
        if cnp.PyTypeNum_ISNUMBER(kind) and kind != cnp.NPY_LONGDOUBLE:
            if cnp.PyArray_CanCastSafely(kind, wanted):
                return value
    array = cnp.PyArray_FROM_OTF(value, wanted, cnp.NPY_ARRAY_ALIGNED)
    if value is None or isinstance(value, (str, bytes)):  # the conversion reads these as numbers
        raise TypeError(f"a number is needed, not {value!r}")
    return array


cpdef tuple as_shape(size):
    """Return the shape that a `size` stands for, with numpy's checks. None stands for ()."""
    if size is None:
        return ()
    if type(size) is int and 0 <= size < 2**63:
        return (size,)
    return np.empty(size, []).shape  # items of no bytes take no memory
