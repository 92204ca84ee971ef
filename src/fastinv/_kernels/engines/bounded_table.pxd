from ..vector.kernel cimport Kernel
from .table cimport Table, Tolerance


cdef class BoundedTable(Table):
    cdef double low, high


cdef Table lazy_bounded_table(
    Kernel solver, double low, double high, Tolerance tolerance, bint has_density, bint in_bulk
)
