from ..vector.kernel cimport Kernel
from .law cimport Law
from .table cimport Table, Tolerance


cdef class BoundedTable(Table):
    pass


cdef Table lazy_bounded_table(
    Kernel solver, Law law, double low, double high, Tolerance tolerance, bint in_bulk
)
