"""What the categorical draws share. A *law* is a float64 vector of weights or of logits."""

cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY

from .._driver.operands cimport Shape, as_array as to_array
from .._driver.outputs cimport output_array
from .._driver.source cimport Source
from .._kernels.bits.stream cimport fill, seek, tell
from .._kernels.engines.weights cimport to_masses
from .._kernels.vector.intrinsics cimport uint128
from .._kernels.vector.kernel cimport PADDING, UNIFORMS

import numpy as np

from .._kernels.engines.steps import Steps

cnp.import_array()

cdef Py_ssize_t UNIFORMS_BETWEEN_SIGNALS = 1 << 20


cpdef tuple given_law(weights, logits):
    """Return whichever argument was given, and its name."""
    if (weights is None) == (logits is None):
        raise TypeError("give either weights or logits")
    return (weights, "weights") if logits is None else (logits, "logits")


cpdef cnp.ndarray as_array(value, str name):
    """Return a plain array, also from any torch tensor, without a copy if it is one already."""
    if cnp.PyArray_CheckExact(value):
        return value
    if cnp.PyArray_Check(value) and np.ma.is_masked(value):
        index = np.argwhere(value.mask)[0].tolist()
        raise ValueError(f"{name} must not have masked entries, but {name}{index} is masked")
    return cnp.PyArray_FROM_OF(to_array(value), cnp.NPY_ARRAY_ENSUREARRAY)


cdef cnp.ndarray as_real(value, str name):
    """Return a plain array of integers or floats."""
    cdef cnp.ndarray array = as_array(value, name)
    if cnp.PyArray_ISFLOAT(array) or cnp.PyArray_ISINTEGER(array) or cnp.PyArray_ISBOOL(array):
        return array
    if not cnp.PyArray_ISOBJECT(array):
        raise TypeError(f"{name} must be real numbers, but has dtype {(<object>array).dtype}")
    for index, item in np.ndenumerate(array):
        if item is None or isinstance(item, (str, bytes)):
            raise TypeError(f"{name} must be real numbers, but {name}{list(index)} is {item!r}")
    return array.astype(np.float64)


cpdef cnp.ndarray as_vector(value, str name, bint private=False):
    """Return a contiguous float64 vector that is not empty; a read-only copy if `private`."""
    cdef cnp.ndarray array = as_real(value, name)
    if array.ndim != 1 or array.shape[0] == 0:
        raise ValueError(
            f"{name} must be 1-dimensional and not empty, but has shape {(<object>array).shape}"
        )
    cdef int flags = cnp.NPY_ARRAY_IN_ARRAY | cnp.NPY_ARRAY_FORCECAST
    if private:
        flags |= cnp.NPY_ARRAY_ENSURECOPY
    array = cnp.PyArray_FROM_OTF(array, cnp.NPY_FLOAT64, flags)
    if private:
        cnp.PyArray_CLEARFLAGS(array, cnp.NPY_ARRAY_WRITEABLE)
    return array


cdef int refuse_law(cnp.ndarray row, bint logits, tuple index) except -1:
    """Say why the row at this index is not a law."""
    name, rule = ("logits", "finite or -inf") if logits else ("weights", "finite and >= 0")
    valid = (row >= (-INFINITY if logits else 0)) & (row < INFINITY)
    if not valid.all():
        item = int(valid.argmin())
        raise ValueError(f"{name} must be {rule}, but {name}{[*index, item]} is {row[item]}")
    culprit = f", but row {list(index)} is" if index else ""
    raise ValueError(f"{name} must not all be {'-inf' if logits else 'zero'}{culprit}")


cpdef cnp.ndarray masses_of(cnp.ndarray law, bint logits):
    """Check a law, and return masses in proportion to it whose sum cannot overflow."""
    cdef cnp.npy_intp count = law.shape[0], length = count + PADDING
    cdef cnp.ndarray masses = cnp.PyArray_EMPTY(1, &length, cnp.NPY_FLOAT64, False)
    if not to_masses(doubles(law), count, logits, doubles(masses)):
        refuse_law(law, logits, ())
    return masses[:count]


def steps_of(cnp.ndarray law, bint logits, values=None):
    """Check a law, and return its kernel."""
    cdef cnp.ndarray masses = masses_of(law, True) if logits else law
    return Steps(masses, values=values, draws=0)


cdef Py_ssize_t draw_count(size, out) except? -1:
    """Return how many values a call asks for, before any memory is taken for them."""
    if size is None:
        return 1 if out is None else np.size(out)
    return size if type(size) is int and 0 <= size < 2**63 else np.empty(size, []).size


cdef cnp.ndarray new_draws(size, out):
    """Return the int64 array to draw in, which has no axes if there is no `size` or `out`."""
    cdef Shape shape
    shape.ndim = 0
    return output_array(&shape, size, cnp.NPY_INT64, out, False)


cdef int fill_with_uniforms(Source source, cnp.ndarray slots) except -1:
    """Write the next uniforms, as float64, in a contiguous array. The caller holds the lock."""
    cdef double* u = doubles(slots)
    cdef Py_ssize_t n = cnp.PyArray_SIZE(slots), start, stop, i
    for start from 0 <= start < n by UNIFORMS_BETWEEN_SIGNALS:
        PyErr_CheckSignals()
        stop = min(start + UNIFORMS_BETWEEN_SIGNALS, n)
        if source.is_own:
            fill(source.stream, UNIFORMS, u + start, stop - start)
        else:
            for i in range(start, stop):
                u[i] = source.bits.next_double(source.bits.state) or 2.0 ** -54
    return 0


cdef class AllOrNothing:
    """A context that holds the bit generator's lock, and hands back its words on any exception.

    One of numpy's gets them back only with `any_bits`, since its state can be slow to copy.
    """

    cdef Source source
    cdef bint any_bits
    cdef uint128 position
    cdef object state

    def __cinit__(self, Source source, bint any_bits=False):
        self.source, self.any_bits = source, any_bits

    def __enter__(self):
        self.source.bit_generator.lock.acquire()
        try:
            if self.source.is_own:
                self.position = tell(self.source.stream)
            elif self.any_bits:
                self.state = self.source.bit_generator.state
        except BaseException:
            self.source.bit_generator.lock.release()
            raise

    def __exit__(self, kind, error, traceback):
        try:
            if kind is not None and self.source.is_own:
                seek(self.source.stream, self.position)
            elif kind is not None and self.any_bits:
                self.source.bit_generator.state = self.state
        finally:
            self.source.bit_generator.lock.release()
