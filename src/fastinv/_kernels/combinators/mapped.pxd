from .composed cimport Composed
from .formulas cimport Function


cdef class Mapped(Composed):
    cdef Composed part
    cdef Function g
