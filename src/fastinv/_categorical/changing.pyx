"""The checked updates and draws behind DynamicCategorical, which does the locking."""

cimport cython
cimport numpy as cnp
from libc.string cimport memcpy

from .._driver.conversion cimport as_array, as_reals, as_vector
from .._driver.source cimport Source
from .._kernels.engines.tree cimport SumTree, new_tree, total_of
from .distinct cimport remove_drawn, require_items
from .laws cimport doubles, draw_count, fill_with_uniforms, new_draws

import numpy as np

from .._driver.rewinding import AllOrNothing

cnp.import_array()

cdef double LARGEST_WEIGHT = 1e290  # no total of such weights overflows
cdef int CONTIGUOUS = cnp.NPY_ARRAY_IN_ARRAY | cnp.NPY_ARRAY_FORCECAST


cdef int check_weights(cnp.ndarray weights) except -1:
    cdef const double* values = doubles(weights)
    cdef Py_ssize_t i
    for i in range(cnp.PyArray_SIZE(weights)):
        if not 0 <= values[i] <= LARGEST_WEIGHT:
            raise ValueError(
                f"weights must be from 0 to 1e290, but weights{subscript(weights, i)} "
                f"is {values[i]}"
            )
    return 0


cdef subscript(array, Py_ssize_t flat):
    return [int(i) for i in np.unravel_index(flat, array.shape)] or ""


cdef cnp.ndarray as_items(indices, Py_ssize_t count):
    cdef cnp.ndarray given = as_array(indices, "indices")
    if not cnp.PyArray_ISINTEGER(given) and cnp.PyArray_SIZE(given):
        raise TypeError(f"indices must be integers, but has dtype {(<object>given).dtype}")
    cdef cnp.ndarray items = cnp.PyArray_FROM_OTF(given, cnp.NPY_INTP, CONTIGUOUS)
    cdef const size_t* values = <const size_t*>cnp.PyArray_DATA(items)
    cdef Py_ssize_t i
    for i in range(cnp.PyArray_SIZE(items)):
        if values[i] >= <size_t>count:
            raise IndexError(
                f"indices must be from 0 to {count - 1}, but indices{subscript(given, i)} "
                f"is {given.flat[i]}"
            )
    return items


@cython.final
cdef class ChangingWeights:
    cdef SumTree tree
    cdef readonly cnp.ndarray weights  # a view of the tree's leaves
    cdef Py_ssize_t positive  # how many are above 0

    def __init__(self, weights):
        cdef cnp.ndarray given = as_vector(weights, "weights")
        check_weights(given)
        self.tree = new_tree(given.shape[0])
        start = self.tree.levels[0] - doubles(self.tree.memory)
        self.weights = self.tree.memory[start : start + self.tree.count]
        memcpy(self.tree.levels[0], doubles(given), self.tree.count * sizeof(double))
        self.tree.add_up_all()
        self.positive = np.count_nonzero(given)

    @property
    def total(self):
        return total_of(self.tree)

    def update(self, indices, weights):
        cdef Py_ssize_t item
        cdef double weight
        if type(indices) is int and isinstance(weights, float):  # spare one change two arrays
            if 0 <= indices < self.tree.count and 0 <= <double>weights <= LARGEST_WEIGHT:
                item, weight = indices, weights
                self.positive += assign(self.tree, &item, &weight, 1)
                return
        cdef cnp.ndarray items = as_items(indices, self.tree.count)
        cdef cnp.ndarray values = cnp.PyArray_FROM_OTF(
            as_reals(weights, "weights"), cnp.NPY_FLOAT64, CONTIGUOUS
        )
        check_weights(values)
        if not cnp.PyArray_SAMESHAPE(items, values):
            values = np.full(np.shape(items), values)
        self.positive += assign(
            self.tree, <Py_ssize_t*>cnp.PyArray_DATA(items), doubles(values),
            cnp.PyArray_SIZE(items),
        )

    def draw(self, Source source, size, out, bint replace):
        if total_of(self.tree) == 0:
            raise ValueError("cannot draw while the weights are all zero")
        if replace:
            return source.sample(self.tree, (), size, None, out)
        cdef Py_ssize_t wanted = draw_count(size, out), done = 0
        if wanted > self.positive:
            require_items(wanted, self.weights, False, "weights")
        cdef cnp.ndarray slots = new_draws(size, out), removed = np.empty(wanted)
        with AllOrNothing(source):
            fill_with_uniforms(source, slots)
            try:
                remove_drawn(self.tree, slots, &done, 0, doubles(removed))
            finally:
                assign(self.tree, <Py_ssize_t*>cnp.PyArray_DATA(slots), doubles(removed), done)
        return slots.item() if size is None and out is None else slots


cdef Py_ssize_t assign(
    SumTree tree, const Py_ssize_t* items, const double* weights, Py_ssize_t n
) noexcept:
    """Set n weights, and return how many more are above 0 than before."""
    cdef Py_ssize_t i, gained = 0
    for i in range(n):
        gained += <int>(weights[i] > 0) - <int>(tree.levels[0][items[i]] > 0)
        tree.levels[0][items[i]] = weights[i]
    tree.add_up_above(items, n)
    return gained
