from .kernel cimport Kernel


cdef int cells_per_unit(double least_shape) noexcept
cdef Kernel new_curve(int density)
