"""The engines built for families, in a set-associative cache with sets in order of last use.

The GIL guards the one cache. Where there is none, each thread has a cache of its own: a shared one
would need a lock, and threads would contend for that and for the engines' reference counts.
"""

cimport cython
from cpython.object cimport PyObject
from cpython.ref cimport Py_INCREF, Py_XDECREF
from libc.stdint cimport uint64_t
from libc.string cimport memcmp, memcpy

from ..free_threading cimport FREE_THREADED
from ..vector.intrinsics cimport as_int64
from ..vector.kernel cimport MAX_PARAMETERS, Kernel


cdef extern from "Python.h":
    PyObject* PyThreadState_GetDict()

cdef enum:
    SET_BITS = 4
    WAYS = 4

cdef struct Entry:
    PyObject* law
    int engine
    double key[MAX_PARAMETERS]
    PyObject* built


@cython.final
cdef class Cache:
    cdef Entry entries[1 << SET_BITS][WAYS]

    def __dealloc__(self):
        cdef int index, way
        for index in range(1 << SET_BITS):
            for way in range(WAYS):
                forget(self.entries[index][way])


cdef Cache SHARED = Cache()


cdef inline void forget(Entry entry) noexcept:
    Py_XDECREF(entry.law)
    Py_XDECREF(entry.built)


cdef Cache cache_of_thread():
    cdef dict state = <dict>PyThreadState_GetDict()
    cache = state.get("fastinv.plan_cache")
    if cache is None:
        cache = state["fastinv.plan_cache"] = Cache()
    return <Cache>cache


cdef inline Entry* entry_set(Kernel law, int engine, const double* key) except NULL:
    cdef uint64_t mixed = <size_t><PyObject*>law + engine, odd = 0x9E3779B97F4A7C15ULL
    cdef int which
    for which in range(MAX_PARAMETERS):
        mixed = (mixed ^ as_int64(key[which]) ^ (as_int64(key[which]) >> 32)) * odd
    if FREE_THREADED:
        return cache_of_thread().entries[mixed >> (64 - SET_BITS)]
    return SHARED.entries[mixed >> (64 - SET_BITS)]


cdef inline void move_to_front(Entry* ways, int way) noexcept:
    cdef Entry entry = ways[way]
    while way:
        ways[way] = ways[way - 1]
        way -= 1
    ways[0] = entry


cdef Kernel cached(Kernel law, int engine, const double* key):
    """Return what was remembered, or None."""
    cdef Entry* ways = entry_set(law, engine, key)
    cdef int way
    for way in range(WAYS):
        if (
            ways[way].law == <PyObject*>law
            and ways[way].engine == engine
            and memcmp(ways[way].key, key, sizeof(ways.key)) == 0
        ):
            if way:
                move_to_front(ways, way)
            return <Kernel>ways[0].built
    return None


cdef void remember(Kernel law, int engine, const double* key, Kernel built) noexcept:
    """Keep `built`, which should hold a megabyte at most."""
    cdef Entry* ways = entry_set(law, engine, key)
    move_to_front(ways, WAYS - 1)
    cdef Entry evicted = ways[0]
    Py_INCREF(law)
    Py_INCREF(built)
    ways.law, ways.engine, ways.built = <PyObject*>law, engine, <PyObject*>built
    memcpy(ways.key, key, sizeof(ways.key))
    forget(evicted)
