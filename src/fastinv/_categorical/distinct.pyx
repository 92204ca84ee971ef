"""Weighted draws without replacement: each inverts one uniform over the items still left."""

cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY

from .._driver.source cimport Source
from .._kernels.engines.tree cimport SumTree, new_tree, total_of
from .._kernels.engines.weights cimport to_masses
from .._kernels.vector.intrinsics cimport as_double
from .laws cimport doubles, draw_count, fill_with_uniforms, new_draws

import numpy as np

from .._driver.rewinding import AllOrNothing

cnp.import_array()

# Masses are accurate down to 2**-1022. Once those left add up to less than this, they are
# computed anew, relative to the largest of them.
cdef double LEAST_TOTAL = 2.0 ** -900
cdef double LOGIT_REACH = 750  # an item so far below the largest has a mass of 0


cdef int require_items(Py_ssize_t wanted, cnp.ndarray law, bint logits, str name) except -1:
    cdef const double* values = doubles(law)
    cdef double nothing = -INFINITY if logits else 0
    cdef Py_ssize_t found = 0, i
    for i in range(law.shape[0]):
        found += values[i] > nothing
        if found >= wanted:
            return 0
    raise ValueError(
        f"Fewer {'finite' if logits else 'non-zero'} entries in {name} than size: "
        f"cannot draw {wanted} of {found} without replacement"
    )


cdef int remove_drawn(
    SumTree tree, cnp.ndarray slots, Py_ssize_t* done, double floor, double* removed
) except -1:
    """From slot `done` on, replace each uniform by an item and take that item's mass away.

    Stop when the total is down to `floor`. The masses go to `removed`, unless it is NULL.
    """
    cdef Py_ssize_t* items = <Py_ssize_t*>cnp.PyArray_DATA(slots)
    cdef Py_ssize_t i, item
    for i in range(done[0], cnp.PyArray_SIZE(slots)):
        if total_of(tree) <= floor:
            break
        if i & 0xFFFF == 0xFFFF:
            PyErr_CheckSignals()
        item = items[i] = tree.find(as_double(items[i]))
        if removed:
            removed[i] = tree.levels[0][item]
        tree.levels[0][item] = 0
        tree.add_up_above(&item, 1)
        done[0] += 1
    return 0


cdef int draw_while_accurate(
    cnp.ndarray law, bint logits, cnp.ndarray slots, Py_ssize_t* done
) except -1:
    cdef SumTree tree = new_tree(law.shape[0])
    to_masses(doubles(law), law.shape[0], logits, tree.levels[0])
    tree.add_up_all()
    return remove_drawn(tree, slots, done, LEAST_TOTAL, NULL)


cdef int draw_the_rest(cnp.ndarray law, bint logits, cnp.ndarray slots, Py_ssize_t done) except -1:
    """Go on among items whose masses underflowed beside those drawn so far.

    A round takes only the items within reach of the largest left, so each is in few rounds.
    """
    drawn = slots.reshape(-1, order="A")
    with np.errstate(divide="ignore"):
        left = law.copy() if logits else np.log(law)
    left[drawn[:done]] = -INFINITY
    order = np.argsort(-left, kind="stable")
    left = left[order]
    rising = -left
    cdef const double* remaining = doubles(left)
    cdef Py_ssize_t start = 0, before
    while done < drawn.size:
        PyErr_CheckSignals()
        while remaining[start] == -INFINITY:
            start += 1
        stop, before = rising.searchsorted(LOGIT_REACH - remaining[start], "right"), done
        draw_while_accurate(left[start:stop], True, slots, &done)
        places = drawn[before:done] + start
        left[places], drawn[before:done] = -INFINITY, order[places]
    return 0


def draw_distinct(Source source, cnp.ndarray law, bint logits, str name, size, out, /):
    """Return the indices drawn from a valid law, in the order of drawing."""
    require_items(draw_count(size, out), law, logits, name)
    cdef cnp.ndarray slots = new_draws(size, out)
    cdef Py_ssize_t done = 0
    with AllOrNothing(source):
        fill_with_uniforms(source, slots)
        if cnp.PyArray_SIZE(slots):
            draw_while_accurate(law, logits, slots, &done)
        if done < cnp.PyArray_SIZE(slots):
            draw_the_rest(law, logits, slots, done)
    return slots
