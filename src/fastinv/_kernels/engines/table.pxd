from ..vector.kernel cimport Kernel
from .cell_tree cimport CellTree, Finish, Tolerance
from .cubics cimport CUBIC_WIDTHS


cdef class Table(CellTree):
    cdef size_t cubics[CUBIC_WIDTHS]


cdef class BoundedTable(Table):
    pass


cdef Table lazy_table(Kernel solver, const double* parameters, Finish finish, bint logarithmic)
cdef Table lazy_bounded_table(
    Kernel solver, bint has_density, double low, double high, Tolerance tolerance, bint in_bulk
)
# Return a kernel that reads the table's cubics and then runs `finish`, or None if a call of this
# size does not pay for them, or too few of them fit. A table that `is_odd` is a standard law, and
# its values are first moved to `loc` and `scale`, which saves a pass.
cdef Kernel with_cubics(Table table, Finish finish, Py_ssize_t size, double loc=*, double scale=*)
