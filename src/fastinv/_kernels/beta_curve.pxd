from .kernel cimport Kernel


cdef Kernel new_curve()
