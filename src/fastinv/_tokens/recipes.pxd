from .._kernels.tokens.recipe cimport Recipe


cdef class Recipes:
    cdef Recipe* recipes
    cdef Py_ssize_t count  # or -1 if one serves any number of rows
    cdef dict arguments, packed
    cdef bint has_mirostat

    cdef const Recipe* at(self, Py_ssize_t row) noexcept nogil
    cdef int fill(self, Recipe* recipe, dict row) except -1
    cdef pack(self, convert, value)
    cdef str describe_large_id(self, Py_ssize_t row, Py_ssize_t tokens)
