"""View a call's arrays, tensors and lists as the token kernels read them."""

cimport cython
cimport numpy as cnp
from cpython.long cimport PyLong_AsLongLongAndOverflow, PyLong_CheckExact
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from .._driver.conversion cimport as_array, as_floats, to_ndarray, torch_if_tensor
from .._kernels.tokens.logits cimport (
    BFLOAT16, BOOLEANS, FLOAT16, FLOAT32, FLOAT64, PACKED, Format, View,
)
from .._kernels.tokens.text cimport Ids

import numpy as np

from .._driver.errors import refusal

cnp.import_array()

cdef enum:
    SPARE_WORDS = 64  # that a packed mask may have beyond twice the vocabulary
    TELLING_WORDS = 16  # this many different words that all look like ids are no grammar's bits


cdef cnp.ndarray as_rows(value, str name, Format* format):
    """Return an array whose last axis is the vocabulary, and set its format."""
    cdef cnp.ndarray array
    torch = torch_if_tensor(value)
    if torch is not None and value.dtype is torch.bfloat16:
        array, format[0] = value.view(torch.int16).numpy(force=True), BFLOAT16
    else:
        array = as_array(value, name)
        if not find_format(array, format):
            array, format[0] = as_floats(array, name), FLOAT64
    if array.ndim == 0 or not 0 < array.shape[array.ndim - 1] <= MOST_TOKENS:
        raise ValueError(
            f"{name} must have 1 to {<Py_ssize_t>MOST_TOKENS} tokens on its last axis, "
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


cdef Rows rows_of(cnp.ndarray array, Format format) noexcept:
    cdef int last = array.ndim - 1
    cdef Rows rows
    rows.first = View(cnp.PyArray_BYTES(array), array.shape[last], array.strides[last], format)
    rows.count, rows.stride = array.shape[0] if last else 1, array.strides[0] if last else 0
    return rows


cdef int check_rows(str name, Py_ssize_t given, Py_ssize_t rows) except -1:
    if given != rows:
        raise ValueError(f"{name} is given for {given} rows, but logits has {rows}")
    return 0


cdef with_rows(error, list rows):
    error.rows = rows
    return error


ctypedef cnp.ndarray (*Converter)(object, str, Py_ssize_t)


cdef list convert_rows(Converter convert, values, str name, Py_ssize_t tokens):
    """Convert all but None. The error is that of the first bad row, and lists all of them."""
    cdef list converted = [], bad = []
    for row, value in enumerate(values):
        try:
            converted.append(None if value is None else convert(value, f"{name}[{row}]", tokens))
        except (TypeError, ValueError) as error:
            first = first if bad else error
            bad.append(row)
    if bad:
        raise with_rows(first, bad)
    return converted


cdef bint is_by_row(value) except -1:
    """Say whether a list holds sequences and None, and not numbers."""
    if not isinstance(value, (list, tuple)) or not value or PyLong_CheckExact(value[0]):
        return False
    if value[0] is None or isinstance(value[0], (list, tuple, set, frozenset)):
        return True
    return to_ndarray(value[0]).ndim > 0


cdef void* room_for(Py_ssize_t count, size_t size) except NULL:
    cdef void* room = PyMem_Calloc(count, size)
    if not room:
        raise MemoryError
    return room


@cython.final
cdef class Masks:
    """The mask of each row. One with no data allows every token."""

    def __dealloc__(self):
        PyMem_Free(self.views)

    cdef View at(self, Py_ssize_t row) noexcept nogil:
        return self.views[row] if self.views else row_of(&self.rows, row)


cdef Masks NO_MASKS = Masks()


cdef Masks as_masks(value, str name, Py_ssize_t rows, Py_ssize_t tokens):
    if value is None:
        return NO_MASKS
    cdef Masks masks = Masks.__new__(Masks)
    cdef cnp.ndarray mask
    cdef Py_ssize_t row
    if is_by_row(value):
        check_rows(name, len(value), rows)
        masks.owner = convert_rows(as_one_mask, value, name, tokens)
        masks.views = <View*>room_for(rows, sizeof(View))
        for row, mask in enumerate(masks.owner):
            if mask is not None:
                masks.views[row] = mask_rows(mask).first
        return masks
    mask = as_array(value, name)
    if mask.ndim not in (1, 2):
        raise ValueError(f"{name} must be 1-D or 2-D, but has shape {(<object>mask).shape}")
    if mask.ndim == 2:
        check_rows(name, mask.shape[0], rows)
    masks.owner = checked_mask(mask, name, tokens)
    masks.rows = mask_rows(masks.owner)
    return masks


cdef Rows mask_rows(cnp.ndarray mask) noexcept:
    return rows_of(mask, BOOLEANS if cnp.PyArray_ISBOOL(mask) else PACKED)


cdef cnp.ndarray as_one_mask(value, str name, Py_ssize_t tokens):
    cdef cnp.ndarray mask = as_array(value, name)
    if mask.ndim != 1:
        raise ValueError(f"{name} must be 1-D or None, but has shape {(<object>mask).shape}")
    return checked_mask(mask, name, tokens)


cdef cnp.ndarray checked_mask(cnp.ndarray mask, str name, Py_ssize_t tokens):
    cdef Py_ssize_t width = mask.shape[mask.ndim - 1]
    if cnp.PyArray_ISBOOL(mask):
        if width > tokens:
            raise ValueError(f"{name} must cover at most {tokens} tokens, but covers {width}")
        return mask
    if not cnp.PyArray_ISINTEGER(mask) or cnp.PyArray_ITEMSIZE(mask) != 4:
        raise TypeError(
            f"{name} must be boolean or packed int32, but has dtype {mask.dtype}; "
            "pass token ids as allowed="
        )
    mask = mask if cnp.PyArray_ISNOTSWAPPED(mask) else mask.astype(np.uint32)
    # Ids, or flags of 0 and 1, would be misread as bits.
    if not tokens <= 64 * width or width > min(max(tokens // 2, 1), tokens // 16 + SPARE_WORDS):
        found = f"has {width} words for {tokens} tokens"
    elif cnp.PyArray_SIZE(mask) and holds_ids(mask_rows(mask).first, tokens):
        found = "seems to hold token ids"
    else:
        return mask
    raise ValueError(
        f"an int32 mask packs 32 tokens into a word, but {name} {found}; "
        "pass token ids as allowed=, or one flag for each token as dtype bool"
    )


cdef bint holds_ids(View words, Py_ssize_t tokens) noexcept:
    cdef int32_t[TELLING_WORDS] first
    cdef int32_t word
    cdef Py_ssize_t i, j
    for i in range(words.size):
        memcpy(&word, words.data + i * words.stride, 4)
        if not 0 <= word < tokens:
            return False
        if i < TELLING_WORDS:
            first[i] = word
            for j in range(i):
                if first[j] == word:
                    return False
    return words.size >= TELLING_WORDS


cpdef cnp.ndarray as_ids(value, str name, Py_ssize_t tokens=MOST_TOKENS):
    """Return a private int32 array of ids that are below `tokens`."""
    cdef cnp.ndarray wide
    cdef const int64_t* source = NULL
    cdef int64_t token
    cdef int overflow
    if isinstance(value, (list, tuple, set, frozenset)):
        value = tuple(value)
    if type(value) is not tuple or not all_integers(value):  # or else it is quicker than numpy
        value = wide = as_array(value, name)
        if wide.ndim != 1:
            raise ValueError(f"{name} must be one sequence of ids, but has shape {value.shape}")
        if wide.shape[0] and not cnp.PyArray_ISINTEGER(wide):
            raise TypeError(f"{name} must hold integers, but has dtype {wide.dtype}")
        wide = cnp.PyArray_FROM_OTF(
            wide, cnp.NPY_INT64, cnp.NPY_ARRAY_IN_ARRAY | cnp.NPY_ARRAY_FORCECAST
        )
        source = <const int64_t*>cnp.PyArray_DATA(wide)
    cdef cnp.npy_intp size = len(value), i
    cdef cnp.ndarray ids = cnp.PyArray_EMPTY(1, &size, cnp.NPY_INT32, False)
    cdef int32_t* out = <int32_t*>cnp.PyArray_DATA(ids)
    for i in range(size):
        token = source[i] if source else PyLong_AsLongLongAndOverflow((<tuple>value)[i], &overflow)
        if not 0 <= token < tokens:
            raise ValueError(refusal(name, f"ids in [0, {tokens})", [i], value[i]))
        out[i] = token
    return ids


cdef bint all_integers(tuple values) noexcept:
    for value in values:
        if not PyLong_CheckExact(value):
            return False
    return True


cdef cnp.ndarray as_row_of_ids(value, str name, Py_ssize_t tokens):
    return as_ids(value, name, tokens)


@cython.final
cdef class IdLists:
    """Token ids for each row. Those of None have no data."""

    def __dealloc__(self):
        PyMem_Free(self.lists)

    cdef Ids at(self, Py_ssize_t row) noexcept nogil:
        return self.lists[row] if self.lists else self.shared


cdef IdLists NO_IDS = IdLists()


cdef IdLists as_id_lists(value, str name, Py_ssize_t rows, Py_ssize_t tokens, bint may_share):
    """`rows` is -1 outside a batch. If `may_share`, one sequence may serve every row of a batch."""
    if value is None:
        return NO_IDS
    cdef IdLists lists = IdLists.__new__(IdLists)
    cdef Py_ssize_t row
    if hasattr(value, "__array__"):
        value = as_array(value, name)
        may_share &= value.ndim == 1 and value.dtype != object
    elif may_share:
        may_share = not is_by_row(value)
    if rows < 0 or may_share:
        lists.owner = [as_ids(value, name, tokens)]
        lists.shared = ids_of(lists.owner[0])
        return lists
    if not np.iterable(value):
        raise TypeError(f"{name} must have a sequence for each row, but is {value!r}")
    parts = [ids for _, ids in zip(range(rows + 1), value)]
    if len(parts) != rows:
        found = len(parts) if len(parts) < rows else "more"
        raise ValueError(f"{name} must have {rows} rows, as logits has, but has {found}")
    lists.owner = convert_rows(as_row_of_ids, parts, name, tokens)
    lists.lists = <Ids*>room_for(rows, sizeof(Ids))
    for row in range(rows):
        if lists.owner[row] is not None:
            lists.lists[row] = ids_of(lists.owner[row])
    return lists
