from ..engines.law cimport Law


# A law whose parameters are its lower end, its mode and its upper end.
cdef class ModeBetween(Law):
    pass
