from libc.stdint cimport uint64_t

from .recipes cimport Recipes


cdef class Engine:
    cdef Recipes recipes
    cdef readonly object seed
    cdef readonly Py_ssize_t rows  # or -1 if the settings serve any number of rows
    cdef readonly str by_row  # an argument that fixes `rows`
    cdef int threads
    cdef uint64_t* keys  # four words for each seed
    # These change, so they are read and written atomically:
    cdef size_t has_keys, next_position, next_request

    cdef int prepare_keys(self) except -1
    cdef int new_key(self, uint64_t* key) except -1
