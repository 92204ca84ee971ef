"""With no GIL, spare threads a fight over the reference counts of what every call touches."""

from cpython.object cimport PyObject

import gc
import sys


cdef extern from "Python.h":
    # Where there is no GIL, a count above 32 bits makes the object immortal.
    void Py_SET_REFCNT(PyObject* held, Py_ssize_t count)


cdef bint is_ours(type kind):
    return str(kind.__module__).partition(".")[0] == "fastinv"


def immortalize_constants():
    """Stop counting references to the kernels and compiled functions that are loaded so far.

    They last as long as the process anyway. No other thread may be using them yet.
    """
    if not FREE_THREADED:
        return
    modules = [module for name, module in sys.modules.copy().items() if name.startswith("fastinv.")]
    waiting, seen = [value for module in modules for value in vars(module).values()], set()
    while waiting:
        value = waiting.pop()
        if id(value) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, type):
            if is_ours(<type>value):
                waiting += vars(value).values()
        elif type(value) in (tuple, float, type(immortalize_constants)) or is_ours(type(value)):
            Py_SET_REFCNT(<PyObject*>value, 1LL << 33)
            waiting += gc.get_referents(value)
