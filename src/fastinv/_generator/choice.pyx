"""`Generator.choice`, which accepts and refuses what numpy's does, in the same words."""

cimport numpy as cnp
from cpython.long cimport PyLong_CheckExact
from libc.math cimport fabs, isnan

from .._categorical.laws cimport doubles, draw_count, new_draws
from .._driver.conversion cimport as_readable, to_ndarray
from .._driver.source cimport Source
from .._kernels.engines.steps cimport CHOICE, new_steps
from .._kernels.engines.weights cimport total_mass
from .._kernels.float_mode cimport CallersMode, enter_default_mode, restore_mode
from .shuffles cimport fill_with_distinct

import operator
from functools import partial

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .integers import draw_integers
from .._categorical.distinct import draw_distinct
from .._categorical.items import look_up
from .._driver.rewinding import AllOrNothing

cnp.import_array()

cdef enum:
    SHORT = 256  # one draw from so few probabilities needs no table

cdef object INT64 = np.int64, NUMPY = np.random.Generator


cdef cnp.ndarray checked_probabilities(p, population):
    cdef double tolerance = 2.0 ** -26
    len(p)  # numpy's TypeError for a number
    if not cnp.PyArray_Check(p):
        p = as_readable(p, False)
    if cnp.PyArray_Check(p) and cnp.PyArray_ISFLOAT(p) and cnp.PyArray_ITEMSIZE(p) < 8:
        tolerance = 2.0 ** (-11.5 if cnp.PyArray_ITEMSIZE(p) == 4 else -5.0)
    cdef cnp.ndarray array = cnp.PyArray_FROM_OTF(p, cnp.NPY_FLOAT64, cnp.NPY_ARRAY_IN_ARRAY)
    if array.ndim != 1:
        raise ValueError(f"p must be 1-dimensional, but has shape {np.shape(array)}")
    if array.shape[0] != population:
        raise ValueError(f"a and p must have same size, but have {population} and {len(array)}")
    cdef double total = total_mass(doubles(array), array.shape[0])
    if fabs(total - 1) <= tolerance:
        return array
    for wrong, fault in (
        (np.isnan(array), "contain NaN"),
        (array < 0, "are not non-negative"),
        (array > 1 + tolerance if isnan(total) else np.False_, "do not sum to 1"),
    ):
        if wrong.any():
            raise ValueError(f"Probabilities {fault}: p[{wrong.argmax()}] is {array[wrong][0]}")
    raise ValueError(
        f"Probabilities do not sum to 1, but to {total}. `categorical` takes any weights"
    )


cdef Py_ssize_t scan(const double* p, Py_ssize_t n, double u) noexcept:
    """Return the first item whose CDF, as numpy rounds it, exceeds u."""
    cdef double[SHORT] sums
    cdef double total = 0
    cdef Py_ssize_t i, item = 0
    for i in range(n):
        total += p[i]
        sums[i] = total
    for i in range(n):
        item += sums[i] / total <= u
    return item


cdef weighted(Source source, cnp.ndarray p, size, out):
    if size is None and out is None and p.shape[0] <= SHORT:
        return scan(doubles(p), p.shape[0], source.uniform())
    return source.sample(table_of(p), (), size, None, out)


cdef table_of(cnp.ndarray p):
    return new_steps(doubles(p), p.shape[0], 0, 0, 0, None, 0, CHOICE)


def draw_indices(rng, population, bint replace, cnp.ndarray p, shuffle, size, out=None):
    cdef Source source = rng._source
    cdef bint is_one = size is None and out is None
    if replace and p is not None:
        return weighted(source, p, size, out)
    if replace:
        if source.is_own:
            drawn = draw_integers(source, 0, population, size, INT64, False, out)
        else:
            drawn = rng.integers(0, population, size, out=out)
        return int(drawn) if is_one else drawn
    cdef Py_ssize_t count = draw_count(size, out)
    if count > population:
        raise ValueError(
            "Cannot take a larger sample than population when replace is False: "
            f"{count} of {population}"
        )
    if p is not None:
        drawn = draw_distinct(source, p, False, "p", size, out)
    elif source.is_own:
        drawn = new_draws(size, out)
        with AllOrNothing(source):
            fill_with_distinct(source, population, drawn)
    else:
        drawn = new_draws(size, out)
        drawn[...] = NUMPY.choice(rng, population, drawn.shape, False, shuffle=shuffle)
    return drawn.item() if is_one else drawn


cdef size_of_population(a, cnp.ndarray items, axis):
    if items.ndim:
        return items.shape[axis]
    try:
        return operator.index(items.item())
    except TypeError as error:
        raise ValueError(f"a must be a sequence or an integer, not {type(a)}") from error


def choose(rng, a, size, bint replace, p, axis, shuffle, out, /):
    cdef CallersMode mode = enter_default_mode()
    try:
        return chosen(rng, a, size, replace, p, axis, shuffle, out)
    finally:
        restore_mode(mode)


cdef chosen(rng, a, size, bint replace, p, axis, shuffle, out):
    cdef cnp.ndarray items = None
    if PyLong_CheckExact(a):
        population = a
    else:
        items = np.asarray(to_ndarray(a))
        if items.ndim:
            axis = normalize_axis_index(axis, items.ndim)
        population = size_of_population(a, items, axis)
        if items.ndim == 0:
            items = None
    if population <= 0 and draw_count(size, out):
        rule = "must be a positive integer" if items is None else "cannot be empty"
        raise ValueError(f"a {rule} unless no samples are taken, but its size is {population}")
    if p is not None:
        p = checked_probabilities(p, population)
    if items is None:
        return draw_indices(rng, population, replace, p, shuffle, size, out)
    if size is None and out is None:
        index = draw_indices(rng, population, replace, p, shuffle, None)
        is_plain = items.ndim == 1 and not cnp.PyArray_ISFLEXIBLE(items)  # a record would be a view
        return items[index] if is_plain else items.take(index, axis)
    if replace and p is not None:
        draw = partial(rng._source.sample, table_of(p), ())
    else:
        draw = partial(draw_indices, rng, population, replace, p, shuffle)
    with AllOrNothing(rng._source):
        return look_up(items, axis, size, out, draw, whole=not replace)
