"""View a call's arrays, tensors and lists as the token kernels read them."""

cimport numpy as cnp
from cpython.long cimport PyLong_AsLongLongAndOverflow, PyLong_CheckExact
from libc.stdint cimport int64_t

from .._driver.conversion cimport to_ndarray, torch_if_tensor
from .._kernels.tokens.logits cimport (
    BFLOAT16, BOOLEANS, FLOAT16, FLOAT32, FLOAT64, PACKED, Format, View,
)

import numpy as np

cnp.import_array()

cdef Py_ssize_t MOST_TOKENS = 2147483647


cpdef bint holds_reals(cnp.ndarray array) except -1:
    kind = array.dtype.kind  # most dtypes of ml_dtypes have the kind of a record
    return kind in "fiu" or (kind == "V" and np.can_cast(array.dtype, np.float64))


cdef cnp.ndarray as_reals(value, str name, Format* format):
    """Return an array whose last axis is the vocabulary, and set its format."""
    cdef cnp.ndarray array
    torch = torch_if_tensor(value)
    if torch is not None and value.dtype is torch.bfloat16:
        array, format[0] = value.view(torch.int16).numpy(force=True), BFLOAT16
    else:
        array = to_ndarray(value)
        if not find_format(array, format):
            if not holds_reals(array):
                raise TypeError(f"{name} must hold real numbers, but has dtype {array.dtype}")
            array, format[0] = array.astype(np.float64), FLOAT64
    if array.ndim == 0 or not 0 < array.shape[array.ndim - 1] <= MOST_TOKENS:
        raise ValueError(
            f"{name} must have 1 to {MOST_TOKENS} tokens on its last axis, "
            f"but has shape {(<object>array).shape}"
        )
    return array


cdef bint find_format(cnp.ndarray array, Format* format) except -1:
    cdef int kind = cnp.PyArray_TYPE(array)
    if kind == cnp.NPY_FLOAT32:
        format[0] = FLOAT32
    elif kind == cnp.NPY_FLOAT64:
        format[0] = FLOAT64
    elif kind == cnp.NPY_FLOAT16:
        format[0] = FLOAT16
    elif array.dtype.type.__name__ == "bfloat16":  # from ml_dtypes, as JAX uses
        format[0] = BFLOAT16
    else:
        return False
    return cnp.PyArray_ISNOTSWAPPED(array)


cdef cnp.ndarray as_mask(value, Py_ssize_t tokens, Format* format):
    """Return a mask for one row or for several, and set its format."""
    if isinstance(value, (list, tuple)) and value and (value[0] is None or has_axes(value[0])):
        format[0] = PACKED
        return stack_masks(value, tokens)
    cdef cnp.ndarray mask = to_ndarray(value)
    if mask.ndim not in (1, 2):
        raise ValueError(f"mask must be 1-D or 2-D, but has shape {(<object>mask).shape}")
    return checked_mask(mask, "mask", tokens, format)


cdef bint has_axes(value) except -1:
    return to_ndarray(value).ndim > 0


cdef cnp.ndarray stack_masks(masks, Py_ssize_t tokens):
    """Pack masks of any kinds and widths into one array. None allows every token."""
    cdef Format format
    stacked = np.zeros((len(masks), (tokens + 31) // 32 * 4), np.uint8)
    for row, mask in enumerate(masks):
        if mask is None:
            stacked[row] = 255
            continue
        mask = to_ndarray(mask)
        if mask.ndim != 1:
            raise ValueError(f"mask[{row}] must be 1-D or None, but has shape {mask.shape}")
        mask = checked_mask(mask, f"mask[{row}]", tokens, &format)
        if format == BOOLEANS:
            bits = np.packbits(mask, bitorder="little")
        else:
            bits = np.ascontiguousarray(mask).view(np.uint8)[:stacked.shape[1]]
        stacked[row, :len(bits)] = bits
    return stacked.view(np.int32)


cdef cnp.ndarray checked_mask(cnp.ndarray mask, str name, Py_ssize_t tokens, Format* format):
    cdef Py_ssize_t width = mask.shape[mask.ndim - 1]
    if cnp.PyArray_ISBOOL(mask):
        if width > tokens:
            raise ValueError(f"{name} must cover at most {tokens} tokens, but covers {width}")
        format[0] = BOOLEANS
        return mask
    if not cnp.PyArray_ISINTEGER(mask) or cnp.PyArray_ITEMSIZE(mask) != 4:
        raise TypeError(f"{name} must be boolean or packed int32, but has dtype {mask.dtype}")
    if width > max(tokens // 2, 1):  # surely ones and zeros, which would be misread
        raise ValueError(
            f"an int32 mask packs 32 tokens into a word, but {name} has {width} words for "
            f"{tokens} tokens; pass one flag for each token as dtype bool"
        )
    format[0] = PACKED
    return mask if cnp.PyArray_ISNOTSWAPPED(mask) else mask.astype(np.uint32)


cdef Rows rows_of(cnp.ndarray array, Format format) noexcept:
    cdef int last = array.ndim - 1
    cdef Rows rows
    rows.first = View(cnp.PyArray_BYTES(array), array.shape[last], array.strides[last], format)
    rows.count, rows.stride = array.shape[0] if last else 1, array.strides[0] if last else 0
    return rows


cdef str label(Py_ssize_t row):
    return "history" if row < 0 else f"history[{row}]"


cdef as_ids(value, Py_ssize_t row):
    """Return a tuple of Python integers, or a 1-D integer array."""
    if value is None:
        return ()
    if isinstance(value, (list, tuple, set, frozenset)):
        value = tuple(value)
        if all_integers(value):  # several times quicker than numpy's conversion
            return value
    cdef cnp.ndarray ids = to_ndarray(value)
    if ids.ndim != 1:
        raise ValueError(
            f"{label(row)} must be one sequence of token ids, but has shape {(<object>ids).shape}"
        )
    if ids.shape[0] and not cnp.PyArray_ISINTEGER(ids):
        raise TypeError(f"{label(row)} must hold integers, but has dtype {ids.dtype}")
    return ids


cdef bint all_integers(tuple values) noexcept:
    for value in values:
        if not PyLong_CheckExact(value):
            return False
    return True


cdef int copy_ids(ids, Py_ssize_t row, Py_ssize_t tokens, int64_t* out) except -1:
    cdef cnp.ndarray array
    cdef const int64_t* source = NULL
    cdef Py_ssize_t i
    cdef int overflow
    if type(ids) is not tuple:
        array = cnp.PyArray_FROM_OTF(
            ids, cnp.NPY_INT64, cnp.NPY_ARRAY_IN_ARRAY | cnp.NPY_ARRAY_FORCECAST
        )
        source = <const int64_t*>cnp.PyArray_DATA(array)
    for i in range(len(ids)):
        out[i] = source[i] if source else PyLong_AsLongLongAndOverflow((<tuple>ids)[i], &overflow)
        if not 0 <= out[i] < tokens:
            raise ValueError(
                f"history must hold ids in [0, {tokens}), but {label(row)}[{i}] is {ids[i]}"
            )
    return 0


cdef cnp.ndarray join_histories(history, bint is_batch, Py_ssize_t rows, Py_ssize_t tokens,
                                Lists* lists):
    """Check each row's ids and copy them into `lists`. Return the array that owns that memory."""
    cdef list parts
    cdef cnp.npy_intp size = rows + 1
    cdef Py_ssize_t row
    if not is_batch:
        parts = [as_ids(history, -1)]
    else:
        history = to_ndarray(history) if hasattr(history, "__array__") else history
        if not np.iterable(history):
            raise TypeError(f"history must have a sequence for each row, but is {history!r}")
        parts = [as_ids(ids, row) for row, ids in zip(range(rows + 1), history)]
        if len(parts) != rows:
            found = len(parts) if len(parts) < rows else "more"
            raise ValueError(f"history must have {rows} rows, as logits has, but has {found}")
    for ids in parts:
        size += len(ids)
    cdef cnp.ndarray owner = cnp.PyArray_EMPTY(1, &size, cnp.NPY_INT64, False)
    cdef int64_t* starts = <int64_t*>cnp.PyArray_DATA(owner)
    cdef int64_t* joined = starts + rows + 1
    starts[0] = 0
    for row in range(rows):
        copy_ids(parts[row], row if is_batch else -1, tokens, joined + starts[row])
        starts[row + 1] = starts[row] + len(parts[row])
    lists[0] = Lists(joined, starts)
    return owner
